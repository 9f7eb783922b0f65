"""The user's Google Calendar, reached as a service account that it is shared with."""

import asyncio
import hashlib
import json
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote
from zoneinfo import ZoneInfo

from core import clock
from core.decoding import decode
from core.errors import Problem

if TYPE_CHECKING:
    import httpx

SCOPE = "https://www.googleapis.com/auth/calendar.events"
MOST_EVENTS = 500
RETRY_PAUSES: tuple[float, ...] = (1, 3)
_MOST_PAGES = 50
_SECONDS = 20
_TOKEN_SECONDS = 3600
_FIELDS = "nextPageToken,items(status,eventType,summary,location,start,end,attendees(self,responseStatus))"


@dataclass(frozen=True)
class CalendarEvent:
    """An event. One that lasts all day has dates, and its end is the day after its last."""

    title: str
    start: date | datetime
    end: date | datetime
    place: str = ""
    birthday: bool = False

    def to_json(self) -> dict[str, Any]:
        return {"summary": self.title, "start": _written(self.start), "end": _written(self.end)}

    @classmethod
    def from_json(cls, item: dict[str, Any]) -> "CalendarEvent":
        return cls(
            item.get("summary", ""),
            _read(item["start"]),
            _read(item["end"]),
            item.get("location", ""),
            item.get("eventType") == "birthday",
        )


def _written(when: date | datetime) -> dict[str, str]:
    if isinstance(when, datetime):
        return {"dateTime": when.astimezone(UTC).isoformat(timespec="seconds")}
    return {"date": when.isoformat()}


def _read(when: dict[str, str]) -> date | datetime:
    if "date" in when:
        return date.fromisoformat(when["date"])
    moment = datetime.fromisoformat(when["dateTime"])
    return (moment if moment.tzinfo else moment.replace(tzinfo=ZoneInfo(when["timeZone"]))).astimezone(UTC)


@dataclass
class Calendar:
    key_file: Path  # of a service account
    calendar_id: str
    api_url: str
    _token: str = field(default="", init=False, repr=False)
    _expires: float = field(default=0, init=False, repr=False)
    _account: str = field(default="", init=False, repr=False)

    async def events(self, start: datetime, end: datetime) -> tuple[list[CalendarEvent], bool]:
        """The events that overlap that time, in order, and whether those are all of them."""
        query = {
            "timeMin": start.astimezone(UTC).isoformat(),
            "timeMax": end.astimezone(UTC).isoformat(),
            "singleEvents": "true",
            "orderBy": "startTime",
            "fields": _FIELDS,
        }
        found: list[CalendarEvent] = []
        async with self._connection() as client:
            for _ in range(_MOST_PAGES):
                page = self._body(await self._call(client, "GET", "", params=query))
                found += [CalendarEvent.from_json(item) for item in page.get("items", []) if _is_on(item)]
                if not page.get("nextPageToken"):  # a page may be empty and still not be the last
                    return found[:MOST_EVENTS], len(found) <= MOST_EVENTS
                if len(found) >= MOST_EVENTS:
                    break
                query["pageToken"] = page["nextPageToken"]
        return found[:MOST_EVENTS], False

    async def add(self, event: CalendarEvent) -> None:
        """Safe to repeat: the id comes from the event itself, so it cannot be added twice."""
        async with self._connection() as client:
            for attempt in count():
                name = hashlib.sha256(json.dumps([event.to_json(), attempt]).encode()).hexdigest()[:32]
                response = await self._call(client, "GET", f"/{name}")
                if response.status_code == 404:
                    response = await self._call(client, "POST", "", json={"id": name, **event.to_json()})
                    if response.status_code != 409:  # 409: a try whose answer was lost has made it
                        self._body(response)
                    return
                # An event keeps its id after the user has moved or deleted it.
                there = {"status": "cancelled"} if response.status_code == 410 else self._body(response)
                if (
                    there.get("status") != "cancelled"
                    and CalendarEvent.from_json(there).to_json() == event.to_json()
                ):
                    return

    @asynccontextmanager
    async def _connection(self) -> AsyncIterator["httpx.AsyncClient"]:
        import httpx

        try:
            async with await asyncio.to_thread(httpx.AsyncClient, timeout=_SECONDS) as client:
                yield client
        except (httpx.HTTPError, httpx.InvalidURL, ValueError, KeyError, TypeError, AttributeError) as error:
            raise Problem("calendar_failed", reason=type(error).__name__) from error

    async def _call(
        self, client: "httpx.AsyncClient", method: str, path: str, **options: Any
    ) -> "httpx.Response":
        import httpx

        url = f"{self.api_url.rstrip('/')}/calendars/{quote(self.calendar_id, safe='')}/events{path}"

        async def send() -> httpx.Response:
            headers = {"Authorization": f"Bearer {await self._sign_in(client)}"}
            return await client.request(method, url, headers=headers, **options)

        for pause in RETRY_PAUSES:
            try:
                response = await send()
                if response.status_code == 401:
                    self._expires = 0
                    continue
                if not _is_transient(response):
                    return response
            except (httpx.TransportError, httpx.HTTPStatusError):
                pass  # the last try reports it
            await asyncio.sleep(pause)
        return await send()

    def _body(self, response: "httpx.Response") -> dict[str, Any]:
        if response.status_code == 404:
            raise Problem("calendar_not_shared", calendar=self.calendar_id, account=self._account)
        if response.status_code == 403 and "requiredAccessLevel" in response.text:
            raise Problem("calendar_read_only", account=self._account)
        if not response.is_success:
            raise Problem("calendar_failed", reason=_reason(response))
        return dict(response.json())

    async def _sign_in(self, client: "httpx.AsyncClient") -> str:
        if clock.uptime() >= self._expires:
            url, assertion = await asyncio.to_thread(self._assertion)
            grant = {"grant_type": "urn:ietf:params:oauth:grant-type:jwt-bearer", "assertion": assertion}
            response = await client.post(url, data=grant)
            if response.status_code in (400, 401, 403):
                raise Problem("calendar_key_refused", reason=_reason(response))
            granted = response.raise_for_status().json()
            self._token = granted["access_token"]
            self._expires = clock.uptime() + granted.get("expires_in", _TOKEN_SECONDS) - 60
        return self._token

    def _assertion(self) -> tuple[str, str]:
        """Where to ask for a token, and the signed request for one."""
        from google.auth import crypt, jwt

        try:
            key = json.loads(decode(self.key_file.read_bytes()))
            signer = crypt.RSASigner.from_service_account_info(key)  # type: ignore[no-untyped-call]
            self._account, url = key["client_email"], key["token_uri"]
        except OSError as error:
            path = f"ZAPISKI_GOOGLE_KEY_FILE ({self.key_file})"
            raise Problem("bad_file", path=path, reason=error.strerror) from error
        except (Problem, ValueError, KeyError, TypeError, AttributeError):
            raise Problem("calendar_bad_key", path=self.key_file) from None  # the cause may quote the key
        now = int(time.time())
        claims = {"iss": self._account, "scope": SCOPE, "aud": url, "iat": now, "exp": now + _TOKEN_SECONDS}
        return url, jwt.encode(signer, claims).decode()  # type: ignore[no-untyped-call]


def _is_on(item: dict[str, Any]) -> bool:
    declined = any(a.get("self") and a.get("responseStatus") == "declined" for a in item.get("attendees", []))
    # A working location only says "Home" or "Office" for the day.
    return item.get("status") != "cancelled" and item.get("eventType") != "workingLocation" and not declined


def _is_transient(response: "httpx.Response") -> bool:
    status = response.status_code
    return status == 429 or status >= 500 or (status == 403 and "ratelimitexceeded" in response.text.lower())


def _reason(response: "httpx.Response") -> str:
    try:
        body = response.json()
        message = body.get("error_description") or body["error"]["message"]
    except (ValueError, KeyError, TypeError, AttributeError):
        return f"HTTP {response.status_code}"
    return f"HTTP {response.status_code}, {str(message)[:300].rstrip('.')}"
