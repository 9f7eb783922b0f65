"""What is done to a message before it is stored."""

from core.errors import Problem

LONGEST_MESSAGE = 4_000_000  # characters; the index addresses 2**23 within one
MOST_A_MINUTE = 150  # messages from one user; Telegram forwards up to 100 at a time
MOST_WAITING = 500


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
