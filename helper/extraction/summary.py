"""Moves old turns out of the window, a block at a time, into the running summary."""

import logging
from collections.abc import Iterable

from core import tokens
from core.errors import PermanentModelError
from core.messages import Message
from core.model import Model
from core.prompts import paragraphs, prompt, tagged
from helper.chunks import SourceText, pack
from helper.completion import ask, part_size, words_within
from memory import guard
from memory.archive.messages import StoredMessage
from memory.layers import Memory
from memory.working import SummaryDraft, Window
from memory.working.sittings import is_long_result, old_results

log = logging.getLogger(__name__)
# A window that slid by a turn at a time would miss the provider's cache on every call.
MOST_TURNS, KEPT_TURNS = 30, 10
_FULL, _KEPT = 0.6, 0.25  # shares of the main model's budget
SUMMARY_TOKENS = 500
KEPT_AFTER_PAUSE = 4  # turns; a cold cache has the whole prompt paid for again
DRAFT_TURNS = 2  # a draft is renewed when at least this many more turns could leave
_DRAFTS_TO_A_USE = 2  # the others are replaced before a pause comes


def leaving(turns: list[list[StoredMessage]], budget: int) -> list[StoredMessage]:
    """Nothing until the window is full, and then all but the latest turns."""
    messages = [message for turn in turns for message in turn]
    unsent = old_results(messages, messages[-1].time) if messages else set()
    sizes = [_size(message for message in turn if message.id not in unsent) for turn in turns]
    if len(turns) <= MOST_TURNS and sum(sizes) <= budget * _FULL:
        return []
    kept = KEPT_TURNS
    while kept > 2 and sum(sizes[-kept:]) > budget * _KEPT:
        kept -= 1
    return [message for turn in turns[:-kept] for message in turn]


def _size(messages: Iterable[StoredMessage]) -> int:
    return sum(tokens.count(guard.trim_if_large(message.text)) for message in messages)


async def summarise(model: Model, memory: Memory, conversation: int, budget: int) -> None:
    """If the model cannot be reached, the window stays as it is until the next try."""
    window = await memory.working.window(conversation)
    if messages := leaving(window.turns(), budget):
        await memory.working.evict(window, messages, await _summary(model, memory, window, messages, budget))


async def prepare(model: Model, memory: Memory, conversation: int, main: Model) -> None:
    """Have a summary ready for `compact`, so that the first answer after a pause need not wait for one."""
    window = await memory.working.window(conversation)
    old = window.turns()[:-KEPT_AFTER_PAUSE]
    draft = await memory.working.draft(window) if old else None
    new = [turn for turn in old if not draft or turn[0].id not in draft.messages]
    if len(new) < DRAFT_TURNS:
        return
    messages = [message for turn in old for message in turn]
    saved = main.estimate(_size(message for turn in new for message in turn if message.is_spoken), 0)
    read = SUMMARY_TOKENS + _size(message for message in messages if message.is_spoken)
    if saved <= _DRAFTS_TO_A_USE * model.estimate(read, SUMMARY_TOKENS):
        return  # so a free main model keeps its window, and so does one that is its own helper
    summary = await _summary(model, memory, window, messages, main.budget)
    await memory.working.keep_draft(window, SummaryDraft([message.id for message in messages], summary))


async def compact(memory: Memory, window: Window) -> Window:
    """For a cold cache: the whole prompt is paid for anyway, so a shorter one loses nothing cached."""
    draft = await memory.working.draft(window) if len(window.turns()) > KEPT_AFTER_PAUSE else None
    if not draft:
        return window
    messages = [message for turn in window.turns() for message in turn][: len(draft.messages)]
    if [message.id for message in messages] != draft.messages:  # one of those turns was answered late
        return window
    await memory.working.evict(window, messages, draft.summary)
    return await memory.working.window(window.conversation)


async def _summary(
    model: Model, memory: Memory, window: Window, messages: list[StoredMessage], budget: int
) -> str:
    # Of a tool result only the number: the answers hold what mattered, and web text must not become memory.
    sources = [
        SourceText(
            f"{m.time.astimezone(memory.zone):%Y-%m-%d} {m.who}",
            guard.trim_if_large(m.text, m.id) if m.is_spoken else f"Result #{m.id}",
        )
        for m in messages
        if m.is_spoken or is_long_result(m)
    ]
    summary = window.summary
    limit = min(SUMMARY_TOKENS, budget // 8)
    for chunk in pack(sources, part_size(model) - limit):
        text = paragraphs(*(text for _, text in chunk))
        system = prompt("helper", "summary", words=words_within(limit, text))
        material = paragraphs(tagged("summary", summary), tagged("messages", text))
        try:
            summary = tokens.clip(await ask(model, "summary", system, Message("user", material)), limit)
        except PermanentModelError as problem:
            # A window that is never evicted costs ten times as much. Recall still finds these turns.
            log.warning("Some old turns were left out of the summary: %s", problem.for_log())
    return summary
