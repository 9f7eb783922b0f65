"""Seeing and correcting what the assistant knows: /memory, /notes and /why."""

import math
import re
from typing import Any

from assistant.commands.command import Command, Effect, UsageError, number_in, on_yes, when
from assistant.commands.replies import day_of, excerpt, fact_line
from assistant.turn.agent import announce
from assistant.turn.citations import of_sources
from assistant.turn.direct_errand import says_yes, without_yes
from assistant.user.context import Context
from core.errors import Problem
from helper.extraction.facts import cost_of, mine
from memory.archive.messages import StoredMessage
from memory.facts import LONGEST_FACT, Fact
from memory.notes import Version, current_notes
from memory.search.pieces import Query

_PAGE = 20
_CHANGES_SHOWN = 10
_DASHES = ("-", "–", "—")


def sign_or_text(argument: str) -> tuple[str, str]:
    """A sign is "-" or "+" alone. What follows "= " is text, whatever it looks like."""
    words = " ".join(argument.split())
    if words in ("", "="):
        raise UsageError
    return "-" if words in _DASHES else "+" if words == "+" else "", words.removeprefix("= ")


def _effect(argument: str) -> Effect:
    if re.match(r"\d+\.?\s+\S", argument):  # a fact stands in later prompts, as the user's own word
        return "standing"
    effects: dict[str, Effect] = {"skip": "destructive", "retry": "undoable", "reread": "undoable"}
    return effects.get(without_yes(argument).lower(), "reads")


@Command("memory", "memory", _effect, "/memory [WORDS|N TEXT|N -]: facts: find, correct, end")
async def show_memory(context: Context, argument: str) -> None:
    if not argument or re.fullmatch(r"page \d{1,6}", argument):
        await _list_facts(context, int(argument[5:] or 1))
    elif argument.lower() == "retry":
        await _retry_mining(context)
        await _list_facts(context, 1)
    elif argument.lower() == "skip":
        await context.user.memory.mining.skip_failed()
        await _list_facts(context, 1)
    elif without_yes(argument).lower() == "reread":
        await _reread(context, agreed=says_yes(argument) and not context.by_model)
    elif match := re.fullmatch(r"(\d{1,11})\.?(?:\s+(.+))?", argument, re.DOTALL):
        found = await context.user.memory.facts.get([int(match[1])])
        if not found:
            raise Problem("fact_missing", number=match[1])
        await (_correct(context, found[0], match[2]) if match[2] else _show_fact(context, found[0]))
    else:
        await _search_facts(context, argument)


async def _list_facts(context: Context, page: int) -> None:
    facts = await context.user.memory.facts.current()
    pages = math.ceil(len(facts) / _PAGE)
    page = max(1, min(page, pages))
    _show_facts(context, facts[(page - 1) * _PAGE : page * _PAGE], "facts_none")
    if page < pages:
        context.reporter.offer("more", f"/memory page {page + 1}")
    if failed := await context.user.memory.mining.count_failed():
        context.reporter.notice("facts_failed", count=failed)
        context.reporter.shortcut(context.reporter.say("facts_retry"), "/memory retry")


async def _retry_mining(context: Context) -> None:
    user = context.user
    if not user.models:
        raise Problem("facts_need_model")
    await user.memory.mining.retry_failed()
    _, helper = await user.open_models()
    await mine(helper, user.memory, context.reporter)
    user.indexing.start()


async def _reread(context: Context, agreed: bool) -> None:
    """Mine earlier history for events, promises and people."""
    user = context.user
    if not user.models:
        raise Problem("facts_need_model")
    backlog = await user.memory.mining.backlog()
    if backlog.messages and not agreed:
        cost = cost_of(user.models.helper.price, backlog.messages, backlog.characters)
        context.reporter.notice("reread_estimate", count=backlog.messages, cost=cost)
        await context.ask_to_confirm("reread", {"last": backlog.last})
    else:
        await _start_rereading(context, {"last": backlog.last})


@on_yes("reread")
async def _start_rereading(context: Context, details: dict[str, Any]) -> None:
    await context.user.memory.mining.allow_backlog(details["last"])
    count = await context.user.memory.mining.count_waiting()
    context.user.reflecting.start()
    context.reporter.notice("reread_started" if count else "reread_nothing", count=count)


async def _search_facts(context: Context, query: str) -> None:
    memory = context.user.memory
    if shortfall := await memory.index.freshen(context.reporter):
        context.reporter.tell(shortfall)
    ids = [hit.row for hit in await memory.index.search("fact", Query(query[:1000], _PAGE))][: _PAGE // 2]
    _show_facts(
        context, sorted(await memory.facts.get(ids), key=lambda fact: ids.index(fact.id)), "nothing_found"
    )


def _show_facts(context: Context, facts: list[Fact], if_none: str) -> None:
    say = context.reporter.say
    context.reporter.show(
        *(fact_line(fact, context.reporter) for fact in facts),
        "",
        say("facts_hint" if facts else if_none),
    )
    for fact in facts:
        context.reporter.shortcut(fact.id, f"/memory {fact.id}")


async def _show_fact(context: Context, fact: Fact) -> None:
    memory, say = context.user.memory, context.reporter.say
    lines = [fact_line(fact, context.reporter)]
    for source in await memory.archive.get([fact.message_id]):
        lines.append(
            say("fact_source", day=day_of(context, source.time), text=excerpt(source.text, fact.text, 300))
        )
    if earlier := await memory.facts.before(fact.id):
        lines += ["", say("fact_earlier"), *(fact_line(old, context.reporter) for old in earlier)]
    context.reporter.show(*lines, "", "" if fact.until else say("fact_hint", number=fact.id))
    if not fact.until:
        context.reporter.offer("fact_end", f"/memory {fact.id} -")
    context.reporter.offer("forget", f"/forget #{fact.message_id}")


async def _correct(context: Context, fact: Fact, text: str) -> None:
    memory, (sign, text) = context.user.memory, sign_or_text(text)
    if sign == "+" and await memory.facts.resume(fact.id):
        context.reporter.notice("fact_resumed", text=fact.text)
        return
    if fact.until:
        raise Problem("fact_over", number=fact.id)
    if sign == "-":
        await memory.facts.end(fact.id, context.today)
        context.reporter.notice("fact_ended", text=fact.text)
        context.reporter.shortcut(context.reporter.say("undo"), f"/memory {fact.id} +")
        return
    if sign or text == fact.text:
        context.reporter.notice("fact_unchanged", number=fact.id)
        return
    context.conversation.require_storage()
    if len(text) > LONGEST_FACT:
        raise Problem("fact_too_long", limit=LONGEST_FACT)
    source = context.stored or await context.store()  # a typed command is itself the new fact's source
    corrected = await memory.facts.correct(fact, text, source.id, context.today)
    reply = context.reporter.say("fact_corrected", fact=fact_line(corrected, context.reporter), text=text)
    if not context.by_model:
        await memory.archive.add_answer(source, reply)
    context.reporter.show(reply)
    context.reporter.shortcut(context.reporter.say("undo"), f"/memory {corrected.id} = {fact.text}")


@Command("notes", "memory", when(".", "standing"))
async def notes(context: Context, argument: str) -> None:
    store, say = context.user.memory.notes, context.reporter.say
    if argument:
        announce(await _change_note(context, argument), context.reporter)
        return
    if not (history := await store.history()):
        context.reporter.notice("notes_none")
        return
    latest = history[-_CHANGES_SHOWN:]
    changes = [
        say(
            "note_change",
            id=v.id,
            day=day_of(context, v.time),
            number=v.number,
            text=v.text or say("note_gone"),
        )
        for v in latest
    ]
    context.reporter.show(
        *(map(str, current_notes(history)) if current_notes(history) else [say("notes_none")]),
        "",
        say("notes_history"),
        *changes,
    )
    for version in latest:
        context.reporter.shortcut(f"↩ #{version.id}", f"/notes undo {version.id}")


async def _change_note(context: Context, argument: str) -> Version:
    store, (first, *rest) = context.user.memory.notes, argument.split()
    first, text = first.lower(), " ".join(rest)
    if first == "undo":
        return await store.undo(number_in(text.removeprefix("#")) if text else None)
    number = None if first == "add" else number_in(first.removesuffix("."))
    sign, text = sign_or_text(text)
    if sign == "-":
        return await store.write(number, "")
    context.conversation.require_storage()
    return await store.write(number, text)


@Command("why", "memory", "reads")
async def why(context: Context, argument: str) -> None:
    memory, say = context.user.memory, context.reporter.say
    sources = await context.conversation.last_sources()
    if sources is None:
        raise Problem("why_no_answer")
    recalled = sorted(await memory.archive.get(sources.get("messages", [])), key=lambda message: message.time)
    order = list(dict.fromkeys(sources.get("facts", [])))
    facts = sorted(await memory.facts.get(order), key=lambda fact: order.index(fact.id))
    sections = {
        "why_messages": [message_line(context, message) for message in recalled],
        "why_facts": [fact_line(fact, context.reporter) for fact in facts],
        "why_sources": list(dict.fromkeys(sources.get("other", []))),
    }
    lines = [line for title, found in sections.items() if found for line in (say(title), *found, "")]
    for citation in await of_sources(context.user.library.catalogue, sections["why_sources"]):
        context.reporter.emit(citation)
    context.reporter.show(*lines, say("why_rest" if lines else "why_nothing"))


def message_line(context: Context, message: StoredMessage, around: str = "") -> str:
    role = "other" if message.origin == "forwarded" else message.role
    who = message.speaker or context.reporter.say(f"speaker_{role}")
    return f"#{message.id} {day_of(context, message.time)} {who}: {excerpt(message.text, around)}"
