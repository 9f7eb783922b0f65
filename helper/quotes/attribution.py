"""What the words around a quotation say about where it is from."""

import re
from dataclasses import dataclass
from datetime import date

from core import clock
from core.periods import find_periods
from core.periods.lexer import symbols_of

# Not the full stop of "Oct. 13".
_SENTENCE_END = re.compile(r"(?<=[^\W\d]{5})[.!?]\s|[.!?][*_]*\s+(?=[*_]*[A-ZА-ЯЁ])|[;\n]")
_BRACKETS = re.compile(r"[ \t*_.,]*[(\[][^)\]\n]*[)\]]?")
_DASH = re.compile(r"[ \t*_.,]*(?:[—–-]|\n[ \t*_]*[—–(])[^\n;]*")  # a hyphen on the next line begins a list
_DASHED_DATE = re.compile(r"[ \t*_]*[—–-][^,;\n]{0,15}\d[^,;\n]{0,20},")
_HEADING = re.compile(r"#+ .*|(?:[-*] |\d+\. )?\*\*[^*]+\*\*|.*:[*_]*")
# Anywhere else, "12.05" is a time or a price.
_SHORT_DATE = re.compile(r"(?:^[-*\s]*|[(\[*])(\d\d?)\.(\d\d)(?=[):*\]]| [—–-])")
_BEFORE_A_DATE = re.compile(r"(?i)\b(?:before|until|by|до|перед|накануне|к)\s+(?:\w+ )?\d")
_SAYS = re.compile(
    r"(?i)\b(?:wrote|writes?|says|said|states|puts it|(?:на|за)?писал[аи]?|пиш(?:ет|ете|ешь)|говорит|сказано)"
    r"[\s:,*_]*\Z"
)
_FIGURATIVE = re.compile(r"(?i)\b(?:says|говорит)[\s*_]*\Z")  # the body says "no"
_READER = re.compile(r"(?i)\b(?:you|your|вы|ва[мс]|ваш\w*|ты|теб[ея]|тво[ийяеёю]\w*)\b")
_NO_SOURCE = re.compile(
    r"""(?i)(?:(?:^|:\s)[\W\d_]*(?:try[ ])?(?:ask|tell|say[ ]to|remind)(?:ing)?[ ]yourself
    |\b(?:спрос|скаж|напомн)и(?:те)?[ ]себ[ея]
    |\bпопробуй(?:те)?[ ](?:спросить|сказать)[ ]себ[ея])[\s:,*_]*\Z""",
    re.VERBOSE,
)
_WORK = re.compile(
    r"(?i)\b(?:book|chapter|novel|film|(?:книг|глав)(?:а|и|е|у|ой)|(?:роман|фильм)[ае]?)[ *_]+\Z"
)
_LONGEST_TITLE = 7  # words


@dataclass(frozen=True)
class Surroundings:
    lead: str  # the sentence so far, or the line that introduces the quotation
    source: str  # in brackets after it, or within its block
    sequel: str  # what follows, unless that leads to another quotation

    @classmethod
    def of(cls, before: str, after: str, is_last: bool, source: str) -> "Surroundings":
        *above, line = before.split("\n")
        if not re.search(r"[^\W\d_]|\d\.\d|\d-", line):
            heading = next((text.strip() for text in reversed(above) if text.strip()), "")
            line = heading if _HEADING.fullmatch(heading) else ""
        brackets, dash = _BRACKETS.match(after), _DASHED_DATE.match(after) or _DASH.match(after)
        sequel = dash[0] if dash else _SENTENCE_END.split(after)[0]
        return cls(
            _SENTENCE_END.split(line.rstrip())[-1] + line[len(line.rstrip()) :],
            source or (brackets[0] if brackets else ""),
            sequel if is_last or sequel != after else "",
        )

    @property
    def names_a_speaker(self) -> bool:
        return bool(_SAYS.search(self.lead)) and not _FIGURATIVE.search(self.lead)

    @property
    def credits_another(self) -> bool:
        """The words are given as someone's other than the user's."""
        return bool(_SAYS.search(self.lead) or self.source) and not _READER.search(self.lead + self.source)

    def claims_no_source(self, text: str) -> bool:
        """A title, or something for the user to say to themselves."""
        is_title = text[:1].isupper() and len(text.split()) <= _LONGEST_TITLE and _WORK.search(self.lead)
        return bool(is_title or _NO_SOURCE.search(self.lead))

    def misdates(self, days: list[date]) -> bool:
        verdicts = {_names_one_of(place, days) for place in (self.lead, self.source)} - {None}
        return True not in verdicts if verdicts else _names_one_of(self.sequel, days) is False


def past_citation(text: str) -> str:
    """What follows a quotation, without the source that belongs to it."""
    found = _BRACKETS.match(text) or _DASHED_DATE.match(text)
    return text[found.end() :] if found else text


def _names_one_of(text: str, days: list[date]) -> bool | None:
    """None when the text names no single day. A date without a year may be in the entry's year."""
    if short := _SHORT_DATE.search(text):
        if any({day.day, day.month} == {int(short[1]), int(short[2])} for day in days):
            return True
        return False if 1 <= int(short[1]) <= 31 and 1 <= int(short[2]) <= 12 and short[1][1:] else None
    text = re.sub("[*_]", "", text)
    if _BEFORE_A_DATE.search(text) or not re.search(r"\bm\d", symbols_of(text)):
        return None
    anchors = {clock.now().date(), *(date(day.year, 12, 31) for day in days)}
    named = [period for anchor in anchors for period in find_periods(text, anchor)]
    if any(day in period for period in named for day in days):
        return True
    return False if any(period.first == period.last for period in named) else None
