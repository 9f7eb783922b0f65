"""One user's memory, all layers together."""

from zoneinfo import ZoneInfo

from memory.actions import Actions
from memory.announcements import Announcements
from memory.archive import Archive
from memory.conversations import Conversations
from memory.database import Database
from memory.facts import Facts
from memory.forget.erase import Forgetting
from memory.importing import Imports
from memory.jobs import Jobs
from memory.notes import Notes
from memory.recall import Recall
from memory.search.index import Connection, Index
from memory.summaries import Summaries
from memory.traces import Traces
from memory.users import Profile
from memory.working import Cache, Working


class Memory:
    def __init__(
        self, database: Database, user: int, cache: Cache, index: Connection, zone: ZoneInfo
    ) -> None:
        self.database = database
        self.user = user
        self.zone = zone
        self.profile = Profile(database, user)
        self.working = Working(database, user, cache)
        self.facts = Facts(database, user)
        self.archive = Archive(database, user)
        self.notes = Notes(database, user)
        self.index = Index(database, user, index)
        self.recall = Recall(self.index, self.archive, self.facts, zone)
        self.conversations = Conversations(database, user)
        self.forgetting = Forgetting(database, user)
        self.imports = Imports(database, user)
        self.jobs = Jobs(database, user)
        self.actions = Actions(database, user)
        self.summaries = Summaries(database, user)
        self.traces = Traces(database, user)
        self.announcements = Announcements(database, user)

    def move_to(self, zone: ZoneInfo) -> None:
        self.zone = zone
        self.recall = Recall(self.index, self.archive, self.facts, zone)
