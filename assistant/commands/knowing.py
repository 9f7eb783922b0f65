"""Seeing and correcting what the assistant knows: /memory, /notes and /why."""

import math
import re

from assistant.commands.showing import day_of, excerpt, fact_line, number_in, offer, shortcut, show
from assistant.session import Session
from assistant.turn import announce
from core.texts import Problem
from helper.mining import mine
from memory.archive import Stored
from memory.facts import LONGEST_FACT, Fact
from memory.notes import Version, standing
from memory.search.pieces import Query

_PAGE = 20
_CHANGES_SHOWN = 10
_DASHES = ("-", "–", "—")


async def memory(session: Session, argument: str) -> None:
    if not argument or re.fullmatch(r"page \d{1,6}", argument):
        await _list_facts(session, int(argument[5:] or 1))
    elif argument.lower() == "retry":
        await _retry_mining(session)
        await _list_facts(session, 1)
    elif argument.lower() == "skip":
        await session.person.memory.facts.skip_failed()
        await _list_facts(session, 1)
    elif match := re.fullmatch(r"(\d{1,11})\.?(?:\s+(.+))?", argument, re.DOTALL):
        found = await session.person.memory.facts.get([int(match[1])])
        if not found:
            raise Problem("fact_missing", number=match[1])
        await (_correct(session, found[0], match[2]) if match[2] else _show_fact(session, found[0]))
    else:
        await _search_facts(session, argument)


async def _list_facts(session: Session, page: int) -> None:
    facts = await session.person.memory.facts.current()
    pages = math.ceil(len(facts) / _PAGE)
    page = max(1, min(page, pages))
    _show_facts(session, facts[(page - 1) * _PAGE : page * _PAGE], "facts_none")
    if page < pages:
        offer(session, "more", f"/memory page {page + 1}")
    if failed := await session.person.memory.facts.count_failed():
        session.reporter.notice("facts_failed", count=failed)
        shortcut(session, session.reporter.say("facts_retry"), "/memory retry")


async def _retry_mining(session: Session) -> None:
    person = session.person
    if not person.models:
        raise Problem("facts_need_model")
    await person.memory.facts.retry_failed()
    _, helper = await person.open_models()
    await mine(helper, person.memory, session.reporter)
    person.indexing.start()


async def _search_facts(session: Session, query: str) -> None:
    layers = session.person.memory
    await layers.index.catch_up("fact", session.reporter)
    ids = [hit.row for hit in await layers.index.search("fact", Query(query[:1000], _PAGE))][: _PAGE // 2]
    _show_facts(
        session, sorted(await layers.facts.get(ids), key=lambda fact: ids.index(fact.id)), "nothing_found"
    )


def _show_facts(session: Session, facts: list[Fact], if_none: str) -> None:
    say = session.reporter.say
    show(
        session,
        *(fact_line(fact, session.reporter) for fact in facts),
        "",
        say("facts_hint" if facts else if_none),
    )
    for fact in facts:
        shortcut(session, fact.id, f"/memory {fact.id}")


async def _show_fact(session: Session, fact: Fact) -> None:
    layers, say = session.person.memory, session.reporter.say
    lines = [fact_line(fact, session.reporter)]
    for source in await layers.archive.get([fact.message_id]):
        lines.append(
            say("fact_source", day=day_of(session, source.time), text=excerpt(source.text, fact.text, 300))
        )
    if earlier := await layers.facts.before(fact.id):
        lines += ["", say("fact_earlier"), *(fact_line(old, session.reporter) for old in earlier)]
    show(session, *lines, "", "" if fact.until else say("fact_hint", number=fact.id))
    if not fact.until:
        offer(session, "fact_end", f"/memory {fact.id} -")
    offer(session, "forget", f"/forget #{fact.message_id}")


async def _correct(session: Session, fact: Fact, text: str) -> None:
    layers, text = session.person.memory, " ".join(text.split())
    if fact.until:
        raise Problem("fact_over", number=fact.id)
    if text in _DASHES:
        await layers.facts.end(fact.id, session.today)
        session.reporter.notice("fact_ended", text=fact.text)
        return
    if text == fact.text:
        session.reporter.notice("fact_unchanged", number=fact.id)
        return
    if session.private:
        raise Problem("private_note")
    if len(text) > LONGEST_FACT:
        raise Problem("fact_too_long", limit=LONGEST_FACT)
    source = await session.store()  # the command is the new fact's source
    corrected = await layers.facts.correct(fact, text, source.id, session.today)
    reply = session.reporter.say("fact_corrected", fact=fact_line(corrected, session.reporter))
    await layers.archive.add_answer(source, reply)
    show(session, reply)


async def notes(session: Session, argument: str) -> None:
    store, say = session.person.memory.notes, session.reporter.say
    if argument:
        announce(await _change_note(session, argument), session.reporter)
        return
    if not (history := await store.history()):
        session.reporter.notice("notes_none")
        return
    latest = history[-_CHANGES_SHOWN:]
    changes = [
        say(
            "note_change",
            id=v.id,
            day=day_of(session, v.time),
            number=v.number,
            text=v.text or say("note_gone"),
        )
        for v in latest
    ]
    show(
        session,
        *(map(str, standing(history)) if standing(history) else [say("notes_none")]),
        "",
        say("notes_history"),
        *changes,
    )
    for version in latest:
        shortcut(session, f"↩ #{version.id}", f"/notes undo {version.id}")


async def _change_note(session: Session, argument: str) -> Version:
    store, (first, *rest) = session.person.memory.notes, argument.split()
    first, text = first.lower(), " ".join(rest)
    if first == "undo":
        return await store.undo(number_in(text.removeprefix("#"), "usage_notes") if text else None)
    number = None if first == "add" else number_in(first.removesuffix("."), "usage_notes")
    if not text:
        raise Problem("usage", usage=Problem("usage_notes"))
    if text in _DASHES:
        return await store.write(number, "")
    if session.private:
        raise Problem("private_note")
    return await store.write(number, text)


async def why(session: Session, argument: str) -> None:
    layers, say = session.person.memory, session.reporter.say
    sources = session.person.private_sources if session.private else await layers.archive.latest_sources()
    if sources is None:
        raise Problem("why_no_answer")
    recalled = sorted(await layers.archive.get(sources.get("messages", [])), key=lambda message: message.time)
    order = list(dict.fromkeys(sources.get("facts", [])))
    facts = sorted(await layers.facts.get(order), key=lambda fact: order.index(fact.id))
    sections = {
        "why_messages": [message_line(session, message) for message in recalled],
        "why_facts": [fact_line(fact, session.reporter) for fact in facts],
        "why_sources": list(dict.fromkeys(sources.get("other", []))),
    }
    lines = [line for title, found in sections.items() if found for line in (say(title), *found, "")]
    show(session, *lines, say("why_rest" if lines else "why_nothing"))


def message_line(session: Session, message: Stored, around: str = "") -> str:
    role = "other" if message.origin == "forwarded" else message.role
    who = message.speaker or session.reporter.say(f"speaker_{role}")
    return f"#{message.id} {day_of(session, message.time)} {who}: {excerpt(message.text, around)}"
