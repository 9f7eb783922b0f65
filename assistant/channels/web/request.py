"""One request, the user who makes it, and the templates that answer it."""

import asyncio
import hashlib
import secrets
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import date, datetime
from functools import cache, partial
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

import jinja2
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response

from assistant.channels.web import citations, markup
from assistant.channels.web.turns import WebTurn, WebTurns, view_of
from assistant.commands.replies import excerpt
from assistant.user import billing
from assistant.user.backend import Backend
from assistant.user.services import UserServices
from core import clock
from core.errors import Problem
from core.events import File
from core.texts import Language, say
from core.transcript import Transcript
from memory.web_views import View, WebViews
from tools.charts import number

UPLOAD_MB, MOST_FILES = 100, 10
SCRIPT_HEADER = "x-zapiski-script"
STATIC = Path(__file__).with_name("static")

_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters |= {
    "markdown": markup.markdown,
    "linked": markup.linked,
    "cited": citations.cited,
    "marked": markup.marked,
    "excerpt": excerpt,
}


@dataclass(frozen=True)
class Site:
    backend: Backend
    turns: WebTurns
    public_origin: str

    @property
    def secure(self) -> bool:
        return self.public_origin.startswith("https:")

    @property
    def cookie(self) -> str:
        """Cookies ignore ports, so two installations on one machine need different names."""
        return f"{'__Host-' if self.secure else ''}zapiski-{self.backend.database.name}"


def root_of(key: str) -> str:
    """What every address of a session begins with."""
    return f"/s/{key}"


def with_query(path: str, /, **query: object) -> str:
    given = urlencode({name: value for name, value in query.items() if value})
    return path + (given and f"?{given}")


def page_of(request: Request) -> str:
    """The path without the session's key."""
    key = request.path_params.get("key")
    return request.url.path.removeprefix(root_of(key)) if key else request.url.path


@cache
def _version() -> str:
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(STATIC.iterdir()))).hexdigest()[:8]


async def render(template: str, language: Language, **values: Any) -> str:
    def fill() -> str:
        say_here = lambda key, **details: say(key, language, **details)  # noqa: E731
        return _TEMPLATES.get_template(template).render(
            values, t=say_here, language=language, version=_version()
        )

    return await asyncio.to_thread(fill)


@dataclass(frozen=True)
class PageRequest:
    """A page gets at data only through `user` and `views`, which cannot name another user's."""

    site: Site
    http: Request
    user: UserServices
    language: Language

    @property
    def user_id(self) -> int:
        return self.user.memory.user

    @property
    def root(self) -> str:
        return root_of(self.http.path_params["key"])

    @property
    def views(self) -> WebViews:
        return WebViews(self.site.backend.database, self.user_id)

    @property
    def by_script(self) -> bool:
        return SCRIPT_HEADER in self.http.headers

    def address(self, **changes: object) -> str:
        """Of this very page, with these in its query. It lacks the root, as a form's `page` must."""
        return with_query(quote(page_of(self.http)), **{**self.http.query_params, "reply": "", **changes})

    async def view(self) -> View:
        return await view_of(self.user)

    async def unseen(self) -> list[Transcript]:
        """Notifications for the chat page, unless Telegram will deliver them: it reaches further."""
        waiting, backend = await self.user.memory.notifications.peek(), self.site.backend
        if waiting and backend.settings.telegram_bot_token and await backend.has_telegram(self.user_id):
            return []
        return [Transcript(events) for events in waiting]

    @property
    def today(self) -> date:
        return clock.today(self.user.memory.zone)

    def query(self, name: str) -> str:
        return self.http.query_params.get(name, "").replace("\0", "").strip()

    def count(self, name: str) -> int:
        """A number from the path or the query, or 0 if there is none."""
        text = self.http.path_params.get(name) or self.query(name) or "0"
        if not (text.isascii() and text.isdecimal() and len(text) < 12):
            raise HTTPException(404)
        return int(text)

    def turn(self, wanted: str, view: View) -> WebTurn | None:
        return next((turn for turn in self.site.turns.of(self.user_id, view) if turn.id == wanted), None)

    async def page(self, template: str, status: int = 200, **values: Any) -> Response:
        """With the reply to the command that was sent from it, if any."""
        wanted = self.query("reply")
        reply = self.turn(wanted, await self.view()) if wanted else None
        return HTMLResponse(await self.part(template, reply=reply and reply.snapshot(), **values), status)

    async def refuse(self, problem: Problem, status: int, typed: str = "") -> Response:
        """A page's script still has what was typed. Without one, it comes back with the reason."""
        if self.by_script:
            return PlainTextResponse(problem.say(self.language), status)
        return await self.page("refusal.html", status, problem=problem, typed=typed)

    async def part(self, template: str, **values: Any) -> str:
        settings = self.site.backend.settings
        return await render(
            template,
            self.language,
            **values,
            root=self.root,
            here=page_of(self.http),
            this_page=self.address(),
            user_id=self.user_id,
            user_zone=self.user.memory.zone.key,
            nonce=secrets.token_hex(12),
            day=self._day,
            moment=self._moment,
            file_address=self._file_address,
            transcript=Transcript,
            money=partial(billing.money, settings=settings),
            purpose=partial(billing.purpose_name, language=self.language),
            number=partial(number, language=self.language),
            limits={"megabytes": UPLOAD_MB, "files": MOST_FILES},
        )

    def _day(self, day: date) -> str:
        if isinstance(day, datetime):
            day = day.astimezone(self.user.memory.zone)
        month = say("chart_months_after_day", self.language).split()[day.month - 1]
        return f"{day.day} {month}" + ("" if day.year == self.today.year else f" {day.year}")

    def _moment(self, moment: datetime) -> str:
        local = moment.astimezone(self.user.memory.zone)
        return f"{local:%H:%M}" if local.date() == self.today else f"{self._day(local)}, {local:%H:%M}"

    def _file_address(self, file: File) -> str:
        """Empty for a file that has been cleared away. Blocks."""
        name = Path(file.path).name
        return f"{self.root}/files/{quote(name)}" if self.made_file(name) else ""

    def made_file(self, name: str) -> Path | None:
        folder = (self.user.files.folder / "made").resolve()
        try:
            path = (folder / name).resolve()
            return path if path.parent == folder and path.is_file() else None
        except (OSError, ValueError):
            return None


Page = Callable[[PageRequest], Awaitable[Response]]
