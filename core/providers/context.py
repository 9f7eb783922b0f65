"""Asks Ollama or llama.cpp how many tokens a model's context holds."""

from contextlib import suppress

import httpx2

from core.providers import CONNECT_SECONDS, SILENCE_SECONDS, Endpoint


async def context_size(endpoint: Endpoint, model: str, load: bool) -> int | None:
    """None if the server does not say. Ollama says only for a loaded model, so `load` allows loading it."""
    async with httpx2.AsyncClient(
        base_url=endpoint.url.rstrip("/").removesuffix("/v1"),
        headers={"Authorization": f"Bearer {endpoint.key}"} if endpoint.key else {},
        timeout=CONNECT_SECONDS,
    ) as client:
        for other, ask in (("llama.cpp", _ask_ollama), ("Ollama", _ask_llama_cpp)):
            # A server that is down fails the call that follows, which says why.
            with suppress(httpx2.HTTPError, ValueError, LookupError, TypeError):
                if endpoint.vendor != other and (size := await ask(client, model, load)):
                    return size
    return None


async def _ask_ollama(client: httpx2.AsyncClient, model: str, load: bool) -> int:
    for loaded in (await client.get("/api/ps")).json()["models"]:
        if loaded["name"].lower() in (model.lower(), f"{model.lower()}:latest"):
            return int(loaded["context_length"])
    if not load:
        return 0
    # Without a prompt, this only loads the model.
    await client.post("/api/generate", json={"model": model}, timeout=SILENCE_SECONDS)
    return await _ask_ollama(client, model, load=False)


async def _ask_llama_cpp(client: httpx2.AsyncClient, model: str, load: bool) -> int:
    answer = await client.get(
        "/props", params={"model": model, "autoload": load}
    )  # both matter only in router mode
    return int(answer.json()["default_generation_settings"]["n_ctx"])
