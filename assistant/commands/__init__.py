"""Slash commands, the same in every channel."""

import difflib
import re

from assistant.commands import (
    ask,
    books,
    chats,
    confirm,
    cost,
    files,
    forget,
    journal,
    mcp,
    memory,
    planner,
    practice,
    search,
    users,
    web,
)
from assistant.user.context import Command, Context
from core.errors import Problem
from core.events import Notice

_COMMAND = re.compile(r"/([A-Za-z]+)(?:@\w+)?(?:\s+(.*))?", re.DOTALL)
_TAKING_FILES = ("note", "myjournal", "journal", "helper")


async def show_help(context: Context, argument: str) -> None:
    say = context.reporter.say
    lines = [f"{say(f'usage_{name}')} — {say(f'about_{name}')}" for name in COMMANDS]
    context.reporter.emit(Notice("\n".join([say("help_intro"), "", *lines])))


COMMANDS: dict[str, Command] = {
    "note": journal.note,
    "journal": ask.journal,
    "myjournal": journal.myjournal,
    "helper": ask.helper,
    "search": search.search,
    "memory": memory.memory,
    "notes": memory.notes,
    "why": memory.why,
    "forget": forget.forget,
    "private": chats.private,
    "new": chats.new,
    "chats": chats.chats,
    "books": books.books,
    "files": files.files,
    **planner.COMMANDS,
    **practice.COMMANDS,
    **mcp.COMMANDS,
    **web.COMMANDS,
    **users.COMMANDS,
    "cost": cost.cost,
    "trace": cost.trace,
    "retry": ask.retry,
    "yes": confirm.yes,
    "no": confirm.no,
    "help": show_help,
}


def recognise(text: str) -> tuple[str, str] | None:
    """The command's name and argument. A path such as /etc/hosts is an ordinary message."""
    match = _COMMAND.fullmatch(text)
    return (match[1].lower(), match[2] or "") if match else None


async def run(context: Context, name: str, argument: str) -> None:
    name = "help" if name == "start" else name
    if name not in COMMANDS:
        near = difflib.get_close_matches(name, COMMANDS, 1)
        raise Problem("command_unknown", name=name[:40], meant=near[0] if near else "help")
    if context.incoming.attachments and name not in _TAKING_FILES:
        context.reporter.notice("attachment_unused", command=name)
    await COMMANDS[name](context, argument)
