"""/forget: shows what would go, asks, and removes it."""

import asyncio
import re
from collections.abc import Awaitable
from contextlib import suppress
from pathlib import Path
from typing import Any

from assistant.backups import automatic
from assistant.backups.forget import BackupCleaner, Cleaned
from assistant.backups.forget_files import FilePlan, FileSearch, entry_text, kept_files
from assistant.commands.command import Command, UsageError, number_in, on_yes
from assistant.commands.forget_report import ForgetReport, show_sections
from assistant.commands.memory import message_line
from assistant.turn.direct_errand import says_yes, without_yes
from assistant.user.context import Context
from core.decoding import decode
from core.errors import Problem
from core.periods import ALL_TIME
from memory.archive.messages import ATTACHED
from memory.forget.erase import file_mark
from memory.forget.items import ForgetItems
from memory.forget.matcher import TextMatcher
from memory.forget.plan import ForgetPlan, Matches
from memory.sql.database import OWNER
from tools.journal.options import JournalOptions
from tools.journal.user_folder import UserFolderSource
from tools.library.catalogue import Book

LONGEST_TEXT = 4000  # characters
_SHOWN = 40
_QUOTED = re.compile(r"[\"«“'](.+)[\"»”']", re.DOTALL)
_OPTION = re.compile(r"(?:^|\s)(?:--|—|–)(whole|file|book)(?=\s|$)")
_SENT_FILE = re.compile(rf"({re.escape(ATTACHED)}(?:file|table): (.+), )[\d.]+ [KM]B")


# Stopping midway would leave data half erased.
@Command("forget", "privacy", cancellable=False, secret_argument=True)
async def forget(context: Context, argument: str) -> None:
    memory, say = context.user.memory, context.reporter.say
    options, text = _OPTION.findall(argument), _OPTION.sub("", without_yes(argument)).strip()
    await memory.confirmations.withdraw("forget")  # a bare /yes must never confirm an earlier request
    matches, forms, remarks = await _find(context, text, options)
    plan = await memory.forgetting.preview(matches)
    items = ForgetItems(plan)
    files, books = await _files_going(context, matches, plan), await _books(context, matches)
    found = bool(plan or files.changing or books)
    backups = Cleaned() if found else await _clean_backups(context, matches, rewrite=False)
    if not matches.text:  # what the messages said is still worth looking for in other words
        text = " ".join(message.text[:500] for message in await memory.archive.get(matches.messages))
    if not (found or backups.holding):
        await memory.forgetting.record()  # open pages reload, as a command's reply may show the text
        unsearched = [say("forget_unsearched", reason=_backup_problem(context, p)) for p in backups.failures]
        context.reporter.show(
            say("forget_none" if remarks or unsearched else "forget_nothing"), *remarks, *unsearched
        )
    elif says_yes(argument):
        await _carry_out(context, matches, [forms, *remarks], quoting=True)
    else:
        report = ForgetReport(context, matches.text, quoting=True)
        lines = report.going(items, files, books)
        if await asyncio.to_thread(automatic.found, context.settings, memory.database, "*"):
            lines.append(say("forget_backups_too" if found else "forget_backups_only"))
        question = say("forget_ask", **items.counts, files=len(files.changing) + len(books))
        show_sections(context, lines, report.staying(items), [forms, *remarks], [question])
        await _ask(context, matches, remarks, partial=bool(items.cut or items.related))
    if text and not {"file", "book"} & set(options):
        named = (*items.whole, *items.cut, *items.related)
        await _suggest(context, text, {item.row.id for item in named if item.table == "messages"})


@on_yes("forget")
async def confirmed(context: Context, details: dict[str, Any]) -> None:
    remarks = details.pop("remarks", [])
    await _carry_out(context, Matches(**details), remarks, quoting=False)


async def _find(context: Context, text: str, options: list[str]) -> tuple[Matches, str, list[str]]:
    """The matches, a line on the other word forms that matched, and the places where the text stays."""
    memory, folder = context.user.memory, context.user.folder
    quoted = _QUOTED.fullmatch(text)
    if not (text := quoted[1].strip() if quoted else text):
        raise UsageError
    if len(text) > LONGEST_TEXT:
        raise Problem("forget_too_long", limit=LONGEST_TEXT)
    if "book" in options:
        matches = Matches(books=[number_in(text)])
        if not await _books(context, matches):
            raise Problem("forget_no_book", number=text)
        return matches, "", []
    paths = await asyncio.to_thread(kept_files, folder)
    if "file" in options:
        if not (named := [str(path.relative_to(folder)) for path in paths if path.name == text]):
            raise Problem("file_unknown", name=text[:80])
        return Matches(files=named), "", []
    if re.fullmatch(r"(#\d{1,11}[\s,]*)+", text) and not quoted:
        return await memory.forgetting.with_quotations(list(map(int, re.findall(r"\d+", text)))), "", []
    context.reporter.progress("forget_searching")
    matches = Matches(text=text, exact=bool(quoted), whole="whole" in options)
    matcher = TextMatcher(text, matches.exact)
    await memory.forgetting.find(matches, matcher)
    files = await asyncio.to_thread(_search(context, matcher).plan, paths)
    matches.files = [str(path.relative_to(folder)) for path in files.changing]
    forms = ", ".join(f"{form} ({count})" for form, count in matcher.forms.most_common(_SHOWN))
    remarks = await _remarks(context, matcher, files)
    return matches, forms and context.reporter.say("forget_forms", forms=forms), remarks


async def _remarks(context: Context, matcher: TextMatcher, files: FilePlan) -> list[str]:
    user, settings, say = context.user, context.settings, context.reporter.say
    lines = [say("forget_whole_file", name=path.name) for path in files.whole_only]
    lines += [say("forget_file_unread", name=path.name, reason=why) for path, why in files.unread.items()]
    for book in await user.library.holding(matcher.is_in):
        key = "forget_sent_book" if user.library.was_sent(book) else "forget_own_book"
        lines.append(say(key, name=book.name, path=user.library.file_of(book), number=book.id))
    source = user.journal.source
    if not (isinstance(source, UserFolderSource) and any(source.folder.glob("sent-journal/[!.]*"))):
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


async def _ask(context: Context, matches: Matches, remarks: list[str], partial: bool) -> None:
    await context.ask_to_confirm("forget", vars(matches) | {"remarks": remarks}, "forget")
    if partial and matches.text and not matches.whole:
        typed = f'"{matches.text}"' if matches.exact else matches.text
        context.reporter.offer("forget_whole", f"/forget --whole {typed}")


async def _carry_out(context: Context, matches: Matches, remarks: list[str], quoting: bool) -> None:
    user, memory, say = context.user, context.user.memory, context.reporter.say
    failures = []

    async def attempt(step: Awaitable[None], key: str) -> None:
        try:
            await step
        except Problem as problem:
            failures.append(say(key, reason=problem))

    books = await _books(context, matches)
    async with memory.working.lock():  # a turn in progress could still write about it
        plan = await memory.forgetting.remove(matches)
        items = ForgetItems(plan)
        user.private.clear()
        files = await _files_going(context, matches, plan)
        sent_books = [user.library.file_of(book) for book in books if user.library.was_sent(book)]
        marks = [
            file_mark(await asyncio.to_thread(path.read_bytes)) for path in filter(Path.exists, sent_books)
        ]
        await memory.forgetting.record([*marks, *await asyncio.to_thread(files.carry_out)])
    for book in books:
        await attempt(user.library.remove(book.id), "forget_book_later")
    await attempt(asyncio.to_thread(memory.database.scrub), "forget_scrub_later")
    await attempt(memory.working.drop_cached(), "forget_cache_later")
    await attempt(memory.index.erase_forgotten(), "forget_index_later")
    if items.counts["entries"] or any(path.parent.name == "sent-journal" for path in files.changing):
        await attempt(user.journal.update_index(0), "forget_index_later")
    backups = await _clean_backups(context, matches, rewrite=True)
    failures += [say("forget_backup_failed", reason=_backup_problem(context, p)) for p in backups.failures]
    if plan.cuts:
        user.indexing.start()
    if plan.summaries:
        user.reflecting.start()
    report = ForgetReport(context, matches.text, quoting)
    lines = report.going(items, files, books)
    if backups.holding:
        lines.append(say("forget_backups_done", count=backups.holding))
    done = say("forget_done", **items.counts, files=len(files.changing) + len(books))
    show_sections(
        context, [done], lines, report.staying(items), [*remarks, *failures, say("forget_out_of_reach")]
    )


async def _files_going(context: Context, matches: Matches, plan: ForgetPlan) -> FilePlan:
    """The files that were named or hold the text, and those that came with a message that goes."""
    user, folder = context.user, context.user.folder
    named = [folder / name for name in matches.files]
    matcher = matches.matcher()
    files = await asyncio.to_thread(_search(context, matcher).plan, named) if matcher else FilePlan({}, named)
    paths = [folder / "files/made" / Path(path).name for path in ForgetItems(plan).made_files]
    going = {row.id for row in plan.said}
    for label, name in {found for row in plan.said for found in _SENT_FILE.findall(row.text)}:
        if not await user.memory.forgetting.mentions(label, beside=going):  # it may have been sent twice
            paths.append(folder / "files/sent" / name)
    for path in set(paths).intersection(await asyncio.to_thread(kept_files, folder)) - set(files.deleted):
        files.cuts.pop(path, None)
        files.deleted.append(path)
    return files


async def _books(context: Context, matches: Matches) -> list[Book]:
    books = await context.user.library.catalogue.books() if matches.books else []
    return [book for book in books if book.id in matches.books or book.copy_of in matches.books]


async def _clean_backups(context: Context, matches: Matches, rewrite: bool) -> Cleaned:
    memory, matcher, loop = context.user.memory, matches.matcher(), asyncio.get_running_loop()
    search = _search(context, matcher) if matcher else None
    cleaner = BackupCleaner(context.settings, memory.database, memory.user, matches, search)

    def progress(done: int, total: int) -> None:
        loop.call_soon_threadsafe(lambda: context.reporter.progress("forget_backups", done=done, total=total))

    return await asyncio.to_thread(cleaner.run, rewrite, progress)


def _backup_problem(context: Context, problem: Problem) -> Problem:
    return problem if context.user.memory.user == OWNER else Problem("forget_ask_owner")


def _search(context: Context, matcher: TextMatcher) -> FileSearch:
    options = JournalOptions(date_order=context.settings.journal_date_order)
    return FileSearch(matcher, options, context.user.memory.zone)


async def _suggest(context: Context, text: str, named: set[int]) -> None:
    """List messages that may say the same in other words, or in the other language."""
    memory = context.user.memory
    with suppress(Problem):
        ids = [row for row in await memory.recall.alike(text) if row not in named][:3]
        # Very short messages all look alike to the embedding model.
        if similar := [message for message in await memory.archive.get(ids) if len(message.text.split()) > 2]:
            context.reporter.show(
                context.reporter.say("forget_similar"), *(message_line(context, m) for m in similar)
            )
            for message in similar:
                context.reporter.shortcut(f"#{message.id}", f"/forget #{message.id}")
