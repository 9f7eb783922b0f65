"""Deep recall on seeded questions, with the helper that the environment names. It spends real money.

ANTHROPIC_API_KEY=... python -m benchmarks.recall_deep DATA [--questions 40] [--slice 1/4]
"""

import argparse
import asyncio
import math
import os
import random
import statistics
from pathlib import Path

from assistant import models, settings
from benchmarks.recall_data import Chat, rhelm, russian
from benchmarks.recall_store import RememberingEncoder, memory_of
from core import clock, tokens
from core.events import Event, Notice, Reporter
from core.model import Model
from helper import completion
from helper.recall import DeepRecall
from memory.spending.ledger import Caps, Ledger

BUDGET = 1000


def chosen(chats: list[Chat], count: int, part: str) -> list[Chat]:
    """One slice of the sample. The sample is in order of chats, so that a slice has few to index."""
    places = [(c, q) for c, (_, questions) in enumerate(chats) for q in range(len(questions))]
    sample = sorted(random.Random(0).sample(places, min(count, len(places))))
    number, parts = map(int, part.split("/"))
    mine = sample[len(sample) * (number - 1) // parts : len(sample) * number // parts]
    return [
        (records, asked)
        for c, (records, questions) in enumerate(chats)
        if (asked := [questions[q] for chat, q in mine if chat == c])
    ]


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds recall/")
    parser.add_argument("--chats", choices=["rhelm", "aside", "russian"], default="rhelm")
    parser.add_argument("--questions", type=int, default=40)
    parser.add_argument("--slice", default="1/1", help="such as 2/4, to run several at once")
    parser.add_argument("--vectors", type=Path, help="a file that keeps embeddings between runs")
    parser.add_argument("--seconds", type=float, default=completion.SECONDS, help="to wait for the helper")
    options = parser.parse_args()
    completion.SECONDS = options.seconds
    if not (configured := models.choose(settings.load(os.environ))):
        parser.error("no model is set")
    people = list(rhelm(options.data))
    chats = {"rhelm": people[:2], "aside": people[2:], "russian": [russian(options.data)]}[options.chats]
    encoder, rows, dollars = RememberingEncoder(options.vectors), [], 0.0
    events: list[Event] = []
    for records, questions in chosen(chats, options.questions, options.slice):
        async with memory_of(encoder, records) as memory:
            ledger = Ledger(memory.database, memory.user, Caps(math.inf, math.inf, memory.zone))
            helper = await Model.open(configured.helper, ledger)
            for question in questions:
                today = question.day or clock.today(memory.zone)
                deep = DeepRecall(memory.recall, helper, today, Reporter("en", events.append))
                text = (await deep.search(question.text, BUDGET)).text
                plain = (await memory.recall.search(question.text, BUDGET, today=today)).text
                assert tokens.count(text) <= BUDGET
                rows.append(
                    (100 * question.share_in(text), 100 * question.share_in(plain), tokens.count(text))
                )
                print(f"  question {len(rows)} is done", flush=True)  # no score: the helper may be a person
            dollars += (await ledger.spent())[1]
    await configured.helper.close()
    found, plainly, size = map(statistics.mean, zip(*rows, strict=True))
    print(f"{len(rows)} questions; evidence within {BUDGET} tokens: deep {found:.1f}, plain {plainly:.1f}")
    failed = sum(isinstance(event, Notice) for event in events)
    print(f"{size:.0f} tokens returned on average; the helper failed {failed} times and cost ${dollars:.3f}")


if __name__ == "__main__":
    asyncio.run(main())
