"""Analysing a journal: periods, calendar parts, the cache, the proof and the figures."""

import csv
import re
from datetime import date, timedelta
from pathlib import Path

import pytest

from assistant.turn.direct_errand import direct_errand_of
from assistant.user.incoming import Attachment
from core.errors import Problem
from core.events import SILENT
from core.periods import ALL_TIME, Period
from helper.chunks import SourceText, by_calendar
from memory.accounts.users import link_accounts
from tests.harness import files_holding, using
from tests.standins import Say
from tools.journal import statistics
from tools.journal.entries import Entry

TODAY = date(2026, 3, 10)


def save(path, days, text=lambda day: "and so to bed " * 40, **fields):
    with path.open("w", newline="") as file:
        rows = [[day, f"entry-{day} {text(day)}", *(value(day) for value in fields.values())] for day in days]
        csv.writer(file).writerows([["date", "text", *fields], *rows])
    return str(path)


def last(count):
    return [TODAY - timedelta(n) for n in reversed(range(count))]


def entries_in(calls):
    return sorted(re.findall(r"entry-([\d-]+)", " ".join(call.text for call in calls)))


@pytest.fixture
def path(tmp_path, time_machine):
    time_machine("2026-03-10T12:00+07:00")
    return tmp_path / "diary.csv"


@pytest.mark.parametrize(
    ("argument", "periods"),
    [
        ("", ["2026-03-04 – 2026-03-10"]),
        ("how did I sleep?", ["2026-03-04 – 2026-03-10"]),
        ("all my worries, listed please", ["2026-03-04 – 2026-03-10"]),
        ("--yes 2", ["2026-03-09 – 2026-03-10"]),
        ("за прошлую неделю: как я спала?", ["2026-03-02 – 2026-03-08"]),
        ("how did I sleep in January?", ["2026-01-01 – 2026-01-31"]),
        ("this month against last", ["2026-03-01 – 2026-03-31", "2026-02-01 – 2026-02-28"]),
        ("сравни этот месяц с прошлым", ["2026-03-01 – 2026-03-31", "2026-02-01 – 2026-02-28"]),
        ("2024 vs 2025", ["2024-01-01 – 2024-12-31", "2025-01-01 – 2025-12-31"]),
    ],
)
def test_the_command_takes_a_period_a_question_or_both(argument, periods):
    assert list(map(str, direct_errand_of(f"/journal {argument}".strip(), (), TODAY).periods)) == periods


@pytest.mark.parametrize("argument", ["Mrach", "31 February", "0", "5 weekz", "last yeer"])
def test_a_mistyped_period_is_refused(argument):
    with pytest.raises(Problem):
        direct_errand_of(f"/journal {argument}", (), TODAY)


def test_parts_follow_the_calendar_and_lose_nothing():
    units = [SourceText(str(day), "word " * 200, day) for day in last(200)]
    parts = [[units[n].day for n, _ in part] for part in by_calendar(units, 16_000, True)]
    assert [day for part in parts for day in part] == last(200)
    assert [date(2026, 1, n) for n in range(1, 32)] in parts
    assert all(part[0].month == part[-1].month for part in parts)


async def test_only_new_and_edited_entries_are_paid_for_again(start, model, api, path):
    model.read = "Notes on a part. " * 100
    bot = start(ZAPISKI_JOURNAL=save(path, last(300)))

    async def read(text):
        api.calls.clear()
        assert (await bot.say(text)).notices[0].startswith("Read")
        return entries_in(model.calls("read"))

    assert len(await read("/journal 300 how did I sleep?")) == 300 and model.calls("merge")
    assert await read("/journal 300 How did I sleep") == [] and not model.calls("merge")
    save(path, last(300), lambda day: "and so to bed " * 40 + "edited" * (day == date(2025, 11, 5)))
    assert await read("/journal 300 how did I sleep?") == [f"2025-11-{n:02}" for n in range(1, 31)]
    assert len(await read("/journal 200 how did I sleep?")) < 31
    assert len(await read("/journal 200 what did I eat?")) == 200
    assert all("what did I eat?" in call.text for call in model.calls("read"))


async def test_the_main_models_wording_does_not_spoil_the_cache(start, model, path):
    bot = start(ZAPISKI_JOURNAL=save(path, last(60)))
    for task, focus in (("Check sleep", "sleep"), ("See how they slept", "Sleep quality"), ("Food", "food")):
        model.main = using("ask_helper", task=task)
        model.errand = using("read_journal", period="last 60 days", focus=focus)
        await bot.say("How was that lately?")
    assert len(entries_in(model.calls("read"))) == 120


async def test_notes_are_not_kept_in_private_and_go_with_forget(start, model, path, tmp_path):
    model.read = "She met Zebulon."
    bot = start(ZAPISKI_JOURNAL=save(path, last(60), mood=lambda day: day.day))
    await bot.say("/private")
    assert not (await bot.say("/journal 60")).files and not files_holding(tmp_path / "home", "Zebulon")
    await bot.say("/private off")
    chart = Path((await bot.say("/journal 60")).files[0].path)
    assert bot.rows("SELECT count(*) FROM summaries") != [(0,)]
    await bot.say("/forget --yes Zebulon")
    assert not files_holding(tmp_path / "home", "Zebulon") and not chart.exists()


async def test_a_costly_run_asks_first_and_a_cached_one_does_not(start, model, api, path):
    bot = start(ZAPISKI_JOURNAL=save(path, last(90)), ZAPISKI_CONFIRM_ABOVE="0.001")
    model.main = using("ask_helper", then=lambda results: "A calm spell.", task="Review")
    model.errand = using("read_journal", period="last 90 days")
    question = await bot.say("How were my last 90 days?")
    assert "will cost about $" in question.notices[0] and not question.failure and not model.calls("read")
    assert (await bot.say("yes")).answer == "A calm spell." and len(entries_in(model.calls("read"))) == 90
    assert (await bot.say(question.choices[0].command)).failure
    assert (await bot.say("How were my last 90 days?")).answer == "A calm spell."
    assert not (await bot.say("/journal 90 and money?")).answer
    assert (await bot.say("/journal --yes 90 and money?")).answer


async def test_the_coverage_line_names_the_days_without_entries(start, model, path):
    days = [day for day in last(10) if day.day not in (3, 4, 7)]
    bot = start(ZAPISKI_JOURNAL=save(path, days, lambda day: ""))
    line = (
        "Read 7 of 7 journal entries, 2026-03-01 – 2026-03-10; none on 2026-03-03 – 2026-03-04, 2026-03-07."
    )
    assert (await bot.say("/journal March")).notices == [line] and line in model.last.text
    save(path, [*last(30)[:20:2], TODAY], lambda day: "")
    assert "on 19 days, and the longest gap is 2026-02-28 – 2026-03-09" in str(await bot.say("/journal 30"))


async def test_compared_periods_are_read_apart_and_nothing_between_them(start, model, api, path):
    bot = start(ZAPISKI_JOURNAL=save(path, last(100), lambda day: "", mood=lambda day: day.month))
    reply = await bot.say("/journal January vs March")
    assert [notice[:13] for notice in sorted(reply.notices)] == ["Read 10 of 10", "Read 31 of 31"]
    assert "mood: 31 values; mean 1;" in model.last.text and "mood: 10 values; mean 3;" in model.last.text
    assert "entry-2026-02" not in model.last.text


async def test_all_time_is_never_replaced_with_the_default(start, model, api, path):
    bot = start(ZAPISKI_JOURNAL=save(path, last(20), lambda day: ""))
    model.errand = using("read_journal", period="all time")
    [notice] = (await bot.say("/helper how have I been since I began writing?")).notices
    assert "Read 20 of 20" in notice


def test_figures_are_computed():
    fields = [
        {"Сон": sleep, "mood": mood, "id": "7"}
        for sleep, mood in (("6,5", "good"), ("7 ч", "bad"), ("7.5", "good"))
    ]
    assert statistics.describe([Entry(day, "", None, f) for day, f in zip(last(3), fields, strict=True)]) == [
        "Сон: 3 values; mean 7; lowest 6.5 (2026-03-08); highest 7.5 (2026-03-10); "
        "linear trend +1.00 from first day to last",
        "mood: good ×2, bad ×1",
    ]


async def test_the_figures_of_a_long_period_come_with_a_chart(start, model, path):
    bot = start(ZAPISKI_JOURNAL=save(path, last(15), mood=lambda day: 8))
    reply = await bot.say("/journal 15")
    [chart] = reply.files
    assert Path(chart.path).read_bytes().startswith(b"\x89PNG") and chart.path in str(reply)
    assert chart.caption == "Mood: mean 8 of 15 values"
    assert not (await bot.say("/journal 5")).files


async def test_false_and_misdated_quotations_reach_neither_the_digest_nor_the_user(start, model, path):
    model.read = 'On 2026-03-01 "and so to bed"; also "a cruel invention here".'
    model.main = Say('On 9 March: "entry-2026-03-01 and so". Then "another cruel invention".')
    bot = start(ZAPISKI_JOURNAL=save(path, last(60)))
    reply = await bot.say("/journal 60")
    assert '"and so to bed"' in model.last.text and '"a cruel' not in model.last.text
    assert reply.answer == (
        'On 9 March: "entry-2026-03-01 and so" [this is from the entry of 2026-03-01]. '
        "Then another cruel invention [not a quotation]."
    )
    model.main = 'Yes: "and so to bed", and "one more invention".'
    assert (await bot.say("Anything else?")).answer.endswith(
        'bed", and one more invention [not a quotation].'
    )
    await bot.say("/new")
    assert (await bot.say("Suggest a phrase")).answer == model.main


async def test_each_user_connects_their_own_journal(start, model, path):
    bot = start(ZAPISKI_JOURNAL=save(path, last(3)))
    other = link_accounts(bot.runtime.database, "telegram", ["1", "2"])["2"]

    def send(data, user=other):
        return bot.say("/myjournal", user, attachments=(Attachment("document", "мой.csv", data),))

    assert "empty" in (await bot.say("/journal 5", other)).failure
    assert (
        str(await send("дата;текст\n09.03.2026;Цапля".encode("cp1251")))
        == "The journal is connected.\n\nJournal entries: 1, 2026-03-09."
    )
    assert (await send(b"")).failure and "ZAPISKI_JOURNAL" in (await send(b"x", 1)).failure
    await bot.say("/journal 5", other)
    assert "Цапля" in model.last.text and not entries_in([model.last])
    await bot.say("/myjournal off", other)
    assert (await bot.say("/journal 5", other)).failure


@pytest.mark.parametrize("name", ["pepys_1660_1661.csv", "lamzdorf_1886_1890_ru.csv"])
async def test_a_real_diary_is_analysed_whole_at_a_flat_cost(start, model, api, shared_data, name):
    api.token_ratio = 1.5
    model.read = model.merge = "A wordy helper. " * 250
    bot = start(ZAPISKI_JOURNAL=str(shared_data / "journals" / name))
    reply = await bot.say("/journal all")
    with (shared_data / "journals" / name).open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    read = " ".join(call.last_user for call in model.calls("read"))
    assert all(row["text"].split("\n")[-1].strip()[-40:] in read for row in rows)
    assert f"Read {len(rows)} of {len(rows)} " in reply.notices[0] and model.last.tokens <= 6000
    api.calls.clear()
    await bot.say("/journal all")
    assert not model.calls("read") and not model.calls("merge")


async def test_the_journal_is_searched_by_meaning_and_follows_its_edits(start, model, path, monkeypatch):
    texts = [
        "Paid the rent and argued about taxes.",
        "Во сне я плыла по озеру и тонула.",
        "Baked an apple pie.",
    ]
    days = last(3)
    bot = start(ZAPISKI_JOURNAL=save(path, days, lambda day: texts[days.index(day)]))

    async def best(query, period=ALL_TIME):
        return (await bot.user.journal.search(query, 1, period, SILENT))[0].day

    assert await best("a dream about water") == days[1]
    assert await best("a dream about water", Period(days[2], days[2])) == days[2]
    texts[0], texts[1] = "Dreamt that the sea flooded our house.", "A dull meeting."
    save(path, days, lambda day: texts[days.index(day)])
    assert await best("a dream about water") == days[0]
    assert bot.rows("SELECT count(*) FROM journal_pieces") == [(3,)]
    monkeypatch.setattr("tools.journal.journal._PATIENCE", 0)
    await bot.say("/note Saw a heron")
    model.errand = using("search_journal", then=lambda results: "Found.", query="heron")
    assert "by words only" in (await bot.say("/helper when did I see a heron?")).notices[0]
    assert model.last.results[0].index("Saw a heron") < model.last.results[0].index("the sea flooded")
    await bot.say("/forget --yes heron")
    assert bot.rows("SELECT count(*) FROM journal_pieces") == [(3,)]
