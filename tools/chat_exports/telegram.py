"""A message of a Telegram Desktop export."""

from functools import partial
from typing import Any

from memory.archive.imports import ImportedMessage, text_hash
from tools.chat_exports.state import ImportState
from tools.readers.telegram_text import message_text


def record(message: Any, chat: dict[str, Any], account: object, state: ImportState) -> ImportedMessage:
    # `date` is the exporting machine's local time, with no zone.
    time = state.time(message.get("date_unixtime") or message["date"])
    text = message_text(message)
    where = f"telegram {chat.get('id') or chat.get('name')}"
    name = message.get("from") or "Deleted account"
    sender = str(message.get("from_id", "")).removeprefix("user")
    key = text_hash(f"{where} {message['id']}") if "id" in message else ""
    edited = state.time(when) if (when := message.get("edited_unixtime")) else None
    made = partial(ImportedMessage, where, time, title=chat.get("name") or "", given_key=key, edited=edited)
    if message.get("type") == "service":
        return made("other", "", "")
    if "forwarded_from" in message:
        return made("other", message["forwarded_from"] or "", text, forwarded=True)
    # The export's ids are trusted before names, since two people can have one name.
    if account is not None:
        mine = sender == str(account)
    elif chat.get("type") in ("personal_chat", "bot_chat") and str(message.get("from_id")).startswith("user"):
        mine = sender != str(chat.get("id"))  # a private chat bears the other side's id and name
    elif state.me:
        mine = state.is_me(name, sender)
    elif chat.get("type") in ("personal_chat", "bot_chat"):  # an old export, with ids of another form
        mine = name != (chat.get("name") or "Deleted account")
    else:
        mine = chat.get("type") == "saved_messages"
    return made("user" if mine else "other", name, text)
