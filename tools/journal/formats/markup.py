"""The HTML that diary apps keep their entries in, as plain lines."""

import re
from typing import Any

from lxml import etree

from tools.journal.values import clean_text

BLOCKS = re.compile(r"h[1-6r]|p|div|li|[uod]l|d[td]|tr|table|pre|blockquote|section|article|figure")
# Only these count as markup in a text that may be plain, so that "a <b and c> d" stays as it is.
KNOWN_TAG = re.compile(
    r"</?(?:br|p|div|span|b|i|u|s|em|strong|strike|font|[uo]l|li|h[1-6]|a|blockquote)"
    r"""(?: +[\w-]+=(?:"[^"<]*"|'[^'<]*'))* */?>""",
    re.IGNORECASE,
)
LINE_END = "\x1e"  # where a block ends; several in a row are one line break


def parse(html: str) -> Any:
    parser = etree.HTMLParser(encoding="utf-8", no_network=True, remove_comments=True, huge_tree=True)
    root = etree.fromstring(clean_text(html).encode() or b" ", parser)
    return etree.Element("html") if root is None else root


def text_of(root: Any) -> str:
    pieces = []
    for event, element in etree.iterwalk(root, events=("start", "end")):
        tag = str(element.tag)
        pieces.append(LINE_END * bool(BLOCKS.fullmatch(tag)))
        if event == "end":
            pieces.append(_flowed(element.tail) if element is not root else "")
        elif tag not in ("style", "script", "title"):
            pieces += [{"br": "\n", "li": "- ", "td": " "}.get(tag, ""), _flowed(element.text)]
    text = re.sub(f"(?<={LINE_END})- [ {LINE_END}]+", "- ", "".join(pieces))
    lines = re.split(f"\n|{LINE_END}[ {LINE_END}]*", text)
    return re.sub(r"\n{3,}", "\n\n", "\n".join(" ".join(line.split()) for line in lines)).strip()


def html_text(html: object) -> str:
    return text_of(parse(clean_text(html)))


def loose_text(value: object) -> str:
    """A note that is HTML in newer versions of an app and plain in older ones."""
    text = clean_text(value)
    if not KNOWN_TAG.search(text) and not re.search(r"&(?:amp|lt|gt|nbsp|quot|#\d+);", text):
        return text
    text = re.sub(f"({KNOWN_TAG.pattern})|<", lambda found: found[1] or "&lt;", text, flags=re.IGNORECASE)
    return html_text(re.sub(r"(?<!>)\n", "<br>", text))


def _flowed(text: str | None) -> str:
    return re.sub(r"\s+", " ", text or "")
