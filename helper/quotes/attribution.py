"""Whether an unmarked quotation is given as the words of an entry, a book or a page. In doubt, it is not."""

import re
import tomllib
from collections.abc import Collection
from dataclasses import dataclass
from datetime import date
from functools import cache
from pathlib import Path

from core import clock
from core.periods import find_periods
from memory.search.terms import stems, words

_ADDRESS = re.compile(r"https?://[^\s)]+|\b[a-z][\w.-]{1,80}\.[a-z]{2,4}\b")
_MONTH = (
    "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|янв|фев|мар|апр|ма[йя]|июн|июл|авг|сен|окт|ноя|дек)"
)
_DAY = re.compile(rf"(?i)\d{{4}}-\d\d-\d\d|\b\d\d?(?:\w\w)? (?:of )?{_MONTH}|\b{_MONTH}\w*\.? \d\d?(?!\d)")
# Anywhere else, "12.05" is a time or a price.
_SHORT_DAY = re.compile(r"(?:^[-\s]*|[(\[])(\d\d)\.(\d\d)(?:\.\d+)?(?=[):\]]| [—–-])")
_UNTIL = re.compile(r"(?i)\b(?:before|until|by|до|перед|накануне|к)\s+(?:\w+ )?\d")
_NAME = re.compile(r"\b(?:[A-Z]\w{3,}|[А-ЯЁ]\w{2,})")
_CITATION = re.compile(r"[ \t.,]*(?:[(\[][^)\]\n]*[)\]]?|[—–|-][^,;\n]{0,15}\d[^,;\n]{0,20},)")
_SEQUEL = re.compile(r"[ \t.,]*(?:\n[\s>]*(?=[—–(]))?(?:[—–(|]|--?)[^\n;]*|(?:[^.!?;\n]|\.(?=\w))*")
_SIGNATURE = re.compile(r"\A\n[\s>]*(?=[^\W\d][^\n:]{0,60}(?:\d|\w, [^\n.!?:]{1,40})(?:\n|\Z))")
# Not the full stop of "Oct. 13", nor that of an initial.
_SENTENCE_END = re.compile(r"(?<=[^\W\d]{5})[.!?]\s(?=\w)|(?<!\b[A-ZА-ЯЁ])[.!?]\s+(?=[A-ZА-ЯЁ])|;")
SHORTEST = 3  # words


@cache
def _cue(name: str) -> re.Pattern[str]:
    pattern = re.sub(r"<(\w+)>", lambda part: _cue(part[1]).pattern, "|".join(_cues()[name].split()))
    pattern = pattern.replace("~", r"\w*").replace("_", " ")
    return re.compile(f"(?:{pattern})" if name.isupper() else rf"(?<!\w)(?:{pattern})(?!\w)", re.IGNORECASE)


@cache
def _cues() -> dict[str, str]:
    return tomllib.loads(Path(__file__).with_name("cues.toml").read_text(encoding="utf-8"))


def _has(name: str, text: str) -> bool:
    return bool(_cue(name).search(text))


@dataclass(frozen=True)
class Surroundings:
    lead: str  # the sentence so far; earlier quotations in it are blanked to «»
    sequel: str  # the source in brackets or after a dash, or the rest of the sentence
    intro: str  # the line above a list or a table
    names: Collection[str]  # of the authors, books and pages that were read

    @classmethod
    def of(cls, before: str, after: str, is_last: bool, names: Collection[str]) -> "Surroundings":
        before, after = (_ADDRESS.sub("site", re.sub(r"[*_]", "", text)) for text in (before, after))
        *above, line = before.split("\n")
        intro = next((t for t in reversed(above) if not re.match(r"\s*(?:[-•>|«]|\d+\.|$)", t)), "")
        intro = _SENTENCE_END.split(intro)[-1]
        if line.startswith(">"):
            after = _SIGNATURE.sub("— ", after)
        in_list = re.match(r"\s*(?:[-•|]|\d+\.)", line)
        if not re.search(r"[^\W\d]|\d[.-]\d|«»", line):
            line = f"{intro.rstrip(': ')}: "
        sequel = (_CITATION.match(after) or _SEQUEL.match(after) or [""])[0]
        leads_on = not is_last and sequel == after and not re.search(r"\(|^[\s>.,]*[—–][^:]*, $", after)
        return cls(_SENTENCE_END.split(line)[-1], "" if leads_on else sequel, intro if in_list else "", names)

    @property
    def continues(self) -> bool:
        """It is joined to the quotation before it, and so has the same source."""
        return _has("CONTINUES", self.lead)

    @property
    def names_a_text(self) -> bool:
        around = f"{self.intro} {self.lead} {self.sequel}"
        return _has("text", around) or not names_in(around).isdisjoint(self.names)

    def attributes(self, text: str) -> bool:
        lead, sequel = self._outline(self.lead), self._outline(self.sequel)
        clause = _cue("CLAUSE_END").split(re.sub(r"(?:«»[ ,]*)+«»", "«»", lead))[-1].lstrip()
        # In reported speech, "could" and "not" are the writer's own.
        main = report[0] if (report := _cue("REPORT").match(clause)) else clause
        if _has("unreal", main) or _has("NAMED", main) or _has("GLOSSED", sequel) or _is_title_case(text):
            return False
        if len(words(text)) < SHORTEST:
            return _has("YOU_WROTE", clause)
        if _has("CITED", sequel) or _has("INTRODUCED", clause):
            return True
        if _has("DATED", clause):  # unless the sentence goes on, as it does after the name of an event
            return text.endswith((".", "!", "?")) or not _has("GOES_ON", sequel)
        if self.intro and _has("LABEL", clause):
            return Surroundings(self.intro, "", "", self.names).attributes(text)
        may_be_title = re.fullmatch(r"(?!I\b)[A-ZА-ЯЁ][^.!?…]*", text) and not _has("WORDS_FOLLOW", clause)
        return not may_be_title and (bool(report) or _has("GOVERNED", f"{clause}«»{sequel}"))

    def _outline(self, text: str) -> str:
        """With § for each source and ¤ for each date."""
        text = _NAME.sub(lambda name: name[0] if names_in(name[0]).isdisjoint(self.names) else "§", text)
        text = _cue("day").sub(
            "¤", _cue("source").sub("§", re.sub(r"['’]s\b|[\[\]#>]|\(site\)(?= )", "", text))
        )
        return re.sub(r"([§¤])(?:[ .]+\d+\b|,? \1)+", r"\1", " ".join(text.split()))

    def misdates(self, days: list[date]) -> bool:
        own_lead = re.split(rf"«»(?:{_CITATION.pattern})?", self.lead)[-1]
        in_brackets = self.sequel if self.sequel.lstrip(" .,").startswith(("(", "[")) else ""
        verdicts = {_names_one_of(place, days) for place in (own_lead, in_brackets)} - {None}
        return True not in verdicts if verdicts else _names_one_of(self.sequel, days) is False


def names_in(text: str) -> set[str]:
    return set(stems(" ".join(_NAME.findall(text))))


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
