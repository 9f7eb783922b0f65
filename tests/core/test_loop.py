"""The loop and the providers, against both wire protocols."""

import asyncio
from zoneinfo import ZoneInfo

import pytest

from core.errors import Problem
from core.loop import Limits, Loop
from core.messages import Message, Request, Usage
from core.model import Model, SharedModel
from core.prices import load_prices
from core.providers import Endpoint
from core.tools import Tool
from memory import guard
from memory.spending.ledger import Caps, Ledger
from memory.sql.database import Database
from tests.harness import in_order, using
from tests.standins import Anthropic, Fail, OpenAI, Say

QUESTION = Request(("Be brief.",), (Message("user", "Hello"),))


@pytest.fixture(params=["anthropic:claude-opus-5-5", "openai:gpt-6-sol"])
async def rig(request, tmp_path, monkeypatch):
    monkeypatch.setattr("core.model.RETRY_PAUSES", (0, 0))
    protocol = request.param.partition(":")[0]
    with Anthropic() if protocol == "anthropic" else OpenAI() as server:
        endpoint = Endpoint(type(server).__name__, protocol, server.url, server.key, "THE_KEY")
        service = SharedModel(request.param, endpoint, load_prices(tmp_path / "none")[request.param], 24_000)
        server.ledger = Ledger(Database("", tmp_path), 1, Caps(5, 50, ZoneInfo("UTC")))
        server.price = service.price

        async def run(*tools, steps=5, seconds=30, tokens=10**6, shown=None):
            model = await Model.open(service, server.ledger)
            limits = Limits(steps, seconds, tokens)
            loop = Loop(model, "test", list(map(Tool, tools)), limits, guard.fit, shown)
            return (await loop.run(QUESTION)).message.text

        server.run = run
        yield server
        await service.close()
        server.ledger.database.close()
    assert server.refused == []


async def double(number: int) -> str:
    """Twice the number."""
    return str(2 * number)


async def flood(words: int) -> str:
    """A great deal of text."""
    return " ".join(f"w{n % 97}" for n in range(words))


def until_stopped(tool, **arguments):
    return lambda call: Say(calls=[(tool, arguments)]) if call.tools_allowed else "As far as I got."


async def test_streams_and_records_the_price(rig):
    rig.respond, pieces = lambda call: "Привет, this is an answer.", []
    assert await rig.run(shown=pieces.append) == "".join(pieces) == "Привет, this is an answer."
    assert len(pieces) > 1
    usage = Usage(input=rig.calls[0].tokens, output=rig.output_tokens(Say("Привет, this is an answer.")))
    assert (await rig.ledger.spent())[0] == pytest.approx(rig.price.of(usage))


async def test_calls_run_side_by_side(rig):
    barrier = asyncio.Barrier(2)

    async def meet(name: str) -> str:
        await barrier.wait()
        return name

    rig.respond = lambda call: "+".join(call.results) or Say(calls=[("meet", {"name": n}) for n in "ab"])
    assert await rig.run(meet) == "a+b"


@pytest.mark.parametrize(
    ("tool", "arguments", "error"),
    [
        ("double", {"number": "many"}, "number: Input should be"),
        ("double", {}, "required"),
        ("halve", {}, "no such"),
    ],
)
async def test_a_bad_call_is_explained_to_the_model(rig, tool, arguments, error):
    rig.respond = using(tool, **arguments)
    assert error in await rig.run(double)


@pytest.mark.parametrize("limit", [{"steps": 1}, {"tokens": 1}])
async def test_a_limit_forces_an_answer(rig, limit):
    rig.respond = until_stopped("double", number=1)
    assert await rig.run(double, **limit) == "As far as I got."
    assert len(rig.calls) == 2


async def test_a_tool_that_hangs_runs_out_of_time(rig):
    async def hang() -> str:
        await asyncio.Event().wait()

    rig.respond = until_stopped("hang")
    assert await rig.run(hang, seconds=0.1) == "As far as I got."
    assert "ran out of time" in rig.calls[-1].text


async def test_a_result_of_180000_tokens_is_bounded_before_the_next_call(rig):
    rig.respond = using("flood", then=lambda results: "Seen.", words=90_000)
    assert await rig.run(flood) == "Seen."
    assert rig.calls[-1].tokens < 4000 and "Hello" in rig.calls[-1].text


async def test_results_that_are_too_large_only_together_are_bounded(rig):
    """Earlier results have to shrink, which voids the signed thinking blocks after them."""
    rig.respond = lambda call: Say(calls=[("flood", {"words": 1900})] * 4) if call.tools_allowed else "Seen."
    assert await rig.run(flood) == "Seen."
    assert len(rig.calls) == 6 and max(call.tokens for call in rig.calls) <= 24_000


async def test_a_model_with_a_small_context_gets_a_smaller_request(rig):
    rig.context_limit = 3000
    rig.respond = using("flood", then=lambda results: "Seen.", words=2500)
    assert await rig.run(flood) == "Seen."


async def test_a_passing_fault_is_retried(rig):
    rig.respond = in_order(Fail(529), Fail(429, retry_after=0), "At last.")
    assert await rig.run() == "At last."


@pytest.mark.parametrize(
    ("reply", "sentence", "attempts"),
    [
        (Fail(401), "did not accept the key: check THE_KEY", 1),
        (Fail(529), "overloaded", 3),
        (Fail(429, retry_after=3600), "overloaded", 1),
        (Fail(402), "out of credit", 1),
        (Fail(400, message="Bad field."), "refused the request: Bad field.$", 1),
        (Say("Half of a long answer", cut="close"), "cut off", 1),
        (Say("Half of a long answer", cut="drop"), "cut off", 1),
        (Say("Half of a long answer", cut="error"), "overloaded", 1),
        (Say(calls=[("double", {"number": 123456})], cut="close"), "cut off", 3),
    ],
)
async def test_a_fault_is_one_sentence(rig, reply, sentence, attempts):
    rig.respond = lambda call: reply
    with pytest.raises(Problem, match=sentence):
        await rig.run(double, shown=lambda piece: None)
    assert len(rig.calls) == attempts
    # A refused request is free. One that began to stream is billed.
    assert ((await rig.ledger.spent())[0] > 0) == isinstance(reply, Say)


async def test_a_tool_loop_stops_at_the_cap(rig):
    rig.ledger.caps = Caps(1, 50, ZoneInfo("UTC"))
    rig.respond = until_stopped("flood", words=1900)
    with pytest.raises(Problem, match=r"daily cap of \$1 "):
        await rig.run(flood, steps=100, seconds=300, tokens=10**8)
    assert 0.7 < (await rig.ledger.spent())[0] <= 1


async def test_arguments_that_are_not_json(rig):
    if isinstance(rig, Anthropic):
        rig.respond = in_order(Say(calls=[("double", {"number": 4})], stop="max_tokens"))
        assert await rig.run(double) == ""  # a call cut off by the length limit is never run
    else:
        rig.respond = lambda call: "".join(call.results) or Say(calls=[("double", '{"number": ')])
        assert "not a JSON object" in await rig.run(double)


@pytest.mark.parametrize("ending", ["cancelled", "silence"])
async def test_a_request_that_was_sent_is_billed_though_no_answer_began(rig, monkeypatch, ending):
    for protocol in ("anthropic", "openai"):
        monkeypatch.setattr(f"core.providers.{protocol}.SILENCE_SECONDS", 0.2 if ending == "silence" else 60)
    monkeypatch.setattr("core.model.RETRY_PAUSES", ())
    rig.respond = lambda call: Say("Too late", delay=60)
    running = asyncio.create_task(rig.run())
    while not rig.calls and not running.done():
        await asyncio.sleep(0.01)
    if ending == "cancelled":
        running.cancel()
    with pytest.raises(asyncio.CancelledError if ending == "cancelled" else Problem):
        await running
    assert (await rig.ledger.spent())[0] >= rig.price.of(Usage(input=QUESTION.size()))


async def test_a_call_that_is_cancelled_while_it_is_being_reserved_costs_nothing(rig):
    with rig.ledger.database.transaction(write=True):
        reserving = asyncio.create_task(rig.ledger.reserve("model", "chat", 1))
        await asyncio.sleep(0.05)
        reserving.cancel()
    with pytest.raises(asyncio.CancelledError):
        await reserving
    assert [(line.calls, line.cost) for line in await rig.ledger.by_purpose(rig.ledger.caps.starts()[1])] == [
        (1, 0)
    ]
