"""One user's memory, all layers together."""

from zoneinfo import ZoneInfo

from core.zone_history import ZoneHistory
from memory.accounts.users import Profile
from memory.archive.conversations import Conversations
from memory.archive.imports import Imports
from memory.archive.messages import Archive
from memory.chunk_cache import ChunkCache
from memory.events import LifeEvents
from memory.facts import Facts
from memory.followups import FollowUps
from memory.forget.erase import Forgetting
from memory.mining import Mining
from memory.notes import Notes
from memory.occasions import Occasions
from memory.people import KnownPeople
from memory.queues.batches import PendingBatches
from memory.queues.confirmations import Confirmations
from memory.queues.leases import Leases
from memory.queues.notifications import Notifications
from memory.recall.search import Recall
from memory.search.index import Connection, Index
from memory.spending.traces import Traces
from memory.sql.database import Database
from memory.working import Cache, Working


class Memory:
    def __init__(
        self, database: Database, user: int, cache: Cache, index: Connection, zone: ZoneInfo
    ) -> None:
        self.database = database
        self.user = user
        self.zone = zone
        self.zone_history = ZoneHistory(zone)
        self.profile = Profile(database, user)
        self.working = Working(database, user, cache)
        self.facts = Facts(database, user)
        self.events = LifeEvents(database, user)
        self.people = KnownPeople(database, user)
        self.followups = FollowUps(database, user)
        self.occasions = Occasions(database, user)
        self.mining = Mining(database, user)
        self.archive = Archive(database, user)
        self.notes = Notes(database, user)
        self.index = Index(database, user, index)
        self.recall = Recall(self.index, self.archive, self.facts, zone)
        self.conversations = Conversations(database, user)
        self.forgetting = Forgetting(database, user)
        self.imports = Imports(database, user)
        self.pending_batches = PendingBatches(database, user)
        self.leases = Leases(database, user)
        self.confirmations = Confirmations(database, user)
        self.chunk_cache = ChunkCache(database, user)
        self.traces = Traces(database, user)
        self.notifications = Notifications(database, user)

    def move_to(self, history: ZoneHistory) -> None:
        self.zone, self.zone_history = history.present, history
        self.recall = Recall(self.index, self.archive, self.facts, self.zone)
