"""Finds books and chapters by their names as people say them: in part, declined, or in the other alphabet."""

import re
from collections.abc import Callable, Sequence
from difflib import SequenceMatcher
from functools import lru_cache
from pathlib import PurePosixPath
from typing import TypeVar

from core.errors import Problem
from memory.search.terms import stem, stems, words
from tools.library.catalogue import Book, Chapter
from tools.library.formats.cleaning import to_ascii

T = TypeVar("T")
_ALIKE = 0.8
_TIE = 0.02
# Spellings that Russian and English give to one sound.
_SOUNDS = (
    ("dzh|^y(?=[aeou])", "j"),
    ("kh", "h"),
    ("ck|q|c(?![eih])", "k"),
    ("ph", "f"),
    ("th", "t"),
    ("w", "v"),
    ("x", "ks"),
    ("z(?!h)", "s"),
    ("y", "i"),
    (r"(.)\1", r"\1"),
)
_ROMAN = re.compile("(?=.)c{0,3}(xc|xl|l?x{0,3})(ix|iv|v?i{0,3})")
_NUMBERS = {
    stem(word): number
    for series in (
        "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
        "seventeen eighteen nineteen twenty",
        "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth",
        "первая вторая третья четвертая пятая шестая седьмая восьмая девятая десятая одиннадцатая "
        "двенадцатая тринадцатая четырнадцатая пятнадцатая шестнадцатая семнадцатая восемнадцатая "
        "девятнадцатая двадцатая",
    )
    for number, word in enumerate(series.split(), 1)
}
_CHAPTER = {stem("chapter"), stem("глава")}
_GENERIC = _CHAPTER | {stem(word) for word in ("book", "книга", "folder", "папка")}


def select(books: Sequence[Book], book: str = "", author: str = "", folder: str = "") -> list[Book]:
    """The readable books that match every name that is given. A name that matches nothing is a Problem."""
    originals = {b.id: b for b in books if b.title}
    # A copy stands for its original, which may be in another subfolder.
    files = [(b.path, originals[key]) for b in books if (key := b.copy_of or b.id) in originals]
    if folder.strip(" /."):
        files = _best(folder, files, lambda file: str(PurePosixPath(file[0]).parent))
        if not files:
            raise Problem("books_no_such_folder", name=folder[:100])
    if author.strip():
        # Without an author of its own, a book may still have one in its title or path.
        by_author = _best(author, files, lambda file: file[1].author or f"{file[1].title} {file[0]}")
        if not (files := by_author or _best(author, files, lambda file: file[0])):
            raise Problem("books_no_such_author", name=author[:100])
    if book.strip():
        files = (
            [file for file in files if file[0] == book.strip()]
            or [file for file in files if words(file[1].title) == words(book)]
            or _best(book, files, lambda file: f"{file[1].name} {file[0]}")
        )
        if not files:
            raise Problem("books_no_such_book", name=book[:100])
    return list({found.id: found for _, found in files}.values())


def find_chapters(chapters: Sequence[Chapter], name: str) -> list[Chapter]:
    """Those that the name may mean: `#3` by position, `5` or `V` by number, else by title.
    A part is returned as one chapter that spans its own."""
    if position := re.fullmatch(r"\s*#(\d{1,6})\s*", name):
        return list(chapters[int(position[1]) - 1 :][:1]) if int(position[1]) else []
    spans: list[Chapter] = []
    latest: dict[str, int] = {}
    for chapter in chapters:
        path = chapter.title.split(" › ")
        for title in (" › ".join(path[:depth]) for depth in range(1, len(path) + 1)):
            if title in latest and (span := spans[latest[title]]).last + 1 == chapter.first:
                spans[latest[title]] = Chapter(title, span.first, chapter.last)
            else:
                latest[title] = len(spans)
                spans.append(Chapter(title, chapter.first, chapter.last))

    def own(span: Chapter) -> str:
        return span.title.rpartition(" › ")[2]

    wanted = _terms(name)
    numbers = list(filter(str.isdigit, wanted))
    spans = [span for span in spans if _in_order(numbers, _terms(span.title))]
    found = [s for s in spans if wanted != numbers and wanted in (_terms(s.title), _terms(own(s)))]
    found = found or _best(name, spans, own) or _best(name, spans, lambda span: span.title)
    if wanted == numbers:  # "2" is the second chapter, sooner than the second part or section
        found = [span for span in found if {*map(stem, words(own(span)))} & _CHAPTER] or found
    return [s for s in found if not any(s.title.startswith(f"{other.title} › ") for other in found)]


def _in_order(wanted: list[str], terms: list[str]) -> bool:
    rest = iter(terms)
    return all(term in rest for term in wanted)


def _best(name: str, choices: Sequence[T], text_of: Callable[[T], str]) -> list[T]:
    """Every word of the name must be there, more or less. The closest choices win."""
    wanted = _terms(name)
    scores = []
    for choice in choices:
        terms = _terms(text_of(choice))
        each = [max((_likeness(word, term) for term in terms), default=0) for word in wanted]
        scores.append(sum(each) / len(each) if each and min(each) >= _ALIKE else 0)
    threshold = max(_ALIKE, max(scores, default=0)) - _TIE
    return [choice for choice, score in zip(choices, scores, strict=True) if score >= threshold]


def _terms(text: str) -> list[str]:
    """The words that tell names apart, with numbers as digits."""
    found = [_number(word) or word for word in words(text)]
    distinctive = [w for w in found if w.isdigit() or (len(w) > 1 and stems(w) and stem(w) not in _GENERIC)]
    return distinctive or found


def _number(word: str) -> str:
    if digits := re.fullmatch(r"(?>0*([0-9]+))(?:st|nd|rd|th)?", word):
        return digits[1]
    if _ROMAN.fullmatch(roman := word.replace("х", "x")):  # Russian books type it with a Cyrillic letter
        values = [{"i": 1, "v": 5, "x": 10, "l": 50, "c": 100}[letter] for letter in roman]
        return str(sum(-v if v < after else v for v, after in zip(values, [*values[1:], 0], strict=True)))
    return str(_NUMBERS.get(stem(word), ""))


@lru_cache(maxsize=10_000)
def _likeness(wanted: str, word: str) -> float:
    if stem(wanted) == stem(word):
        return 1
    if wanted.isdigit() or word.isdigit():
        return 0
    pairs = [(_sound(a), _sound(b)) for a in {wanted, stem(wanted)} for b in {word, stem(word)}]
    likeness = max(SequenceMatcher(None, a, b).ratio() if a and b else 0 for a, b in pairs)
    if wanted.isascii() != word.isascii():  # vowels change most on the way: James, «Джеймс»
        bare = [[re.sub("[aeiou]", "", sound) for sound in pair] for pair in pairs]
        likeness = max(likeness, _ALIKE * any(a == b and len(a) >= 3 for a, b in bare))
    return max(likeness, _ALIKE * (len(wanted) >= 4 and word.startswith(wanted)))


@lru_cache(maxsize=10_000)
def _sound(word: str) -> str:
    sound = to_ascii(word)
    for spelling, plain in _SOUNDS:
        sound = re.sub(spelling, plain, sound)
    return sound
