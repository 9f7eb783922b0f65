"""How often a text in an old encoding is read right, for several sets of candidate encodings.

    python -m benchmarks.encodings FOLDER

FOLDER has a UTF-8 text for each language, with a sentence or a paragraph on a line: ru.txt, pl.txt and so on.
Each sample is a run of its lines, laid out as a diary. Samples of ASCII alone are left out.
"""

import argparse
import random
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from statistics import fmean

import chardet

from core.decoding import LEGACY_ENCODINGS, UNICODE_ENCODINGS, USUAL_ENCODINGS

SAVED_AS = {
    "ru": ("cp1251", "koi8-r", "cp866", "mac-cyrillic"),
    "uk": ("cp1251", "koi8-u", "mac-cyrillic"),
    "pl": ("cp1250", "iso8859-2"),
    "cs": ("cp1250", "iso8859-2"),
    "en": ("cp1252", "mac-roman"),
    **dict.fromkeys(("de", "fr", "es"), ("cp1252",)),
}
CANDIDATES = {
    "four": USUAL_ENCODINGS,
    "eight": LEGACY_ENCODINGS,
    "+mac-roman": (*LEGACY_ENCODINGS, "mac-roman"),
    "all": None,
}
LENGTHS = (12, 40, 200, 2000)  # characters
SAMPLES = 100


def samples(lines: list[str], encoding: str, length: int) -> Iterator[str]:
    chance = random.Random(length)
    lines = [line for line in lines if line.encode(encoding, "replace").decode(encoding) == line]
    for _ in range(SAMPLES * 100):
        start = chance.randrange(len(lines))
        text = "\n".join(lines[start : start + length // 10])[:length]
        if not text.isascii():
            yield f"2026-03-01\n{text}\n"


def is_read_right(text: str, encoding: str, candidates: tuple[str, ...] | None) -> bool:
    data, allowed = text.encode(encoding), candidates and (*UNICODE_ENCODINGS, *candidates)
    found = chardet.detect(data, include_encodings=allowed, compat_names=False)["encoding"]
    return data.decode(found or "utf-8", "replace") == text


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    print(f"Per cent read right at {LENGTHS} characters")
    print(" " * 16, *(f"{name:>16}" for name in CANDIDATES))
    for language, encodings in SAVED_AS.items():
        lines = (folder / f"{language}.txt").read_text("utf-8").splitlines()
        for encoding in encodings:
            groups = [list(islice(samples(lines, encoding, length), SAMPLES)) for length in LENGTHS]
            cells = (
                "/".join(
                    f"{100 * fmean(is_read_right(t, encoding, names) for t in texts):.0f}" for texts in groups
                )
                for names in CANDIDATES.values()
            )
            print(f"{language} {encoding:13}", *(f"{cell:>16}" for cell in cells), flush=True)


if __name__ == "__main__":
    main()
