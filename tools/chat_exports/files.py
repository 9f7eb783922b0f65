"""Finds the chats in what the user named: a file, a folder, a zip, or zips within those."""

import re
import shutil
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path, PurePosixPath
from tempfile import TemporaryFile
from typing import IO
from zipfile import ZipFile, ZipInfo

from core.decoding import decode
from core.errors import Problem
from tools.chat_exports import whatsapp
from tools.readers.zips import ZIP_SIGNATURES, ReadLimits, member_name, open_member, open_zip

_MOST_MEGABYTES = 50_000  # unpacked; a history is streamed, so this bounds time and not memory
_DEEPEST = 2  # zips around a zip, or folders around a file
_MOST_PACKED = 100  # times; a zip hardly shrinks within another, and it is copied to disk to be read
_HEAD = 1 << 14  # bytes in which a file that is not known by its name must show that it is a chat
_KNOWN_NAME = re.compile(r".*(result\.json|\.jsonl|\.ndjson)|conversations.*\.json|messages\d*\.html")
_CONVERSATION = re.compile(r'"chat_messages"\s*:\s*\[|"mapping"\s*:\s*\{')


@dataclass(frozen=True)
class ChatFile:
    path: PurePosixPath  # with the folders and zips that it is in
    size: int
    open: Callable[[], IO[bytes]]
    packed: int = 0  # its size within a zip


def find_chats(path: Path, stack: ExitStack) -> list[ChatFile]:
    """All of them are measured against one budget before any is read. `stack` keeps their zips open."""
    keys = ("import_zip_too_large", "import_zip_password", "import_zip_damaged")
    too_large, encrypted, damaged = (Problem("bad_file", path=path, reason=Problem(key)) for key in keys)
    finder = _Finder(stack, ReadLimits(_MOST_MEGABYTES, too_large, encrypted, damaged))
    if path.is_dir():
        levels = (path.glob("[!.]*/" * depth + "[!.]*") for depth in range(_DEEPEST + 1))
        listings: Iterable[list[ChatFile]] = (
            [_on_disk(one) for one in level if one.is_file()] for level in levels
        )
    elif _head(file := _on_disk(path)).startswith(ZIP_SIGNATURES):
        listings = [finder.members(file)]
    else:
        return [file]
    listings = iter(listings)
    top = next(listings)
    found = next(filter(None, map(finder.chats_among, chain([top], listings))), [])
    if not found and len(found := _ending(top, ".json")) != 1:
        raise Problem("import_unknown", name=path.name)
    for file in found:
        file.open().close()  # so that one with a password is refused before anything is stored
        finder.limits.spend(file.size)
    return found


@dataclass
class _Finder:
    stack: ExitStack
    limits: ReadLimits

    def chats_among(self, files: list[ChatFile], depth: int = 0) -> list[ChatFile]:
        files = sorted(files, key=_in_order)
        if chats := list(filter(_is_chat, files)):
            # What was sent in a Telegram chat is in its folder `files`, and may be someone else's history.
            sent = {chat.path.parent / "files" for chat in chats}
            return [chat for chat in chats if chat.path.parent not in sent]
        zips = _ending(files, ".zip") if depth < _DEEPEST else []
        # OpenAI's privacy portal puts the conversations in one zip, and the user's uploads in another.
        zips = [one for one in zips if one.path.name.lower().startswith("conversations")] or zips
        self.limits.spend(sum(one.size for one in zips if one.packed))
        return [chat for one in zips for chat in self.chats_among(self.members(one), depth + 1)]

    def members(self, file: ChatFile) -> list[ChatFile]:
        if file.packed and file.size > _MOST_PACKED * file.packed + 2**20:
            raise self.limits.too_large
        source = self.stack.enter_context(file.open())
        if file.packed:  # within a zip, every step back would unpack it from the start
            copy = self.stack.enter_context(TemporaryFile())  # noqa: SIM115
            shutil.copyfileobj(source, copy)
            source = copy
        zipped = self.stack.enter_context(open_zip(source, self.limits))
        return [
            ChatFile(
                file.path / member_name(member).replace("\\", "/").lstrip("/"),
                member.file_size,
                partial(self._open_member, zipped, member),
                max(member.compress_size, 1),
            )
            for member in zipped.infolist()
            if not member.is_dir() and not PurePosixPath(member.filename).name.startswith(".")
        ]

    def _open_member(self, zipped: ZipFile, member: ZipInfo) -> IO[bytes]:
        # The budget is spent once on what is chosen, and not each time that it is opened.
        return open_member(zipped, member, replace(self.limits, spent=0))


def _on_disk(path: Path) -> ChatFile:
    return ChatFile(PurePosixPath(path.absolute()), path.stat().st_size, partial(_open, path))


def _open(path: Path) -> IO[bytes]:
    return path.open("rb")


def _head(file: ChatFile) -> bytes:
    with file.open() as opened:
        return opened.read(_HEAD)


def _is_chat(file: ChatFile) -> bool:
    name = file.path.name.lower()
    if _KNOWN_NAME.fullmatch(name):
        return True
    if name.endswith(".json"):
        return bool(_CONVERSATION.search(decode(_head(file))))
    return name.endswith(".txt") and whatsapp.recognise(decode(_head(file)))


def _ending(files: list[ChatFile], suffix: str) -> list[ChatFile]:
    return [file for file in files if file.path.suffix.lower() == suffix]


def _in_order(file: ChatFile) -> tuple[PurePosixPath, int, str]:
    """messages.html, messages2.html, messages10.html."""
    return file.path.parent, len(file.path.name), file.path.name
