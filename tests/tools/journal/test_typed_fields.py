"""Fields as people type them, and prose that only looks like them."""

import pytest

from tools.journal.typed_fields import typed_fields


@pytest.mark.parametrize(
    ("text", "fields"),
    [
        ("mood 7", {"mood": "7"}),
        ("mood 7 sleep 6.5h #run #Gym", {"mood": "7", "sleep": "6.5h", "tags": "run, gym"}),
        ("Тяжёлый день. сон 6ч, настроение 4/10 #бег", {"сон": "6ч", "настроение": "4/10", "tags": "бег"}),
        ("Спала 7,5 часов, вес 61,2 кг", {"сон": "7,5 часов", "вес": "61,2 кг"}),
        ("Slept 5 hours. Walked by the river", {"sleep": "5 hours"}),
        ("mood: 7, sleep: 6, coffee: 3", {"mood": "7", "sleep": "6", "coffee": "3"}),
        ("- Steps 12 000\n- sleep 7h 30m", {"Steps": "12000", "sleep": "7h 30m"}),
        ("Patience 3/10; energy=8", {"Patience": "3/10", "energy": "8"}),
        ("Mood: calm\nHours of work: 9", {"Mood": "calm", "Hours of work": "9"}),
        ("#weight:72.5kg", {"weight": "72.5"}),
        ("Good run today mood 8", {"mood": "8"}),
    ],
)
def test_fields_are_read(text, fields):
    assert typed_fields(text) == fields


@pytest.mark.parametrize(
    "text",
    [
        "Read chapter 3",
        "Chapter 3",
        "Room 12, bus 40",
        "My mood 2 days ago was worse",
        "I should sleep 8 hours",
        "Сон 2 раза повторился",
        "Сон 25",
        "Купил 3 яблока и 2 груши",
        "10:30 woke up",
        "Fixed issue #12 in C#, see https://example.com/a#top",
        "# Heading",
        "Idea: 3 ways to save",
        "Deadline is 3/10",
        "The weight 5 of us lifted",
    ],
)
def test_prose_has_no_fields(text):
    assert typed_fields(text) == {}
