"""What the readers of chat histories share: who the user is, and what could not be read."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from core.errors import Problem
from memory.search.terms import fold

_FAULTS_KEPT = 20


@dataclass
class ImportState:
    zone: ZoneInfo  # for times that have none
    me: str = ""  # the user's name or id in the file, when they gave it
    own_bot: str = ""  # the chat with this bot is skipped: it may hold private or forgotten text
    date_order: str = ""  # for a file whose dates do not show it
    own_chat: int = 0  # how many of its messages were skipped
    file: str = ""
    without_text: int = 0
    bad: int = 0
    faults: list[Problem] = field(default_factory=list)
    notes: list[Problem] = field(default_factory=list)  # on chats that were left out whole

    def is_me(self, *names: object) -> bool:
        return bool(self.me) and fold(self.me) in (fold(str(name)) for name in names)

    def fault(self, position: str, reason: Problem) -> None:
        self.bad += 1
        if len(self.faults) < _FAULTS_KEPT:
            self.faults.append(Problem("import_bad_record", name=self.file, position=position, reason=reason))

    @contextmanager
    def at(self, position: str) -> Iterator[None]:
        """An error inside is noted, and only this record is skipped."""
        try:
            yield
        except Problem as problem:
            self.fault(position, problem)
        except KeyError as error:
            self.fault(position, Problem("import_no_field", field=error.args[0]))
        except (TypeError, ValueError, AttributeError, RecursionError):
            self.fault(position, Problem("import_bad_shape"))

    def time(self, value: object) -> datetime:
        """ISO 8601, or seconds or milliseconds since 1970."""
        text = str(value).strip()
        try:
            if text.replace(".", "", 1).isdecimal() and len(text.partition(".")[0]) > 8:
                return datetime.fromtimestamp(float(text) / (1000 if float(text) > 1e11 else 1), UTC)
            when = datetime.fromisoformat(text.upper())
            return (when if when.tzinfo else when.replace(tzinfo=self.zone)).astimezone(UTC)
        except (ValueError, OverflowError, OSError):
            raise Problem("import_bad_time", value=text[:40]) from None
