"""LoCoMo, RHELM, XQuAD, a Russian chat, two diaries and filler text, as messages and questions."""

import csv
import gzip
import json
import random
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from typing import Any

from core.decoding import decode
from memory.archive.imports import ImportedMessage

_REPLY = timedelta(seconds=5)


@dataclass(frozen=True)
class Question:
    text: str
    evidence: list[ImportedMessage]
    day: date | None = None  # on which it is asked

    def share_in(self, context: str) -> float:
        """Of its evidence, word for word."""
        return sum(line_of(record) in context for record in self.evidence) / len(self.evidence)


Chat = tuple[list[ImportedMessage], list[Question]]


def line_of(record: ImportedMessage) -> str:
    return f"{record.speaker}: {record.text}" if record.speaker else record.text


def locomo(data: Path) -> Iterator[Chat]:
    """Each conversation, with its questions of categories 1-4 that have evidence."""
    for sample, records in _locomo_samples(data):
        questions = [
            Question(qa["question"], _cited(" ".join(qa["evidence"]), records))
            for qa in sample["qa"]
            if qa["category"] != 5
        ]
        yield list(records.values()), [question for question in questions if question.evidence]


def observations(data: Path) -> dict[ImportedMessage, list[str]]:
    """LoCoMo's model-written statements about its messages, made without sight of the questions."""
    found: dict[ImportedMessage, list[str]] = {}
    written = json.loads((data / "recall/locomo_0-4_observations.json").read_bytes())
    for (_, records), sessions in zip(_locomo_samples(data), written, strict=True):
        for text, ids in (pair for session in sessions.values() for own in session.values() for pair in own):
            for record in _cited(str(ids), records):
                found.setdefault(record, []).append(text)
    return found


def _cited(ids: str, records: dict[str, ImportedMessage]) -> list[ImportedMessage]:
    return [records[i] for i in dict.fromkeys(re.findall(r"D\d+:\d+", ids)) if i in records]


def _locomo_samples(data: Path) -> Iterator[tuple[Any, dict[str, ImportedMessage]]]:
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
        yield sample, records


def rhelm(data: Path) -> Iterator[Chat]:
    """Each person's chat with an assistant."""
    for person in json.loads(gzip.decompress((data / "recall/rhelm_3_people.json.gz").read_bytes())):
        records = [
            ImportedMessage("rhelm", datetime.fromisoformat(m["time"]), m["speaker"], "", m["text"].strip())
            for m in person["messages"]
        ]
        questions = [
            Question(q["question"], [records[n] for n in q["evidence"]], date.fromisoformat(q["date"]))
            for q in person["questions"]
        ]
        yield records, questions


def russian(data: Path) -> Chat:
    """Our own Russian chat. Between its sittings, the user asks XQuAD's questions as filler."""
    records, labelled = [], {}
    for label, *texts in _rows("chat_ru.txt"):
        if not texts:
            time = datetime.fromisoformat(f"{label}T18:00Z")
            continue
        time += timedelta(minutes=2)
        labelled[label] = ImportedMessage("ru", time, "user", "", texts[0])
        records += [labelled[label], ImportedMessage("ru", time + _REPLY, "assistant", "", texts[1])]
    for n, (paragraph, asked) in enumerate(xquad(data, "ru")):
        time = datetime(2025, 1, 1, 9, tzinfo=UTC) + timedelta(days=n * 3 // 2)
        records += [
            ImportedMessage("ru", time + timedelta(minutes=m), "user", "", q) for m, q in enumerate(asked)
        ]
        records.append(ImportedMessage("ru", records[-1].time + _REPLY, "assistant", "", paragraph.text))
    questions = [
        Question(text, [labelled[label] for label in labels.split()], date(2025, 12, 28))
        for text, labels in _rows("chat_ru_questions.txt")
    ]
    return sorted(records, key=lambda record: record.time), questions


def unrelated(held_out: bool) -> list[str]:
    """Fifty messages that need nothing from any of these chats, half of them in Russian."""
    return [text for pair in _rows("unrelated.txt")[held_out::2] for text in pair]


def _rows(name: str) -> list[list[str]]:
    lines = (Path(__file__).with_name("data") / name).read_text(encoding="utf-8").splitlines()
    return [line.split(" | ") for line in lines if not line.startswith("#")]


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
