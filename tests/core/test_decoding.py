"""The arguments that we give to chardet. The detector itself is not ours to test."""

import pytest
from hypothesis import given, seed
from hypothesis import strategies as st

from core.decoding import decode


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize(
    "text",
    [
        "",
        "я",
        "é",
        "😀",
        "a+b-c ~{ab~}",  # valid UTF-7 and HZ too
        '<meta charset="windows-1251">привет',
        "An English preface. " * 50_000 + "конец",
    ],
    ids=range(7),
)
def test_utf8_is_read_right(text, encoding):
    assert decode(text.encode(encoding)) == text


@seed(1)
@given(st.text(st.characters(exclude_categories=["C"]) | st.sampled_from("\n\t abcабв")))
def test_any_printable_utf8_is_read_right(text):
    assert decode(text.encode()) == text


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-32", "cp1251", "koi8-r", "cp866"])
def test_a_russian_table_in_each_documented_encoding(encoding):
    text = "дата;текст\r\n01.03.2026;Спал плохо\r\n"
    assert decode(text.encode(encoding)) == text


@pytest.mark.parametrize(
    ("text", "encodings"),
    [
        ("Ярмарка закрылась рано. Юля купила ёжика и мятный пряник.", ["cp1251", "mac-cyrillic"]),
        ("Їздили до Києва, ґанок уже пофарбовано. Ввечері співали.", ["cp1251", "koi8-u", "mac-cyrillic"]),
        ("Rano świeciło słońce, więc poszliśmy nad rzekę z mamą.", ["cp1250", "iso8859-2"]),
        ("Ráno pršelo, takže jsem četl knížku a vařil oběd.", ["cp1250", "iso8859-2"]),
        ("Après le déjeuner, nous sommes allés à la forêt.", ["cp1252"]),
        ("Mañana iré al médico. ¿Qué dirá?", ["cp1252"]),
    ],
    ids=["ru", "uk", "pl", "cs", "fr", "es"],
)
def test_a_short_entry_in_the_old_encodings_of_its_language(text, encodings):
    entry = f"2026-05-02\n{text}\n"
    assert [decode(entry.encode(encoding)) for encoding in encodings] == [entry] * len(encodings)


def test_english_from_windows():
    text = "It’s “fine” — £5 for a naïve résumé"
    assert decode(text.encode("cp1252")) == text


@seed(1)
@given(st.binary())
def test_any_bytes_give_text(data):
    assert isinstance(decode(data), str)
