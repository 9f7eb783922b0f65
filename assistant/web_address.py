"""Where the web app is. `serve` leaves word of it in the data folder, for /web in any process."""

import ipaddress
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit

from filelock import FileLock, Timeout

from assistant.settings import Settings
from core.errors import Problem

_DEFAULT_PORTS = {"http": 80, "https": 443}


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def origin(scheme: str, host: str, port: int | None) -> str:
    """As a browser writes it."""
    host = f"[{host.strip('[]')}]" if ":" in host else host.encode("idna").decode().lower()
    return f"{scheme}://{host}" + (f":{port}" if port not in (None, _DEFAULT_PORTS[scheme]) else "")


def public_origin(settings: Settings) -> str:
    """Empty when the app is for this machine alone."""
    if not settings.web_url:
        if not is_loopback(settings.web_address):
            raise Problem("app_needs_url", address=settings.web_address)
        return ""
    parts = urlsplit(settings.web_url)
    if not (parts.path.strip("/") or parts.query or parts.fragment or parts.username):
        with suppress(UnicodeError):
            return origin(parts.scheme, parts.hostname or "", parts.port)
    raise Problem("app_bad_url")


@contextmanager
def published(settings: Settings, url: str) -> Iterator[None]:
    """The lock shows that the address is live: the system frees it even if we are killed."""
    lock = _lock(settings)
    with suppress(Timeout):  # another `serve` of this installation will do as well
        lock.acquire(timeout=0.2)
        (settings.home / "web-address").write_text(url, encoding="ascii")
    try:
        yield
    finally:
        lock.release()


def find(settings: Settings) -> str:
    """Blocks."""
    try:
        with _lock(settings).acquire(blocking=False):
            pass
    except Timeout:
        with suppress(OSError):
            return (settings.home / "web-address").read_text(encoding="ascii")
    # No link to a mere port number: whatever else listens there would be handed the secret.
    if url := public_origin(settings):
        return url
    raise Problem("app_not_running")


def _lock(settings: Settings) -> FileLock:
    return FileLock(settings.home / "web.lock")
