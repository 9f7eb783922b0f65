"""Who may write to a channel's bot, and the one-time links that let people in."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Literal

import sqlalchemy as sa

from core import clock
from memory.accounts import secret_hash
from memory.accounts.users import add_user, known_accounts
from memory.sql.database import OWNER, Database
from memory.sql.schema.channels import bots, identities, inbox, invitations, outbox
from memory.sql.store import Rows, Store, reads, writes

PAIRING_DAYS, INVITATION_DAYS = 1, 7
Welcome = Literal["due", "asked", "done"]


@dataclass(frozen=True)
class Account:
    id: str
    user: int
    name: str


class Access(Store):
    """Acts for the owner, and so unlike other stores it sees every user's account."""

    def __init__(self, database: Database, channel: str, listed: Sequence[str]) -> None:
        super().__init__(database, OWNER)
        self._channel = channel
        self._listed = listed

    @reads
    def accounts(self, db: Rows) -> list[Account]:
        return self._allowed(db)

    @writes
    def name_bot(self, db: Rows, name: str) -> None:
        db.connection.execute(bots.delete().where(bots.c.channel == self._channel))
        db.connection.execute(bots.insert().values(channel=self._channel, name=name, created_at=clock.now()))

    @reads
    def bot_name(self, db: Rows) -> str | None:
        name: str | None = db.connection.scalar(sa.select(bots.c.name).where(bots.c.channel == self._channel))
        return name

    @writes
    def invite(self, db: Rows, for_owner: bool = False) -> str:
        """A code that lets one person in."""
        code, now = secrets.token_hex(16), clock.now()
        db.connection.execute(invitations.delete().where(invitations.c.expires_at < now))
        db.connection.execute(
            invitations.insert().values(
                channel=self._channel,
                digest=secret_hash(code),
                for_owner=for_owner,
                created_at=now,
                expires_at=now + timedelta(days=PAIRING_DAYS if for_owner else INVITATION_DAYS),
            )
        )
        return code

    @reads
    def open_invitations(self, db: Rows) -> int:
        return len(db.connection.execute(sa.select(invitations.c.id).where(*self._open(False))).all())

    @writes
    def cancel_invitations(self, db: Rows) -> int:
        return db.connection.execute(invitations.delete().where(*self._open(False))).rowcount

    @writes
    def admit(self, db: Rows, code: str, account: str, name: str) -> Account | None:
        """Use up the invitation code. None if it is unknown, used or expired."""
        query = sa.select(invitations).where(*self._open(), invitations.c.digest == secret_hash(code))
        invitation = db.connection.execute(query).first()
        known = known_accounts(db.connection, self._channel).get(account)
        if invitation is None:
            return None
        if invitation.for_owner:
            if any(each.user == OWNER for each in self._allowed(db)) or (known and known.user_id != OWNER):
                return None
            user, used = OWNER, invitations.c.for_owner.is_(True)
        else:  # a guest gets their memory back, but an account that once was the owner's starts afresh
            user = known.user_id if known and known.user_id != OWNER else add_user(db.connection)
            used = invitations.c.id == invitation.id
        db.connection.execute(invitations.delete().where(invitations.c.channel == self._channel, used))
        if known:
            db.connection.execute(identities.delete().where(identities.c.id == known.id))
        Rows(db.connection, user).add(
            identities, channel=self._channel, external_id=account, name=name, access="invited"
        )
        return Account(account, user, name)

    @writes
    def remove(self, db: Rows, account: Account) -> None:
        """Shut the user out. Their memory stays, but their inbox and outbox are emptied."""
        theirs = Rows(db.connection, account.user)
        theirs.change(identities, identities.c.channel == self._channel, access="removed")
        for table in (inbox, outbox):
            theirs.remove(table, table.c.channel == self._channel)

    @writes
    def remove_unlisted(self, db: Rows) -> None:
        """Only the bot's process calls this: another may have been started without the list."""
        gone = (identities.c.access == "listed", identities.c.external_id.not_in(self._listed))
        db.connection.execute(
            identities.update().where(identities.c.channel == self._channel, *gone).values(access="removed")
        )

    def _open(self, for_owner: bool | None = None) -> list[sa.ColumnElement[bool]]:
        kind = [] if for_owner is None else [invitations.c.for_owner.is_(for_owner)]
        current = [invitations.c.created_at <= clock.horizon(), invitations.c.expires_at >= clock.now()]
        return [invitations.c.channel == self._channel, *current, *kind]

    def _allowed(self, db: Rows) -> list[Account]:
        return [
            Account(account, row.user_id, row.name)
            for account, row in known_accounts(db.connection, self._channel).items()
            if account in self._listed or row.access == "invited"
        ]


class Identity(Store):
    """One user's account on a channel."""

    def __init__(self, database: Database, channel: str, account: Account) -> None:
        super().__init__(database, account.user)
        self._where = (identities.c.channel == channel, identities.c.external_id == account.id)

    @reads
    def welcome(self, db: Rows) -> Welcome:
        stage: Welcome = db.first(identities, *self._where).welcome
        return stage

    @writes
    def set_welcome(self, db: Rows, stage: Welcome) -> None:
        db.change(identities, *self._where, welcome=stage)

    @writes
    def set_name(self, db: Rows, name: str) -> None:
        db.change(identities, *self._where, name=name)
