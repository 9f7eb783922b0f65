"""Fields as people type them into an entry: "mood 7", «сон 6ч», "#run"."""

import re
from itertools import islice

from tools.journal.formats.properties import MOST_FIELDS, fields_in_text
from tools.journal.quantities import is_quantity
from tools.journal.values import plain_number

_NUMBER = r"\d{1,3}(?: \d{3})+|\d+(?:[.,]\d+)?"
_SCORE = r"\d{1,3}(?:[.,]\d)?(?: ?(?:/|out of|из) ?(?:5|10|100))?"
_HOURS = (
    r"(?:1\d|\d)(?:[.,]\d\d?|:[0-5]\d)?"
    r"(?: ?(?:h|hrs?|hours?|ч|час|часа|часов)(?: ?\d\d?(?: ?(?:m|min|м|мин|минут))?)?)?"
)
# With no colon, only these names and values make a field: "chapter 3" and «сон 2 раза» are prose.
_KNOWN = {
    "mood|energy|stress|anxiety|pain|focus|настроение|энергия|стресс|тревога|тревожность|боль|самочувствие": (
        _SCORE
    ),
    "sleep|slept|сон|спала?": _HOURS,
    "weight|вес": rf"(?:{_NUMBER})(?: ?(?:kg|lbs?|кг))?",
    "steps|шаги|шагов": rf"(?:{_NUMBER})[kк]?",
}
_SAME = {"slept": "sleep", "спал": "сон", "спала": "сон", "шагов": "шаги"}
_WORD = r"[^\W\d_]{2,30}"
_FIELDS = [
    re.compile(rf"({name})({separator})({value})(?= |$)", re.IGNORECASE)
    for name, separator, value in (
        *((names, " ?[:=] ?| [-–—] | ", value) for names, value in _KNOWN.items()),
        (_WORD, ": | ?= ?", rf"-?(?:{_NUMBER})(?:/(?:5|10)|[^\W\d]{{1,4}}|%)?"),
        (_WORD, " ", r"(?:10|\d(?:[.,]\d)?)/10"),
    )
]
_TAG = re.compile(r"(?<![^\s(,;])#([^\W\d_](?:[\w/-]{0,38}\w)?)(?![\w/-]|:-?\d)")
# A mood with its score needs no comma before it.
_CLAUSE_END = re.compile(r"(?i)[\n;!|]|[.,](?!\d)|(?<!\d)[.,]| (?:and|и) | (?=(?:mood|настроение):? \d)")
_LONGEST_CLAUSE = 300  # characters


def typed_fields(text: str) -> dict[str, str]:
    fields: dict[str, str] = {}
    for clause in _CLAUSE_END.split(_TAG.sub(";", text)):
        for name, value in _pairs(" ".join(clause.lstrip(" -*•").split())):
            fields.setdefault(_SAME.get(name.lower(), name), plain_number(value) or value)
    named = {name.casefold() for name in fields}
    fields |= {name: value for name, value in fields_in_text(text).items() if name.casefold() not in named}
    if tags := dict.fromkeys(tag.lower() for tag in _TAG.findall(text)):
        fields["tags"] = ", ".join(tags)
    return dict(islice(fields.items(), MOST_FIELDS))


def _pairs(clause: str) -> list[tuple[str, str]]:
    """Nothing unless the whole clause is names with their values."""
    pairs, start = [], 0
    while start < len(clause) <= _LONGEST_CLAUSE:
        found = next(filter(None, (field.match(clause, start) for field in _FIELDS)), None)
        if not (found and is_quantity(_SAME.get(found[1].lower(), found[1]), found[3])):
            return []
        pairs.append((found[1], found[3]))
        start = found.end() + 1
    return pairs
