"""A conversation of a ChatGPT or a Claude export."""

from collections.abc import Iterator
from typing import Any

from memory.archive.imports import ImportedMessage, text_hash
from memory.archive.messages import attached
from tools.chat_exports.state import ImportState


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
                yield ImportedMessage(
                    chat,
                    state.time(time),
                    role,
                    "",
                    "\n".join(filter(None, texts)),
                    given_key=_key(chat, message.get("id")),
                )


def claude(conversation: Any, position: str, state: ImportState) -> Iterator[ImportedMessage]:
    chat = f"claude {conversation.get('uuid') or conversation['created_at']}"
    for number, message in enumerate(conversation["chat_messages"], 1):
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


def _key(chat: str, message_id: object) -> str:
    return text_hash(f"{chat} {message_id}") if message_id else ""
