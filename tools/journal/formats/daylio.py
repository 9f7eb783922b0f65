"""Daylio: what its CSV export needs beyond any other table, and its backup."""

import re

from core.unicode import normalize
from tools.journal.collector import EntryCollector
from tools.journal.columns import plain_name
from tools.journal.entries import Entry
from tools.journal.formats.markup import loose_text
from tools.journal.formats.shapes import Record, records, undeleted
from tools.journal.moods import MOODS, SCORES
from tools.journal.values import clean_text, fields_of, paragraphs, plain_number

COLUMNS = {"weekday", "mood", "activities"}


def from_table(row: Entry) -> Entry:
    fields = {re.sub(r"\W", "_", name.lower()): value for name, value in row.fields.items()}
    mood = fields.pop("mood", "")
    values: dict[str, object] = {
        "mood": mood,
        "mood_score": SCORES.get(plain_name(normalize("NFKC", mood))),
        "activities": [activity.strip() for activity in fields.pop("activities", "").split("|")],
    }
    for scale in fields.pop("scales", "").split("|"):
        name, _, value = scale.partition(":")
        values.setdefault(
            name.strip() if value else "scales", _scale_value(" ".join((value or name).split()))
        )
    text = paragraphs(fields.pop("note_title", ""), loose_text(row.text))
    return Entry(row.day, text, row.at, fields_of(values) | fields)


def read_backup(backup: Record, collector: EntryCollector) -> None:
    moods = {str(mood.get("id")): mood for mood in records(backup.get("customMoods"))}
    tags = {str(tag.get("id")): tag.get("name") for tag in records(backup.get("tags"))}
    for number, entry in undeleted(records(backup.get("dayEntries"))):
        if when := collector.wanted_time(number, _written(entry)):
            mood = moods.get(str(entry.get("mood")), {"mood_group_id": entry.get("mood")})
            group = mood.get("mood_group_id")  # 1 is the best
            score = 6 - group if isinstance(group, int) and 1 <= group <= 5 else None
            chosen = entry.get("tags")
            fields = {
                "mood": clean_text(mood.get("custom_name")) or (score and MOODS[score - 1]),
                "mood_score": score,
                "activities": [tags.get(str(tag)) for tag in chosen] if isinstance(chosen, list) else None,
            }
            text = paragraphs(entry.get("note_title"), loose_text(entry.get("note")))
            collector.entries.append(Entry(when.day, text, when.at, fields_of(fields)))


def _written(entry: Record) -> object:
    match [entry.get(key) for key in ("year", "month", "day", "hour", "minute")]:
        case [int(year), int(month), int(day), int(hour), int(minute)]:
            return f"{year}-{month + 1:02}-{day:02} {hour:02}:{minute:02}"  # January is 0
    return entry.get("datetime")


def _scale_value(value: str) -> str:
    """The 3 of "Moderate 3/5", and a length of time in hours."""
    if point := re.search(r"(?<!\d)(\d+)/\d+$", value):
        return point[1]
    if length := re.fullmatch(r"(\d{1,3}):(\d\d)", value):
        return f"{round(int(length[1]) + int(length[2]) / 60, 2):g}"
    return plain_number(value) or value
