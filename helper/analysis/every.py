"""/every: the helper picks each entry that bears on a question, and code counts them."""

import asyncio
import hashlib
import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from core import tokens
from core.errors import Problem
from core.events import File
from core.periods import Period
from core.periods.time_words import mentions_time
from core.prompts import paragraphs, prompt
from helper.analysis import LIST_PREFIX
from helper.analysis.evidence import Span, excerpt, locate
from helper.analysis.scan import Answers, Item, Part, Scan, UnreadableReply
from helper.chunks import SourceText
from helper.errand import Errand
from memory.search.terms import words_and_signs
from tools.journal.coverage import bounded, coverage, unread_stretches
from tools.journal.entries import Entry
from tools.journal.every_lists import EveryLists, ListedEntry, full_text
from tools.journal.journal import why_empty
from tools.text import one_line

_MOST_ITEMS = 80
_WRITTEN_PER_ITEM = 6  # tokens, if about one entry in five is picked
_QUESTION_TOKENS = 400
_FEW = 10  # with more hits, the user gets the full list beside the answer
_MOST_MONTHS = 36  # with more, the main model gets years
_UNCONFIRMED: Span = (0, 0)

Verdicts = dict[str, Span | None]  # by the item's hash; None if it was read and not picked


@dataclass(frozen=True)
class PickedEntry:
    entry: Entry
    words: str  # the entry's own, never the helper's copy of them
    confirmed: bool
    span: Span  # of the quotation, in the entry's full text

    def __str__(self) -> str:
        return f"{self.entry.day}: {self.words}"


async def find_every(errand: Errand, question: str, period: Period) -> str:
    """Returns what is kept for the main model."""
    result = await errand.services.journal.read_available(period)
    for warning in result.warnings:
        errand.tell(warning)
    if not (entries := result.entries):
        raise why_empty(period, result)
    question = tokens.clip(question, _QUESTION_TOKENS)
    # Only then, or no answer could be reused tomorrow.
    today = f" Today is {errand.today:%A %Y-%m-%d}." if mentions_time(question, hours=False) else ""
    system = prompt("helper", "every", today=today)
    scan = Scan(errand.model, "journal", system, question, errand.reporter, _MOST_ITEMS, answer=str)
    hits = await _hits(errand, scan, entries)
    days = [entry.day for entry in entries]
    covered = bounded(period, days, errand.today)
    errand.tell(coverage(covered, days, len(scan.unread)))
    if scan.problem:
        stretches = unread_stretches(days, sorted(scan.unread))
        errand.tell(Problem("entries_unread", period=stretches, reason=scan.problem))
    if errand.conversation.persistent and errand.message:
        listed = [ListedEntry.of(hit.entry, hit.span) for hit in hits if hit.confirmed]
        memory = errand.services.memory
        await EveryLists(memory.database, memory.user).add(errand.message, covered, listed, len(scan.unread))
    return await _report(errand, question, covered, hits)


async def _hits(errand: Errand, scan: Scan, entries: list[Entry]) -> list[PickedEntry]:
    """The cache holds hashes and places in the text, and so none of the journal's words."""
    cache = errand.services.memory.chunk_cache if errand.conversation.persistent else None
    key = _hash([scan.model.name, scan.system, *words_and_signs(scan.task)])
    verdicts: Verdicts = {}
    for stored in await cache.all_under(key) if cache else ():
        verdicts |= {name: span and (span[0], span[1]) for name, span in json.loads(stored).items()}

    def prepare() -> tuple[list[Item], list[Part]]:
        items = [
            item
            for position, entry in enumerate(entries)
            for item in scan.items(position, f"{entry.day:%a} {entry.day}", full_text(entry))
        ]
        return items, scan.parts([item for item in items if _name(item) not in verdicts])

    async def take(part: Part, answers: Answers) -> None:
        new = await asyncio.to_thread(_verdicts, part, answers)
        verdicts.update(new)
        if cache:
            await cache.put(key, json.dumps(new))

    items, parts = await asyncio.to_thread(prepare)
    errand.approve_cost(await asyncio.to_thread(scan.cost, parts, _WRITTEN_PER_ITEM))
    await scan.read(parts, take)
    if scan.problem and len(scan.unread) == len(entries):
        raise scan.problem
    hits: dict[int, PickedEntry] = {}
    for item in items:
        known = hits.get(item.position)
        if (span := verdicts.get(_name(item))) and not (known and known.confirmed):
            confirmed = span != _UNCONFIRMED
            words = excerpt(item.text, span) if confirmed else one_line(item.text, 200)
            entry = entries[item.position]
            start = max(full_text(entry).find(item.text), 0)  # a long entry is read in pieces
            hits[item.position] = PickedEntry(entry, words, confirmed, (start + span[0], start + span[1]))
    return list(hits.values())


def _verdicts(part: Part, answers: Answers) -> Verdicts:
    spans: dict[int, Span] = {}
    for place, answer in answers.items():
        if answer is None or answer is False:  # a model that lists the entries that it did not pick
            continue
        quotation = answer[0] if isinstance(answer, list) and answer else answer
        if not isinstance(quotation, str):
            raise UnreadableReply("scan_unreadable")
        if span := locate(quotation, part[place].text):
            spans[place] = span
            continue
        # The words may be right and the number wrong.
        homes = [
            (n, span) for n, item in enumerate(part) if (span := locate(quotation, item.text, whole=True))
        ]
        if len(homes) == 1 and homes[0][0] not in answers:
            spans[homes[0][0]] = homes[0][1]
        else:
            spans.setdefault(place, _UNCONFIRMED)
    return {_name(item): spans.get(place) for place, item in enumerate(part)}


async def _report(errand: Errand, question: str, period: Period, found: list[PickedEntry]) -> str:
    digest, reporter = errand.digest, errand.reporter
    hits, doubts = [hit for hit in found if hit.confirmed], [hit for hit in found if not hit.confirmed]
    days = [hit.entry.day for hit in hits]
    summary = Problem("every_none")
    if hits:
        summary = Problem("every_found", count=len(hits), days=len(set(days)), first=days[0], last=days[-1])
    reporter.tell(summary)
    if doubts:
        listed = one_line(", ".join(str(hit.entry.day) for hit in doubts), 60)
        errand.tell(Problem("every_unconfirmed", count=len(doubts), days=listed))
    digest.long = True
    digest.originals += [SourceText(str(h.entry.day), full_text(h.entry), h.entry.day) for h in found]
    digest.outside |= any(hit.entry.has_outside_text for hit in found)

    months, years = _counts(days, "every_by_month", 7), _counts(days, "every_by_year", 4)
    figures = [str(summary), str(months if len({f"{day}"[:7] for day in days}) <= _MOST_MONTHS else years)]
    lines = [f"Question: {tokens.clip(question, 60)}", *figures[: 2 if hits else 1]]
    room = digest.room - digest.size() - tokens.count("\n".join(lines)) - 80
    doubted = tokens.take([f"[{hit.entry.day}; unconfirmed]\n{hit.words}" for hit in doubts], room // 5)
    quoted = [str(SourceText(str(hit.entry.day), hit.words)) for hit in hits]
    shown = await asyncio.to_thread(_spread, quoted, room - tokens.count(paragraphs(*doubted)))
    if len(shown) < len(hits):
        lines.append(f"Only {len(shown)} of them fit here, evenly spread.")
    if len(found) > _FEW or len(shown) < len(hits):
        listing = [*(each.say(reporter.language) for each in (summary, months)), "", *map(str, hits)]
        listing += ["", reporter.say("every_unconfirmed_list"), *map(str, doubts)] if doubts else []
        await _send_list(errand, "\n".join([question, str(period), *listing]))
        lines.append("The user has been sent the full list, so do not repeat it.")
    counted = SourceText(f"Counted by code, {period}", "\n".join(lines))
    return errand.keep(paragraphs(str(counted), *shown, *doubted), f"Journal, {period}")


async def _send_list(errand: Errand, text: str) -> None:
    if errand.conversation.persistent:
        name = f"{LIST_PREFIX}{errand.today}.txt"
        try:
            path = await asyncio.to_thread(errand.services.files.produce, name, f"{text}\n".encode())
        except Problem as problem:
            errand.reporter.tell(problem)
        else:
            errand.reporter.emit(File(str(path), errand.reporter.say("every_list")))
            return
    errand.reporter.show(text)  # a private chat leaves no file


def _spread(lines: list[str], room: int) -> list[str]:
    """As many as fit, from the first to the last."""
    sizes = [tokens.count(line) + 1 for line in lines]
    for count in range(min(len(lines), room), 0, -1):
        kept = [round(n * (len(lines) - 1) / max(count - 1, 1)) for n in range(count)]
        if sum(sizes[n] for n in kept) <= room:
            return [lines[n] for n in kept]
    return []


def _counts(days: Sequence[date], key: str, digits: int) -> Problem:
    counts = Counter(str(day)[:digits] for day in days)
    return Problem(key, counts=", ".join(f"{unit} ×{count}" for unit, count in counts.items()))


def _name(item: Item) -> str:
    return _hash([item.heading, item.text])[:16]


def _hash(parts: list[str]) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()
