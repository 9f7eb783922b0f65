"""Tells a real title or author from what a word processor or converter left in the field."""

import re

from tools.library.formats.cleaning import tidy

PLACEHOLDER = re.compile(
    r"(unknown|untitled|no title|none|null|n/a|default|title|author|(word )?document|book|index|start"
    r"|неизвест\w++|без (названия|имени)|безымянный|документ|автор)"
    r"([ -](author|title|document|автор))?[ -]*\d*",
    re.IGNORECASE,
)
FILE_NAME = re.compile(
    r"^microsoft (word|powerpoint) - |^[a-z]:\\|^urn:|^[\da-f-]{24,}$"
    r"|\.(docx?|rtf|odt|pdf|txt|html?|tex|dvi|indd|qx[dp]|p65|pmd|djvu?|fb2|epub)$",
    re.IGNORECASE,
)
LOGIN_NAME = re.compile(
    r"(admin|administrator|user|owner|pc|calibre|python-docx|(microsoft office|windows) user"
    r"|админ|администратор|владелец|пользователь( windows)?)? ?\d*",
    re.IGNORECASE,
)
WRONG_ENCODING = re.compile(r"[À-ÿ]{4}|\ufffd|\?{3}")
LONGEST = 250


def sane_title(field: str) -> str:
    title = " ".join(tidy(field).split())
    if PLACEHOLDER.fullmatch(title) or FILE_NAME.search(title) or WRONG_ENCODING.search(title):
        return ""
    return title[:LONGEST] if any(map(str.isalnum, title)) else ""


def sane_author(field: str) -> str:
    author = sane_title(field)
    return "" if LOGIN_NAME.fullmatch(author) else author
