"""Splits a text into the sentences that /forget takes or leaves."""

import re

_CANDIDATE = re.compile(r"[.!?…][\"'”»)]?\s+|\n\s*|(?<=[a-zа-яё\d]{2})[.!?…](?=[A-ZА-ЯЁ](?![A-ZА-ЯЁ]))")
_BEFORE_A_NAME = re.compile(
    r"\b(?:(?i:dr|mr|ms|mrs|prof|vs|i\.e|e\.g|ул|проф|т\. ?[ек]|напр)|St|[A-HJ-ZА-Ю])\Z"
)
_ABBREVIATION = re.compile(
    r"\b(?:approx|etc|incl|excl|ca|cf|dept|apt|tel|min|max|[ap]\.m|[гдкрсптч]|гг|руб|коп|тыс|млн|кв|стр|см|тел|др|им)\Z",
    re.IGNORECASE,
)
_ADDRESS = re.compile(r"\S*[@/]")
# The rest of a wrapped sentence. Lines that never come to a full stop are a list.
_WRAPPED_REST = re.compile(r"(?!\w+:)[^\W\d_](?:[^\n.!?…]|\n(?![ \t\r]*\n)){0,600}[.!?…]")
_FULL_LINE = 60  # characters
_LOOK_BACK = 120


def sentences(text: str) -> list[str]:
    """Each with the space that follows it, so that together they are the text."""
    ends = [found.end() for found in _CANDIDATE.finditer(text) if _is_end(text, found)]
    return [text[start:end] for start, end in zip([0, *ends], [*ends, len(text)], strict=True) if start < end]


def _is_end(text: str, found: re.Match[str]) -> bool:
    mark, following = found[0], text[found.end() : found.end() + _LOOK_BACK]
    line = text[max(0, found.start() - _LOOK_BACK) : found.start()].rpartition("\n")[2].strip()
    if mark.count("\n") > 1:
        return True
    if mark[0] == "\n":
        runs_on = following[:1].islower() or line.endswith(",") or len(line) >= _FULL_LINE
        is_prose = len(line.split()) > 2 and not line.startswith("#") and not line.endswith(("]", ":"))
        return not (runs_on and is_prose and _WRAPPED_REST.match(text, found.end()))
    if len(mark) == 1 and _ADDRESS.match(line.rpartition(" ")[2] + following):
        return False
    if mark[0] != "." or ("\n" in mark and not following[:1].isalnum()):
        return True
    tail = line[-8:]
    return not (_BEFORE_A_NAME.search(tail) or (_ABBREVIATION.search(tail) and not following[:1].isupper()))
