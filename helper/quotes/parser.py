"""Finds quotations in a model's Markdown, by their marks."""

import re
from dataclasses import dataclass

from core.texts import Language
from helper.quotes import marker

OPENING = r"""[«“„`]|(?<![^\W_])["‘'](?![\s,;:)])|^[ \t]*>"""
# Each line of a block is judged alone, without the date before it and the source after it.
_QUOTED = re.compile(
    r"""(?P<code>^[ \t]*```(?s:.*?)^[ \t]*```|^[ \t]*```(?s:.*)|`[^`\n]+`)
    |^[ \t]*>[ \t>]*+(?:[*_]*+(?=.{0,30}\d)[^:\n]{1,35}:[*_]*[ ])?+(?![*_]*(?:[«“„"—–(]|--))
        (?P<block>(?:.|(?<=[\w,])\n>(?![ ]*[—–(\n]))+?)
        (?=(?<=[.!?…*_])[ ][*_]*[—–(].{1,100}$|[ ][—–(](?=.{0,30}\d).{1,60}$
        |$(?!(?<=[\w,])\n>(?![ ]*[—–(\n])))
    |«(?P<angle>(?:[^«»]|«[^«»]*»)*+|[^»\n]{0,500})»
    |„(?P<low>[^„“”"]*)[“”"]
    |“(?P<curly>(?:[^“”]|“[^“”]*”)*+(?=”)|[^”"\n]*)[”"]
    |(?<![^\W_])"(?![\s,;:)])(?P<straight>(?:[^"”]|(?<=[\s(])"\w[^"]*")*+)(?<=\S)["”]
    |(?<![^\W_])['‘](?=[\w*…\[]|\.\.\.)(?P<single>(?:[^'’\n]|['’](?=[^\W_])){1,1000}+)['’](?![^\W_])
    |(?:[«“„]|(?<![^\W_])"(?=\w))(?P<unclosed>.*)""",
    re.MULTILINE | re.VERBOSE,
)


@dataclass(frozen=True)
class Quotation:
    start: int
    end: int
    text: str
    written: str  # with ordinary marks
    is_marked: bool = False
    opening: str = ""  # of a block: its ">", and a date


def quotations(text: str, language: Language) -> list[Quotation]:
    found = [Quotation(*m.span(), *marker.parts(m, language), True) for m in marker.MARKED.finditer(text)]
    # What holds a marked quotation is not one itself.
    for match in _QUOTED.finditer(marker.MARKED.sub(lambda m: "\0" * len(m[0]), text)):
        if match.lastgroup and match.lastgroup != "code" and "\0" not in match[0]:
            inside = re.sub(r"\n>[ \t]*", "\n", match[match.lastgroup])
            opening = text[match.start() : match.start("block")] if match["block"] else ""
            found.append(Quotation(*match.span(), inside, match[0], opening=opening))
    return sorted(found, key=lambda quotation: quotation.start)


def is_unfinished(text: str) -> bool:
    """A quotation is still open, or is a block whose source may stand in the next paragraph."""
    return (
        text.count("«") > text.count("»")
        or sum(map(text.count, '“„”"')) % 2 == 1
        or text.count(marker.OPEN) > text.count(marker.CLOSE)
        or text.rpartition("\n")[2].startswith(">")
    )
