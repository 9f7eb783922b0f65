"""Turns text that we did not write into HTML in which it can do nothing."""

import base64
import re
from collections.abc import Callable, Sequence
from datetime import date
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup, escape

from assistant.channels import links
from assistant.channels.tables import fit_tables
from core.texts import Language
from memory.search.forms import query_places
from tools import charts
from tools.library.phrases import Span

_ADDRESS = re.compile(r"(https?://[^\s<>\"]*[^\s<>\".,;:!?)»”'])")
_DAY = re.compile(r"\b(\d{4}-\d\d-\d\d)\b")
_LINK = Markup('<a href="{0}" target="_blank" rel="noopener noreferrer">{1}</a>')
_DARK = {charts.INK: "#e9e6df", charts.FAINT: "#a19d93", charts.GRID: "#383732"}


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:  # noqa: N802
        return url.lower().startswith(("http://", "https://", "mailto:"))


def _address(words: str, address: str) -> str:
    """What follows a link's words."""
    link = _LINK.format(address, links.readable(address))
    return f" ({link})" if words.strip() else str(link)


def _link(renderer: Any, tokens: Sequence[Token], index: int, options: Any, env: Any) -> str:
    """Renders both ends of a link."""
    start = next(n for n in range(index, -1, -1) if tokens[n].type == "link_open")
    end = next(n for n in range(index, len(tokens)) if tokens[n].type == "link_close")
    inside, address = tokens[start + 1 : end], str(tokens[start].attrs["href"])
    words = "".join(token.content for token in inside)
    if len(inside) == 1 and inside[0].type == "text" and links.is_spelled_out(words, address):
        inside[0].content = ""
    return _address(words, address) if index == end else ""


def _image(renderer: Any, tokens: Sequence[Token], index: int, options: Any, env: Any) -> str:
    """Fetching a picture would hand its address, and any private words in it, to another server."""
    words = tokens[index].content
    return str(escape(words)) + _address(words, str(tokens[index].attrs["src"]))


def _cell(renderer: Any, tokens: Sequence[Token], index: int, options: Any, env: Any) -> Any:
    """The page's policy allows no style attributes."""
    if style := tokens[index].attrs.pop("style", None):
        tokens[index].attrs["class"] = str(style).removeprefix("text-align:")
    return renderer.renderToken(tokens, index, options, env)


_RULES = {"link_open": _link, "link_close": _link, "image": _image, "td_open": _cell, "th_open": _cell}
_PARSER = _Parser("commonmark", {"html": False, "breaks": True}).enable(["table", "strikethrough"])
for _name, _rule in _RULES.items():
    _PARSER.add_render_rule(_name, _rule)


def markdown(text: str) -> Markup:
    return Markup(links.without_overrides(_PARSER.render(fit_tables(text))))


def linked(text: str, day_address: str = "", name: Callable[[date], str] = str) -> Markup:
    """Plain text whose web addresses can be clicked. With `day_address` its dates can, and complete that."""

    def day_link(written: str) -> str:
        try:
            shown = name(date.fromisoformat(written))
        except ValueError:
            return written
        return Markup('<a class="day" href="{}{}">{}</a>').format(day_address, written, shown)

    def plain(words: str) -> Markup:
        parts = _DAY.split(words) if day_address else [words]
        return Markup().join(day_link(part) if n % 2 else part for n, part in enumerate(parts))

    parts = _ADDRESS.split(text)
    return Markup().join(_LINK.format(part, part) if n % 2 else plain(part) for n, part in enumerate(parts))


def marked(text: str, query: str) -> Markup:
    """Plain text with the query's words highlighted, in any of their forms."""
    return with_marks(text, query_places(text, query) if query else [])


def with_marks(text: str, marks: list[Span], part: Span | None = None, hit: int | None = None) -> Markup:
    """The text, or that part of it, highlighted. An address that ends in #hit leads to the place `hit`."""
    (done, last), pieces = part or (0, len(text)), []
    if hit is not None and all(start != hit for start, _ in marks):
        marks = sorted([*marks, (hit, hit)])
    for start, end in marks:
        if start < last and (end > done or start == done):
            tag = '<mark id="hit">{}</mark>' if start == hit and start >= done else "<mark>{}</mark>"
            tag = tag if end > start else '<span id="hit">{}</span>'
            pieces += [escape(text[done:start]), Markup(tag).format(text[max(start, done) : min(end, last)])]
            done = min(end, last)
    return Markup().join([*pieces, escape(text[done:last])])


def picture(chart: charts.Chart, language: Language) -> str:
    """The chart as an image's address. As an image, it cannot act on the page. Blocks."""
    rules = "".join(
        f'[style*="{paint}: {light}"]{{{paint}:{dark}!important}}'
        for light, dark in _DARK.items()
        for paint in ("fill", "stroke")
    )
    font = "text{font-family:Arial,sans-serif!important}"  # a larger size than it was laid out in is clipped
    style = f"<style>{font}@media (prefers-color-scheme:dark){{{rules}}}</style></svg>"
    drawing = charts.svg(chart, language).rpartition(b"</svg>")[0] + style.encode()
    return f"data:image/svg+xml;base64,{base64.b64encode(drawing).decode()}"
