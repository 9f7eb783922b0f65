"""Every field of some entries with its value on each day, for charts and the calendar."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Literal

from tools.journal.days import (
    ESTIMATED,
    TAGS,
    Cells,
    field_cells,
    is_choice,
    is_word,
    items,
    number_column,
    yes_no_column,
)
from tools.journal.entries import Entry
from tools.journal.moods import RANKS
from tools.journal.quantities import is_quantity
from tools.journal.statistics import is_mood

_MOST_SINGLE = 10  # with more different values than this, and few repeats, a field is a title


@dataclass(frozen=True)
class DayField:
    name: str
    # The words of a "choice" rule each other out, and those of a "list" do not.
    kind: Literal["number", "yes_no", "choice", "list"]
    numbers: dict[date, float] = field(default_factory=dict)  # 1 is yes
    unit: str = ""
    words: dict[date, list[str]] = field(default_factory=dict)  # the day's latest last
    ranks: dict[str, int] = field(default_factory=dict)  # from 1 to 5, of moods that have a known order

    @property
    def counts(self) -> list[tuple[str, int]]:
        """On how many days each word stands: the best mood first, or else the commonest."""
        counts = Counter(word for words in self.words.values() for word in words)
        return sorted(counts.most_common(), key=lambda pair: -self.ranks.get(pair[0], 0))


def day_fields(entries: Sequence[Entry]) -> list[DayField]:
    """The user's own mood first. A mood that is now a number and now a word comes as two fields. Blocks."""
    found = [
        each for name, cells, days in field_cells(entries) if cells for each in _fields(name, cells, days)
    ]
    return sorted(
        found,
        key=lambda each: (
            not is_mood(each.name),
            each.name[0] == ESTIMATED,
            -len(each.numbers or each.words),
        ),
    )


def _fields(name: str, cells: Cells, days: list[date]) -> Iterator[DayField]:
    if name != TAGS and (column := yes_no_column(name, cells, days)):
        yield DayField(name, "yes_no", column.values)
        return
    scores, worded = cells, cells
    if is_mood(name):
        scores = [cell for cell in cells if is_quantity(name, cell[1])]
        worded = [cell for cell in cells if not is_quantity(name, cell[1])]
    if name != TAGS and scores and (column := number_column(name, scores)):
        kind: Literal["number", "yes_no"] = "yes_no" if column.kind == "yes_no" else "number"
        yield DayField(name, kind, dict(sorted(column.values.items())), column.unit)
        if not is_mood(name):
            return
    if (name == TAGS or is_mood(name) or is_choice(worded)) and (words := _words(name, worded)):
        yield words


def _words(name: str, cells: Cells) -> DayField | None:
    spellings: dict[str, str] = {}
    words: dict[date, list[str]] = defaultdict(list)
    is_list = name == TAGS
    for day, value in cells:
        listed = [word for item in items(value) if is_word(item) and (word := item.lstrip("#"))]
        is_list |= len(listed) > 1
        for word in (spellings.setdefault(each.casefold(), each) for each in listed):
            words[day] = [*(other for other in words[day] if other != word), word]
    is_title = len(spellings) > max(_MOST_SINGLE, 0.8 * len(cells)) and not (is_list or is_mood(name))
    if not words or is_title:
        return None
    ranks = {word: RANKS[key] for key, word in spellings.items() if is_mood(name) and key in RANKS}
    kind: Literal["choice", "list"] = "list" if is_list and not is_mood(name) else "choice"
    return DayField(name, kind, words=dict(sorted(words.items())), ranks=ranks)
