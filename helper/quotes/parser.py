"""Finds quotations in a model's Markdown, by their marks."""

import re
from collections.abc import Iterator

OPENING = re.compile(r"""[«“„`]|(?<![^\W_])["‘'](?![\s,;:)])|^[ \t]*>""", re.MULTILINE)
# Each line of a block is judged alone, without the date before it and the source after it.
_MARKED = re.compile(
    r"""(?P<code>^[ \t]*```(?s:.*?)^[ \t]*```|`[^`\n]+`)
    |(?P<open_code>^[ \t]*```(?s:.*))
    |^[ \t]*>[ \t>]*+(?:[*_]*+(?=.{0,30}\d)[^:\n]{1,35}:[*_]*[ ])?+(?![*_]*(?:[«“„"—–(]|--))
        (?P<block>(?:.|(?<=[\w,])\n>(?![ ]*[—–(\n]))+?)
        (?=(?<=[.!?…*_])[ ][*_]*[—–(].{1,100}$|[ ][—–(](?=.{0,30}\d).{1,60}$
        |$(?!(?<=[\w,])\n>(?![ ]*[—–(\n])))
    |«(?P<angle>(?:[^«»]|«[^«»]*»)*+|[^»\n]*)»
    |„(?P<low>[^“”"]*)[“”"]
    |“(?P<curly>(?:[^“”]|“[^“”]*”)*+(?=”)|[^”"\n]*)[”"]
    |(?<![^\W_])"(?![\s,;:)])(?P<straight>(?:[^"”]|(?<=[\s(])"\w[^"]*")*+)(?<=\S)["”]
    |(?<![^\W_])['‘](?=[\w*…\[]|\.\.\.)(?P<single>(?:[^'’\n]|['’](?=[^\W_]))+)['’](?![^\W_])
    |(?:[«“„]|(?<![^\W_])"(?=\w))(?P<unclosed>.*)""",
    re.MULTILINE | re.VERBOSE,
)
_GAP = re.compile(r"\n\n(?=[^—–\n])")  # a dash begins the source of what is above it
_LONGEST_QUOTATION = 3000  # characters


def quotations(text: str) -> Iterator[re.Match[str]]:
    return (match for match in _MARKED.finditer(text) if match.lastgroup not in ("code", "open_code"))


def inside(match: re.Match[str]) -> str:
    assert match.lastgroup
    return re.sub(r"\n>[ \t]*", "\n", match[match.lastgroup])


def paragraph_end(text: str, start: int) -> int | None:
    """Where the first paragraph ends, if that is known yet. Code or a quotation may span blank lines."""
    for gap in _GAP.finditer(text, start):
        marked = {match.lastgroup for match in _MARKED.finditer(text[: gap.start()])}
        if "open_code" not in marked and ("unclosed" not in marked or gap.start() > _LONGEST_QUOTATION):
            return gap.end()
    return None
