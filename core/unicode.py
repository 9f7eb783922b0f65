"""Unicode normal forms in linear time."""

import re
import unicodedata
from itertools import pairwise
from typing import Literal

# Combining marks are among these. The two kana signs count as letters, but normalise to marks.
_LONG_RUN = re.compile(r"(?:[^\w\x00-\x7f]|[\uff9e\uff9f]){64}")


def normalize(form: Literal["NFC", "NFKC", "NFKD"], text: str) -> str:
    """unicodedata takes quadratic time to sort a run of combining marks, so a long one is done in parts."""
    if len(text) < 64 or text.isascii():
        return unicodedata.normalize(form, text)
    cuts = [0, *(run.end() for run in _LONG_RUN.finditer(text)), len(text)]
    return "".join(unicodedata.normalize(form, text[start:end]) for start, end in pairwise(cuts))
