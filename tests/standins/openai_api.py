"""OpenAI's Chat Completions and transcription APIs."""

import hashlib
import re
import time
from dataclasses import dataclass, field

from aiohttp import web

from .model import TOOL_NAME, Call, Fail, Model, dumps, image_tokens, new_id, pieces, read_image, text_of
from .schemas import check_schema
from .server import require, require_fields

OPTIONS = """audio frequency_penalty logit_bias logprobs max_completion_tokens max_tokens metadata modalities
    moderation n parallel_tool_calls prediction presence_penalty reasoning_effort response_format seed stop
    stream stream_options temperature tool_choice tools top_logprobs top_p user verbosity"""
CACHE_SECONDS = 30 * 60
CACHE_MINIMUM = 1024  # tokens
CODES = {401: "invalid_api_key", 404: "model_not_found", 429: "rate_limit_exceeded"}
SPEECH_OPTIONS = (
    "chunking_strategy include[] keywords[] language languages[] prompt response_format temperature"
)
AUDIO = {  # the accepted endings of a file's name, and how such a file starts
    "flac": rb"fLaC",
    "ogg": rb"OggS",
    "wav": rb"RIFF....WAVE",
    "webm": rb"\x1aE\xdf\xa3",
    **dict.fromkeys(("mp3", "mpeg", "mpga"), rb"ID3|\xff[\xe0-\xff]"),
    **dict.fromkeys(("mp4", "m4a"), rb"....ftyp"),
}


@dataclass
class Recording:
    """A request for a transcription."""

    model: str
    name: str
    data: bytes = field(repr=False)


def read_recording(form):
    require_fields(dict(form), "body", "file model", SPEECH_OPTIONS)
    recording = Recording(form["model"], form["file"].filename, form["file"].file.read())
    form["file"].file.close()
    if recording.model == "gpt-transcribe":
        require(form.get("response_format", "json") == "json", "response_format: only json with this model")
        require("language" not in form, "language: use 'languages' with this model")
    start = AUDIO.get(recording.name.rpartition(".")[2])
    require(start, f"Invalid file format. Supported formats: {sorted(AUDIO)}")
    require(re.match(start, recording.data, re.DOTALL), "Audio file might be corrupted or unsupported")
    require(len(recording.data) <= 25 * 2**20, "Maximum content size limit exceeded", 413)
    return recording


def images_in(message, marks):
    images = []
    for part in message["content"] if isinstance(message.get("content"), list) else []:
        require(part.get("type") in ("text", "image_url"), "content: unknown type of part")
        require_fields(part, "content", f"type {part['type']}", marks)
        if part["type"] == "image_url":
            require(message["role"] == "user", "Image URLs are only allowed for messages with role 'user'")
            require_fields(part["image_url"], "image_url", "url", "detail")
            url = re.fullmatch(r"data:([\w/]+);base64,(.+)", part["image_url"]["url"])
            require(url, "Invalid image URL")
            images.append(read_image(*url.groups()))
    return images


def has_breakpoints(model):
    return bool(re.match(r"gpt-(5\.[6-9]|[6-9])", model))


def check_options(body, own_fields):
    require_fields(body, "body", "model messages", f"{OPTIONS} {own_fields}")
    if "prompt_cache_options" in body:
        require(
            has_breakpoints(body["model"].removeprefix("openai/")),
            "'prompt_cache_options': not for this model",
        )
        require_fields(body["prompt_cache_options"], "prompt_cache_options", "", "mode ttl")
    if body.get("response_format", {}).get("type") == "json_schema":
        wanted = body["response_format"]["json_schema"]
        require_fields(wanted, "response_format.json_schema", "name schema", "strict description")
        check_schema(wanted["schema"], most_optional=0 if re.search(r"gpt-\d", body["model"]) else 24)
    require(body.get("stream") or not body.get("stream_options"), "stream_options needs stream: true")
    require(body.get("tools") != [], "Invalid 'tools': empty array")
    for name in ("tool_choice", "parallel_tool_calls"):
        require(body.get("tools") or body.get(name) is None, f"'{name}' is only allowed with 'tools'")
    choice = body.get("tool_choice")
    require(choice in (None, "none", "auto", "required") or "function" in choice, "Invalid 'tool_choice'")
    for name in ("max_tokens", "max_completion_tokens"):
        require(body.get(name) is None or body[name] > 0, f"Invalid '{name}': below the minimum")
    if body["model"].startswith("gpt-6"):
        require("max_tokens" not in body, "'max_tokens' is not supported: use 'max_completion_tokens'")
        for name in ("tools", "temperature"):
            allowed = body.get(name) is None or body.get("reasoning_effort") == "none"
            require(allowed, f"'{name}' needs reasoning_effort 'none' with this model")
    for tool in body.get("tools") or []:
        require_fields(tool, "tools", "type function")
        function = tool["function"]
        require_fields(function, "tools.function", "name", "description parameters strict")
        require(TOOL_NAME.fullmatch(function["name"]), "tools.function.name: does not match pattern")
        schema = function.get("parameters")
        require(not schema or schema.get("type") == "object", "tools.function.parameters: must be an object")


def check_messages(messages):
    require(messages, "Invalid 'messages': empty array")
    unanswered = "An assistant message with 'tool_calls' must be followed by a tool message for each id"
    waiting = []
    for message in messages:
        role, calls = message["role"], message.get("tool_calls")
        require(role in ("system", "developer", "user", "assistant", "tool"), f"Invalid role: {role}")
        require(calls != [], "Invalid 'tool_calls': empty array")
        require(not calls or role == "assistant", "Only assistant messages may have 'tool_calls'")
        require(calls or isinstance(message.get("content"), str | list), "'content': expected a string")
        if role == "tool":
            require(
                message.get("tool_call_id") in waiting, "A tool message must answer preceding 'tool_calls'"
            )
            waiting.remove(message["tool_call_id"])
            continue
        require(not waiting, unanswered)
        for call in calls or []:
            require_fields(call, "tool_calls", "id type function")
            require_fields(call["function"], "tool_calls.function", "name arguments")
            require(TOOL_NAME.fullmatch(call["function"]["name"]), "tool_calls: name does not match pattern")
            require(isinstance(call["function"]["arguments"], str), "tool_calls: arguments must be a string")
            require(call["id"] and call["id"] not in waiting, "tool_calls: empty or duplicate id")
            waiting.append(call["id"])
    require(not waiting, unanswered)


def texts(messages, *roles):
    return [text_of(message["content"]) for message in messages if message["role"] in roles]


def message_text(message):
    calls = [f"{call['function']['name']} {call['function']['arguments']}" for call in calls_of(message)]
    return "\n".join(filter(None, [text_of(message.get("content")), *calls]))


def calls_of(message):
    return message.get("tool_calls") or []


def parts_of(messages):
    """(role, part) in the order in which the model reads them, with an assistant's calls as one part."""
    for message in messages:
        content = message.get("content") or []
        parts = [{"type": "text", "text": content}] if isinstance(content, str) else list(content)
        if calls_of(message):
            parts.append({"text": message_text(message | {"content": ""}), "calls": calls_of(message)})
        yield from ((message["role"], part) for part in parts)


class OpenAI(Model):
    prefix = "/v1"
    path = "/v1/chat/completions"
    own_fields = "prompt_cache_key prompt_cache_options safety_identifier service_tier store"

    def __init__(self, key="sk-test"):
        super().__init__(key)
        self.hear = lambda recording: "Hello."  # gives the text, the whole JSON reply, or a Fail
        self.recordings = []
        self.logged = []  # the calls that a project which logs by default has kept
        self._cache = {}  # a prefix's hash: when it expires

    def expire_cache(self):
        self._cache = {}

    async def handle(self, request):
        if request.method == "GET" and request.path in ("/api/ps", "/props"):  # a fair question to any server
            return self.error(404, "Not found")
        if (request.method, request.path) != ("POST", "/v1/audio/transcriptions"):
            return await super().handle(request)
        if self.key is not None and not self.authorised(request.headers):
            return self.error(401, "Invalid API key")
        require(request.content_type == "multipart/form-data", "Expected multipart/form-data")
        self.recordings.append(read_recording(await request.post()))
        heard = self.hear(self.recordings[-1])
        if isinstance(heard, Fail):
            return self._failure(heard)
        return web.json_response({"text": heard} if isinstance(heard, str) else heard)

    def read(self, body, headers):
        check_options(body, self.own_fields)
        messages, tools = body["messages"], body.get("tools") or []
        check_messages(messages)
        answered = max((n for n, message in enumerate(messages) if message["role"] == "assistant"), default=0)
        marks = "prompt_cache_breakpoint" if has_breakpoints(body["model"].removeprefix("openai/")) else ""
        marks += " cache_control" if body["model"].startswith("anthropic/") else ""
        images = [image for message in messages for image in images_in(message, marks)]
        prefixes = self._marked_prefixes(body)
        read = max((size for key, size, _ in prefixes if self._is_cached(key)), default=0)
        return Call(
            body=body,
            model=body["model"],
            system="\n".join(texts(messages, "system", "developer")),
            tools=[tool["function"]["name"] for tool in tools],
            tools_allowed=bool(tools) and body.get("tool_choice") != "none",
            text="\n".join(map(message_text, messages)),
            last_user=next(reversed(texts(messages, "user")), ""),
            results=texts(messages[answered:], "tool"),
            tokens=self.count(
                *(dumps(tool["function"]) for tool in tools),
                *(part.get("text", "") for _, part in parts_of(messages)),
            )
            + sum(map(image_tokens, images)),
            cache_read=read,
            cache_written=max((size for _, size, _ in prefixes), default=0) - read,
            images=images,
        )

    def marks(self, body):
        """For each part, the seconds for which the prompt up to its end is cached: 0 if it is not."""
        parts = list(parts_of(body["messages"]))
        if not has_breakpoints(body["model"]):
            return [0] * len(parts)
        marked = ["prompt_cache_breakpoint" in part and role != "assistant" for role, part in parts]
        marked[-1] |= body.get("prompt_cache_options", {}).get("mode") != "explicit"
        return [CACHE_SECONDS * mark for mark in marked]

    def _marked_prefixes(self, body):
        """(hash, tokens, seconds). An entry is found only at a breakpoint of the request."""
        tools = [dumps(tool["function"]) for tool in body.get("tools") or []]
        seen, size, prefixes = hashlib.sha256(dumps([body["model"], tools]).encode()), self.count(*tools), []
        for (role, part), seconds in zip(parts_of(body["messages"]), self.marks(body), strict=True):
            seen.update(dumps([role, *map(part.get, ("text", "image_url", "calls"))]).encode())
            size += self.count(part.get("text", ""))
            if seconds and size >= CACHE_MINIMUM:
                prefixes.append((seen.hexdigest(), size, seconds))
        return prefixes

    def _is_cached(self, key):
        return self._cache.get(key, 0) > self.clock()

    def reasoning(self, call, calls):
        """The deltas that come before the answer."""
        return ()

    def whole(self, call, say):
        for key, _, seconds in self._marked_prefixes(call.body)[-4:]:
            self._cache[key] = self.clock() + seconds
        if call.body.get("store") is not False:
            self.logged.append(call)
        message = {"role": "assistant", "content": say.text or None}
        if say.calls:
            message["tool_calls"] = [
                {
                    "id": new_id("call_"),
                    "type": "function",
                    "function": {"name": name, "arguments": arguments},
                }
                for name, arguments in say.raw_calls()
            ]
        stop = say.stop or ("tool_calls" if say.calls else "stop")
        output = self.output_tokens(say)
        return {
            "id": new_id("chatcmpl-"),
            "object": "chat.completion",
            "created": int(time.time()),
            "model": call.model,
            "service_tier": call.body.get("service_tier", "default"),
            "choices": [{"index": 0, "message": message, "finish_reason": stop}],
            "usage": {
                "prompt_tokens": call.tokens,
                "completion_tokens": output,
                "total_tokens": call.tokens + output,
                "prompt_tokens_details": {
                    "cached_tokens": call.cache_read,
                    "cache_write_tokens": call.cache_written,
                },
            },
        }

    def events(self, call, say):
        """(part, event), where the part of a delta is "text" or the number of its tool call."""
        whole = self.whole(call, say)
        (choice,), usage = whole.pop("choices"), whole.pop("usage")
        head = whole | {"object": "chat.completion.chunk"}

        def chunk(stop=None, **delta):
            return head | {"choices": [{"index": 0, "delta": delta, "finish_reason": stop}]}

        yield None, chunk(role="assistant", content="" if say.text else None)
        for delta in self.reasoning(call, calls_of(choice["message"])):
            yield None, chunk(**delta)
        for piece in pieces(say.text):
            yield "text", chunk(content=piece)
        for index, tool in enumerate(calls_of(choice["message"])):
            opening = tool | {"index": index, "function": tool["function"] | {"arguments": ""}}
            yield None, chunk(tool_calls=[opening])
            for piece in pieces(tool["function"]["arguments"]):
                yield index, chunk(tool_calls=[{"index": index, "function": {"arguments": piece}}])
        yield None, chunk(choice["finish_reason"])
        if (call.body.get("stream_options") or {}).get("include_usage"):
            yield None, head | {"choices": [], "usage": usage}
        yield None, "[DONE]"

    def frame(self, event):
        return f"data: {event if isinstance(event, str) else dumps(event)}\n\n"

    def overflow(self, call):
        message = (
            f"This model's maximum context length is {self.context_limit} tokens. "
            f"However, your messages resulted in {call.tokens} tokens."
        )
        return Fail(400, "context_length_exceeded", message)

    def error_body(self, fail):
        code = fail.code or fail.type or CODES.get(fail.status)
        kind = "server_error" if fail.status >= 500 else "invalid_request_error"
        if fail.type and fail.type != "context_length_exceeded":
            kind = fail.type
        return {"error": {"message": fail.message or code or kind, "type": kind, "param": None, "code": code}}
