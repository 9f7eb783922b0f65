"""The running web app, and a plain HTTP client in place of a browser."""

import asyncio
import json
import re

import httpx
from lxml import html
from starlette.routing import Route

from assistant.channels.mcp.http import McpEndpoint
from assistant.channels.web import server
from core.events import Reporter
from memory.accounts.users import link_accounts
from memory.facts import NewFact
from memory.mining import Mined

GUEST = 2
SCRIPT = {"X-Zapiski-Script": "1"}


class Site:
    def __init__(self, bot, extra_routes=()):
        self.bot, self.notices, self.spoke, self._browsers = bot, [], asyncio.Event(), []
        link_accounts(bot.runtime.database, "telegram", list(bot.runtime.settings.telegram_users))
        self._mcp = McpEndpoint(bot.runtime.backend)
        routes = [Route("/mcp", self._mcp), *extra_routes]
        self.task = asyncio.create_task(server.run(bot.runtime.backend, Reporter("en", self._hear), routes))

    def _hear(self, event):
        self.notices.append(event.text)
        self.spoke.set()

    @property
    def url(self):
        if port := self.bot.runtime.settings.web_port:
            return f"http://127.0.0.1:{port}"
        return re.search(r"http://127.0.0.1:\d+", self.notices[0])[0]

    def stranger(self):
        client = Browser(base_url=self.url, trust_env=False, verify=False, timeout=120)
        self._browsers.append(client)
        return client

    async def link(self, user=1):
        return re.search(r"http\S+", (await self.bot.say("/web", user)).remarks)[0]

    async def sign_in(self, user=1):
        browser = self.stranger()
        await browser.enter((await self.link(user)).partition("=")[2])
        return browser

    async def stop(self):
        for browser in self._browsers:
            await browser.aclose()
        self.task.cancel()
        await asyncio.wait([self.task])
        await self._mcp.aclose()
        assert self.task.cancelled() or self.task.result() is None


class Browser(httpx.AsyncClient):
    root = ""  # of its session; as the page's script does, it puts this before a plain address

    def build_request(self, method, url, **options):
        is_plain = str(url).startswith("/") and not str(url).startswith(("/s/", "/enter", "/mcp"))
        return super().build_request(method, f"{self.root}{url}" if is_plain else url, **options)

    async def enter(self, code, nonce=""):
        entered = await self.post("/enter", data={"code": code, "nonce": nonce})
        assert entered.status_code == 303
        self.root = entered.headers["location"].removesuffix("/")
        return entered

    def copy_session(self, other):
        self.cookies.update(other.cookies)
        self.root = other.root

    async def open(self, address):
        response = await self.get(address)
        assert response.status_code == 200, response.text
        return html.fromstring(response.text)

    async def read(self, address):
        return words(await self.open(address))

    async def begin(self, text, files=None):
        """Sends a message as the page's script does. Returns the turn's id."""
        response = await self.post("/send", data={"text": text}, files=files, headers=SCRIPT)
        assert response.status_code == 200, response.text
        return re.search(r'data-turn="(\w+)"', response.text)[1]

    async def frames(self, turn):
        async with self.stream("GET", f"/turns/{turn}") as response:
            assert response.status_code == 200
            return [json.loads(line[5:]) async for line in response.aiter_lines() if line.startswith("data:")]

    async def say(self, text, files=None):
        return html.fromstring(f"<div>{(await self.frames(await self.begin(text, files)))[-1]['html']}</div>")

    async def press(self, page, label, typed=None, files=None):
        """Submits the form that has this button, as a browser without scripts does. Returns the next page."""
        form = page.xpath("//form[.//*[self::button or self::label][normalize-space()=$label]]", label=label)[
            0
        ]
        data, typed = {}, list(typed or [])
        for field in form.xpath(".//input[@type!='file' or not(@type)] | .//textarea"):
            value = field.value if field.get("type") == "hidden" else typed.pop(0)
            data.setdefault(field.name, []).append(value)
        response = await self.post(form.action, data=data, files=files, follow_redirects=True)
        assert response.status_code == 200, response.text
        page = html.fromstring(response.text)
        for turn in page.xpath("//@data-turn"):
            await self.frames(turn)
            page = await self.open(response.url)
        return page


def words(element):
    return " ".join(element.text_content().split())


async def tell(memory, said, fact, day, subject="", replaces=()):
    """Stores a message and a fact from it, with no model. Returns the fact."""
    message = await memory.archive.begin_turn(said)
    await memory.mining.record([message.id], Mined([NewFact(subject, fact, True, message.id, day, replaces)]))
    return (await memory.facts.current())[0]
