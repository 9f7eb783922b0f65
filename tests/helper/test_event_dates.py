"""Code checks the dates and names that the helper gives against the user's words."""

from datetime import UTC, date, datetime

import pytest

from helper.extraction.claims import EventClaim, PersonClaim, PromiseClaim
from helper.extraction.events import event_of, introductions_of
from memory.archive.messages import StoredMessage

WEDNESDAY = date(2026, 6, 10)


def message(text):
    return StoredMessage(1, 1, 1, 1, datetime(2026, 6, 10, tzinfo=UTC), "user", "typed", "", text)


@pytest.mark.parametrize(
    ("kind", "words", "claimed", "stored"),
    [
        (EventClaim, "yesterday", "2026-06-09", "2026-06-09"),
        (EventClaim, "yesterday", "2026-06-10", "2026-06-09"),
        (EventClaim, "позавчера", "", "2026-06-08"),
        (EventClaim, "today", "2026-06-01", "2026-06-10"),
        (EventClaim, "on Monday", "2026-06-07", "2026-06-08"),
        (EventClaim, "on Monday", "2026-06-01", "2026-06-01"),
        (EventClaim, "в мае", "2019-05", "2019-05"),
        (EventClaim, "в мае", "2026-05-01", "2026-05"),
        (EventClaim, "in 2019", "2019", "2019"),
        (EventClaim, "last week", "2026-04-01", "2026-06"),
        (EventClaim, "at Easter", "2026-04-05", "2026-04-05"),
        (EventClaim, "at Easter", "2026-02-30", ""),
        (EventClaim, "at Easter", "0001", ""),
        (EventClaim, "", "2026-06-10", "2026-06-10"),
        (EventClaim, "", "2026-03-03", ""),
        (PromiseClaim, "on Thursday", "2026-06-11", "2026-06-11"),
        (PromiseClaim, "on Thursday", "2026-06-12", "2026-06-11"),
        (PromiseClaim, "on Thursday", "2026-06-04", "2026-06-11"),
        (PromiseClaim, "завтра", "2026-06-12", "2026-06-11"),
        (PromiseClaim, "5 января", "2026-01-05", "2027-01-05"),
        (PromiseClaim, "в августе", "2026-08", "2026-08"),
        (PromiseClaim, "", "2026-06-20", ""),
    ],
)
def test_the_day_follows_the_users_words(kind, words, claimed, stored):
    claim = kind(message=1, quote="dentist", text="Dentist", when=words, day=claimed)
    event = event_of(claim, message(f"dentist {words}"), WEDNESDAY)
    assert (event.when, event.promise) == (stored, kind is PromiseClaim)


def test_words_that_the_user_did_not_write_give_no_day():
    claim = EventClaim(message=1, quote="dentist", text="Dentist", when="yesterday", day="2026-06-09")
    assert event_of(claim, message("Saw the dentist"), WEDNESDAY).day is None


def test_what_is_still_to_come_is_a_promise():
    claim = EventClaim(message=1, quote="interview", text="Interview", when="tomorrow", day="2026-06-11")
    assert event_of(claim, message("interview tomorrow"), WEDNESDAY).promise


@pytest.mark.parametrize(
    ("claimed", "stored"),
    [
        ("02-29", "02-29"),
        ("1990-05-03", "1990-05-03"),
        ("2027-05-03", "05-03"),
        ("02-30", ""),
        ("05", ""),
        ("1990", ""),
    ],
)
def test_a_person_gets_only_real_birthdays_and_names_that_were_written(claimed, stored):
    claim = PersonClaim(
        message=1, quote="у оли", names=["Оля", "Ольга", "она", "моя сестра"], birthday=claimed
    )
    found = introductions_of(claim, message("у оли, моей сестры, праздник, она рада"), WEDNESDAY, "a")
    assert [(each.quote, each.names, each.birthday) for each in found] == [
        ("у оли", ["Оля"], stored),
        ("сестры", ["сестра"], ""),
    ]
