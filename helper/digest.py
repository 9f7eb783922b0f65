"""What an errand hands back to the main model. Its size is enforced here, not asked for."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from core import tokens
from core.prompts import paragraphs, tagged
from helper.chunks import SourceText
from helper.quotes.marker import CLOSE, OPEN

CHECKED = "Code checks your quotations."  # also a stored mark
_HOW_TO_QUOTE = f"{CHECKED} Put a source's words in {OPEN}{CLOSE}."
# A stored digest says what it holds, so that later turns know.
PRIVATE, OUTSIDE = "Holds private data.", "Holds outside text."
WAITING = "A call has not been made yet: the user has been shown it and asked to confirm it."
_FRAME = 20  # tokens for the tags and the headings
_REMARK_SHARE = 0.1
_SHORTEST_EXCERPT = 60


@dataclass(frozen=True)
class Digest:
    text: str
    sources: list[str]
    outside: bool  # it holds text that the user did not write
    originals: list[SourceText]  # empty when nothing was read that calls for checking quotations


@dataclass(frozen=True)
class DigestFinding:
    """A passage, an entry, a page or a whole reading: what the helper can pick by its number."""

    text: str
    sources: tuple[str, ...]


@dataclass
class DigestBuilder:
    """All that the tools of one errand have fetched. Caps are in cl100k tokens."""

    short_cap: int
    long_cap: int  # for the journal, books and long messages
    findings: list[DigestFinding] = field(default_factory=list)  # numbered from 1
    fetches: list[list[DigestFinding]] = field(
        default_factory=list
    )  # the same findings, by the call that got them
    receipts: list[str] = field(default_factory=list)  # what a tool did, which is always passed on
    remarks: list[str] = field(default_factory=list)  # by code: what was read, and what failed
    originals: list[SourceText] = field(default_factory=list)  # what quotations are checked against
    quotable: list[SourceText] = field(default_factory=list)  # may be quoted too, but asks for no check
    long: bool = False
    outside: bool = False
    private: bool = False
    waiting: bool = False  # a call is held until the user confirms it

    @property
    def cap(self) -> int:
        return self.long_cap if self.long else self.short_cap

    @property
    def room(self) -> int:
        """For material that is to be passed on whole."""
        return int(self.cap * (1 - _REMARK_SHARE)) - _FRAME

    @property
    def report_room(self) -> int:
        """For the helper's own words, when the material does not fit."""
        return self.cap // 2

    @property
    def all_originals(self) -> list[SourceText]:
        return [*self.originals, *self.quotable] if self.originals else []

    def add(self, findings: Sequence[DigestFinding]) -> None:
        new = [finding for finding in dict.fromkeys(findings) if finding not in self.findings]
        self.findings += new
        self.fetches.append(new)

    def number(self, finding: DigestFinding) -> int:
        return self.findings.index(finding) + 1

    def size(self, picked: Sequence[int] | None = None) -> int:
        return tokens.count(paragraphs(*self.receipts, *(finding.text for finding in self._chosen(picked))))

    def fits(self, picked: Sequence[int] | None = None) -> bool:
        return self.size(picked) <= self.room

    def _chosen(self, picked: Sequence[int] | None) -> list[DigestFinding]:
        return self.findings if picked is None else [self.findings[n - 1] for n in dict.fromkeys(picked)]

    def build(self, report: str = "", picked: Sequence[int] | None = None) -> Digest:
        """With the findings of these numbers, or with all."""
        room, chosen = self.cap - _FRAME, self._chosen(picked)
        # A report that stands alone may rest on any of what was read.
        read = [source for finding in self.findings for source in finding.sources]
        sources = [source for finding in chosen for source in finding.sources]
        sources += [source for source in read if source in report or (report and not chosen)]
        sources = list(dict.fromkeys(sources))
        marks = {PRIVATE: self.private, OUTSIDE: self.outside, WAITING: self.waiting}
        heading = " ".join(mark for mark, holds in marks.items() if holds)
        lines = dict.fromkeys([*([_HOW_TO_QUOTE] if self.originals else []), *self.remarks])
        remarks = tokens.clip("\n".join(lines), int(self.cap * _REMARK_SHARE) - tokens.count(heading))
        remarks = f"{heading}\n{remarks}".strip()
        room -= tokens.count(remarks)
        if self.fits(picked):
            evidence = paragraphs(*self.receipts, *(finding.text for finding in chosen))
            report = tokens.clip(report, room - tokens.count(evidence))
        else:
            listed = tokens.take([f"- {source}" for source in sources], room // 3)
            listing = "\n".join(["Sources:", *listed]) if listed else ""
            report = tokens.clip(report, self.report_room)
            room -= tokens.count(report) + tokens.count(listing) + _FRAME
            if picked is None:
                fetches = [
                    paragraphs(*(finding.text for finding in fetch)) for fetch in self.fetches if fetch
                ]
                excerpts = _excerpts([*self.receipts, *fetches], room)
            else:
                excerpts = _best_first([*self.receipts, *(finding.text for finding in chosen)], room)
            evidence = paragraphs(listing, f"Excerpts only:\n{excerpts}" if excerpts else "")
        body = tokens.clip(paragraphs(remarks, report, evidence), self.cap - _FRAME // 2)
        return Digest(
            tagged("digest", body or "Nothing was found."), sources, self.outside, self.all_originals
        )


def is_private(digest: str) -> bool:
    # A stored digest may have no marks. Quotations are checked only in the journal and in outside text.
    return PRIVATE in digest or (CHECKED in digest and OUTSIDE not in digest)


def _best_first(texts: list[str], room: int) -> str:
    """The first ones whole, and a share of what is left for each of the others."""
    whole = tokens.take(texts, room)
    start = paragraphs(*whole)
    return paragraphs(start, _excerpts(texts[len(whole) :], room - tokens.count(start) - 1))


def _excerpts(fetches: list[str], room: int) -> str:
    """An equal share for each fetch, filled with its first passages or entries."""
    kept = {}
    for left, fetch in zip(range(len(fetches), 0, -1), sorted(fetches, key=len), strict=True):
        share = room // left  # what a short one leaves goes to the longer ones
        whole = paragraphs(*tokens.take(re.split(r"\n\n(?=\[)", fetch), share))
        kept[fetch] = whole or (tokens.clip(fetch, share - 1) if share >= _SHORTEST_EXCERPT else "")
        room -= tokens.count(kept[fetch]) + 1
    return paragraphs(*(kept[fetch] for fetch in fetches))
