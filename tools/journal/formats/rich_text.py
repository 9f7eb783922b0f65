"""Text saved as a tree of runs and blocks: Telegram, Quill, ProseMirror, Slate, a checklist."""

import json
import re
from contextlib import suppress

from tools.journal.columns import DATE_NAMES, MOOD_NAME, is_named
from tools.journal.formats.markup import KNOWN_TAG, loose_text
from tools.journal.formats.shapes import TITLE_NAME, Record, record
from tools.journal.values import clean_text

# Where a node keeps its words or its children. The first that is filled counts, for the others repeat it.
CONTENTS = (
    *("plain_text", "text", "insert", "rich_text", "content", "children"),
    *("ops", "blocks", "items", "root", "data", "value"),
)
NODE_KEYS = ("type", "insert", "children", "ops", "blocks", "root", "plain_text", "rich_text")
INLINE = re.compile(r"text|link|autolink|mention|hashtag|emoji|span", re.IGNORECASE)
BREAK = re.compile(r"hard_?break|line_?break", re.IGNORECASE)
CHECKED = ("isChecked", "checked", "done")
SERIALISED = re.compile(r'\s*+\[?\s*\{\s*"')


def is_rich(value: object) -> bool:
    """Unlike records, such as a day's entries, whose other values are more than formatting."""
    if isinstance(value, list):
        return any(isinstance(node, str) or is_rich(node) for node in value)
    node = record(value)
    if "type" in node and any(is_named(key, *DATE_NAMES, TITLE_NAME, MOOD_NAME) for key in node):
        return False
    return any(key in node for key in (*NODE_KEYS, *CHECKED))


def rich_text(value: object) -> str:
    """Empty for what is not text."""
    if isinstance(value, str) and SERIALISED.match(value):
        with suppress(ValueError):
            return rich_text(json.loads(value)) or value
    if isinstance(value, str):
        return loose_text(value) if KNOWN_TAG.match(value) else clean_text(value)
    if isinstance(value, list) and all(isinstance(line, str) for line in value):
        return clean_text("\n".join(value))
    return clean_text(_joined(value)) if is_rich(value) else ""


def _joined(node: object, is_block: bool = False) -> str:
    if isinstance(node, list):
        return "".join(_joined(child, is_block) for child in node)
    if not isinstance(node, dict):
        return node + "\n" * is_block if isinstance(node, str) else ""
    kind = str(node.get("type"))
    if BREAK.fullmatch(kind):
        return "\n"
    key = next((key for key in (*CONTENTS, kind) if node.get(key)), "")
    text = _joined(node.get(key), key in ("blocks", "items"))
    if address := node.get("href") or node.get("url"):
        text += f" ({address})" * (text.strip() != address)
    if box := _box(node):
        return f"{box} {text.strip()}\n"
    is_block |= (isinstance(node.get(key), list) and not INLINE.fullmatch(kind)) or kind == "paragraph"
    return text + "\n" * (is_block and not text.endswith("\n"))


def _box(node: Record) -> str:
    return next((f"- [{'x' if node[key] else ' '}]" for key in CHECKED if node.get(key) in (True, False)), "")
