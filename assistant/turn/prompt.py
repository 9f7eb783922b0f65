"""Lays out the main model's prompt, from the most stable part to the least, so that its cache hits."""

from dataclasses import dataclass, replace
from datetime import timedelta
from zoneinfo import ZoneInfo

from assistant.settings import Settings
from assistant.turn import cache, results
from core import clock, tokens, zones
from core.decoding import decode
from core.errors import file_errors
from core.messages import Message
from core.model import Model
from core.prompts import defuse, paragraphs, prompt, tagged
from helper.extraction.summary import compact
from memory import guard
from memory.archive.messages import ATTACHED, StoredMessage
from memory.facts import Fact
from memory.layers import Memory
from memory.notes import Version, current_notes
from memory.spending.ledger import Ledger
from memory.working import FrozenPrefix, Window
from memory.working.sittings import SITTING_PAUSE, before_sitting, is_long_result, old_results
from tools.text import one_line

FACTS_TOKENS = 700
_CHANGES_TOKENS = 250  # more than this on every turn costs more than a new prefix
_BREAK = timedelta(minutes=15)  # after a shorter pause the talk goes on, and the window stays whole
_DELAY = timedelta(minutes=5)
_RUNS, _OPENING = 30, 50  # of a routine's earlier answers: how many, and how many characters of each


@dataclass(frozen=True)
class Prompt:
    memory: str  # notes, facts and summary, as they were when the prefix was frozen
    changes: str  # to the notes and facts since then
    history: list[Message]  # as it is sent, with a line in place of each old result
    whole_history: list[Message]  # with those results, which the answers that are still in view retell
    stored: list[StoredMessage]  # what the history was made from
    facts: list[int]  # those that the model can see
    cache_1h: bool


async def build_prompt(memory: Memory, message: StoredMessage, main: Model, ledger: Ledger) -> Prompt:
    """The prompt before the given message. One that is not stored comes after all the others."""
    if message.origin == "routine":
        return await _routine_prompt(memory, message)
    conversation, turn = message.conversation, message.id or None
    window = await memory.working.window(conversation)
    earlier = _before(window, turn)
    pause = clock.now() - earlier[-1].time if earlier else timedelta.max
    cache_1h = bool(window.frozen and window.frozen.cache_1h and main.price.cache_write_1h is not None)
    cold = pause > cache.lifetime(main, cache_1h)
    if cold and pause > _BREAK:
        window = await compact(memory, window)
        earlier = _before(window, turn)
    frozen, trimmed_through, notes = window.frozen, window.trimmed_through, await memory.notes.history()
    new = await memory.facts.current(after=frozen.last_fact) if frozen else []
    shown = await memory.facts.get(frozen.facts) if frozen and frozen.facts else []
    if frozen is None or cold:  # nothing cached is lost by rewriting the history now
        trimmed_through = max([trimmed_through, *(m.id for m in earlier if len(m.text) > guard.LARGE)])
        calls = await ledger.recent_times(main.name, "chat", cache.RECENT_CALLS)
        cache_1h = cache.an_hour_pays(main, [*calls, clock.now()])
    if frozen is None or cold or tokens.count(_changes(frozen, shown, new, notes)) > _CHANGES_TOKENS:
        facts, new = await memory.facts.current(), []
        shown = _key_facts(facts)
        last_fact, last_note = max((f.id for f in facts), default=0), notes[-1].id if notes else 0
        frozen = FrozenPrefix([f.id for f in shown], last_fact, last_note, cache_1h)
    if (frozen, trimmed_through) != (window.frozen, window.trimmed_through):
        await memory.working.freeze(conversation, frozen, trimmed_through)
    old, past = old_results(earlier, message.time), before_sitting(earlier, message.time)
    earlier = [*past, *await results.filled_in(memory.archive, earlier[len(past) :])]
    history = _history(earlier, trimmed_through, memory.zone)
    return Prompt(
        _prefix(window.summary, shown, [version for version in notes if version.id <= frozen.last_note]),
        _changes(frozen, shown, new, notes),
        [results.as_line(each) if each.id in old else each for each in history],
        history,
        earlier,
        [*frozen.facts, *(fact.id for fact in new)],
        cache_1h,
    )


async def _routine_prompt(memory: Memory, message: StoredMessage) -> Prompt:
    """Its own last run stands in for the chat, which would be paid for each time and might leak."""
    runs = await memory.archive.runs_before(message, _RUNS)
    earlier, facts = runs[0] if runs else [], _key_facts(await memory.facts.current())
    # What the model thought of by itself, such as a word of the day, it will think of again.
    openings = [f"- {one_line(run[-1].text, _OPENING)}" for run in runs[1:] if not _read_anything(run)]
    listed = tagged("material", "\n".join(openings))
    history, old = _history(earlier, 0, memory.zone), {each.id for each in earlier if is_long_result(each)}
    return Prompt(
        _prefix("", facts, await memory.notes.history()),
        f"Your answers before the last began:\n{listed}" if openings else "",
        [results.as_line(each) if each.id in old else each for each in history],
        history,
        earlier,
        [fact.id for fact in facts],
        cache_1h=False,
    )


def _read_anything(run: list[StoredMessage]) -> bool:
    return any(call.name != "recall" for stored in run for call in as_message(stored).calls)


def _key_facts(facts: list[Fact]) -> list[Fact]:
    fitting = len(tokens.take([f"- {fact}" for fact in facts], FACTS_TOKENS))
    return sorted(facts[:fitting], key=lambda fact: fact.id)


def _before(window: Window, turn: int | None) -> list[StoredMessage]:
    return [
        message
        for messages in window.turns()
        if turn is None or messages[0].turn < turn or (messages[0].turn > turn and messages[-1].is_answer)
        if messages[0].origin != "routine" or messages[-1].is_answer  # not for this turn to carry out
        for message in messages
    ]


def _prefix(summary: str, facts: list[Fact], notes: list[Version]) -> str:
    return paragraphs(
        tagged("notes", "\n".join(map(str, current_notes(notes)))),
        tagged("facts", "\n".join(f"- {replace(fact, until=None)}" for fact in facts)),
        tagged("summary", summary),
    )


def _changes(frozen: FrozenPrefix, shown: list[Fact], new: list[Fact], notes: list[Version]) -> str:
    changed = {version.number: version.text for version in notes if version.id > frozen.last_note}
    lines = [
        *(
            f"Note {number} is now: {text}" if text else f"Note {number} is removed."
            for number, text in changed.items()
        ),
        *(f"Changed fact: {fact}" for fact in shown if fact.until),
        *(f"New fact: {fact}" for fact in new),
    ]
    return defuse("\n".join(lines))


def as_message(stored: StoredMessage, trimmed: bool = False) -> Message:
    text = guard.trim_if_large(stored.text, stored.id) if trimmed else stored.text
    if stored.origin == "forwarded":
        text = tagged("forwarded", f"From {stored.speaker or 'someone else'}:\n{text}")
    elif stored.role == "user":
        own, mark, rest = text.partition(ATTACHED)
        text = defuse(own) + tagged("attached", mark + rest)
    return Message(
        "user" if stored.role == "other" else stored.role, text, stored.calls, stored.call_id, id=stored.id
    )


def _history(messages: list[StoredMessage], trimmed_through: int, zone: ZoneInfo) -> list[Message]:
    history: list[Message] = []
    previous = None
    for stored in messages:
        message = as_message(stored, stored.id <= trimmed_through and stored.role != "tool")
        time = stored.time.astimezone(zone)
        if stored.role == "user":
            if previous is None or time.date() != previous.date() or time - previous > SITTING_PAUSE:
                message = replace(message, context=f"[{time:%a %Y-%m-%d %H:%M}]")
            if stored.origin == "routine":
                message = replace(
                    message, context=f"[{time:%a %Y-%m-%d %H:%M}, a routine run on its schedule]"
                )
            previous = None if stored.origin == "routine" else time
        history.append(message)
    return [*history[:-1], replace(history[-1], cache=True)] if history else []


def delay_hint(message: StoredMessage, zone: ZoneInfo) -> str:
    """For a message that waited to be delivered, or is being tried again. Usually empty."""
    written, now = message.time.astimezone(zone), clock.now().astimezone(zone)
    if now - written < _DELAY and now.date() == written.date():
        return ""
    return prompt("assistant", "delayed", written=f"{written:%A %Y-%m-%d %H:%M}")


def turn_context(zone: ZoneInfo, *parts: str) -> str:
    """The part of the prompt that only the newest message carries."""
    now = f"Now: {clock.now().astimezone(zone):%A %Y-%m-%d %H:%M} ({zones.name(zone)})"
    return "\n".join(["<context>", now, *filter(None, parts), "</context>"])


def read_persona(settings: Settings) -> str:
    """Read on every turn, so that an edit needs no restart."""
    path = settings.persona or settings.home / "persona.md"
    if not settings.persona and not path.exists():
        return prompt("assistant", "persona")
    with file_errors(f"ZAPISKI_PERSONA ({path})"):
        return decode(path.read_bytes()).replace("\r\n", "\n").strip()
