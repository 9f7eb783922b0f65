"""The lines of /forget's preview and receipt."""

from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from assistant.backups.forget import Cleaned
from assistant.backups.forget_files import FilePlan
from assistant.commands.replies import day_of, excerpt
from assistant.user.context import Context
from core.prompts import paragraphs
from memory.forget.items import ForgetItem, ForgetItems
from tools.journal.user_folder import SENT_JOURNAL
from tools.library.catalogue import Book

_QUOTED = 40  # of each kind; the rest are named without their words


@dataclass(frozen=True)
class ForgetReport:
    context: Context
    text: str  # what was asked for
    quoting: bool  # False for a receipt after a preview, since the receipt stays on the screen

    def going(self, items: ForgetItems, files: FilePlan, books: list[Book]) -> list[str]:
        say, lines = self.context.reporter.say, []
        for _, group in groupby(items.whole, lambda item: item.table):
            lines += self._lines([(self._name(item), item.words) for item in group])
        lines += [self._file_name(path) for path in files.deleted]
        lines += [say("forget_book", number=book.id, name=book.name) for book in books]
        cuts = [(self._name(item), item.words) for item in items.cut]
        cuts += [(self._file_name(path), " … ".join(cut.removed)) for path, cut in files.cuts.items()]
        if cuts:
            lines += [say("forget_sentences"), *self._lines(cuts)]
        return [*lines, *(say(f"forget_{kind}", count=n) for kind, n in items.derived.items() if n)]

    def in_backups(self, backups: Cleaned) -> list[str]:
        say = self.context.reporter.say
        lines = self._lines([(self._name(item), item.words) for item in backups.items.values()])
        for path, whole in backups.files.items():
            lines.append(say("forget_all_of" if whole else "forget_part_of", file=self._file_name(path)))
        lines += [say("forget_book", number=number, name=name) for number, name in backups.books.items()]
        return [say("forget_backups_only"), *lines] if lines else []

    def staying(self, items: ForgetItems) -> list[str]:
        """Related items that are kept, each with the message number by which to forget it too."""
        related = [
            (
                ("" if item.table == "messages" else f"#{item.row.message_id} → ") + self._name(item),
                item.words,
            )
            for item in items.related
        ]
        return [self.context.reporter.say("forget_related"), *self._lines(related)] if related else []

    def _lines(self, items: list[tuple[str, str]]) -> list[str]:
        quoted = items[:_QUOTED] if self.quoting else []
        lines = [f"{name}: {excerpt(text, self.text, 300)}" if text else name for name, text in quoted]
        rest = "; ".join(name for name, _ in items[len(quoted) :])
        return [*lines, rest] if rest else lines

    def _name(self, item: ForgetItem) -> str:
        say, row = self.context.reporter.say, item.row
        day = row.day if item.table == "journal_entries" else day_of(self.context, row.created_at)
        if item.table == "messages":
            role = "other" if row.origin == "forwarded" else row.role
            return f"#{row.id} {day} {(self.quoting and row.speaker) or say(f'speaker_{role}')}"
        return say(
            f"forget_row_{item.table}", number=row.number if item.table == "notes" else row.id, day=day
        )

    def _file_name(self, path: Path) -> str:
        kind = {"made": "made", SENT_JOURNAL: "journal"}.get(path.parent.name, "sent")
        # A chart is named after its title, which may be what is forgotten.
        name = path.name if self.quoting or kind != "made" else f"…{path.suffix}"
        return self.context.reporter.say(f"forget_file_{kind}", name=name)


def show_sections(context: Context, *sections: list[str]) -> None:
    context.reporter.show(paragraphs(*("\n".join(filter(None, lines)) for lines in sections)))
