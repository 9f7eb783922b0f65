"""Decides which messages make one turn, and joins them."""

from collections.abc import Sequence
from datetime import UTC, datetime

from telegramify_markdown import utf16_len

from assistant.channels.telegram.formatting import LONGEST
from assistant.channels.telegram.messages import TelegramMessage
from assistant.user.context import Incoming
from core import clock
from memory.archive.messages import attached

# How long to wait for more: after an ordinary message, and after one that seldom comes alone.
SHORT_SECONDS, LONG_SECONDS = 0.4, 1.2
_GAP = 10  # seconds between two messages of one burst, when both are found waiting
_SPLIT_GAP = 3
_MAYBE_SPLIT = LONGEST // 2  # apps cut a long paste at a paragraph, and no earlier than this
_MOST_MESSAGES, _MOST_UPLOADS = 100, 10
_EDITED = attached("note", "The user edited an earlier message. This wording replaces the earlier one.")


def patience(last: TelegramMessage) -> float:
    if last.album or last.forwarded_from is not None or utf16_len(last.text) >= _MAYBE_SPLIT:
        return LONG_SECONDS
    return 0 if last.command or last.excuse else SHORT_SECONDS


def first_turn(waiting: Sequence[TelegramMessage]) -> int:
    """How many of these, from the first, are answered together."""
    count = 1
    while count < min(len(waiting), _MOST_MESSAGES) and _belongs(waiting[:count], waiting[count]):
        count += 1
    return count


def _belongs(turn: Sequence[TelegramMessage], letter: TelegramMessage) -> bool:
    last = turn[-1]
    if letter.album and letter.album == last.album:
        return True
    if letter.command or any(each.excuse or each.edited for each in (last, letter)):
        return False
    if any(each.command for each in turn):
        return _continues(last, letter)
    if letter.upload:  # an album has up to ten files, and must not be cut in two
        files = sum(bool(each.upload) for each in turn)
        if files >= _MOST_UPLOADS or (files and letter.album):
            return False
    # A transcript counts as the words of whoever the turn is from.
    everything = (*turn, letter)
    if any(each.forwarded_from is None for each in everything) and any(
        each.forwarded_from is not None and each.upload and each.upload.kind == "voice" for each in everything
    ):
        return False
    return letter.date - last.date <= _GAP


def _continues(last: TelegramMessage, letter: TelegramMessage) -> bool:
    """Whether it looks like the next piece of a paste."""
    plain = not (letter.upload or letter.unread) and letter.forwarded_from == last.forwarded_from
    return plain and utf16_len(last.text) >= _MAYBE_SPLIT and letter.date - last.date <= _SPLIT_GAP


def join(letters: Sequence[TelegramMessage]) -> Incoming:
    """Without the files, which are still to be downloaded."""
    written_at = _written_at(letters[0])
    own = [letter for letter in letters if letter.forwarded_from is None]
    forwards = [letter for letter in letters if letter.forwarded_from is not None]
    notes = [*dict.fromkeys(each.quote for each in letters if each.quote)]
    notes += [_EDITED] if letters[0].edited else []
    if own:
        notes += [
            attached(f"message forwarded from {each.forwarded_from}", each.text or _file_name(each))
            for each in forwards
        ]
        # An album's caption may be on any of its files, and a command has to come first.
        text = _text(sorted(own, key=lambda each: not each.command))
        return Incoming(text, attached=tuple(notes), written_at=written_at)
    authors = list(dict.fromkeys(each.forwarded_from or "" for each in forwards))
    dialogue = "\n".join(f"{each.forwarded_from}: {each.text}" for each in forwards if each.text)
    text = _text(forwards) if len(authors) == 1 else dialogue
    return Incoming(text, ", ".join(authors), attached=tuple(notes), written_at=written_at)


def _written_at(letter: TelegramMessage) -> datetime | None:
    """Telegram does not say when a button was pressed, and its clock may be ahead of ours."""
    return min(datetime.fromtimestamp(letter.date, UTC), clock.now()) if letter.date else None


def _file_name(letter: TelegramMessage) -> str:
    return f"({letter.upload.name if letter.upload else letter.unread})"


def _text(letters: Sequence[TelegramMessage]) -> str:
    # A piece that is exactly full was cut wherever the limit fell, perhaps within a word.
    return "".join(
        each.text + ("" if LONGEST in (len(each.text), utf16_len(each.text)) else "\n")
        for each in letters
        if each.text
    ).strip()
