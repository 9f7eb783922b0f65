"""A large Day One export. Its entries do not depend on each other, so it is read in batches."""

import json
import re
from typing import IO

from core.decoding import decode
from tools.journal.collector import EntryCollector
from tools.journal.files import JournalFile
from tools.journal.formats import dayone
from tools.journal.formats.exports import is_dayone, parse_json
from tools.journal.formats.parts import recall, remember
from tools.journal.formats.shapes import records
from tools.journal.outline import JournalOutline

BATCH_BYTES = 2**18
_METADATA = r'"metadata"\s*:\s*\{[^{}]*\}'
_OPENING = re.compile(rf'(?:\xef\xbb\xbf)?\s*\{{\s*(?:{_METADATA}\s*,\s*)?"entries"\s*:\s*\[\s*')
_CLOSING = re.compile(rf"\]\s*(?:,\s*{_METADATA}\s*)?\}}\s*")
_GAP = re.compile(r"\s*(?:(,)\s*(?=\{)|(?=\]))")

Batch = tuple[int, int, int]  # its first byte, the one after its last, and how many entries come before it


def read_large_dayone(file: JournalFile, outline: JournalOutline, collector: EntryCollector) -> bool:
    """False, with nothing added, unless the file is such an export from end to end."""
    stamp = file.content.stamp()
    key = str(file.path), stamp
    with file.content.open() as stream:
        if not (batches := (stamp and outline.get("batches", *key)) or _batches(stream)):
            return False
        if stamp:
            outline.put([list(batch) for batch in batches], "batches", *key)
        for start, end, before in batches:
            if stamp and recall(outline, (*key, start), collector) is not None:
                continue
            stream.seek(start)
            part = collector.part()
            part.entries_before = before
            dayone.read_entries(records(parse_json(f"[{decode(stream.read(end - start))}]")), part)
            if stamp:
                remember(outline, (*key, start), part, True)
            if collector.counted is not None:
                collector.counted.update(entry.day for entry in part.entries)
                part.entries = []
            collector.merge(part)
    return True


def _batches(stream: IO[bytes]) -> list[Batch]:
    # In Latin-1 a character is a byte, and JSON's punctuation is the same as in UTF-8.
    text = stream.read(BATCH_BYTES).decode("latin-1")
    if not (opening := _OPENING.match(text)):
        return []
    decoder, batches = json.JSONDecoder(strict=False), []
    offset, position, count = 0, opening.end(), 0
    start, before = position, 0
    while True:
        try:
            entry, end = decoder.raw_decode(text, position)
            gap = _GAP.match(text, end)
        except (ValueError, RecursionError):
            gap = None
        if not gap:  # the entry is cut short, by the end of what is held or by damage
            if not (more := stream.read(max(BATCH_BYTES, len(text) - position))):
                return []
            text, offset, position = text[position:] + more.decode("latin-1"), offset + position, 0
            continue
        if not (count or (isinstance(entry, dict) and is_dayone(set(entry)))):
            return []
        position, count = gap.end(), count + 1
        if offset + end - start >= BATCH_BYTES or not gap[1]:
            batches.append((start, offset + end, before))
            start, before = offset + position, count
        if not gap[1]:
            return batches if _CLOSING.fullmatch(text[position:] + stream.read().decode("latin-1")) else []
