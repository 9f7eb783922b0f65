"""A change to the assistant's notes that changes nothing."""

import pytest

from tests.harness import using

UNCHANGED = "Nothing changed: note 1 already says that."


@pytest.mark.parametrize("command", ["/notes 1 Be brief", "/notes add Be  brief"])
async def test_the_same_words_again_change_nothing_and_offer_no_undo(start, command):
    bot = start()
    assert (await bot.say("/notes add Be brief")).choices
    said = await bot.say(command)
    assert (str(said), said.choices) == (UNCHANGED, [])
    assert len(await bot.memory.notes.history()) == 1


async def test_the_model_is_told_that_nothing_changed(start, model):
    bot = start()
    await bot.say("/notes add Be brief")
    model.main = using("edit_notes", text="Be brief", number=1)
    said = await bot.say("Be brief from now on")
    assert (said.notices, said.choices) == ([UNCHANGED], [])
    assert said.answer.startswith("Nothing changed")


async def test_a_second_undo_of_one_change_changes_nothing(start):
    bot = start()
    [undo] = (await bot.say("/notes add Be brief")).choices
    await bot.say(undo.command)
    said = await bot.say(undo.command)
    assert (str(said), said.choices) == ("Nothing changed: note 1 is already removed.", [])
    assert len(await bot.memory.notes.history()) == 2
