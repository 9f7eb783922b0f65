"""Finds a date where people write one among other words: in a heading or in a file's name."""

import re
from pathlib import PurePosixPath

from core.periods.lexer import MONTHS, month_number

MONTH = rf"(?:{'|'.join(MONTHS)})(?![^\W\d_])"
WEEKDAY = (
    r"(?:(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?|пн|вт|ср|чт|пт|сб|вс|понедельник"
    r"|вторник|среда|четверг|пятница|суббота|воскресенье)(?![^\W_])"
)
DAY = r"\d\d?(?:st|nd|rd|th|-?го|-?е)?"
YEAR = r"(?:1[5-9]|20)\d\d"
DAY_AND_MONTH = rf"(?:{DAY}[ .-]{{0,2}}(?:of )?{MONTH}|{MONTH}\.?[ -]{DAY})"
FULL_DATE = (
    rf"(?:{YEAR}[-./]\d\d?[-./]\d\d?|{YEAR}[ -]{MONTH}[ -]\d\d?|\d\d?[-./]\d\d?[-./]{YEAR}"
    rf"|\d\d?[.-]\d\d[.-]\d\d|\d\d?/\d\d?/\d\d|{DAY_AND_MONTH}\.?,?[ -]{YEAR})(?![./-]?\d)"
)
CLOCK = r"\d\d?:\d\d(?::\d\d)?(?: ?[ap]\.?m\b\.?)?"

SPACED = rf"{YEAR} \d\d \d\d|\d\d \d\d {YEAR}"
IN_NAME = re.compile(
    rf"(?<!\d)(?<!\d\.)(?:(?P<compact>{YEAR}[01]\d[0-3]\d)|(?P<iso>{YEAR}-\d\d-\d\d)|(?:{SPACED})(?!\d)|{FULL_DATE})"
    r"(?:[ t-]{0,3}(?P<hour>[01]\d|2[0-3])[-.: ]?(?P<minute>[0-5]\d)(?:[-.: ]?[0-5]\d)?)?(?!\d)",
    re.IGNORECASE,
)
NAME_PADDING = re.compile(rf"{WEEKDAY}|г(?:ода)?|[\W_]", re.IGNORECASE)


def date_in_path(path: PurePosixPath) -> tuple[str, bool] | None:
    """The date as it is written, and whether the name says nothing else."""
    name = path.stem.replace("_", " ")
    if found := IN_NAME.search(name):
        written = found["compact"] or found[0]
        if found["hour"]:
            day = name[found.start() : found.start("hour")].rstrip(" tT-")
            day = f"{day[:4]}-{day[4:6]}-{day[6:]}" if found["compact"] else day
            written = f"{day} {found['hour']}:{found['minute']}"
        return written, not NAME_PADDING.sub("", name[: found.start()] + name[found.end() :])
    if in_folders := _date_in_folders(path.parent.parts, name):
        return in_folders, False
    return None


def year_in_path(path: PurePosixPath) -> int | None:
    years = re.findall(rf"(?<!\d){YEAR}(?!\d)", str(path))
    return int(years[-1]) if years else None


def _date_in_folders(folders: tuple[str, ...], name: str) -> str | None:
    """2026/03/01, 2026/03-March/01, 2026-03/01, 2026/03-01, 2026/1 March, or any name in 2026-03-01/."""
    path = "/".join((*folders[-3:], name)).lower()
    if found := re.search(rf"(?:^|/)({YEAR}-\d\d-\d\d)[^/]*/[^/]*$", path):
        return found[1]
    if found := re.search(rf"(?:^|/)({YEAR})/(?:[^/]*/)?({DAY_AND_MONTH})(?!\d)[^/]*$", path):
        return f"{found[2]} {found[1]}"
    month = rf"(?:(\d\d?)(?:[ .-]+{MONTH})?|({MONTH}))"
    if found := re.search(rf"(?:^|/)({YEAR})[/-]{month}[/-](\d\d?)(?:/[^/]*|[ -]+[^\d/][^/]*)?$", path):
        return f"{found[1]}-{found[2] or month_number(found[3])}-{found[4]}"
    return None
