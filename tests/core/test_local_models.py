"""A model on one's own server, whose context is smaller than the budgets."""

import asyncio
import csv
import re
from datetime import date, timedelta

import pytest

from core.messages import Message, Request
from tests.harness import Script, in_order
from tests.standins import Say
from tests.standins.ollama_api import LlamaCpp, Ollama

DAYS = [str(date(2026, 3, 10) - timedelta(n)) for n in reversed(range(18))]


@pytest.fixture
def ollama():
    with Ollama() as server:
        yield server
    assert server.refused == []


@pytest.fixture
def read_journal(start, model, tmp_path, time_machine):
    time_machine("2026-03-10T12:00+07:00")

    async def read(server, days=DAYS, lines=150, name="ollama:small"):
        """Has the journal read, and checks that the notes which reach the main model cover every entry."""
        with (tmp_path / "diary.csv").open("w", newline="") as file:
            rows = [[day, f"entry-{day} " + "and so to bed " * lines] for day in days]
            csv.writer(file).writerows([["date", "text"], *rows])
        helper = Script(server)
        helper.read = helper.merge = lambda call: " ".join(re.findall(r"entry-[\d-]+", call.text)) or "More."
        address = {f"{name.partition(':')[0].upper()}_BASE_URL": server.url}
        bot = start(ZAPISKI_JOURNAL=str(tmp_path / "diary.csv"), ZAPISKI_HELPER_MODEL=name, **address)
        assert f"Read {len(days)} of {len(days)}" in str(await bot.say("/journal 18"))
        assert sorted(set(re.findall(r"entry-([\d-]{10})", model.last.results[-1]))) == days
        await bot.stop()
        return helper.calls("read")

    return read


async def test_parts_fit_the_context_that_ollama_reports(read_journal, ollama):
    calls = await read_journal(ollama)
    assert ollama.cut == [] and max(call.tokens for call in calls) < 3072


async def test_parts_fit_the_context_that_llama_cpp_reports(read_journal):
    with LlamaCpp() as server:
        await read_journal(server, name="llamacpp:small")
    assert server.overflows == 0 and server.refused == []


@pytest.mark.parametrize("kept", [4096, 2050])
@pytest.mark.parametrize(("days", "lines"), [(DAYS, 150), (DAYS[-1:], 1500)])
async def test_a_part_that_was_cut_is_read_again_and_its_notes_are_not_kept(
    read_journal, ollama, kept, days, lines
):
    ollama.tells_context, ollama.kept = False, kept
    calls = await read_journal(ollama, days, lines)
    assert ollama.cut
    assert await read_journal(ollama, days, lines) == calls  # all from the cache


async def test_a_part_is_read_again_when_the_model_counts_far_more_tokens(read_journal, ollama):
    ollama.token_ratio = 3.2
    await read_journal(ollama)
    assert ollama.cut


async def test_a_low_count_from_a_cached_prefix_or_a_thrifty_tokenizer_is_no_cut(read_journal, ollama):
    ollama.cached, ollama.token_ratio = 500, 0.6
    calls = await read_journal(ollama)
    assert sorted(re.findall(r"entry-([\d-]+)", " ".join(call.text for call in calls))) == DAYS


async def test_the_main_models_requests_fit_its_context_too(start, ollama):
    Script(ollama)
    bot = start(ZAPISKI_MAIN_MODEL="ollama:small", OLLAMA_BASE_URL=ollama.url)
    for number in range(6):
        assert (await bot.say(f"Day {number}: " + "and so to bed " * 250)).answer == "OK"
    assert (await bot.say("A long one: " + "and so to bed " * 1500)).answer == "OK"
    assert ollama.cut == []


async def test_no_model_is_loaded_while_there_is_nothing_to_do(start, ollama):
    bot = start(ZAPISKI_MAIN_MODEL="ollama:small", OLLAMA_BASE_URL=ollama.url)
    bot.user.resume_work()
    await bot.user.finish_work()
    assert ollama.loaded == set()


async def test_a_local_server_is_sent_one_request_at_a_time(read_journal, ollama):
    assert len(await read_journal(ollama)) > 2 and ollama.waited == 0


@pytest.mark.parametrize(("setting", "waited"), [({}, 0), ({"ZAPISKI_LOCAL_PARALLEL": "2"}, 1)])
async def test_the_wait_for_a_local_server_is_not_timed(start, ollama, setting, waited):
    bot = start(ZAPISKI_MAIN_MODEL="ollama:small", OLLAMA_BASE_URL=ollama.url, **setting)
    main, helper = await bot.user.open_models()
    request = Request(("Be brief.",), (Message("user", "Hello"),))
    await helper.call(request, "test")
    ollama.respond = in_order(Say("Slow.", delay=1.5), "Quick.")
    slow = asyncio.create_task(main.call(request, "test"))
    while len(ollama.calls) < 2:
        await asyncio.sleep(0.01)
    await asyncio.gather(slow, helper.call(request, "test", seconds=None if waited else 1))
    assert ollama.waited == waited
