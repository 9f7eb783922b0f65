"""The helper's tools for the tables that the user sent, and for the journal's figures."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated, Literal, get_args

from pydantic import BaseModel, WithJsonSchema

from core import tokens
from core.errors import Problem
from core.events import File
from core.periods import ALL_TIME
from core.prompts import paragraphs, prompt, tagged
from helper.chunks import SourceText
from helper.errand import ToolFunction, Toolset
from helper.journal_tables import DAYS, TAGS, journal_tables, signs_of_estimates
from tools import charts
from tools.journal.days import ESTIMATED
from tools.journal.journal import why_empty
from tools.journal.statistics import caveats
from tools.tables import SUFFIXES, dashboard
from tools.tables.results import QueryError, Result
from tools.tables.workspace import Table, Workspace
from tools.text import one_line

_LISTED = 8
_LOOK_TOKENS = 5000
_RESULT_ROWS = 60
_RESULT_TOKENS = 700
_CHART_ROWS = 5000
_PANELS = 10
_TOLD_NOTES = 3
_PRIVATE = "This chat is private. A chart or a dashboard would be stored, so if one is wanted, say that."

Kind = Literal["figures", "line", "bars", "points", "table"]


class Panel(BaseModel):
    kind: Kind
    sql: str
    title: str = ""
    unit: str = ""


# Spelt out, because a tool's schema has no place for definitions to refer to.
_PANEL_SCHEMA = {
    "type": "object",
    "properties": {
        "kind": {"type": "string", "enum": list(get_args(Kind))},
        **{name: {"type": "string"} for name in ("title", "sql", "unit")},
    },
    "required": ["kind", "title", "sql"],
}


@dataclass
class TablesToolset(Toolset):
    _names: list[str] = field(default_factory=list)
    _notes: dict[str, list[Problem]] = field(default_factory=dict)  # of each file that was opened
    _estimated: Sequence[str] = ()  # a query that has one of these may read estimates
    _looking: asyncio.Lock = field(default_factory=asyncio.Lock)

    @cached_property
    def _workspace(self) -> Workspace:
        return Workspace(self.errand.services.memory.zone, (DAYS, TAGS))

    async def tools(self) -> list[ToolFunction]:
        names = await asyncio.to_thread(self.errand.services.files.names)
        self._names = [name for name in names if name.lower().endswith(tuple(SUFFIXES))]
        if not self._names:
            return [self.look_at_journal_table, self.query_table]
        if errand_task := asyncio.current_task():
            errand_task.add_done_callback(lambda _: self._workspace.close())
        reading: list[ToolFunction] = [self.look_at_table, self.look_at_journal_table, self.query_table]
        return (
            [*reading, self.draw_chart, self.build_dashboard]
            if self.errand.conversation.persistent
            else reading
        )

    async def guide(self) -> str:
        if not self._names:
            return ""
        guide = prompt("helper", "tables", names=" | ".join(self._names[:_LISTED]))
        return guide if self.errand.conversation.persistent else f"{guide}\n{_PRIVATE}"

    async def look_at_table(self, file: str) -> str:
        """Open a file for SQL, and see its tables, columns, types and first rows."""
        errand = self.errand
        async with self._looking:
            path = await asyncio.to_thread(errand.services.files.find, file)
            errand.digest.outside = True
            errand.reporter.progress("table_opening", name=path.name)
            with errand.telling_problems():
                tables = await self._workspace.open(path)
            self._tell_notes(path.name, tables)
        # Not kept as material: the sample rows are for the helper alone.
        return tagged("material", paragraphs(*(_described(t, _LOOK_TOKENS // len(tables)) for t in tables)))

    async def look_at_journal_table(self) -> str:
        """Open the journal's numbers and tags by day for SQL: to count, average, compare or join them."""
        errand = self.errand
        async with self._looking:
            with errand.telling_problems():
                result = await errand.services.journal.read(ALL_TIME, estimates=True)
                if not (entries := result.entries):
                    raise why_empty(ALL_TIME, result)
            self._workspace.in_memory, description = await asyncio.to_thread(journal_tables, entries)
            self._notes["Journal"] = [*result.warnings, *await asyncio.to_thread(caveats, entries)]
            for note in self._notes["Journal"][:_TOLD_NOTES]:
                errand.tell(note)
            self._estimated = signs_of_estimates(self._workspace.in_memory)
            if self._estimated:  # names that a model took from the entries
                errand.digest.outside |= any(entry.has_outside_text for entry in entries)
        return paragraphs(tagged("material", description), prompt("helper", "journal_tables"))

    async def query_table(self, sql: str) -> str:
        """Run one DuckDB SELECT on the open tables. Up to 60 rows come back."""
        await self._start("table_counting")
        try:
            result = await self._workspace.query(sql, _RESULT_ROWS)
        except QueryError as error:
            return _failed(error)
        self._mark_estimates(sql, result)
        return self._keep(f"[{tokens.clip(' '.join(sql.split()), 100)}]\n{_shown(result, _RESULT_TOKENS)}")

    async def draw_chart(self, title: str, kind: charts.Style, sql: str, unit: str = "") -> str:
        """Send the user a chart. Select x (a date, number or label) and then a number for each series;
        or x, the series' name and a number. Keep dates as dates (date_trunc), and order labels yourself."""
        await self._start("table_drawing")
        try:
            result = await self._workspace.query(sql, _CHART_ROWS)
            title = self._mark_estimates(sql, result) + title.removeprefix(ESTIMATED)
            chart = result.chart(title, kind, unit)
        except QueryError as error:
            return _failed(error)
        image = await asyncio.to_thread(charts.png, [chart], self.errand.reporter.language)
        await self._send(title, ".png", image)
        return self._receipt(f"[The user has been sent the chart “{title}”]\n{_shown(result, 300)}")

    async def build_dashboard(
        self, title: str, panels: list[Annotated[Panel, WithJsonSchema(_PANEL_SCHEMA)]]
    ) -> str:
        """Send the user one HTML page of up to 10 panels. Begin with `figures`: one row, each column a key
        figure whose alias is its label and unit. Charts take SQL as in draw_chart; a `table` has 30 rows."""
        if not 0 < len(panels) <= _PANELS:
            return f"Error: give 1 to {_PANELS} panels."
        await self._start("table_drawing")
        try:
            results = await self._workspace.query_all([panel.sql for panel in panels], _CHART_ROWS)
        except QueryError as error:
            return _failed(error)
        built, shown, errors = [], [], []
        for number, (panel, result) in enumerate(zip(panels, results, strict=True), 1):
            try:
                if isinstance(result, QueryError):
                    raise result
                panel.title = self._mark_estimates(panel.sql, result) + panel.title.removeprefix(ESTIMATED)
                built.append(_build(panel, result))
                shown.append(f"{panel.title}\n{_shown(result, _RESULT_TOKENS // len(panels))}".strip())
            except QueryError as error:
                errors.append(f"Panel {number}: {error}")
        if errors:
            return _failed("\n".join(["Nothing was sent. Correct these and give all panels again.", *errors]))
        language = self.errand.reporter.language
        notes = [note.say(language) for notes in self._notes.values() for note in notes]
        page = await asyncio.to_thread(dashboard.page, title, ", ".join(self._notes), built, notes, language)
        await self._send(title, ".html", page)
        return self._receipt(paragraphs(f"[The user has been sent the dashboard “{title}”]", *shown))

    async def _start(self, progress: str) -> None:
        async with self._looking:  # a file asked for in the same step is opened first
            self.errand.reporter.progress(progress)

    def _mark_estimates(self, sql: str, result: Result) -> str:
        """Tells the user if the figures may rest on estimates. Returns the mark for a title, or nothing."""
        if any(sign in " ".join([sql, *result.names]).lower() for sign in self._estimated):
            self.errand.tell(Problem("patterns_estimated"))
            return ESTIMATED
        return ""

    def _tell_notes(self, name: str, tables: list[Table]) -> None:
        notes = self._notes[name] = [
            Problem("table_note", name=table.sheet if len(tables) > 1 and table.sheet else name, note=note)
            for table in tables
            for note in table.notes
        ]
        for note in notes[:_TOLD_NOTES]:
            self.errand.tell(note)
        if more := notes[_TOLD_NOTES:]:
            self.errand.tell(
                Problem("table_note", name=name, note=Problem("table_more_notes", count=len(more)))
            )

    def _keep(self, material: str) -> str:
        self.errand.digest.originals.append(SourceText(", ".join(self._notes), material))
        return self.errand.keep(material, *self._notes)

    def _receipt(self, material: str) -> str:
        """The main model has to know what the user was sent, whichever findings are picked."""
        self.errand.digest.originals.append(SourceText(", ".join(self._notes), material))
        return self.errand.keep(material)

    async def _send(self, title: str, suffix: str, data: bytes) -> None:
        name = (one_line(title, 50).replace(".", " ").strip() or "table") + suffix
        path = await asyncio.to_thread(self.errand.services.files.produce, name, data)
        self.errand.reporter.emit(File(str(path), one_line(title, 200)))


def _build(panel: Panel, result: Result) -> dashboard.Panel:
    if panel.kind == "table":
        return dashboard.Listing(panel.title, result)
    if panel.kind != "figures":
        return result.chart(panel.title, panel.kind, panel.unit)
    if len(result.rows) != 1:
        raise QueryError("Key figures are exactly one row, with a column for each.")
    return dashboard.Figures(result)


def _described(table: Table, room: int) -> str:
    heading, *lines = table.description.split("\n")
    lines = [*(f"Note: {note}" for note in table.notes), *lines]
    shown = tokens.take(lines, room)
    return "\n".join([heading, *shown, *(["[More: use DESCRIBE.]"] if len(shown) < len(lines) else [])])


def _shown(result: Result, room: int) -> str:
    header, *rows = (tokens.clip(line, room // 2) for line in result.lines()[: _RESULT_ROWS + 1])
    shown = tokens.take(rows, room - tokens.count(header)) or rows[:1]
    lines = [header, *shown] if rows else [header, "[No rows.]"]
    if result.cut or len(shown) < len(result.rows):
        total = f"{'more than ' * result.cut}{len(result.rows)}"
        lines.append(f"[Only the first {len(shown)} of {total} rows.]")
    return "\n".join(lines)


def _failed(error: object) -> str:
    return f"Error:\n{tagged('material', str(error))}"  # DuckDB's messages quote cells
