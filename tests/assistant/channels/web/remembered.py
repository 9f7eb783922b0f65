"""Puts messages, events and people into a memory, with no model."""

from datetime import UTC, date, datetime, timedelta

from memory.archive.imports import ImportedMessage
from memory.events import NewEvent
from memory.facts import NewFact
from memory.mining import Mined
from memory.people import Introduction

START = datetime(2021, 3, 1, 6, tzinfo=UTC)


async def chat(memory, texts, start=START, name="chat"):
    """An imported conversation, in which every three messages share a moment."""
    times = (start + timedelta(hours=n // 3) for n in range(len(texts)))
    await memory.imports.add(
        [ImportedMessage(name, time, "user", "", text) for time, text in zip(times, texts, strict=True)]
    )


async def noted(memory, said, facts=(), events=(), people=()):
    """A message with what is drawn from it. `events` and `people` give the fields after the message's."""
    source = (await memory.archive.begin_turn(said)).id
    found = Mined(
        [NewFact(subject, text, False, source, date(2020, 5, 1)) for subject, text in facts],
        [NewEvent(source, *event) for event in events],
        people=[Introduction(source, said, f"new {n}", *who) for n, who in enumerate(people)],
    )
    await memory.mining.record([source], found)
    return source
