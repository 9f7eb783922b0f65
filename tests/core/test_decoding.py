import pytest
from hypothesis import given, seed
from hypothesis import strategies as st

from core.decoding import decode

RUSSIAN = [
    "Привет",
    "да",
    "сны",
    "ДНЕВНИК",
    "Я дома",
    "Ёлка, ёж",
    "дата;текст\r\n01.03.2026;Спал плохо\r\n",
    "date,text\n2026-03-01,кофе\n",
    "Купил iPhone и MacBook, всё хорошо",
    "У лукоморья дуб зелёный. " * 500,
    "An English preface. " * 20_000 + "И русский конец.",
]
WESTERN = [
    "café",
    "It’s “fine” — really…",
    "£5 for a naïve résumé",
    "Grüße aus Köln",
    "20°C",
    "déjà vu à Nice",
]


@pytest.mark.parametrize("text", RUSSIAN, ids=lambda text: text[:12])
@pytest.mark.parametrize(
    "encoding",
    ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1251", "koi8-r", "cp866"],
)
def test_russian(text, encoding):
    assert decode(text.encode(encoding)) == text


@pytest.mark.parametrize("text", WESTERN)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "cp1252"])
def test_western(text, encoding):
    assert decode(text.encode(encoding)) == text


def test_russian_typography():
    text = "«Палата № 6» — повесть…"
    assert decode(text.encode("cp1251")) == text


def test_utf8_cut_in_the_middle_of_a_letter_stays_utf8():
    assert decode("Спал хорошо".encode()[:-1]) == "Спал хорош\ufffd"


def test_empty_file():
    assert decode(b"") == ""


@seed(1)
@given(st.binary())
def test_any_bytes_give_text(data):
    assert isinstance(decode(data), str)
