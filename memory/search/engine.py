"""Hybrid search: an encoder and BM25 over a vector store."""

import math
import os
import sys
import threading
import time
import zlib
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import get_args

import numpy as np
from numpy.typing import NDArray

from core.texts import Language, language_of
from memory.search.encoder import Encoder
from memory.search.pieces import WORDS_WEIGHT, Hit, Piece, Query
from memory.search.terms import document_terms, query_terms
from memory.search.vectors import IndexPaused, Kind, Point, Sparse, Vectors, Where

Vector = NDArray[np.float32]
LANGUAGES: tuple[Language, ...] = get_args(Language)
_KINDS = get_args(Kind)
_SAMPLE = 256
_SURVEY_SECONDS = 300
_TOO_FEW = 32  # an average of fewer texts than this counts for less than half
_OTHER_LANGUAGE = 1.12  # a translation is never quite as close as the original
_RUNNERS_UP = 5
_COMMON = 0.8  # how much of the neutral vector is taken away; the rest is its sentences' own meaning
_MEANING_OF_WORDS = 0.4  # the usual meaning of a text that has all of the query's words
_ROW_BITS, _START_BITS = 30, 23
_QUESTIONS_KEPT, _COMPARED_KEPT = 16, 1000
_FEW_PIECES = 16
_HOLDING_AT_FIRST = 10_000
_EMPTY_WORDS = (
    *("well", "thing", "hmm", "yes", "wkrtp", "oxbeqj", "dfgh", "grumblat", "71920", "a1b2"),
    *("ну", "штука", "ммм", "да", "пртвк", "щзхъэ", "вапр", "бурмляк"),
)
_THREADS = min(4, os.cpu_count() or 1)
_averaging = threading.Lock()


@dataclass(frozen=True)
class _Survey:
    """What one shelf's text is usually like. A hit is measured from that, so that languages compare."""

    size: int
    sampled: int
    averages: dict[str | None, Vector]  # by language; empty while nothing is embedded
    taken: float


class Engine:
    def __init__(self, encoder: Callable[[], Encoder], vectors: Vectors) -> None:
        """`encoder` raises IndexPaused while there is none. Until then, search is by words alone."""
        self._encoder = encoder
        self._vectors = vectors
        self._surveys: dict[str, _Survey] = {}
        self._threads = ThreadPoolExecutor(_THREADS)
        # Backlogs have their own threads, so that a new message never queues behind one.
        self._backlog_threads = ThreadPoolExecutor(_THREADS, initializer=_lower_priority)
        # A turn puts one question to several shelves, and then indexes it.
        self._questions: dict[str, Future[Vector]] = {}
        self._asking = threading.Lock()
        self._question_threads = ThreadPoolExecutor(_THREADS)
        self._compared = lru_cache(_COMPARED_KEPT)(self._embed)

    def identity(self) -> str:
        return self._vectors.identity()

    def warm_up(self, question: str = "") -> None:
        self._neutral()
        if question:
            self._question(question)

    def check_ready(self) -> None:
        self._vectors.check_room()
        self._encoder()

    def add_words(self, user: int, kind: Kind, pieces: list[Piece]) -> None:
        self._vectors.insert([_point(user, kind, piece) for piece in pieces])
        self._outdate_survey(f"{user}:{kind}", len(pieces))

    def add(self, user: int, kind: Kind, pieces: list[Piece]) -> None:
        self._vectors.check_room()
        self.warm_up()  # not in a low-priority thread, since a search may be waiting for it too
        backlog = kind in ("passage", "entry") or len(pieces) > _FEW_PIECES
        threads = self._backlog_threads if backlog else self._threads
        vectors = threads.map(self._embed_unless_asked, [piece.text for piece in pieces])
        self._vectors.upsert([_point(user, kind, *pair) for pair in zip(pieces, vectors, strict=True)])
        self._outdate_survey(shelf := f"{user}:{kind}", len(pieces))
        if not backlog:
            self._survey(shelf)  # now, and not while the user waits

    def remove(self, user: int, kind: Kind, rows: list[int]) -> None:
        self._vectors.delete(Where(f"{user}:{kind}", rows=rows))
        self._surveys.pop(f"{user}:{kind}", None)

    def search(self, user: int, kind: Kind, query: Query) -> list[Hit]:
        """The best by meaning and the best by words in each language, each with both scores."""
        shelf = f"{user}:{kind}"
        survey = self._survey(shelf)
        if not survey.size or self._all_left_out(shelf, survey, query):
            return []
        embedding = self._question(query.text) if survey.averages else None
        terms = query_terms(query.text if query.words is None else query.words)
        languages = [_language(query.text)] if query.own_language else LANGUAGES
        places = [
            Where(shelf, language, query.rows, query.without_rows, between=query.between)
            for language in languages
        ]
        # Words first, while the question is being embedded.
        by_words = [self._vectors.nearest(terms, where, query.limit) if terms else {} for where in places]
        vector = None
        with suppress(IndexPaused):
            vector = embedding.result() if embedding else None
        found = {
            where.language: self._with_meaning(where, vector, terms, matches, query.limit, survey)
            for where, matches in zip(places, by_words, strict=True)
        }
        hits = found.pop(_language(query.text))
        # The runners-up show how many words match by chance, which text in another language never can.
        by_chance = WORDS_WEIGHT * sum(hit.words for hit in hits[1 : 1 + _RUNNERS_UP]) / _RUNNERS_UP
        hits += [
            hit._replace(meaning=hit.meaning * _OTHER_LANGUAGE + min(by_chance, max(0, hit.meaning)))
            for others in found.values()
            for hit in others
        ]
        return sorted(hits, key=lambda hit: -hit.score)

    def holding(self, user: int, kind: Kind, words: str) -> list[int]:
        terms, where, limit = query_terms(words), Where(f"{user}:{kind}"), _HOLDING_AT_FIRST
        while len(points := self._vectors.nearest(terms, where, limit)) == limit:
            limit *= 16
        return [_place(point)[0] for point in points]

    def resembling(self, user: int, kind: Kind, text: str, limit: int) -> list[tuple[int, int, float]]:
        shelf = f"{user}:{kind}"
        if not self._survey(shelf).averages:
            return []
        # Any word or two resemble "ok" and "haha" more than what they are about, so that is taken away.
        vector, empty = self._question(text).result(), np.array(list(map(self._compared, _EMPTY_WORDS))).T
        rest = vector - empty @ np.linalg.lstsq(empty, vector, rcond=None)[0]
        found = self._vectors.nearest(rest.tolist(), Where(shelf), limit)
        return [(*_place(point), score) for point, score in found.items()]

    def likeness(self, texts: list[str], others: list[str]) -> list[list[float]]:
        rows, columns = (np.array(list(self._threads.map(self._compared, each))) for each in (texts, others))
        return list((rows @ columns.T).tolist())

    def close(self) -> None:
        self._threads.shutdown()
        self._backlog_threads.shutdown()
        self._question_threads.shutdown()
        self._vectors.close()

    def _with_meaning(
        self,
        where: Where,
        vector: Vector | None,
        terms: Sparse,
        by_words: dict[int, float],
        limit: int,
        survey: _Survey,
    ) -> list[Hit]:
        by_meaning, usual = {}, 0.0
        if vector is not None:
            dense, average = vector.tolist(), survey.averages.get(where.language)
            usual = 0 if average is None else float(vector @ average)
            by_meaning = self._vectors.nearest(dense, where, limit)
            if len(by_words) == limit and (rest := list(by_meaning.keys() - by_words.keys())):
                by_words |= self._vectors.nearest(terms, replace(where, ids=rest), len(rest))
            if rest := list(by_words.keys() - by_meaning.keys()):
                by_meaning |= self._vectors.nearest(dense, replace(where, ids=rest), len(rest))
        rare_word, hits = math.log(1 + (survey.size - 0.5) / 1.5), []
        for point in by_meaning | by_words:
            words = by_words.get(point, 0) / rare_word
            cosine = by_meaning[point] if point in by_meaning else usual + _likely_meaning(words, len(terms))
            hits.append(Hit(*_place(point), cosine - usual, words, cosine))
        return sorted(hits, key=lambda hit: -hit.score)

    def _all_left_out(self, shelf: str, survey: _Survey, query: Query) -> bool:
        """Whether the query excludes the whole shelf, as in a new chat that is all in the prompt."""
        may_be = query.without_rows and survey.size <= 2 * len(query.without_rows)
        return bool(may_be) and not self._vectors.count(Where(shelf, without_rows=query.without_rows))

    def _question(self, text: str) -> Future[Vector]:
        with self._asking:
            vector = self._questions.pop(text, None)
            if vector is None or (vector.done() and vector.exception()):
                vector = self._question_threads.submit(self._embed, text)
            self._questions[text] = vector
            if len(self._questions) > _QUESTIONS_KEPT:
                del self._questions[next(iter(self._questions))]
            return vector

    def _embed_unless_asked(self, text: str) -> Vector:
        return self._question(text).result() if text in self._questions else self._embed(text)

    def _embed(self, text: str) -> Vector:
        """The vector minus what all text in its language shares, which drowns a short message's meaning."""
        vector = self._encoder().encode(text) - _COMMON * self._neutral()[_language(text)]
        return np.asarray(vector / np.linalg.norm(vector))

    def _outdate_survey(self, shelf: str, added: int) -> None:
        survey = self._surveys.get(shelf)
        if survey and (survey.sampled < _SAMPLE or survey.size < 4 * _SAMPLE or added > _FEW_PIECES):
            self._surveys.pop(shelf, None)

    def _survey(self, shelf: str) -> _Survey:
        survey = self._surveys.get(shelf)
        # Another process may be writing to the same server, so a small or old survey is retaken.
        if survey and time.monotonic() - survey.taken < min(_SURVEY_SECONDS, survey.size / 10):
            return survey
        samples = {language: self._vectors.sample(Where(shelf, language), _SAMPLE) for language in LANGUAGES}
        averages: dict[str | None, Vector] = {
            language: np.array(sample, dtype=np.float32).sum(0) / (len(sample) + _TOO_FEW)
            for language, sample in samples.items()
            if sample
        }
        size, sampled = self._vectors.count(Where(shelf)), sum(map(len, samples.values()))
        survey = self._surveys[shelf] = _Survey(size, sampled, averages, time.monotonic())
        return survey

    def _neutral(self) -> dict[Language, Vector]:
        with _averaging:
            return _neutral_vectors(self._encoder())


@lru_cache(maxsize=1)
def _neutral_vectors(encoder: Encoder) -> dict[Language, Vector]:
    """The average of some everyday sentences in each language."""
    lines = Path(__file__).with_name("neutral.txt").read_text(encoding="utf-8").splitlines()
    columns = zip(*(line.split(" | ") for line in lines), strict=True)
    encoder.load()
    return {language: encoder.average(texts) for language, texts in zip(LANGUAGES, columns, strict=True)}


def _lower_priority() -> None:
    """Lets the chat have the processor first. Only on Linux has a thread a priority of its own."""
    if sys.platform == "linux":
        with suppress(OSError):
            os.nice(5)


def _language(text: str) -> Language:
    return "en" if text.isascii() else language_of(text) or "en"


def _likely_meaning(words: float, asked: int) -> float:
    """Stands in for the vector that a text or the query lacks, so that all hits are on one scale."""
    return _MEANING_OF_WORDS * math.sqrt(min(1, words / asked))


def _point(user: int, kind: Kind, piece: Piece, vector: Vector | None = None) -> Point:
    dense, terms = None if vector is None else vector.tolist(), document_terms(piece.text)
    shelf, language = f"{user}:{kind}", _language(piece.text)
    return Point(_point_id(kind, piece), dense, terms, shelf, language, piece.row, piece.time)


def _point_id(kind: Kind, piece: Piece) -> int:
    """Holds the piece's place. It starts with a hash, so that the lowest ids are a fair sample."""
    place = (_KINDS.index(kind) << _ROW_BITS | piece.row) << _START_BITS | piece.start
    return zlib.crc32(str(place).encode()) % 128 << (3 + _ROW_BITS + _START_BITS) | place


def _place(point: int) -> tuple[int, int]:
    return (point >> _START_BITS) % 2**_ROW_BITS, point % 2**_START_BITS
