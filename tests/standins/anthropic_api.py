"""Anthropic's Messages API, with its prompt cache and signed thinking."""

import hashlib
import json
import re
from itertools import accumulate
from typing import NamedTuple

from .model import TOOL_NAME, Call, Fail, Model, dumps, image_tokens, new_id, pieces, read_image, text_of
from .schemas import check_schema
from .server import require, require_fields

VERSION = "2026-10-21"
MODELS = {
    *(
        f"claude-opus-{version}"
        for version in ("5-6", "5-5", "5", "4-8", "4-7", "4-6", "4-5", "4-5-20251101")
    ),
    *(f"claude-sonnet-{version}" for version in ("5-6", "5-5", "5", "4-6")),
    *(f"claude-haiku-{version}" for version in ("5-5", "4-5", "4-5-20251001")),
}
OPTIONS = """cache_control container diagnostics inference_geo metadata output_config service_tier speed
    stop_sequences stream system thinking tool_choice tools"""
TOOL_OPTIONS = "description cache_control strict type eager_input_streaming input_examples defer_loading"
BLOCKS = {  # type: the roles that may hold it, required fields, optional fields
    "text": ("system user assistant tool", "text", "cache_control citations"),
    "image": ("user tool", "source", "cache_control"),
    "document": ("user tool", "source", "cache_control citations context title"),
    "tool_use": ("assistant", "id name input", "cache_control caller toolset_name"),
    "tool_result": ("user", "tool_use_id", "cache_control content is_error status toolset_name"),
    "thinking": ("assistant", "thinking signature", ""),
}
ERRORS = {
    401: "authentication_error",
    402: "billing_error",
    403: "permission_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
    529: "overloaded_error",
}
TTL = {"5m": 300, "1h": 3600}
LOOK_BACK = 20


class Prefix(NamedTuple):
    """The prompt up to and including one block."""

    key: str
    tokens: int
    ttl: int  # 0 unless the block is a cache breakpoint


class Signed(NamedTuple):
    """What a thinking block's signature vouches for."""

    model: str
    conversation: str
    earlier: list[str]  # the signatures that the request held


def version_of(model):
    return float(".".join(model.split("-")[2:4]))


def blocks_of(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else content or []


def of_type(kind, blocks):
    return [block for block in blocks if block["type"] == kind]


def turns_of(body):
    """(role, blocks) for each turn, with consecutive messages of one role merged."""
    turns = []
    for message in body["messages"]:
        if not turns or turns[-1][0] != message["role"]:
            turns.append((message["role"], []))
        turns[-1][1].extend(blocks_of(message["content"]))
    return turns


def prompt_of(body):
    """(place, block) in the order in which the model reads them."""
    return [
        *(("tools", tool) for tool in body.get("tools", [])),
        *(("preamble", block) for block in blocks_of(body.get("system") or [])),
        *((role, block) for role, blocks in turns_of(body) for block in blocks),
    ]


def block_text(block):
    match block.get("type"):
        case "text":
            return block["text"]
        case "tool_use":
            return f"{block['name']} {dumps(block['input'])}"
        case "tool_result":
            return text_of(block.get("content"))
    return dumps(bare(block)) if "input_schema" in block else ""


def images_in(block):
    if block.get("type") != "image":
        return []
    source = block["source"]
    require_fields(source, "image.source", "type media_type data")
    require(source["type"] == "base64", "image.source.type: expected base64")
    return [read_image(source["media_type"], source["data"])]


def bare(block):
    """The block without what makes no difference to the model."""
    kept = {
        name: block[name] for name in sorted(block) if name != "cache_control" and block[name] is not None
    }
    if "content" in kept:
        kept["content"] = [bare(part) for part in blocks_of(kept["content"])]
    return kept


def digest(value, sort_keys=False):
    return hashlib.sha256(json.dumps(value, sort_keys=sort_keys).encode()).hexdigest()


def signed_state(model, prompt):
    thinking = [block for _, block in prompt if block.get("type") == "thinking"]
    rest = [(place, bare(block)) for place, block in prompt if block.get("type") != "thinking"]
    return Signed(model, digest(rest, sort_keys=True), [block["signature"] for block in thinking])


def check_options(body):
    require_fields(body, "body", "model max_tokens messages", OPTIONS)
    for name, value in body.items():
        nullable = name in ("cache_control", "container", "diagnostics", "inference_geo", "speed")
        require(value is not None or nullable, f"{name}: must not be null")
    model = body["model"]
    require(model in MODELS, f"model: {model}", 404)
    version = version_of(model)
    always_thinks = version >= 5.5 and "haiku" not in model
    most = 128_000 if version > 4.5 else 64_000
    require(type(body["max_tokens"]) is int and 0 < body["max_tokens"] <= most, "max_tokens: out of range")

    output = body.get("output_config", {})
    require_fields(output, "output_config", "", "effort format")
    effort = output.get("effort")
    require(effort in (None, "low", "medium", "high", "xhigh", "max"), "output_config.effort: unknown value")
    require(not (effort and "haiku-4-5" in model), "This model does not support the effort parameter")
    if "format" in output:
        require_fields(output["format"], "output_config.format", "type schema")
        check_schema(output["format"]["schema"], most_optional=24, most_unions=16)
    strict = [output.get("format"), *(tool for tool in body.get("tools", []) if tool.get("strict"))]
    require(version < 5.6 or '"nullable": true' not in dumps(strict), "schema: nullable is not supported")

    if "thinking" in body:
        require_fields(body["thinking"], "thinking", "type", "budget_tokens display")
        supported = {
            "enabled": version < 5,
            "adaptive": version >= 4.6,
            "disabled": not always_thinks and effort not in ("xhigh", "max"),
        }
        require(supported.get(body["thinking"]["type"]), "thinking.type: not supported for this model")
    if "tool_choice" in body:
        require_fields(body["tool_choice"], "tool_choice", "type", "name disable_parallel_tool_use")
        require(body.get("tools"), "tool_choice may only be specified while providing tools")
        choices = ("auto", "none") if always_thinks else ("auto", "none", "any", "tool")
        require(body["tool_choice"]["type"] in choices, "tool_choice.type: not supported for this model")


def check_tools(tools):
    for tool in tools:
        require_fields(tool, "tools", "name input_schema", TOOL_OPTIONS)
        require(TOOL_NAME.fullmatch(tool["name"]), f"tools.name: should match pattern {TOOL_NAME.pattern}")
        schema = tool["input_schema"]
        require(schema.get("type") == "object", "tools.input_schema.type: should be 'object'")
        require(not schema.keys() & {"oneOf", "anyOf", "allOf"}, "input_schema: no unions at the top level")
    require(len({tool["name"] for tool in tools}) == len(tools), "tools: Tool names must be unique")


def check_block(role, block):
    kind = block["type"]
    roles, required, optional = BLOCKS.get(kind, ("", "", ""))
    require(role in roles.split(), f"{kind} blocks are not allowed in {role} content")
    require_fields(block, kind, f"type {required}", optional)
    if kind == "text":
        require(block["text"].strip(), "text content blocks must contain non-whitespace text")
    elif kind == "tool_use":
        require(re.fullmatch(r"[A-Za-z0-9_-]+", block["id"]), "tool_use.id: should match pattern")
        require(TOOL_NAME.fullmatch(block["name"]), "tool_use.name: should match pattern")
        require(isinstance(block["input"], dict), "tool_use.input: should be a valid dictionary")
    elif kind == "tool_result":
        require(block.get("content") or not block.get("is_error"), "an error tool_result cannot be empty")
        for part in blocks_of(block.get("content") or []):
            check_block("tool", part)


def check_messages(body):
    for block in blocks_of(body.get("system") or []):
        check_block("system", block)
    for message in body["messages"]:
        require_fields(message, "messages", "role content")
        require(message["role"] in ("user", "assistant", "system"), "messages.role: unexpected role")
        require(message["content"], "messages: all messages must have non-empty content")
        for block in blocks_of(message["content"]):
            check_block(message["role"], block)

    version = version_of(body["model"])
    roles = [role for role, _ in turns_of(body)]
    require(roles[:1] == ["user"], "messages: the first message must use the user role")
    require(
        roles[-1] != "assistant" or version < 4.6, "This model does not support assistant message prefill"
    )
    for before, role, after in zip(roles, roles[1:], [*roles[2:], "assistant"], strict=False):
        if role == "system":
            supported = version >= 4.8 and "sonnet" not in body["model"]
            require(supported and (before, after) == ("user", "assistant"), "misplaced system message")


def check_tool_pairs(body):
    seen, waiting = [], []
    for _, blocks in turns_of(body):
        results = of_type("tool_result", blocks)
        answered = [block["tool_use_id"] for block in results]
        require(set(answered) <= set(waiting), "unexpected tool_use_id found in tool_result blocks")
        require(sorted(answered) == sorted(waiting), "each tool_use needs one tool_result immediately after")
        require(blocks[: len(results)] == results, "tool_result blocks must come first in their message")
        waiting = [block["id"] for block in of_type("tool_use", blocks)]
        seen += waiting
        require(len(set(seen)) == len(seen), "tool_use ids must be unique")
    require(not waiting, "each tool_use needs one tool_result immediately after")
    require(body.get("tools") or not seen, "requests with tool_use or tool_result blocks must define tools")


def ttl_of(marker):
    if marker is None:
        return 0
    require_fields(marker, "cache_control", "type", "ttl")
    require(marker["type"] == "ephemeral" and marker.get("ttl", "5m") in TTL, "cache_control: invalid value")
    return TTL[marker.get("ttl", "5m")]


def breakpoints(body, prompt):
    """The cache lifetime that each block asks for."""
    ttls, used = [], 0
    for _, block in prompt:
        marks = [ttl_of(part.get("cache_control")) for part in [block, *blocks_of(block.get("content"))]]
        ttls.append(max(marks))
        used += sum(map(bool, marks))
    if automatic := ttl_of(body.get("cache_control")):
        require(ttls[-1] in (0, automatic), "cache_control: conflicting ttl on the last block")
        ttls[-1] = automatic
        used += 1
    require(used <= 4, f"A maximum of 4 blocks with cache_control may be provided. Found {used}.")
    marked = [ttl for ttl in ttls if ttl]
    require(marked == sorted(marked, reverse=True), "cache_control: ttl 1h must not come after ttl 5m")
    return ttls


class Anthropic(Model):
    path = "/v1/messages"

    def __init__(self, key="sk-ant-test"):
        super().__init__(key)
        self._cache = {}  # prefix key: (expiry, lifetime)
        self._signatures = {}

    def expire_cache(self):
        self._cache = {}

    def authorised(self, headers):
        return super().authorised(headers) or headers.get("x-api-key") == self.key

    def read(self, body, headers):
        require(headers.get("anthropic-version") == VERSION, f"anthropic-version: expected {VERSION}")
        check_options(body)
        check_tools(body.get("tools", []))
        check_messages(body)
        check_tool_pairs(body)
        turns, prompt = turns_of(body), prompt_of(body)
        self._check_signatures(body["model"], prompt)

        prefixes = self._prefixes(body)
        read = max((hit.tokens for hit in self._hits(prefixes)), default=0)
        cacheable = self._cacheable(body, prefixes)
        cached = max((prefix.tokens for prefix in cacheable), default=0)
        for_an_hour = max((prefix.tokens for prefix in cacheable if prefix.ttl == TTL["1h"]), default=0)
        said = [text_of(message["content"]) for message in body["messages"] if message["role"] == "user"]
        last = next(blocks for role, blocks in reversed(turns) if role != "system")
        return Call(
            body=body,
            model=body["model"],
            system=text_of(body.get("system")),
            tools=[tool["name"] for tool in body.get("tools", [])],
            tools_allowed=bool(body.get("tools")) and body.get("tool_choice", {}).get("type") != "none",
            text="\n".join(filter(None, (block_text(block) for place, block in prompt if place != "tools"))),
            last_user=next(filter(None, reversed(said)), ""),
            results=[block_text(block) for block in of_type("tool_result", last)],
            tokens=prefixes[-1].tokens,
            cache_read=read,
            cache_written=max(0, cached - read),
            cache_written_1h=max(0, for_an_hour - read),
            images=[image for _, block in prompt for image in images_in(block)],
        )

    def _check_signatures(self, model, prompt):
        for number, (_, block) in enumerate(prompt):
            if block.get("type") != "thinking":
                continue
            signed = self._signatures.get(block["signature"])
            require(signed and not block["thinking"], "Invalid signature in thinking block")
            if signed.model != model:
                continue  # another model's block is dropped silently
            now = signed_state(model, prompt[:number])
            # The oldest blocks may be gone, but there may be no gap and nothing put back.
            unbroken = not now.earlier or signed.earlier[-len(now.earlier) :] == now.earlier
            require(
                unbroken and now.conversation == signed.conversation,
                "Invalid signature in thinking block: it is bound to a different conversation",
            )

    def _prefixes(self, body):
        prompt = prompt_of(body)
        settings = [body.get("tool_choice"), body.get("thinking"), body.get("output_config")]
        sizes = accumulate(
            self.count(block_text(block)) + sum(map(image_tokens, images_in(block))) for _, block in prompt
        )
        prefixes, key = [], body["model"]
        for (place, block), size, ttl in zip(prompt, sizes, breakpoints(body, prompt), strict=True):
            key = digest([key, place, bare(block), None if place in ("tools", "preamble") else settings])
            prefixes.append(Prefix(key, size, ttl))
        return prefixes

    def _cacheable(self, body, prefixes):
        least = 512 if version_of(body["model"]) > 4.5 else 4096
        return [prefix for prefix in prefixes if prefix.ttl and prefix.tokens >= least]

    def _hits(self, prefixes):
        return [
            prefix
            for number, prefix in enumerate(prefixes)
            if self._cache.get(prefix.key, (0, 0))[0] > self.clock()
            and any(later.ttl for later in prefixes[number : number + LOOK_BACK])
        ]

    def _write_cache(self, body):
        prefixes = self._prefixes(body)
        lifetimes = {prefix.key: prefix.ttl for prefix in self._cacheable(body, prefixes)}
        # A hit renews an entry for the lifetime that was paid for, whatever the marker says now.
        lifetimes |= {hit.key: self._cache[hit.key][1] for hit in self._hits(prefixes)}
        self._cache |= {key: (self.clock() + ttl, ttl) for key, ttl in lifetimes.items()}

    def _message(self, call, say):
        """The whole reply, with tool inputs still as text."""
        self._write_cache(call.body)
        content = []
        default = "adaptive" if version_of(call.model) >= 5.5 else "disabled"
        if call.body.get("thinking", {}).get("type", default) != "disabled":
            signature = new_id("sig")
            self._signatures[signature] = signed_state(call.model, prompt_of(call.body))
            content.append({"type": "thinking", "thinking": "", "signature": signature})
        if say.text:
            content.append({"type": "text", "text": say.text})
        for name, arguments in say.raw_calls():
            content.append({"type": "tool_use", "id": new_id("toolu_"), "name": name, "input": arguments})
        return {
            "id": new_id("msg_"),
            "type": "message",
            "role": "assistant",
            "model": call.model,
            "content": content,
            "stop_reason": say.stop or ("tool_use" if say.calls else "end_turn"),
            "stop_sequence": None,
            "usage": {
                "input_tokens": call.tokens - call.cache_read - call.cache_written,
                "cache_read_input_tokens": call.cache_read,
                "cache_creation_input_tokens": call.cache_written,
                "cache_creation": {
                    "ephemeral_5m_input_tokens": call.cache_written - call.cache_written_1h,
                    "ephemeral_1h_input_tokens": call.cache_written_1h,
                },
                "output_tokens": self.output_tokens(say),
            },
        }

    def whole(self, call, say):
        message = self._message(call, say)
        for block in of_type("tool_use", message["content"]):
            block["input"] = json.loads(block["input"])
        return message

    def events(self, call, say):
        """(part, event), where the part of a delta is "text" or the number of its tool call."""
        message = self._message(call, say)
        opening = {"content": [], "stop_reason": None, "usage": message["usage"] | {"output_tokens": 1}}
        yield None, {"type": "message_start", "message": message | opening}
        yield None, {"type": "ping"}
        for index, block in enumerate(message["content"]):
            if block["type"] == "thinking":
                part, empty = None, {"signature": ""}
                deltas = [{"type": "signature_delta", "signature": block["signature"]}]
            elif block["type"] == "text":
                part, empty = "text", {"text": ""}
                deltas = [{"type": "text_delta", "text": piece} for piece in pieces(block["text"])]
            else:
                part, empty = len(of_type("tool_use", message["content"][:index])), {"input": {}}
                chunks = ["", *pieces(block["input"])]
                deltas = [{"type": "input_json_delta", "partial_json": piece} for piece in chunks]
            yield None, {"type": "content_block_start", "index": index, "content_block": block | empty}
            for delta in deltas:
                yield part, {"type": "content_block_delta", "index": index, "delta": delta}
            yield None, {"type": "content_block_stop", "index": index}
        stop = {"stop_reason": message["stop_reason"], "stop_sequence": None}
        yield None, {"type": "message_delta", "delta": stop, "usage": message["usage"]}
        yield None, {"type": "message_stop"}

    def frame(self, event):
        return f"event: {event['type']}\ndata: {dumps(event)}\n\n"

    def overflow(self, call):
        return Fail(400, message=f"prompt is too long: {call.tokens} tokens > {self.context_limit} maximum")

    def error_body(self, fail):
        kind = fail.type or ERRORS.get(
            fail.status, "api_error" if fail.status >= 500 else "invalid_request_error"
        )
        error = {"type": kind, "message": fail.message or kind}
        if kind == "enforced_spend_limit_reached":
            error |= {"type": "rate_limit_error", "details": {"error_code": kind}}
        return {"type": "error", "error": error, "request_id": new_id("req_")}
