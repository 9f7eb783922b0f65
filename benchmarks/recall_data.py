"""LoCoMo, XQuAD, two diaries and filler text, as messages and questions."""

import csv
import json
import random
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from core.decoding import decode
from memory.archive.imports import ImportedMessage


@dataclass(frozen=True)
class Question:
    text: str
    evidence: list[ImportedMessage]


def locomo(data: Path) -> Iterator[tuple[list[ImportedMessage], list[Question]]]:
    """Each conversation, with its questions of categories 1-4 that have evidence."""
    for number, sample in enumerate(json.loads((data / "recall/locomo_0-4.json").read_bytes())):
        records = {}
        for name, turns in sample["conversation"].items():
            if re.fullmatch(r"session_\d+", name):
                started = sample["conversation"][f"{name}_date_time"] + " +0000"
                time = datetime.strptime(started, "%I:%M %p on %d %B, %Y %z")
                for n, turn in enumerate(turns):
                    caption = f" [photo: {turn['blip_caption']}]" if turn.get("blip_caption") else ""
                    moment, text = time + timedelta(seconds=n), (turn["text"] + caption).strip()
                    records[turn["dia_id"]] = ImportedMessage(
                        f"locomo {number}", moment, "other", turn["speaker"], text
                    )
        questions = [
            Question(qa["question"], [records[i] for i in dict.fromkeys(ids) if i in records])
            for qa in sample["qa"]
            if qa["category"] != 5 and (ids := re.findall(r"D\d+:\d+", " ".join(qa["evidence"])))
        ]
        yield list(records.values()), [question for question in questions if question.evidence]


def xquad(data: Path, language: str) -> list[tuple[ImportedMessage, list[str]]]:
    """Each paragraph as a message of one conversation, with its questions."""
    articles: list[Any] = json.loads((data / f"recall/xquad.{language}.json").read_bytes())["data"]
    start = datetime(2024, 1, 1, tzinfo=UTC)
    return [
        (
            ImportedMessage("xquad", start + timedelta(minutes=n), "user", "", paragraph["context"].strip()),
            [qa["question"] for qa in paragraph["qas"]],
        )
        for n, paragraph in enumerate(p for article in articles for p in article["paragraphs"])
    ]


def diary(data: Path, language: str) -> list[str]:
    """The entries of Pepys's diary, or of Lamzdorf's."""
    name = "pepys_1660_1661.csv" if language == "en" else "lamzdorf_1886_1890_ru.csv"
    with (data / "journals" / name).open(encoding="utf-8", newline="") as file:
        return [row["text"] for row in csv.DictReader(file)]


def filler(data: Path, count: int) -> Iterator[ImportedMessage]:
    """Chat-sized runs of words from two diaries and two books, in sittings of 20 over LoCoMo's years."""
    texts = [
        decode((data / "books" / name).read_bytes())
        for name in ("lefevre_reminiscences_utf8.txt", "james_talks_to_teachers.md")
    ]
    texts += [*diary(data, "en"), *diary(data, "ru")]
    words, dice = " ".join(texts).split(), random.Random(0)
    start, span = datetime(2022, 1, 1, tzinfo=UTC), timedelta(days=760)
    for n in range(count):
        if n % 20 == 0:
            at = dice.randrange(len(words) - 1000)
        length = dice.randint(4, 30)
        time = start + span * (n // 20 * 20 / count) + timedelta(seconds=n % 20)
        yield ImportedMessage(
            "filler", time, "assistant" if n % 2 else "user", "", " ".join(words[at : at + length])
        )
        at += length
