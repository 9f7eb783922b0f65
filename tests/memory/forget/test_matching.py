"""Which words, numbers and sentences a /forget takes."""

import pytest

from memory.forget.matcher import TextMatcher


@pytest.mark.parametrize("exact", [False, True])
@pytest.mark.parametrize(
    ("typed", "text", "expected"),
    [
        ("45000", "Долг 45000р Олегу", True),
        ("4821", "My pin is pin4821.", True),
        ("500", "rent, 500.", True),
        ("12,500", "A car for 12,500", True),
        ("500", "A car for 12,500", False),
        ("500", "Машина за 12 500", False),
        ("500", "0.500 and 500.25 and 1500", False),
        ("10000000", "110000000", False),
        ("B12", "Plan B, 12 days", False),
        ("bills", "Lunch with Bill", False),
        ("bills", "I paid the bills", True),
    ],
)
def test_a_number_or_a_word_matches_whole(typed, text, expected, exact):
    assert TextMatcher(typed, exact).is_in(text) == expected


def test_a_number_matches_however_its_thousands_are_written():
    assert all(map(TextMatcher("1045000").is_in, ["1 045 000 ₽", "$1,045,000"]))


def test_a_longer_number_is_pointed_out():
    matcher = TextMatcher("4821")
    assert not matcher.is_in("Codes 4821,4822") and list(matcher.doubtful) == ["4821,4822"]


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        (
            "I went to see Dr. Zed\nabout the rash on my back and\nhe said it is herpes. Then lunch.",
            "Then lunch.",
        ),
        ("Paid approx. 500 to Zed for it, i.e. cash. Then lunch.", "Then lunch."),
        ("Отдал 5 тыс. руб. за Zed, т.е. всё. Потом обед.", "Потом обед."),
        ("Saw A. B. Zed at noon. Then lunch.", "Then lunch."),
        ("Видел Zed вчера.Потом отчёт.Спал плохо", "Потом отчёт.Спал плохо"),
        ("Wrote to Zed.Smith@example.org today. Then lunch.", "Then lunch."),
        ("buy some milk\na ring for Zed\nfix the tap", "buy some milk\nfix the tap"),
        ("met Zed. then lunch.", "then lunch."),
    ],
)
def test_the_whole_sentence_goes_and_no_more(text, kept):
    assert TextMatcher("Zed").cut(text).kept == kept
