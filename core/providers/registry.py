"""Which class speaks each protocol. They are named, not imported, because an SDK takes seconds to load."""

import atexit
import sys
from pkgutil import resolve_name
from threading import Thread, current_thread

from core.providers import Endpoint, Provider
from core.providers.text_tools import WithTextTools

PROVIDERS = {
    "anthropic": "core.providers.anthropic:AnthropicProvider",
    "openai": "core.providers.openai:OpenAIProvider",
}


class _Preload(Thread):
    """Python kills such a thread at the exit, and inside the SDK's native code that aborts the process."""

    def give_up(self) -> None:
        sys.meta_path.insert(0, self)
        self.join()

    def find_spec(self, *_: object, **__: object) -> None:
        if isinstance(current_thread(), _Preload):  # this one may be waiting for another
            raise SystemExit  # which ends the thread quietly, at its next import


def preload(endpoint: Endpoint) -> None:
    """Imports the SDK in the background. A process that ends sooner does not wait for it."""
    thread = _Preload(target=resolve_name, args=[PROVIDERS[endpoint.protocol]], daemon=True)
    thread.start()
    atexit.register(thread.give_up)


def connect(endpoint: Endpoint) -> Provider:
    """Blocks until the SDK is imported."""
    provider: Provider = resolve_name(PROVIDERS[endpoint.protocol])(endpoint)
    return WithTextTools(provider) if endpoint.protocol == "openai" else provider
