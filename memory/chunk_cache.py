"""The helper's notes on chunks of long texts, kept so that a chunk is paid for once."""

from datetime import timedelta

from core import clock
from memory.sql.schema import summaries
from memory.sql.store import Rows, Store, reads, writes

LIFETIME = timedelta(days=180)  # notes on an entry that was since deleted do not stay for good


class ChunkCache(Store):
    @reads
    def get(self, db: Rows, keys: list[str]) -> dict[str, str]:
        return {row.key: row.text for row in db.among(summaries.c.key, keys)}

    @reads
    def all_under(self, db: Rows, key: str) -> list[str]:
        """Everything that was put under one key, oldest first."""
        return [row.text for row in db.find(summaries, summaries.c.key == key)]

    @writes
    def put(self, db: Rows, key: str, text: str) -> None:
        db.remove(summaries, summaries.c.created_at < clock.surely_ago(LIFETIME))
        db.add(summaries, key=key, text=text)

    @writes
    def clear(self, db: Rows, but_for: str = "") -> None:
        db.remove(summaries, summaries.c.key != but_for)
