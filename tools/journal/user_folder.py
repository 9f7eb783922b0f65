"""A journal in the user's own folder: a file that they sent, or whatever the owner put or linked there."""

import shutil
import tempfile
from collections import Counter
from dataclasses import dataclass
from datetime import tzinfo
from pathlib import Path

from core.errors import Problem
from core.periods import Period
from tools.files import save_new
from tools.journal.entries import JournalCount, JournalResult, Source
from tools.journal.options import JournalOptions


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

    def path(self) -> Path | None:
        sent = sorted((self.folder / "sent-journal").glob("[!.]*"), key=lambda path: path.stat().st_mtime_ns)
        placed = [path for path in self.folder.glob("journal*") if path.stem == "journal"]
        return found[-1] if (found := sent or placed) else None

    def replace(self, name: str, data: bytes) -> None:
        """The earlier file is deleted only once the new one has proved readable."""
        self.folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self.folder) as trial:
            if not self._source(save_new(Path(trial), name, data)).count().days:
                raise Problem("myjournal_no_entries", name=name)
        kept = save_new(self.folder / "sent-journal", name, data)
        for path in set(kept.parent.iterdir()) - {kept}:
            path.unlink()

    def remove(self) -> bool:
        """False when no file had been sent."""
        sent = self.folder / "sent-journal"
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
