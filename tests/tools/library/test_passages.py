from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tools.library.document import Document, Section
from tools.library.passages import cut, joined


def passages_of(text):
    return [passage.text for passage in cut(Document("", "", [Section(text)]))]


@pytest.mark.parametrize(
    "sentence", ["Habit number {} is hard to break.", "Привычку номер {} трудно бросить."]
)
def test_whole_sentences_with_a_small_overlap(sentence):
    sentences = [sentence.format(number) for number in range(200)]
    passages = passages_of(" ".join(sentences))
    assert all(900 <= len(passage) <= 1000 for passage in passages[:-2])
    assert all(passage[0].isupper() and passage.endswith(".") for passage in passages)
    assert all(after[:30] in before[-200:] for before, after in pairwise(passages))
    assert all(any(one in passage for passage in passages) for one in sentences)


def test_passages_keep_their_place():
    sections = [Section("Fear sells. " * 200, "Fear", 3), Section("Hope buys.", "Hope", 4), Section(" ")]
    places = {(p.text[:4], p.chapter, p.page) for p in cut(Document("", "", sections))}
    assert places == {("Fear", "Fear", 3), ("Hope", "Hope", 4)}


def test_a_few_last_words_join_the_passage_before():
    text = "A long thought " + "goes on and " * 81 + "ends. Then a short one follows."
    assert passages_of(text) == [text]


@pytest.mark.parametrize("unit", ["я", "字", ",", ". ", "word ", "<|endoftext|>"])
def test_text_without_sentences_is_still_cut(unit):
    passages = passages_of(unit * 5000)
    assert max(map(len, passages)) <= 1200
    assert sum(map(len, passages)) >= len((unit * 5000).replace(" ", ""))


@settings(deadline=None, max_examples=50)
@given(st.lists(st.tuples(st.text("aЯ .,;!»\n", min_size=1, max_size=8), st.integers(1, 300)), max_size=8))
def test_passages_are_verbatim(runs):
    text = "".join(piece * count for piece, count in runs)
    assert all(passage in text and len(passage) <= 1200 for passage in passages_of(text))


@pytest.mark.parametrize("sentence", ["Habit {} is hard to break.", "Он сказал, что {} — это много, и ушёл"])
def test_passages_join_back_into_their_text(sentence):
    text = " ".join(sentence.format(number) for number in range(200))
    assert joined(passages_of(text)).split() == text.split()


def test_the_end_of_a_sentence_is_no_passage_of_its_own():
    pages = [Section(text, "I", n) for n, text in enumerate(["He went to the", "casino.", "The end."], 1)]
    passages = cut(Document("", "", pages))
    assert [(p.text, p.page) for p in passages] == [("He went to the casino.", 1), ("The end.", 3)]
