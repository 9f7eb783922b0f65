"""Reads chat histories from other programs, a record at a time."""

import io
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import IO

from core.decoding import decode, encoding_of
from core.errors import Problem
from memory.archive.imports import ImportedMessage
from tools.chat_exports import exports, lines
from tools.chat_exports.state import ImportState

_IN_ARCHIVES = ("result.json", ".jsonl", ".ndjson")
_HEAD = 1 << 20  # bytes that the encoding and the format are told from


def read_history(
    path: Path, reading: ImportState, on_progress: Callable[[float], None]
) -> Iterator[ImportedMessage]:
    """Records that cannot be read are noted in `reading`, and the rest go on."""
    try:
        with ExitStack() as stack:
            for name, open_file, size in _files(path, stack):
                reading.file = name
                with open_file() as file:
                    for record in _records(file, reading):
                        on_progress(file.tell() / max(size, 1))
                        yield record
    except (OSError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise Problem("bad_file", path=path, reason=getattr(error, "strerror", None) or error) from error


def _files(path: Path, stack: ExitStack) -> list[tuple[str, Callable[[], IO[bytes]], int]]:
    files: dict[str, tuple[Callable[[], IO[bytes]], int]]
    if path.is_dir():  # Telegram Desktop exports a folder
        files = {p.name: (partial(_open, p), p.stat().st_size) for p in sorted(path.iterdir()) if p.is_file()}
    else:
        with path.open("rb") as file:
            if file.read(2) != b"PK":
                return [(path.name, partial(_open, path), path.stat().st_size)]
        archive = stack.enter_context(zipfile.ZipFile(path))
        members = [m for m in archive.infolist() if not Path(m.filename).name.startswith(".")]
        files = {member.filename: (partial(archive.open, member), member.file_size) for member in members}
    json_files = [name for name in files if name.lower().endswith(".json")]
    names = [name for name in files if name.lower().endswith(_IN_ARCHIVES)]
    names += [name for name in json_files if Path(name).name.startswith("conversations")]
    if not (names := names or (json_files if len(json_files) == 1 else [])):
        raise Problem("import_unknown", name=path.name)
    return [(name, *files[name]) for name in names]


def _open(path: Path) -> IO[bytes]:
    return path.open("rb")


def _records(file: IO[bytes], reading: ImportState) -> Iterator[ImportedMessage]:
    head = file.read(_HEAD)
    if len(head) == _HEAD:  # half a character at the cut would look like another encoding
        head = head.rstrip(bytes(range(0x80, 0x100)))
    file.seek(0)
    text = io.TextIOWrapper(file, encoding_of(head), errors="replace")
    try:
        read = exports.read if exports.recognise(decode(head)[:4000]) else lines.read
        yield from read(text, reading)
    finally:
        text.detach()
