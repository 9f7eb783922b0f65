"""Checks what a model puts in quotation marks against the texts that were read."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

from core import clock
from core.periods import find_periods
from core.texts import Language, language_of, say
from helper.chunks import NOTES, SourceText
from helper.quotes import parser
from helper.quotes.attribution import Surroundings, past_citation
from helper.quotes.originals import Originals
from memory.search.terms import words

SHORTEST = 3  # words. Fewer in quotation marks are a term or a title more often than a quotation.
_DOUBLE_MARKS = '[«»“”„"]'


class Said(SourceText):
    """Text from the conversation. It may be quoted, but it is no proof of what a book or an entry says."""


@dataclass(frozen=True)
class _Quotation:
    match: re.Match[str]
    text: str
    found_in: list[SourceText]  # the originals that hold it
    source: str = ""  # as given within its block


@dataclass
class Checker:
    """A quotation that is in no original loses its marks and is labelled. Text can be fed as it streams."""

    originals: Originals
    language: Language
    emit: Callable[[str], None]
    confirmed: dict[str, SourceText] = field(default_factory=dict)  # the true quotations, with where each is
    _held: str = ""
    _shown: str = ""  # of the current paragraph
    _in_code: bool = False
    _last_language: Language | None = None  # of a true quotation in the paragraph before

    _last_line: str = ""  # of the paragraph before, which may introduce a quotation

    def feed(self, piece: str) -> None:
        """From a quotation's first mark, its paragraph is held back until it is whole."""
        self._held += piece
        self._finish_paragraphs(is_whole=False)
        opening = parser.OPENING.search(self._shown + self._held, len(self._shown))
        safe = self._held[: opening.start() - len(self._shown)] if opening else self._held
        if safe := safe.rstrip():  # a break or an indent may turn out to begin a block quotation
            self._shown, self._held = self._shown + safe, self._held[len(safe) :]
            self.emit(safe)

    def flush(self) -> None:
        self._finish_paragraphs(is_whole=True)
        rest, self._held = self._held, ""
        self._finish(self._shown + rest, "")
        self._in_code = False

    def _finish_paragraphs(self, is_whole: bool) -> None:
        while (end := parser.paragraph_end(text := self._shown + self._held, is_whole)) is not None:
            self._held = text[end + 2 :]
            self._finish(text[:end], "\n\n")

    def _finish(self, paragraph: str, ending: str) -> None:
        text = ""
        for number, piece in enumerate(parser.FENCE.split(paragraph)):
            is_fence = number % 2 == 1
            self._in_code ^= is_fence
            text += piece if is_fence or self._in_code else self._check(piece)
        if unshown := text[len(self._shown) :] + ending:
            self.emit(unshown)
        self._shown, self._last_line = "", paragraph.rpartition("\n")[2]

    def _check(self, paragraph: str) -> str:
        paragraph = parser.BLOCK.sub(self._divided, paragraph)
        found = [self._looked_up(match) for match in parser.quotations(paragraph)]
        found = [q for q in found if _is_long(q.text) or _is_credited(q.match)]
        true = [language_of(q.text) for q in found if q.found_in]
        nearby = {*true, self._last_language} - {None}
        self._last_language = true[-1] if true else None
        result, end = "", 0
        for number, quotation in enumerate(found):
            match, is_last = quotation.match, number == len(found) - 1
            before = paragraph[end : match.start()]
            after = paragraph[match.end() : None if is_last else found[number + 1].match.start()]
            lead = past_citation(before) if number else f"{self._last_line}\n{before}"
            around = Surroundings.of(lead, after, is_last, quotation.source)
            if quotation.found_in:
                shown = match[0] + self._confirm(quotation, around)
            elif not match["block"] and around.claims_no_source(quotation.text):
                shown = match[0]
            else:
                for_the_user = language_of(quotation.text) == self.language
                shown = self._unquoted(quotation, for_the_user and bool(nearby - {self.language}))
            result, end = result + before + shown, match.end()
        return result + paragraph[end:]

    def _looked_up(self, match: re.Match[str]) -> _Quotation:
        text = parser.inside(match)
        found_in = self.originals.holding(text)
        if found_in or not match["block"]:
            return _Quotation(match, text, found_in)
        bare, source = parser.without_source(text)
        found_in = self.originals.holding(bare) if _is_long(bare) else []
        return _Quotation(match, bare if found_in else text, found_in, source)

    def _divided(self, block: re.Match[str]) -> str:
        """A block that is true only in part becomes several, so that each is judged alone."""
        passages = parser.passages(block[0])
        whole, *each = (
            any(_is_long(q.text) and q.found_in for q in map(self._looked_up, parser.quotations(text)))
            for text in (block[0], *passages)
        )
        return "\n\n".join(passages) if any(each) and not whole else block[0]

    def _confirm(self, quotation: _Quotation, around: Surroundings) -> str:
        """Record a true quotation. Returns the correction to its source or date, if it needs one."""
        read = [original for original in quotation.found_in if not isinstance(original, Said)]
        if not read:
            return f" {say('quote_from_chat', self.language)}" if around.credits_another else ""
        self.confirmed[quotation.text] = read[0]
        days = [original.day for original in read if original.day]
        if days and around.misdates(days):
            return f" {say('quote_misdated', self.language, day=days[0])}"
        return ""

    def _unquoted(self, quotation: _Quotation, is_translation: bool) -> str:
        plain = parser.inside(quotation.match)
        quotes_within = any(_is_long(parser.inside(match)) for match in parser.quotations(plain))
        if quotation.match["block"] and (quotes_within or parser.REMARK.match(plain)):
            return self._check(plain)  # the model's own remark, set off as a block
        label = say("quote_translated" if is_translation else "quote_false", self.language)
        return f"{re.sub(_DOUBLE_MARKS, '', plain)} {label}"


def _is_long(text: str) -> bool:
    return len(words(text)) >= SHORTEST


def _is_credited(match: re.Match[str]) -> bool:
    """After "you wrote", even one word is a quotation."""
    before = match.string[max(0, match.start() - 40) : match.start()]
    return bool(words(parser.inside(match))) and Surroundings.of(before, "", True, "").names_a_speaker


def checked(text: str, originals: Originals, language: Language) -> str:
    pieces: list[str] = []
    checker = Checker(originals, language, pieces.append)
    checker.feed(text)
    checker.flush()
    return "".join(pieces)


def quotable_in(digest: str) -> list[SourceText]:
    """The originals that a digest holds whole, and the quotations in the rest of it, which were checked."""
    report, *blocks = re.split(r"^\[(.+)\]\n", digest, flags=re.MULTILINE)
    originals, retold = [], [report]
    for heading, text in zip(blocks[::2], blocks[1::2], strict=True):
        if heading.startswith(NOTES):
            retold.append(text)
        else:
            dated = re.match(r"\d{4}-\d\d-\d\d", heading)
            periods = find_periods(dated[0], clock.now().date()) if dated else []
            originals.append(SourceText(heading, text, periods[0].first if periods else None))
    quoted = (match for text in retold for match in parser.quotations(text))
    return originals + [SourceText("", parser.inside(match)) for match in quoted]
