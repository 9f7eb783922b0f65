"""Reads material of any length in chunks, and boils the notes down to a limit."""

import asyncio
import hashlib
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass

from core import tokens
from core.errors import AbortTurn, ContextOverflow, EmptyReply, ModelTimeout, PermanentModelError, Problem
from core.events import Reporter
from core.loop import together
from core.messages import Message
from core.model import Model
from core.prompts import paragraphs, prompt, tagged
from helper.chunks import NOTES, Chunk, SourceText, by_calendar, halves, pack, shortened
from helper.completion import ask, part_size, words_within
from helper.quotes.checker import checked
from helper.quotes.originals import Originals
from memory.chunk_cache import ChunkCache

_SHORTEST_NOTES, _LONGEST_NOTES = 300, 900  # tokens for each chunk, unless the digest has room for more
_MERGE_ROUNDS = 6
_PROMPT_TOKENS = 300
_QUESTION_TOKENS = 400
_OUTAGE = 12  # failures in a row, after which the other chunks are not tried

_SMALLEST_CHUNK = 300  # tokens
_LIKE_A_HEADING = re.compile(r"^\[(.+)\]$", re.MULTILINE)


@dataclass(frozen=True)
class ReadResult:
    text: str
    unread: list[int]  # positions of the sources whose chunk failed
    problem: Problem | None = None


@dataclass
class MapReduce:
    model: Model
    purpose: str
    question: str
    focus: str  # the question without its wording and dates: notes are reused for the same focus
    reporter: Reporter
    cache: ChunkCache | None

    def __post_init__(self) -> None:
        self.question = _both_ends(self.question, _QUESTION_TOKENS)
        self._failures: list[Problem] = []  # since the last reply
        self._slots = asyncio.Semaphore(self.model.at_once)
        # In steps, because the model's budget wavers, and chunks that are cut anew miss the cache.
        room = part_size(self.model)
        self._size = next((size for size in (16_000, 8000, 4000, 2000) if size <= room), room)

    async def estimate(self, sources: Sequence[SourceText]) -> float:
        """Dollars for the chunks that have not been read before, and for merging their notes."""
        chunks = await asyncio.to_thread(by_calendar, sources, self._size, True)
        known = await self._cached("read", chunks)
        sizes = await asyncio.to_thread(
            lambda: [_size(p) for p, old in zip(chunks, known, strict=True) if not old]
        )
        notes = [_notes_size(size) for size in sizes]
        reading = sum(self.model.estimate(size + _PROMPT_TOKENS, _notes_size(size)) for size in sizes)
        return reading + sum(self.model.estimate(size, size // 4) for size in notes)

    async def read(self, sources: Sequence[SourceText], limit: int) -> ReadResult:
        """The material itself if it fits in `limit` tokens, else notes on all of it."""
        whole = paragraphs(*map(str, sources))
        await asyncio.to_thread(lambda: [source.wording for source in sources])  # before an answer streams
        if await asyncio.to_thread(tokens.count, whole) <= limit:
            return ReadResult(whole, [])
        chunks = await asyncio.to_thread(by_calendar, sources, self._size, True)
        done = 0

        async def read_chunk(chunk: Chunk, known: str | None) -> SourceText | Problem:
            nonlocal done
            share = min(limit, max(limit // len(chunks), _notes_size(_size(chunk))))
            try:
                notes = known or await self._write("read", chunk, share)
            except Problem as problem:  # it has already been retried, or it met a cap
                return problem
            done += 1
            self.reporter.progress("reading_parts", done=done, total=len(chunks))
            return _covering(sources, chunk, notes)

        results = await together(map(read_chunk, chunks, await self._cached("read", chunks)))
        problems = [result for result in results if isinstance(result, Problem)]
        # Raised only now, so that the chunks that were under way, and paid for, are cached for a retry.
        if stop := next((problem for problem in problems if isinstance(problem, AbortTurn)), None):
            raise stop
        if len(problems) == len(chunks):
            raise problems[0]
        failed = [chunk for chunk, result in zip(chunks, results, strict=True) if isinstance(result, Problem)]
        unread = sorted({position for chunk in failed for position, _ in chunk})
        merged = await self._merge([result for result in results if isinstance(result, SourceText)], limit)
        text = await asyncio.to_thread(self._finished, merged, Originals(sources), limit)
        return ReadResult(text, unread, problems[0] if problems else None)

    def _finished(self, notes: list[SourceText], originals: Originals, limit: int) -> str:
        def check(text: str) -> str:
            return checked(text, originals, self.reporter.language)

        # In a digest, what stands under a heading in square brackets passes for an original.
        notes = [SourceText(note.heading, check(_LIKE_A_HEADING.sub(r"\1:", note.text))) for note in notes]
        return shortened(notes, limit)

    async def _merge(self, notes: list[SourceText], limit: int) -> list[SourceText]:
        target = limit
        for _ in range(_MERGE_ROUNDS):
            size = tokens.count(paragraphs(*map(str, notes)))
            if size <= limit:
                break
            if len(notes) == 1:  # it overran, and cutting it would lose the end of the period
                if target < limit:
                    break
                target = limit * 2 // 3
            groups = pack(notes, self._size)
            if len(groups) > 1 and 2 * len(by_year := by_calendar(notes, self._size, False)) <= len(notes):
                groups = by_year
            share = (
                target if len(groups) == 1 else min(target, self._size // 4, 2 * self._size // len(groups))
            )
            # Two of the results must fit in one request, or the next round could merge nothing.
            share = min(target, max(share, min(_SHORTEST_NOTES, self._size // 3)))

            async def merge(group: Chunk, known: str | None, share: int = share) -> str:
                return known or await self._write("merge", group, share)

            try:
                merged = await together(map(merge, groups, await self._cached("merge", groups)))
            except PermanentModelError as problem:  # other errors end the errand, and a retry finds the cache
                self.reporter.notice("notes_unmerged", reason=problem)
                break
            notes = [_covering(notes, group, text) for group, text in zip(groups, merged, strict=True)]
        return notes

    def _key(self, kind: str, chunk: Chunk) -> str:
        what = [self.model.name, prompt("helper", kind, words=""), self.focus, [text for _, text in chunk]]
        return hashlib.sha256(json.dumps(what).encode()).hexdigest()

    async def _cached(self, kind: str, chunks: list[Chunk]) -> list[str | None]:
        keys = [self._key(kind, chunk) for chunk in chunks]
        found = await self.cache.get(keys) if self.cache else {}
        return [found.get(key) for key in keys]

    async def _write(self, kind: str, chunk: Chunk, limit: int) -> str:
        texts = [text for _, text in chunk]
        system = prompt("helper", kind, words=words_within(limit, texts[0]))
        material = paragraphs(tagged("material", paragraphs(*texts)), tagged("task", self.question))
        try:
            async with self._slots:
                notes = await self._ask(system, Message("user", material))
        except ContextOverflow:
            if _size(chunk) <= _SMALLEST_CHUNK:
                raise
            smaller = halves(chunk)
            notes = "\n".join([await self._write(kind, each, limit // len(smaller)) for each in smaller])
        if self.cache:
            await self.cache.put(self._key(kind, chunk), notes)
        return notes

    async def _ask(self, system: str, material: Message) -> str:
        if len(self._failures) >= _OUTAGE:
            raise self._failures[-1]
        try:
            try:
                notes = await ask(self.model, self.purpose, system, material)
            except (EmptyReply, ModelTimeout):  # the model retries other faults
                notes = await ask(self.model, self.purpose, system, material)
        except Problem as problem:
            if not isinstance(problem, PermanentModelError):
                self._failures.append(problem)
            raise
        self._failures.clear()
        return notes


def _both_ends(text: str, limit: int) -> str:
    """A long message often has its question last."""
    if tokens.count(text) <= limit:
        return text
    ending = tokens.split(text[-4 * limit :], limit // 8)[-3:]
    return f"{tokens.clip(text, limit * 5 // 8 - 2)} {''.join(ending)}"


def _size(chunk: Chunk) -> int:
    return sum(tokens.count(text) for _, text in chunk)


def _notes_size(material: int) -> int:
    return min(max(material // 8, _SHORTEST_NOTES), _LONGEST_NOTES)


def _covering(sources: Sequence[SourceText], chunk: Chunk, notes: str) -> SourceText:
    """Notes under a heading that says what they cover."""
    first, last = sources[chunk[0][0]], sources[chunk[-1][0]]
    start = first.heading.partition(";")[0].removeprefix(NOTES).split(" … ")[0]
    end = last.heading.partition(";")[0].removeprefix(NOTES).split(" … ")[-1]
    return SourceText(NOTES + (start if start == end else f"{start} … {end}"), notes, first.day)
