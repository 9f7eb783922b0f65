"""Telegram Desktop's HTML export. Unlike the JSON one, it has no ids of people or chats."""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import IO, Any

from lxml import etree

from core.errors import Problem
from memory.archive.imports import ImportedMessage, text_hash
from tools.chat_exports.state import ImportState

_TIME = re.compile(r"(\d\d)\.(\d\d)\.(\d{4}) ([\d:]{5,8})(?: UTC([+-][\d:]{5})?)?")
_SAVED = ("Saved Messages", "Избранное")
_BLOCKS = ("div", "p", "li", "tr", "blockquote", "pre", "summary", "h1", "h2", "h3", "h4", "h5", "h6")


def recognise(head: str) -> bool:
    return head.lstrip().startswith("<") and "page_wrap" in head


class HtmlChat:
    """All the pages are looked through first, since who writes in a chat tells what kind it is."""

    def __init__(self, pages: Iterable[IO[str]], state: ImportState) -> None:
        self._state = state
        self._title = self._sender = self._author = ""
        senders, has_commands = set[str](), False
        for page in pages:
            for part in _parts(page):
                if "page_header" in _classes(part):
                    self._title = self._title or " ".join("".join(part.itertext()).split())
                elif (body := _child(part, "body")) is not None:
                    senders.add(_name(body))
                    has_commands |= bool(body.xpath("div/a[contains(@onclick, 'ShowBotCommand')]"))
        senders.discard("")
        is_private = len(senders) <= 2 and self._title in senders  # it bears the other side's name
        self._mine = senders - {self._title} if is_private or self._title in _SAVED else set()
        # The chat with our own bot may hold private or forgotten text, and here nothing tells bots apart.
        self._is_left_out = bool(state.own_bot) and is_private and has_commands
        if self._is_left_out:
            state.notes.append(Problem("import_maybe_own_chat", name=self._title))

    def read(self, page: IO[str]) -> Iterator[ImportedMessage]:
        for part in () if self._is_left_out else _parts(page):
            if "default" in _classes(part):
                with self._state.at(part.get("id") or f"line {part.sourceline}"):
                    yield self._record(part.get("id"), _child(part, "body"))

    def _record(self, message_id: str | None, body: Any) -> ImportedMessage:
        # A message that follows another from the same sender does not repeat the name.
        name = self._sender = _name(body) or self._sender
        time = self._time(_child(body, "date").get("title"))
        is_mine = self._state.is_me(name) if self._state.me else name in self._mine
        if is_forwarded := (forward := _child(body, "forwarded", "body")) is not None:
            body = forward
            name = self._author = _name(body) or self._author
        texts = [part for part in body if _classes(part) & {"text", "rich_message"}]
        return ImportedMessage(
            f"telegram page {self._title}",
            time,
            "user" if is_mine and not is_forwarded else "other",
            name,
            "\n".join(map(_words, texts)),
            is_forwarded,
            self._title,
            # Not the chat's name, which changes when a contact is renamed.
            text_hash(f"telegram page {message_id} {time.timestamp():.0f}") if message_id else "",
        )

    def _time(self, written: str) -> datetime:
        if not (found := _TIME.fullmatch(written.strip())):
            return self._state.time(written)
        day, month, year, clock, offset = found.groups()
        return self._state.time(f"{year}-{month}-{day}T{clock}{offset or ('Z' if 'UTC' in written else '')}")


def _parts(page: IO[str]) -> Iterator[Any]:
    """The header and the messages. Each is emptied once it has been used."""
    parser = etree.HTMLPullParser(["end"], tag="div", remove_comments=True, huge_tree=True)
    while True:
        if piece := page.read(1 << 16):
            parser.feed(piece)
        else:
            parser.feed(" ")  # an empty page is no error
            parser.close()
        for _, element in parser.read_events():
            if _classes(element) & {"message", "page_header"}:
                yield element
                element.clear()
        if not piece:
            return


def _classes(element: Any) -> set[str]:
    return set(element.get("class", "").split())


def _child(element: Any, *classes: str) -> Any:
    return next((child for child in element if _classes(child).issuperset(classes)), None)


def _name(body: Any) -> str:
    """Without the "via @bot", or a forward's date, that follows it in a span."""
    label = _child(body, "from_name")
    return "" if label is None else " ".join((label.text or "").split())


def _words(text: Any) -> str:
    pieces = [""]
    for event, element in etree.iterwalk(text, events=("start", "end")):
        is_break = element.tag == "br" and event == "start"
        if is_break or (element.tag in _BLOCKS and not pieces[-1].endswith("\n")):
            pieces.append("\n")
        elif element.tag in ("td", "th") and event == "end" and element.getnext() is not None:
            pieces.append(" | ")
        if words := element.text if event == "start" else element is not text and element.tail:
            pieces.append(words)
    return "".join(pieces).strip()
