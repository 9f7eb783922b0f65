"""Speech becomes text, by the transcriber that the settings ask for."""

import asyncio
from urllib.parse import urlsplit

from assistant.settings import Settings
from assistant.user.context import Context
from assistant.user.incoming import Attachment
from core.errors import NoSpeech, Problem
from core.model import SpendTracker
from core.prices import ASSUMED_PER_MINUTE, find_price, load_prices
from core.providers import Endpoint
from tools.speech import LONGEST_MINUTES, Transcriber

_OPENAI = "https://api.openai.com/v1"
_HOSTED_MODEL, _LOCAL_MODEL = "gpt-transcribe", "small"


async def hear(context: Context, file: Attachment) -> str:
    if file.seconds > LONGEST_MINUTES * 60:
        raise Problem("speech_too_long", limit=LONGEST_MINUTES)
    transcriber = await asyncio.to_thread(choose_transcriber, context.settings, context.user.ledger)
    context.reporter.progress("speech_listening")
    if text := await transcriber.transcribe(file.data, file.seconds, context.reporter):
        return text
    raise NoSpeech("speech_silent")


def choose_transcriber(settings: Settings, account: SpendTracker) -> Transcriber:
    """Blocks, because it may import an SDK."""
    where, _, model = settings.speech_model.partition(":")
    endpoint = None if where == "local" else _endpoint(settings)
    if endpoint:
        from tools.speech.hosted import HostedSpeech

        model = model or _HOSTED_MODEL
        return HostedSpeech(endpoint, model, _per_minute(settings, endpoint, model), account)
    if where == "openai":
        raise Problem("model_needs_key", model=settings.speech_model, setting="OPENAI_API_KEY")
    from tools.speech.local import LocalSpeech

    return LocalSpeech(
        model or _LOCAL_MODEL, settings.home / "locks" / "speech", settings.model_cache, settings.hf_endpoint
    )


def _endpoint(settings: Settings) -> Endpoint | None:
    """A key goes only to the address that it was set with."""
    openai_url = (settings.openai_base_url or _OPENAI).rstrip("/")
    url, key = settings.speech_base_url.rstrip("/"), settings.speech_api_key
    if key and not url:
        raise Problem("speech_key_needs_url", url=_OPENAI)
    if key or url not in ("", openai_url):
        return Endpoint(urlsplit(url).hostname or "", "openai", url, key, "ZAPISKI_SPEECH_API_KEY")
    if settings.openai_api_key or url or (settings.speech_model and settings.openai_base_url):
        headers = settings.headers("openai")
        return Endpoint("OpenAI", "openai", openai_url, settings.openai_api_key, "OPENAI_API_KEY", headers)
    return None


def _per_minute(settings: Settings, endpoint: Endpoint, model: str) -> float:
    price = find_price(load_prices(settings.home / "models.toml"), f"openai:{model}")
    if price and price.per_minute is not None:
        return price.per_minute
    return ASSUMED_PER_MINUTE if endpoint.key else 0  # with no key there is no account to bill
