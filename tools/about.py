"""The page of a person or a subject, as data: what is current, and what happened. No model is called."""

import asyncio
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Literal
from zoneinfo import ZoneInfo

from core import clock
from core.periods.period import calendar_unit
from memory.archive.messages import StoredMessage
from memory.events import LifeEvent
from memory.facts import Fact
from memory.forget.sentences import sentences
from memory.layers import Memory
from memory.names import Wording, beginnings, written_words
from memory.people import Person
from memory.search.terms import fold, stems
from tools.journal.entries import Entry

Source = Fact | LifeEvent | StoredMessage | Entry
_Verdict = Literal["no", "maybe", "yes"]
_STALE = timedelta(days=60)  # a promise of which nothing was heard for longer is history


@dataclass(frozen=True)
class AboutLine:
    source: Source
    day: date  # when it happened if that is known, else when it was written
    text: str  # of a message or an entry, the sentences that bear on the page
    word: str  # the first in the text that names the person or the subject
    unsure: bool  # it may be about a namesake
    outside: bool = False


@dataclass(frozen=True)
class AboutPage:
    namesakes: list[Person]
    current: list[AboutLine]  # open promises, then facts
    timeline: list[AboutLine]  # newest first


class _Subject:
    """Its main words, in any form and order."""

    def __init__(self, text: str) -> None:
        words = written_words(text)
        self.names = [word for word in words if stems(word)] or words
        self.namesakes: list[Person] = []

    def settle_case(self, texts: Sequence[str]) -> None:
        """A phone capitalises "Dentist" too. A name is what the texts capitalise within a sentence."""

        def is_name(word: str) -> bool:
            within = (re.compile(rf"[\w,] {re.escape(start.title())}") for start in beginnings(word))
            return any(pattern.search(text.replace("ё", "е")) for pattern in within for text in texts)

        self.names = [name if name.istitle() and is_name(name) else name.lower() for name in self.names]

    def find(self, text: str, message: int | None, own: bool) -> tuple[_Verdict, str]:
        wording = Wording(text)
        places = [wording.places([name]) for name in self.names]
        return ("yes", wording.words[min(places[0])]) if places and all(places) else ("no", "")


class Someone:
    def __init__(self, person: Person, everybody: Sequence[Person]) -> None:
        self._person, self.names = person, person.called
        own = Wording(" , ".join(self.names))
        self.namesakes = [
            other
            for other in everybody
            if other != person and (other.mentions(own) or person.mentions(Wording(" , ".join(other.called))))
        ]

    def find(self, text: str, message: int | None, own: bool) -> tuple[_Verdict, str]:
        wording = Wording(text)
        # Somebody else's "mum" is not the user's.
        mine = [run for run in self._person.mentions(wording) if own or wording.places(self._proper) & run]
        rivals = [(other, run) for other in self.namesakes for run in other.mentions(wording)]
        # "Anna Berg" and "colleague Anna" say which Anna it is.
        mine = [run for run in mine if not any(run < theirs for _, theirs in rivals)]
        if not mine:
            return "no", ""
        word = wording.words[min(mine[0])]
        if any(all(run != theirs for _, theirs in rivals) for run in mine) or message in self._person.sources:
            return "yes", word
        is_theirs = any(message in other.sources for other, run in rivals if run in mine)
        return "no" if is_theirs else "maybe", word

    @property
    def _proper(self) -> list[str]:
        return [name for name in self.names if name[0].isupper()]


async def about_page(memory: Memory, entries: Sequence[Entry], asked: Person | str) -> AboutPage:
    topic = Someone(asked, await memory.people.all()) if isinstance(asked, Person) else _Subject(asked)
    spellings = {*topic.names, *map(str.lower, topic.names)}
    starts = await asyncio.to_thread(lambda: {start for name in spellings for start in beginnings(name)})
    sources: list[Source] = [*await memory.facts.all(), *await memory.events.all()]
    sources += [*await memory.archive.containing(starts), *entries]

    def read() -> list[AboutLine]:
        likely = [source for source in sources if any(map(fold(_searched(source)).__contains__, starts))]
        if isinstance(topic, _Subject):
            topic.settle_case(list(map(_searched, likely)))
        return [line for source in likely for line in lines_about(source, topic, memory.zone)]

    return AboutPage(topic.namesakes, *_arranged(await asyncio.to_thread(read)))


def _searched(source: Source) -> str:
    match source:
        case Fact():
            return f"{source.subject}: {source.text}"
        case LifeEvent():
            return f"{source.text}\n{source.quote}"
        case StoredMessage():
            return source.own_words
        case Entry():
            return "\n".join([source.text, *(f"{name}: {value}" for name, value in source.fields.items())])


def lines_about(source: Source, topic: _Subject | Someone, zone: ZoneInfo) -> Iterator[AboutLine]:
    """One line, or none."""
    text = _searched(source)
    if isinstance(source, Fact | LifeEvent):
        verdict, word = topic.find(text, source.message_id, own=True)
        if verdict != "no":
            yield AboutLine(source, _day_of(source, zone), source.text, word, verdict == "maybe")
        return
    message = source if isinstance(source, StoredMessage) else None
    own = not message or (message.role == "user" and message.origin != "forwarded")
    # "What do you know about Anna?" says nothing about her.
    said = [each for each in sentences(text) if not (message and each.rstrip().endswith("?"))]
    found = [(each, *topic.find(each, message.id if message else None, own)) for each in said]
    if found := [each for each in found if each[1] != "no"]:
        words = " ".join(" ".join(sentence for sentence, _, _ in found).split())
        outside = source.is_outside if isinstance(source, StoredMessage) else source.has_outside_text
        unsure = all(verdict == "maybe" for _, verdict, _ in found)
        yield AboutLine(source, _day_of(source, zone), words, found[0][2], unsure, outside)


def _day_of(source: Source, zone: ZoneInfo) -> date:
    match source:
        case Fact():
            return source.until or source.since
        case LifeEvent():
            day = None if source.promise else source.day  # a promise stands where it was made
            return day or source.told.astimezone(zone).date()
        case StoredMessage():
            return source.time.astimezone(zone).date()
        case Entry():
            return source.day


def _arranged(lines: list[AboutLine]) -> tuple[list[AboutLine], list[AboutLine]]:
    promises, facts, timeline = [], [], []
    # An event says what its message does, under the day on which it happened.
    retold = {line.source.message_id for line in lines if isinstance(line.source, LifeEvent)}
    for line in lines:
        match line.source:
            case Fact(until=None):
                facts.append((not line.source.core, -line.source.id, line))
            case LifeEvent(promise=True, outcome=None) if _is_pending(line.source):
                promises.append(line)
            case StoredMessage() if line.source.id in retold:
                pass
            case _:
                timeline.append(line)
    current = [*_newest_first(promises), *(line for *_, line in sorted(facts, key=lambda each: each[:2]))]
    return current, _newest_first(timeline)


def _is_pending(promise: LifeEvent) -> bool:
    due = calendar_unit(promise.day, promise.span).last if promise.day else promise.told.date()
    return clock.now().date() - due <= _STALE


def _newest_first(lines: list[AboutLine]) -> list[AboutLine]:
    return sorted(lines, key=lambda line: line.day)[::-1]
