"""The process that `read_isolated` starts. It reads the book named in its argument and writes JSON lines."""

import json
import os
import signal
import sys
from contextlib import suppress
from pathlib import Path

from core.errors import Problem
from tools.library.formats import limits, read_book


def main(path: Path) -> None:
    # Whatever a library prints goes to stderr, and not among the messages.
    output = os.fdopen(os.dup(1), "w", encoding="utf-8", errors="replace", buffering=1)
    os.dup2(2, 1)

    def send(*message: object) -> None:
        output.write(json.dumps(message, ensure_ascii=False, default=str) + "\n")
        _wind_alarm()

    _restrain()
    _wind_alarm()
    try:
        book = read_book(path, lambda done, total: send("progress", done, total))
    except Problem as problem:
        send("problem", problem.key, problem.values)
        return
    for section in book.sections:
        send("section", section.text, section.chapter, section.page)
    if book.gap:
        send("gap", book.gap.key, book.gap.values)
    send("book", book.title, book.author)


def _restrain() -> None:
    if sys.platform != "win32":
        import resource

        os.nice(5)  # the chat comes first
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with suppress(ValueError, OSError):  # the system's limit is lower already, or it has no such limit
            resource.setrlimit(resource.RLIMIT_DATA, (limits.MEMORY_MB * limits.MB,) * 2)


def _wind_alarm() -> None:
    """Ends a hung parser even if the parent, which would have killed it, was itself killed."""
    if sys.platform != "win32":
        signal.alarm(2 * limits.SECONDS)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
