"""/estimate: fields from prose, which are marked, cached by content, and can be forgotten."""

import json
import tarfile
from pathlib import Path

import pytest

from assistant.backups import automatic
from assistant.user.incoming import Attachment
from core.periods import ALL_TIME
from helper.analysis.estimates import checked_value
from memory.export import Export
from tests.harness import files_holding, using
from tests.helper.test_every import numbered

DIARY = """date,text,mood
2026-03-01,A lovely day with my aunt.,
2026-03-02,Dreamt of a zeppelin. Awful day.,
2026-03-03,Awful again.,4
2026-03-04,Bought nails.,
"""


def estimating(call):
    def fields(text):
        found = (
            {"mood": 8, "people": ["aunt"]} if "lovely" in text else {"mood": 2} if "Awful" in text else {}
        )
        return found | ({"dream motifs": ["airship"]} if "zeppelin" in text else {})

    return json.dumps({number: fields(text) for number, text in numbered(call).items()})


@pytest.fixture
def diary(tmp_path, model, time_machine):
    time_machine("2026-03-05T12:00+07:00")
    model.estimate = estimating
    (tmp_path / "diary.csv").write_text(DIARY)
    return tmp_path / "diary.csv"


async def fields_of(bot):
    return [entry.fields for entry in (await bot.user.journal.read(ALL_TIME, estimates=True)).entries]


async def test_estimates_are_marked_and_never_replace_what_the_user_wrote(start, model, diary):
    bot = start(ZAPISKI_JOURNAL=str(diary))
    said = str(await bot.say("/estimate"))
    assert "≈mood, from 1 to 10: mean 5; entries: 2" in said and not model.calls()
    assert await fields_of(bot) == [
        {"≈mood": "8", "≈people": "aunt"},
        {"≈mood": "2", "≈dream motifs": "airship"},
        {"mood": "4"},
        {},
    ]
    listed = str(await bot.say("/estimates 2026-03-02"))
    assert "2026-03-02: Dreamt of a zeppelin. Awful day.\n≈mood: 2; ≈dream motifs: airship" in listed
    await bot.say("/journal 5")
    [digest] = model.last.results
    assert (
        "≈mood: 2 values; mean 5" in digest and "a model's estimates" in digest and "[2026-03-01]" in digest
    )


async def test_only_what_is_new_is_read_again(start, model, diary):
    bot = start(ZAPISKI_JOURNAL=str(diary))
    await bot.say("/estimate")
    assert "Читать нечего" in str(await bot.say("/estimate настроение, Sleep"))
    diary.write_text(DIARY.replace("A lovely day", "Awful day"))
    assert (await fields_of(bot))[0] == {}
    await bot.say("/estimate")
    assert [list(numbered(call).values()) for call in model.calls("estimate")[1:]] == [
        ["Awful day with my aunt."]
    ]
    assert (await fields_of(bot))[0] == {"≈mood": "2"}
    assert not bot.rows("SELECT id FROM journal_estimates WHERE value = 'aunt'")


async def test_a_named_field_gets_one_kind_and_can_be_dropped(start, model, diary):
    bot = start(ZAPISKI_JOURNAL=str(diary))
    model.estimate_kinds = '["none"]'
    assert "not something that can be estimated" in (await bot.say("/estimate last month")).failure
    await bot.say("/estimate")
    model.estimate_kinds, model.estimate = '["event"]', '{"1": {}, "2": {}, "3": {}, "4": {"Shopping": true}}'
    assert "≈shopping: in 1 of 4 entries" in str(await bot.say("/estimate shopping"))
    assert "There are: mood" in (await bot.say("/estimates - tea")).failure
    await bot.say("/estimates - ≈Shopping")
    assert (await fields_of(bot))[3] == {}
    model.main = using("run_command", command="/estimates - --yes")
    await bot.say("Drop them")
    assert (await fields_of(bot))[0]
    await bot.say("yes")
    assert not bot.rows("SELECT id FROM journal_estimates")


@pytest.mark.parametrize("reply", ["{}", '{"1": {"happiness": 8}, "2": {"happiness": 2}}', "Sorry."])
async def test_an_incomplete_reply_is_not_stored_as_nothing(start, model, diary, reply):
    bot = start(ZAPISKI_JOURNAL=str(diary))
    model.estimate = reply
    assert "could not be understood" in (await bot.say("/estimate")).failure
    assert not bot.rows("SELECT id FROM journal_estimates")


async def test_only_the_user_agrees_to_the_cost_and_not_in_private(start, model, diary):
    bot = start(ZAPISKI_JOURNAL=str(diary), ZAPISKI_CONFIRM_ABOVE="0.00001")
    await bot.say("/private")
    assert (await bot.say("/estimate --yes")).failure
    await bot.say("/private off")
    model.main = using("run_command", command="/estimate --yes")
    assert "will cost" in str(await bot.say("Rate my moods")) and not model.calls("estimate")
    assert "read now: 4 of 4" in str(await bot.say("yes"))


@pytest.mark.parametrize("sent", [False, True])
async def test_they_are_exported_backed_up_and_forgotten_with_their_entry(
    start, diary, environment, tmp_path, sent
):
    bot = start()
    if sent:
        await bot.say("/myjournal", attachments=(Attachment("document", "diary.csv", DIARY.encode()),))
    else:
        await bot.say("/note Dreamt of a zeppelin. Awful day.")
        await bot.say("/note A lovely day with my aunt.")
    await bot.say("/estimate")
    await Export(bot.runtime.database, 1).write(tmp_path / "export", bot.memory.zone)
    assert files_holding(tmp_path / "export", "airship") == ["journal_estimates.json"]
    backup = automatic.keep(bot.runtime.settings, bot.runtime.database, "daily")

    def backed_up():
        with tarfile.open(backup) as archive:
            return b"".join(archive.extractfile(each).read() for each in archive if each.isfile())

    assert b"airship" in backed_up()
    await bot.say("/forget zeppelin --yes")
    assert not files_holding(Path(environment["ZAPISKI_HOME"]), "airship") and b"airship" not in backed_up()
    assert {"≈mood": "8", "≈people": "aunt"} in await fields_of(bot)


@pytest.mark.parametrize(
    ("kind", "answers", "value"),
    [
        ("scale", [7, "8", None], "7.5"),
        ("scale", [11, 0, "good", True, float("nan"), [7]], ""),
        ("number", [2, 1.5], "3.5"),
        ("number", [0], "0"),
        ("event", [None, False], "0"),
        ("words", [["tea, milk", 7, "a\nb"], "jam, jam"], "tea milk, a b, jam"),
        ("words", [{"a": 1}], ""),
    ],
)
def test_code_checks_each_value(kind, answers, value):
    assert checked_value(kind, answers) == value
