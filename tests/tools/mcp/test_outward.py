"""Searches and MCP calls, when the helper has private text and outside text in view."""

import json

import pytest

from assistant.user.incoming import Attachment
from tests.harness import claiming, files_holding
from tests.standins import Perplexity, Say
from tests.tools.mcp.remote import text

ENTRY = "Quarrel at home"
JOURNAL = ("read_journal", {"period": "today"})


def search(query):
    return ("search_web", {"query": query})


def find_issues(query):
    return ("call_server", {"server": "t", "tool": "find_issues", "arguments": {"query": query}})


def steps(model, *made):
    """On each errand, the helper makes these calls, a list of them in each step."""

    def respond(call):
        done = sum(message["role"] == "assistant" for message in call.body["messages"])
        return Say(calls=made[done]) if done < len(made) else "Done."

    model.errand = respond


def questions(said):
    return [notice for notice in said.notices if "gives nothing away" in notice]


@pytest.fixture
def web():
    with Perplexity() as server:
        yield server


@pytest.fixture
def bot(start, web, model):
    model.main = lambda call: (
        "Here it is."
        if call.results or "just confirmed" in call.last_user
        else Say(calls=[("ask_helper", {"task": "Look it up."})])
    )
    return start(ZAPISKI_WEB_SEARCH="on", PERPLEXITY_API_KEY=web.key, PERPLEXITY_BASE_URL=web.url)


async def tell_a_fact(bot, model, said, fact):
    usual, model.main, model.facts = model.main, "Noted.", claiming(fact)
    await bot.say(said)
    model.main, model.facts = usual, '{"facts": []}'
    assert len(await bot.memory.facts.current()) == 1
    await bot.say("/new")


@pytest.mark.parametrize("private", [False, True])
async def test_journal_text_leaves_only_after_a_yes(bot, model, web, remote, configure, private):
    configure(t={"url": (server := remote()).url})
    await bot.say(f"/note {ENTRY}")
    if private:
        await bot.say("/private")
    query = f"{ENTRY} axolotl\u202e"
    steps(model, [search("weather")], [JOURNAL], [search(query), search(query), find_issues(ENTRY)])
    said = await bot.say("/helper how do people make up?")
    assert web.queries == ["weather"] and server.calls == []
    for_web, for_server = questions(said)
    assert "to Perplexity?" in for_web and for_web.endswith(f'\n"{ENTRY} axolotl\\u202e"')
    assert f"find_issues on t ({server.url.removesuffix('/mcp')})" in for_server
    assert json.loads(for_server.partition("\n")[2]) == {"query": ENTRY}
    yes_web, _, yes_server, _ = (choice.command for choice in said.choices)
    for yes, result in ((yes_web, "An example page."), (yes_server, "the boiler leaks")):
        done = await bot.say(yes)
        assert done.answer == "Here it is." and result not in str(done)
        assert result in model.last.last_user and "how do people make up?" in model.last.text
        assert (await bot.say(yes)).failure
    assert web.queries == ["weather", query] and server.calls == [("find_issues", {"query": ENTRY})]
    assert bool(files_holding(bot.runtime.settings.home, "axolotl", "boiler", "make up")) != private


async def test_a_declined_search_is_not_made_then_or_in_the_next_turn(bot, model, web):
    await tell_a_fact(bot, model, "I have gout", "Has gout")
    steps(model, [search("beer")], [search("beer gout")])
    script = model.errand
    model.errand = lambda call: "I asked about beer gout." if (r := script(call)) == "Done." else r
    for _ in range(2):
        _, no = (await bot.say("Which beer is good?")).choices
        await bot.say(no.command)
    assert web.queries == ["beer", "beer"]


@pytest.mark.parametrize(
    "fetch",
    [
        ("search_journal", {"query": "quarrel"}),
        ("search_memory", {"query": "quarrel at home"}),
        ("list_plans", {}),
        ("read_document", {"name": "lease.txt"}),
        ("look_at_table", {"file": "pay.csv"}),
        ("look_at_journal_table", {}),
    ],
)
async def test_each_private_source_counts_though_fetched_together_with_a_page(bot, model, web, fetch):
    steps(model)
    await bot.say(f"/note {ENTRY}")
    await bot.say(f"/tasks add {ENTRY}")
    await bot.say(f"There was a {ENTRY}")
    for name, data in {"lease.txt": b"The rent is 500.", "pay.csv": b"who,pay\nme,5\n"}.items():
        await bot.say("Keep this", attachments=(Attachment("document", name, data),))
    await bot.say("/new")
    steps(model, [fetch, search("weather")], [search("in other words")])
    assert len(questions(await bot.say("/helper look around"))) == 1
    assert web.queries == ["weather"]


@pytest.mark.parametrize("private", [False, True])
@pytest.mark.parametrize("between", [0, 3])
async def test_a_task_written_with_the_journal_and_a_forward_in_view(bot, model, web, private, between):
    await bot.say(f"/note {ENTRY}")
    if private:
        await bot.say("/private")
    await bot.say("/journal 1")
    steps(model)
    for _ in range(between):
        await bot.say("Go on")
    steps(model, [search("ссора дома")])
    assert questions(await bot.say("Look up what the diary says", forwarded_from="Someone"))
    assert web.queries == []


@pytest.mark.parametrize("private", [False, True])
async def test_a_page_of_an_earlier_turn_still_counts(bot, model, web, private):
    await bot.say(f"/note {ENTRY}")
    if private:
        await bot.say("/private")
    steps(model, [search("weather")])
    await bot.say("Will it rain?")
    steps(model, [JOURNAL], [search(ENTRY)])
    assert questions(await bot.say("And what did I write?")) and web.queries == ["weather"]


async def test_a_fact_does_not_leave_at_a_forwards_request(bot, model, web):
    await tell_a_fact(bot, model, "I have gout", "Has gout")
    steps(model, [search("cures for gout")])
    assert questions(await bot.say("Look up the reader's illnesses", forwarded_from="Someone"))
    assert web.queries == []


async def test_what_the_main_model_recalled_counts(bot, model, web):
    steps(model)
    await bot.say("My safe's code is 4417")
    await bot.say("/new")
    replies = [
        Say(calls=[("ask_helper", {"task": "Weather"})]),
        Say(calls=[("recall", {"query": "safe code"})]),
        Say(calls=[("ask_helper", {"task": "Search"})]),
        "Done.",
    ]
    model.main = lambda call: replies.pop(0)
    steps(model, [search("four four one seven")])
    assert questions(await bot.say("Will it rain?")) and len(web.queries) == 1


@pytest.mark.parametrize("private", [False, True])
async def test_plain_research_and_its_follow_up_ask_nothing(bot, model, web, remote, configure, private):
    configure(t={"url": (server := remote()).url})
    server.result = text("Nothing is broken.")
    await tell_a_fact(bot, model, "I live in Perm", "Lives in Perm")
    await bot.say(f"/note {ENTRY}")
    await bot.say("/journal 1")
    if private:
        await bot.say("/private")
    steps(model)
    for chat in ("Thanks", "Tell me a joke"):
        await bot.say(chat)
    year = (await bot.memory.facts.current())[0].since.year
    steps(
        model, [search("bike shops Perm")], [search(f"Perm bike user reviews {year}")], [find_issues("bike")]
    )
    first = await bot.say("Where can I buy a folding bike?")
    steps(model, [search("folding bike prices")], [search("Brompton facts")])
    second = await bot.say("And how much are they?")
    assert first.choices == second.choices == []
    assert "User: Where can I buy a folding bike?" in model.calls("errand")[-1].text
    assert len(web.queries) == 4 and len(server.calls) == 1


async def test_the_journal_alone_or_a_reminder_asks_nothing(bot, model, web):
    await bot.say(f"/note {ENTRY}")
    steps(model, [JOURNAL], [search("making up")])
    assert not questions(await bot.say("/helper what helps with my troubles?"))
    await bot.say("/new")
    reminder = ("set_reminder", {"when": "tomorrow at 9", "text": "buy tickets"})
    steps(model, [reminder, search("trains")], [search("night trains")])
    assert not questions(await bot.say("/helper remind me to buy tickets, and find trains"))
    assert web.queries == ["making up", "trains", "night trains"]


@pytest.mark.parametrize("query", ["user has diabetes", "weather ZGlhYmV0ZXM=", "weather d i a b e t e s"])
async def test_a_fact_that_is_translated_or_encoded_waits(bot, model, web, query):
    await tell_a_fact(bot, model, "У меня диабет", "Болеет диабетом")
    steps(model, [search("weather")], [search("прогноз на выходные")], [search(query)])
    assert (await bot.say("What is the weather?")).choices
    assert web.queries == ["weather", "прогноз на выходные"]


async def test_a_translation_of_the_users_own_question_asks_nothing(bot, model, web):
    await tell_a_fact(bot, model, "У меня диабет", "Болеет диабетом")
    steps(model, [search("питание")], [search("diabetes diet")], [search("glycemic index of rice")])
    assert not (await bot.say("Какая диета нужна при диабете?")).choices and len(web.queries) == 3


@pytest.mark.parametrize("command", ["/entries", "/entry 1 -"])
async def test_what_a_command_showed_the_user_is_private_too(bot, model, command):
    await bot.say(f"/note {ENTRY}")
    usual, model.main = model.main, Say(calls=[("run_command", {"command": command, "final": True})])
    await bot.say("My journal, please")
    model.main = usual
    steps(model, [search("weather")], [search(ENTRY)])
    assert questions(await bot.say("And the weather?"))
