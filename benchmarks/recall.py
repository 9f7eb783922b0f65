"""Recall of the ranker that a turn uses, beside plain dense search on the same embedding model.

python -m benchmarks.recall DATA [locomo] [xquad] [large]
"""

import argparse
import asyncio
import statistics
import tempfile
import time
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np
from numpy.typing import NDArray

from assistant import settings
from benchmarks.recall_data import Question, filler, locomo, xquad
from core import tokens
from memory.archive.imports import ImportedMessage
from memory.layers import Memory
from memory.recall.excerpts import size_of
from memory.recall.search import AUTOMATIC_RECALL
from memory.search.edge import EdgeVectors
from memory.search.encoder import Encoder
from memory.search.engine import Engine
from memory.search.index import Connection
from memory.sql.database import OWNER, Database
from memory.working.local import LocalCache

BUDGETS = (1000, 2000)


class RememberingEncoder(Encoder):
    """Spares the baseline from embedding every message again."""

    def __init__(self) -> None:
        defaults = settings.load({})
        super().__init__(defaults.embedding_model, defaults.model_cache)
        self.known: dict[str, NDArray[np.float32]] = {}

    def encode(self, text: str) -> NDArray[np.float32]:
        if text not in self.known:
            self.known[text] = super().encode(text)
        return self.known[text]


class Dense:
    """The baseline: each whole message by its cosine to the question."""

    def __init__(self, encoder: Encoder, records: list[ImportedMessage]) -> None:
        self._encoder, self._records = encoder, records
        self._vectors = np.array([encoder.encode(_line(record)) for record in records])

    def best(self, question: str, count: int) -> list[ImportedMessage]:
        return [
            self._records[n] for n in np.argsort(-(self._vectors @ self._encoder.encode(question)))[:count]
        ]

    def context(self, question: str, budget: int) -> str:
        lines: list[str] = []
        for record in self.best(question, 200):
            new = [line for line in (str(record.time.date()), _line(record)) if line not in lines]
            if (size := sum(map(size_of, new))) <= budget:
                lines, budget = lines + new, budget - size
        return "\n".join(lines)


def _line(record: ImportedMessage) -> str:
    return f"{record.speaker}: {record.text}" if record.speaker else record.text


@asynccontextmanager
async def memory_of(encoder: Encoder, records: list[ImportedMessage]) -> AsyncIterator[Memory]:
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        database = Database("", home)
        index = Connection(
            database, lambda: Engine(encoder, EdgeVectors(home / "index", "index", encoder.size))
        )
        memory = Memory(database, OWNER, LocalCache(home / "locks"), index, ZoneInfo("UTC"))
        for start in range(0, len(records), 500):
            await memory.imports.add(records[start : start + 500])
        await memory.index.catch_up("message")
        try:
            yield memory
        finally:
            index.close()
            database.close()


async def measure_chats(
    encoder: RememberingEncoder, stores: list[tuple[list[ImportedMessage], list[Question]]]
) -> None:
    shares: dict[str, list[float]] = defaultdict(list)
    seconds = []
    for records, questions in stores:
        async with memory_of(encoder, records) as memory:
            dense = Dense(encoder, records)
            for question in questions:
                encoder.known.pop(question.text, None)  # the time includes embedding the question
                started = time.perf_counter()
                unasked = await memory.recall.search(question.text, AUTOMATIC_RECALL, only_if_relevant=True)
                seconds.append(time.perf_counter() - started)
                contexts = {"automatic, 500": unasked.text}
                for budget in BUDGETS:
                    contexts[f"ours, {budget}"] = (await memory.recall.search(question.text, budget)).text
                    contexts[f"dense, {budget}"] = dense.context(question.text, budget)
                for name, context in contexts.items():
                    assert tokens.count(context) <= int(name.split()[-1])
                    shares[name].append(statistics.mean(_line(e) in context for e in question.evidence))
    print(f"  {len(seconds)} questions; share of the evidence messages within a budget of tokens")
    for name, found in sorted(shares.items()):
        print(f"  {name:16}{100 * statistics.mean(found):5.1f}")
    median, slow = np.percentile(seconds, [50, 95]) * 1000
    print(f"  automatic recall: median {median:.0f} ms, 95th percentile {slow:.0f} ms")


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
    parser.add_argument("parts", nargs="*", default=["locomo", "xquad"], help="locomo, xquad or large")
    parser.add_argument("--size", type=int, default=100_000, help="messages in the large store")
    arguments = parser.parse_args()
    encoder, chats = RememberingEncoder(), list(locomo(arguments.data))
    if "locomo" in arguments.parts:
        print("LoCoMo, each conversation in a store of its own")
        await measure_chats(encoder, chats)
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
