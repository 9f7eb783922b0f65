"""The Anthropic provider, against the SDK's own stream helper and against broken streams."""

import json
import os
import socket

import anthropic
import pytest
from aiohttp import web

from assistant import models, settings
from core.errors import ModelError
from core.messages import Message, Request, Usage
from tests.standins.server import Server

MODEL = "claude-opus-5-5"
QUESTION = Request(("Be brief.",), (Message("user", "Привет"),), max_output=100)
START = {
    "type": "message_start",
    "message": {
        "id": "m",
        "type": "message",
        "role": "assistant",
        "model": MODEL,
        "content": [],
        "usage": {"input_tokens": 7, "cache_read_input_tokens": 900, "output_tokens": 1},
    },
}


def block(index, opening, *deltas):
    return [
        {"type": "content_block_start", "index": index, "content_block": opening},
        *({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas),
        {"type": "content_block_stop", "index": index},
    ]


def text(index, *pieces):
    return block(index, {"type": "text", "text": ""}, *({"type": "text_delta", "text": p} for p in pieces))


def call(index, *pieces, given=None):
    opening = {"type": "tool_use", "id": f"toolu_{index}", "name": "recall", "input": given or {}}
    return block(index, opening, *({"type": "input_json_delta", "partial_json": p} for p in pieces))


def end(reason, **usage):
    delta = {
        "type": "message_delta",
        "delta": {"stop_reason": reason},
        "usage": {"output_tokens": 40, **usage},
    }
    return [delta, {"type": "message_stop"}]


def framed(events, newline="\n"):
    frames = (f"event: {e['type']}\ndata: {json.dumps(e, ensure_ascii=False)}\n\n" for e in events)
    return "".join(frames).replace("\n", newline).encode()


THOUGHT = block(
    0,
    {"type": "thinking", "thinking": "", "signature": ""},
    {"type": "thinking_delta", "thinking": "Let me "},
    {"type": "thinking_delta", "thinking": "see."},
    {"type": "signature_delta", "signature": "c2ln"},
)
HIDDEN = block(1, {"type": "redacted_thinking", "data": "c2VjcmV0"})
STREAMS = {
    "text": [START, {"type": "ping"}, *text(0, "При", "вет\u2028🙂\x85\n"), *text(1, "!"), *end("end_turn")],
    "thinking and calls": [
        *(START, *THOUGHT, *HIDDEN, *text(2, "Looking.")),
        *(*call(3, "", '{"query": "ко', 'шка\\n"}'), *call(4), *call(5, given={"query": "dog"})),
        *end("tool_use"),
    ],
    "usage at the end": [
        START,
        *text(0, "Hi"),
        *end("end_turn", input_tokens=9, cache_creation_input_tokens=30, cache_read_input_tokens=None),
    ],
    "kinds that are new to us": [
        START,
        {"type": "weather_report"},
        *block(0, {"type": "text", "text": "H"}, {"type": "glow_delta"}, {"type": "text_delta", "text": "i"}),
        *end("end_turn"),
    ],
}


class Replay(Server):
    """Sends the given bytes a few at a time, so that they break inside lines and letters."""

    status, content_type, content = 200, "text/event-stream", framed(STREAMS["text"])

    async def handle(self, request):
        self.seen = request.method, request.path_qs, await request.json(), request.headers
        response = web.StreamResponse(status=self.status, headers={"content-type": self.content_type})
        await response.prepare(request)
        for start in range(0, len(self.content), 7):
            await response.write(self.content[start : start + 7])
        return response


@pytest.fixture
def server():
    with Replay() as server:
        yield server


async def ours(server, tmp_path, path="", **variables):
    variables |= {"ANTHROPIC_API_KEY": "key", "ANTHROPIC_BASE_URL": server.url + path}
    service = models.choose(settings.load({"ZAPISKI_HOME": str(tmp_path), **variables})).main
    usage, shown, options = Usage(), [], {"output_config": {"effort": "low"}}
    try:
        reply = await (await service.provider()).stream(MODEL, options, QUESTION, usage, shown.append)
    finally:
        await service.close()
    return reply, usage, "".join(shown)


async def theirs(server, path=""):
    async with (
        anthropic.AsyncAnthropic(api_key="key", base_url=server.url + path) as sdk,
        sdk.messages.stream(
            model=MODEL,
            max_tokens=100,
            system=[{"type": "text", "text": "Be brief."}],
            messages=[{"role": "user", "content": [{"type": "text", "text": "Привет"}]}],
            output_config={"effort": "low"},
        ) as stream,
    ):
        return await stream.get_final_message()


@pytest.mark.parametrize("path", ["", "/", "/gateway/anthropic", "/gateway/anthropic/"])
async def test_the_same_request(server, tmp_path, monkeypatch, path):
    extra = "X-Gateway-Key: a:b c\n X-Team :notes"
    monkeypatch.setenv("ANTHROPIC_CUSTOM_HEADERS", extra)
    await theirs(server, path)
    *expected, expected_headers = server.seen
    await ours(server, tmp_path, path, ANTHROPIC_CUSTOM_HEADERS=extra)
    *sent, headers = server.seen
    assert sent == expected and headers["X-Gateway-Key"] == "a:b c"
    own_business = ("x-stainless", "user-agent", "content-length")
    needed = {
        name: value for name, value in expected_headers.items() if not name.lower().startswith(own_business)
    }
    assert {name: headers.get(name) for name in needed} == needed


@pytest.mark.parametrize("name", STREAMS)
@pytest.mark.parametrize(("newline", "content_type"), [("\n", "text/event-stream"), ("\r\n", "text/plain")])
async def test_the_same_reply(server, tmp_path, name, newline, content_type):
    server.content, server.content_type = b": hello\n\n" + framed(STREAMS[name], newline), content_type
    expected = await theirs(server)
    reply, usage, shown = await ours(server, tmp_path)
    assert reply.message.native == [part.to_dict(exclude_none=True) for part in expected.content]
    assert reply.message.text == shown == "".join(p.text for p in expected.content if p.type == "text")
    assert [c.arguments for c in reply.message.calls] == [
        p.input for p in expected.content if p.type == "tool_use"
    ]
    counts = expected.usage
    assert (usage.input, usage.cache_read, usage.cache_write, usage.output) == (
        counts.input_tokens,
        counts.cache_read_input_tokens,
        counts.cache_creation_input_tokens or 0,
        counts.output_tokens,
    )


async def test_arguments_that_were_cut_short_are_not_guessed(server, tmp_path):
    server.content = framed([START, *call(0, '{"query": "cat", "period": "last'), *end("tool_use")])
    reply, _, _ = await ours(server, tmp_path)
    assert list(reply.message.calls[0].arguments) == ["invalid_json"]


@pytest.mark.parametrize(
    ("status", "content", "key"),
    [
        (200, b"<html>Sign in to the hotel's network</html>", "provider_cut"),
        (200, framed([START, *text(0, "Hi")]), "provider_cut"),
        (200, framed([START, *text(0, "Hi")[1:], *end("end_turn")]), "provider_cut"),
        (200, framed([START, *block(0, {"text": ""}), *end("end_turn")]), "provider_cut"),
        (200, framed([START, *text(0, None), *end("end_turn")]), "provider_cut"),
        (200, framed([START]) + b"event: message_delta\ndata: {oops\n\n", "provider_cut"),
        (200, framed([START]) + b"event: error\ndata: overloaded\n\n", "provider_busy"),
        (502, b"<html>Bad gateway</html>", "provider_busy"),
        (403, b"\xff\xfe", "provider_rejected"),
    ],
)
async def test_what_is_not_an_answer_is_a_failure_that_we_can_name(server, tmp_path, status, content, key):
    server.status, server.content = status, content
    with pytest.raises(ModelError) as error:
        await ours(server, tmp_path)
    assert error.value.key == key


async def test_the_sdk_takes_no_settings_from_the_environment(server, tmp_path, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_CUSTOM_HEADERS", "X-Stray: 1")
    monkeypatch.setenv("ANTHROPIC_AUTH_TOKEN", "stray")
    monkeypatch.setenv("ANTHROPIC_BASE_URL", f"{server.url}/stray")
    await ours(server, tmp_path)
    _, path, _, headers = server.seen
    assert path == "/v1/messages" and "X-Stray" not in headers and headers["Authorization"] == "Bearer key"


async def test_arguments_that_are_not_json_reach_the_tool_as_such(server, tmp_path):
    server.content = framed([START, *call(0, '{"query": cat}'), *end("tool_use")])
    reply, _, _ = await ours(server, tmp_path)
    assert reply.message.calls[0].arguments == {"invalid_json": '{"query": cat}'}


def test_a_command_does_not_load_the_sdk(command, model):
    imported = command.run("ask", "/help", PYTHONPROFILEIMPORTTIME="1").stderr
    assert "assistant.models" in imported and " anthropic" not in imported


async def test_a_socks_proxy_is_tried(server, tmp_path, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("ALL_PROXY", f"socks5://127.0.0.1:{port}")
    with pytest.raises(ModelError) as error:
        await ours(server, tmp_path)
    assert error.value.key == "provider_unreachable"
