"""Slash commands, the same in every channel."""

import difflib
import re

from assistant.commands import (
    books,
    chats,
    confirming,
    files,
    forgetting,
    journal,
    knowing,
    looking,
    people,
    planning,
    practice,
    servers,
    spending,
    talking,
    web,
)
from assistant.session import Command, Session
from core.events import Notice
from core.texts import Problem

_COMMAND = re.compile(r"/([A-Za-z]+)(?:@\w+)?(?:\s+(.*))?", re.DOTALL)
_TAKING_FILES = ("note", "myjournal", "journal", "helper")


async def show_help(session: Session, argument: str) -> None:
    say = session.reporter.say
    lines = [f"{say(f'usage_{name}')} — {say(f'about_{name}')}" for name in COMMANDS]
    session.reporter.emit(Notice("\n".join([say("help_intro"), "", *lines])))


COMMANDS: dict[str, Command] = {
    "note": journal.note,
    "journal": talking.journal,
    "myjournal": journal.myjournal,
    "helper": talking.helper,
    "search": looking.search,
    "memory": knowing.memory,
    "notes": knowing.notes,
    "why": knowing.why,
    "forget": forgetting.forget,
    "private": chats.private,
    "new": chats.new,
    "chats": chats.chats,
    "books": books.books,
    "files": files.files,
    **planning.COMMANDS,
    **practice.COMMANDS,
    **servers.COMMANDS,
    **web.COMMANDS,
    **people.COMMANDS,
    "cost": spending.cost,
    "trace": spending.trace,
    "retry": talking.retry,
    "yes": confirming.yes,
    "no": confirming.no,
    "help": show_help,
}


def recognise(text: str) -> tuple[str, str] | None:
    """The command's name and argument. A path such as /etc/hosts is an ordinary message."""
    match = _COMMAND.fullmatch(text)
    return (match[1].lower(), match[2] or "") if match else None


async def run(session: Session, name: str, argument: str) -> None:
    name = "help" if name == "start" else name
    if name not in COMMANDS:
        near = difflib.get_close_matches(name, COMMANDS, 1)
        raise Problem("command_unknown", name=name[:40], meant=near[0] if near else "help")
    if session.incoming.attachments and name not in _TAKING_FILES:
        session.reporter.notice("attachment_unused", command=name)
    await COMMANDS[name](session, argument)
