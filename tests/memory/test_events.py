"""Events, promises and people: mining them, old history, and the rules that they share with facts."""

import asyncio
import json
import re
import tarfile
from zoneinfo import ZoneInfo

import pytest

import assistant.backups.restore
from assistant.backups import automatic, create
from core.events import SILENT
from memory.export import Export
from memory.search.pieces import Query
from tests.harness import claiming, files_holding
from tests.standins import Fail

TOLD = "I like tea. Yesterday my brother Kirill took me to Zelenogorsk. I'll call Kiryusha on Friday."


def noting(**lists):
    """A helper that finds these things in the last message that holds their quotes."""

    def respond(call):
        said = re.findall(r"User, message (\d+), [\d-]+: (.*)", call.text)

        def placed(claim):
            return claim | {"message": int(max(said, key=lambda each: claim["quote"] in each[1])[0])}

        return json.dumps({name: list(map(placed, claims)) for name, claims in lists.items()})

    return respond


TRIP = {"quote": "took me to Zelenogorsk", "text": "Went to the seaside with Kirill", "when": "Yesterday"}
CALL = {"quote": "call Kiryusha on Friday", "text": "Call Kirill", "when": "on Friday", "day": "2026-06-12"}
BROTHER = {"quote": "my brother Kirill", "names": ["Kirill", "Kiryusha"], "relation": "brother"}
EVERYTHING = {
    "facts": [{"quote": "I like tea", "text": "Likes tea"}],
    "events": [TRIP],
    "promises": [CALL],
    "people": [BROTHER],
}


@pytest.fixture(autouse=True)
def wednesday(time_machine):
    time_machine("2026-06-10T05:00Z")


async def stored(bot):
    return [str(each) for each in (*await bot.memory.events.all(), *await bot.memory.people.all())]


MINED = [
    "Went to the seaside with Kirill (2026-06-09)",
    "Call Kirill (due 2026-06-12)",
    "Kirill, Kiryusha; brother",
]


async def test_one_call_notes_them_all_and_a_later_message_closes_a_promise(start, model, tmp_path):
    bot, model.facts = start(), noting(**EVERYTHING)
    await bot.say(TOLD)
    assert await stored(bot) == MINED and len(model.calls("facts")) == 1
    assert await bot.memory.people.forms("How is Kiryusha?") == ["Kirill"]
    await bot.say("/promises 2 -")
    assert "already closed" in str(await bot.say("/promises 2 done"))
    assert "no promise 1" in str(await bot.say("/promises 1 done"))
    await bot.say("/promises 2 +")
    assert "2. Call Kirill (due 2026-06-12, #1)" in str(await bot.say("/promises"))

    born = {"quote": "born on 3 May", "id": 1, "birthday": "05-03"}
    model.facts = noting(closed=[{"quote": "Called him", "id": 2, "outcome": "done"}], people=[born])
    await bot.say("Called him. He was born on 3 May, by the way")
    assert (
        "2. Call Kirill" in model.calls("facts")[-1].text
        and "1. Kirill, Kiryusha" in model.calls("facts")[-1].text
    )
    assert (await stored(bot))[1:] == [
        "Call Kirill (due 2026-06-12, done 2026-06-10)",
        "Kirill, Kiryusha; brother; birthday 05-03",
    ]

    await Export(bot.runtime.database, 1).write(tmp_path / "export", ZoneInfo("UTC"))
    assert sorted(files_holding(tmp_path / "export", "seaside")) == ["events.json", "memory.md"]
    assert sorted(files_holding(tmp_path / "export", "05-03")) == ["memory.md", "people.json"]


async def test_only_the_users_own_words_count_and_a_second_try_repeats_nothing(start, model):
    bot, model.facts = start(), noting(**EVERYTHING)
    await bot.say(TOLD, forwarded_from="Ann")
    await bot.say("/private on")
    await bot.say(TOLD)
    await bot.say("/private off")
    assert not model.calls("facts")
    invented = {"quote": "won the lottery", "text": "Won the lottery"}
    model.facts = noting(**EVERYTHING | {"events": [TRIP, invented]})
    await bot.say(TOLD)
    model.facts = noting(**EVERYTHING | {"events": [TRIP | {"text": "A trip to the sea"}]})
    await bot.say("/memory retry")
    assert await stored(bot) == MINED and not await bot.memory.mining.count_failed()


async def test_forgetting_reaches_them_in_the_index_and_in_backups(start, model, tmp_path):
    bot, model.facts = start(), noting(**EVERYTHING)
    await bot.say(TOLD)
    await bot.memory.index.catch_up("event")
    assert 1 in [hit.row for hit in await bot.memory.index.search("event", Query("seaside", 5))]
    settings, database, manual = bot.runtime.settings, bot.runtime.database, tmp_path / "manual.tar.gz"
    daily = automatic.keep(settings, database, "daily")
    create.make(settings, database, manual)
    # The event does not hold the word, but it rests on the sentence that does.
    assert "Went to the seaside" in str(await bot.say("/forget Yesterday"))
    assert "An event or a promise" in str(await bot.say("/yes"))
    assert await stored(bot) == ["Call Kirill (due 2026-06-12)", "Kiryusha"]
    assert [hit.row for hit in await bot.memory.index.search("event", Query("seaside", 5))] in ([], [2])
    with tarfile.open(daily) as tar:
        assert not any(b"seaside" in tar.extractfile(member).read() for member in tar)
    await asyncio.to_thread(assistant.backups.restore.restore, settings, manual, lambda: True, SILENT)
    assert await stored(bot) == ["Call Kirill (due 2026-06-12)", "Kiryusha"]
    assert not files_holding(settings.home, "seaside", "Zelenogorsk")
    await bot.say("/forget --yes #1")
    assert await stored(bot) == []


async def test_old_history_is_read_on_request_resumably_and_gives_no_second_fact(start, model):
    bot, model.facts = start(), claiming("Is fond of tea")
    for text in (TOLD, "Called him", "/memory 1 Loves tea"):
        await bot.say(text)
        model.facts = "{}"
    with bot.runtime.database.transaction(write=True) as connection:  # as the migration leaves them
        connection.exec_driver_sql("UPDATE messages SET events_mined = NULL")
    before = len(model.calls("facts"))
    assert "people and events: 2" in str(await bot.say("/about"))
    assert re.search(r"people: 2\..*under \$0\.\d+", str(await bot.say("/memory reread")))
    assert len(model.calls("facts")) == before
    model.facts = Fail(529)
    await bot.say("/yes")
    await bot.stop()

    done = {"quote": "Called him", "id": "a", "outcome": "done"}
    model.facts = noting(**EVERYTHING | {"promises": [CALL | {"id": "a"}], "closed": [done]})
    (bot := start()).user.resume_work()
    await bot.user.finish_work()
    assert await stored(bot) == [MINED[0], "Call Kirill (due 2026-06-12, done 2026-06-10)", MINED[2]]
    assert [fact.text for fact in await bot.memory.facts.current()] == ["Loves tea"]
    assert "No message is waiting" in str(await bot.say("/memory reread"))


@pytest.mark.parametrize(("words", "left"), [("9 February", []), ("wardrobe", [("02-09",)])])
async def test_a_birthday_goes_with_its_sentence(start, model, words, left):
    person = {"message": 1, "quote": "Olga is my sister", "names": ["Olga"], "birthday": "02-09"}
    model.facts = json.dumps({"people": [person]})
    bot = start()
    await bot.say("Olga is my sister. She was born on 9 February. We moved a wardrobe.")
    await bot.say(f"/forget --yes {words}")
    assert bot.rows("SELECT birthday FROM people") == left
