"""Org headlines that have their date beside or below them, as captured entries do."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from tools.journal.columns import DATE_NAMES, best_named, is_named
from tools.journal.formats.headings import DatedHeading, headings_in
from tools.journal.values import fields_of
from tools.readers.dates import is_date

HEADLINE = re.compile(r"\*+ +\S")
WEEKDAY = r"(?: [^\W\d]{1,12}\.?)?"  # in the writer's language
# What follows the time is the end of a range, or a repeater. [[2026-03-01]] and [2026-03-01](…) are links.
STAMP = re.compile(rf"[\[<](\d{{4}}-\d\d-\d\d){WEEKDAY}(?: (\d\d?:\d\d))?[^\[\]<>\n]{{0,20}}[\]>](?![\](])")
BARE_DATE = re.compile(rf"(\d{{4}}-?\d\d-?\d\d){WEEKDAY}(?:[ T](\d\d?:\d\d).*)?")
STAMP_LINE = re.compile(rf"(?:- )?(?:(?:entered|added|captured|created)(?: on)?:? )?{STAMP.pattern}", re.I)
CLOSED = re.compile(rf"CLOSED: {STAMP.pattern}")
PROPERTY = re.compile(r":([\w-]+):(.*)")
DRAWER = re.compile(r"\s*+:PROPERTIES: *\n((?::(?!END:).*\n)*+):END: *(?:\n|$)")
PREAMBLE = re.compile(r"$|:[\w-]+:|(?:SCHEDULED|DEADLINE|CLOSED|CLOCK): ")
OTHER_DATE_NAME = r".*(updat|modif|edit|archive|repeat|review|due|deadline|измен|обнов).*|(custom )?id"


@dataclass(frozen=True)
class OrgStamp:
    index: int  # of its line
    day: str
    clock: str


@dataclass(frozen=True)
class ParentHeadline:
    level: int
    heading: DatedHeading
    is_day: bool  # what is filed under a day is that day's, whenever it was captured


@dataclass(frozen=True)
class OrgOutline:
    headings: list[DatedHeading]
    undated: list[DatedHeading]  # their `rest` is the title
    spare_lines: set[int]  # they only date a headline, or group several


def split_drawer(text: str) -> tuple[dict[str, str], str]:
    """The properties of the whole file, and the rest of it."""
    if not (found := DRAWER.match(text)):
        return {}, text
    pairs = (line[1:].partition(":") for line in found[1].splitlines())
    return fields_of({name.lower(): value for name, _, value in pairs}), text[found.end() :]


def outline(lines: list[str]) -> OrgOutline | None:
    """None when no headline has a date other than at its start, as in any diary."""
    starts = [index for index, line in enumerate(lines) if HEADLINE.match(line)]
    found, is_stamped = OrgOutline([], [], set()), False
    parents: list[ParentHeadline] = []
    for start, end in zip(starts, [*starts[1:], len(lines)], strict=False):
        stars, title = lines[start].strip().split(maxsplit=1)
        parents = [parent for parent in parents if parent.level < len(stars)]
        heading = next((replace(h, index=start) for h in headings_in(f"# {title}") if h.has_year), None)
        is_day = bool(heading and not heading.clock)
        if parents and parents[-1].is_day and not heading:
            continue
        # org-journal's 03/04/2026 is in doubt, and the date below it is not.
        if not (heading and heading.day[:4].isdigit()) and (stamp := next(_stamps(lines, start, end), None)):
            if stamp.index == start:
                title = " ".join(STAMP.sub("", title, count=1).split())
            elif STAMP_LINE.fullmatch(line := lines[stamp.index].strip()) or PROPERTY.match(line):
                found.spare_lines.add(stamp.index)
            heading = DatedHeading(
                start, "heading", stamp.day, stamp.clock, heading.rest if heading else title
            )
            is_stamped = True
        if heading:
            found.headings.append(heading)
            parents.append(ParentHeadline(len(stars), heading, is_day))
        elif parents:
            if found.headings[-1].written != parents[-1].heading.written:
                found.headings.append(replace(parents[-1].heading, index=start, rest=title))
        elif end < len(lines) and lines[end].startswith(f"{stars}*") and _is_bare(lines[start + 1 : end]):
            found.spare_lines.update(range(start, end))
        else:
            found.undated.append(DatedHeading(start, "heading", "", rest=title))
    return found if is_stamped else None


def _is_bare(lines: list[str]) -> bool:
    return all(PREAMBLE.match(line.strip()) for line in lines)


def _stamps(lines: list[str], start: int, end: int) -> Iterator[OrgStamp]:
    """The most certain is first."""
    text = next((i for i in range(start + 1, end) if not PREAMBLE.match(lines[i].strip())), end)
    dated: dict[str, OrgStamp] = {}
    for index in range(start + 1, text):
        if (stated := PROPERTY.match(lines[index].strip())) and not is_named(stated[1], OTHER_DATE_NAME):
            value = stated[2].strip()
            if when := STAMP.match(value) or BARE_DATE.fullmatch(value):
                dated[stated[1]] = _stamp(index, when)
            elif is_date(value):
                dated[stated[1]] = OrgStamp(index, value, "")
    yield from (dated[name] for names in best_named(list(dated), DATE_NAMES) for name in names)
    if when := STAMP.search(lines[start]):
        yield _stamp(start, when)
    if text < end and (when := STAMP_LINE.match(lines[text].strip())):
        yield _stamp(text, when)
    yield from dated.values()
    for index in range(text + 1, end):  # the manual's template has "Entered on" below the text
        if (when := STAMP_LINE.fullmatch(line := lines[index].strip())) and line[0] != "<":
            yield _stamp(index, when)
    yield from (_stamp(i, when) for i in range(start + 1, text) if (when := CLOSED.search(lines[i])))


def _stamp(index: int, found: re.Match[str]) -> OrgStamp:
    digits = found[1].replace("-", "")
    return OrgStamp(index, f"{digits[:4]}-{digits[4:6]}-{digits[6:]}", found[2] or "")
