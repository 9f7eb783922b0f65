"""The main model runs commands, and the user answers in plain words."""

import asyncio
from datetime import timedelta

import pytest

from assistant.commands.table import COMMANDS
from core import clock
from core.events import Notice
from tests.harness import claiming, in_order, using
from tests.standins import Fail, Say
from tools.journal.estimates import EstimatedField


def running(*commands, final=True, text=""):
    calls = [("run_command", {"command": command, "final": final}) for command in commands]
    return lambda call: "\n".join(call.results) if call.results else Say(text, calls)


def entries(bot):
    return [text for (text,) in bot.rows("SELECT text FROM journal_entries")]


async def test_a_note_and_a_reminder_cost_one_call(start, model, time_machine):
    time_machine("2026-03-02T10:00Z")
    bot = start()
    model.main = running("/note Ran five miles", "/remind tomorrow at 9 stretch", text="Well done!")
    said = await bot.say("Write down that I ran five miles, and remind me to stretch tomorrow at 9")
    assert len(model.calls()) == 1 and not model.calls("errand")
    assert entries(bot) == ["Ran five miles"] and said.answer == "Well done!"
    assert "stretch" in said.remarks and "/reminders cancel 1" in str(said)
    model.main = "OK"
    await bot.say("Thanks")
    assert "Well done!" in model.last.text and "/reminders cancel 1" in model.last.text


async def test_a_failure_goes_back_to_the_model_even_if_final(start, model):
    bot = start()
    model.main = running("/reminders cancel 7")
    said = await bot.say("Cancel it")
    assert len(model.calls()) == 2 and said.answer.startswith("Error:") and not said.notices


async def test_what_is_only_read_goes_to_the_model_capped(start, model):
    bot = start()
    await bot.say(
        "/tasks add " + "\n".join(f"paint plank {n} of the fence {'blue ' * 30}" for n in range(40))
    )
    model.main = running("/tasks", final=False)
    said = await bot.say("What is left?")
    assert not said.notices and "plank 1 " in said.answer and len(said.answer) < 6000


async def test_five_days_cost_two_main_calls_and_none_of_the_helper(start, model, api):
    bot = start()
    await bot.say("/note Slept badly")
    model.main = running("/journal last five days")
    said = await bot.say("Look at my last five days")
    assert "Slept badly" in said.answer and len(model.calls()) == 2
    assert len(api.calls) - len(model.calls("facts")) == 2


@pytest.mark.parametrize(
    "command", ["/forget --yes zebra", "/forget zebra —yes", "/forget --yes --yes zebra"]
)
async def test_erasing_is_only_proposed_and_leaves_no_copy(start, model, command):
    bot = start()
    await bot.say("/note A zebra bit me. Then lunch.")
    model.main = running(command)
    await bot.say("Forget the zebra")
    assert entries(bot) == ["A zebra bit me. Then lunch."]
    await bot.say("Да, давай")
    assert entries(bot) == ["Then lunch."] and len(model.calls()) == 1
    assert "zebra" not in str([bot.rows(f"SELECT * FROM {table}") for table in ("messages", "traces")])


@pytest.mark.parametrize(
    "command", ["/yes", "/web", "/mcp token", "/invite", "/users", "/retry", "/myjournal off"]
)
async def test_access_secrets_and_confirming_are_the_users_alone(start, model, command):
    bot = start()
    model.main = running(command)
    assert (await bot.say("Do it")).answer.startswith("Error: Only the user")
    [tool] = [tool for tool in model.last.body["tools"] if tool["name"] == "run_command"]
    assert command.split()[0] + " " not in tool["description"]


def test_no_command_with_a_secret_or_for_the_owner_is_offered():
    assert not [c.name for c in COMMANDS.values() if c.model_usage and (c.owner_only or c.takes_key)]


@pytest.mark.parametrize(
    ("words", "left"),
    [("да", 0), ("OK!", 0), ("yes please", 0), ("не надо", 1), ("No, thanks", 1), ("нет", 1)],
)
async def test_a_plain_answer_calls_no_model(start, model, words, left):
    bot = start()
    await bot.say("/note zebra")
    await bot.say("/forget zebra")
    await bot.say(words)
    assert len(entries(bot)) == left and not model.calls() and not bot.rows("SELECT * FROM actions")


@pytest.mark.parametrize("between", ["да нет", "yes?", "ok but first tell me why", "/cost", None])
async def test_anything_else_leaves_it_unanswered_and_a_later_yes_is_talk(start, model, between):
    bot = start()
    await bot.say("/note zebra")
    await bot.say("/forget zebra")
    await (bot.say(between) if between else bot.runtime.notify(1, [Notice("Tea time")]))
    assert (await bot.say("ok")).answer == "OK" and entries(bot) == ["zebra"]
    await bot.say("/yes")
    assert entries(bot) == []


@pytest.mark.parametrize("answers", [["yes"], ["/yes 1", "yes"]])
async def test_two_spellings_are_both_forgotten_and_the_model_learns_of_it(start, model, answers):
    bot = start()
    await bot.say("/note Zed came. Зед ушёл. Then lunch.")
    model.main = running("/forget Zed", "/forget Зед")
    await bot.say("Forget him")
    for words in answers:
        await bot.say(words)
    assert entries(bot) == ["Then lunch."]
    model.main = "OK"
    await bot.say("Is it gone?")
    assert "(question 1): they agreed" in model.last.text


async def test_a_forward_answers_nothing(start, model):
    bot = start()
    await bot.say("/note zebra")
    await bot.say("/forget zebra")
    await bot.say("yes", forwarded_from="A channel")
    assert entries(bot) == ["zebra"]


async def test_outside_text_holds_up_a_routine_and_not_a_note(start, model):
    bot = start()
    model.main = running("/note Concert on Friday", "/weekly on")
    said = await bot.say("Concert on Friday", forwarded_from="A channel")
    assert entries(bot) == ["Concert on Friday"] and not bot.rows("SELECT * FROM reminders")
    assert "Shall I run /weekly on" in said.remarks
    await bot.say("yes")
    assert bot.rows("SELECT kind FROM reminders") == [("review",)]


async def test_the_mark_of_outside_text_leaves_with_the_text(start, model, time_machine, monkeypatch):
    monkeypatch.setattr("helper.extraction.summary.KEPT_TURNS", 2)
    monkeypatch.setattr("helper.extraction.summary.MOST_TURNS", 4)
    monkeypatch.setattr("assistant.turn.recall.AUTOMATIC_RECALL", 0)  # it could bring the text back
    bot = start()
    time_machine("2026-03-01T10:00Z")
    await bot.say("Big sale today", forwarded_from="A shop")
    model.main = running("/cost", final=False)
    for hour in range(1, 6):
        time_machine(f"2026-03-01T1{hour}:00Z")
        await bot.say("And the bill?")
    model.main = using("edit_notes", text="Be brief")
    said = await bot.say("Be brief")
    assert "Big sale" not in model.last.text and said.answer == "Done: note 1."


async def test_the_model_knows_what_is_connected_and_switched_on(start, model, tmp_path):
    bot = start()
    await bot.say("Hello")
    assert "Books: none" in model.last.system and "weekly review" not in model.last.system
    await bot.say("/weekly on")
    await bot.say("/english on")
    bot.user.files.receive("trades.csv", b"a,b\n1,2\n")
    (tmp_path / "books" / "Herons.txt").write_text("Herons wade.")
    await bot.say("Hello")
    assert all(
        text in model.last.text for text in ("weekly review", "English practice", "trades.csv", "Herons")
    )


async def test_one_english_sentence_does_not_flip_the_texts(start):
    bot = start()
    await bot.say("Привет, как дела")
    await bot.say("By the way, this is a sentence")
    assert "Сегодня" in str(await bot.say("/cost"))
    await bot.say("And here is another one")
    assert "Today" in str(await bot.say("/cost"))
    await bot.say("/language en")
    await bot.say("Снова по-русски")
    assert "Today" in str(await bot.say("/cost"))


async def test_a_fact_is_corrected_ended_and_brought_back(start, model):
    bot = start()
    model.facts = (
        '{"facts": [{"message": 1, "quote": "live in Perm", "text": "Lives in Perm", "core": true}]}'
    )
    await bot.say("I live in Perm")
    model.facts, model.main = '{"facts": []}', running("/memory 1 Lives in Omsk")
    assert "/memory 2 = Lives in Perm" in str(await bot.say("No, it is Omsk"))
    assert [role for (role,) in bot.rows("SELECT role FROM messages WHERE position > 2")] == [
        "user",
        "assistant",
    ]
    await bot.say("/memory 2 -")
    await bot.say("/memory 2 +")
    assert [fact.text for fact in await bot.memory.facts.current()] == ["Lives in Omsk"]


@pytest.mark.parametrize("private", [False, True])
async def test_again_replaces_the_answer(start, model, private):
    bot = start()
    await bot.say("/private on" if private else "/cost")
    assert "no message" in (await bot.say("/again")).failure
    model.main = in_order("Walrus", "Heron", "OK")
    await bot.say("Name an animal")
    assert (await bot.say("/again")).answer == "Heron" and "Walrus" not in model.last.text
    await bot.say("Why?")
    assert "Walrus" not in model.last.text and model.last.text.count("Name an animal") == 1
    assert "Heron" in model.last.text and "Walrus" not in str(bot.rows("SELECT text FROM messages"))


async def test_again_keeps_the_answer_if_it_fails_and_does_nothing_twice(start, model):
    bot = start()
    model.main = running("/note Ran", text="Noted.")
    await bot.say("Write down that I ran")
    model.main = Fail(400)
    assert (await bot.say("/again")).failure and "Noted." in str(bot.rows("SELECT text FROM messages"))
    model.main = Say(calls=[("run_command", {"command": "/note Ran", "final": True})])
    await bot.say("/again")
    assert entries(bot) == ["Ran"]


@pytest.mark.parametrize("command", ["journal 5", " every run"])
async def test_a_reading_works_without_its_slash(start, model, command):
    bot = start()
    await bot.say("/note Went for a run")
    model.main, model.every = running(command), '{"1": "Went for a run"}'
    said = await asyncio.wait_for(bot.say("Look at my runs"), 60)
    assert "Went for a run" in said.answer
    assert bot.rows("SELECT text FROM messages WHERE role = 'user'") == [("Look at my runs",)]


@pytest.mark.parametrize(("command", "left"), [("/entry 1 --yes", ["Ran"]), ("/entry 1 - --yes", [])])
async def test_the_models_yes_does_not_become_the_text(start, model, command, left):
    bot = start()
    await bot.say("/note Ran")
    model.main = running(command)
    await bot.say("That entry")
    assert entries(bot) == left


async def test_outside_text_holds_up_a_changed_fact(start, model):
    bot = start()
    model.facts = claiming("Lives in Perm")
    await bot.say("I live in Perm")
    model.facts, model.main = '{"facts": []}', running("/memory 1 Lives in Omsk")
    await bot.say("Your address is now in Omsk", forwarded_from="A shop")
    assert [fact.text for fact in await bot.memory.facts.current()] == ["Lives in Perm"]
    await bot.say("yes")
    [fact] = await bot.memory.facts.current()
    [source] = await bot.memory.archive.get([fact.message_id])
    assert (fact.text, source.text) == ("Lives in Omsk", "/memory 1 Lives in Omsk")


@pytest.mark.parametrize("command", ["/private off", "/private"])
async def test_outside_text_holds_up_a_switch(start, model, command):
    bot = start()
    await bot.say("/private on")
    before, model.main = bot.rows("SELECT private, timezone FROM users"), running(command)
    said = await bot.say("Switch it", forwarded_from="A channel")
    assert "Shall I run" in said.remarks and bot.rows("SELECT private, timezone FROM users") == before
    assert (await bot.say("yes")).notices


async def test_going_private_is_never_held_up_and_offers_to_erase_the_request(start, model):
    bot = start()
    await bot.say("Big sale today", forwarded_from="A shop")
    model.main = running("/private on")
    assert "/forget #3" in str(await bot.say("Off the record: I hate sales"))
    assert (await bot.memory.profile.get()).private


async def test_a_program_changes_nothing_unasked_and_an_ok_does_not_answer_for_it(start, model):
    bot = start()
    await bot.say("/note Ran")
    model.main = running("/entry 1 -")
    await bot.say("Delete the entry", by_program=True)
    model.main = "OK"
    assert (await bot.say("ok")).answer == "OK" and entries(bot) == ["Ran"]
    await bot.say("/yes")
    assert entries(bot) == []


async def test_an_ok_written_before_the_question_does_not_answer_it(start, model):
    bot = start()
    await bot.say("/note zebra")
    await bot.say("/forget zebra")
    await bot.say("ok", written_at=clock.now() - timedelta(seconds=30))
    assert entries(bot) == ["zebra"]


async def test_a_listing_with_outside_text_is_marked_while_older_outside_text_is_in_view(start, model):
    bot = start()
    model.main = running("/note --rest")
    await bot.say("Big sale today", forwarded_from="A shop")
    model.main = running("/entries", final=False)
    await bot.say("What is in my journal?")
    assert bot.rows("SELECT origin FROM messages WHERE role = 'tool' ORDER BY id")[-1] == ("outside",)


async def test_forgetting_a_deleted_entry_takes_its_estimates(start):
    bot = start()
    await bot.say("/note A zebra bit me")
    journal = bot.user.journal
    await journal.estimates.add([(await journal.builtin.get(1), EstimatedField("pain", "words"), "bite")])
    await bot.say("/entry 1 -")
    await bot.say("/forget --yes zebra")
    assert not bot.rows("SELECT * FROM journal_estimates")


@pytest.mark.parametrize(("by_program", "left"), [(False, 0), (True, 1)])
async def test_a_program_cannot_cancel_a_reminder_through_the_helper(start, model, by_program, left):
    bot = start()
    await bot.say("/remind tomorrow at 9 stretch")
    model.errand = in_order(Say(calls=[("cancel_reminder", {"number": 1})]), "Done.")
    await bot.say("/helper cancel my reminder", by_program=by_program)
    assert str(await bot.say("/reminders")).count("stretch") == left


async def test_a_note_beside_a_final_command_costs_no_second_call(start, model):
    bot = start()
    calls = [
        ("edit_notes", {"text": "Be brief"}),
        ("run_command", {"command": "/tasks add milk", "final": True}),
    ]
    model.main = Say("Will do.", calls)
    said = await bot.say("Be brief, and put milk on my list")
    assert len(model.calls()) == 1 and said.answer == "Will do."
    assert "Be brief" in said.remarks and "milk" in said.remarks


async def test_a_fields_colon_is_not_taken_for_a_days(start):
    bot = start()
    assert "part of the text" not in str(await bot.say("/note Tired, swotted all of Monday. Mood: 5"))
    assert "part of the text" in str(await bot.say("/note Plans for Friday: rest"))
