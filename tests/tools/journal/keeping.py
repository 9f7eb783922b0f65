"""Writes a journal as a file, a folder or a zip, and reads it back."""

import json
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile
from zoneinfo import ZoneInfo

from core.periods import ALL_TIME
from tools.journal.options import JournalOptions
from tools.journal.sources import open_source

MOSCOW = ZoneInfo("Europe/Moscow")


def as_bytes(contents):
    if isinstance(contents, bytes):
        return contents
    return (contents if isinstance(contents, str) else json.dumps(contents)).encode()


def saved(folder, contents, name="journal"):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(as_bytes(contents))
    return path


def folder_of(folder, files):
    for name, contents in files.items():
        saved(folder, contents, name)
    return folder


def zipped(files, method=ZIP_DEFLATED):
    with ZipFile(data := BytesIO(), "w", method) as archive:
        for name, contents in files.items():
            archive.writestr(name, as_bytes(contents))
    return data.getvalue()


def read(path, period=ALL_TIME, **layout):
    return open_source(str(path), JournalOptions(**layout), MOSCOW).read(period)


def days_and_texts(reading):
    return [(str(entry.day), entry.text) for entry in reading.entries]


def said(reading):
    for warning in reading.warnings:
        assert warning.say("ru") != warning.say("en")
    return "\n".join(map(str, reading.warnings))
