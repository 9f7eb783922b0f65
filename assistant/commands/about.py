"""/about: the people whom the user has spoken of, and the page of a person or a subject."""

import asyncio
import math
import re
from collections.abc import Sequence
from typing import TypeVar

from assistant.commands.command import Command, UsageError
from assistant.commands.promises import promise_line
from assistant.commands.replies import excerpt
from assistant.user.context import Context
from core.errors import Problem
from core.periods import ALL_TIME
from memory.archive.messages import StoredMessage
from memory.events import LifeEvent
from memory.facts import Fact
from memory.names import written_words
from memory.people import Person, answering_to
from tools.about import AboutLine, about_page
from tools.journal.entries import Entry

T = TypeVar("T")
_PEOPLE, _CURRENT, _TIMELINE = 30, 8, 10  # on a page; the main model is given 1,000 tokens of it
_EXCERPT, _LONGEST_NAME = 130, 100  # characters
_PAGED = re.compile(r"(.*?)(?:(?:^| )page (\d{1,6}))?")


@Command("about", "memory", "reads", "/about NAME: all known of a person or subject")
async def about(context: Context, argument: str) -> None:
    match = _PAGED.fullmatch(" ".join(argument.split())[: 2 * _LONGEST_NAME])
    assert match
    name, page = match[1], int(match[2] or 1)
    if len(name) > _LONGEST_NAME or (name and not written_words(name)):
        raise UsageError
    everybody = await context.user.memory.people.all()
    if not name:
        await _list_people(context, everybody, page)
        return
    found = [person for person in everybody if str(person.id) == name]
    found = found or await asyncio.to_thread(answering_to, name, everybody)
    if len(found) > 1:
        say = context.reporter.say
        _show_people(
            context, found, say("people_several", name=name), say("people_choose", number=found[0].id)
        )
    else:
        await _show_page(context, found[0] if found else name, page)


async def _list_people(context: Context, everybody: list[Person], page: int) -> None:
    say, pages = context.reporter.say, math.ceil(len(everybody) / _PEOPLE)
    page = max(1, min(page, pages))
    everybody.sort(key=lambda person: -max(person.sources))
    heading = say("people_known", count=len(everybody)) if everybody else say("people_none")
    _show_people(context, _part(everybody, page, _PEOPLE), heading, say("people_hint"))
    if page < pages:
        context.reporter.offer("more", f"/about page {page + 1}")
    if context.user.models and (count := (await context.user.memory.mining.backlog()).messages):
        context.reporter.notice("reread_offer", count=count)


def _show_people(context: Context, people: Sequence[Person], heading: str, hint: str) -> None:
    context.reporter.show(heading, *(f"{person.id}. {_who(person)}" for person in people), "", hint)
    for person in people[:_TIMELINE]:
        context.reporter.shortcut(f"{person.id}. {person.name}", f"/about {person.id}")


def _who(person: Person) -> str:
    names = ", ".join(name for name in person.names if name != person.relation)
    return " — ".join(filter(None, [names, person.relation]))


async def _show_page(context: Context, asked: Person | str, number: int) -> None:
    reporter, say = context.reporter, context.reporter.say
    page = await about_page(context.user.memory, await _entries(context), asked)
    if isinstance(asked, str) and not (page.current or page.timeline):
        reporter.notice("page_empty", name=asked)
        return
    pages = max(1, math.ceil(len(page.current) / _CURRENT), math.ceil(len(page.timeline) / _TIMELINE))
    number = max(1, min(number, pages))
    current, timeline = _part(page.current, number, _CURRENT), _part(page.timeline, number, _TIMELINE)
    context.outside |= any(line.outside for line in timeline)
    more = f"/about {asked if isinstance(asked, str) else asked.id} page {number + 1}"

    lines = [asked if isinstance(asked, str) else _who(asked)]
    if isinstance(asked, Person) and asked.birthday:
        *year, month, day = asked.birthday.split("-")
        born = " ".join([str(int(day)), say("page_months").split()[int(month) - 1], *year])
        lines.append(say("page_birthday", day=born, source=asked.birthday_source))
    if pages > 1:  # at the top, since the main model may not be given the end
        total = {"current": len(page.current), "past": len(page.timeline)}
        lines.append(say("page_cut", page=number, pages=pages, **total))
        lines += [say("page_next", command=more)] * (number < pages)
    if any(line.unsure for line in (*current, *timeline)):
        others = "; ".join(f"{_who(other)} (/about {other.id})" for other in page.namesakes)
        lines.append(say("page_unsure", others=others))
    for title, section in (("page_current", current), ("page_timeline", timeline)):
        lines += ["", say(title), *(_worded(context, line) for line in section)] if section else []
    reporter.show(*lines)
    if number < pages:
        reporter.shortcut(say("more"), more)


async def _entries(context: Context) -> list[Entry]:
    journal = context.user.journal
    try:
        result = await journal.read(ALL_TIME)
    except Problem as problem:
        context.reporter.notice("page_no_journal", reason=problem)
        result = await journal.builtin.read(ALL_TIME)
    for warning in result.warnings:
        context.reporter.tell(warning)
    return result.entries


def _part(items: list[T], page: int, size: int) -> list[T]:
    return items[(page - 1) * size : page * size]


def _worded(context: Context, line: AboutLine) -> str:
    say, source = context.reporter.say, line.source
    text = excerpt(line.text, line.word, _EXCERPT)
    match source:
        case Fact():
            text = f"{source.subject}: {text}" if source.subject else text
            key = "page_fact_ended" if source.until else "page_fact"
            worded = say(key, text=text, since=source.since, until=source.until, source=source.message_id)
        case LifeEvent(promise=True, outcome=None):
            worded = f"{line.day} {say('page_promise', text=promise_line(context, source))}"
        case LifeEvent(promise=True):
            worded = say(
                "page_closed",
                day=line.day,
                text=text,
                outcome=say(f"page_{source.outcome}"),
                source=source.message_id,
            )
        case LifeEvent():
            worded = f"{source.when or say('page_told', day=line.day)} {text} (#{source.message_id})"
        case StoredMessage():
            is_own = source.role == "user" and source.origin != "forwarded"
            who = "" if is_own else f"{source.speaker or say('speaker_other')}: "
            worded = f"{line.day} {who}{say('page_quoted', text=text)} (#{source.id})"
        case Entry():
            worded = f"{line.day} {say('page_quoted', text=text)} ({say('page_journal')})"
    return f"(?) {worded}" if line.unsure else worded
