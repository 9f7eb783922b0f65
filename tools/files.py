"""A user's working files: the documents and tables that they sent, and the charts made for them."""

import filecmp
import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from difflib import get_close_matches
from pathlib import Path

from core import clock
from core.errors import Problem, file_errors
from core.texts import Language, say
from core.unicode import normalize

MADE_DAYS = 30  # for charts and the like, which can be made again
_DRAFT_SECONDS = 60  # a half-written file that is older than this was abandoned
_SIMILAR = 8
_UNSAFE = re.compile(r'[\x00-\x1f\x7f/\\:*?"<>|\[\]\ud800-\udfff]')


def safe_name(name: str) -> str:
    """A name chosen by someone else, made fit to be one file's name on any system."""
    name = normalize("NFC", name)  # macOS writes «й» as two characters, and a model as one
    path = Path(_UNSAFE.sub("_", name).strip(" .") or "file")
    suffix = "".join(path.suffixes[-2:]) if path.name.lower().endswith(".fb2.zip") else path.suffix[:12]
    return path.name.removesuffix(suffix)[:50] + suffix


def save_new(folder: Path, name: str, data: bytes) -> Path:
    """Never replaces a different file, and never keeps the same one twice."""
    name = safe_name(name)
    stem, dot, suffixes = name.partition(".")
    with file_errors(name):
        folder.mkdir(parents=True, exist_ok=True)
        path, number = folder / name, 1
        while path.exists() and path.read_bytes() != data:
            number += 1
            path = folder / f"{stem} ({number}){dot}{suffixes}"
        draft = path.with_name(f".{path.name}.part")
        try:
            draft.write_bytes(data)
            return draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)  # on a full disk, it would take the last of the room


def delete(path: Path) -> None:
    with file_errors(path):
        path.unlink(missing_ok=True)


def clear_drafts(folder: Path) -> None:
    """Delete the half-written files that a kill left in the middle of `save_new`."""
    _expire(folder, ".*.part", _DRAFT_SECONDS)


def size_text(size: int, language: Language = "en") -> str:
    if size >= 2**20:
        return say("size_megabytes", language, size=size / 2**20)
    return say("size_kilobytes", language, size=max(1, round(size / 1024)))


@dataclass(frozen=True)
class SentFile:
    name: str
    size: int
    time: datetime

    @classmethod
    def at(cls, path: Path) -> "SentFile":
        status = path.stat()
        return cls(path.name, status.st_size, datetime.fromtimestamp(status.st_mtime, UTC))


@dataclass(frozen=True)
class Files:
    """What the user sent is kept until they remove it. Its methods block."""

    folder: Path

    def receive(self, name: str, data: bytes) -> Path:
        return self._save("sent", name, data)

    def produce(self, name: str, data: bytes) -> Path:
        return self._save("made", name, data)

    def sent(self) -> list[Path]:
        """Newest first."""
        return self._paths("sent")

    def made(self) -> list[Path]:
        """Newest first."""
        return self._paths("made")

    def names(self) -> list[str]:
        """Of the files that the user sent, newest first."""
        return [path.name for path in self.sent()]

    def listing(self, part: str = "") -> list[SentFile]:
        """The sent files with this text in their names, newest first."""
        found = []
        for path in self.sent():
            with suppress(FileNotFoundError):
                found += [SentFile.at(path)] if _folded(part) in _folded(path.name) else []
        return found

    def find(self, name: str) -> Path:
        """The helper is told of the newest files only, so a near miss names those that it may mean."""
        names, folded = self.names(), _folded(name)
        found = [n for n in names if n == name] or [n for n in names if _folded(n) == folded]
        if found := found or [n for n in names if _folded(Path(n).stem) == folded]:
            return self.folder / "sent" / found[0]
        similar = [n for n in names if folded in _folded(n)] or get_close_matches(name[:80], names, _SIMILAR)
        if similar:
            raise Problem("file_unknown_similar", name=name[:80], names=" | ".join(similar[:_SIMILAR]))
        raise Problem("file_unknown", name=name[:80])

    def remove(self, name: str) -> None:
        """By its exact name. The copy of a transcript that was handed to the user goes too."""
        if name not in self.names():
            raise Problem("file_unknown", name=name)
        path = self.folder / "sent" / name
        with suppress(FileNotFoundError):
            for copy in [made for made in self.made() if filecmp.cmp(made, path, shallow=False)]:
                delete(copy)
        delete(path)

    def _paths(self, kind: str) -> list[Path]:
        clear_drafts(self.folder / kind)
        changed = _times(self.folder / kind, "[!.]*")
        return sorted(changed, key=changed.__getitem__, reverse=True)

    def _save(self, kind: str, name: str, data: bytes) -> Path:
        _expire(self.folder / "made", "*", MADE_DAYS * 86400)
        return save_new(self.folder / kind, name, data)


def _folded(name: str) -> str:
    return normalize("NFC", name).casefold()


def _times(folder: Path, pattern: str) -> dict[Path, float]:
    changed = {}
    for path in folder.glob(pattern):
        with suppress(FileNotFoundError):  # another thread has renamed or deleted it
            changed[path] = path.stat().st_mtime
    return changed


def _expire(folder: Path, pattern: str, seconds: float) -> None:
    oldest = clock.surely_ago(timedelta(seconds=seconds)).timestamp()
    for path, changed in _times(folder, pattern).items():
        if changed < oldest:
            delete(path)
