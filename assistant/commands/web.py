"""/web: a link that signs the user in to the web app."""

import asyncio
from urllib.parse import urlsplit

from assistant import web_address
from assistant.user.context import Command, Context
from core.errors import Problem
from memory.accounts.web_sessions import LINK_MINUTES, WebSessions


async def web(context: Context, argument: str) -> None:
    passes = WebSessions(context.runtime.database, context.user.memory.user)
    if argument.lower() == "off":
        await passes.end_all()
        context.reporter.notice("app_signed_out_everywhere")
        return
    if argument:
        raise Problem("usage", usage=Problem("usage_web"))
    url = await asyncio.to_thread(web_address.find, context.runtime.settings)
    link = f"{url}/enter?code={await passes.new_link()}"
    context.reporter.notice("app_link", link=link, minutes=LINK_MINUTES)
    if web_address.is_loopback(urlsplit(url).hostname or ""):
        context.reporter.notice("app_link_is_local")


COMMANDS: dict[str, Command] = {"web": web}
