"""Sorts the days of a calendar into a few classes by one field. Each class has a colour and a shape."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from assistant.channels.web.pages.journal.section import field_label
from core.texts import Language, say
from tools.charts import number
from tools.journal.day_fields import DayField

_LEVELS, _KINDS, _MOST_ITEMS = 5, 6, 8


@dataclass(frozen=True)
class ColourOption:
    key: str  # in the address
    label: str
    field: DayField
    item: str = ""  # of a list


@dataclass(frozen=True)
class Colouring:
    days: dict[date, tuple[str, str]]  # the class, and the value in words
    legend: dict[str, str]  # what each class stands for


def figure(value: float, language: Language) -> str:
    return number(round(value, 0 if abs(value) >= 100 else 1) if abs(value) >= 1 else value, language)


def labels(fields: Sequence[DayField], language: Language) -> list[str]:
    """A mood in words is told from a mood in figures."""
    plain = [field_label(each.name, language) for each in fields]
    return [
        say("ui_journal_in_words", language, name=label) if each.words and plain.count(label) > 1 else label
        for each, label in zip(fields, plain, strict=True)
    ]


def options(fields: Sequence[DayField], language: Language) -> list[ColourOption]:
    found = []
    for field, label in zip(fields, labels(fields, language), strict=True):
        if field.kind != "list":
            found.append(ColourOption(field.name + ":" * bool(field.words), label, field))
        for item, _ in field.counts[:_MOST_ITEMS] if field.kind == "list" else ():
            shown = f"#{item}" if field.name == "tags" else f"{label}: {item}"
            found.append(ColourOption(f"{field.name}:{item}", shown, field, item))
    return found


def colouring(option: ColourOption, top: float, language: Language) -> Colouring:
    """`top` is the highest value that a number is known to take."""
    field = option.field
    if field.kind == "number":
        return _by_number(field, top, language)
    if field.kind == "choice":
        return _by_word(field, language)
    yes, no = ("yes", say("ui_journal_yes", language)), ("no", say("ui_journal_no", language))
    if field.kind == "list":
        return Colouring(
            {day: yes for day, words in field.words.items() if option.item in words}, dict([yes])
        )
    return Colouring({day: yes if value else no for day, value in field.numbers.items()}, dict([yes, no]))


def _by_number(field: DayField, top: float, language: Language) -> Colouring:
    low, high = min(field.numbers.values()), max(field.numbers.values())
    if not field.unit and low >= 1 and top <= 10:  # a score, which keeps its colours from month to month
        start, step = 1.0, 1.0 if top <= _LEVELS else 2.0
    else:
        size = 10.0 ** math.floor(math.log10((high - low) / _LEVELS or 1))
        steps = (size * times for times in (1, 2, 5, 10, 20))
        step = next(each for each in steps if high // each - low // each < _LEVELS)
        start = low // step * step
    is_whole = step >= 1 and all(value.is_integer() for value in field.numbers.values())
    unit = say("pattern_hours", language) if field.unit == "h" else field.unit

    def level(value: float) -> int:
        return min(int(round((value - start) / step, 9)), _LEVELS - 1)

    def span(n: int) -> str:
        ends = start + n * step, start + (n + 1) * step - is_whole
        return f"{'–'.join(dict.fromkeys(number(end, language) for end in ends))} {unit}".strip()

    days = {
        day: (f"level{level(value) + 1}", figure(value, language)) for day, value in field.numbers.items()
    }
    return Colouring(days, {f"level{n + 1}": span(n) for n in range(level(low), level(high) + 1)})


def _by_word(field: DayField, language: Language) -> Colouring:
    classes = {word: f"level{rank}" for word, rank in sorted(field.ranks.items(), key=lambda pair: pair[1])}
    unranked = [word for word, _ in field.counts if word not in classes]
    classes |= {word: f"kind{n}" for n, word in enumerate(unranked[:_KINDS], 1)}
    legend = {look: ", ".join(w for w in classes if classes[w] == look) for look in classes.values()}
    if unranked[_KINDS:]:
        legend["other"] = say("ui_journal_other", language)
    days = {day: (classes.get(words[-1], "other"), words[-1]) for day, words in field.words.items()}
    return Colouring(days, legend)
