"""Undoes the line breaks and hyphens that fitted a text to a page or a screen."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

BREAK = "\ufffe"  # a hyphen that ended a line; pdfium marks it with this character too
LINE_END_HYPHEN = re.compile(r"(?<=[^\W\d_])[-\u2010][ \t]*\n[ \t]*(?=[^\W\d_])")
BROKEN_WORD = re.compile(rf"\b(\w+){BREAK}(\w+)")
WORD = re.compile(rf"\w+(?:[-{BREAK}]\w+)*")
RUSSIAN_COMPOUND = re.compile(r"\w+-(нибудь|либо|таки)|кое-\w+|по-\w+(ски|цки|ьи)|во?-\w+(ых|их)|из-(за|под)")
ENGLISH_PREFIXES = {
    "some",
    "every",
    "with",
    "over",
    "under",
    "there",
    "where",
    "what",
    "when",
    "them",
    "your",
}
SENTENCE_END = re.compile(r"[.!?…:][\"'”’»)\]]*$")


def mark_hyphens(text: str) -> str:
    return LINE_END_HYPHEN.sub(BREAK, re.sub(r"\xad[ \t]*\n[ \t]*", "", text))


def mend_hyphens(texts: Sequence[str]) -> list[str]:
    """Tells `specu-lation` from `writing-desk` by how the same book spells words elsewhere."""
    if not any(BREAK in text for text in texts):
        return list(texts)
    words = {word.lower() for text in texts for word in WORD.findall(text)}

    # "writing-desk" speaks for "writing-desks", and «темно-синий» for «темно-синего».
    compounds = {_stem(word) for word in words if "-" in word}

    def hyphen_belongs(head: str, tail: str) -> bool | None:
        if (head + tail).lower() in words:
            return False
        compound = f"{head}-{tail}".lower()
        if compound in words or _stem(compound) in compounds or RUSSIAN_COMPOUND.fullmatch(compound):
            return True
        if tail[0].isupper() and not head.isupper():
            return True
        if head.lower() in ENGLISH_PREFIXES:
            return False
        return all(len(half) > 3 and half.lower() in words for half in (head, tail)) or None

    verdicts = {pair: hyphen_belongs(*pair) for text in texts for pair in BROKEN_WORD.findall(text)}
    # Many books never split words at all. There an unknown word keeps its hyphen.
    counts = Counter(verdicts.values())
    keep_unknown = counts[True] > 3 * (counts[False] + 1)

    def mend(found: re.Match[str]) -> str:
        verdict = verdicts[found[1], found[2]]
        return found[1] + ("-" if verdict or (verdict is None and keep_unknown) else "") + found[2]

    return [BROKEN_WORD.sub(mend, text).replace(BREAK, "-") for text in texts]


def _stem(compound: str) -> str:
    head, _, tail = compound.partition("-")
    return f"{head}-{tail[:4]}"


def full_width(lines: Sequence[str]) -> int:
    """The length of a line that reaches the right margin."""
    lengths = sorted(len(line.strip()) for line in lines if line.strip())
    return lengths[len(lengths) * 4 // 5] if lengths else 0


def unwrap(lines: Sequence[str], width: int, *, guess_paragraphs: bool) -> str:
    """Joins the lines that the margin broke. Short ones (verse, lists, titles) keep their breaks."""
    lines = [stripped for line in lines if (stripped := line.strip())]
    pieces = lines[:1]
    for line, following in pairwise(lines):
        room = width - len(line) - len(following.split()[0])
        if following.startswith("•"):
            gap = "\n"
        elif following[0].islower() and len(line) > width / 2:
            gap = " "
        elif guess_paragraphs and line.isupper() and not following.isupper():
            gap = "\n"  # below a heading
        elif guess_paragraphs and SENTENCE_END.search(line):
            gap = "\n\n" if room > width / 10 or following[0] in "—–" else " "
        else:
            gap = "\n" if room > width / 4 else " "
        if gap == " " and re.search(r"\w(--|—)$", line):
            gap = ""
        pieces += [gap, following]
    return "".join(pieces)
