"""/note: writing in the journal."""

import re
from datetime import date, datetime
from typing import Any

from assistant.commands.command import Command, UsageError, on_yes
from assistant.commands.entries import fields_line
from assistant.commands.entry_days import has_clock_time, is_only_a_day, read_day, split_prefix
from assistant.commands.replies import excerpt
from assistant.turn import attachments
from assistant.user.context import Context
from assistant.user.incoming import check
from core.errors import Problem
from core.prompts import paragraphs
from memory.archive.messages import StoredMessage, attached
from tools.journal.entries import Entry

_REST = re.compile(r"(?:^|\s)(?:--|—)rest(?!\S)")


@Command(
    "note",
    "journal",
    "undoable",
    "/note [DAY:] TEXT [--rest]: journal, their words; --rest copies on, with attachments",
    takes_files=True,
)
async def note(context: Context, argument: str) -> None:
    incoming, reporter = context.incoming, context.reporter
    if not (argument or incoming.attachments or incoming.attached):
        raise UsageError
    context.conversation.require_storage()
    # A second delivery must not pay for its attachments again.
    if earlier := await context.user.journal.builtin.written_by(incoming.key):
        _receipt(context, earlier)
        return
    whole, copies = _REST.subn("", argument) if context.by_model else (argument, 0)
    text = whole = whole.strip()
    prefix, rest = split_prefix(whole)
    day, doubt = context.today, None
    if is_day := is_only_a_day(prefix, context.today):
        try:
            day = await read_day(context, prefix)
            text = whole if has_clock_time(prefix) else rest
        except Problem as problem:
            if context.by_model:  # it can name the day exactly, or ask
                raise
            doubt = problem
    text = await (_with_rest(context, text) if copies else _with_attachments(context, text))
    if doubt or day > context.today:
        reporter.tell(
            Problem("entry_day_unread", reason=doubt) if doubt else Problem("entry_day_future", day=day)
        )
        details = {"text": text, "day": str(day), "key": incoming.key, "at": context.written_at.isoformat()}
        await context.ask_to_confirm("entry", details)
        return
    entry = await context.user.journal.builtin.add(text, context.written_at, incoming.key, day)
    _receipt(context, entry)
    # In "Tired all day. Mood: 5" the colon is a field's.
    if prefix and not is_day and not any(prefix.endswith(f" {name}") for name in entry.fields):
        reporter.notice("entry_prefix_kept", words=prefix)


@on_yes("entry")
async def _write_as_asked(context: Context, details: dict[str, Any]) -> None:
    context.conversation.require_storage()
    at, day = datetime.fromisoformat(details["at"]), date.fromisoformat(details["day"])
    _receipt(context, await context.user.journal.builtin.add(details["text"], at, details["key"], day))


def _receipt(context: Context, entry: Entry) -> None:
    context.outside |= context.by_model and entry.has_outside_text
    lines = [
        context.reporter.say("entry_written", day=entry.day, number=entry.number),
        excerpt(entry.text, length=600) if context.by_model else "",
        fields_line(context, entry),
    ]
    context.reporter.show(*filter(None, lines))
    context.reporter.offer("undo", f"/entry {entry.number} -")


async def _with_rest(context: Context, text: str) -> str:
    """The user's message from these words on, and what came with it, so that the model retypes nothing."""
    if (message := context.stored) is None:
        raise Problem("entry_nothing_to_copy")
    if message.origin == "forwarded":
        return paragraphs(text, _others_words(message))
    own, others = message.own_words, _others_words(message)
    opening = r"\W+".join(re.findall(r"\w+", text.lower().replace("ё", "е"))[:30]).replace("е", "[её]")
    if opening and (found := re.search(rf"(?<!\w)#?{opening}", own, re.IGNORECASE)):
        return paragraphs(max(own[found.start() :], text, key=len), others)
    if not others and message.position:  # a photo, and then "put that in my diary"
        before = await context.user.memory.archive.at({message.conversation: {message.position - 2}})
        others = paragraphs(*(_others_words(each) for each in before if each.role == "user"))
    if text and not others:
        raise Problem("entry_nothing_to_copy")
    return paragraphs(text, others) or own


def _others_words(message: StoredMessage) -> str:
    if message.origin == "forwarded":
        return attached(f"message forwarded from {message.speaker or 'someone'}", message.text)
    return message.text.removeprefix(message.own_words).strip()


async def _with_attachments(context: Context, text: str) -> str:
    """What cannot be read is named, and the rest is still written down."""
    # Speech comes first, because the user's own words end at the first attachment's label.
    files = sorted(context.incoming.attachments, key=lambda file: file.kind != "voice")
    results = [await attachments.whole_text(context, file) for file in files]
    problems = [result for result in results if isinstance(result, Problem)]
    parts = [result for result in results if isinstance(result, str)]
    entry = paragraphs(text, *parts, *context.incoming.attached)
    last = problems.pop() if problems and not entry else None
    for problem in problems:
        context.reporter.tell(problem)
    if last:
        raise last
    check(entry)
    return entry
