"""What /forget does to the files in a user's folder, or in a backup's copy of it. All of it blocks."""

import os
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from zoneinfo import ZoneInfo

from core.errors import Problem
from core.periods import ALL_TIME
from memory.forget.erase import file_mark
from memory.forget.matcher import Cut, TextMatcher
from memory.search.terms import words
from tools import file_text
from tools.files import Files, delete
from tools.journal.entries import Entry
from tools.journal.options import JournalOptions
from tools.journal.user_folder import SENT_JOURNAL
from tools.raw_text import raw_text


@dataclass
class FilePlan:
    cuts: dict[Path, Cut] = field(default_factory=dict)
    deleted: list[Path] = field(default_factory=list)
    whole_only: list[Path] = field(default_factory=list)  # they hold the text, and stay
    unread: dict[Path, Problem] = field(default_factory=dict)

    @property
    def changing(self) -> list[Path]:
        return [*self.cuts, *self.deleted]

    def marks(self) -> list[int]:
        """Of the files as they are before the change."""
        return [file_mark(path.read_bytes()) for path in filter(Path.exists, self.changing)]

    def carry_out(self) -> None:
        for path in filter(Path.exists, self.changing):
            if path in self.deleted:
                delete(path)
                continue
            draft, before = path.with_name(f".{path.name}.part"), path.stat()
            draft.write_bytes(self.cuts[path].kept.encode())
            os.utime(draft, ns=(before.st_atime_ns, before.st_mtime_ns))  # the day it was sent
            draft.replace(path)


def kept_files(folder: Path) -> list[Path]:
    """The sent documents, tables and journal, and the files made for the user."""
    files = Files(folder / "files")
    return [*files.sent(), *(folder / SENT_JOURNAL).glob("[!.]*"), *files.made()]


def entry_text(entry: Entry) -> str:
    return "\n".join([entry.text, *entry.fields.values()])


@dataclass(frozen=True)
class FileSearch:
    matcher: TextMatcher
    options: JournalOptions  # of a journal that was sent
    zone: ZoneInfo

    def plan(self, paths: Iterable[Path]) -> FilePlan:
        plan = FilePlan()
        for path in paths:
            try:
                self._look_at(path, plan)
            except Problem as problem:
                plan.unread[path] = problem
            except FileNotFoundError:  # removed meanwhile
                continue
        return plan

    def _look_at(self, path: Path, plan: FilePlan) -> None:
        is_in = self.matcher.is_in
        if path.parent.name == "made":
            if is_in(path.stem) or is_in(file_text.shown_in(path)):
                plan.deleted.append(path)
        elif is_in(path.name):
            plan.whole_only.append(path)
        elif path.parent.name == "books":  # its passages are searched in the database
            plan.whole_only += [path] if is_in(raw_text(path)) else []
        elif is_in(self._text_of(path)):
            cut = file_text.without(path, self.matcher)
            if cut and (path.parent.name != SENT_JOURNAL or self._reads_alike(path, cut)):
                plan.cuts[path] = cut
            else:
                plan.whole_only.append(path)

    def _text_of(self, path: Path) -> str:
        if path.parent.name == SENT_JOURNAL and path.suffix.lower() not in file_text.TEXT_OR_TABLE:
            return "\n\n".join([*map(entry_text, self._entries(path)), raw_text(path)])
        return file_text.text_of(path)

    def _reads_alike(self, path: Path, cut: Cut) -> bool:
        """A sentence may share its line with a date, without which an entry would join the one before."""
        expected = [(e.day, words(self.matcher.cut(e.text).kept)) for e in self._entries(path)]
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".") as folder:
            trial = Path(folder, path.name)
            trial.write_bytes(cut.kept.encode())
            try:
                found = [(entry.day, words(entry.text)) for entry in self._entries(trial)]
            except Problem:
                return False
        return [each for each in expected if each[1]] == [each for each in found if each[1]]

    def _entries(self, path: Path) -> list[Entry]:
        from tools.journal.sources import open_source  # its readers are not needed at start

        return open_source(str(path), self.options, self.zone).read(ALL_TIME).entries
