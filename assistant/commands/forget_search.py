"""The search that /forget makes, and its remarks on the places where the text stays."""

import asyncio
from dataclasses import dataclass, field
from pathlib import Path

from assistant.backups.forget_files import FilePlan, FileSearch, entry_text, kept_files
from assistant.user.context import Context
from core.decoding import decode
from core.errors import Problem
from core.periods import ALL_TIME
from memory.forget.matcher import TextMatcher
from memory.forget.plan import Matches
from memory.sql.database import OWNER
from tools.journal.options import JournalOptions
from tools.journal.user_folder import SENT_JOURNAL, UserFolderSource

_SHOWN = 40


@dataclass(frozen=True)
class Search:
    matches: Matches
    matcher: TextMatcher | None = None
    files: FilePlan = field(default_factory=FilePlan)
    forms: str = ""  # a line on the other word forms that matched


async def find_text(context: Context, matches: Matches) -> Search:
    folder, matcher = context.user.folder, TextMatcher(matches.text, matches.exact)
    context.reporter.progress("forget_searching")
    await context.user.memory.forgetting.find(matches, matcher)
    files = await asyncio.to_thread(lambda: file_search(context, matcher).plan(kept_files(folder)))
    matches.files = [str(path.relative_to(folder)) for path in files.changing]
    forms = ", ".join(f"{form} ({count})" for form, count in matcher.forms.most_common(_SHOWN))
    return Search(matches, matcher, files, forms and context.reporter.say("forget_forms", forms=forms))


async def remarks_on(context: Context, search: Search, going: FilePlan) -> list[str]:
    """The places where the text stays, or may."""
    user, settings, say = context.user, context.settings, context.reporter.say
    if not (matcher := search.matcher):
        return []
    lines = [say("forget_whole_file", name=p.name) for p in search.files.whole_only if p not in going.deleted]
    lines += unread_lines(
        context, {p: why for p, why in search.files.unread.items() if p not in going.deleted}
    )
    lines += await _book_remarks(context, matcher)
    source = user.journal.source
    connected = source.path() if isinstance(source, UserFolderSource) else None
    if not (connected and connected.parent.name == SENT_JOURNAL):
        try:
            entries = (await asyncio.to_thread(source.read, ALL_TIME)).entries
            days = await asyncio.to_thread(lambda: [e.day for e in entries if matcher.is_in(entry_text(e))])
            if days:
                lines.append(say("forget_own_journal", days=", ".join(map(str, dict.fromkeys(days)))))
        except Problem as problem:
            lines.append(say("forget_unsearched", reason=problem))
    if user.memory.user == OWNER:
        persona = settings.persona or settings.home / "persona.md"
        if persona.is_file() and matcher.is_in(decode(persona.read_bytes())):
            lines.append(say("forget_own_file", path=persona))
        lines += [say("forget_damaged", path=path) for path in settings.backup_folder.glob("*-damaged")]
    for spelling, count in matcher.doubtful.most_common(5):
        lines.append(say("forget_doubtful", spelling=spelling, count=count))
    return lines


async def _book_remarks(context: Context, matcher: TextMatcher) -> list[str]:
    library, say, lines = context.user.library, context.reporter.say, []
    holding = {book.id for book in await library.holding(matcher.is_in)}
    books = {library.file_of(book): book for book in await library.catalogue.books()}
    files = await asyncio.to_thread(file_search(context, matcher).plan, library.folders.sent.glob("[!.]*"))
    for path, book in books.items():
        if book.id in holding or path in files.whole_only:
            key = "forget_sent_book" if library.was_sent(book) else "forget_own_book"
            lines.append(say(key, name=book.name, path=path, number=book.id))
        elif library.was_sent(book) and (book.fault or book.unread or path in files.unread):
            lines.append(say("forget_book_unread", name=book.name, number=book.id))
    return lines + [say("forget_own_file", path=path) for path in files.whole_only if path not in books]


def unread_lines(context: Context, files: dict[Path, Problem]) -> list[str]:
    return [context.reporter.say("forget_file_unread", name=p.name, reason=why) for p, why in files.items()]


def file_search(context: Context, matcher: TextMatcher) -> FileSearch:
    options = JournalOptions(date_order=context.settings.journal_date_order)
    return FileSearch(matcher, options, context.user.memory.zone)
