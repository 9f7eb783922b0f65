"""Takes what a user has forgotten out of the automatic backups. All of it blocks."""

import filecmp
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

from assistant.backups import automatic, tarball
from assistant.backups.create import explained
from assistant.backups.forget_files import FileSearch, kept_files
from assistant.backups.restore import open_copy
from assistant.settings import Settings
from core.errors import Problem
from memory.backup.reapply_forget import book_paths, forget_in_backup, forgotten_files, is_same_user
from memory.forget.erase import file_mark
from memory.forget.plan import Matches
from memory.sql.database import FILE, OWNER, Database, revisions
from memory.sql.store import Rows
from tools.library.folder import SENT


@dataclass
class Cleaned:
    holding: int = 0  # backups that held something
    failures: list[Problem] = field(default_factory=list)


@dataclass(frozen=True)
class BackupCleaner:
    settings: Settings
    database: Database
    user: int
    matches: Matches
    search: FileSearch | None

    def run(self, rewrite: bool, progress: Callable[[int, int], None]) -> Cleaned:
        cleaned = Cleaned()
        tarball.clear_scratch(self.settings.home, self.settings.backup_folder)
        with automatic.backup_lock(self.settings):  # a backup that is being made may hold the text too
            backups = automatic.found(self.settings, self.database, "*")
            for number, backup in enumerate(backups, 1):
                progress(number, len(backups))
                try:
                    with explained(backup), tarball.scratch_in(self.settings.home) as scratch:
                        cleaned.holding += self._clean(backup, scratch, rewrite)
                except Problem as problem:
                    cleaned.failures.append(problem)
        return cleaned

    def _clean(self, backup: Path, scratch: Path, rewrite: bool) -> bool:
        made, names = tarball.unpack(backup, scratch)
        with closing(open_copy(scratch, backup)) as copy:
            with self.database.transaction(write=False) as here, copy.transaction(write=True) as there:
                live, old = Rows(here, self.user), Rows(there, self.user)
                if not is_same_user(live, old):
                    return False
                before = _book_names(old)
                count = forget_in_backup(live, old, self.matches)
                gone = before - _book_names(old)
                marks = forgotten_files(live)
            count += self._clean_files(scratch, marks, gone)
            if not (count and rewrite):
                return bool(count)
            copy.scrub()
        tarball.pack(backup, revisions()[-1], made, {name: scratch / name for name in (FILE, *names)})
        return True

    def _clean_files(self, scratch: Path, marks: set[int], books_gone: set[str]) -> int:
        """A file that is the same in the data folder has been dealt with there."""

        def differs(path: Path) -> bool:
            live = self.settings.home / path.relative_to(scratch)
            return not (live.exists() and filecmp.cmp(live, path, shallow=False))

        folder, count = scratch / "users" / str(self.user), 0
        if self.search:
            plan = self.search.plan(filter(differs, kept_files(folder)))
            plan.deleted += plan.whole_only
            count += len(plan.carry_out())
        libraries = [folder / "books", *([scratch / "books"] if self.user == OWNER else [])]
        book_files = {library / name for library in libraries for name in books_gone}
        for path in {path for top in (folder, *libraries) for path in top.rglob("*") if path.is_file()}:
            if differs(path) and (path in book_files or file_mark(path.read_bytes()) in marks):
                path.unlink()
                count += 1
        return count


def _book_names(db: Rows) -> set[str]:
    return {path.removeprefix(SENT) for path in book_paths(db)}
