"""Finds quotations in a model's Markdown, by their marks."""

import re
from collections.abc import Iterator

OPENING = re.compile(r"""[«“„`]|(?<![^\W_])["‘'](?![\s,;:)])|^[ \t]*>""", re.MULTILINE)
FENCE = re.compile(r"(^[ \t]*```[^`\n]*$)", re.MULTILINE)
BLOCK = re.compile(r"(?:^[ \t]*>.*(?:\n(?=[ \t]*>))?)+", re.MULTILINE)
_INNER = r'(?<=[\s(])"(?=\w)'  # a straight mark that opens a quotation within a quotation
# Two that end together may share a closing mark. One that is never closed runs to the end of its paragraph.
_QUOTATION = re.compile(
    rf"""(?P<code>`[^`\n]+`)
    |(?P<block>{BLOCK.pattern})
    |«(?P<nested_angle>(?:[^«»]|«[^«»]*»)*+)»
    |«(?P<angle>[^»]*)»?
    |„(?P<low>[^“”"]*)[“”"]?
    |“(?P<nested_curly>(?:[^“”]|“[^“”]*”)*+)”
    |“(?P<curly>[^”"]*)[”"]?
    |(?<![^\W_])"(?![\s,;:)])(?:
        (?P<nested_straight>(?:[^"]|{_INNER}[^"]*")*+)"
        |(?P<straight>(?:[^"”]|{_INNER})*+)["”]?
    )
    |(?<![^\W_])['‘](?=[\w*…\[]|\.\.\.)(?P<single>(?:[^'’\n]|['’](?=[^\W_]))+)['’](?![^\W_])""",
    re.MULTILINE | re.VERBOSE,
)
_NEXT_MARK = re.compile(r'(?P<closing>[»”]|(?<=[^\s(*_])")|[«“„"]')
_LONGEST_CONTINUATION = 3000  # characters
_BLOCK_MARK = re.compile(r"^[ \t]*>[ \t>]*", re.MULTILINE)
_BLOCK_BREAK = re.compile(r"""\n(?:[ \t>]*\n)+|(?<=[.!?…»”")*_])[ \t]*\n(?![ \t>*_]*(?:[—–(]|--))""")
_DATED = r"(?=[^\n]{0,30}\d)"
_BLOCK_DATE = re.compile(rf"\A{_DATED}(?:[^:\n]{{1,35}}:|\*\*[^*\n]{{1,35}}\*\*)[*_]*\s")
# Mid-sentence, a dash or a bracket is more often the writer's own, unless a date follows.
_BLOCK_SOURCE = re.compile(
    rf"""(?:\n|(?<=[.!?…»”"*_])[ ]|[ ]{_DATED}|[ ](?=\([A-ZА-ЯЁ«“"*_]))[ \t]*[*_]*
    (?:(?:[—–]|--)[^\n]{{1,120}}(?<![?!])|\([^\n]{{1,120}}\)[*_.]*)[ \t]*\Z""",
    re.VERBOSE,
)
# A sentence of the writer's own, which cannot be the name of a source.
_SENTENCE = re.compile(r"\bI [a-z]|\b(?:[Яя]|[Мм]не|[Мм]еня) [а-я]|(?: [a-zа-яё]+){3}\.\)?\Z")
REMARK = re.compile(r"(?i)[\W_]*(?:note|tip|important|warning|важно|примечание|совет)[*_]*:")


def quotations(text: str) -> Iterator[re.Match[str]]:
    return (match for match in _QUOTATION.finditer(text) if not match["code"])


def inside(match: re.Match[str]) -> str:
    assert match.lastgroup
    return unmarked(match[0]) if match["block"] else match[match.lastgroup]


def unmarked(block: str) -> str:
    return _BLOCK_MARK.sub("", block)


def passages(block: str) -> list[str]:
    """One block may hold several quotations, or one and its translation."""
    return _BLOCK_BREAK.split(block)


def without_source(text: str) -> tuple[str, str]:
    """The words of a block quotation, and the date or source that is written in the same block."""
    around = []
    for pattern in (_BLOCK_DATE, _BLOCK_SOURCE):
        if (found := pattern.search(text)) and not _SENTENCE.search(found[0]):
            around.append(found[0])
            text = text[: found.start()] + text[found.end() :]
    return text, " ".join(around)


def paragraph_end(text: str, is_whole: bool) -> int | None:
    """Where the first paragraph ends, if that is known yet. A quotation may carry it over blank lines."""
    end = text.find("\n\n")
    while end >= 0:
        last = [*quotations(text[:end])][-1:]
        if not last or last[0]["block"] or last[0].end(last[0].lastgroup or 0) < end:
            return end
        mark = _NEXT_MARK.search(text, end, end + _LONGEST_CONTINUATION)
        if not mark and not is_whole and len(text) < end + _LONGEST_CONTINUATION:
            return None
        if not mark or not mark["closing"]:
            return end
        end = text.find("\n\n", mark.end())
    return None
