"""Cuts a book into passages small enough to embed and to quote."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from tools.library.document import Document, Section

# In characters: the embedder spends a token on about four of them in either language, whereas
# cl100k would make Russian passages half as long as English ones.
PASSAGE_SIZE = 1000
OVERLAP = 150
SHORTEST_TAIL = 200

BOUNDARY = re.compile(r"[.!?…][\"'”’»)\]]*\s+(?=[^\sa-zа-яё])|\n+")
CLAUSE = r"[^,;:]+[,;:]*|[,;:]+"


def cut(document: Document) -> list[Section]:
    """Passages in reading order. None crosses a chapter or a page, so each has one exact place."""
    from llama_index.core.node_parser import SentenceSplitter  # takes 1.5 s and 100 MB

    splitter = SentenceSplitter(
        chunk_size=PASSAGE_SIZE,
        chunk_overlap=OVERLAP,
        tokenizer=list,
        chunking_tokenizer_fn=_sentences,
        secondary_chunking_regex=CLAUSE,
    )
    return [
        replace(section, text=text)
        for section in _without_stubs(document.sections)
        for text in _absorb_tail(splitter.split_text(section.text), section.text)
        if text
    ]


def _without_stubs(sections: list[Section]) -> list[Section]:
    """A page that holds only the end of a sentence joins the page on which the sentence began.
    Alone, a word or two would be the nearest passage to every short query."""
    kept: list[Section] = []
    for section in sections:
        text = section.text
        is_stub = (
            section.page and len(text) < SHORTEST_TAIL and text[:1].islower() and not BOUNDARY.search(text)
        )
        if is_stub and kept and kept[-1].chapter == section.chapter:
            kept[-1] = replace(kept[-1], text=f"{kept[-1].text} {text}")
        else:
            kept.append(section)
    return kept


def _sentences(text: str) -> list[str]:
    """Sentences and lines of verse, with their trailing space: the splitter joins them as they are."""
    ends = [boundary.end() for boundary in BOUNDARY.finditer(text)]
    return [text[start:end] for start, end in zip([0, *ends], [*ends, len(text)], strict=True) if start < end]


def _absorb_tail(passages: list[str], whole: str) -> list[str]:
    """The last few words of a page mean little alone, so they join the passage before."""
    if len(passages) < 2 or len(passages[-1]) >= SHORTEST_TAIL:
        return passages
    whole = whole.rstrip()
    start = whole.find(passages[-2], max(len(whole) - PASSAGE_SIZE - SHORTEST_TAIL, 0))
    return passages if start < 0 else [*passages[:-2], whole[start:]]


def joined(texts: Sequence[str]) -> str:
    """Consecutive passages of one section as running text, without what each repeats of the one before."""
    return "".join(continued(texts))


def continued(texts: Sequence[str]) -> list[str]:
    """What each passage adds to the running text."""
    parts = list(texts[:1])
    for before, text in pairwise(texts):
        ends = (end for end in range(min(OVERLAP, len(text)), 0, -1) if not text[end - 1 : end + 1].isalnum())
        repeated = next((end for end in ends if before.endswith((f" {text[:end]}", f"\n{text[:end]}"))), 0)
        parts.append(text[repeated:] if repeated else f"\n{text}")
    return parts
