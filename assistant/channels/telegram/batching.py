"""Decides which messages make one turn, and joins them."""

from collections.abc import Sequence
from datetime import UTC, datetime

from telegramify_markdown import utf16_len

from assistant.channels.telegram.formatting import LONGEST
from assistant.channels.telegram.messages import TelegramMessage
from assistant.user.incoming import Incoming
from core import clock
from memory.archive.messages import attached

# How long to wait for more: after an ordinary message, and after one that seldom comes alone.
SHORT_SECONDS, LONG_SECONDS = 0.4, 1.2
_GAP = 10  # seconds between two messages of one batch, when both are found waiting
_SPLIT_GAP = 3
_MAYBE_SPLIT = LONGEST // 2  # apps cut a long paste at a paragraph, and no earlier than this
_MOST_MESSAGES, _MOST_UPLOADS = 100, 10
_EDITED = attached("note", "The user edited an earlier message. This wording replaces the earlier one.")


def seconds_to_wait(last: TelegramMessage) -> float:
    if last.album or last.forwarded_from is not None or utf16_len(last.text) >= _MAYBE_SPLIT:
        return LONG_SECONDS
    return 0 if last.command or last.excuse else SHORT_SECONDS


def first_turn(waiting: Sequence[TelegramMessage]) -> int:
    """How many of these, from the first, are answered together."""
    count = 1
    while count < min(len(waiting), _MOST_MESSAGES) and _belongs(waiting[:count], waiting[count]):
        count += 1
    return count


def _belongs(turn: Sequence[TelegramMessage], message: TelegramMessage) -> bool:
    last = turn[-1]
    if message.topic != last.topic:
        return False
    if message.album and message.album == last.album:
        return True
    if message.command or any(each.excuse or each.edited for each in (last, message)):
        return False
    if any(each.command for each in turn):
        return _continues(last, message)
    if message.upload:  # an album has up to ten files, and must not be cut in two
        files = sum(bool(each.upload) for each in turn)
        if files >= _MOST_UPLOADS or (files and message.album):
            return False
    # A forwarded voice's transcript would be taken for the user's own words, so it gets its own turn.
    everything = (*turn, message)
    if any(each.forwarded_from is None for each in everything) and any(
        each.forwarded_from is not None and each.upload and each.upload.kind == "voice" for each in everything
    ):
        return False
    return message.date - last.date <= _GAP


def _continues(last: TelegramMessage, message: TelegramMessage) -> bool:
    """Whether it looks like the next piece of a paste."""
    plain = not (message.upload or message.unread) and message.forwarded_from == last.forwarded_from
    return plain and utf16_len(last.text) >= _MAYBE_SPLIT and message.date - last.date <= _SPLIT_GAP


def join(messages: Sequence[TelegramMessage]) -> Incoming:
    """One `Incoming` for the batch. Its files are downloaded later."""
    written_at = _written_at(messages[0])
    own = [message for message in messages if message.forwarded_from is None]
    forwards = [message for message in messages if message.forwarded_from is not None]
    notes = [*dict.fromkeys(each.quote for each in messages if each.quote)]
    notes += [_EDITED] if messages[0].edited else []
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


def _written_at(message: TelegramMessage) -> datetime | None:
    """Telegram does not say when a button was pressed, and its clock may be ahead of ours."""
    return min(datetime.fromtimestamp(message.date, UTC), clock.now()) if message.date else None


def _file_name(message: TelegramMessage) -> str:
    return f"({message.upload.name if message.upload else message.unread})"


def _text(messages: Sequence[TelegramMessage]) -> str:
    # A piece that is exactly full was cut wherever the limit fell, perhaps within a word.
    return "".join(
        each.text + ("" if LONGEST in (len(each.text), utf16_len(each.text)) else "\n")
        for each in messages
        if each.text
    ).strip()
