"""/every: each entry is read, quotations are checked, and code counts."""

import json
import re
from datetime import date, timedelta
from pathlib import Path

import pytest

from core import tokens
from core.periods.leading import leading_period
from helper.analysis.evidence import excerpt, locate
from tests.harness import files_holding, using
from tests.standins import Fail

TODAY = date(2026, 3, 10)
DAYS = [TODAY - timedelta(n) for n in reversed(range(200))]
SWIMS = DAYS[5::10]


def numbered(call):
    return dict(re.findall(r"\[#(\d+) [^\]]+\]\n(.*)", call.last_user))


def picking(word, quotation=None):
    return lambda call: json.dumps(
        {
            "entries": [
                {"entry": int(n), "answer": quotation or word}
                for n, text in numbered(call).items()
                if word in text
            ]
        }
    )


def shown(model):
    return sorted(text for call in model.calls("every") for text in numbered(call).values())


@pytest.fixture
def bot(start, model, tmp_path, time_machine):
    time_machine("2026-03-10T12:00+07:00")
    rows = (f"{day},Day {day}. {'I swam in the lake.' if day in SWIMS else 'Stayed in.'}\n" for day in DAYS)
    (tmp_path / "diary.csv").write_text("date,text\n" + "".join(rows))
    model.every = picking("swam")
    return lambda **settings: start(ZAPISKI_JOURNAL=str(tmp_path / "diary.csv"), **settings)


async def test_every_entry_is_read_once_and_code_counts(bot, model):
    bot = bot()
    said = await bot.say("/every How often did I swim?")
    assert len(shown(model)) == len(set(shown(model))) == 200 and not model.calls("errand")
    summary = "Matching entries: 20. Different days: 20. First: 2025-08-28. Last: 2026-03-06."
    assert said.notices == ["Read 200 of 200 journal entries, 2025-08-23 – 2026-03-10.", summary]
    [digest] = model.last.results
    assert summary in digest and "2025-08 ×1, 2025-09 ×3" in digest and "Stayed" not in digest
    listed = re.findall(r"(\S+): I swam in the lake\.", Path(said.files[0].path).read_text())
    assert listed == list(map(str, SWIMS)) == re.findall(r"\[(\S+)\]\nI swam", digest)

    before = len(model.calls("every"))
    assert summary in (await bot.say("/every how often did I swim")).notices
    assert "entries: 3." in str(await bot.say("/every January how often did I swim"))
    assert len(model.calls("every")) == before
    await bot.say("/note Today I swam too")
    assert "entries: 21." in str(await bot.say("/every how often did I swim?"))
    assert [list(numbered(call).values()) for call in model.calls("every")[before:]] == [["Today I swam too"]]
    assert not any("swam" in text for (text,) in bot.rows("SELECT text FROM summaries"))


async def test_what_does_not_fit_is_spread_from_the_first_to_the_last(bot, model):
    model.every = picking("Day")
    said = await bot(ZAPISKI_LONG_DIGEST_TOKENS="1000").say("/every any day")
    [digest] = model.last.results
    assert tokens.count(digest) <= 1000 and "entries: 200." in digest and "fit here" in digest
    assert f"[{DAYS[0]}]" in digest and f"[{DAYS[-1]}]" in digest and "Excerpts only" not in digest
    assert Path(said.files[0].path).read_text().count(": Day ") == 200


async def test_a_bad_quotation_is_neither_counted_nor_lost(bot, model):
    model.every = picking("swam", "went for a dip")
    said = await bot().say("/every March swimming")
    assert "None of the entries" in str(said) and "1 more" in str(said) and "2026-03-06" in str(said)
    assert "I swam in the lake" in model.last.text and "dip" not in model.last.text


async def test_right_words_under_a_wrong_number_find_their_entry(bot, model):
    model.every = '{"1": "swam in the lake"}'
    assert "First: 2026-03-06" in str(await bot().say("/every March swimming"))


@pytest.mark.parametrize(
    "reply", ["None of them.", '{"7": "cut off', '{"999": "x"}', '{"hits": []}', Fail(529)]
)
async def test_a_part_with_no_usable_reply_is_unread_and_read_next_time(bot, model, reply):
    bot = bot()
    model.every = lambda call: reply if "Day 2026-03-10" in call.text else picking("swam")(call)
    said = await bot.say("/every swimming")
    read = int(re.match(r"Read (\d+) of 200", said.notices[0])[1])
    assert read == (160 if isinstance(reply, Fail) else 180) and "were not read" in model.last.text
    model.every, before = picking("swam"), len(model.calls("every"))
    assert "entries: 20." in str(await bot.say("/every swimming"))
    assert [len(numbered(call)) for call in model.calls("every")[before:]] == [200 - read]


async def test_a_long_entry_is_read_to_its_end_and_counted_once(start, model):
    bot = start()
    model.every = picking("swam")
    await bot.say("/note I swam. " + "And so to bed. " * 4000 + "I swam again.")
    assert "entries: 1." in str(await bot.say("/every swimming"))
    assert "swam again" in " ".join(shown(model)) and len(model.calls("every")) == 3


async def test_the_main_model_and_the_helper_can_ask_but_not_agree_to_the_cost(bot, model):
    bot = bot(ZAPISKI_CONFIRM_ABOVE="0.0001")
    model.main = using("run_command", command="/every --yes January | did I swim?")
    assert "will cost" in str(await bot.say("How often did I swim in January?")) and not shown(model)
    assert "entries: 3." in (await bot.say("yes")).answer and len(shown(model)) == 31
    model.main, model.errand = "OK", using("check_every_entry", question="swimming", last=True)
    await bot.say("/helper count my swims --yes")
    assert "entries: 20." in model.last.results[-1] and len(model.calls("errand")) == 1


async def test_a_private_chat_gets_the_list_and_stores_nothing(bot, environment):
    bot = bot()
    await bot.say("/private")
    said = await bot.say("/every swimming")
    assert str(said).count("I swam in the lake.") == 20 and not said.files
    assert not bot.rows("SELECT id FROM summaries")
    assert not files_holding(Path(environment["ZAPISKI_HOME"]), "swam", "swimming")


async def test_forgetting_an_entry_takes_the_cache_and_the_list(bot):
    bot = bot()
    await bot.say("/note With Zelda " + "on and on " * 30 + "I swam")
    said = await bot.say("/every swimming")
    await bot.say("/forget Zelda --yes")
    assert not bot.rows("SELECT id FROM summaries") and not Path(said.files[0].path).exists()


async def test_with_no_model_it_says_so_and_searches_by_words(bot):
    said = str(await bot(ANTHROPIC_API_KEY="").say("/every March lake"))
    assert "takes a model" in said and re.findall(r"(\S+): Day", said) == ["2026-03-06"]


@pytest.mark.parametrize(
    ("text", "first", "question"),
    [
        ("30 how often did I run", date(2026, 2, 9), "how often did I run"),
        ("2025 run", date(2025, 1, 1), "run"),
        ("в январе ссоры с братом", date(2026, 1, 1), "ссоры с братом"),
        *(
            (text, None, text)
            for text in ("5 km runs", "Monday meetings", "week I was ill", "all about tea", "runs in March")
        ),
    ],
)
def test_only_a_period_that_stands_before_the_question_narrows_it(text, first, question):
    periods, rest = leading_period(text, TODAY)
    assert (periods[0].first if periods else None, rest) == (first, question)


@pytest.mark.parametrize(
    ("quotation", "text", "expected"),
    [
        ("go swimming", "Rain. I did not go swimming. Tea.", "I did not go swimming."),
        ("ЕЩЕ болит", "Утро.\nЕщё, болит!", "Ещё, болит!"),
        ("went to the theatre", "Up. Went to the Theater with Creed.", "Went to the Theater with Creed."),
        ("🏊", "Sunday. 🏊 at last", "🏊 at last"),
        ("I swam", "and so " * 40 + "I swam " + "and so " * 40, "…I swam…"),
        ("I swam a mile", "I walked a mile.", None),
        ("", "Anything.", None),
    ],
)
def test_what_is_shown_is_the_entrys_own_text(quotation, text, expected):
    span = locate(quotation, text)
    assert (span and excerpt(text, span)) == expected
