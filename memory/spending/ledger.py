"""Every paid call, and the caps on what they may cost."""

import asyncio
import math
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from zoneinfo import ZoneInfo

import sqlalchemy as sa

from core import clock, trace
from core.errors import CapReached, Problem
from core.messages import Usage
from memory.sql.database import OWNER, Database
from memory.sql.schema import calls, installation, users
from memory.sql.store import Condition, Rows, Store, reads, writes

WARNING_SHARE = 0.8
_PACE = timedelta(days=14)  # the spending that a forecast goes by
_COUNTS = ("input", "cache_read", "cache_write", "output")


def starts(zone: ZoneInfo) -> tuple[datetime, datetime]:
    """When today began there, and when this month did."""
    day = datetime.combine(clock.today(zone), time(), zone)
    return day, day.replace(day=1)


@dataclass(frozen=True)
class Caps:
    """Dollars. Days and months are those of `zone`, which no user can change, so none can reset a cap."""

    daily: float  # for all users together
    monthly: float
    zone: ZoneInfo
    own_daily: float = math.inf
    own_monthly: float = math.inf

    def starts(self) -> tuple[datetime, datetime]:
        return starts(self.zone)


@dataclass(frozen=True)
class CapUsage:
    """How much of one cap is used."""

    name: str
    cap: float
    spent: float
    since: date


@dataclass(frozen=True)
class Line:
    """The calls of one purpose."""

    purpose: str
    calls: int
    usage: Usage
    cost: float


def _since(start: datetime) -> Condition:
    """A call that was dated next year by a wrong clock must not use up every day's cap until then."""
    return calls.c.created_at.between(start, clock.now() + timedelta(days=1))


class Ledger(Store):
    def __init__(self, database: Database, user: int, caps: Caps) -> None:
        super().__init__(database, user)
        self.caps = caps

    async def reserve(self, model: str, purpose: str, cost: float) -> int:
        """Written before the call, so that calls in parallel see each other and a crash hides none."""
        writing = asyncio.create_task(self._reserve(model, purpose, cost))
        try:
            return await asyncio.shield(writing)
        except asyncio.CancelledError:  # its thread goes on, and would leave a price on a call never made
            with suppress(Problem):
                await self.settle(await writing, Usage(), 0)
            raise

    @writes
    def _reserve(self, db: Rows, model: str, purpose: str, cost: float) -> int:
        if cost > 0:
            db.connection.execute(sa.select(installation.c.id).with_for_update()).all()
            for used in self._all_caps(db):
                if used.spent + cost > used.cap:
                    raise CapReached(f"cap_{used.name}", cap=used.cap, spent=used.spent)
        call = db.add(calls, model=model, purpose=purpose, cost=cost, routine_id=trace.routine())
        if running := trace.current.get():
            running.begin_call(call, model, purpose)
        return call

    @writes
    def settle(self, db: Rows, call: int, usage: Usage, cost: float, estimate: int = 0) -> None:
        if running := trace.current.get():
            running.end_call(call, usage, cost)
        counts = {name: getattr(usage, name) for name in _COUNTS}
        db.change(calls, calls.c.id == call, cost=cost, settled=True, estimate=estimate, **counts)

    @reads
    def recent_sizes(self, db: Rows, model: str, at_least: int) -> list[tuple[int, int]]:
        rows = db.find(
            calls, calls.c.model == model, calls.c.estimate >= at_least, order=[calls.c.id.desc()], limit=3
        )
        return [(row.estimate, row.input + row.cache_read + row.cache_write) for row in rows]

    @reads
    def recent_times(self, db: Rows, model: str, purpose: str, limit: int) -> list[datetime]:
        where = calls.c.model == model, calls.c.purpose == purpose
        return [row.created_at for row in db.find(calls, *where, order=[calls.c.id.desc()], limit=limit)]

    @reads
    def forecast(self, db: Rows, zone: ZoneInfo) -> float:
        """What this user's month will come to at their recent pace."""
        now, month, first = clock.now(), starts(zone)[1], db.first(calls)
        used_for = min(_PACE, max(timedelta(days=1), now - first.created_at)) if first else _PACE
        left = (month + timedelta(days=31)).replace(day=1) - now
        return self._own(db, month) + self._own(db, now - _PACE) * float(left / used_for)

    @reads
    def spent(self, db: Rows, zone: ZoneInfo | None = None) -> tuple[float, float]:
        """By this user, today and this month: in that zone, or else as the caps count them."""
        day, month = (self._own(db, start) for start in starts(zone or self.caps.zone))
        return day, month

    @reads
    def by_day(self, db: Rows, since: datetime) -> dict[date, float]:
        """The days are those of the zone that `since` is in."""
        days: dict[date, float] = defaultdict(float)
        query = sa.select(calls.c.created_at, calls.c.cost).where(self._own_since(since))
        for moment, cost in db.connection.execute(query):
            days[moment.astimezone(since.tzinfo).date()] += cost
        return dict(days)

    @reads
    def cap_usage(self, db: Rows) -> list[CapUsage]:
        return self._visible_caps(db)

    @writes
    def new_warnings(self, db: Rows) -> list[CapUsage]:
        """The caps that are nearly used up. Each is returned once in its day or month."""
        told = db.first(users).cap_warnings or {}
        near = [s for s in self._visible_caps(db) if s.spent >= WARNING_SHARE * s.cap > 0]
        if new := [s for s in near if told.get(s.name) != f"{s.since} {s.cap}"]:
            db.change(users, cap_warnings=told | {s.name: f"{s.since} {s.cap}" for s in new})
        return new

    @reads
    def by_purpose(self, db: Rows, since: datetime, until: datetime | None = None) -> list[Line]:
        """The most expensive first."""
        sums = [sa.func.sum(calls.c[name]) for name in ("cost", *_COUNTS)]
        query = sa.select(calls.c.purpose, sa.func.count(), *sums).group_by(calls.c.purpose)
        query = query.where(self._own_since(since))
        lines = [
            Line(purpose, count, Usage(int(sent), int(read), int(written), int(output)), cost)
            for purpose, count, cost, sent, read, written, output in db.connection.execute(
                query.where(calls.c.created_at < until) if until else query
            )
        ]
        return sorted(lines, key=lambda line: -line.cost)

    @reads
    def by_routine(self, db: Rows) -> dict[int, float]:
        """What each has cost since it was made."""
        query = sa.select(calls.c.routine_id, sa.func.sum(calls.c.cost)).group_by(calls.c.routine_id)
        query = query.where(calls.c.user_id == self.user, calls.c.routine_id.is_not(None))
        return {number: cost for number, cost in db.connection.execute(query) if number}

    def _visible_caps(self, db: Rows) -> list[CapUsage]:
        """Only the owner sees the shared caps, which show what others spend."""
        return [s for s in self._all_caps(db) if self.user == OWNER or s.name.startswith("own")]

    def _all_caps(self, db: Rows) -> Iterator[CapUsage]:
        caps, (day, month) = self.caps, self.caps.starts()
        for name, cap, start in (("monthly", caps.monthly, month), ("daily", caps.daily, day)):
            query = sa.select(sa.func.sum(calls.c.cost)).where(_since(start))
            yield CapUsage(name, cap, db.connection.scalar(query) or 0, start.date())
        for name, cap, start in (
            ("own_monthly", caps.own_monthly, month),
            ("own_daily", caps.own_daily, day),
        ):
            if cap < math.inf:
                yield CapUsage(name, cap, self._own(db, start), start.date())

    def _own(self, db: Rows, since: datetime) -> float:
        return db.connection.scalar(sa.select(sa.func.sum(calls.c.cost)).where(self._own_since(since))) or 0

    def _own_since(self, start: datetime) -> Condition:
        """With `+ 0` the index of time is used, and not the user's, which holds all their years."""
        return sa.and_(calls.c.user_id + 0 == self.user, _since(start))
