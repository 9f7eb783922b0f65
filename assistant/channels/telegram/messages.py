"""Reduces a Telegram message to what a turn needs, in a form that can be stored."""

import zlib
from dataclasses import asdict, dataclass, field, replace
from pathlib import PurePath
from typing import Any, Literal

from aiogram import types

from assistant.commands.table import recognise
from assistant.user import incoming
from core.redaction import without_keys
from memory.archive.messages import attached
from memory.queues.mailbox import Payload
from tools import speech

_OWN_QUOTE = 1500  # characters; the model can recall the rest of what it said
# What a user can send and the bot cannot read, and what it is called. The rest are service notes.
_UNREAD = {
    **dict.fromkeys(("video", "animation"), "video"),
    **dict.fromkeys(("location", "venue"), "location"),
    **{kind: kind for kind in ("sticker", "contact", "poll")},
    **dict.fromkeys(("story", "paid_media", "checklist", "dice", "game", "invoice", "giveaway"), "message"),
    **dict.fromkeys(("giveaway_winners", "live_photo", "rich_message", "unknown"), "message"),
}


@dataclass(frozen=True)
class Upload:
    kind: Literal["voice", "photo", "document"]
    id: str
    name: str
    size: int = 0
    seconds: int = 0

    @property
    def is_speech(self) -> bool:
        return self.kind == "voice" or self.name.lower().endswith(speech.SUFFIXES)


@dataclass(frozen=True)
class TelegramMessage:
    text: str = ""
    date: int = 0  # when it was sent, by Telegram's clock
    language: str | None = None  # of the sender's app
    forwarded_from: str | None = None
    quote: str = ""  # what it replies to, as attached text
    upload: Upload | None = None
    album: str | None = None
    unread: str = ""  # the kind of thing that came with it, if that cannot be read
    edited: bool = False
    excuse: str = ""  # the key of a text that is its whole answer
    topic: int | None = None

    @property
    def is_blurb(self) -> bool:
        """The text came with someone else's file, and asks nothing without it."""
        return self.forwarded_from is not None and self.upload is not None and self.upload.kind == "document"

    @classmethod
    def of(cls, payload: Payload) -> "TelegramMessage":
        fields = {name: value for name, value in payload.items() if name in cls.__dataclass_fields__}
        if fields.get("upload"):
            fields["upload"] = Upload(**fields["upload"])
        return cls(**fields)

    @property
    def payload(self) -> Payload:
        return asdict(self)

    @property
    def command(self) -> tuple[str, str] | None:
        return recognise(self.text.strip()) if self.forwarded_from is None else None

    @property
    def command_name(self) -> str:
        return command[0] if (command := self.command) else ""

    @property
    def checksum(self) -> int:
        return zlib.crc32(f"{self.text}{self.upload and self.upload.size}".encode()) & 0xFFFF

    def as_edit(self, date: int) -> "TelegramMessage":
        """The edit of a message that is already answered. A command is not rerun: it would act twice."""
        if self.command:
            return TelegramMessage(excuse="telegram_edited_command", topic=self.topic)
        return replace(self, date=date, edited=True, upload=None, album=None, unread="")


@dataclass(frozen=True)
class Arrival:
    key: str
    message: TelegramMessage = field(repr=False)
    edits: str | None = None  # the key of the message that this is a new version of
    edit_date: int = 0


def read(message: types.Message, sender: types.User, bot: int) -> TelegramMessage | None:
    """None for a service note, such as that of a pinned message."""
    text, upload = _words(message), _upload(message)
    unread = "" if upload or (text and message.rich_message) else _UNREAD.get(message.content_type, "")
    if not (text or upload or unread):
        return None
    origin = message.forward_origin
    own = isinstance(origin, types.MessageOriginUser) and origin.sender_user.id == sender.id
    return TelegramMessage(
        text,
        int(message.date.timestamp()),
        sender.language_code,
        None if origin is None or own else _author(origin),
        without_keys(_quote(message, bot)),
        upload,
        message.media_group_id,
        unread,
    )


def topic_of(message: types.MaybeInaccessibleMessageUnion | None) -> int | None:
    """Outside a topic, a thread is only a chain of replies, and cannot be sent to."""
    return (
        message.message_thread_id if isinstance(message, types.Message) and message.is_topic_message else None
    )


def _words(message: types.Message) -> str:
    """The message's text, followed by the addresses of its links."""
    text = message.text or message.caption or ""
    if message.rich_message:
        text = text or _rich_words(message.rich_message.model_dump(mode="json", exclude_none=True)).strip()
    entities = message.entities or message.caption_entities or ()
    links = [f"{e.extract_from(text)}: {e.url}" for e in entities if e.url and e.url not in text]
    return incoming.storable("\n".join([text, *dict.fromkeys(links)]))


def _rich_words(node: Any, inline: bool = False) -> str:
    if isinstance(node, list):
        return ("" if inline else "\n").join(filter(None, (_rich_words(each, inline) for each in node)))
    if isinstance(node, dict):
        inner = [
            _rich_words(value, name == "text")
            for name, value in node.items()
            if name == "text" or isinstance(value, list | dict)
        ]
        return ("" if inline else "\n").join(filter(None, inner))
    return node if inline and isinstance(node, str) else ""


def _upload(message: types.Message) -> Upload | None:
    if message.photo:
        photo = max(message.photo, key=lambda size: size.width * size.height)
        return Upload("photo", photo.file_id, "photo.jpg", photo.file_size or 0)
    if sound := message.voice or message.video_note:
        name = "voice.ogg" if message.voice else "video note.mp4"
        return Upload("voice", sound.file_id, name, sound.file_size or 0, sound.duration)
    if audio := message.audio:  # a recording, and not the sender's own speech
        name = incoming.storable(audio.file_name or "audio")
        suffix = "" if PurePath(name).suffix else ".m4a" if "mp4" in (audio.mime_type or "") else ".mp3"
        return Upload("document", audio.file_id, name + suffix, audio.file_size or 0, audio.duration)
    if (document := message.document) and not message.animation:  # an animation is given as both
        name = incoming.storable(document.file_name or "file")
        return Upload("document", document.file_id, name, document.file_size or 0)
    return None


def _quote(message: types.Message, bot: int) -> str:
    earlier, elsewhere = message.reply_to_message, message.external_reply
    if earlier:
        text = _words(earlier)
        if upload := _upload(earlier):
            text = f"({upload.kind}: {upload.name}) {text}"
        if earlier.forward_origin:
            whose = f"a message forwarded from {_author(earlier.forward_origin)}"
        elif earlier.from_user and earlier.from_user.id == bot:
            whose = "the assistant's message"
            text = text if len(text) <= _OWN_QUOTE else f"{text[:_OWN_QUOTE]}…"
        else:
            whose = "the user's own earlier message"
    elif elsewhere:
        whose, text = f"a message from {_author(elsewhere.origin)} in another chat", ""
    else:
        return ""
    if message.quote:
        return attached(
            f"quotation from {whose}, which this replies to", incoming.storable(message.quote.text)
        )
    return attached(f"copy of {whose}, which this replies to", text) if text else ""


def _author(origin: types.MessageOriginUnion) -> str:
    match origin:
        case types.MessageOriginUser():
            name = origin.sender_user.full_name
        case types.MessageOriginHiddenUser():
            name = origin.sender_user_name
        case types.MessageOriginChat():
            name = origin.sender_chat.full_name
        case types.MessageOriginChannel():
            name = origin.chat.full_name
    return incoming.storable(name)
