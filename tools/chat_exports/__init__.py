"""Reads chat histories from other programs, a record at a time."""

import io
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
from tools.readers.zips import ZIP_ERRORS, ZIP_SIGNATURES, ReadLimits, member_name, open_member, open_zip

_IN_ARCHIVES = ("result.json", ".jsonl", ".ndjson")
_MOST_MEGABYTES = 50_000  # unpacked; a history is streamed, so this bounds time and not memory
_HEAD = 1 << 20  # bytes that the encoding and the format are told from


def read_history(
    path: Path, state: ImportState, on_progress: Callable[[float], None]
) -> Iterator[ImportedMessage]:
    """Records that cannot be read are noted in `state` and skipped."""
    try:
        with ExitStack() as stack:
            for name, open_file, size in _files(path, stack):
                state.file = name
                with open_file() as file:
                    for record in _records(file, state):
                        on_progress(file.tell() / max(size, 1))
                        yield record
    except (OSError, RuntimeError, *ZIP_ERRORS) as error:
        raise Problem("bad_file", path=path, reason=getattr(error, "strerror", None) or error) from error


def _files(path: Path, stack: ExitStack) -> list[tuple[str, Callable[[], IO[bytes]], int]]:
    files: dict[str, tuple[Callable[[], IO[bytes]], int]]
    if path.is_dir():  # Telegram Desktop exports a folder
        files = {p.name: (partial(_open, p), p.stat().st_size) for p in sorted(path.iterdir()) if p.is_file()}
    else:
        if not stack.enter_context(_open(path)).read(4).startswith(ZIP_SIGNATURES):
            return [(path.name, partial(_open, path), path.stat().st_size)]
        keys = ("import_zip_too_large", "import_zip_password", "import_zip_damaged")
        too_large, encrypted, damaged = (Problem("bad_file", path=path, reason=Problem(key)) for key in keys)
        limits = ReadLimits(_MOST_MEGABYTES, too_large, encrypted, damaged)
        zipped = stack.enter_context(open_zip(path, limits))
        members = [m for m in zipped.infolist() if not Path(m.filename).name.startswith(".")]
        files = {member_name(m): (partial(open_member, zipped, m, limits), m.file_size) for m in members}
    json_files = [name for name in files if name.lower().endswith(".json")]
    names = [name for name in files if name.lower().endswith(_IN_ARCHIVES)]
    names += [name for name in json_files if Path(name).name.startswith("conversations")]
    if not (names := names or (json_files if len(json_files) == 1 else [])):
        raise Problem("import_unknown", name=path.name)
    return [(name, *files[name]) for name in names]


def _open(path: Path) -> IO[bytes]:
    return path.open("rb")


def _records(file: IO[bytes], state: ImportState) -> Iterator[ImportedMessage]:
    head = file.read(_HEAD)
    file.seek(0)
    text = io.TextIOWrapper(file, encoding_of(head), errors="replace")
    try:
        read = exports.read if exports.recognise(decode(head)[:4000]) else lines.read
        yield from read(text, state)
    finally:
        text.detach()
