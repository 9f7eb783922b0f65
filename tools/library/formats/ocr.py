"""Reads pictures of pages with Tesseract, in Russian and English."""

import os
import re
import shutil
import subprocess
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from pathlib import Path

from core.errors import NeedsOcr, Problem
from tools.library.formats import limits, pdfium
from tools.library.formats.headings import NUMBERED
from tools.sandbox import bare_environment

LANGUAGES = ("rus", "eng")
WORKERS = min(os.cpu_count() or 1, 4)
PROBED_PAGES = 3
# Tesseract's confidence, of 100. Print scores about 90; dirt, drawings and a wrong language under 50.
LEGIBLE_PAGE, LEGIBLE_LINE, DOUBTFUL_WORD = 65, 50, 30
LATIN_TWINS, CYRILLIC_TWINS = "aceopxyrABCEHKMOPTX", "асеорхугАВСЕНКМОРТХ"
MEANT_IN_LATIN = re.compile(r"\W*(?:[A-Z]{2,}|X)(?:-.*|\W*)|\D*+\d.*")
SPECK = re.compile(r"[_|~©®¥‘`'^.,°*]+|<<|>>")
MISREAD_NUMERAL = re.compile(r"^((?:CHAPTER|PART) (?!XL)[XVI]*)L$")  # `I.` runs together into `L`
STRAY_DASH = re.compile(r"(?<!\S)-(?=[a-zA-Z])|^- (?=[a-z])|(?<=-) -$")


@dataclass(frozen=True)
class OcrResult:
    lines: list[str]
    confidence: float | None  # None for a page with next to no letters

    @property
    def illegible(self) -> bool:
        return self.confidence is not None and self.confidence < LEGIBLE_PAGE


def installed_languages() -> list[str]:
    """Those of LANGUAGES that Tesseract has, and `osd` if it can turn a page upright. Empty without it."""
    if not shutil.which("tesseract"):
        return []
    listed = _tesseract("--list-langs").split()
    return [name for name in (*LANGUAGES, "osd") if name in listed] if set(LANGUAGES) & set(listed) else []


def read_pages(
    path: Path, indexes: Sequence[int], installed: list[str], progress: Callable[[int, int], None]
) -> dict[int, OcrResult]:
    if len(indexes) > limits.OCR_PAGES:
        raise Problem("book_too_many_scans", limit=limits.OCR_PAGES)
    both = "+".join(name for name in LANGUAGES if name in installed)
    pages: dict[int, OcrResult] = {}

    def read(languages: str, index: int) -> OcrResult:
        picture = pdfium.picture(path, index)
        page = _recognise(picture, languages)
        if page.illegible and (languages != both or "osd" in installed):
            again = _recognise(picture, both, turn="osd" in installed)
            return again if (again.confidence or 0) > (page.confidence or 0) else page
        return page

    probed = list(indexes[len(indexes) // 2 :][:PROBED_PAGES])
    progress(0, len(indexes))
    with ThreadPoolExecutor(WORKERS) as pool:
        for index, page in zip(probed, pool.map(partial(read, both), probed), strict=True):
            pages[index] = page
            progress(0, len(indexes))
        # English alone is twice as fast, and puts no Cyrillic letters into English words.
        sample = " ".join(line for page in pages.values() for line in page.lines)
        english = "eng" in installed and _letters("a-z", sample) > 20 * _letters("а-я", sample)
        if english and both != "eng":
            pages.clear()
        rest = [index for index in indexes if index not in pages]
        results = pool.map(partial(read, "eng" if english else both), rest)
        progress(len(pages), len(indexes))
        for index, page in zip(rest, results, strict=True):
            pages[index] = page
            progress(len(pages), len(indexes))
    return pages


def _tesseract(*arguments: str, picture: bytes = b"") -> str:
    # Its own threads gain little, and on a busy machine they slow it many times over.
    environment = bare_environment(OMP_THREAD_LIMIT="1")
    try:
        done = subprocess.run(
            ["tesseract", *arguments],
            input=picture,
            capture_output=True,
            env=environment,
            timeout=limits.SECONDS,
            check=True,
        )
    except subprocess.CalledProcessError as error:
        reason = error.stderr.decode(errors="replace").strip().rpartition("\n")[2][:200]
        raise NeedsOcr("book_ocr_failed", reason=reason or error.returncode) from error
    except (OSError, subprocess.TimeoutExpired) as error:
        raise NeedsOcr("book_ocr_failed", reason=type(error).__name__) from error
    return done.stdout.decode(errors="replace")


def _recognise(picture: bytes, languages: str, *, turn: bool = False) -> OcrResult:
    options = ["-l", languages, "--psm", "1" if turn else "3", "-c", "tessedit_create_tsv=1"]
    table = _tesseract("stdin", "stdout", *options, picture=picture)
    lines = list(_lines(table))
    words = [word for line in lines for word in line]
    confidence = _confidence(words) if sum(len(text) for text, _ in words) > 40 else None
    texts = [_in_one_alphabet(_without_dirt(line)) for line in lines if _is_text(line)]
    texts = [MISREAD_NUMERAL.sub(r"\1I.", text) for text in texts]
    return OcrResult([text for text in texts if any(map(str.isalnum, text))], confidence)


def _lines(table: str) -> Iterator[list[tuple[str, float]]]:
    """Each line's words with their confidence. Columns 2 to 4 number the block, paragraph and line."""
    rows = [row.split("\t") for row in table.splitlines()[1:]]
    words = [row for row in rows if len(row) == 12 and row[11].strip()]
    for _, line in groupby(words, key=lambda row: row[2:5]):
        yield [(row[11].strip(), float(row[10])) for row in line]


def _is_text(line: list[tuple[str, float]]) -> bool:
    """The edge of a page or a drawing is read too. A smudged line still has sure words, or is a heading."""
    sure = sum(len(text) > 3 and confidence > 90 for text, confidence in line)
    return _confidence(line) >= LEGIBLE_LINE or sure > 1 or bool(NUMBERED.match(" ".join(w for w, _ in line)))


def _without_dirt(line: list[tuple[str, float]]) -> str:
    """Specks on the paper come out as punctuation, and in the margins as doubtful short words."""
    words = [
        text
        for place, (text, confidence) in enumerate(line)
        if not SPECK.fullmatch(text)
        and not (place in (0, len(line) - 1) and len(text) < 3 and confidence < DOUBTFUL_WORD)
    ]
    return STRAY_DASH.sub("", " ".join(words))


def _confidence(words: list[tuple[str, float]]) -> float:
    return sum(len(text) * confidence for text, confidence in words) / sum(len(text) for text, _ in words)


def _letters(alphabet: str, text: str) -> int:
    return len(re.findall(f"[{alphabet}]", text, re.IGNORECASE))


def _in_one_alphabet(line: str) -> str:
    """Given both languages, Tesseract reads «не» as `He` and «его» as `ero`. `EMA` and `XX век` are kept."""
    words = line.split()
    for step in (1, -1):  # a run of twins is Russian if it touches a Russian word at either end
        beside_russian = False
        for place in range(len(words))[::step]:
            word = words[place]
            if MEANT_IN_LATIN.fullmatch(word):
                continue
            is_twin = all(letter in LATIN_TWINS for letter in re.findall("[A-Za-z]", word))
            if is_twin and (beside_russian or _letters("а-я", word)):
                words[place] = word.translate(str.maketrans(LATIN_TWINS, CYRILLIC_TWINS))
            beside_russian = _letters("а-я", words[place]) > 0
    return " ".join(words)
