"""The lines of /forget's preview and receipt."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from assistant.backups.forget_files import SENT_JOURNAL, FilePlan
from assistant.commands.replies import day_of, excerpt, show
from assistant.user.context import Context
from core.prompts import paragraphs
from memory.archive.messages import StoredMessage
from memory.forget.plan import OTHERS, ForgetPlan, words_of
from memory.sql.schema import facts, journal_entries, messages, notes, summaries, traces
from tools.library.catalogue import Book

_QUOTED = 40  # of each kind; the rest are named without their words
_LISTED = (messages, facts, notes, journal_entries, *OTHERS)


@dataclass(frozen=True)
class Report:
    context: Context
    text: str  # what was asked for
    quoting: bool  # not in the receipt after a preview, which stays on the screen

    def going(self, plan: ForgetPlan, files: FilePlan, books: list[Book]) -> list[str]:
        say, lines = self.context.reporter.say, []
        for table in _LISTED:
            rows = plan.said if table is messages else plan.rows[table]
            lines += self._lines([(self._name(table, row), _words(table, row)) for row in rows])
        lines += [self._file_name(path) for path in files.deleted]
        lines += [say("forget_book", number=book.id, name=book.name) for book in books]
        cuts = [(self._name(table, row), " … ".join(cut.removed)) for table, row, cut in plan.cuts]
        cuts += [(self._file_name(path), " … ".join(cut.removed)) for path, cut in files.cuts.items()]
        if cuts:
            lines += [say("forget_sentences"), *self._lines(cuts)]
        extras = {
            "forget_steps": sum(row.role == "tool" for row in plan.rows[messages]),
            "forget_traces": len(plan.rows[traces]),
            "forget_cached": len(plan.rows[summaries]),
            "forget_titles": sum(bool(row.title) for row in plan.summaries),
            "forget_summaries": sum(bool(row.summary) for row in plan.summaries),
        }
        return [*lines, *(say(key, count=count) for key, count in extras.items() if count)]

    def staying(self, plan: ForgetPlan) -> list[str]:
        """Each with the number of the message that takes it along."""
        related = [
            (f"#{row.message_id} → " * (table is not messages) + self._name(table, row), _words(table, row))
            for table, rows in plan.related.items()
            for row in rows
        ]
        return [self.context.reporter.say("forget_related"), *self._lines(related)] if related else []

    def _lines(self, items: list[tuple[str, str]]) -> list[str]:
        quoted = items[:_QUOTED] if self.quoting else []
        lines = [f"{name}: {excerpt(text, self.text, 300)}" if text else name for name, text in quoted]
        rest = "; ".join(name for name, _ in items[len(quoted) :])
        return [*lines, rest] if rest else lines

    def _name(self, table: sa.Table, row: Any) -> str:
        say = self.context.reporter.say
        if table is messages:
            message = StoredMessage.of(row)
            role = "other" if message.origin == "forwarded" else message.role
            who = (self.quoting and message.speaker) or say(f"speaker_{role}")
            return f"#{row.id} {day_of(self.context, message.time)} {who}"
        day = row.day if table is journal_entries else day_of(self.context, row.created_at)
        return say(f"forget_row_{table.name}", number=row.number if table is notes else row.id, day=day)

    def _file_name(self, path: Path) -> str:
        kind = {"made": "made", SENT_JOURNAL: "journal"}.get(path.parent.name, "sent")
        # A chart is named after its title, which may be what is forgotten.
        name = path.name if self.quoting or kind != "made" else f"…{path.suffix}"
        return self.context.reporter.say(f"forget_file_{kind}", name=name)


def show_sections(context: Context, *sections: list[str]) -> None:
    show(context, paragraphs(*("\n".join(filter(None, lines)) for lines in sections)))


def counts(plan: ForgetPlan, files: FilePlan, books: list[Book]) -> dict[str, int]:
    return {
        "messages": len(plan.touched(messages)),
        "facts": len(plan.rows[facts]),
        "notes": len({row.number for row in plan.rows[notes]}),
        "entries": len(plan.touched(journal_entries)),
        "summaries": len(plan.summaries),
        "files": len(files.changing) + len(books),
        "others": sum(len(plan.rows[table]) for table in OTHERS),
    }


def _words(table: sa.Table, row: Any) -> str:
    return str(row.text) if table is messages else words_of(table, row).strip()
