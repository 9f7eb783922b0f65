"""Remembers where a large journal's days are, so that a question about a few of them reads only those.

It holds dates, positions and hashes, never the journal's words or the names of its files.
"""

import hashlib
import json
import tempfile
from contextlib import suppress
from datetime import tzinfo
from functools import cache, cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any

from tools.journal.options import JournalOptions

_ROOT = Path(__file__).parents[2]
_READERS = ("tools/journal/**/*.py", "tools/readers/*.py", "core/decoding.py", "core/periods/*.py")


class JournalOutline:
    """One read's view of the file. What that read neither gets nor puts is dropped from it."""

    def __init__(self, path: Path | None, options: JournalOptions, zone: tzinfo) -> None:
        self._path, self._settings = path, repr((options, zone))
        self._kept: dict[str, Any] = {}

    def get(self, *key: object) -> Any:
        """None if it is not known."""
        if (value := self._stored.get(name := short_hash(key))) is not None:
            self._kept[name] = value
        return value

    def put(self, value: Any, *key: object) -> None:
        """`value` is made of JSON's types."""
        self._kept[short_hash(key)] = value

    def save(self) -> None:
        """A failure, as on a full disk, costs only time at the next read."""
        if not self._path or self._kept == self._stored:
            return
        data = json.dumps(self._kept, separators=(",", ":")).encode()
        with suppress(OSError):
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=self._path.parent, prefix=".") as folder:
                (draft := Path(folder, "draft")).write_bytes(self._seal(data) + b"\n" + data)
                draft.replace(self._path)

    @cached_property
    def _stored(self) -> dict[str, Any]:
        try:
            seal, _, data = self._path.read_bytes().partition(b"\n") if self._path else (b"", b"", b"")
        except OSError:
            return {}
        return json.loads(data) if data and seal == self._seal(data) else {}

    def _seal(self, data: bytes) -> bytes:
        """No longer fits after damage, or with other settings, another zone or other readers."""
        seal = hashlib.sha256(_readers() + self._settings.encode())
        seal.update(data)
        return seal.hexdigest().encode()


def short_hash(value: object) -> str:
    return hashlib.blake2b(repr(value).encode(), digest_size=12).hexdigest()


@cache
def _readers() -> bytes:
    """A hash of the code itself, so that there is no version number to forget to raise."""
    sources = (path.read_bytes() for pattern in _READERS for path in sorted(_ROOT.glob(pattern)))
    return hashlib.sha256(b"".join(sources) + version("chardet").encode()).digest()
