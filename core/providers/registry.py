"""Which class speaks each protocol. They are named, not imported, because an SDK takes seconds to load."""

from pkgutil import resolve_name
from threading import Thread

from core.providers import Endpoint, Provider
from core.providers.text_tools import WithTextTools

PROVIDERS = {
    "anthropic": "core.providers.anthropic:AnthropicProvider",
    "openai": "core.providers.openai:OpenAIProvider",
}


def preload(endpoint: Endpoint) -> None:
    """Imports the SDK in the background. A process that ends sooner does not wait for it."""
    Thread(target=resolve_name, args=[PROVIDERS[endpoint.protocol]], daemon=True).start()


def connect(endpoint: Endpoint) -> Provider:
    """Blocks until the SDK is imported."""
    provider: Provider = resolve_name(PROVIDERS[endpoint.protocol])(endpoint)
    return WithTextTools(provider) if endpoint.protocol == "openai" else provider
