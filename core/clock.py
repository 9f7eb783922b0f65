"""The wall clock, which can be set wrong and set right again at any time."""

import time
from datetime import UTC, date, datetime, timedelta, tzinfo

JUMP = timedelta(minutes=5)  # less than this is an ordinary correction, or two machines a little apart
_DOUBTED_SECONDS = 86400.0
_UPTIME = getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC)  # on macOS the second counts sleep too


def now() -> datetime:
    """The one place that reads the wall clock."""
    return datetime.now(UTC)


def today(zone: tzinfo) -> date:
    return now().astimezone(zone).date()


def uptime() -> float:
    """Seconds on a clock that nobody can set, and that goes on while the machine sleeps."""
    return time.clock_gettime(_UPTIME)


def offset() -> timedelta:
    """Changes only when the wall clock is set, and by as much."""
    return timedelta(seconds=time.time() - uptime())


def horizon() -> datetime:
    """Whatever was stored later than this was stored by a clock that has since been set back."""
    return now() + JUMP


class _Doubt:
    """A jump is believed once the clock has kept to it for a day."""

    def __init__(self) -> None:
        self._believed = self._seen = offset()
        self._seen_at = uptime()

    def lead(self) -> timedelta:
        if abs((current := offset()) - self._seen) > JUMP:
            self._seen, self._seen_at = current, uptime()
        elif uptime() - self._seen_at > _DOUBTED_SECONDS:
            self._believed = self._seen
        return max(timedelta(), self._seen - self._believed)


_doubt = _Doubt()


def surely_ago(age: timedelta) -> datetime:
    """The moment to delete by. A jump forward that may yet be taken back makes nothing older."""
    return now() - _doubt.lead() - age
