"""/new, /chats and /private."""

from assistant.commands.command import Command, Effect, UsageError, number_in, when
from assistant.commands.replies import day_of, excerpt
from assistant.user.context import Context
from core.errors import Problem
from core.events import Notice
from memory import topics

_SHOWN = 20


@Command("new", "memory", "undoable", "/new: fresh conversation")
async def new(context: Context, argument: str) -> None:
    if argument:
        raise UsageError
    conversations = context.user.memory.conversations
    left = [chat.number for chat in await conversations.all() if chat.current] if context.by_model else []
    await conversations.start()
    context.user.private.clear()
    context.reporter.notice("chat_started")
    for number in left:
        context.reporter.offer("undo", f"/chats {number}")


@Command("chats", "memory", when(".", "undoable"), "/chats [N]")
async def chats(context: Context, argument: str) -> None:
    conversations, say = context.user.memory.conversations, context.reporter.say
    if argument:
        await conversations.switch(number_in(argument))
        context.reporter.notice("chat_switched", number=argument)
        return
    found = await conversations.all()
    lines = [
        f"{chat.number}. {day_of(context, chat.last_active)} {excerpt(chat.opening, length=60) or '…'}"
        + (f" {say('chat_current')}" if chat.current else "")
        for chat in found[:_SHOWN]
    ]
    more = [say("and_more", count=len(found) - _SHOWN)] if len(found) > _SHOWN else []
    context.reporter.show(*lines, *more, "", say("chats_hint"))
    for chat in found[:_SHOWN]:
        if not chat.current:
            context.reporter.shortcut(chat.number, f"/chats {chat.number}")


def _private_effect(argument: str) -> Effect:
    """Outside text must not be able to switch storing back on."""
    return "undoable" if argument.lower() == "on" else "standing"


@Command("private", "privacy", _private_effect, "/private on|off: unstored chat; <context> says if on")
async def private(context: Context, argument: str) -> None:
    if argument.lower() not in ("", "on", "off"):
        raise Problem("private_usage")
    on = argument.lower() == "on" if argument else context.conversation.persistent
    user, memory = context.user, context.user.memory
    in_telegram, ended = context.incoming.in_telegram, Notice(context.reporter.say("private_off_elsewhere"))
    if on and in_telegram:
        await memory.conversations.mark_private()
    if not on and await memory.conversations.end_private(ended, in_telegram):
        user.notified.set()
    await memory.profile.set_private(on)
    await user.refresh()
    context.reporter.notice("private_on" if on else "private_off")
    if on and topics.current.get():
        context.reporter.notice("private_every_topic")
    if on:
        context.reporter.shortcut(context.reporter.say("private_leave"), "/private off")
    if on and context.stored:  # it was stored before the model had read it
        context.reporter.offer("private_forget_request", f"/forget #{context.stored.id}")
