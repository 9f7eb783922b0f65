"""What a channel or a background job is given in place of the whole application."""

from collections.abc import Callable
from contextlib import aclosing
from dataclasses import dataclass

from assistant.settings import Settings
from assistant.user.incoming import Incoming, Respond
from assistant.user.services import Notify, OpenUser, UserServices
from core.events import SILENT, Event, Reporter
from core.transcript import Transcript
from memory.accounts.access import Access
from memory.sql.database import OWNER, Database

Emit = Callable[[Event], None]


@dataclass(frozen=True)
class Backend:
    settings: Settings
    database: Database
    open_user: OpenUser
    respond: Respond
    notify: Notify

    def reporter(self, user: UserServices, emit: Emit = SILENT.emit) -> Reporter:
        """In the user's language."""
        return Reporter(user.language or self.settings.language, emit)

    async def take_turn(self, incoming: Incoming, user: int, emit: Emit = SILENT.emit) -> Transcript:
        """Passes on each event as it comes. Cancelling this cancels the turn."""
        transcript = Transcript()
        async with aclosing(self.respond(incoming, user)) as events:
            async for event in events:
                transcript.add(event)
                emit(event)
        return transcript

    async def has_telegram(self, user: int) -> bool:
        accounts = await Access(self.database, "telegram", self.settings.telegram_users).accounts()
        return any(account.user == user for account in accounts)

    async def admitted(self, user: int | None) -> int | None:
        """The holder of a web session or a token, unless they have since been removed from the bot."""
        return user if user == OWNER or (user and await self.has_telegram(user)) else None
