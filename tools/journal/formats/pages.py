"""A table whose rows have pages in a folder beside it, which is how Notion exports a database."""

import re
from collections import defaultdict
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import PurePosixPath

from core.decoding import decode
from core.errors import JournalTooLarge, Problem
from tools.journal.collector import EntryCollector
from tools.journal.columns import DATE_NAMES, find_name, is_named
from tools.journal.files import JournalFile
from tools.journal.formats.markup import parse, text_of
from tools.journal.formats.records import read_rows
from tools.journal.formats.stated_dates import PAGE_ID
from tools.journal.values import clean_text
from tools.readers.dates import is_date
from tools.readers.rows import by_dates, split_rows

PAGE_SUFFIXES = (".md", ".html")
JOURNAL_NAME = r".*(journal|diary|daily|дневник|журнал).*"
UNTITLED = ("Untitled", "Без названия")
MOST_COMPARED = 20  # pages of one title that a row's properties do not tell apart

Cells = dict[str, str]


@dataclass(frozen=True, eq=False)
class RowPage:
    file: JournalFile
    title: str
    properties: Cells
    body: str


def read_tables_with_pages(files: list[JournalFile], collector: EntryCollector) -> set[JournalFile]:
    """Returns the files that this accounts for."""
    tables: dict[PurePosixPath, list[JournalFile]] = defaultdict(list)
    for file in files:
        if file.path.suffix.lower() == ".csv":
            tables[file.path.with_name(file.path.stem.removesuffix("_all") or "_all")].append(file)
    beside: dict[PurePosixPath, list[JournalFile]] = defaultdict(list)
    for file in files if tables else ():
        if file.path.suffix.lower() in PAGE_SUFFIXES and PAGE_ID.search(file.path.stem):
            beside[file.path.parent].append(file)
    pages = {table: beside[table] or beside[table.parent / PAGE_ID.sub("", table.name)] for table in tables}
    paged = [table for table in tables if pages[table]]
    done: set[JournalFile] = set()
    # A whole workspace also has its tasks and reading lists.
    for table in [table for table in paged if is_named(table.name, JOURNAL_NAME)] or paged:
        fullest = max(tables[table], key=lambda file: len(file.path.name))  # the other has one view's rows
        part = collector.part()
        part.options = replace(part.options, text_column="")  # the text is the page
        try:
            read = _read(fullest, [page for page in pages[table] if page not in done], part)
        except JournalTooLarge:
            raise
        except (Problem, OSError):  # reported when the files are read by themselves
            continue
        if read:
            collector.merge(part, str(fullest.path))
            done.update(tables[table], read)
    return done


def _read(table: JournalFile, files: list[JournalFile], collector: EntryCollector) -> list[JournalFile]:
    """Returns the pages that were read: none, if they are not this table's."""
    lines = list(split_rows(decode(table.read()), by_dates)[0])
    names = [clean_text(name) for name in lines[0].cells] if lines else []
    if len(set(names)) < max(len(names), 1):
        return []
    rows = {row.line: dict(zip(names, map(clean_text, row.cells), strict=False)) for row in lines[1:]}
    pages = [_page(file, names) for file in files]
    titles = {page.title for page in pages} - {""}
    title = max(names, key=lambda name: sum(row.get(name) in titles for row in rows.values()))
    matched = _matched(rows, title, pages)
    if not matched:
        return []
    days = [row.get(title, "").lstrip("@") for row in rows.values()]
    has_day = any(is_named(name, *DATE_NAMES[:3]) for name in names if name != title)
    is_day = not has_day and sum(map(is_date, days)) * 2 > len(days)
    for (line, row), day in zip(rows.items(), days, strict=True):
        if find_name(collector.options.date_column, [title]):
            row[title] = day
        elif is_day:
            row.pop(title, "")
            row["date"] = day
        else:
            row["entry title"] = row.pop(title, "")
        row["entry text"] = matched[line].body if line in matched else ""
    read_rows(rows, collector, "journal_line_unread")
    return [page.file for page in matched.values()]


def _matched(rows: dict[int, Cells], title: str, pages: list[RowPage]) -> dict[int, RowPage]:
    """Each row's page. Many may share a title, and then their properties decide."""
    free: dict[tuple[str, ...], dict[RowPage, None]] = defaultdict(dict)
    for page in pages:
        for key in _keys(page.title, page.properties):
            free[key][page] = None
    matched = {}
    for line, row in rows.items():
        groups = [group for key in _keys(row.get(title, ""), row) if (group := free.get(key))]
        fewest = min(groups or [{}], key=len)
        likely = islice(fewest, MOST_COMPARED)
        if possible := [page for page in likely if not _has_other_date(page, row)]:
            matched[line] = page = max(possible, key=lambda page: len(page.properties.items() & row.items()))
            for key in _keys(page.title, page.properties):
                del free[key][page]
    return matched


def _keys(title: str, properties: Cells) -> list[tuple[str, ...]]:
    return [(title,), *((title, name, value) for name, value in properties.items())]


def _has_other_date(page: RowPage, row: Cells) -> bool:
    return any(value != row.get(name) and is_date(value) for name, value in page.properties.items())


def _page(file: JournalFile, names: list[str]) -> RowPage:
    text = clean_text(decode(file.read()))
    title, properties, body = (_markdown if file.path.suffix.lower() == ".md" else _html)(text, names)
    title = title or PAGE_ID.sub("", file.path.stem)
    return RowPage(file, "" if title in UNTITLED else title, properties, body)


def _markdown(text: str, names: list[str]) -> tuple[str, Cells, str]:
    heading = re.match(r"# (.*)\n*", text)
    lines = text[heading.end() if heading else 0 :].split("\n")
    properties: Cells = {}
    for line in lines:
        name, _, value = line.partition(": ")
        if name not in names or name in properties or not value:
            break
        properties[name] = value.strip()
    return heading[1].strip() if heading else "", properties, "\n".join(lines[len(properties) :])


def _html(text: str, names: list[str]) -> tuple[str, Cells, str]:
    root = parse(text)
    rows = root.xpath("//table[@class='properties']//tr[th and td]")
    stated = {text_of(row.find("th")): text_of(row.find("td")).lstrip("@") for row in rows}
    title, body = root.xpath("//h1"), root.xpath("//div[@class='page-body']") or [root]
    properties = {name: value for name, value in stated.items() if name in names}
    return text_of(title[0]) if title else "", properties, text_of(body[0])
