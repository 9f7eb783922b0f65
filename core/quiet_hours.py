"""The hours of the user's clock in which Zapiski does not write first."""

import re
from dataclasses import dataclass
from datetime import datetime, time, timedelta

from core.errors import Problem

_CLOCK = r"([01]?\d|2[0-4])(?::([0-5]\d))?"
_RANGE = re.compile(rf"{_CLOCK} ?[-–—] ?{_CLOCK}")


@dataclass(frozen=True)
class QuietHours:
    start: time = time(21)
    end: time = time(9)

    @classmethod
    def parse(cls, text: str) -> "QuietHours":
        """From "22-8" or "22:30-08:00"."""
        if found := _RANGE.fullmatch(text):
            start, end = (time(int(found[n]) % 24, int(found[n + 1] or 0)) for n in (1, 3))
            if start != end:
                return cls(start, end)
        raise Problem("quiet_hours_bad")

    def __str__(self) -> str:
        return f"{self.start:%H:%M}–{self.end:%H:%M}"

    def first_outside(self, reading: datetime) -> datetime:
        """That reading of the user's clock or, if it is within these hours, the one at which they end."""
        end = datetime.combine(reading.date(), self.end)
        end += timedelta(days=end <= reading)
        start = datetime.combine(end.date(), self.start) - timedelta(days=self.start > self.end)
        return end if start <= reading else reading
