"""Ollama and llama.cpp: Chat Completions with a small context, which each reports in its own way."""

import asyncio
from dataclasses import replace

from aiohttp import web

from core import tokens

from .model import Fail
from .openai_api import OpenAI
from .server import read_json, require_fields


class Ollama(OpenAI):
    """It silently drops the beginning of a prompt that does not fit, and counts only what is left.
    It serves one request at a time, and the others wait in silence."""

    own_fields = ""

    def __init__(self, context=4096):
        super().__init__(key=None)
        self.context = context
        self.kept = context  # of a prompt that is too long; newer versions keep half and two tokens
        self.tells_context = True  # older versions do not
        self.cached = 0  # older versions leave a cached prefix out of the count
        self.loaded = set()
        self.cut = []
        self.waited = 0  # requests that found it busy
        self._serving = asyncio.Lock()

    async def handle(self, request):
        match request.method, request.path:
            case "GET", "/api/ps":
                told = {"context_length": self.context} if self.tells_context else {}
                return web.json_response({"models": [{"name": n, "model": n} | told for n in self.loaded]})
            case "POST", "/api/generate":  # without a prompt it only loads the model
                require_fields(body := await read_json(request), "body", "model")
                self._load(body["model"])
                return web.json_response({"model": body["model"], "done": True, "done_reason": "load"})
        self.waited += self._serving.locked()
        async with self._serving:
            return await super().handle(request)

    def _load(self, name):
        self.loaded.add(name if ":" in name else f"{name}:latest")

    def read(self, body, headers):
        call = super().read(body, headers)
        self._load(call.model)
        if call.tokens <= self.context:
            return replace(call, tokens=max(1, call.tokens - self.cached))
        seen = "".join(tokens.split(call.text, 50)[-int(self.kept / self.token_ratio) // 50 :])
        self.cut.append(replace(call, tokens=self.kept, text=seen))
        return self.cut[-1]

    def whole(self, call, say):
        return super().whole(call, say) | {"system_fingerprint": "fp_ollama"}


class LlamaCpp(OpenAI):
    """It refuses a prompt that does not fit."""

    own_fields = ""

    def __init__(self, context=4096):
        super().__init__(key=None)
        self.context_limit = context
        self.overflows = 0

    async def handle(self, request):
        if (request.method, request.path) == ("GET", "/props"):
            return web.json_response({"default_generation_settings": {"n_ctx": self.context_limit}})
        return await super().handle(request)

    def overflow(self, call):
        self.overflows += 1
        return Fail(400, "exceed_context_size_error", "the request exceeds the available context size")
