"""Writing to standard output and error."""

import json
import re
import sys
import time
from contextlib import suppress
from copy import copy

from assistant.channels.tables import fit_tables
from core.events import Event, Notice, Progress
from core.transcript import Transcript

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_QUIET_SECONDS = 2


def printable(text: str) -> str:
    """Text from a model, a book or a page must not be able to drive the terminal."""
    return _CONTROLS.sub("", text)


def print_json(**fields: object) -> None:
    line = json.dumps(fields, ensure_ascii=False)
    # JSON allows these as they are, but many readers split lines at them.
    print(re.sub(r"[\x7f-\x9f\u2028\u2029]", lambda m: f"\\u{ord(m[0]):04x}", line), flush=True)


def plain(transcript: Transcript) -> str:
    """For a pipe: the answer stays Markdown, with its tables lined up."""
    shown = copy(transcript)
    shown.answer = fit_tables(transcript.answer)
    return printable(str(shown))


def print_transcript(transcript: Transcript) -> None:
    print(plain(transcript), file=sys.stderr if transcript.failure else sys.stdout, flush=True)


def _log(text: str) -> None:
    with suppress(OSError):  # a log on a full disk must not stop the work
        print(printable(text), file=sys.stderr, flush=True)


class Status:
    """Shows progress on standard error: in place on a terminal, else as an occasional line."""

    def __init__(self) -> None:
        self._in_place = sys.stderr.isatty()
        self._shown_at = time.monotonic()
        self._dirty = False

    def __call__(self, event: Event) -> None:
        if isinstance(event, Notice):
            self.clear()
            _log(event.text)
        self.show_progress(event)

    def show_progress(self, event: Event) -> None:
        if isinstance(event, Progress) and self._in_place:
            print(f"\r\x1b[K{printable(event.text)[:78]}", end="", file=sys.stderr, flush=True)
            self._dirty = True
        elif isinstance(event, Progress) and time.monotonic() - self._shown_at >= _QUIET_SECONDS:
            _log(event.text)
            self._shown_at = time.monotonic()

    def print(self, text: str) -> None:
        """A result, on standard output."""
        self.clear()
        print(printable(text), flush=True)

    def print_notices(self, event: Event) -> None:
        """For a command whose notices are its result."""
        if isinstance(event, Notice):
            self.print(event.text)
        self.show_progress(event)

    def clear(self) -> None:
        if self._dirty:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)
            self._dirty = False
