"""The words of a message in Telegram Desktop's JSON export."""

from collections.abc import Iterator, Mapping
from typing import Any

# What a block may hold, in the order shown. Its type is not asked, so that a new type is read too.
_WORDS = ("title", "author", "text", "formula", "description")
_NESTED = ("block", "blocks", "items", "rows", "articles")
_TICKS = {"checked": "[x] ", "unchecked": "[ ] "}


def message_text(message: Mapping[str, Any]) -> str:
    """Plain text, with its formatted words, or the blocks of a rich message, a line each."""
    rich = "\n".join(_lines(message.get("rich_message")))
    return rich or _words(message.get("text"))


def _words(text: object) -> str:
    """Formatted pieces nest: bold within a link within a sentence."""
    if isinstance(text, dict):
        return _words(text.get("text") or text.get("source"))  # `source` is a formula's
    if isinstance(text, list):
        return "".join(map(_words, text))
    return "" if text is None else str(text)


def _lines(block: object) -> Iterator[str]:
    if not isinstance(block, dict) or block.get("type") == "thinking":
        return
    yield from filter(None, (_words(block.get(name)) for name in _WORDS))
    if any(cells := [_words(cell) for cell in block.get("cells") or ()]):
        yield " | ".join(cells)
    for name in _NESTED:
        inner = block.get(name) or []
        for number, item in enumerate(inner if isinstance(inner, list) else [inner]):
            marker = _marker(block, item, number) if block.get("type") == "list" else ""
            for line in _lines(item):
                yield marker + line
                marker = " " * len(marker)
    caption = block.get("caption")
    credit = caption.get("credit") if isinstance(caption, dict) else None
    yield from filter(None, (_words(caption), _words(credit)))


def _marker(block: dict[str, Any], item: dict[str, Any], number: int) -> str:
    tick = _TICKS.get(item.get("task_state", ""), "")
    if block.get("kind") != "ordered":
        return f"- {tick}"
    return f"{str(item.get('num') or int(block.get('start') or 1) + number).rstrip('.')}. {tick}"
