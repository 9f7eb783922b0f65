"""A message as a channel hands it over, and what is done to it before it is stored."""

from collections.abc import AsyncGenerator, Callable
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Literal

from core.errors import Problem
from core.events import Event

LONGEST_MESSAGE = 4_000_000  # characters; the index addresses 2**23 within one
MOST_A_MINUTE = 150  # messages from one user; Telegram forwards up to 100 at a time
MOST_WAITING = 500
CLOCK_SLACK = timedelta(seconds=1)  # Telegram's times are in whole seconds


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
    attached: tuple[str, ...] = ()  # text that is not the sender's own, made by `messages.attached`
    by_program: bool = False  # sent on the user's behalf, so it answers no question put to them
    written_at: datetime | None = None  # for a message that may have waited to be delivered
    behind: bool = False  # earlier messages are waiting for the provider, and must be answered first
    in_telegram: bool = False
    topic: int | None = None  # of a Telegram chat
    private: bool = False  # written where the chat was shown as private, so it must not be stored
    from_form: bool = False  # a button or a form made it, so it says nothing of the user's language


Respond = Callable[[Incoming, int], AsyncGenerator[Event, None]]  # also takes the user's id


def storable(text: str) -> str:
    """Without NULs and broken surrogate pairs, which databases and encoders refuse."""
    return text.replace("\0", "").encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def check(text: str) -> None:
    if not text:
        raise Problem("message_empty")
    if len(text) > LONGEST_MESSAGE:
        raise Problem("message_too_long", limit=LONGEST_MESSAGE)


class MessageRate:
    """One user's messages, by when they were sent: a backlog that arrives all at once is not a flood."""

    def __init__(self) -> None:
        self._sent_at: dict[str, float] = {}  # by key, so that a second delivery is not counted

    def check(self, key: str, sent_at: float, waiting: int) -> None:
        self._sent_at = {other: at for other, at in self._sent_at.items() if abs(sent_at - at) < 60}
        if key not in self._sent_at and len(self._sent_at) >= MOST_A_MINUTE:
            raise TooManyMessages("messages_too_fast", limit=MOST_A_MINUTE)
        if waiting >= MOST_WAITING:
            raise TooManyMessages("messages_piled_up", limit=MOST_WAITING)
        self._sent_at[key] = sent_at


class TooManyMessages(Problem):
    """The message is refused, and nothing is wrong with the stores."""
