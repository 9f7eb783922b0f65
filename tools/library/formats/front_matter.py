"""The YAML or TOML at the top of a Markdown book."""

import json
import re
import tomllib
from contextlib import suppress
from typing import Any

import yaml

_LONGEST = 50_000  # characters
_FENCED = re.compile(r"\s*(---|\+\+\+)[ \t]*\n((?:.*\n)*?)(?:\1|\.\.\.)[ \t]*(?:\n|\Z)")
_CERTAIN_KEYS = {"title", "author", "authors"}  # in any letter case
_USUAL_KEYS = {"date", "tags", "layout", "lang", "aliases"}
# A value that was typed without the quotation marks that YAML wants: title: Habit: a study
_UNQUOTED = re.compile(r"^([\w-]+ *): *([^\s\"'{#>|].*)$", re.MULTILINE)


def split_front_matter(text: str) -> tuple[str, str, str]:
    """The title, the author and the rest. What is only text between two rules stays in the book."""
    if not (found := _FENCED.match(text[:_LONGEST])):
        return "", "", text
    stated = _parse(found[2], found[1] == "+++")
    fields = {name.lower(): value for name, value in stated.items()}
    # "Note: ..." and the lines of a play are valid YAML too.
    is_plain = bool(stated) and found[2][0] != "\n" and all(name[:1].islower() for name in stated)
    if not (is_plain or fields.keys() & _CERTAIN_KEYS or stated.keys() & _USUAL_KEYS):
        return "", "", text
    titles = _names(fields.get("title"))
    authors = _names(fields.get("author") or fields.get("authors") or fields.get("creator"))
    return ": ".join(titles), ", ".join(authors), text[found.end() :]


def _parse(source: str, is_toml: bool) -> dict[str, Any]:
    with suppress(tomllib.TOMLDecodeError, RecursionError):
        if is_toml or "=" in source:
            return tomllib.loads(source)
    quoted = _UNQUOTED.sub(_quoted, source.expandtabs(2))
    for attempt in (source, quoted):
        with suppress(yaml.YAMLError, RecursionError, ValueError):
            # Every value stays text: YAML's own types would make a number of 1984, and False of "No".
            if isinstance(document := yaml.load(attempt, yaml.BaseLoader), dict):
                return document
    return {}


def _quoted(line: re.Match[str]) -> str:
    is_list = line[2].startswith("[") and line[2].rstrip().endswith("]")
    return line[0] if is_list else f"{line[1]}: {json.dumps(line[2], ensure_ascii=False)}"


def _names(value: object) -> list[str]:
    """A text, a mapping such as {name: ...}, or a list of either."""
    items = value if isinstance(value, list) else [value]
    # Obsidian's [[link]], if it is not quoted, is a list in a list.
    items = [item[0] if isinstance(item, list) and item else item for item in items[:20]]
    names = (item.get("name") or item.get("text") if isinstance(item, dict) else item for item in items)
    return [
        " ".join(str(name).split()).removeprefix("[[").removesuffix("]]")
        for name in names
        if name and isinstance(name, str | int | float)
    ]
