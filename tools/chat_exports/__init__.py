"""Reads chat histories from other programs, a record at a time."""

import io
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import groupby
from pathlib import Path
from typing import IO, TextIO

from core.errors import Problem
from memory.archive.imports import ImportedMessage
from tools.chat_exports import exports, lines, telegram_html, whatsapp
from tools.chat_exports.files import ChatFile, find_chats
from tools.chat_exports.state import ImportState
from tools.readers.large_text import encoding_of_file
from tools.readers.zips import ZIP_ERRORS

_FORMAT_HEAD = 4000  # characters that the format is told from


def read_history(
    path: Path, state: ImportState, on_progress: Callable[[float], None]
) -> Iterator[ImportedMessage]:
    """Records that cannot be read are noted in `state` and skipped."""
    try:
        with ExitStack() as stack:
            found = find_chats(path, stack)
            done, total = 0, max(sum(file.size for file in found), 1)
            for _, group in groupby(found, lambda file: file.path.parent):
                files, chat = list(group), None
                for file in files:
                    state.file = file.path.name
                    with _text_of(file) as text:
                        head = text.read(_FORMAT_HEAD).lstrip("\ufeff")
                        text.seek(0)
                        if telegram_html.recognise(head):
                            chat = chat or telegram_html.HtmlChat(_pages(files), state)
                            records = chat.read(text)
                        elif whatsapp.recognise(head):
                            records = whatsapp.read(text, file.path, state)
                        else:
                            records = (exports.read if exports.recognise(head) else lines.read)(text, state)
                        for record in records:
                            on_progress((done + text.buffer.tell()) / total)
                            yield record
                    done += file.size
    except (OSError, RuntimeError, *ZIP_ERRORS) as error:
        raise Problem("bad_file", path=path, reason=getattr(error, "strerror", None) or error) from error


@contextmanager
def _text_of(file: ChatFile) -> Iterator[TextIO]:
    with file.open() as opened:
        yield io.TextIOWrapper(opened, encoding_of_file(opened), errors="replace")


def _pages(files: list[ChatFile]) -> Iterator[IO[str]]:
    """Telegram gives each chat a folder, with a page for every thousand messages."""
    for file in files:
        if len(files) == 1 or file.path.suffix.lower() == ".html":
            with _text_of(file) as text:
                yield text
