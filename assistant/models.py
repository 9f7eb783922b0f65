"""Chooses the two models from the settings."""

import re
from collections import defaultdict
from dataclasses import dataclass

from assistant.settings import Settings
from core.errors import Problem
from core.model import LocalSlots, SharedModel
from core.prices import ASSUMED, FREE, find_price, load_prices
from core.providers import Endpoint
from core.providers.registry import preload


@dataclass(frozen=True)
class _Vendor:
    name: str
    url: str
    main: str = ""
    helper: str = ""  # without a cheap model of its own, the main model does both jobs
    protocol: str = "openai"
    local: bool = False
    cache_minutes: int = 30  # how long a prompt stays cached after its last use


_VENDORS = {
    "anthropic": _Vendor(
        "Anthropic",
        "https://api.anthropic.com",
        "claude-opus-5-5",
        "claude-haiku-5-5",
        protocol="anthropic",
        cache_minutes=5,
    ),
    "openai": _Vendor("OpenAI", "https://api.openai.com/v1", "gpt-6-sol", "gpt-6-luna"),
    "deepseek": _Vendor("DeepSeek", "https://api.deepseek.com", "deepseek-flash", "deepseek-flash"),
    "openrouter": _Vendor("OpenRouter", "https://openrouter.ai/api/v1"),
    "ollama": _Vendor("Ollama", "http://127.0.0.1:11434/v1", local=True),
    "llamacpp": _Vendor("llama.cpp", "http://127.0.0.1:8080/v1", local=True),
}


@dataclass(frozen=True)
class Models:
    main: SharedModel
    helper: SharedModel

    @property
    def helper_is_dear(self) -> bool:
        return self.helper.name == self.main.name and self.main.price.input > 0.5

    def preload(self) -> None:
        """Starts importing the SDKs, so that the first call waits less."""
        preload(self.main.endpoint)
        preload(self.helper.endpoint)


def choose(settings: Settings) -> Models | None:
    """None when nothing is configured."""
    prices = load_prices(settings.home / "models.toml")
    slots: dict[str, LocalSlots] = defaultdict(lambda: LocalSlots(settings.local_parallel))

    def shared_model(name: str, budget: int, is_helper: bool = False) -> SharedModel:
        provider = name.partition(":")[0]
        vendor, key, url = _VENDORS[provider], _key(settings, provider), _url(settings, provider)
        key_setting = f"{provider.upper()}_API_KEY"
        if not key and not url and not vendor.local:
            raise Problem("model_needs_key", model=name, setting=key_setting)
        if (saved := settings.home / ".env").is_file() and key and key.encode() in saved.read_bytes():
            key_setting += f" ({saved})"
        minutes = 60 if "anthropic/" in name else vendor.cache_minutes  # Claude through a gateway
        headers = settings.headers(provider)
        endpoint = Endpoint(
            vendor.name, vendor.protocol, url or vendor.url, key, key_setting, headers, minutes
        )
        # With no key nobody is billed, unless a gateway holds it for a hosted model.
        paid = not vendor.local and (key or _is_hosted(name))
        price = (find_price(prices, name) or ASSUMED) if paid else prices.get(name, FREE)
        if price.step_above:
            budget = min(budget, price.step_above)
        # Reached through another provider, a model keeps its price but not its maker's services.
        own = find_price({n: p for n, p in prices.items() if n.partition(":")[0] in (provider, "")}, name)
        if is_helper and own and own.helper_options:
            price = price.model_copy(update={"options": own.helper_options | price.options})
        service = {"anthropic": "batch", "openai": "flex"}[vendor.protocol]
        half_price = own.half_price if own and paid and own.half_price == service else "none"
        return SharedModel(name, endpoint, price, budget, vendor.local, slots[endpoint.url], half_price)

    with_keys = (f"{p}:{v.main}" for p, v in _VENDORS.items() if v.main and _key(settings, p))
    main = settings.main_model or next(with_keys, settings.helper_model)
    if not main:
        if settings.openrouter_api_key:
            raise Problem("key_needs_model", setting="OPENROUTER_API_KEY")
        return None
    # The helper reads the diary, so by default it goes nowhere that the main model does not.
    provider = main.partition(":")[0]
    cheap = "" if _url(settings, provider) and not _is_hosted(main) else _VENDORS[provider].helper
    if provider == "openrouter" and not settings.helper_model:
        raise Problem("helper_needed")
    helper = settings.helper_model or (f"{provider}:{cheap}" if cheap else main)
    return Models(
        shared_model(main, settings.main_tokens), shared_model(helper, settings.helper_tokens, is_helper=True)
    )


def _is_hosted(name: str) -> bool:
    return bool(re.match(r"claude-|gpt-\d|o\d", name.partition(":")[2]))


def _key(settings: Settings, provider: str) -> str:
    return getattr(settings, f"{provider}_api_key", "")


def _url(settings: Settings, provider: str) -> str:
    return getattr(settings, f"{provider}_base_url", "")
