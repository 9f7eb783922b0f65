"""The API keys, bot tokens and sign-in codes that can be told by their shape."""

import re

REMOVED = "[key removed]"
_KEYS = re.compile(
    r"(?:(?<![\w-])|(?<=%[\dA-Fa-f]{2})|(?<=/bot))"
    r"(?:(?:sk-|pplx-)(?=[\w-]*\d)(?P<body>[\w-]{24,})|\d{8,12}:AA[\w-]{33}(?![\w-]))"
    r"|(?<=/enter\?code=)[\da-f]{48}",
    re.ASCII,
)
_WORD = re.compile(r"[A-Za-z][a-z]{0,29}")
_RANDOM_RUN = 20  # characters: longer than a date or an article's number


def without_keys(text: str) -> str:
    """None of them may reach the archive or a model."""
    return _KEYS.sub(lambda found: found[0] if _is_slug(found["body"] or "") else REMOVED, text)


def _is_slug(text: str) -> bool:
    """Plain words, as in `sk-hynix-reports-record-profit-in-2026`, with few codes and no long one."""
    pieces = re.split("[-_]", text)
    others = [piece for piece in pieces if not _WORD.fullmatch(piece)]
    in_words = sum(len(piece) for piece in pieces if _WORD.fullmatch(piece))
    in_codes = sum(len(piece) for piece in others if not piece.isdigit())
    return 2 * in_words > in_codes and all(len(piece) < _RANDOM_RUN for piece in others)
