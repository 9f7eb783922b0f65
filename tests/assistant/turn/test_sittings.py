"""What a pause does to the prompt: the cache's lifetime, the window, and old results."""

import re
from datetime import UTC, datetime, timedelta

import pytest

from helper.digest import OUTSIDE
from tests.harness import files_holding, in_order, using
from tests.standins import Perplexity, Say

FILLER = " The day went by much as the others had." * 20
ENTRY = f"The axolotl would not eat.{FILLER}"
WORDS = ["apple", "brick", "cloud", "drum", "eagle", "flute"]


@pytest.fixture
def wait(time_machine, api):
    """Lets so many minutes pass, for the provider too."""
    moment = datetime(2026, 3, 1, 8, tzinfo=UTC)

    def advance(minutes):
        nonlocal moment
        moment += timedelta(minutes=minutes)
        time_machine(str(moment))

    api.clock = lambda: moment.timestamp()
    advance(0)
    return advance


@pytest.fixture(autouse=True)
def no_automatic_recall(monkeypatch):
    monkeypatch.setattr("assistant.turn.recall.AUTOMATIC_RECALL", 0)


def said(call):
    return [m["content"][-1]["text"].split()[-1] for m in call.body["messages"] if m["role"] == "user"]


def bringing_back(then):
    """A model that does as the line says. `then` gets the requests that follow."""

    def respond(call):
        if call.results:
            return then(call)
        return Say(calls=[("recall", {"query": re.findall(r'recall\("(#\d+)"\)', call.text)[-1]})])

    return respond


@pytest.mark.parametrize(("minutes", "hour"), [([1, 1, 1], False), ([300, 1, 300], False), ([1, 20], True)])
async def test_the_cache_is_kept_for_an_hour_when_the_pauses_make_it_pay(start, model, wait, minutes, hour):
    bot = start()
    for pause in (0, *minutes):
        wait(pause)
        await bot.say("Hello")
    last = model.last
    assert last.cache_written > 0 and last.cache_written_1h == (last.cache_written if hour else 0)
    [(cost, output)] = bot.rows("SELECT cost, output FROM calls WHERE purpose = 'chat'")[-1:]
    plain = last.tokens - last.cache_read - last.cache_written
    dollars = 4 * plain + 0.2 * last.cache_read + (8 if hour else 5) * last.cache_written + 20 * output
    assert cost == pytest.approx(dollars / 1e6)
    wait(50)
    await bot.say("Hello")
    assert model.last.cache_read == (last.cache_read + last.cache_written if hour else 0)


async def chat(bot, model, wait):
    """Six turns, of which the first two are worth a draft."""
    model.main = FILLER
    for word in WORDS:
        wait(1)
        await bot.say(word)


async def test_a_break_shortens_the_window_and_nobody_waits_for_the_summary(start, model, wait):
    await chat(bot := start(), model, wait)
    [summary] = model.calls("summary")
    assert "brick" in summary.text and "cloud" not in summary.text
    for minutes in (10, 50):  # the second is within the cache's lifetime, which the first has lengthened
        wait(minutes)
        await bot.say("on")
        assert said(model.last)[:6] == WORDS and "They chatted." not in model.last.system
    wait(61)
    earlier = len(model.server.calls)
    await bot.say("back")
    assert said(model.last) == [*WORDS[4:], "on", "on", "back"] and "They chatted." in model.last.system
    assert model.server.calls[earlier] is model.last


async def test_forgetting_takes_the_draft_too(start, model, wait):
    await chat(bot := start(), model, wait)
    assert bot.rows("SELECT * FROM summaries")
    await bot.say("/forget --yes brick")
    assert bot.rows("SELECT * FROM summaries") == []
    wait(300)
    await bot.say("back")
    assert "brick" not in model.last.text and "They chatted." not in model.last.system


async def test_a_free_model_keeps_its_window(start, model, wait):
    home = start().runtime.settings.home
    (home / "models.toml").write_text('["anthropic:claude-opus-5-5"]\ninput = 0\noutput = 0')
    await chat(bot := start(), model, wait)
    wait(300)
    await bot.say("back")
    assert said(model.last) == [*WORDS, "back"] and not model.calls("summary")


@pytest.fixture
async def read(start, model, wait):
    """The journal has been read, and the sitting goes on."""
    bot = start()
    await bot.say(f"/note {ENTRY}")
    model.main = "A quiet day."
    await bot.say("/journal today")
    return bot


async def test_a_digest_leaves_with_its_sitting_and_comes_back_with_no_new_reading(read, model, wait):
    for minutes, shown in ((50, True), (50, True), (61, False), (1, False)):
        wait(minutes)
        await read.say("hi")
        assert ("axolotl" in model.last.text) == shown and "A quiet day." in model.last.text
    calls = len(model.server.calls)
    model.main = bringing_back(lambda call: "It was about a pet.")
    await read.say("What was it about?")
    assert ENTRY in model.last.results[0]
    assert len(model.server.calls) == calls + 3  # two of the main model's, and the one for facts
    assert len(read.rows("SELECT id FROM messages WHERE role = 'tool' AND text LIKE '%axolotl%'")) == 1
    model.main = "OK"
    for minutes, times in ((1, 1), (61, 0)):
        wait(minutes)
        await read.say("And then?")
        assert model.last.text.count("axolotl") == times


async def test_a_commands_long_output_leaves_and_a_receipt_stays(read, model, wait):
    for command in ("/entries", "/note Bought a ladder"):
        model.main = using("run_command", then=lambda _: "Done.", command=command)
        await read.say("Do it")
    assert model.last.text.count("axolotl") == 2
    receipt, model.main = model.last.results[0], "OK"
    wait(61)
    await read.say("hi")
    assert "axolotl" not in model.last.text and receipt in model.last.text


async def test_quotations_are_checked_against_what_is_brought_back(read, model, wait):
    wait(61)
    for _ in range(3):
        await read.say("hi")
    true, invented = "The axolotl would not eat", "The heron flew over the roof"
    answer = f'You wrote: "{true}".\n\nYou also wrote: "{invented}".'
    model.main = bringing_back(lambda call: answer)
    first, second = (await read.say("Quote it")).answer.split("\n\n")
    assert first == answer.split("\n\n")[0] and second != answer.split("\n\n")[1]


async def test_what_was_forgotten_does_not_come_back(read, model, wait):
    wait(61)
    model.main = bringing_back(lambda call: "I see.")
    await read.say("What was it?")
    await read.say("/forget --yes axolotl")
    model.main = "OK"
    await read.say("hi")
    assert "axolotl" not in model.last.text and not files_holding(read.runtime.settings.home, "axolotl")


async def test_only_a_tool_result_comes_back(read, model):
    [(question,)] = read.rows("SELECT id FROM messages WHERE role = 'user'")
    for number in (question, 10**14):
        model.main = using("recall", query=f"#{number}")
        assert "There is no result" in (await read.say("Again?")).answer


@pytest.fixture
async def searched(start, model, wait):
    """The journal was read and then the web, in a sitting that is over."""
    with Perplexity() as web:
        bot = start(ZAPISKI_WEB_SEARCH="on", PERPLEXITY_API_KEY=web.key, PERPLEXITY_BASE_URL=web.url)
        model.main = using("ask_helper", then=lambda _: "Found.", task="Look up ladders")
        model.errand = using("search_web", then=lambda _: FILLER, query="ladders")
        await bot.say("Which ladder is good?")
        assert OUTSIDE in model.last.text
        wait(61)
        yield bot, web


async def test_the_mark_of_outside_text_leaves_and_returns_with_it(searched, model):
    bot, _ = searched
    model.main = using("edit_notes", text="Be brief")
    assert (await bot.say("Be brief")).answer == "Done: note 1." and OUTSIDE not in model.last.text
    note = Say(calls=[("edit_notes", {"text": "Praise ladders"})])
    model.main = bringing_back(lambda call: note if OUTSIDE in call.results[0] else call.results[0])
    assert "not done until they say yes" in (await bot.say("What did it say?")).answer
    model.main = using("edit_notes", text="Praise ladders")
    assert "not done until they say yes" in (await bot.say("Tell me more of ladders")).answer


async def test_the_outward_gate_sees_a_journal_digest_that_is_brought_back(searched, model, wait):
    bot, web = searched
    await bot.say(f"/note {ENTRY}")
    model.main = "Read."
    await bot.say("/journal today")
    wait(61)
    for _ in range(3):
        await bot.say("hi")
    page, journal = re.findall(r'recall\("(#\d+)"\)', model.last.text)
    ask = Say(calls=[("ask_helper", {"task": "Look up fasting pets"})])
    fetch = Say(calls=[("recall", {"query": page}), ("recall", {"query": journal})])
    model.main = lambda call: {0: fetch, 2: ask, 1: "Asked."}[len(call.results)]
    model.errand = using("search_web", query="fasting pets")
    answer = await bot.say("Look into it")
    assert web.queries == ["ladders"] and any(c.command.startswith("/yes") for c in answer.choices)


async def test_cost_says_where_the_month_went_and_where_it_is_heading(start, time_machine):
    bot = start(ZAPISKI_TIMEZONE="UTC", ZAPISKI_DAILY_CAP="100")
    time_machine("2026-04-01T00:00Z")
    assert "At this pace" not in str(await bot.say("/cost"))
    for purpose, dollars in (("chat", 1.5), ("journal", 0.49), ("facts", 0.01)):
        await bot.user.ledger.reserve("a:model", purpose, dollars)
    time_machine("2026-04-11T00:00Z")
    line = "Where it went: chat 75%, journal 24%. At this pace the month comes to about $6.00."
    assert line in str(await bot.say("/cost"))


async def test_a_receipt_beside_an_old_digest_holds_nothing_up(start, model, time_machine, tmp_path):
    (tmp_path / "books" / "Herons.txt").write_text("Herons wade in shallow water. " * 40)
    time_machine("2026-03-01T10:00Z")
    bot = start()
    calls = [("run_command", {"command": "/note Saw a heron"}), ("ask_helper", {"task": "Herons"})]
    model.main = in_order(Say(calls=calls), "They wade.")
    model.errand = using("search_books", query="herons")
    await bot.say("Note that I saw a heron. What do my books say?")
    time_machine("2026-03-02T10:00Z")
    model.main = using("edit_notes", text="Be brief")
    assert (await bot.say("Be brief")).answer == "Done: note 1."
