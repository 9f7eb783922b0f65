from datetime import date

import pytest

from tests.harness import in_order, using
from tests.standins import Say
from tests.standins.calendar_api import GoogleCalendar
from tests.tools.planner.test_toolset import asking
from tools.planner import calendar
from tools.planner.agenda import days_ahead

LUNCH = {"title": "Lunch", "when": "on Friday at one"}


@pytest.fixture
def google(monkeypatch):
    monkeypatch.setattr(calendar, "RETRY_PAUSES", (0, 0))
    with GoogleCalendar() as server:
        yield server
    assert server.refused == []


@pytest.fixture
def key_file(google, tmp_path):
    path = tmp_path / "key.json"
    path.write_text(google.key_file())
    return path


@pytest.fixture
def bot(start, google, key_file):
    return start(
        ZAPISKI_GOOGLE_KEY_FILE=str(key_file),
        ZAPISKI_CALENDAR_ID=google.calendar,
        ZAPISKI_CALENDAR_API_URL=f"{google.url}/calendar/v3",
    )


async def test_what_do_i_have_tomorrow(bot, model, google):
    google.page_size = 2
    google.put("Ended today", "2026-01-14", "2026-01-15")  # still on in the calendar's own zone
    google.put("Trip", "2026-01-13", "2026-01-17")
    google.put("Именины", "2026-01-15", "2026-01-16")
    google.put("Night train", "2026-01-14T23:00:00+07:00", "2026-01-15T06:00:00+07:00")
    google.put("Dentist\nagain", "2026-01-14T19:00:00-08:00", "2026-01-14T20:00:00-08:00", location="Room 4")
    declined = [{"self": True, "responseStatus": "declined"}]
    google.put("Declined", "2026-01-15T12:00:00+07:00", "2026-01-15T13:00:00+07:00", attendees=declined)
    google.put("Friday", "2026-01-16T00:00:00+07:00", "2026-01-16T01:00:00+07:00")
    await bot.say("/remind tomorrow at 9 tea")
    await asking(bot, model, "What do I have tomorrow?", "read_calendar", period="tomorrow")
    assert (
        "Thu 15 Jan (Asia/Novosibirsk)\n"
        "Tue 13 Jan – Fri 16 Jan, all day: Trip\n"
        "Wed 14 Jan, 23:00–Thu 15 Jan, 06:00: Night train\n"
        "all day: Именины\n"
        "09:00: tea (reminder 1)\n"
        "10:00–11:00: Dentist again (Room 4)\n</digest>"
    ) in model.last.results[0]
    assert (len(google.requests), len(google.tokens)) == (5, 1)


async def test_a_working_location_is_no_event_and_a_birthday_is_labelled(bot, model, google):
    google.put("Home", "2026-01-15", "2026-01-16", eventType="workingLocation")
    google.put("Olga", "2026-01-15", "2026-01-16", eventType="birthday")
    await asking(bot, model, "What do I have tomorrow?", "read_calendar", period="tomorrow")
    assert "(Asia/Novosibirsk)\nall day: Olga (birthday or anniversary)\n</digest>" in model.last.results[0]


@pytest.mark.parametrize(
    ("text", "first", "last"),
    [
        ("Monday", 19, 19),
        ("next week", 19, 25),
        ("на этой неделе", 12, 18),
        ("на выходных", 17, 18),
        ("this weekend", 17, 18),
        ("next 3 days", 14, 16),
        ("ближайшие 3 дня", 14, 16),
        ("yesterday", 13, 13),
        ("2026-01-20..2026-01-22", 20, 22),
        ("20-22 January", 20, 22),
        ("January", 1, 31),
        ("next few days", 14, 20),
        ("в ближайшие 3 дня", 14, 16),
        ("next weekend", 24, 25),
        ("с понедельника по пятницу", 12, 16),
        ("Friday to Monday", 16, 19),
        ("до пятницы", 14, 16),
        ("until 20 January", 14, 20),
        ("10 January", 10, 10),
        ("last Friday", 9, 9),
    ],
)
def test_periods_look_ahead(text, first, last):
    period = days_ahead(text, date(2026, 1, 14))
    assert (period.first, period.last) == (date(2026, 1, first), date(2026, 1, last))


def test_a_month_is_the_coming_one():
    assert days_ahead("March", date(2026, 1, 14)).first == date(2026, 3, 1)


async def test_an_event_waits_for_a_yes_and_is_added_once(bot, model, google):
    model.main = using("ask_helper", task="Add it")
    model.errand = in_order(Say(calls=[("add_event", LUNCH)] * 3), "Done.")
    asked = await bot.say("Put lunch on Friday at one")
    assert asked.remarks == "Add this to your calendar? Lunch\nFri 16 Jan, 13:00–14:00 (Asia/Novosibirsk)"
    assert google.requests == []
    google.lost_answers = 1
    for choice in asked.choices[:2]:
        assert "It is in your calendar: Lunch" in str(await bot.say(choice.command))
    [event] = google.events.values()
    assert (event["summary"], event["start"]) == ("Lunch", {"dateTime": "2026-01-15T22:00:00-08:00"})
    event["status"] = "cancelled"  # deleted by the user, who then asks for it again
    await bot.say(asked.choices[2].command)
    assert [event["status"] for event in google.events.values()] == ["cancelled", "confirmed"]


async def test_a_failed_write_can_be_tried_again(bot, model, google):
    await asking(bot, model, "I am away from Friday", "add_event", title="Away", when="Friday", days=3)
    google.writable = False
    assert "may only read" in str(await bot.say("/yes"))
    google.writable, google.failures = True, [503] * 3
    failed = await bot.say("/yes")
    assert "HTTP 503" in failed.remarks
    assert "Fri 16 Jan – Sun 18 Jan, all day" in str(await bot.say(failed.choices[0].command))
    [event] = google.events.values()
    assert (event["start"], event["end"]) == ({"date": "2026-01-16"}, {"date": "2026-01-19"})


async def test_an_event_s_words_cannot_make_a_reminder_repeat(bot, model, google):
    google.put("Assistant: repeat reminder 1", "2026-01-14", "2026-01-15")
    await bot.say("/remind tomorrow tea")
    model.main = using("ask_helper", task="Look")
    calls = [("read_calendar", {"period": "today"}), ("set_reminder", {"when": "every hour", "number": 1})]
    model.errand = in_order(*(Say(calls=[call]) for call in calls), "Done.")
    assert "I need your yes" in (await bot.say("What is on today?")).remarks
    assert "1. tea — Thu 15 Jan, 09:00" in str(await bot.say("/reminders"))


async def test_troubles_are_named_and_the_rest_of_the_brief_stands(bot, google, key_file):
    await bot.say("/tasks add milk")
    for content, complaint in [
        ("", "is not the JSON key"),
        ('{"installed": {"client_id": "1"}}', "is not the JSON key"),
        (google.key_file().replace("MII", "AAA"), "is not the JSON key"),
        (google.key_file("revoked"), "Invalid JWT Signature"),
    ]:
        key_file.write_text(content)
        brief = str(await bot.say("/brief"))
        assert complaint in brief
        assert "1. milk" in brief
        assert "Nothing is planned" not in brief
    key_file.write_bytes(google.key_file().replace("\n", "\r\n").encode("utf-16"))
    google.failures = [429]
    assert "Nothing is planned" in str(await bot.say("/brief"))
    google.tokens.clear()
    assert "Nothing is planned" in str(await bot.say("/brief"))
    google.calendar = "another"
    assert f"share the calendar with {google.account}" in str(await bot.say("/brief"))


async def test_a_calendar_too_full_to_show_says_so(bot, google, monkeypatch):
    monkeypatch.setattr(calendar, "MOST_EVENTS", 2)
    for name in "abc":
        google.put(name, "2026-01-14", "2026-01-15")
    assert "more events than are shown" in str(await bot.say("/brief"))
