"""The real SDKs get along with the stand-ins, and bad requests are refused."""

import asyncio

import anthropic
import httpx
import openai
import pytest
from aiogram import Bot, exceptions
from aiogram.client.session.aiohttp import AiohttpSession
from aiogram.client.telegram import TelegramAPIServer

from tests.standins import Anthropic, Fail, OpenAI, Perplexity, Say, Telegram

HI = {"role": "user", "content": "Hi"}
TOOLS = [{"name": "recall", "input_schema": {"type": "object"}}]
FUNCTIONS = [{"type": "function", "function": {"name": "recall", "parameters": {"type": "object"}}}]
USE = {"type": "tool_use", "id": "a", "name": "recall", "input": {}}
RESULT = {"type": "tool_result", "tool_use_id": "a", "content": "Murka"}
CALL = {"id": "a", "type": "function", "function": {"name": "recall", "arguments": "{}"}}
MARK = {"cache_control": {"type": "ephemeral"}}


def text(words, **extra):
    return {"type": "text", "text": words, **extra}


def user(*blocks):
    return {"role": "user", "content": list(blocks)}


def assistant(*blocks):
    return {"role": "assistant", "content": list(blocks)}


def recall_then_answer(call):
    return call.results[0] if call.results else Say("Looking.", [("recall", {"query": "кошка"})])


@pytest.fixture
def claude():
    with (
        Anthropic() as server,
        anthropic.Anthropic(api_key=server.key, base_url=server.url, max_retries=0) as sdk,
    ):

        def ask(messages=(HI,), **body):
            options = {"model": "claude-opus-5-6", "max_tokens": 99, "messages": messages}
            with sdk.messages.stream(**options, extra_body=body) as stream:
                return stream.get_final_message()

        server.ask, server.sdk = ask, sdk
        yield server


@pytest.fixture
def gpt():
    with OpenAI() as server, openai.OpenAI(api_key=server.key, base_url=server.url, max_retries=0) as sdk:

        def ask(messages=(HI,), **body):
            with sdk.chat.completions.stream(
                model="gpt-6-luna", messages=messages, extra_body=body
            ) as stream:
                return stream.get_final_completion()

        server.ask, server.sdk = ask, sdk
        yield server


@pytest.fixture
async def telegram():
    with Telegram() as server:
        async with AiohttpSession(api=TelegramAPIServer.from_base(server.url)) as session:
            server.bot = Bot(server.token, session)
            server.write(7, "/start")
            yield server


def test_anthropic_tool_loop(claude):
    claude.respond = recall_then_answer
    first = claude.ask(system="Be kind", tools=TOOLS)
    assert [block.type for block in first.content] == ["thinking", "text", "tool_use"]
    assert first.content[2].input == {"query": "кошка"}
    history = [HI, first.to_param(), user(RESULT | {"tool_use_id": first.content[2].id})]
    second = claude.ask(history, system=[text("Be kind", **MARK)], tools=TOOLS, tool_choice={"type": "none"})
    call = claude.calls[-1]
    assert (second.content[1].text, second.usage.input_tokens) == ("Murka", call.tokens)
    assert (call.system, call.last_user, call.tools, call.tools_allowed) == (
        "Be kind",
        "Hi",
        ["recall"],
        False,
    )
    assert not claude.refused


@pytest.mark.parametrize(
    ("reason", "body"),
    [
        ("temperature", {"temperature": 0}),
        ("model:", {"model": "claude-3-haiku"}),
        ("thinking.type", {"thinking": {"type": "disabled"}}),
        ("tool_choice.type", {"tools": TOOLS, "tool_choice": {"type": "any"}}),
        ("tools.name", {"tools": [TOOLS[0] | {"name": "a.b"}]}),
        ("maximum of 4", {"system": [text("a", **MARK)] * 4, **MARK}),
        ("non-whitespace", {"messages": [user(text(" "))]}),
        ("prefill", {"messages": [HI, assistant(text("a"))]}),
        ("first message", {"messages": [assistant(text("a")), HI]}),
        ("misplaced", {"messages": [HI, {"role": "system", "content": "a"}, HI]}),
        ("unexpected tool_use_id", {"messages": [user(RESULT)]}),
        ("immediately after", {"messages": [HI, assistant(USE), HI]}),
        ("come first", {"messages": [HI, assistant(USE), user(text("a"), RESULT)]}),
        ("unique", {"messages": [HI, assistant(USE), user(RESULT), assistant(USE), user(RESULT)]}),
        ("tool_use.id", {"messages": [HI, assistant(USE | {"id": "a:1"}), HI]}),
        ("define tools", {"messages": [HI, assistant(USE), user(RESULT)]}),
    ],
)
def test_anthropic_refuses(claude, reason, body):
    with pytest.raises(anthropic.APIStatusError, match=reason):
        claude.ask(**body)
    assert len(claude.refused) == 1


@pytest.mark.parametrize(
    ("removed", "system", "accepted"),
    [
        ([], "a", True),
        ([1], "a", True),
        ([5], "a", True),
        ([1, 3, 5], "b", True),
        ([3], "a", False),
        ([], "b", False),
    ],
)
def test_thinking_is_bound_to_its_conversation(claude, removed, system, accepted):
    history = [HI]
    for _ in range(3):
        history += [claude.ask(history, system="a").to_param(), HI]
    for number in removed:
        history[number] = assistant(text("OK"))
    if accepted:
        claude.ask(history, system=system)
    else:
        with pytest.raises(anthropic.BadRequestError, match="bound to a different conversation"):
            claude.ask(history, system=system)


@pytest.mark.parametrize(("words", "added", "hit"), [(600, 19, True), (600, 20, False), (400, 1, False)])
def test_cache(claude, words, added, hit):
    start = text("word " * words)
    written = claude.ask([user(start)], **MARK).usage.cache_creation_input_tokens
    assert bool(written) == (words > 512)
    longer = [user(start, *[text("more")] * added)]
    assert claude.ask(longer, **MARK).usage.cache_read_input_tokens == (written if hit else 0)
    claude.expire_cache()
    assert claude.ask(longer, **MARK).usage.cache_read_input_tokens == 0


@pytest.mark.parametrize(("ttl", "seconds"), [("5m", 300), ("1h", 3600)])
def test_a_cache_entry_lasts_as_long_as_was_paid_for(claude, ttl, seconds):
    def ask(at, ttl):
        claude.clock = lambda: at
        return claude.ask([user(text("word " * 600, cache_control={"type": "ephemeral", "ttl": ttl}))]).usage

    first = ask(0, ttl)
    written = first.cache_creation_input_tokens
    assert getattr(first.cache_creation, f"ephemeral_{ttl}_input_tokens") == written > 0
    for renewal in (1, 2):
        assert ask(renewal * (seconds - 1), "1h").cache_read_input_tokens == written
    assert ask(3 * seconds, ttl).cache_read_input_tokens == 0


def test_an_hours_mark_cannot_follow_a_shorter_one(claude):
    with pytest.raises(anthropic.BadRequestError, match="1h must not come after"):
        claude.ask([user(text("a", **MARK), text("b", cache_control={"type": "ephemeral", "ttl": "1h"}))])


def test_openai_tool_loop(gpt):
    gpt.respond = recall_then_answer
    options = {"tools": FUNCTIONS, "reasoning_effort": "none"}
    first = gpt.ask(**options)
    assert first.choices[0].message.tool_calls[0].function.arguments == '{"query": "кошка"}'
    assert first.usage is None
    result = {"role": "tool", "tool_call_id": "a", "content": "Murka"}
    history = [HI, {"role": "assistant", "tool_calls": [CALL]}, result]
    second = gpt.ask(history, **options, stream_options={"include_usage": True})
    assert (second.choices[0].message.content, second.usage.prompt_tokens) == ("Murka", gpt.calls[-1].tokens)
    assert not gpt.refused


@pytest.mark.parametrize(
    ("reason", "body"),
    [
        ("max_completion_tokens", {"max_tokens": 9}),
        ("reasoning_effort", {"tools": FUNCTIONS}),
        ("only allowed", {"tool_choice": "none"}),
        ("must be followed", {"messages": [HI, {"role": "assistant", "tool_calls": [CALL]}, HI]}),
        ("must answer", {"messages": [HI, {"role": "tool", "tool_call_id": "a", "content": "b"}]}),
    ],
)
def test_openai_refuses(gpt, reason, body):
    with pytest.raises(openai.BadRequestError, match=reason):
        gpt.ask(**body)
    assert len(gpt.refused) == 1


@pytest.mark.parametrize(("name", "sdk"), [("claude", anthropic), ("gpt", openai)])
def test_scripted_failures(request, name, sdk):
    model = request.getfixturevalue(name)
    for reply, error, words in [
        (Fail(429, message="Slow down", retry_after=1), sdk.RateLimitError, "Slow down"),
        (Say("Once upon a time", cut="error"), sdk.APIError, "Overloaded"),
        (Say("Once upon a time", cut="drop"), sdk.APIConnectionError, None),
    ]:
        model.respond = lambda call, reply=reply: reply
        with pytest.raises(error, match=words):
            model.ask()
    model.context_limit = 0
    with pytest.raises(sdk.BadRequestError, match=r"prompt is too long|maximum context length"):
        model.ask()
    model.key, key = "another", model.key
    with pytest.raises(sdk.AuthenticationError):
        model.ask()
    assert not model.refused

    model.key, model.context_limit, model.respond = key, None, lambda call: 1 / 0
    with pytest.raises(sdk.InternalServerError):
        model.ask()
    assert "ZeroDivisionError" in model.refused[0]


def test_streams_that_close_early(claude, gpt):
    claude.respond = lambda call: Say("Once upon a time", cut="close")
    message = claude.ask()
    assert (message.content[1].text, message.stop_reason) == ("Once upon ", None)
    gpt.respond = lambda call: Say(calls=[("recall", {"query": "cat"})], cut="close")
    choice = gpt.ask().choices[0]
    assert (choice.message.tool_calls[0].function.arguments, choice.finish_reason) == ('{"query": ', None)


def test_replies_without_streaming(claude, gpt):
    assert (
        claude.sdk.messages.create(model="claude-haiku-4-5", max_tokens=9, messages=[HI]).content[0].text
        == "OK"
    )
    assert gpt.sdk.chat.completions.create(model="any", messages=[HI]).choices[0].message.content == "OK"


@pytest.mark.parametrize(
    ("path", "extra", "status"),
    [("/search", {}, 200), ("/search", {"max_results": 21}, 400), ("/chat/completions", {}, 404)],
)
def test_perplexity(path, extra, status):
    with Perplexity() as server:
        headers = {"Authorization": f"Bearer {server.key}"}
        response = httpx.post(server.url + path, json={"query": "cats", **extra}, headers=headers)
    assert response.status_code == status
    assert (server.queries, len(server.refused)) == ((["cats"], 0) if status == 200 else ([], 1))


def keyboard(data):
    return {"inline_keyboard": [[{"text": "Yes", "callback_data": data}]]}


async def test_telegram_conversation(telegram):
    bot = telegram.bot
    assert (await bot.get_me()).id == 123456
    assert await bot.set_my_commands([{"command": "start", "description": "Begin"}])
    (start,) = await bot.get_updates()
    assert start.message.text == "/start" and telegram.pending
    assert await bot.send_chat_action(7, "typing")
    telegram.fail_next("sendMessage", 429, retry_after=1)
    with pytest.raises(exceptions.TelegramRetryAfter) as flood:
        await bot.send_message(7, "Sure?")
    await asyncio.sleep(flood.value.retry_after)
    await bot.send_message(7, "Sure?", reply_markup=keyboard("yes"))

    earlier = asyncio.create_task(bot.get_updates(offset=start.update_id + 1, timeout=20))
    while telegram.pending:
        await asyncio.sleep(0.01)
    later = asyncio.create_task(bot.get_updates(timeout=20))
    with pytest.raises(exceptions.TelegramConflictError):
        await earlier
    telegram.press(7, "yes")
    query = (await later)[0].callback_query
    await query.answer()
    await query.message.edit_reply_markup()
    assert [(sent["text"], sent["reply_markup"]) for sent in telegram.wait_for(1)] == [("Sure?", None)]
    with pytest.raises(exceptions.TelegramUnauthorizedError):
        await Bot("1:WRONG", bot.session).get_me()
    assert not telegram.refused


@pytest.mark.parametrize(
    ("reason", "message"),
    [
        ("empty", {"text": " "}),
        ("too long", {"text": "😀" * 2049}),
        ("chat not found", {"chat_id": 8}),
        ("out of range", {"entities": [{"type": "bold", "offset": 2, "length": 2}]}),
        ("middle", {"entities": [{"type": "bold", "offset": 0, "length": 1}]}),
        ("too many", {"entities": [{"type": "bold", "offset": 0, "length": 2}] * 101}),
        ("URL", {"entities": [{"type": "text_link", "offset": 0, "length": 2, "url": "#top"}]}),
        ("BUTTON_DATA_INVALID", {"reply_markup": keyboard("я" * 33)}),
    ],
)
async def test_telegram_refuses(telegram, reason, message):
    with pytest.raises(exceptions.TelegramBadRequest, match=reason):
        await telegram.bot.send_message(**{"chat_id": 7, "text": "😀!"} | message)
    assert len(telegram.refused) == 1 and not telegram.sent
