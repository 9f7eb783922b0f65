"""A title and an author for a book whose metadata has none: from the file name and the title page."""

import re
from dataclasses import replace
from difflib import get_close_matches
from itertools import groupby, pairwise

from tools.library.document import Document
from tools.library.formats.cleaning import tidy, to_ascii
from tools.library.formats.headings import heading_in

OPENING_LINES = 14
LONGEST_LINE = 80
_WORD = r"[A-ZÀ-ÞА-ЯЁ][^\W\d_]+(?:[-'’][^\W\d_]+)?"
_INITIALS = r"(?:[A-ZА-ЯЁ]\. ?){1,3}"
_RUSSIAN = r"[А-ЯЁ][а-яё]+(?:-[А-ЯЁ][а-яё]+)?"
# Russian titles are not written in title case, so capitals alone mark a name there. In English they do not.
PERSON = re.compile(
    rf"(?:{_WORD} )?{_INITIALS}{_WORD}|{_WORD},? {_INITIALS}|{_RUSSIAN}(?: {_RUSSIAN}){{1,2}}"
)
BYLINE = re.compile(
    rf"(?i:(?:by|автор:?) (?:(?:prof|dr|rev)\. )*)((?:{_WORD} |{_INITIALS}){{1,3}}{_WORD})\.?"
)
OTHER_CREDIT = re.compile(
    r"(translat|edit|illustrat|introduc|foreword|preface|publish|print)\w{0,20}$", re.IGNORECASE
)
SMALL_WORD = re.compile(r"(?<=\w['’])S\b| (?:An?|And|The|Of|In|On|To|For)(?= )")
VOLUME = re.compile(r"(том|часть|книга|vol|volume|part|book)\b", re.IGNORECASE)


def named(book: Document, file_stem: str) -> Document:
    """Fills in a missing title or author from the file name, in the title page's spelling if they agree."""
    name = tidy(file_stem.replace("_", " ")) or file_stem
    lines = _opening(book)
    # A name that makes up the whole file name is the title: «Анна Каренина».
    people = (s for s in lines[:3] if PERSON.fullmatch(s) and 0 < _agreement(s, name) < len(_words(name)))
    author = _byline(lines) or next(people, "")
    filed_author, filed_title = _split(name, book.author or author)
    title = book.title or (filed_title if filed_author else "")
    if not title and (printed := _printed_title(lines, name, author)):
        title = in_title_case(printed, " ".join(section.text for section in book.sections[:20]))
    return replace(book, title=title or name, author=book.author or filed_author or author)


def _split(name: str, known_author: str) -> tuple[str, str]:
    """`Author - Title` or `Title - Author`, if it is plain which is which."""
    halves = re.split(r" [-–—] ", name, maxsplit=1)
    if len(halves) == 2 and not VOLUME.match(halves[1]):
        is_author = [_agreement(known_author, half) >= max(len(_words(half)), 1) for half in halves]
        if not any(is_author):
            is_author = [bool(PERSON.fullmatch(half)) for half in halves]
        if sum(is_author) == 1:
            return halves[is_author.index(True)], halves[is_author.index(False)]
    return "", name


def _opening(book: Document) -> list[str]:
    """The first lines, with a title that is set in several lines of capitals as one."""
    text = "\n\n".join(section.text[:2000] for section in book.sections[:3])
    text = re.sub(r"^(by)\n+", r"\1 ", text, flags=re.IGNORECASE | re.MULTILINE)
    lines = []
    for capitals, run in groupby(text.split("\n"), key=lambda s: s.isupper() and not BYLINE.fullmatch(s)):
        group = list(filter(None, run))
        lines += [" ".join(group)] if capitals else group
    return [line for line in lines[:OPENING_LINES] if len(line) <= LONGEST_LINE]


def _printed_title(lines: list[str], name: str, author: str) -> str:
    """The line of a title page that has the words of the file name, the author's aside."""
    above_author = next((above for above, line in pairwise(lines) if BYLINE.fullmatch(line)), "")
    lines = [s for s in lines if not (author and author.casefold() in s.casefold()) and not heading_in(s)]
    lines = [s for s in lines if s[0].isupper() and s[-1] not in ".,;:" and not BYLINE.fullmatch(s)]
    best = max(lines, key=lambda line: _agreement(line, name), default="")
    # One word in common is chance, unless the line looks like a title or the author is in the name too.
    shared = _agreement(best, name)
    complete = shared + _agreement(author, name) >= len(_words(name))
    is_title = shared and (
        complete or ((best.isupper() or best == above_author) and (shared > 1 or _agreement(author, name)))
    )
    # The name of one volume or issue says more than the title page that they all share.
    return best if is_title and set(re.findall(r"\b\d+", name)) <= set(re.findall(r"\d+", best)) else ""


def _words(text: str) -> list[str]:
    return [word for word in re.findall(r"\w+", to_ascii(text)) if len(word) > 3 and word.isalpha()]


def _agreement(line: str, name: str) -> int:
    """How many words of the name are in the line, however they were transliterated."""
    printed = _words(line)
    return sum(bool(get_close_matches(word, printed, 1, 0.8)) for word in set(_words(name)))


def in_title_case(line: str, text: str) -> str:
    """A title that is set in capitals, as one would write it. The book's `text` tells its Russian names."""
    if not line.isupper():
        return line
    if not re.search("[А-Я]", line):
        return SMALL_WORD.sub(lambda word: word[0].lower(), line.title())
    names = set(re.findall(r"(?<=[а-я,] )[А-ЯЁ][а-яё]+", text))
    return (
        line[0] + re.sub(r"\w+", lambda w: w[0].title() if w[0].title() in names else w[0].lower(), line)[1:]
    )


def _byline(lines: list[str]) -> str:
    """Only the first "by" on a title page can be the author's."""
    for above, line in pairwise(["", *lines]):
        if line.lower().startswith(("by ", "автор")):
            by = BYLINE.fullmatch(line)
            if by and not OTHER_CREDIT.search(above):
                return by[1].title() if by[1].isupper() else by[1]
            break
    return ""
