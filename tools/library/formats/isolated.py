"""Reads a book in a child process, so that a parser that hangs or crashes takes only itself down."""

import asyncio
import json
import logging
import os
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from core.errors import BookInterrupted, Problem
from tools.library.document import Document, Section
from tools.library.formats import limits
from tools.library.formats.environment import bare_environment

log = logging.getLogger(__name__)

CHILD = (sys.executable, "-P", "-m", "tools.library.formats.child")
PACKAGES = Path(__file__).parents[3]
LONGEST_LINE = 8 * limits.TEXT_MB * limits.MB  # one section, escaped as JSON


async def read_isolated(path: Path, progress: Callable[[int, int], None] | None = None) -> Document:
    """`read_book`, within the limits of time and memory. `progress` gets OCR's pages done and in all."""
    child = await asyncio.create_subprocess_exec(
        *CHILD,
        path,
        stdin=asyncio.subprocess.DEVNULL,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.DEVNULL,
        env=bare_environment(PYTHONPATH=str(PACKAGES)),
        limit=LONGEST_LINE,
        start_new_session=True,
    )
    assert child.stdout
    name = os.fsencode(path.name).decode(errors="replace")
    try:
        book = await _receive(child.stdout, progress)
    except TimeoutError:
        raise Problem("book_parser_hung", name=name, seconds=limits.SECONDS) from None
    finally:
        _kill(child)
        await child.communicate()
    if book is None and child.returncode == -signal.SIGTERM:  # a service manager stops all our processes
        raise BookInterrupted("book_interrupted")
    if book is None:
        log.warning("The parser of %s ended with status %s", name, child.returncode)
        raise Problem("book_parser_crashed", name=name)
    return book


async def _receive(
    output: asyncio.StreamReader, progress: Callable[[int, int], None] | None
) -> Document | None:
    """The book, or None if the child stops before its end. Each line that it writes restarts the clock."""
    sections, gap = [], None
    while True:
        async with asyncio.timeout(limits.SECONDS):
            line = await output.readline()
        if not line.endswith(b"\n"):
            return None
        match json.loads(line):
            case ["progress", done, total] if progress:
                progress(done, total)
            case ["section", text, chapter, page]:
                sections.append(Section(text, chapter, page))
            case ["gap", key, values]:
                gap = Problem.from_json(key, values)
            case ["book", title, author]:
                return Document(title, author, sections, gap)
            case ["problem", key, values]:
                raise Problem.from_json(key, values)


def _kill(child: asyncio.subprocess.Process) -> None:
    # macOS answers PermissionError for a group in which all have already ended.
    with suppress(ProcessLookupError, PermissionError):
        if sys.platform == "win32":
            child.kill()
        else:
            os.killpg(child.pid, signal.SIGKILL)  # Tesseract too
