"""A conversation of a ChatGPT or a Claude export."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from memory.archive.imports import ImportedMessage, text_hash
from memory.archive.messages import attached
from tools.chat_exports.state import ImportState

# ChatGPT's citations and widgets are U+E200, a kind, arguments that each follow U+E202, and U+E201.
_MARKER = re.compile(
    "( ?)(?:\ue200([^\ue200\ue201]*)\ue201"
    "|\ue200\\w*(?:\ue202\\w*)*"  # one that was cut short
    "|【\\d+(?::\\d+)?†[^【】]*】)"  # the form before 2025
)
_STRAY = re.compile("[\ue200-\ue206]")
_CLAUDE_ROOT = "00000000-0000-4000-8000-000000000000"


def chatgpt(conversation: Any, position: str, state: ImportState) -> Iterator[ImportedMessage]:
    """Edits and regenerated answers make a tree. The branch that the user last saw is the conversation."""
    nodes = conversation["mapping"]
    branch: dict[str, Any] = {}
    node: Any = conversation.get("current_node") or next(reversed(nodes), None)
    while node in nodes and node not in branch:
        branch[node] = nodes[node].get("message")
        node = nodes[node].get("parent")
    time = conversation.get("create_time")
    chat = f"chatgpt {conversation.get('conversation_id') or conversation.get('id') or time}"
    for number, message in enumerate(filter(None, reversed(branch.values())), 1):
        with state.at(f"{position}, message {number}"):
            role, content = message["author"]["role"], message["content"]
            time = message.get("create_time") or time
            hidden = (message.get("metadata") or {}).get("is_visually_hidden_from_conversation")
            if role in ("user", "assistant") and not hidden and (message.get("recipient") or "all") == "all":
                parts = content.get("parts") or [content.get("text") or ""]
                texts = [part if isinstance(part, str) else part.get("text") for part in parts if part]
                text = "\n".join(filter(None, texts))
                shown = _STRAY.sub("", _MARKER.sub(_shown, text))
                yield ImportedMessage(
                    chat,
                    state.time(time),
                    role,
                    "",
                    shown,
                    given_key=_key(chat, message.get("id")),
                    raw_text=text if shown != text else "",
                )


def _shown(marker: re.Match[str]) -> str:
    """The words that stand in the sentence for a marker: a name, or the text of a link."""
    kind, *arguments = (marker[2] or "").split("\ue202")
    words = arguments[0] if arguments else ""
    if kind.endswith("entity") or kind == "product":
        with suppress(ValueError, LookupError, TypeError, RecursionError):
            fields = json.loads(words)
            words = str(fields["name"] if isinstance(fields, dict) else fields[1])
    elif kind == "url" and arguments[1:] and arguments[1].startswith("http"):
        words = f"{words} ({arguments[1]})"
    elif kind not in ("url", "link_title", "video"):
        words = ""
    if words:
        return marker[1] + words
    return marker[1] if marker.string[marker.end() : marker.end() + 1].isalnum() else ""


def claude(conversation: Any, position: str, state: ImportState) -> Iterator[ImportedMessage]:
    chat = f"claude {conversation.get('uuid') or conversation['created_at']}"
    for number, message in _claude_branch(conversation):
        with state.at(f"{position}, message {number}"):
            blocks = [block["text"] for block in message.get("content") or () if block.get("type") == "text"]
            text = "\n\n".join(blocks).strip() or message.get("text") or ""
            for file in message.get("attachments") or ():
                if file.get("extracted_content"):
                    label = f"file: {file.get('file_name') or ''}"
                    text += f"\n\n{attached(label, file['extracted_content'])}"
            time = state.time(message.get("created_at") or conversation["created_at"])
            yield ImportedMessage(
                chat,
                time,
                "user" if message["sender"] == "human" else "assistant",
                "",
                text,
                given_key=_key(chat, message.get("uuid")),
            )


def _claude_branch(conversation: Any) -> list[tuple[int, Any]]:
    """The messages that the user last saw, with their numbers in the file. An edit begins a new branch."""
    numbered = list(enumerate(conversation["chat_messages"], 1))
    if not all(isinstance(one, dict) for _, one in numbered) or not any(
        one.get("parent_message_uuid") for _, one in numbered
    ):
        return numbered
    if all(one.get("created_at") for _, one in numbered):
        numbered.sort(key=lambda pair: str(pair[1]["created_at"]))
    places = {one.get("uuid"): place for place, (_, one) in enumerate(numbered) if one.get("uuid")}
    parents = [one.get("parent_message_uuid") or _CLAUDE_ROOT for _, one in numbered]
    # An answer with no parent shows that some links were never recorded.
    has_all_links = not any(
        parent == _CLAUDE_ROOT and one.get("sender") == "assistant"
        for parent, (_, one) in zip(parents, numbered, strict=True)
    )
    branch: dict[int, tuple[int, Any]] = {}
    place = places.get(conversation.get("current_leaf_message_uuid"), len(numbered) - 1)
    while place >= 0 and place not in branch:
        branch[place] = numbered[place]
        if parents[place] == _CLAUDE_ROOT and has_all_links:
            break
        place = places.get(parents[place], place - 1)  # a missing link must not lose all that came before
    return list(reversed(branch.values()))


def _key(chat: str, message_id: object) -> str:
    return text_hash(f"{chat} {message_id}") if message_id else ""
