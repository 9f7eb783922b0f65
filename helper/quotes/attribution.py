"""Whether the words around a quotation give it as the words of an entry, a book or a page."""

import re
import tomllib
from collections.abc import Collection
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from core import clock
from core.periods import find_periods
from memory.search.terms import stem, words

_CUES = tomllib.loads(Path(__file__).with_name("cues.toml").read_text(encoding="utf-8"))
_REPORTS, _JOURNAL, _TEXT, _MENTIONS, _DENIES, _TRANSLATES = (
    re.compile(r"(?i)\b(?:{})\b".format("|".join(_CUES[kind].split()).replace("*", r"\w*").replace("_", " ")))
    for kind in ("reports", "journal", "text", "mentions", "denies", "translates")
)
_ADDRESS = re.compile(r"https?://[^\s)]+|\b[a-z][\w.-]+\.[a-z]{2,4}\b")
_MONTH = (
    "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|янв|фев|мар|апр|ма[йя]|июн|июл|авг|сен|окт|ноя|дек)"
)
_DAY = re.compile(rf"(?i)\d{{4}}-\d\d-\d\d|\b\d\d?(?:\w\w)? (?:of )?{_MONTH}|\b{_MONTH}\w*\.? \d\d?(?!\d)")
# Anywhere else, "12.05" is a time or a price.
_SHORT_DAY = re.compile(r"(?:^[-\s]*|[(\[])(\d\d)\.(\d\d)(?:\.\d+)?(?=[):\]]| [—–-])")
_UNTIL = re.compile(r"(?i)\b(?:before|until|by|до|перед|накануне|к)\s+(?:\w+ )?\d")
_YOU_DID = re.compile(r"(?i)\byou (?:\w+ )?\w+ed\b|\b(?:ты|вы) (?:\w+ )?\w+л(?:[аи]|ся|[аи]сь)?\b")
_NAME = r"[A-ZА-ЯЁ][\w.]+(?: [A-ZА-ЯЁ]\w+){0,2}"
_SIGNED = re.compile(rf"^[\s>.,]*(?:[(—–]|--) ?{_NAME}(?:[,)]|\.?$)|(?:says|говорит) {_NAME}")
_SPEAKER = re.compile(rf"{_NAME} (?:says|говорит)|\b[Уу] {_NAME}")
_CITATION = re.compile(r"[ \t.,]*(?:[(\[][^)\]\n]*[)\]]?|[—–|-][^,;\n]{0,15}\d[^,;\n]{0,20},)")
_SEQUEL = re.compile(r"[ \t.,]*(?:\n[\s>]*(?=[—–(]))?(?:[—–(|]|--?)[^\n;]*|(?:[^.!?;\n]|\.(?=\w))*")
# Not the full stop of "Oct. 13", nor that of an initial.
_SENTENCE_END = re.compile(r"(?<=[^\W\d]{5})[.!?]\s(?=\w)|(?<!\b[A-ZА-ЯЁ])[.!?]\s+(?=[A-ZА-ЯЁ])|;")
_THAT = re.compile(r"^,? (?:that|что) [^,:—]*")  # "you wrote that you could…" is still a report
_JOINER = r"(?:(?:and|then|later|also|и|а|потом|затем|ещ[её]|позже|дальше|также)\W+)"
_JOINS = re.compile(rf"(?i)(?:«»\W*|\A{_JOINER}){_JOINER}*\Z")
SHORTEST, _SENTENCE, _LONGEST_TITLE = 3, 6, 8  # words


@dataclass(frozen=True)
class Surroundings:
    lead: str  # the sentence so far; earlier quotations in it are blanked to «»
    sequel: str  # the source in brackets or after a dash, or the rest of the sentence
    intro: str  # the line above a list or a table

    @classmethod
    def of(cls, before: str, after: str, is_last: bool) -> "Surroundings":
        before, after = (_ADDRESS.sub("site", re.sub(r"[*_]", "", text)) for text in (before, after))
        *above, line = before.split("\n")
        intro = next((t for t in reversed(above) if not re.match(r"\s*(?:[-•>|«]|\d+\.|$)", t)), "")
        intro = _SENTENCE_END.split(intro)[-1]
        if not re.search(r"[^\W\d]|\d[.-]\d|«»", line):
            line = f"{intro}: "
        sequel = (_CITATION.match(after) or _SEQUEL.match(after) or [""])[0]
        leads_on = not is_last and sequel == after and not _SIGNED.match(after) and "(" not in after
        in_list = re.match(r"\s*(?:[-•|]|\d+\.)", line)
        return cls(_SENTENCE_END.split(line)[-1], "" if leads_on else sequel, intro if in_list else "")

    @property
    def continues(self) -> bool:
        """It is joined to the quotation before it, and so has the same source."""
        return bool(_JOINS.search(self.lead))

    def names_a_text(self, names: Collection[str]) -> bool:
        """`names` are those of the books and pages that were read."""
        around = f"{self.intro} {self.lead} {self.sequel}"
        return bool(_TEXT.search(around)) or not names_in(around).isdisjoint(names)

    def attributes(self, text: str, names: Collection[str]) -> bool:
        lead, sequel, size = self.lead, self.sequel, len(words(text))
        # The cue nearest to the quotation decides: "you could…" after "you wrote…" is a suggestion.
        *earlier, since_verb = _REPORTS.split(lead)
        is_reported = bool(earlier)
        since_verb = _THAT.sub("", since_verb)
        nearest = since_verb if is_reported else f"{' '.join(sequel.split()[:2])} {self.intro} {lead}"
        is_set_off = bool(re.search(r"[:—–|.-]\s*$", lead))
        denial = " ".join(earlier[-1].split()[-2:]) if is_reported else "" if is_set_off else lead
        if _MENTIONS.search(_REPORTS.sub("", nearest)) or _DENIES.search(denial) or _is_title_case(text):
            return False
        if _TRANSLATES.search(lead.rpartition("«»")[2] + ("" if sequel.endswith(": ") else sequel)):
            return False
        you_wrote = bool(re.search(r"(?i)\b(?:you wrote|(?:ты|вы) (?:на|за)?писал\w?)\W*$", lead))
        if you_wrote or size < SHORTEST:
            return you_wrote
        is_cited = bool(re.match(r"[\s>.,]*[(\[—–|-]", sequel))
        dated_before, dated_after = (
            _names_an_entry(lead) or _names_an_entry(self.intro),
            _names_an_entry(sequel),
        )
        if size <= _LONGEST_TITLE and re.fullmatch(r"(?!I\b)[A-ZА-ЯЁ][^.!?…]*", text):  # it may be a title
            if is_set_off and (is_reported or dated_before or _YOU_DID.search(lead)):
                return True
            if is_cited and (dated_after or _REPORTS.search(sequel)):
                return True
            if words(lead) and not (
                is_set_off or is_cited or (is_reported and dated_before and not since_verb.strip())
            ):
                return False
        if is_reported or _REPORTS.search(self.intro) or _REPORTS.search(" ".join(sequel.split()[:6])):
            return True
        if size == SHORTEST and not (is_set_off or is_cited):  # woven into a sentence, it may be a term
            return False
        is_signed = (size >= _SENTENCE and _SIGNED.search(sequel)) or (is_set_off and _SPEAKER.search(lead))
        is_yours = is_set_off and _YOU_DID.search(lead)
        return bool(dated_before or dated_after or self.names_a_text(names) or is_signed or is_yours)

    def misdates(self, days: list[date]) -> bool:
        own_lead = re.split(rf"«»(?:{_CITATION.pattern})?", self.lead)[-1]
        in_brackets = self.sequel if self.sequel.lstrip(" .,").startswith(("(", "[")) else ""
        verdicts = {_names_one_of(place, days) for place in (own_lead, in_brackets)} - {None}
        return True not in verdicts if verdicts else _names_one_of(self.sequel, days) is False


def names_in(text: str) -> set[str]:
    found = re.findall(r"\b(?:[A-Z]\w{3,}|[А-ЯЁ]\w{2,})", text)
    return {stem(word) for word in words(" ".join(found))}


def _names_an_entry(text: str) -> bool:
    return any(cue.search(text) for cue in (_JOURNAL, _DAY, _SHORT_DAY))


def _is_title_case(text: str) -> bool:
    long_words = re.findall(r"[^\W\d_]{5,}|\b[A-Z]\w+", text)
    return len(long_words) > 1 and all(word[0].isupper() for word in [*long_words, text.split()[-1]])


def _names_one_of(text: str, days: list[date]) -> bool | None:
    """None when the text names no single day. A date without a year may be in the entry's year."""
    if short := _SHORT_DAY.search(text):
        named_day = {int(short[1]), int(short[2])}
        return any({day.day, day.month} == named_day for day in days) if 1 <= int(short[2]) <= 12 else None
    if _UNTIL.search(text) or not _DAY.search(text):
        return None
    anchors = {clock.now().date(), *(date(day.year, 12, 31) for day in days)}
    named = [period for anchor in anchors for period in find_periods(text, anchor)]
    if any(day in period for period in named for day in days):
        return True
    return False if any(period.first == period.last for period in named) else None
