"""One incoming message, and what is needed to deal with it."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Any, Literal

from assistant.user.services import UserServices
from assistant.wiring import Runtime
from core import clock
from core.events import Reporter
from core.prompts import paragraphs
from memory.archive.messages import Origin, StoredMessage


@dataclass(frozen=True)
class Attachment:
    kind: Literal["voice", "photo", "document"]  # a video note counts as a voice
    name: str
    data: bytes = field(repr=False)
    seconds: int = 0


@dataclass(frozen=True)
class Incoming:
    text: str
    forwarded_from: str | None = None
    key: str | None = None  # the channel's own id for it, which makes a second delivery harmless
    attachments: tuple[Attachment, ...] = ()
    attached: tuple[str, ...] = ()  # text that is not the sender's own, made by `memory.archive.attached`
    by_program: bool = False  # sent on the user's behalf, so it answers no question put to them
    written_at: datetime | None = None  # for a message that may have waited to be delivered


@dataclass
class Context:
    runtime: Runtime
    user: UserServices
    reporter: Reporter
    incoming: Incoming
    private: bool
    stored: StoredMessage | None = None

    @property
    def written_at(self) -> datetime:
        """For /retry, that of the message which is taken up again."""
        return self.stored.time if self.stored else self.incoming.written_at or clock.now()

    @property
    def today(self) -> date:
        """The day on which the message was written."""
        return self.written_at.astimezone(self.user.memory.zone).date()

    async def store(self) -> StoredMessage:
        """Commit the message to the archive, unless the chat is private."""
        memory, incoming = self.user.memory, self.incoming
        origin: Origin = "typed" if incoming.forwarded_from is None else "forwarded"
        speaker = incoming.forwarded_from or ""
        text = paragraphs(incoming.text, *incoming.attached)
        if self.private:
            conversation = await memory.working.conversation()
            return StoredMessage(0, conversation, 0, None, self.written_at, "user", origin, speaker, text)
        self.stored = await memory.archive.begin_turn(text, origin, speaker, incoming.key, self.written_at)
        return self.stored

    def tell_once(self, key: str, /, **values: object) -> None:
        if key not in self.user.told:
            self.user.told.add(key)
            self.reporter.notice(key, **values)


Command = Callable[[Context, str], Awaitable[None]]  # takes what follows its name
Confirmation = Callable[[Context, dict[str, Any]], Awaitable[None]]  # takes the stored action's details
