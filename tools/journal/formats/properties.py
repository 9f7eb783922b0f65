"""The fields of a note: front matter, Logseq's and Dataview's properties, and lines such as "Sleep: 7.5"."""

import re
from collections.abc import Iterator
from itertools import islice

from tools.journal.columns import MOOD_NAME, is_named
from tools.journal.quantities import is_quantity
from tools.journal.values import field_text, plain_number

LONGEST_FRONT_MATTER = 10_000
LONGEST_VALUE = 41  # of a mood or a number on a line of the text
MOST_FIELDS = 100  # YAML's aliases can make billions from a few lines

FRONT_MATTER = re.compile(r"\s*(---|\+\+\+)[ \t]*\n((?:.*\n)*?)(?:\1|\.\.\.)[ \t]*(?:\n|$)")
NAME = r"[^\W\d_][\w./-]{0,30}(?: [\w()-]{1,20}){0,3}"
PAGE_PROPERTY = re.compile(rf"\n*(?:(?:- )?({NAME})::|#\+(\w+):)(?: +(.*))?(?:\n|$)")
LINE_FIELD = re.compile(rf"^[ \t>*-]*:?({NAME})\**::?\**[ \t\xa0]+(\S.*)$", re.MULTILINE)
BRACKETED_FIELD = re.compile(rf"[\[(]({NAME}):: *([^\[\]()\n]{{1,40}})[\])]")
TRACKER_TAG = re.compile(r"#(?<!\S#)([^\W\d][\w/-]*):(-?\d+(?:[.,]\d+)?)[^\W\d]*(?!\S)")  # #weight:72.5kg
BOOKKEEPING = re.compile(
    r"^[ \t]*(?:(?:id|collapsed|heading|background-color|logseq\.[\w.-]+|(?:created|updated)-at)::.*"
    r"|(?:todo|doing|done|now|later):: \d{13}|:(?:PROPERTIES|LOGBOOK|END):|:(?:CUSTOM_)?ID:.*|CLOCK: \[.*"
    r"|[-*]+(?<!---)(?<!\*\*\*))[ \t]*(?:\n|\Z)",
    re.MULTILINE,
)
QUERY = re.compile(r"^```(?:dataview|dataviewjs|tasks|tracker|query)\n(?:(?!```).*\n)*+```\n?", re.MULTILINE)


def split_properties(text: str) -> tuple[dict[str, str], str]:
    """The properties at the top of a note, and the rest of it."""
    properties: dict[str, str] = {}
    if (found := FRONT_MATTER.match(text[:LONGEST_FRONT_MATTER])) and (
        (stated := _front_matter(found[2])) is not None
    ):
        properties, text = stated, text[found.end() :]
    start = 0
    while found := PAGE_PROPERTY.match(text, start):
        properties[found[1] or found[2].lower()] = field_text(_unlinked(found[3] or ""))
        start = found.end()
    return {name: value for name, value in properties.items() if value}, text[start:]


def without_bookkeeping(text: str) -> str:
    """Without empty bullets, block ids, time logs and the code of queries."""
    return BOOKKEEPING.sub("", QUERY.sub("", text)).strip()


def labelled_values(text: str) -> Iterator[tuple[str, str]]:
    """Each name and the text after its colon. That text may be any sentence, not only a value."""
    for pattern in (LINE_FIELD, BRACKETED_FIELD, TRACKER_TAG) if ":" in text else ():
        for name, value in pattern.findall(text):
            yield name, _unlinked(value.strip())


def fields_in_text(text: str) -> dict[str, str]:
    """The moods and numbers in a text, for statistics. Their lines also stay in the text."""
    fields: dict[str, str] = {}
    for name, value in labelled_values(text):
        if number := plain_number(value):
            fields.setdefault(name, number)
        elif len(value) <= LONGEST_VALUE and (is_named(name, MOOD_NAME) or is_quantity(name, value)):
            fields.setdefault(name, value)
    return dict(islice(fields.items(), MOST_FIELDS))


def _front_matter(source: str) -> dict[str, str] | None:
    """None when it is ordinary text between two rules."""
    import yaml

    try:
        # Every value stays text: YAML's own types would make 541 of the time 9:01, and False of "no".
        document = yaml.load(source, getattr(yaml, "CBaseLoader", yaml.BaseLoader))
        if document is None and not source.strip():
            return {}
        if isinstance(document, dict):
            return dict(islice(_flat(document, ""), MOST_FIELDS))
    except (yaml.YAMLError, RecursionError, ValueError):
        pass
    # TOML, or YAML typed by hand with a colon in a title.
    pairs = [
        re.fullmatch(rf"\s*({NAME}) *[:=] *+(.*)|\s*- (.*)", line) for line in source.split("\n") if line
    ]
    if not (pairs and all(pairs) and pairs[0] and pairs[0][1]):
        return None
    values: dict[str, list[str]] = {}
    for pair in filter(None, pairs):
        values.setdefault(pair[1] or next(reversed(values)), []).append(
            (pair[2] or pair[3] or "").strip("\"' ")
        )
    return {name: field_text(items) for name, items in values.items()}


def _flat(document: dict[str, object], prefix: str) -> Iterator[tuple[str, str]]:
    for name, value in document.items():
        if isinstance(value, dict) and value:
            yield from _flat(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", "" if value in ({}, "null", "~") else _unlinked(field_text(value))


def _unlinked(value: str) -> str:
    return re.sub(r"\[\[([^\[\]]*)\]\]", r"\1", value)
