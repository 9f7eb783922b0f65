"""A chat that WhatsApp exported as text, on Android or an iPhone."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC
from pathlib import PurePosixPath
from typing import IO

from core.errors import Problem
from memory.archive.imports import ImportedMessage, text_hash
from tools.chat_exports.state import ImportState
from tools.chat_exports.whatsapp_stubs import typed_text, visible
from tools.chat_exports.whatsapp_times import Stamp, date_order, split_stamp

_SPEAKER = re.compile(r"(.{1,100}?)(?:[ \xa0]?:(?: |$)|：)")
_QUOTES = re.compile('["«»“”„]')
_FILE_NAME = re.compile(r"(?:WhatsApp Chat (?:with|-)|Чат WhatsApp с(?: контактом)?) (.+?)(?: ?\(\d+\))?")


@dataclass
class _Item:
    line: int
    stamp: Stamp
    speaker: str  # none for a notice
    lines: list[str]
    has_attachment: bool


def recognise(head: str) -> bool:
    return any(map(split_stamp, [line for line in head.splitlines() if line.strip()][:3]))


def read(file: IO[str], path: PurePosixPath, state: ImportState) -> Iterator[ImportedMessage]:
    speakers = set[str]()

    def stamps() -> Iterator[Stamp]:
        for item in _items(file):
            speakers.add(item.speaker)
            yield item.stamp

    try:
        order = date_order(stamps(), state.date_order)
    except Problem as problem:
        raise Problem("bad_file", path=path.name, reason=problem) from None
    file.seek(0)
    # An iPhone calls every chat _chat.txt, and names the zip.
    title = path.parent.name.removesuffix(".zip") if path.stem == "_chat" else path.stem
    mine = _own_name(title, speakers - {""})
    chat, minute, repeats = "", "", Counter[str]()
    for item in _items(file):
        with state.at(f"line {item.line}"):
            moment = item.stamp.moment(order)
            text = typed_text("\n".join(item.lines), item.stamp.is_bracketed, item.has_attachment)
            # The phone's own minute, since seconds vary between exports and the zone is a setting.
            if minute != (minute := f"{moment:%Y-%m-%d %H:%M}"):
                repeats.clear()
            said = text_hash(f"whatsapp {minute} {item.speaker} {text}")
            repeats[said] += 1
            # A file is known by its first words, so that a longer copy continues the same conversation.
            chat = chat or (said if text and item.speaker else "")
            is_mine = state.is_me(item.speaker) if state.me else item.speaker == mine
            yield ImportedMessage(
                f"whatsapp {chat}",
                moment.replace(tzinfo=state.zone).astimezone(UTC),
                "user" if is_mine else "other",
                item.speaker,
                text if item.speaker else "",
                title=title,
                given_key=text_hash(f"{said} {repeats[said]}"),
            )


def _own_name(title: str, speakers: set[str]) -> str | None:
    """The export of a private chat is named after the other side."""
    named = _FILE_NAME.fullmatch(" ".join(visible(title).split()))
    return min(speakers - {named[1]}) if named and len(speakers) == 2 and named[1] in speakers else None


def _items(lines: Iterable[str]) -> Iterator[_Item]:
    first = item = None
    speakers = set[str]()
    for number, line in enumerate(lines, 1):
        line = line.rstrip("\n")
        if split := split_stamp(line):
            stamp, rest = split
            first = first or stamp
            speaker, text = _split_speaker(rest)
            # A message may itself have a line that begins with a date, but seldom in just the export's form.
            is_known = speaker and speaker in speakers
            if stamp.is_bracketed == first.is_bracketed and (is_known or stamp.form == first.form):
                speakers.add(speaker)
                if item:
                    yield item
                item = _Item(number, stamp, speaker, [text], line.startswith("\u200e"))
                continue
        if item:
            item.lines.append(line)
    if item:
        yield item


def _split_speaker(rest: str) -> tuple[str, str]:
    found = _SPEAKER.match(rest)
    if not found or len(_QUOTES.findall(found[1])) % 2:  # a notice: Ann named the group "Trip: May"
        return "", rest
    # A tilde marks someone who is not among the contacts.
    return " ".join(visible(found[1]).removeprefix("~").split()), rest[found.end() :]
