"""Checks the words that a model attributes to a source against the texts that were read."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

from core import clock
from core.periods import find_periods
from core.texts import Language, language_of, say
from helper.chunks import NOTES, SourceText
from helper.quotes import marker, parser
from helper.quotes.attribution import SHORTEST, Surroundings
from helper.quotes.originals import Originals
from memory.search.terms import words

_GAP = re.compile(r"\n\n(?=[^—–\n])")  # a dash begins the source of what is above it
_FENCE = re.compile(r"^[ \t]*```", re.MULTILINE)
_ANY_OPENING = re.compile(f"{parser.OPENING}|{marker.BEGINNING.pattern}", re.IGNORECASE | re.MULTILINE)
_LONGEST_QUOTATION, _REACH = 3000, 400  # characters
_MOST_DAYS = 30


class Said(SourceText):
    """Text from the conversation. It may be quoted, but it is no proof of what a book or an entry says."""


@dataclass
class Checker:
    """An attributed quotation that is in no original loses its marks and is labelled. Text may stream in."""

    originals: Originals | None  # with none, the marker is only turned into quotation marks
    language: Language
    emit: Callable[[str], None]
    in_notes: bool = False  # the helper's: there every quotation is a source's, and no user reads a label
    confirmed: dict[str, SourceText] = field(default_factory=dict)  # the true quotations, with where each is
    labelled: list[list[str]] = field(default_factory=list)  # paragraphs, as written and as shown
    _written: str = ""  # the finished paragraphs
    _paragraph: str = ""
    _shown: int = 0  # characters of it
    _scanned: int = 0  # characters of it, for fences
    _held: int = 0  # where in it the first mark was last seen
    _in_code: bool = False
    _before: str = ""  # the latest text, which may introduce a quotation; those in it are blanked to «»
    _true_language: Language | None = None  # of the last quotation, if it was true

    @property
    def written(self) -> str:
        """All the text so far, with neither markers nor labels."""
        return self._written + marker.unmarked(self._paragraph, self.language)

    def feed(self, piece: str) -> None:
        """From a quotation's first mark, its paragraph is held back until it is whole."""
        start = max(0, len(self._paragraph) - 2)  # earlier blank lines are known not to end it
        self._paragraph += piece
        while gap := _GAP.search(self._paragraph, start):
            start = gap.end()
            self._in_code ^= len(_FENCE.findall(self._paragraph, self._scanned, start)) % 2 == 1
            self._scanned = start
            waits = start < _LONGEST_QUOTATION and parser.is_unfinished(self._paragraph[: gap.start()])
            if not (waits or self._in_code):
                self._finish(start)
                start = 0
        if self.originals and piece.isspace():  # it is not shown yet, and a long run is not searched again
            return
        marks = _ANY_OPENING if self.originals else marker.BEGINNING
        opening = marks.search(self._paragraph, max(self._shown, self._held))
        if opening and opening.start() == self._held:
            return
        self._held = opening.start() if opening else 0
        safe = self._paragraph[self._shown : opening.start() if opening else None]
        if safe := safe.rstrip() if self.originals else safe:  # an indent may turn out to begin a block
            self._shown += len(safe)
            self.emit(safe)

    def flush(self) -> None:
        self._finish(len(self._paragraph))

    def _finish(self, end: int) -> None:
        paragraph = self._paragraph[:end]
        written = marker.unmarked(paragraph, self.language)
        shown = self._check(paragraph, self.originals) if self.originals else written
        if shown != written:
            self.labelled.append([written.strip(), shown.strip()])
        if unshown := shown[self._shown :]:
            self.emit(unshown)
        self._written, self._held = self._written + written, 0
        self._paragraph, self._shown, self._scanned, self._in_code = self._paragraph[end:], 0, 0, False

    def _check(self, paragraph: str, originals: Originals) -> str:
        found = parser.quotations(paragraph, self.language)
        holders = [originals.holding(quotation.text) for quotation in found]
        # A translation stands next to its original, which is in the other language.
        true = [language_of(each.text) if held else None for each, held in zip(found, holders, strict=True)]
        true = [self._true_language, *true, None]
        result, end, attributed = [], 0, False
        for number, (quotation, held) in enumerate(zip(found, holders, strict=True)):
            text, following = quotation.text, found[number + 1 : number + 2]
            result.append(paragraph[end : quotation.start])
            before = (self._before + result[-1] + quotation.opening)[-_REACH:]
            self._before, end = before + "«»", quotation.end
            if not words(text):
                result.append(quotation.written)
                continue
            after = paragraph[end : following[0].start if following else None][:_REACH]
            around = Surroundings.of(before, after, not following, originals.names)
            attributed = quotation.is_marked or around.attributes(text) or (attributed and around.continues)
            is_translation = {true[number], true[number + 2]} - {None, language_of(text)}
            bare = quotation.opening.lstrip(" \t>") + re.sub('[«»“”„"]', "", text)
            if held:
                # A source's own words need no cue, unless they may be a title.
                attributed |= (
                    text[:1].islower() and len(words(text)) >= SHORTEST and not isinstance(held[0], Said)
                )
                result.append(quotation.written + self._confirm(text, held, around, attributed))
            elif self.in_notes:
                result.append(bare)
            elif attributed and not (is_translation and language_of(text) == self.language):
                result.append(f"{bare} {say('quote_false', self.language)}")
            else:
                result.append(quotation.written)
        self._before, self._true_language = self._before + paragraph[end:], true[-2] if found else None
        self._before = self._before[-_REACH:]
        return "".join(result) + paragraph[end:]

    def _confirm(self, text: str, held: list[SourceText], around: Surroundings, attributed: bool) -> str:
        """Record a true quotation. Returns the correction to its source or date, if it needs one."""
        read = [original for original in held if not isinstance(original, Said)]
        if len(words(text)) < SHORTEST and not attributed:
            return ""
        if not read:
            is_passed_off = attributed and around.names_a_text
            return f" {say('quote_from_chat', self.language)}" if is_passed_off else ""
        days = [original.day for original in read if original.day]
        # Words that are in several entries are from the one whose day the answer names.
        named = (each for each in read[:_MOST_DAYS] if not (each.day and around.misdates([each.day])))
        self.confirmed[text] = next(named, read[0]) if len(days) > 1 else read[0]
        if days and (attributed or self.in_notes) and around.misdates(days):
            return f" {say('quote_misdated', self.language, day=days[0])}"
        return ""


def checked(notes: str, originals: Originals, language: Language) -> str:
    """The helper's notes, in which only a source's exact words keep their quotation marks."""
    pieces: list[str] = []
    checker = Checker(originals, language, pieces.append, in_notes=True)
    checker.feed(notes)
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
    return originals + [
        SourceText("", each.text) for text in retold for each in parser.quotations(text, "en")
    ]
