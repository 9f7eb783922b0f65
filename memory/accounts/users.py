"""Users, and the channel accounts that belong to them."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo

import sqlalchemy as sa

from core import clock
from core.errors import Problem
from core.quiet_hours import QuietHours
from core.texts import Language
from memory.sql.database import OWNER, Database
from memory.sql.schema import identities, journal_entries, messages, users
from memory.sql.store import Rows, Store, reads, writes


@dataclass(frozen=True)
class Preferences:
    language: Language | None
    private: bool
    zone: ZoneInfo | None
    earlier_zones: list[tuple[datetime, ZoneInfo]]
    language_chosen: bool
    quiet_hours: QuietHours
    entry_in_brief: bool  # an old one, from this day
    zone_asked: bool  # so their next message may be the answer


class Profile(Store):
    @reads
    def get(self, db: Rows) -> Preferences:
        row = db.first(users)
        if row is None:
            raise Problem("no_such_user", user=self.user)
        zone = ZoneInfo(row.timezone) if row.timezone else None
        earlier = [(datetime.fromisoformat(until), ZoneInfo(key)) for until, key in row.earlier_zones or ()]
        quiet = QuietHours.parse(row.quiet_hours) if row.quiet_hours else QuietHours()
        return Preferences(
            row.language,
            row.private,
            zone,
            earlier,
            bool(row.language_chosen),
            quiet,
            bool(row.entry_in_brief),
            row.welcome == "asked",
        )

    @reads
    def is_new(self, db: Rows, said: int = 0) -> bool:
        """Never greeted, and with no more than `said` messages or entries. An import does not count."""
        if db.first(users).welcome or db.first(identities, identities.c.welcome != "due"):
            return False
        typed = db.find(messages, messages.c.origin == "typed", messages.c.role == "user", limit=said + 1)
        return max(len(typed), len(db.find(journal_entries, limit=said + 1))) <= said

    @writes
    def set_welcomed(self, db: Rows, zone_asked: bool) -> None:
        db.change(users, welcome="asked" if zone_asked else "done")

    @writes
    def set_language(self, db: Rows, language: Language, chosen: bool = False) -> None:
        db.change(users, language=language, language_chosen=chosen)

    @writes
    def set_zone(self, db: Rows, zone: ZoneInfo, before: ZoneInfo | None = None) -> bool:
        """Returns whether the past keeps the zone `before`. Without that, the new one holds for all time."""
        row, now = db.first(users), clock.now()
        # A server's UTC, or a default that a new user corrects, was never their zone.
        is_guess = not row.timezone and (
            str(before) in ("UTC", "Etc/UTC") or now - row.created_at < timedelta(days=1)
        )
        moved = [[now.isoformat(), before.key]] if before and before.key != zone.key and not is_guess else []
        db.change(
            users, timezone=zone.key, earlier_zones=[*(row.earlier_zones or ()), *moved] if before else None
        )
        return bool(moved)

    @reads
    def offered_zones(self, db: Rows) -> list[ZoneInfo]:
        """Browsers' zones that are not to be offered again. None counts until the user has chosen a zone."""
        row = db.first(users)
        return [ZoneInfo(key) for key in row.offered_zones or ()] if row.timezone else []

    @writes
    def add_offered_zone(self, db: Rows, zone: ZoneInfo) -> None:
        db.change(users, offered_zones=sorted({*(db.first(users).offered_zones or ()), zone.key}))

    @writes
    def set_private(self, db: Rows, private: bool) -> None:
        db.change(users, private=private)

    @writes
    def set_quiet_hours(self, db: Rows, hours: QuietHours) -> None:
        db.change(users, quiet_hours=str(hours))

    @writes
    def set_entry_in_brief(self, db: Rows, wanted: bool) -> None:
        db.change(users, entry_in_brief=wanted)


def zone_of(database: Database, user: int) -> ZoneInfo | None:
    names = database.values(sa.select(users.c.timezone).where(users.c.id == user))
    return ZoneInfo(names[0]) if any(names) else None


def all_users(database: Database) -> list[int]:
    """Every user but those whom the owner has removed, for whom nothing more is done or paid."""
    removed = sa.select(identities.c.user_id).where(
        identities.c.access == "removed", identities.c.user_id != OWNER
    )
    return database.values(sa.select(users.c.id).where(users.c.id.not_in(removed)))


def add_user(connection: sa.Connection) -> int:
    added = connection.execute(users.insert().values(created_at=clock.now()))
    assert added.inserted_primary_key
    return int(added.inserted_primary_key[0])


def known_accounts(connection: sa.Connection, channel: str) -> dict[str, Any]:
    query = sa.select(identities).where(identities.c.channel == channel).order_by(identities.c.id)
    return {row.external_id: row for row in connection.execute(query)}


def link_accounts(database: Database, channel: str, listed: list[str]) -> dict[str, int]:
    """The user behind each account that is listed or was invited. The first listed is the owner's."""
    with database.transaction(write=True) as connection:
        # Workers that start together take turns.
        connection.execute(sa.select(users.c.id).where(users.c.id == OWNER).with_for_update()).all()
        known = known_accounts(connection, channel)
        allowed = {
            account: row.user_id
            for account, row in known.items()
            if account in listed or row.access == "invited"
        }
        # Reordering the list, or listing a friend after pairing, must never hand over the owner's diary.
        if listed and allowed.get(listed[0]) != OWNER and (OWNER in allowed.values() or listed[0] in known):
            raise Problem("owner_changed", account=listed[0])
        for account in listed:
            if account not in known:
                allowed[account] = OWNER if account == listed[0] else add_user(connection)
                Rows(connection, allowed[account]).add(identities, channel=channel, external_id=account)
            elif allowed[account] == OWNER and account != listed[0]:
                raise Problem("owner_changed", account=listed[0])
            elif known[account].access == "removed":
                Rows(connection, allowed[account]).change(
                    identities, identities.c.id == known[account].id, access="listed"
                )
        return allowed
