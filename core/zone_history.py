"""The time zones that a user has had, as one zone."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo
from zoneinfo import ZoneInfo


@dataclass(frozen=True)
class ZoneHistory(tzinfo):
    """`moment.astimezone(history)` is the time on the user's clock at that moment."""

    present: ZoneInfo
    earlier: Sequence[tuple[datetime, ZoneInfo]] = ()  # until when each held, oldest first

    def fromutc(self, when: datetime) -> datetime:
        moment = when.replace(tzinfo=UTC)
        return moment.astimezone(next((zone for until, zone in self.earlier if moment < until), self.present))

    def utcoffset(self, when: datetime | None) -> timedelta | None:
        zones = (zone for until, zone in self.earlier if when and when.replace(tzinfo=zone) < until)
        return next(zones, self.present).utcoffset(when)

    def dst(self, when: datetime | None) -> None:
        return None

    def tzname(self, when: datetime | None) -> None:
        return None
