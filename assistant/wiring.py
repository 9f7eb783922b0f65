"""Builds the stores and services that the settings ask for. This is the only place that does."""

import asyncio
import hashlib
from collections.abc import AsyncGenerator, Sequence
from contextlib import suppress
from pathlib import Path

from assistant import dispatch, models
from assistant.backups.automatic import make_home, open_database
from assistant.settings import Settings
from assistant.turn.prompt import read_persona
from assistant.user.backend import Backend
from assistant.user.incoming import Incoming
from assistant.user.services import UserServices
from core.errors import file_errors
from core.events import Event
from core.prices import load_prices
from memory.accounts.users import zone_of
from memory.layers import Memory
from memory.search.index import Connection
from memory.search.ipc import SharedSearcher
from memory.search.pieces import INDEX_VERSION, Searcher
from memory.spending.ledger import Caps, Ledger
from memory.sql.database import OWNER
from memory.working import Cache
from memory.working.local import LocalCache
from tools.files import Files
from tools.journal.builtin import BuiltinJournal, drop_old_changes, pin_entry_times
from tools.journal.entries import Source
from tools.journal.estimates import Estimates
from tools.journal.journal import Journal
from tools.journal.options import JournalOptions
from tools.journal.search import JournalSearch
from tools.journal.user_folder import UserFolderSource
from tools.library.catalogue import Catalogue
from tools.library.folder import Folders
from tools.library.library import Library
from tools.mcp.servers import Servers
from tools.planner.calendar import Calendar
from tools.web import PERPLEXITY, DuckDuckGo, Perplexity, Web


class Runtime:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._unattended = False
        self.models = models.choose(settings)
        make_home(settings)
        with file_errors(f"ZAPISKI_HOME ({settings.home})"):
            self._local_cache = LocalCache(settings.home / "locks")
        read_persona(settings)  # a bad path is better reported now than at the first message
        self.database = open_database(settings)
        pin_entry_times(self.database, settings.timezone)
        drop_old_changes(self.database)
        self._cache = self._open_cache()
        self._index = Connection(self.database, self._open_searcher)
        self.users: dict[int, UserServices] = {}
        self.backend = Backend(settings, self.database, self.open_user, self.respond, self.notify)

    def leave_unattended(self) -> None:
        """From now on nobody waits for background work to end, so it may be slow and cheap."""
        self._unattended = True
        for user in self.users.values():
            user.unattended = True

    def user(self, user: int = OWNER) -> UserServices:
        if user not in self.users:
            settings, database = self.settings, self.database
            memory = Memory(
                database, user, self._cache, self._index, zone_of(database, user) or settings.timezone
            )
            own = () if user == OWNER else (settings.user_daily_cap, settings.user_monthly_cap)
            caps = Caps(settings.daily_cap, settings.monthly_cap, settings.timezone, *own)
            ledger = Ledger(database, user, caps)
            folder = self._folder_of(user)
            sent = folder / "books"
            books = settings.books if user == OWNER else sent
            # A folder elsewhere that is missing may be an unmounted disk, and must not become an empty one.
            if books.is_relative_to(settings.home):
                with suppress(OSError):
                    books.mkdir(parents=True, exist_ok=True)
            library = Library(Folders(books, sent), Catalogue(database, user), memory.index, memory.leases)
            self.users[user] = UserServices(
                memory,
                ledger,
                self._open_journal,
                library,
                self._web(ledger),
                self.models,
                Files(folder / "files"),
                self._calendar(user),
                Servers(database, user, settings.mcp_config or settings.home / "mcp.json"),
                folder,
                settings.timezone,
                self._unattended,
            )
            for worker in self.users[user].workers:
                worker.language = settings.language
        return self.users[user]

    async def open_user(self, user: int) -> UserServices:
        await self.user(user).refresh()
        return self.users[user]

    def respond(self, incoming: Incoming, user: int = OWNER) -> AsyncGenerator[Event, None]:
        return dispatch.reply(self.settings, self.user(user), incoming)

    async def notify(self, user: int, events: Sequence[Event]) -> None:
        await self.user(user).memory.notifications.post(events)
        self.users[user].notified.set()

    def _folder_of(self, user: int) -> Path:
        return self.settings.home / "users" / str(user)

    def _open_journal(self, memory: Memory) -> Journal:
        builtin = BuiltinJournal(self.database, memory.user, memory.zone)
        search = JournalSearch(self.database, memory.user, memory.index)
        return Journal(builtin, self._journal_source(memory), search, Estimates(self.database, memory.user))

    async def close(self) -> None:
        for user in self.users.values():
            for worker in user.workers:
                await worker.stop()
            await user.servers.close()
        if self.models:
            await self.models.main.close()
            await self.models.helper.close()
        await self._cache.close()
        await asyncio.to_thread(self._index.close)
        self.database.close()

    def _journal_source(self, memory: Memory) -> Source:
        settings = self.settings
        outline = settings.home / "outlines" / str(memory.user)
        if memory.user != OWNER or not settings.journal:
            whose = settings.journal_user if memory.user == OWNER else ""
            options = JournalOptions(date_order=settings.journal_date_order, user=whose)
            return UserFolderSource(self._folder_of(memory.user), options, memory.zone_history, outline)
        from tools.journal.sources import open_source

        options = JournalOptions(
            settings.journal_table,
            settings.journal_date_column,
            settings.journal_text_column,
            settings.journal_date_order,
            settings.journal_user,
        )
        return open_source(settings.journal, options, memory.zone_history, outline)

    def _calendar(self, user: int) -> Calendar | None:
        settings = self.settings
        if user != OWNER or not (settings.google_key_file and settings.calendar_id):
            return None
        return Calendar(settings.google_key_file, settings.calendar_id, settings.calendar_api_url)

    def _web(self, ledger: Ledger) -> Web | None:
        if not self.settings.web_search:
            return None
        if key := self.settings.perplexity_api_key:
            price = load_prices(self.settings.home / "models.toml")[PERPLEXITY].per_call
            return Perplexity(self.settings.perplexity_base_url, key, ledger, price)
        return DuckDuckGo()

    def _open_cache(self) -> Cache:
        if not self.settings.redis_url:
            return self._local_cache
        from memory.working.redis import RedisCache

        return RedisCache.at(self.settings.redis_url, self.database.name, self._local_cache)

    def _open_searcher(self) -> Searcher:
        settings = self.settings
        prefix = f"zapiski_{self.database.name}_"
        name = hashlib.sha256(f"{INDEX_VERSION} {settings.embedding_model}".encode()).hexdigest()[:12]

        def open_engine() -> Searcher:
            from memory.search.engine import Engine
            from memory.search.model import EmbeddingModel

            model = EmbeddingModel(settings.embedding_model, settings.model_cache, settings.hf_endpoint)
            if settings.qdrant_url:
                from memory.search.server import ServerVectors

                server = ServerVectors.at(settings.qdrant_url, settings.qdrant_api_key, prefix, name)
                return Engine(model.get, server)
            from memory.search.edge import EdgeVectors

            return Engine(model.get, EdgeVectors(settings.home / "index", prefix + name))

        return (
            open_engine()
            if settings.qdrant_url
            else SharedSearcher(settings.home, prefix + name, open_engine)
        )
