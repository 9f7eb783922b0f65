"""The native form: JSON Lines with `time`, `speaker` and `text`."""

import json
from collections.abc import Iterator
from typing import IO, Any

from core.errors import Problem
from memory.archive.imports import ImportedMessage
from memory.archive.messages import Speaker
from memory.search.terms import fold
from tools.chat_exports import assistants
from tools.chat_exports.state import ImportState

_ROLES: dict[str, Speaker] = {
    **dict.fromkeys(("user", "me", "human", "я", "пользователь"), "user"),
    **dict.fromkeys(("assistant", "ассистент"), "assistant"),
}


def read(file: IO[str], state: ImportState) -> Iterator[ImportedMessage]:
    native = NativeReader(state)
    for number, line in enumerate(file, 1):
        if line := line.strip().lstrip("\ufeff").removesuffix(","):
            with state.at(f"line {number}"):
                try:
                    value = json.loads(line, strict=False)
                except ValueError:
                    raise Problem("import_not_json") from None
                yield from native.records(value, f"line {number}")


class NativeReader:
    def __init__(self, state: ImportState) -> None:
        self._state = state
        self._chat = ""

    def records(self, value: Any, position: str) -> Iterator[ImportedMessage]:
        """An item of a list, or a line, is one message, or a whole conversation with an assistant."""
        if "mapping" in value:
            yield from assistants.chatgpt(value, position, self._state)
        elif "chat_messages" in value:
            yield from assistants.claude(value, position, self._state)
        else:
            yield self._record(value)

    def _record(self, value: Any) -> ImportedMessage:
        fields = {name.strip().lower(): item for name, item in value.items() if item is not None}
        time = self._state.time(fields["time"])
        speaker, text = str(fields["speaker"]).strip(), fields["text"]
        if isinstance(text, list | dict):
            raise TypeError
        # A file is known by its first record, so that a longer copy of it continues the same conversation.
        self._chat = self._chat or f"{time} {speaker} {text}"
        chat = f"lines {self._chat} {fields.get('conversation', '')}"
        # Only Zapiski's own export has these two.
        key, title = str(fields.get("zapiski_key", ""))[:64], str(fields.get("chat", ""))
        role = _ROLES.get(fold(speaker))
        if role is None:
            role = "user" if self._state.is_me(speaker) or fields.get("role") == "user" else "other"
        else:
            speaker = ""
        forwarded = fields.get("forwarded") is True
        return ImportedMessage(
            chat, time, "other" if forwarded else role, speaker, str(text), forwarded, title, key
        )
