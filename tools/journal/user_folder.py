"""A journal in the user's own folder: a file that they sent, or whatever the owner put or linked there."""

import hashlib
import shutil
import tempfile
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from datetime import tzinfo
from pathlib import Path

from core import clock
from core.errors import Problem, file_errors
from core.periods import Period
from memory.queues.confirmations import LIFETIME
from tools.files import delete, save_new
from tools.journal.entries import JournalCount, JournalResult, Source, SourceStamp
from tools.journal.options import JournalOptions

SENT_JOURNAL = "sent-journal"
# These begin the names of the other files there, which /forget, exports and backups thus reach too.
# No name that a user gives has brackets.
_WAITING, _PREVIOUS = "[waiting] ", "[previous] "


def name_as_sent(path: Path) -> str:
    return path.name.rpartition("] ")[2]


@dataclass(frozen=True)
class UserFolderSource:
    """Its methods block."""

    folder: Path
    options: JournalOptions
    zone: tzinfo
    outline: Path | None = None

    def read(self, period: Period) -> JournalResult:
        if path := self.path():
            return self._source(path).read(period)
        self._drop_outline()  # /forget may have just removed the journal
        return JournalResult([])

    def count(self) -> JournalCount:
        return self._source(path).count() if (path := self.path()) else JournalCount(Counter())

    def stamp(self) -> SourceStamp | None:
        return self._source(path).stamp() if (path := self.path()) else SourceStamp("none", 0)

    def path(self) -> Path | None:
        placed = [path for path in self.folder.glob("journal*") if path.stem == "journal"]
        return found[-1] if (found := self._sent() or placed) else None

    def previous(self) -> Path | None:
        """The file that the present one replaced."""
        return next(iter(self._sent(_PREVIOUS)), None)

    def hold(self, name: str, data: bytes) -> JournalCount:
        """Keep a file until `connect`, if it proves to be a journal."""
        self.folder.mkdir(parents=True, exist_ok=True)
        with file_errors(name), tempfile.TemporaryDirectory(dir=self.folder) as trial:
            path = save_new(Path(trial), name, data)
            if not (count := self._source(path).count()).days:
                raise Problem("myjournal_no_entries", name=name)
            self.discard()
            (self.folder / SENT_JOURNAL).mkdir(exist_ok=True)
            path.replace(self.folder / SENT_JOURNAL / (_WAITING + path.name))
        return count

    def held(self) -> str:
        """A hash of the file that waits, or nothing."""
        return "".join(hashlib.sha256(path.read_bytes()).hexdigest() for path in self._sent(_WAITING))

    def discard(self) -> None:
        for path in self._sent(_WAITING):
            delete(path)

    def connect(self) -> None:
        """Make the held file the journal. The file that it replaces is kept, and any older one deleted."""
        self._bring_in(_WAITING)

    def go_back(self) -> None:
        """The previous file and the present one change places."""
        self._bring_in(_PREVIOUS)

    def _bring_in(self, label: str) -> None:
        """In an order in which a kill leaves one of the two connected, and loses neither."""
        coming, present = self._sent(label)[0], self._sent()
        target = coming.with_name(name_as_sent(coming))
        with file_errors(target.name):
            kept = [path.with_name(_PREVIOUS + path.name) for path in present[-1:]]
            if kept == [coming]:  # they have one name
                coming = coming.replace(coming.with_name(_PREVIOUS + coming.name))
            for copy in kept:
                shutil.copy2(present[-1], copy)
            coming.touch()
            coming.replace(target)
            for path in {*present, *self._sent(_PREVIOUS)} - {target, *kept}:
                path.unlink()

    def _sent(self, label: str = "") -> list[Path]:
        """Oldest first. A file that has waited in vain for its yes is deleted."""
        changed = {}
        for path in (self.folder / SENT_JOURNAL).glob("[!.]*"):
            with suppress(FileNotFoundError):  # another thread has renamed it
                changed[path] = path.stat().st_mtime
        stale = clock.surely_ago(2 * LIFETIME).timestamp()
        for path in [path for path in changed if path.name.startswith(_WAITING) and changed[path] < stale]:
            delete(path)
            del changed[path]
        found = (p for p in changed if (p.name.startswith(label) if label else not p.name.startswith("[")))
        return sorted(found, key=changed.__getitem__)

    def remove(self) -> bool:
        """False when no file had been sent."""
        sent = self.folder / SENT_JOURNAL
        try:
            shutil.rmtree(sent)
            self._drop_outline()
        except FileNotFoundError:
            return False
        except OSError as error:
            raise Problem("bad_file", path=sent.name, reason=error.strerror) from error
        return True

    def _drop_outline(self) -> None:
        if self.outline and self.outline.exists():
            self.outline.unlink(missing_ok=True)

    def _source(self, path: Path) -> Source:
        from tools.journal.sources import open_source

        return open_source(str(path), self.options, self.zone, self.outline)
