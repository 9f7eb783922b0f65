"""Takes what a user has forgotten out of the automatic backups. All of it blocks."""

import filecmp
from collections.abc import Callable, Container, Iterable
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path

from assistant.backups import automatic, tarball
from assistant.backups.create import explained
from assistant.backups.forget_files import FilePlan, FileSearch, kept_files
from assistant.backups.restore import open_copy
from assistant.settings import Settings
from core.errors import Problem
from memory.backup.reapply_forget import book_paths, forget_in_backup, forgotten_files, is_same_user
from memory.forget.erase import file_mark
from memory.forget.items import ForgetItem
from memory.forget.plan import Matches
from memory.sql.database import FILE, OWNER, Database, revisions
from memory.sql.store import Rows
from tools.journal.user_folder import name_as_sent
from tools.library.folder import SENT


@dataclass
class Cleaned:
    holding: int = 0  # backups that held something
    failures: list[Problem] = field(default_factory=list)
    items: dict[tuple[str, int], ForgetItem] = field(default_factory=dict)  # by table and id
    books: dict[int, str] = field(default_factory=dict)  # their file names, by number
    # By their paths in the data folder. True when a file goes whole, and not only some sentences.
    files: dict[Path, bool] = field(default_factory=dict)
    unread: dict[Path, Problem] = field(default_factory=dict)

    def beyond(self, items: Iterable[ForgetItem], files: Container[Path], books: Container[int]) -> "Cleaned":
        """What only the backups hold."""
        live = {(item.table, item.row.id) for item in items}
        return replace(
            self,
            items={key: item for key, item in self.items.items() if key not in live},
            files={path: whole for path, whole in self.files.items() if path not in files},
            books={number: name for number, name in self.books.items() if number not in books},
        )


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
                        cleaned.holding += self._clean(backup, scratch, rewrite, cleaned)
                except Problem as problem:
                    cleaned.failures.append(problem)
        return cleaned

    def _clean(self, backup: Path, scratch: Path, rewrite: bool, cleaned: Cleaned) -> bool:
        made, names = tarball.unpack(backup, scratch)
        with closing(open_copy(scratch, backup)) as copy:
            with self.database.transaction(write=False) as here, copy.transaction(write=True) as there:
                live, old = Rows(here, self.user), Rows(there, self.user)
                if not is_same_user(live, old):
                    return False
                before, marks = book_paths(old), forgotten_files(live, old)
                count, items = forget_in_backup(live, old, self.matches)
                gone = {n: before[n].removeprefix(SENT) for n in before.keys() - book_paths(old).keys()}
            cleaned.items |= {(item.table, item.row.id): item for item in items}
            cleaned.books |= gone
            count += self._clean_files(scratch, marks, set(gone.values()), cleaned)
            if not (count and rewrite):
                return bool(count)
            copy.scrub()
        tarball.pack(backup, revisions()[-1], made, {name: scratch / name for name in (FILE, *names)})
        return True

    def _clean_files(self, scratch: Path, marks: set[int], books_gone: set[str], cleaned: Cleaned) -> int:
        """A file that is the same in the data folder has been dealt with there."""

        def live(path: Path) -> Path:
            return self.settings.home / path.relative_to(scratch)

        def differs(path: Path) -> bool:
            return not (live(path).exists() and filecmp.cmp(live(path), path, shallow=False))

        folder = scratch / "users" / str(self.user)
        libraries = [folder / "books", *([scratch / "books"] if self.user == OWNER else [])]
        book_files = {library / name for library in libraries for name in books_gone}
        if self.search:
            plan = self.search.plan(filter(differs, [*kept_files(folder), *folder.glob("books/[!.]*")]))
            plan.deleted += plan.whole_only
        else:
            plan = FilePlan(
                {}, [p for p in kept_files(folder) if self.matches.file_name in (p.name, name_as_sent(p))]
            )
        plan.carry_out()
        for path in {path for top in (folder, *libraries) for path in top.rglob("*") if path.is_file()}:
            if differs(path) and (path in book_files or file_mark(path.read_bytes()) in marks):
                path.unlink()
                plan.deleted.append(path)
        cleaned.files |= {
            live(path): path in plan.deleted for path in plan.changing if path not in book_files
        }
        cleaned.unread |= {live(path): why for path, why in plan.unread.items() if path.exists()}
        return len(plan.changing)
