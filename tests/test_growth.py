"""No text makes the time grow faster than its length. `python -m benchmarks.growth` searches deeper."""

import re
import unicodedata
from functools import partial

import pytest

from assistant.channels.telegram.formatting import messages_for
from core import tokens
from core.events import Text
from core.redaction import without_keys
from core.transcript import Transcript
from core.unicode import normalize
from helper.quotes.checker import Checker
from helper.quotes.originals import Originals
from tests.growth import Use, grows_too_fast, product_uses, slow_text


@pytest.mark.parametrize(
    ("pattern", "method"),
    [
        (r"(?:^|\s+)(?:--|—|–)yes(?=\s|$)", "search"),  # scans a run of spaces again from each of them
        (r"<head\b.*?</head>", "search"),
        (r"/\w+[\s\d]*", "fullmatch"),
        (r"(\w+ ?)+!", "match"),
    ],
)
def test_a_slow_pattern_is_caught(pattern, method):
    assert slow_text(Use(re.compile(pattern), method), seconds=0.5)


def test_every_pattern_takes_linear_time():
    uses = product_uses()
    assert len(uses) > 500
    assert any("yes" in use.pattern.pattern for use in uses if "direct_errand" in use.place)
    slow = {use.place: found for use in uses if (found := slow_text(use))}
    assert not slow, "Slow on a start and a repeated piece; see 'A regular expression' in docs/extending.md"


def marks(size):
    return "a" + "\u0301\u0316" * (size // 2)


def test_a_run_of_combining_marks():
    assert grows_too_fast(partial(unicodedata.normalize, "NFKC"), marks, 1000)
    assert not grows_too_fast(partial(normalize, "NFKC"), marks, 1000)
    text = "и\u0306 ﬁ " * 50 + "…" * 200 + "е\u0308"
    assert normalize("NFKC", text) == unicodedata.normalize("NFKC", text)


def test_what_looks_like_one_long_key():
    assert not grows_too_fast(without_keys, lambda size: "sk-" + "1-a-" * (size // 4), 4000)


@pytest.mark.parametrize("piece", [" ", "я", "\n "])
def test_counting_the_tokens_of_one_long_run(piece):
    def count(text):
        tokens._count_slice.cache_clear()
        return tokens.count(text)

    count("loads the vocabulary")
    assert not grows_too_fast(count, lambda size: piece * size, 4000)


def test_an_answer_full_of_links():
    assert not grows_too_fast(with_links, lambda size: "[**a**](https://example.com) " * size, 50)


def with_links(answer):
    return messages_for(Transcript([Text(answer)]))


@pytest.mark.parametrize("after", ["", "«word "])
def test_an_answer_that_streams_a_run_of_spaces(after):
    def stream(text):
        checker = Checker(Originals([]), "en", lambda _: None)
        for start in range(0, len(text), 4):
            checker.feed(text[start : start + 4])

    assert not grows_too_fast(stream, lambda size: "So" + " " * size + after * (size // 6), 500)
