"""/web: a link that signs the user in to the web app."""

import asyncio
from urllib.parse import urlsplit

from assistant import web_address
from assistant.commands.command import Command, UsageError
from assistant.user.context import Context
from memory.accounts.web_sessions import LINK_MINUTES, WebSessions


@Command("web", "web", secret_reply=True)
async def web(context: Context, argument: str) -> None:
    sessions = WebSessions(context.user.memory.database, context.user.memory.user)
    if argument.lower() == "off":
        await sessions.end_all()
        context.reporter.notice("app_signed_out_everywhere")
        return
    if argument:
        raise UsageError
    url = await asyncio.to_thread(web_address.find, context.settings)
    link = f"{url}/enter?code={await sessions.new_link()}"
    context.reporter.reveal(context.reporter.say("app_link", link=link, minutes=LINK_MINUTES), link)
    if web_address.is_loopback(urlsplit(url).hostname or ""):
        context.reporter.notice("app_link_is_local")
