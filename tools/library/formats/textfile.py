"""Loads a file that should hold text."""

import re
from collections.abc import Callable
from pathlib import Path

from core.decoding import decode
from core.errors import Problem
from tools.library.formats import limits

CONTROL = re.compile("[\x00-\x08\x0e-\x19\ufffd]")
TERMINAL_CODE = re.compile(r"\x1b\[[\d;]*m|\x00")


def load_text(path: Path, decoder: Callable[[bytes], str] = decode) -> str:
    limits.check_text(path.stat().st_size)
    text = decoder(path.read_bytes()).rstrip("\x00\x1a")
    if is_binary(text):
        raise Problem("book_not_text")
    return "\n".join(TERMINAL_CODE.sub("", text).splitlines())


def is_binary(text: str) -> bool:
    sample = text[:10_000]
    return len(CONTROL.findall(sample)) > len(sample) / 20
