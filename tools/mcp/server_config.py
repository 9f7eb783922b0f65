"""How to reach one server, and which parts of that are secret."""

import hashlib
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from pathlib import PurePath
from urllib.parse import parse_qsl, quote, unquote, urlsplit

from core.errors import Problem
from core.redaction import REMOVED, without_keys

LONGEST_NAME, LONGEST_ABOUT = 40, 160  # characters
_SECRET_NAME = re.compile(
    r"(?i)(key|token|secret|pass|auth(?!or(?!iz))|credential|cookie|(?<![a-z])(pat|pwd)(?![a-z]))"
    r"(?!.{0,80}(file|path|dir|url)$)"
)
_LOOKS_RANDOM = re.compile(
    r"(?>[\w+=~.-]*?(?=[A-Za-z]{0,15}\d)(?=\d{0,15}[A-Za-z])[A-Za-z\d]{16})[\w+=~.-]*"
    r"|[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}"
)
_SETTING = re.compile(r"(?i)true|false|none|null|\d{1,5}|--.*")
_SHORTEST_SECRET = 4  # hiding anything shorter would garble every result
_UNMISTAKABLE = 12  # one server's password "postgres" is an ordinary word in another's results


@dataclass(frozen=True)
class ServerConfig:
    name: str
    about: str = ""
    url: str = field(default="", repr=False)
    headers: dict[str, str] = field(default_factory=dict, repr=False)
    sse: bool = False  # the transport that came before streamable HTTP
    command: str = ""
    args: tuple[str, ...] = field(default=(), repr=False)
    env: dict[str, str] = field(default_factory=dict, repr=False)
    cwd: str = ""
    read_only: tuple[str, ...] = ()  # tools that the owner vouches for
    from_file: bool = False

    @property
    def where(self) -> str:
        """Without the path, the query or the arguments, any of which may hold a key."""
        if self.command:
            return PurePath(self.command).name
        address = urlsplit(self.url)
        return f"{address.scheme}://{address.netloc.rpartition('@')[2]}"

    @property
    def mark(self) -> str:
        """Changes when the name comes to mean another server or account."""
        place = (self.url, self.headers, self.command, self.args, self.env, self.cwd)
        return hashlib.sha256(repr(place).encode()).hexdigest()[:12]

    def without_secrets(self, text: str, others: Sequence["ServerConfig"] = ()) -> str:
        """Servers repeat keys in their errors, and some tools print their whole environment. One that reads
        files may also come upon the keys of the `others`, and upon ours."""
        foreign = (secret for other in others for secret in other._secrets if len(secret) >= _UNMISTAKABLE)
        for secret in sorted({*self._secrets, *foreign}, key=len, reverse=True):
            text = text.replace(secret, REMOVED)
        return without_keys(text)

    @cached_property
    def _secrets(self) -> list[str]:
        named = [*self.headers.items(), *self.env.items()]
        for before, argument in pairwise(("", *self.args)):
            named.append((before if before.startswith("-") else "", argument))
            if pair := re.fullmatch(r"([\w-]+)[=:]\s*(.+)", argument):  # --key=VALUE, or a header
                named.append((pair[1], pair[2]))
        for text in (self.url, *self.args, *self.env.values()):
            named += _parts_of_address(text)
        found = {
            value.strip()
            for name, value in named
            if (_SECRET_NAME.search(name) and not _SETTING.fullmatch(value)) or _LOOKS_RANDOM.fullmatch(value)
        }
        if not self.from_file:  # its one header is the key, whatever it is called
            found.update(self.headers.values())
        found |= {re.sub(r"(?i)^(bearer|basic|token) +", "", value) for value in found}
        forms = {
            form
            for value in found
            for form in (value, unquote(value), quote(value, safe=""), json.dumps(value)[1:-1])
        }
        return [form for form in forms if len(form) >= _SHORTEST_SECRET]


def _parts_of_address(text: str) -> list[tuple[str, str]]:
    try:
        address = urlsplit(text)
    except ValueError:
        return []
    if not address.netloc:
        return []
    unnamed = [address.username or "", *address.path.split("/")]
    return [("password", address.password or ""), *parse_qsl(address.query), *(("", p) for p in unnamed)]


def check_address(url: str, headers: dict[str, str]) -> None:
    try:
        address = urlsplit(url)
        good = address.scheme in ("http", "https") and address.hostname and address.port != 0
    except ValueError:
        good = False
    if not good or len(url) > 2000 or not url.isprintable() or " " in url:
        raise Problem("mcp_bad_url")
    # The HTTP library would refuse a bad header with an error that quotes the key.
    for name, value in headers.items():
        if not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name) or not re.fullmatch(r"[ -~]{0,8000}", value):
            raise Problem("mcp_bad_key")
