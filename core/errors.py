"""Expected failures. The type says what a caller can do about one, and the key picks its sentence."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import Context
from typing import Any, ClassVar

from core.texts import Language, say

_TYPES: dict[str, type["Problem"]] = {}


class Problem(Exception):
    """An expected failure that the user is told about in one sentence, in their language."""

    keys: ClassVar[tuple[str, ...]] = ()  # those that have this type when they are read back

    def __init_subclass__(cls) -> None:
        _TYPES.update(dict.fromkeys(vars(cls).get("keys", ()), cls))

    def __init__(self, key: str, /, **values: object) -> None:
        super().__init__(key)
        self.key = key
        self.values = values

    @staticmethod
    def from_json(key: str, values: dict[str, Any]) -> "Problem":
        """One that was stored or sent by another process, with its type."""
        return _TYPES.get(key, Problem)(key, **values)

    def say(self, language: Language) -> str:
        return say(self.key, language, **self.values)

    def for_log(self) -> str:
        """In full even during a guest's turn, since the log is the owner's."""
        return Context().run(str, self)

    def __str__(self) -> str:
        return self.say("en")


@contextmanager
def file_errors(path: object) -> Iterator[None]:
    """Turns an OSError, such as a full disk, into a Problem that names the path."""
    try:
        yield
    except OSError as error:
        raise Problem("bad_file", path=path, reason=error.strerror or error) from error


class AbortTurn(Problem):
    """Ends the whole turn, where another failure would become a tool's result."""


class CapReached(AbortTurn):
    pass


class NotStored(Problem):
    """What was asked for needs storage, and the chat is private."""


class DatabaseUnavailable(Problem):
    keys = ("database_failed",)


class DatabaseDamaged(Problem):
    keys = ("database_damaged",)


class DatabaseTaken(Problem):
    """It holds another program's tables."""

    keys = ("database_taken",)


class IndexUnavailable(Problem):
    keys = ("index_failed",)


class ModelError(Problem):
    retry_after: float | None = None  # seconds, if the provider said

    def for_log(self) -> str:
        """A provider's reason may quote the request."""
        return Problem(self.key, **self.values | {"reason": "…"}).for_log()


class TransientModelError(ModelError):
    """The same request may succeed in a moment."""


class StreamCut(TransientModelError):
    """Part of the reply came, and is billed."""


class StreamSilent(StreamCut):
    """The connection stayed open, and nothing more came."""


class ModelTimeout(ModelError):
    pass


class ToolsUnsupported(ModelError):
    pass


class UnknownBatch(ModelError):
    """The server has no such batch, or no batches at all."""


class PermanentModelError(ModelError):
    """The same request would fail in the same way again."""


class SchemaUnsupported(PermanentModelError):
    """The request may succeed without its schema."""


class ContextOverflow(PermanentModelError):
    """A shorter request may succeed."""


class EmptyReply(PermanentModelError):
    pass


class UnknownPeriod(Problem):
    """The words name no period at all, as opposed to an impossible one."""


class NoSpeech(Problem):
    keys = ("speech_silent",)


class MissingBooksFolder(Problem):
    pass


class NeedsOcr(Problem):
    """The book may be read once Tesseract, or another of its languages, is installed."""

    keys: ClassVar[tuple[str, ...]] = ("book_scan_language", "book_ocr_failed", "book_pages_scanned")


class OcrMissing(NeedsOcr):
    keys = ("book_scan",)


class BookInterrupted(Problem):
    keys = ("book_interrupted",)


class NoEntries(Problem):
    pass


class JournalTooLarge(Problem):
    """No further file of it is worth trying."""


class McpTimeout(Problem):
    pass


class TooManyTurns(Problem):
    pass
