"""The tag in which a model puts a source's words. It is no HTML element, so that an answer may show any."""

import re

from core.texts import Language

OPEN, CLOSE = "<exact>", "</exact>"
_OPEN, _CLOSE = r"<exact(?: [^<>\n]{0,100})?>", "</exact>"
_CUT = r"<(?:/|/?ex?a?c?t?)\Z"  # where an answer ran out of tokens
# Without its closing tag, a quotation ends with its line.
MARKED = re.compile(
    rf"""(?P<mark>[«“„"])?{_OPEN}
    (?:(?P<closed>(?:(?!</?exact\b)(?s:.))*+){_CLOSE}(?(mark)(?P<stop>[.,!?…]*)[»”“"]?)
      |(?P<unclosed>(?:(?!</?exact\b|{_CUT}).)*))
    |{_CLOSE}|{_CUT}""",
    re.IGNORECASE | re.VERBOSE,
)
BEGINNING = re.compile(r"</?(?:exact\b|e?x?a?c?t?\Z)", re.IGNORECASE)  # of what may be a tag
_MARKS = {"en": "“”", "ru": "«»"}
_IN_MARKS = re.compile(r'«([^«»]*(?:«[^«»]*»[^«»]*)*)»|[“„"]([^“„”"]*)[”“"]')


def parts(match: re.Match[str], language: Language) -> tuple[str, str]:
    """The words, and the same in ordinary quotation marks. A model may have added marks of its own."""
    text = (match["closed"] or match["unclosed"] or "").strip()
    if match["mark"]:
        return text + (match["stop"] or ""), re.sub(rf"(?i){_OPEN}|{_CLOSE}", "", match[0])
    if own := _IN_MARKS.fullmatch(text):
        return own[1] or own[2] or "", text
    return text, text and text.join(_MARKS[language])


def unmarked(text: str, language: Language) -> str:
    return MARKED.sub(lambda match: parts(match, language)[1], text)
