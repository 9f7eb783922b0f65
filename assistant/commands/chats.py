"""/new, /chats and /private."""

from assistant.commands.replies import day_of, excerpt, number_in, shortcut, show
from assistant.user.context import Context
from core.errors import Problem

_SHOWN = 20


async def new(context: Context, argument: str) -> None:
    if argument:
        raise Problem("usage", usage=Problem("usage_new"))
    await context.user.memory.conversations.start()
    context.user.private_chat.clear()
    context.reporter.notice("chat_started")


async def chats(context: Context, argument: str) -> None:
    conversations, say = context.user.memory.conversations, context.reporter.say
    if argument:
        await conversations.switch(number_in(argument, "usage_chats"))
        context.reporter.notice("chat_switched", number=argument)
        return
    found = await conversations.all()
    lines = [
        f"{chat.number}. {day_of(context, chat.last_active)} {excerpt(chat.opening, length=60) or '…'}"
        + (f" {say('chat_current')}" if chat.current else "")
        for chat in found[:_SHOWN]
    ]
    more = [say("and_more", count=len(found) - _SHOWN)] if len(found) > _SHOWN else []
    show(context, *lines, *more, "", say("chats_hint"))
    for chat in found[:_SHOWN]:
        if not chat.current:
            shortcut(context, chat.number, f"/chats {chat.number}")


async def private(context: Context, argument: str) -> None:
    if argument.lower() not in ("", "on", "off"):
        raise Problem("private_usage")
    on = argument.lower() == "on" if argument else not context.private
    await context.user.memory.profile.set_private(on)
    if not (on and context.private):
        context.user.private_chat.clear()
        context.user.private_sources = None
    context.reporter.notice("private_on" if on else "private_off")
    if on:
        shortcut(context, context.reporter.say("private_leave"), "/private off")
