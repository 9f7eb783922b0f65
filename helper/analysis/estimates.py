"""/estimate: the helper reads each entry once into fields such as mood, and code checks the values."""

import math
import re
import statistics
from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any, get_args

from core.errors import Problem
from core.events import Reporter
from core.messages import Message
from core.model import Model
from core.prompts import prompt, tagged
from core.texts import Language, say
from helper.analysis.scan import Answers, Part, Scan, UnreadableReply
from helper.completion import ask, json_in
from tools.journal.days import ESTIMATED, LONGEST_CHOICE
from tools.journal.entries import Entry
from tools.journal.estimates import EstimatedField, Estimates, Kind, Values, hash_of
from tools.journal.statistics import figure
from tools.text import one_line

_MOST_FIELDS, _LONGEST_NAME, _MOST_WORDS = 10, 40, 5
_VALUES_IN_A_PART = 150
_WRITTEN_PER_VALUE = 9  # tokens
_SHAPES: dict[Kind, Any] = {"scale": int, "number": float, "event": bool, "words": [str]}
_HOLDS: dict[Kind, str] = {
    "scale": "a whole number from 1 (very low) to 10 (very high)",
    "number": "a number, only if the entry states it",
    "event": "true, if the entry says that it happened",
    "words": "a list",
}


@dataclass(frozen=True)
class _Usual:
    key: str  # of its name in texts.toml
    kind: Kind
    holds: str
    other_names: str

    def is_called(self, name: str) -> bool:
        names = (say(self.key, "en"), say(self.key, "ru"), *self.other_names.split())
        return name.casefold() in names


_USUAL = (
    _Usual(
        "estimated_mood",
        "scale",
        "how the writer felt, a whole number: 1 wretched, 3 low, 5 so-so, 7 good, 10 elated",
        "mood_score",
    ),
    _Usual(
        "estimated_sleep",
        "scale",
        "how they slept the night before, a whole number: 1 hardly at all, 3 badly, 7 well, 10 superbly",
        "sleep сон",
    ),
    _Usual("estimated_people", "words", "a list of those they met or talked with, by name or relation", ""),
    _Usual("estimated_activities", "words", "a list of the main things they did, as nouns", ""),
    _Usual("estimated_dreams", "words", "a list of the main images of a dream that they had", "dreams сны"),
)


def _usual(name: str) -> _Usual | None:
    return next((usual for usual in _USUAL if usual.is_called(name)), None)


def is_same(name: str, other: str) -> bool:
    """Whether two names are of one field, as "Mood" and «настроение» are."""
    usual = _usual(name)
    return usual.is_called(other) if usual else name.casefold() == other.casefold()


def names_in(text: str) -> list[str]:
    names = [" ".join(part.split()).strip(f'{ESTIMATED}."«»“” ') for part in re.split(r"[,;\n]", text)]
    names = list(dict.fromkeys(filter(None, names)))
    if len(names) > _MOST_FIELDS or any(len(name) > _LONGEST_NAME for name in names):
        raise Problem("estimate_bad_fields", most=_MOST_FIELDS, length=_LONGEST_NAME)
    return names


async def choose_fields(
    model: Model, names: list[str], kept: list[EstimatedField], language: Language
) -> list[EstimatedField]:
    """With no names, those that have estimates already, or else the usual ones."""
    usual = [EstimatedField(say(each.key, language), each.kind) for each in _USUAL]
    if not names:
        return kept or usual
    known = {name: next((f for f in (*kept, *usual) if is_same(f.name, name)), None) for name in names}
    if new := list({name.casefold(): name for name in names if not known[name]}.values()):
        # Settled once, or one part might rate a field that another part ticks.
        request = Message("user", tagged("material", "\n".join(new)))
        shape = {"kinds": [(*get_args(Kind), "none")]}
        reply = json_in(
            await ask(model, "estimates", prompt("helper", "estimate_kinds"), request, shape=shape)
        )
        kinds = reply.get("kinds") if isinstance(reply, dict) else reply
        if not isinstance(kinds, list) or len(kinds) != len(new):
            raise UnreadableReply("scan_unreadable")
        for name, kind in zip(new, kinds, strict=True):
            if kind not in get_args(Kind):
                raise Problem("estimate_unclear", name=name)
            known[name] = EstimatedField(name, kind)
    return list(dict.fromkeys(filter(None, known.values())))


class Estimation:
    """What is left to read for these fields. Making one blocks."""

    def __init__(
        self,
        model: Model,
        reporter: Reporter,
        fields: list[EstimatedField],
        entries: list[Entry],
        known: dict[str, Values],
    ) -> None:
        self._entries = entries
        self.wanted: dict[int, list[EstimatedField]] = {}  # by the entry's position
        seen = set()
        for position, entry in enumerate(entries):
            name = hash_of(entry)
            missing = [f for f in fields if f.name not in known.get(name, ()) and not _has(entry, f)]
            if missing and entry.own_words and name not in seen:
                self.wanted[position] = missing
                seen.add(name)
        asked = {each for missing in self.wanted.values() for each in missing}
        self.fields = [each for each in fields if each in asked]
        task = "\n".join(f'"{each.name}": {_holds(each)}' for each in self.fields)
        most = max(_VALUES_IN_A_PART // (len(asked) + 1), 1)
        answer = {f"{each.name}?": _SHAPES[each.kind] for each in self.fields}
        self.scan = Scan(model, "estimates", prompt("helper", "estimate"), task, reporter, most, answer)
        items = [
            item
            for n in self.wanted
            for item in self.scan.items(n, f"{entries[n].day:%a} {entries[n].day}", entries[n].own_words)
        ]
        self._pieces = Counter(item.position for item in items)
        self._parts = self.scan.parts(items)
        self.cost = self.scan.cost(self._parts, _WRITTEN_PER_VALUE * len(asked) + 12)

    async def run(self, store: Estimates) -> None:
        answered: dict[int, list[dict[str, Any]]] = defaultdict(list)

        async def take(part: Part, answers: Answers) -> None:
            # An entry that was skipped, or a field under another name, would be stored as "says nothing".
            names = {each.name.casefold() for each in self.fields}
            rows = [row for row in answers.values() if isinstance(row, dict)]
            if len(rows) < len(part) or any(name.casefold() not in names for row in rows for name in row):
                raise UnreadableReply("scan_unreadable")
            values = []
            for place, item in enumerate(part):
                pieces = answered[item.position]
                pieces.append({name.casefold(): value for name, value in answers[place].items()})
                if len(pieces) == self._pieces[item.position]:
                    for each in self.wanted[item.position]:
                        value = checked_value(
                            each.kind, [piece.get(each.name.casefold()) for piece in pieces]
                        )
                        values.append((self._entries[item.position], each, value))
            await store.add(values)

        await self.scan.read(self._parts, take)


def checked_value(kind: Kind, answers: list[Any]) -> str:
    """One value from the answers for an entry's pieces. What is not of the kind counts as nothing."""
    if kind == "event":
        return "1" if any(str(answer).lower() in ("true", "1", "yes") for answer in answers) else "0"
    if kind == "words":
        lists = [answer.split(",") if isinstance(answer, str) else answer for answer in answers]
        words = [word for each in lists if isinstance(each, list) for word in each if isinstance(word, str)]
        # Commas, bars and semicolons part the items of a field.
        clean = (one_line(re.sub(r"[,;|#]", " ", word), LONGEST_CHOICE) for word in words)
        return ", ".join(list(dict.fromkeys(filter(None, clean)))[: _MOST_WORDS * len(answers)])
    numbers = [float(text) for text in map(str, answers) if re.fullmatch(r"-?\d{1,12}(\.\d+)?", text)]
    if kind == "scale":
        numbers = [number for number in numbers if 1 <= number <= 10]
    return figure(statistics.fmean(numbers) if kind == "scale" else math.fsum(numbers)) if numbers else ""


def _holds(field: EstimatedField) -> str:
    usual = _usual(field.name)
    return usual.holds if usual else _HOLDS[field.kind]


def _has(entry: Entry, field: EstimatedField) -> bool:
    return any(is_same(field.name, name) for name, value in entry.fields.items() if value.strip())
