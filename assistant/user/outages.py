"""When a turn that the provider could not take is tried again."""

from dataclasses import replace

from core import clock
from memory.queues.mailbox import Postponed

FIRST_PAUSE, LONGEST_PAUSE = 15.0, 900.0  # seconds; each is twice the one before
LONGEST_WAIT = 24 * 3600


def pause(postponed: Postponed) -> float:
    return min(FIRST_PAUSE * 2.0 ** min(postponed.failures - 1, 20), LONGEST_PAUSE)


def is_due(postponed: Postponed) -> bool:
    waited = clock.now().timestamp() - postponed.failed_at
    return not 0 <= waited < pause(postponed)  # the clock may have been put back


def after_failure(message: int, before: Postponed | None, behind: bool) -> Postponed | None:
    """None once it has waited too long. A turn that is `behind` others has not been tried at all."""
    now = clock.now().timestamp()
    postponed = before or Postponed(message, now)
    if now - postponed.since > LONGEST_WAIT:
        return None
    return postponed if behind else replace(postponed, failures=postponed.failures + 1, failed_at=now)
