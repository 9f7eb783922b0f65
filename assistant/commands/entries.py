"""Listing, correcting and deleting journal entries: /entries and /entry."""

import asyncio
import math
import re
from contextlib import suppress
from datetime import date
from typing import Any

from assistant.commands.command import Command, UsageError, on_yes, when
from assistant.commands.entry_days import is_only_a_day, read_day
from assistant.commands.replies import excerpt
from assistant.turn.dates import read_periods
from assistant.user.context import Context
from core.errors import Problem
from core.periods import ALL_TIME, Period
from core.periods.period import union
from tools.journal.builtin import UNDO_DAYS, EntryChange
from tools.journal.days import TAGS
from tools.journal.entries import Entry
from tools.journal.journal import heading, why_empty
from tools.journal.mentions import WordMatch, find_mentions
from tools.journal.user_folder import UserFolderSource

_PAGE = 10
_PAGE_LENGTH = 1600  # characters of text, shared by its entries; the main model gets 1,000 tokens
_DASHES = ("-", "–", "—")


@Command("entries", "journal", "reads", "/entries [PERIOD]")
async def list_entries(context: Context, argument: str) -> None:
    reporter, journal = context.reporter, context.user.journal
    words, page = argument, 1
    if paged := re.fullmatch(r"(?is)(.*?)\b(?:page|страница) (\d{1,6})", argument):
        words, page = paged[1].rstrip(), int(paged[2])
    query = re.fullmatch(r"(?is)(?:with |со словом |со словами |(?=#))(.+)", words)
    period = union(await read_periods(context, words)) if words and not query else ALL_TIME
    days = [] if words else sorted((await journal.count_available()).days.elements(), reverse=True)
    if on_page := days[_skipped(page, len(days)) :][:_PAGE]:  # a large journal is not held whole
        period = Period(on_page[-1], on_page[0])
    result = await journal.read_available(period)
    for warning in result.warnings:
        reporter.tell(warning)
    if not result.entries:
        raise why_empty(period, result)
    if not query:
        found = [WordMatch(entry, entry.text, 0) for entry in reversed(result.entries)]
    elif not (found := await asyncio.to_thread(find_mentions, result.entries, query[1])):
        raise Problem("nothing_found")
    total = len(days) or len(found)
    skipped = _skipped(page, total)
    shown = found[skipped - sum(day > period.last for day in days) :][:_PAGE]
    context.outside |= any(each.entry.has_outside_text for each in shown)
    numbers = [each.entry.number for each in shown if each.entry.number]
    source = "entries_in_sent_file" if isinstance(journal.source, UserFolderSource) else "entries_in_source"
    reporter.show(
        reporter.say("entries_listed", first=skipped + 1, last=skipped + len(shown), total=total),
        *(_line(each.entry, each.excerpt(_PAGE_LENGTH // len(shown))) for each in shown),
        "",
        *([reporter.say("entries_hint")] if numbers else []),
        *([reporter.say(source)] if len(numbers) < len(shown) else []),
    )
    for number in numbers:
        reporter.shortcut(number, f"/entry {number}")
    if skipped + _PAGE < total:
        reporter.offer("more", " ".join(["/entries", *words.split(), "page", str(skipped // _PAGE + 2)]))


def _skipped(page: int, total: int) -> int:
    return max(min(page, math.ceil(total / _PAGE)) - 1, 0) * _PAGE


def _line(entry: Entry, text: str) -> str:
    if entry.number:  # its fields stand in its text
        at = f" {entry.at:%H:%M}" if entry.at else ""
        return f"{entry.number}. {entry.day}{at} — {text}"
    return f"• {excerpt(heading(entry), length=80)} — {text}".rstrip(" —")


@Command("entry", "journal", when(r"#?\d+[.:]?\s+\S", "undoable"), "/entry N [OLD => NEW|on DAY|-|undo]")
async def entry(context: Context, argument: str) -> None:
    if not (match := re.fullmatch(r"#?(\d{1,11})[.:]?(?:\s+(.+))?", argument, re.DOTALL)):
        raise UsageError
    number, text = int(match[1]), match[2]
    if not text:
        await _show(context, number)
        return
    context.conversation.require_storage()
    journal, key = context.user.journal.builtin, context.incoming.key
    if literal := re.fullmatch(r"(?s)=(?:\s(.*))?", text):  # whatever it looks like
        change = await journal.rewrite(number, literal[1] or "", key)
    elif text in _DASHES:
        change = await journal.delete(number, key)
    elif undo := re.fullmatch(r"(?i)(?:undo|отмена|отменить)(?: (\d{1,11}))?", text):
        change = await journal.undo(number, int(undo[1]) if undo[1] else None, key)
    elif (on := re.fullmatch(r"(?i)(?:on|на|за)(?: (.+))?", text)) and _is_day(on[1], context.today):
        day = await read_day(context, on[1])
        if day > context.today:
            await journal.get(number)
            context.reporter.notice("entry_day_future", day=day)
            await context.ask_to_confirm("entry_day", {"number": number, "day": str(day)})
            return
        change = await journal.redate(number, day, key)
    elif words := re.fullmatch(r"(?s)(.*?\S)\s*=>\s*(.*)", text):
        change = await journal.replace(number, words[1], words[2], key)
    else:
        change = await journal.rewrite(number, text, key)
    await _report(context, number, change)


def _is_day(words: str | None, today: date) -> bool:
    """A date that is missing or mistyped must not become the entry's text."""
    if not words:
        raise UsageError
    return bool(re.fullmatch(r"\d+-\d+-\d+", words)) or is_only_a_day(words, today)


@on_yes("entry_day")
async def _move_to_future(context: Context, details: dict[str, Any]) -> None:
    context.conversation.require_storage()
    number, day = details["number"], date.fromisoformat(details["day"])
    await _report(context, number, await context.user.journal.builtin.redate(number, day))


async def _show(context: Context, number: int) -> None:
    reporter, found = context.reporter, await context.user.journal.builtin.get(number)
    context.outside |= found.has_outside_text
    reporter.show(f"{number}. {heading(found)}", found.text, "", reporter.say("entry_hint", number=number))
    reporter.shortcut(reporter.say("entry_delete"), f"/entry {number} -")


async def _report(context: Context, number: int, change: EntryChange) -> None:
    reporter, before, after = context.reporter, change.before, change.after
    if change.number is None:
        reporter.notice("entry_unchanged", number=number)
        return
    context.outside |= any(each.has_outside_text for each in (before, after) if each)
    if not after:
        lines = [reporter.say("entry_deleted", number=number, days=UNDO_DAYS)]
        lines += [f"{before.day} — {excerpt(before.text)}"] if before else []
    elif not before:
        lines = [reporter.say("entry_restored", number=number), f"{after.day} — {excerpt(after.text)}"]
    elif before.day != after.day:
        lines = [reporter.say("entry_moved", number=number, old=before.day, day=after.day)]
        lines.append(excerpt(after.text, length=100))
    else:
        old, new = _from_difference(before.text, after.text)
        lines = [reporter.say("entry_corrected", number=number, day=after.day, old=old, new=new)]
        lines.append(fields_line(context, after))
    reporter.show(*lines)
    reporter.offer("undo", f"/entry {number} undo {change.number}")
    with suppress(Problem):  # if the source or the index is away, the next search does it
        await context.user.journal.update_index(0)


def _from_difference(old: str, new: str) -> list[str]:
    """Each text from a little before the place where they part."""
    same = next(
        (n for n, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), min(len(old), len(new))
    )
    start = old.rfind(" ", 0, max(0, same - 60)) + 1
    return ["…" * bool(start) + excerpt(text[start:], length=300) for text in (old, new)]


def fields_line(context: Context, entry: Entry) -> str:
    names = {TAGS: context.reporter.say("entry_tags")}
    fields = "; ".join(f"{names.get(name, name)}: {value}" for name, value in entry.fields.items())
    return context.reporter.say("entry_fields", fields=excerpt(fields, length=300)) if fields else ""
