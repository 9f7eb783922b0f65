"""Google's token endpoint for service accounts, and the events of Calendar v3."""

import base64
import functools
import json
import re
import time
import uuid
from datetime import date, datetime
from urllib.parse import unquote
from zoneinfo import ZoneInfo

from aiohttp import web
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import padding, rsa

from .server import Server, read_json, require, require_fields

SCOPES = {"https://www.googleapis.com/auth/calendar", "https://www.googleapis.com/auth/calendar.events"}
LIST_OPTIONS = "singleEvents orderBy maxResults pageToken timeZone fields"
RFC_3339 = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)")


@functools.cache
def private_key(name):
    return rsa.generate_private_key(65537, 2048)


def decoded(part):
    return base64.urlsafe_b64decode(part + "=" * (-len(part) % 4))


def moment(text, where):
    require(RFC_3339.fullmatch(text), f"{where}: must be RFC 3339 with an offset")
    return datetime.fromisoformat(text)


class GoogleCalendar(Server):
    account = "zapiski@project.iam.gserviceaccount.com"

    def __init__(self, calendar="home#1@group.calendar.google.com", zone="America/Los_Angeles"):
        super().__init__()
        self.calendar = calendar
        self.zone = ZoneInfo(zone)  # the calendar's own, in which its all-day events lie
        self.events = {}
        self.tokens = set()
        self.page_size = 250
        self.writable = True
        self.failures = []  # statuses of the next answers
        self.lost_answers = 0  # so many inserts will succeed and then answer 503
        self.requests = []

    def key_file(self, key="registered"):
        pem = private_key(key).private_bytes(
            serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
        )
        fields = {"private_key_id": key, "private_key": pem.decode(), "client_email": self.account}
        return json.dumps({"type": "service_account", "token_uri": f"{self.url}/token", **fields}, indent=2)

    def put(self, summary, start, end, **more):
        kind, name = "dateTime" if "T" in start else "date", uuid.uuid4().hex
        times = {"start": {kind: start}, "end": {kind: end}}
        self.events[name] = {"id": name, "status": "confirmed", "summary": summary, **times, **more}

    def error(self, status, message, reason="invalid"):
        body = {"code": status, "message": message, "errors": [{"reason": reason, "message": message}]}
        return web.json_response({"error": body}, status=status)

    async def handle(self, request):
        if (request.method, request.path) == ("POST", "/token"):
            return await self._grant(request)
        path = request.raw_path.partition("?")[0]
        route = re.fullmatch(r"/calendar/v3/calendars/([^/]+)/events(?:/([^/]+))?", path)
        require(route, f"Not found: {path}", 404)
        self.requests.append(request.method)
        if self.failures:
            return self.error(self.failures.pop(0), "Backend Error", "backendError")
        if request.headers.get("Authorization", "").removeprefix("Bearer ") not in self.tokens:
            return self.error(401, "Invalid Credentials", "authError")
        if unquote(route[1]) != self.calendar or (route[2] and route[2] not in self.events):
            return self.error(404, "Not Found", "notFound")
        if request.method == "POST" and not route[2]:
            return self._insert(await read_json(request))
        require(request.method == "GET", "Method not allowed", 405)
        return web.json_response(self.events[route[2]] if route[2] else self._list(dict(request.query)))

    async def _grant(self, request):
        require(request.content_type == "application/x-www-form-urlencoded", "The grant must be a form")
        form = dict(await request.post())
        require_fields(form, "form", "grant_type assertion")
        require(form["grant_type"] == "urn:ietf:params:oauth:grant-type:jwt-bearer", "unsupported_grant_type")
        head, body, signature = form["assertion"].split(".")
        header, claims = json.loads(decoded(head)), json.loads(decoded(body))
        require((header["alg"], header["typ"]) == ("RS256", "JWT"), "The JWT must be RS256")
        try:
            private_key("registered").public_key().verify(
                decoded(signature), f"{head}.{body}".encode(), padding.PKCS1v15(), hashes.SHA256()
            )
        except InvalidSignature:
            refusal = {"error": "invalid_grant", "error_description": "Invalid JWT Signature."}
            return web.json_response(refusal, status=400)
        require_fields(claims, "claims", "iss scope aud iat exp")
        require(claims["iss"] == self.account, "iss: no such account")
        require(claims["aud"] == f"{self.url}/token", "aud: must be the token endpoint")
        require(set(claims["scope"].split()) <= SCOPES, "invalid_scope")
        require(claims["iat"] - 60 <= time.time() < claims["exp"] <= claims["iat"] + 3600, "Bad iat or exp")
        self.tokens.add(token := uuid.uuid4().hex)
        return web.json_response({"access_token": token, "expires_in": 3599, "token_type": "Bearer"})

    def _at(self, when):
        require_fields(when, "time", "", "date dateTime timeZone")
        require(("date" in when) != ("dateTime" in when), "Give either date or dateTime")
        if "date" in when:
            return datetime.combine(date.fromisoformat(when["date"]), datetime.min.time(), self.zone)
        return moment(when["dateTime"], "dateTime")

    def _list(self, query):
        require_fields(query, "query", "timeMin timeMax", LIST_OPTIONS)
        require(query.get("orderBy") != "startTime" or query.get("singleEvents") == "true", "Bad ordering")
        start, end = moment(query["timeMin"], "timeMin"), moment(query["timeMax"], "timeMax")
        require(start < end, "The specified time range is empty")
        found = sorted(
            (
                event
                for event in self.events.values()
                if event["status"] != "cancelled" and self._at(event["end"]) > start
                if self._at(event["start"]) < end
            ),
            key=lambda event: self._at(event["start"]),
        )
        # The second page is always empty, as any page may be.
        pages = [found[n : n + self.page_size] for n in range(0, len(found), self.page_size)] or [[]]
        pages[1:1] = [[]] if len(pages) > 1 else []
        number = int(query.get("pageToken", "page 0").removeprefix("page "))
        asked = set(re.findall(r"\w+", query.get("fields", "")))
        page = {"items": [{k: v for k, v in e.items() if k in asked or not asked} for e in pages[number]]}
        if number + 1 < len(pages) and "nextPageToken" in query.get("fields", "nextPageToken"):
            page["nextPageToken"] = f"page {number + 1}"
        return page

    def _insert(self, event):
        if not self.writable:
            return self.error(403, "You need to have writer access to this calendar.", "requiredAccessLevel")
        require_fields(event, "event", "start end", "id summary location description")
        name = event.get("id", uuid.uuid4().hex)
        require(re.fullmatch("[a-v0-9]{5,1024}", name), "Invalid resource id value")
        require(("date" in event["start"]) == ("date" in event["end"]), "Start and end must be of one kind")
        require(self._at(event["start"]) < self._at(event["end"]), "The specified time range is empty")
        if name in self.events:
            return self.error(409, "The requested identifier already exists.", "duplicate")
        for when in (event["start"], event["end"]):  # times come back in the calendar's zone
            if "dateTime" in when:
                when["dateTime"] = self._at(when).astimezone(self.zone).isoformat()
        self.events[name] = {**event, "id": name, "status": "confirmed"}
        if self.lost_answers:
            self.lost_answers -= 1
            return self.error(503, "Backend Error", "backendError")
        return web.json_response(self.events[name])
