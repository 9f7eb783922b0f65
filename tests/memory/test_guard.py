import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core import tokens
from core.errors import Problem
from core.messages import Message, Request, ToolCall
from memory import guard


def prose(characters, word="word"):
    return " ".join(f"{word}{n}" for n in range(characters))[:characters]


def request(*messages):
    return Request(("system",), messages)


def test_a_trimmed_message_keeps_its_first_2000_and_last_3000_characters():
    text = prose(100_000)
    (fitted,) = guard.fit(request(Message("user", text, id=7, context="today")), 24_000).messages
    head, marker, tail = fitted.text.split("\n\n")
    assert (head, tail, fitted.context) == (text[:2000], text[-3000:], "today")
    assert "95,000 characters" in marker and "message 7" in marker


def test_a_large_message_stays_whole_while_it_fits():
    essay = request(Message("user", prose(20_000)))
    assert guard.fit(essay, 24_000) == essay


def test_the_largest_goes_first_and_then_the_oldest():
    texts = ["first " * 300, "a", prose(9000), "b", prose(30_000), "c", "now"]
    messages = [Message("assistant" if n % 2 else "user", text) for n, text in enumerate(texts)]
    lengths = [len(m.text) for m in guard.fit(request(*messages), 7000).messages]
    assert lengths[:4] == [1800, 1, 9000, 1] and lengths[4] < 5100
    assert [m.text for m in guard.fit(request(*messages), 2500).messages][1:] == ["c", "now"]


def test_a_budget_that_nothing_fits_is_an_error():
    with pytest.raises(Problem, match="does not fit"):
        guard.fit(Request((prose(9000),), (Message("user", "hi"),)), 1000)


SIZES = st.sampled_from([1, 200, 4999, 5400, 7999, 8001, 30_000])
TURNS = st.lists(
    st.tuples(SIZES, st.lists(st.lists(SIZES, min_size=1, max_size=4), max_size=3)), min_size=1, max_size=5
)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(TURNS, st.integers(1500, 30_000), st.sampled_from(["word", "слово"]))
def test_any_history_fits_and_keeps_calls_with_their_results(turns, budget, word):
    messages = []
    for size, steps in turns:
        if messages:
            messages.append(Message("assistant", "answer"))
        messages.append(newest := Message("user", prose(size, word), id=len(messages) + 1))
        for results in steps:
            calls = tuple(ToolCall(f"c{len(messages)}_{n}", "tool", {}) for n in range(len(results)))
            messages.append(Message("assistant", calls=calls))
            messages += [
                Message("tool", prose(s, word), call_id=c.id) for c, s in zip(calls, results, strict=True)
            ]
    fitted = guard.fit(request(*messages), budget)
    assert fitted.size() <= budget
    assert fitted.messages[0].role == "user"
    assert newest.id in [m.id for m in fitted.messages]
    assert [c.id for m in fitted.messages for c in m.calls] == [
        m.call_id for m in fitted.messages if m.call_id
    ]


@settings(derandomize=True, deadline=None)
@given(st.text(max_size=3000), st.integers(8, 300))
def test_splitting_loses_nothing(text, limit):
    parts = tokens.split(text, limit)
    assert "".join(parts) == text
    assert all(tokens.count(part) <= limit for part in parts)
    assert tokens.count(tokens.clip(text, limit)) <= limit


def test_counts_are_those_of_cl100k_and_special_tokens_are_text():
    assert tokens.count("tiktoken is great!") == 6
    assert tokens.count("<|endoftext|>") == 7
