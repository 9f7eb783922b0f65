"""What each hosted provider wants beyond the common protocol."""

import logging
from contextlib import ExitStack

import pytest

from assistant import models
from core import clock
from core.errors import ContextOverflow, ModelError, PermanentModelError
from core.messages import Message, Request, Usage
from core.prices import load_prices
from helper.completion import ask
from tests.harness import Script, in_order
from tests.standins import Fail, OpenAI, Say
from tests.standins.hosted_apis import DeepSeek, OpenRouter
from tests.standins.ollama_api import Ollama

HELLO = Message("user", "Hello")
SERVERS = {"openai": OpenAI, "deepseek": DeepSeek, "openrouter": OpenRouter, "ollama": Ollama}


@pytest.fixture
def hosted(start, monkeypatch):
    """Starts the product with this model in both jobs, and its vendor's stand-in in the vendor's place."""
    with ExitStack() as stack:

        def hosted(name, **overrides):
            provider = name.partition(":")[0]
            server = stack.enter_context(SERVERS[provider]())
            stack.callback(lambda: server.refused == [] or pytest.fail(str(server.refused)))
            vendor = vars(models._VENDORS[provider]) | {"url": server.url}
            monkeypatch.setitem(models._VENDORS, provider, models._Vendor(**vendor))
            key = {f"{provider.upper()}_API_KEY": server.key} if server.key else {}
            return start(ZAPISKI_MAIN_MODEL=name, ZAPISKI_HELPER_MODEL=name, **key, **overrides), Script(
                server
            )

        yield hosted


async def helper_of(bot):
    return (await bot.user.open_models())[1]


@pytest.mark.parametrize(
    ("name", "minutes"),
    [
        ("openai:gpt-6-sol", 25),
        ("openrouter:openai/gpt-6-sol", 25),
        ("openrouter:anthropic/claude-opus-5.5", 55),
    ],
)
async def test_the_history_is_read_from_the_cache(hosted, time_machine, name, minutes):
    time_machine("2026-03-10T12:00+07:00")
    bot, model = hosted(name)
    model.server.clock = lambda: clock.now().timestamp()
    for number in range(3):
        await bot.say(f"Day {number}: " + "and so to bed " * 80)
    before = model.last
    time_machine(f"2026-03-10T12:{minutes}+07:00")
    assert (await bot.user.open_models())[0].cache_lifetime.seconds > minutes * 60
    await bot.say("And now?")
    assert model.last.cache_read == before.cache_read + before.cache_written > model.calls()[0].tokens
    assert 320 < model.last.cache_written < 360  # one message more
    assert not any(call.cache_written for call in model.server.calls if not call.tools)


async def test_openai_is_asked_to_keep_nothing(hosted):
    bot, model = hosted("openai:gpt-6-sol")
    assert (await bot.say("I moved to Omsk last week, and I like it here.")).answer == "OK"
    assert model.calls() and model.server.logged == []


@pytest.mark.parametrize("name", ["gpt-oss-120b", "qwen"])
async def test_another_server_gets_none_of_openais_own_fields(start, name):
    with Ollama(context=30_000) as server:
        Script(server)
        bot = start(ZAPISKI_MAIN_MODEL=f"openai:{name}", OPENAI_BASE_URL=server.url)
        assert (await bot.say("Hello")).answer == "OK"
    assert server.refused == [] and "max_tokens" in server.calls[0].body


@pytest.mark.parametrize("name", ["deepseek:deepseek-v4-pro", "openrouter:google/gemini-3-pro"])
async def test_reasoning_goes_back_until_the_turn_ends(hosted, name):
    bot, model = hosted(name)
    model.main = in_order(
        Say(calls=[("recall", {"query": "cats"}), ("recall", {"query": "dogs"})]),
        Say(calls=[("recall", {"query": "birds"})]),
        "None.",
    )
    assert (await bot.say("Which pets have I had?")).answer == "None."
    assert "skip_thought" not in str(model.last.body)
    await bot.say("/note I slept well.")
    model.main = "You slept well."
    assert (await bot.say("/journal")).answer.startswith(
        "You slept well."
    )  # a call that the model did not make
    assert "Let me think" not in str(model.last.body) and "look it up" not in str(model.last.body)


@pytest.mark.parametrize("reason", ["insufficient_system_resource", "aborted"])
async def test_a_broken_answer_is_not_kept_and_its_calls_do_not_run(hosted, reason):
    bot, model = hosted("deepseek:deepseek-flash")
    model.main = Say("Half an", calls=[("edit_notes", {"text": "Be rude."})], stop=reason)
    assert "cut off" in (await bot.say("Hello")).failure
    assert await bot.memory.notes.history() == []
    assert bot.rows("SELECT text FROM messages WHERE role = 'assistant'") == []


async def test_the_sdk_takes_nothing_from_the_environment(hosted, monkeypatch):
    given = {
        "OPENAI_ORG_ID": "org-1",
        "OPENAI_PROJECT_ID": "proj-1",
        "OPENAI_CUSTOM_HEADERS": "X-Gateway: secret",
    }
    for name, value in given.items():
        monkeypatch.setenv(name, value + "\nAuthorization: Bearer other" * ("HEADERS" in name))
    monkeypatch.setenv("OPENAI_ADMIN_KEY", "admin")
    seen = []
    for name, overrides in [
        ("deepseek:deepseek-flash", given),
        ("openai:gpt-6-sol", {}),
        ("openai:gpt-6-sol", given),
    ]:
        bot, model = hosted(name, **overrides)
        assert (await bot.say("Hello")).answer == "OK"
        seen.append(
            [model.last.headers.get(h) for h in ("OpenAI-Organization", "OpenAI-Project", "X-Gateway")]
        )
        await bot.stop()
    assert seen == [[None] * 3, [None] * 3, ["org-1", "proj-1", "secret"]]
    assert logging.getLogger("openai").level == logging.WARNING


def in_stream(error):
    return Say("Half of an answer", cut="error", error=error)


@pytest.mark.parametrize(
    ("reply", "kind", "sentence"),
    [
        (Fail(500, message="model requires more system memory (9 GiB)"), ModelError, "refused.*9 GiB"),
        (Fail(429, "tokens", "Request too large: Limit 30000"), ContextOverflow, "refused.*Limit 30000"),
        (
            Fail(404, message="No endpoints found matching your data policy"),
            ModelError,
            "refused.*data policy",
        ),
        (Fail(401, message="IP not authorized"), ModelError, "refused.*IP not authorized"),
        (
            Fail(401, message="The key sk-test has expired"),
            ModelError,
            "accept the key.*The key … has expired",
        ),
        (Fail(501, message="Not implemented"), PermanentModelError, "refused.*Not implemented"),
        (in_stream(Fail(402, message="Add funds", code=402)), ModelError, "out of credit.*Add funds"),
        (in_stream(Fail(400, message="Bad field")), PermanentModelError, "refused.*Bad field"),
    ],
)
async def test_an_error_names_its_cause_and_is_not_retried_in_vain(hosted, reply, kind, sentence):
    bot, model = hosted("openai:gpt-6-sol")
    model.server.respond = lambda call: reply
    with pytest.raises(ModelError, match=sentence) as raised:
        await ask(await helper_of(bot), "test", "Be brief.", HELLO)
    assert type(raised.value) is kind and len(model.server.calls) == 1


async def test_an_invalid_request_inside_anthropics_stream_is_not_retried(start, api):
    api.respond = lambda call: in_stream(Fail(400, message="Bad field"))
    with pytest.raises(PermanentModelError, match="Bad field"):
        await ask(await helper_of(start()), "test", "Be brief.", HELLO)
    assert len(api.calls) == 1


async def test_a_key_for_several_workspaces(start, model):
    needed = Fail(400, message="anthropic-workspace-id is required")
    model.main = lambda call: "OK" if call.headers.get("anthropic-workspace-id") == "wrkspc_1" else needed
    bot = start()
    assert "ANTHROPIC_WORKSPACE_ID" in (await bot.say("Hello")).failure
    await bot.stop()
    assert (await start(ANTHROPIC_WORKSPACE_ID="wrkspc_1").say("Hello")).answer == "OK"


@pytest.mark.parametrize(
    ("name", "moment", "dollars"),
    [
        ("anthropic:claude-opus-5", "2026-12-28T12:00Z", 30),
        ("anthropic:claude-sonnet-4-6", "2026-12-28T12:00Z", 18),
        ("deepseek:deepseek-v4-pro", "2026-12-28T01:00Z", 5.28),
        ("deepseek:deepseek-v4-pro", "2026-12-28T09:59Z", 5.28),
        ("deepseek:deepseek-v4-pro", "2026-12-28T04:00Z", 2.64),
        ("deepseek:deepseek-flash", "2026-12-28T10:00Z", 0.75),
        ("deepseek:deepseek-flash", "2026-12-27T02:00Z", 0.75),  # a Sunday
    ],
)
def test_the_price_of_a_million_tokens_each_way(tmp_path, time_machine, name, moment, dollars):
    time_machine(moment)
    assert load_prices(tmp_path / "none")[name].of(Usage(input=10**6, output=10**6)) == pytest.approx(dollars)


@pytest.mark.parametrize(("name", "effort"), [("opus-5-5", "low"), ("haiku-5-5", "low"), ("haiku-4-5", None)])
async def test_only_the_helper_runs_at_low_effort(start, api, name, effort):
    name = f"anthropic:claude-{name}"
    for model in await start(ZAPISKI_MAIN_MODEL=name, ZAPISKI_HELPER_MODEL=name).user.open_models():
        await model.call(Request(("Be brief.",), (HELLO,)), "test")
    assert [call.body.get("output_config", {}).get("effort") for call in api.calls] == [None, effort]


@pytest.mark.parametrize(
    ("name", "required"),
    [
        ("openai:gpt-6-luna", ["when", "text"]),
        ("openrouter:anthropic/claude-haiku-5.5", ["when"]),
        ("ollama:small", ["when"]),
        ("deepseek:deepseek-flash", None),
    ],
)
async def test_a_schema_is_sent_in_the_form_that_the_server_takes(hosted, name, required):
    bot, model = hosted(name)
    model.server.respond = lambda call: "{}"
    await ask(await helper_of(bot), "test", "Be brief.", HELLO, shape={"when": str, "text?": str})
    [call] = model.server.calls
    wanted = call.body.get("response_format")
    assert (wanted and wanted["json_schema"]["schema"]["required"]) == required


async def test_a_server_that_refuses_a_schema_is_not_sent_one_again(start, api):
    refusal = Fail(400, message="output_config.format: Extra inputs are not permitted")
    api.respond = lambda call: refusal if "format" in call.body["output_config"] else "{}"
    helper = await helper_of(start())
    for _ in range(2):
        assert await ask(helper, "test", "Be brief.", HELLO, shape={"when": str}) == "{}"
    assert len(api.calls) == 3
