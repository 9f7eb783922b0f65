"""Turns text into the embedding model's token ids."""

import io
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from tokenizers import Tokenizer
from tokenizers.models import Unigram

_WORDS_KEPT = 20_000
_LONGEST_KEPT = 40  # characters


def table_of(source: Path) -> bytes:
    """A Unigram tokenizer.json as one NumPy record, which is read in place. Empty for any other kind."""
    definition = json.loads(source.read_bytes())
    model = definition["model"]
    if model.get("type") != "Unigram" or model.get("byte_fallback") or not definition.get("pre_tokenizer"):
        return b""
    pieces, scores = map(np.array, zip(*model["vocab"], strict=True))
    order = np.argsort(pieces)
    empty = {"type": "Unigram", "unk_id": 0, "vocab": [model["vocab"][model["unk_id"]]]}
    rules = definition | {"model": empty, "added_tokens": [], "padding": None, "truncation": None}
    fields = {  # widest first, so that each is aligned
        "scores": scores[order],
        "lowest": scores.min(),
        "ids": order.astype(np.int32),
        "unknown": np.int32(model["unk_id"]),
        "pieces": pieces[order],
        "rules": np.array(json.dumps(rules).encode()),
    }
    layout = np.dtype([(name, field.dtype, field.shape) for name, field in fields.items()], align=True)
    np.save(file := io.BytesIO(), np.array(tuple(fields.values()), layout))
    return file.getvalue()


def load(source: Path, table: Path, limit: int) -> Callable[[str], list[int]]:
    """At most `limit` ids, with the marks of the start and the end. `table` holds `table_of(source)`."""
    if table.stat().st_size:
        return _WordByWord(np.asarray(np.load(table, mmap_mode="r")), limit).encode
    tokenizer = Tokenizer.from_file(str(source))
    tokenizer.enable_truncation(limit)
    tokenizer.no_padding()
    return lambda text: list(tokenizer.encode(text).ids)


class _WordByWord:
    """The library's tree of a multilingual vocabulary takes 280 MB and a second to build.

    So it is given only the pieces that occur in the words at hand, from which it chooses the same ones.
    A mark such as <s> in the text gets no special treatment.
    """

    def __init__(self, table: Any, limit: int) -> None:
        self._pieces, self._ids, self._scores = table["pieces"], table["ids"], table["scores"]
        self._longest = self._pieces.itemsize // np.dtype("U1").itemsize
        self._unknown = int(table["unknown"])
        self._rules: Any = Tokenizer.from_buffer(table["rules"].item())
        # The library prices an unknown character by the lowest score that it is given.
        self._floor = (str(self._rules.id_to_token(0)), float(table["lowest"]))
        self._start, self._end = self._rules.encode("").ids
        self._room = limit - 2
        self._remembered: dict[str, list[int]] = {}

    def encode(self, text: str) -> list[int]:
        if self._rules.normalizer:
            text = self._rules.normalizer.normalize_str(text)
        words = [word for word, _ in self._rules.pre_tokenizer.pre_tokenize_str(text)[: self._room]]
        if len(self._remembered) > _WORDS_KEPT:
            self._remembered = {}  # not cleared, as another thread may be reading it
        known = self._remembered
        if new := {word for word in words if word not in known and len(word) <= _LONGEST_KEPT}:
            known |= self._split(new)
        ids: list[int] = []
        for word in words:
            ids += known.get(word) or self._split({word})[word]
            if len(ids) >= self._room:
                break
        return [self._start, *ids[: self._room], self._end]

    def _split(self, words: set[str]) -> dict[str, list[int]]:
        parts = {
            word[start:end]
            for word in words
            for start in range(len(word))
            for end in range(start + 1, min(start + self._longest, len(word)) + 1)
        }
        candidates = np.array(sorted(parts - {self._floor[0]}), self._pieces.dtype)
        nearest = self._pieces.searchsorted(candidates) % len(self._pieces)
        found = nearest[self._pieces[nearest] == candidates]
        known = zip(self._pieces[found].tolist(), self._scores[found].tolist(), strict=True)
        model: Any = Unigram([self._floor, *known], 0, False)
        ids = [self._unknown, *self._ids[found].tolist()]
        return {word: [ids[token.id] for token in model.tokenize(word)] for word in words}
