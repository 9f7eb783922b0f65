"""Recall of the ranker that a turn uses, beside plain dense search on the same embedding model.

python -m benchmarks.recall DATA [locomo] [events] [rhelm] [aside] [russian] [xquad] [large]
"""

import argparse
import asyncio
import statistics
import time
from collections import defaultdict
from pathlib import Path

import numpy as np

from benchmarks.recall_data import (
    Chat,
    Question,
    filler,
    line_of,
    locomo,
    observations,
    rhelm,
    russian,
    unrelated,
    xquad,
)
from benchmarks.recall_store import RememberingEncoder, memory_of
from core import tokens
from helper.recall import NET
from memory.archive.imports import ImportedMessage
from memory.events import NewEvent
from memory.layers import Memory
from memory.recall.excerpts import size_of
from memory.recall.search import AUTOMATIC_RECALL, Seen
from memory.search.encoder import Encoder
from memory.search.pieces import piece_end

PARTS = ("locomo", "events", "rhelm", "aside", "russian", "xquad", "large")
BUDGETS = (1000, 2000)


class Dense:
    """The baseline: each message by its cosine to the question."""

    def __init__(self, encoder: Encoder, records: list[ImportedMessage]) -> None:
        self._encoder, self._records = encoder, records
        # The assistant's long answers are never the evidence, so their first piece will do.
        texts = [r.text[: piece_end(r.text, 0)] if r.role == "assistant" else line_of(r) for r in records]
        self._vectors = np.array([encoder.encode(text) for text in texts])

    def best(self, question: str, count: int) -> list[ImportedMessage]:
        return [
            self._records[n] for n in np.argsort(-(self._vectors @ self._encoder.encode(question)))[:count]
        ]

    def context(self, question: str, budget: int) -> str:
        lines: list[str] = []
        for record in self.best(question, 200):
            new = [line for line in (str(record.time.date()), line_of(record)) if line not in lines]
            if (size := sum(map(size_of, new))) <= budget:
                lines, budget = lines + new, budget - size
        return "\n".join(lines)


async def measure_chats(
    encoder: Encoder, chats: list[Chat], events: dict[ImportedMessage, list[str]] | None = None
) -> None:
    shares: dict[str, list[float]] = defaultdict(list)
    seconds = []
    for records, questions in chats:
        async with memory_of(encoder, records) as memory:
            await _add_events(memory, records, events or {})
            recall, dense = memory.recall, Dense(encoder, records)
            for question in questions:
                text, day = question.text, question.day
                started = time.perf_counter()
                unasked = await recall.search(text, AUTOMATIC_RECALL, only_if_relevant=True, today=day)
                seconds.append(time.perf_counter() - started)
                contexts = {"automatic, 500": unasked.text}
                for budget in BUDGETS:
                    contexts[f"ours, {budget}"] = (await recall.search(text, budget, today=day)).text
                    contexts[f"dense, {budget}"] = dense.context(text, budget)
                for name, context in contexts.items():
                    assert tokens.count(context) <= int(name.split()[-1])
                    shares[name].append(question.share_in(context))
                if day:  # a chat with an assistant
                    shares[f"net, {NET}"].append(await _share_in_net(memory, question))
            for name, held_out in (("unrelated, tuned", False), ("unrelated, held out", True)):
                for text in unrelated(held_out):
                    found = await recall.search(text, AUTOMATIC_RECALL, only_if_relevant=True)
                    shares[name].append(bool(found.text))
    print(f"  {len(seconds)} questions; share of the evidence within a budget, or of messages that recall")
    for name, values in sorted(shares.items()):
        print(f"  {name:20}{100 * statistics.mean(values):5.1f}")
    median, slow = np.percentile(seconds, [50, 95]) * 1000
    print(f"  automatic recall: median {median:.0f} ms, 95th percentile {slow:.0f} ms", flush=True)


async def _add_events(
    memory: Memory, records: list[ImportedMessage], events: dict[ImportedMessage, list[str]]
) -> None:
    for record in filter(events.__contains__, records):
        source = await memory.archive.with_key(record.key)
        assert source
        await memory.events.add([NewEvent(source.id, text) for text in events[record]])
    await memory.index.catch_up("event")


async def _share_in_net(memory: Memory, question: Question) -> float:
    """The net shows a message on one line. One that it has shortened does not count."""
    net = await memory.recall.cast(await memory.recall.ranked(question.text, None, Seen(), question.day), NET)
    assert tokens.count(net.text) <= NET
    return statistics.mean(" ".join(record.text.split()) in net.text for record in question.evidence)


async def measure_xquad(encoder: Encoder, data: Path) -> None:
    sets = {language: xquad(data, language) for language in ("ru", "en")}
    count = len(sets["ru"])
    for store, languages in {
        "ru": ["ru"] * count,
        "en": ["en"] * count,
        "mixed": ["ru", "en"] * (count // 2),
    }.items():
        records = [sets[language][n][0] for n, language in enumerate(languages)]
        found: dict[str, list[tuple[bool, bool]]] = defaultdict(list)
        async with memory_of(encoder, records) as memory:
            dense = Dense(encoder, records)
            for asked_in, paragraphs in sets.items():
                for n, (_, questions) in enumerate(paragraphs):
                    for question in questions:
                        ours = (await memory.recall.search(question, 10_000)).messages[:5]
                        hits = (n + 1 in ours, records[n] in dense.best(question, 5))  # ids count from 1
                        found[f"{asked_in}→{languages[n]}"].append(hits)
        for direction, results in sorted(found.items()):
            ours_share, dense_share = 100 * np.mean(results, axis=0)
            print(f"  {store:5} store, {direction}: ours {ours_share:6.2f}, dense {dense_share:6.2f}")


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "data", type=Path, help="the folder that holds recall/, and for `large` books/ and journals/"
    )
    parser.add_argument("parts", nargs="*", default=PARTS[:-1], help=", ".join(PARTS))
    parser.add_argument(
        "--vectors", type=Path, help="a file that keeps embeddings between runs; times then leave them out"
    )
    parser.add_argument("--size", type=int, default=100_000, help="messages in the large store")
    arguments = parser.parse_args()
    encoder, chats = RememberingEncoder(arguments.vectors), list(locomo(arguments.data))
    if "locomo" in arguments.parts:
        print("LoCoMo, each conversation in a store of its own")
        await measure_chats(encoder, chats)
    if "events" in arguments.parts:
        print("LoCoMo, with its observations as events")
        await measure_chats(encoder, chats, observations(arguments.data))
    if "rhelm" in arguments.parts:
        print("RHELM, the first two people")
        await measure_chats(encoder, list(rhelm(arguments.data))[:2])
    if "aside" in arguments.parts:
        print("RHELM, the third person, who was kept aside")
        await measure_chats(encoder, list(rhelm(arguments.data))[2:])
    if "russian" in arguments.parts:
        print("The Russian chat")
        await measure_chats(encoder, [russian(arguments.data)])
    if "xquad" in arguments.parts:
        print("XQuAD, paragraph recall@5")
        await measure_xquad(encoder, arguments.data)
    if "large" in arguments.parts:
        records = [record for chat, _ in chats for record in chat]
        records += filler(arguments.data, arguments.size - len(records))
        print(f"LoCoMo, all in one store of {len(records):,} messages")
        await measure_chats(
            encoder, [(records, [question for _, questions in chats for question in questions])]
        )


if __name__ == "__main__":
    asyncio.run(main())
