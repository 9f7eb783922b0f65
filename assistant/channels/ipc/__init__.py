"""Lets `zapiski ask` hand its message to a running `serve`, which has everything loaded already.

They exchange lines of JSON over a socket in the data folder that only its owner can open:

    ask     {"settings": fingerprint, "language": "en"}
    serve   true, or it hangs up and `ask` does the work itself
    ask     "the message"
    serve   the turn's events, null, the events of the background work, null
"""

import hashlib
import json
from contextlib import suppress

from assistant.settings import Settings

SOCKET = "ask.sock"
_PROTOCOL = 1
_PER_PROCESS = ("language", "log_level")


def fingerprint(settings: Settings) -> str:
    """The same for two processes that would deal with a message in the same way."""
    shared = {name: str(value) for name, value in vars(settings).items() if name not in _PER_PROCESS}
    digest = hashlib.sha256(line([_PROTOCOL, shared]))
    with suppress(OSError):  # prices are read only at the start
        digest.update((settings.home / "models.toml").read_bytes())
    return digest.hexdigest()


def line(value: object) -> bytes:
    return json.dumps(value).encode() + b"\n"
