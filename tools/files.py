"""A user's working files: the documents and tables that they sent, and the charts made for them."""

import re
import shutil
import time
import unicodedata
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from core.texts import Problem

MADE_DAYS = 30  # for charts and the like, which can be made again
_UNSAFE = re.compile(r'[\x00-\x1f\x7f/\\:*?"<>|\[\]\ud800-\udfff]')


def safe_name(name: str) -> str:
    """A name chosen by someone else, made fit to be one file's name on any system."""
    name = unicodedata.normalize("NFC", name)  # macOS writes «й» as two characters, and a model as one
    path = Path(_UNSAFE.sub("_", name).strip(" .") or "file")
    suffix = "".join(path.suffixes[-2:]) if path.name.lower().endswith(".fb2.zip") else path.suffix[:12]
    return path.name.removesuffix(suffix)[:50] + suffix


def save_new(folder: Path, name: str, data: bytes) -> Path:
    """Never replaces a different file, and never keeps the same one twice."""
    name = safe_name(name)
    stem, dot, suffixes = name.partition(".")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        path, number = folder / name, 1
        while path.exists() and path.read_bytes() != data:
            number += 1
            path = folder / f"{stem} ({number}){dot}{suffixes}"
        draft = path.with_name(f".{path.name}.part")
        draft.write_bytes(data)
        return draft.replace(path)
    except OSError as error:
        raise Problem("bad_file", path=name, reason=error.strerror) from error


def delete(path: Path) -> None:
    try:
        path.unlink(missing_ok=True)
    except OSError as error:
        raise Problem("bad_file", path=path, reason=error.strerror) from error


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
        return list(self._dated("sent"))

    def made(self) -> list[Path]:
        """Newest first."""
        return list(self._dated("made"))

    def names(self) -> list[str]:
        """Of the files that the user sent, newest first."""
        return [path.name for path in self.sent()]

    def find(self, name: str) -> Path:
        names = self.names()
        found = [n for n in names if n == name] or [n for n in names if n.casefold() == name.casefold()]
        found = found or [n for n in names if Path(n).stem.casefold() == name.casefold()]
        if not found:
            raise Problem("file_unknown", name=name[:80])
        return self.folder / "sent" / found[0]

    def clear(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)

    def _dated(self, kind: str, pattern: str = "[!.]*") -> dict[Path, float]:
        changed = {}
        for path in (self.folder / kind).glob(pattern):
            with suppress(FileNotFoundError):  # another thread has renamed or deleted it
                changed[path] = path.stat().st_mtime
        return dict(sorted(changed.items(), key=lambda item: item[1], reverse=True))

    def _save(self, kind: str, name: str, data: bytes) -> Path:
        for path, changed in self._dated("made", "*").items():
            if time.time() - changed > MADE_DAYS * 86400:
                delete(path)
        return save_new(self.folder / kind, name, data)
