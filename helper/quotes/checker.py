"""Checks the words that a model attributes to a source against the texts that were read."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

from core import clock
from core.periods import find_periods
from core.texts import Language, language_of, say
from helper.chunks import NOTES, SourceText
from helper.quotes import parser
from helper.quotes.attribution import SHORTEST, Surroundings
from helper.quotes.originals import Originals
from memory.search.terms import words


class Said(SourceText):
    """Text from the conversation. It may be quoted, but it is no proof of what a book or an entry says."""


@dataclass
class Checker:
    """An attributed quotation that is in no original loses its marks and is labelled. Text may stream in."""

    originals: Originals
    language: Language
    emit: Callable[[str], None]
    in_notes: bool = False  # the helper's: there every quotation is a source's, and no user reads a label
    confirmed: dict[str, SourceText] = field(default_factory=dict)  # the true quotations, with where each is
    labelled: list[list[str]] = field(default_factory=list)  # paragraphs, as written and as shown
    _paragraph: str = ""
    _shown: int = 0  # characters of it
    _previous: str = ""  # the paragraph before, which may introduce a quotation
    _true_language: Language | None = None  # of the last quotation, if it was true

    def feed(self, piece: str) -> None:
        """From a quotation's first mark, its paragraph is held back until it is whole."""
        start = max(0, len(self._paragraph) - 2)  # earlier blank lines are known not to end it
        self._paragraph += piece
        while end := parser.paragraph_end(self._paragraph, start):
            self._finish(end)
            start = 0
        opening = parser.OPENING.search(self._paragraph, self._shown)
        # An indent may turn out to begin a block.
        if safe := self._paragraph[self._shown : opening.start() if opening else None].rstrip():
            self._shown += len(safe)
            self.emit(safe)

    def flush(self) -> None:
        self._finish(len(self._paragraph))

    def _finish(self, end: int) -> None:
        written = self._paragraph[:end]
        if (shown := self._check(written)) != written:
            self.labelled.append([written.strip(), shown.strip()])
        if unshown := shown[self._shown :]:
            self.emit(unshown)
        self._paragraph, self._shown = self._paragraph[end:], 0

    def _check(self, paragraph: str) -> str:
        matches = [*parser.quotations(paragraph)]
        holders = [self.originals.holding(parser.inside(match)) for match in matches]
        # A translation stands next to its original, which is in the other language.
        true = [
            language_of(parser.inside(m)) if held else None for m, held in zip(matches, holders, strict=True)
        ]
        true = [self._true_language, *true, None]
        result, before, end, attributed = "", "", 0, False
        for number, (match, held) in enumerate(zip(matches, holders, strict=True)):
            text, following = parser.inside(match), matches[number + 1 : number + 2]
            opening = paragraph[match.start() : match.start("block")] if match["block"] else ""
            result += paragraph[end : match.start()]
            before += paragraph[end : match.start()] + opening
            after = paragraph[match.end() : following[0].start() if following else None]
            around = Surroundings.of(self._previous + before, after, not following)
            attributed = around.attributes(text, self.originals.names) or (attributed and around.continues)
            is_translation = {true[number], true[number + 2]} - {None, language_of(text)}
            bare = opening.lstrip(" \t>") + re.sub('[«»“”„"]', "", text)
            if held:
                # A source's own words need no cue, unless they may be a title.
                attributed |= (
                    text[:1].islower() and len(words(text)) >= SHORTEST and not isinstance(held[0], Said)
                )
                result += match[0] + self._confirm(text, held, around, attributed)
            elif self.in_notes:
                result += bare
            elif attributed and not (is_translation and language_of(text) == self.language):
                result += f"{bare} {say('quote_false', self.language)}"
            else:
                result += match[0]
            before, end = before + "«»", match.end()
        self._previous, self._true_language = before + paragraph[end:], true[-2] if matches else None
        return result + paragraph[end:]

    def _confirm(self, text: str, held: list[SourceText], around: Surroundings, attributed: bool) -> str:
        """Record a true quotation. Returns the correction to its source or date, if it needs one."""
        read = [original for original in held if not isinstance(original, Said)]
        if len(words(text)) < SHORTEST and not attributed:
            return ""
        if not read:
            is_passed_off = attributed and around.names_a_text(self.originals.names)
            return f" {say('quote_from_chat', self.language)}" if is_passed_off else ""
        self.confirmed[text] = read[0]
        days = [original.day for original in read if original.day]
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
    quoted = (match for text in retold for match in parser.quotations(text))
    return originals + [SourceText("", parser.inside(match)) for match in quoted]
