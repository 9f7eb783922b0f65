"""A sitting is a run of messages with no long pause. Its long tool results leave the prompt when it ends."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from core import tokens
from memory.archive.messages import StoredMessage

SITTING_PAUSE = timedelta(hours=1)
_LONG_RESULT = 150  # tokens; a receipt is shorter, and stays


def before_sitting(messages: Sequence[StoredMessage], now: datetime) -> Sequence[StoredMessage]:
    """Those that came before the sitting to which `now` belongs."""
    times = [*(message.time for message in messages), now]
    starts = [n for n in range(1, len(times)) if times[n] - times[n - 1] > SITTING_PAUSE]
    return messages[: max(starts, default=0)]


def is_long_result(message: StoredMessage) -> bool:
    return message.role == "tool" and tokens.count(message.text) > _LONG_RESULT


def old_results(messages: Sequence[StoredMessage], now: datetime) -> set[int]:
    return {message.id for message in before_sitting(messages, now) if is_long_result(message)}
