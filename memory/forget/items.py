"""A plan to forget, as the items that the user is shown."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from core.events import File, from_json
from memory.forget.plan import OTHERS, QUOTING, ForgetPlan, words_of
from memory.sql.schema import facts, journal_entries, journal_estimates, messages, notes, summaries, traces
from memory.sql.schema.web import web_cards


@dataclass(frozen=True)
class ForgetItem:
    table: str
    row: Any
    words: str


class ForgetItems:
    def __init__(self, plan: ForgetPlan) -> None:
        listed = (
            facts,
            notes,
            journal_entries,
            *(table for table in OTHERS if table is not journal_estimates),
        )
        self.whole = [_item(messages, row) for row in plan.said]
        self.whole += [_item(table, row) for table in listed for row in plan.rows[table]]
        self.cut = [ForgetItem(table.name, row, " … ".join(cut.removed)) for table, row, cut in plan.cuts]
        self.related = [_item(table, row) for table, rows in plan.related.items() for row in rows]
        events = [from_json(event) for card in plan.rows[web_cards] for event in card.events]
        self.made_files = [event.path for event in events if isinstance(event, File)]
        self.named = [*self.whole, *self.cut]
        self._summaries = len(plan.summaries)
        self.derived = {
            "steps": sum(row.role == "tool" for row in plan.rows[messages]),
            "traces": len(plan.rows[traces]),
            "cached": len(plan.rows[summaries]),
            "estimates": len(plan.rows[journal_estimates]),
            "titles": sum(bool(row.title) for row in plan.summaries),
            "summaries": sum(bool(row.summary) for row in plan.summaries),
        }

    def counts(self, more: Sequence[ForgetItem] = ()) -> dict[str, int]:
        items = [*self.named, *more]
        touched = Counter(item.table for item in items)
        return {
            "messages": touched[messages.name],
            "facts": touched[facts.name],
            "notes": len({item.row.number for item in items if item.table == notes.name}),
            "entries": touched[journal_entries.name],
            "summaries": self._summaries,
            "others": sum(touched[table.name] for table in OTHERS) + self.derived["estimates"],
        }


def _item(table: sa.Table, row: Any) -> ForgetItem:
    words = row.text if table is messages else words_of(table, row).strip()
    if table in QUOTING:
        words = " · ".join(dict.fromkeys(filter(None, words.splitlines())))
    return ForgetItem(table.name, row, words)
