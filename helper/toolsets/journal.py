"""The helper's tools for the journal."""

import asyncio
from dataclasses import replace

from core import tokens
from core.errors import Problem
from core.loop import together
from core.periods import ALL_TIME, Period
from core.periods.period import union
from core.prompts import paragraphs, prompt
from helper.analysis.every import find_every
from helper.chunks import SourceText
from helper.dates import Dates
from helper.digest import DigestFinding
from helper.errand import ToolFunction, Toolset
from helper.map_reduce import MapReduce
from tools.journal import statistics, trends
from tools.journal.coverage import bounded, coverage, unread_stretches
from tools.journal.days import ESTIMATED
from tools.journal.entries import Entry
from tools.journal.journal import heading, why_empty
from tools.text import one_line

DEFAULT_DAYS = 7
_MOST_COMPARED = 4
_FIGURES_SHARE = 0.25
_MATCHES = 12
_EXCERPTS_LENGTH, _SHORTEST_EXCERPT = 4000, 100  # characters
_REMARK = 80  # tokens
_CHART_DAYS = 14  # with entries; fewer show no trend


class JournalToolset(Toolset):
    async def tools(self) -> list[ToolFunction]:
        return [self.read_journal, self.search_journal, self.check_every_entry]

    async def guide(self) -> str:
        return prompt("helper", "journal_guide", days=DEFAULT_DAYS)

    async def read_journal(self, period: str, focus: str = "") -> str:
        """Read all the user's journal (diary) entries of a period: "last 5 days", "March", "in 2024",
        "2026-03-01..2026-03-15", or "this month against last". A long one comes back as notes on `focus`."""
        errand = self.errand
        periods = await Dates.of(errand).periods(period)
        with errand.telling_problems():
            return await self.read(periods, errand.reader("journal", focus, period))

    async def search_journal(self, query: str, period: str = "") -> str:
        """Find the journal entries on a topic, newest first, in the whole journal or within a period.
        Those with all the words of `query`, in any form, are counted."""
        errand = self.errand
        days = union(await Dates.of(errand).periods(period)) if period.strip() else ALL_TIME
        errand.reporter.progress("searching_journal")
        with errand.telling_problems():
            nearest = await errand.services.journal.search(query, _MATCHES, days, errand.reporter)
            mentions = await errand.services.journal.mentions(query, days)
        errand.digest.long = True
        # Every entry that has the words comes first, and the more there are, the shorter each is.
        length = max(_SHORTEST_EXCERPT, _EXCERPTS_LENGTH // max(4, len(mentions)))
        exact = [replace(each.entry, text=each.excerpt(length)) for each in mentions]
        taken = {(entry.day, entry.at, entry.number) for entry in exact}
        found = exact + [entry for entry in nearest if (entry.day, entry.at, entry.number) not in taken]
        sources = [SourceText(heading(entry), entry.text, entry.day) for entry in found]
        sources = sources[
            : max(1, len(tokens.take([f"{s}\n\n" for s in sources], errand.digest.room - _REMARK)))
        ]
        remark = "These are the journal's nearest matches, not all that it says."
        if exact:
            remark += (
                f" Entries with the words “{one_line(query, 60)}”, in any form: {len(exact)},"
                f" from {exact[-1].day} to {exact[0].day}."
                f" The search returned the latest {min(len(sources), len(exact))}."
            )
        errand.digest.remarks.append(remark)
        if len(sources) < len(exact):
            values = {"query": one_line(query, 200), "total": len(exact), "shown": len(sources)}
            errand.reporter.notice("journal_search_cut", **values)
        errand.digest.outside |= any(entry.has_outside_text for entry in found[: len(sources)])
        sources.sort(key=lambda source: source.heading, reverse=True)
        errand.digest.originals += sources
        kept = errand.keep_each(
            [DigestFinding(str(source), (f"Journal, {source.day}",)) for source in sources]
        )
        return paragraphs(remark if exact else "", kept)

    async def check_every_entry(self, question: str, period: str = "") -> str:
        """Have each journal entry judged against a self-contained `question`. Returns all that match,
        counted by month, with the first and the last. Without a `period`, the whole journal."""
        errand = self.errand
        days = union(await Dates.of(errand).periods(period)) if period.strip() else ALL_TIME
        with errand.telling_problems():
            return await find_every(errand, question.strip() or errand.task, days)

    async def read(self, periods: list[Period], reader: MapReduce) -> str:
        """Every entry of each period. Periods that are compared get an equal share of the digest."""
        errand = self.errand
        periods = (
            sorted(periods, key=lambda p: p.first) if len(periods) <= _MOST_COMPARED else [union(periods)]
        )
        found: dict[Period, list[Entry]] = {}
        empty = []
        for period in periods:
            errand.reporter.progress("reading_journal", period=period)
            result = await errand.services.journal.read_available(period, estimates=True)
            for warning in result.warnings:
                errand.tell(warning)
            if result.entries:
                found[bounded(period, [e.day for e in result.entries], errand.today)] = result.entries
            else:
                empty.append(why_empty(period, result))
        for problem in empty if found else empty[:-1]:
            errand.tell(problem)
        if not found:
            raise empty[-1]
        errand.digest.long = True
        sources = {
            p: [SourceText(heading(e), e.text, e.day) for e in entries] for p, entries in found.items()
        }
        await errand.approve(reader, *sources.values())
        room = errand.digest.room // len(found) - 10
        texts = await together(self._period(p, found[p], sources[p], reader, room) for p in found)
        # Periods may overlap, and a day is drawn once.
        home = {entry.day: period for period, entries in found.items() for entry in entries}
        drawn = [entry for period, entries in found.items() for entry in entries if home[entry.day] == period]
        await self._chart(drawn)
        return errand.keep(paragraphs(*texts), *(f"Journal, {period}" for period in found))

    async def _period(
        self, period: Period, entries: list[Entry], sources: list[SourceText], reader: MapReduce, room: int
    ) -> str:
        errand = self.errand
        errand.reporter.progress("reading_entries", count=len(entries))
        lines = (
            await asyncio.to_thread(statistics.describe, entries, errand.words) if len(entries) > 1 else []
        )
        shown = tokens.take(lines, int(room * _FIGURES_SHARE))
        figures = str(SourceText(f"Computed from all entries of {period}", "\n".join(shown))) if shown else ""
        notes = await reader.read(sources, room - tokens.count(figures))
        errand.digest.originals += sources
        errand.digest.outside |= any(entry.has_outside_text for entry in entries)
        days = [entry.day for entry in entries]
        errand.tell(coverage(period, days, len(notes.unread)))
        if notes.problem:
            errand.tell(
                Problem("entries_unread", period=unread_stretches(days, notes.unread), reason=notes.problem)
            )
        if ESTIMATED in figures:
            errand.digest.remarks.append(f"Fields marked {ESTIMATED} are a model's estimates: say so.")
        if len(shown) < len(lines):
            errand.digest.remarks.append(f"{len(lines) - len(shown)} more lines of figures did not fit.")
        for caveat in await asyncio.to_thread(statistics.caveats, entries) if lines else ():
            errand.tell(caveat)
        return paragraphs(figures, notes.text)

    async def _chart(self, entries: list[Entry]) -> None:
        """For a long period that the user asked for with /journal. Otherwise the main model has /chart."""
        errand = self.errand
        if not (errand.conversation.persistent and errand.words.lower().startswith("/journal")):
            return
        if len({entry.day for entry in entries}) < _CHART_DAYS:
            return
        try:
            chart = await asyncio.to_thread(
                trends.draw, entries, {}, errand.services.files, errand.reporter, errand.words
            )
        except trends.NothingToDraw:
            return
        except Problem as problem:  # the reading has been paid for
            errand.tell(problem)
            return
        errand.reporter.emit(chart)
        errand.digest.remarks.append("The user has been sent a chart of the figures.")
