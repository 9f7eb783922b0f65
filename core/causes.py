"""Why something failed, in words that are safe to keep: none of them is a user's, a model's or a server's."""

import asyncio
import re
from typing import get_args

from core.errors import Problem
from core.texts import Language

Cause = dict[str, str]  # a sentence in each language
_FROM_CODE = ("vendor", "model", "setting", "error")  # any other text may quote the conversation
_EMPTY_QUOTATION = re.compile(r"(?:\. [\w ]{1,30})?: …(?=\.$)")


class _Omitted:
    def __format__(self, spec: str) -> str:
        return "…"


def cause_of(error: BaseException) -> Cause:
    """Worded for the user whose work failed, so a guest's holds nothing about the server."""
    if isinstance(error, Problem):
        problem = _without_texts(error)
    elif isinstance(error, asyncio.CancelledError):
        problem = Problem("cause_broken_off")
    else:
        problem = Problem("unexpected", error=type(error).__name__)
    return {language: _EMPTY_QUOTATION.sub("", problem.say(language)) for language in get_args(Language)}


def _without_texts(problem: Problem) -> Problem:
    def kept(name: str, value: object) -> object:
        if isinstance(value, Problem):
            return _without_texts(value)
        return value if isinstance(value, int | float) or name in _FROM_CODE else _Omitted()

    return Problem(problem.key, **{name: kept(name, value) for name, value in problem.values.items()})
