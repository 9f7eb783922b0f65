"""Exports that are one JSON document. Only a message, or one AI conversation, is in memory at a time."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import IO, Any

import ijson

from core.errors import Problem
from memory.archive.imports import ImportedMessage
from tools.chat_exports import telegram
from tools.chat_exports.lines import NativeReader
from tools.chat_exports.state import ImportState

_CHATS = ("", "chats.list.item", "left_chats.list.item")
_MESSAGES = {f"{chat}.messages.item".lstrip(".") for chat in _CHATS}
_CHAT_FIELDS = {f"{chat}.{name}".lstrip("."): name for chat in _CHATS for name in ("name", "type", "id")}
_ITEMS = ("item", "conversations.item")
_ESCAPES = re.compile(r"\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w|(\\ud[89a-f]\w\w)", re.IGNORECASE)


def recognise(head: str) -> bool:
    """Whether this is one JSON document, and not JSON Lines."""
    starts = (
        r'\s*(\[\s*[{\]]|\{ *\n|\{\s*"(about|personal_information|chats|conversations)"'
        r'|\{[^{}]*"messages"\s*:\s*\[)'
    )
    # Values are blanked, since a chat's name can hold braces.
    return bool(re.match(starts, re.sub(r':\s*"(\\.|[^"\\])*"', ":", head)))


class _Utf8:
    """The parser wants UTF-8, whatever the file was saved in, and fails on half of a surrogate pair."""

    def __init__(self, file: IO[str]) -> None:
        self._file = file

    def read(self, size: int) -> bytes:
        pieces = [self._file.read(size).removeprefix("\ufeff")]
        while "\\" in pieces[-1][-12:]:  # never stop inside an escape, or between the two of a pair
            pieces.append(self._file.read(64))
        return _ESCAPES.sub(lambda match: "\ufffd" if match[1] else match[0], "".join(pieces)).encode()


def read(file: IO[str], state: ImportState) -> Iterator[ImportedMessage]:
    chats, account = _headers(file)
    file.seek(0)
    events = ijson.parse(_Utf8(file))
    native, position, number = NativeReader(state), "the start", 0
    try:
        for prefix, event, value in events:
            if prefix in _CHATS and event == "start_map":
                chat, number = next(chats), 0
                if chat.get("is_conversation"):
                    item = _whole(event, value, events)
                    with state.at(position := "item 1"):
                        yield from native.records(item, position)
            elif prefix in _MESSAGES and str(chat.get("id")) == state.own_bot:
                _whole(event, value, events)
                state.own_chat += 1
            elif prefix in _MESSAGES:
                message, number = _whole(event, value, events), number + 1
                with state.at(position := f"{chat.get('name') or 'chat'}, item {number}"):
                    if message.get("type") == "unsupported":  # by the version that exported it
                        state.without_text += 1
                    else:
                        yield telegram.record(message, chat, account, state)
            elif prefix in _ITEMS:
                item, number = _whole(event, value, events), number + 1
                with state.at(position := f"item {number}"):
                    yield from native.records(item, position)
    except ijson.JSONError:
        state.fault(position, Problem("import_cut_short"))


def _headers(file: IO[str]) -> tuple[Iterator[dict[str, Any]], object]:
    """Telegram's chats without their messages, and the account's id. They may follow the messages."""
    chats: list[dict[str, Any]] = []
    account = None
    with suppress(ijson.JSONError):  # the main pass reports it
        for prefix, event, value in ijson.parse(_Utf8(file)):
            if not chats and event == "start_array":
                break
            if prefix == "personal_information.user_id":
                account = value
            elif prefix in _CHATS and event == "start_map":
                chats.append({})
            elif prefix in ("mapping", "chat_messages"):  # not Telegram's, but one with an assistant
                chats[0]["is_conversation"] = True
                break
            elif prefix in _CHAT_FIELDS:
                chats[-1][_CHAT_FIELDS[prefix]] = value
    return iter(chats), account


def _whole(event: str, value: Any, events: Iterator[tuple[str, str, Any]]) -> Any:
    """The value that begins with this event."""
    builder, depth = ijson.ObjectBuilder(), 0
    while True:
        builder.event(event, value)
        depth += event.startswith("start_") - event.startswith("end_")
        if not depth:
            return builder.value
        _, event, value = next(events)
