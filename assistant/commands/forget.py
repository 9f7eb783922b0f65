"""/forget: shows what would go, asks, and removes it."""

import asyncio
import re
from collections.abc import Awaitable
from contextlib import suppress
from pathlib import Path
from typing import Any

from assistant.backups import automatic
from assistant.backups.forget import BackupCleaner, Cleaned
from assistant.backups.forget_files import FilePlan, kept_files
from assistant.commands.command import Command, UsageError, number_in, on_yes
from assistant.commands.forget_report import ForgetReport, show_sections
from assistant.commands.forget_search import Search, file_search, find_text, remarks_on, unread_lines
from assistant.commands.memory import message_line
from assistant.turn.direct_errand import says_yes, without_yes
from assistant.user.context import Context
from core.errors import Problem
from core.periods import ALL_TIME
from core.texts import for_page
from helper.analysis import LIST_PREFIX
from memory.archive.messages import ATTACHED
from memory.forget.items import ForgetItems
from memory.forget.plan import ForgetPlan, Matches
from memory.sql.database import OWNER
from tools.journal.every_lists import LISTS_KEY
from tools.journal.user_folder import SENT_JOURNAL, name_as_sent
from tools.library.catalogue import Book

LONGEST_TEXT = 4000  # characters
_QUOTED = re.compile(r"[\"«“'](.+)[\"»”']", re.DOTALL)
_OPTION = re.compile(r"(?:^|\s)(?:--|—|–)(whole|file|book)(?=\s|$)")
_SENT_FILE = re.compile(rf"({re.escape(ATTACHED)}(?:file|table): (.{{1,255}}), )[\d.]+ [KM]B")


# Stopping midway would leave data half erased.
@Command(
    "forget",
    "privacy",
    "destructive",
    "/forget WORDS: erase sentences with them",
    asks_first=True,
    cancellable=False,
    secret_argument=True,
)
async def forget(context: Context, argument: str) -> None:
    memory, say = context.user.memory, context.reporter.say
    options, text = _OPTION.findall(argument), _OPTION.sub("", without_yes(argument)).strip()
    await memory.confirmations.withdraw("forget")  # a bare /yes must never confirm an earlier request
    search = await _find(context, text, options)
    matches = search.matches
    plan = await memory.forgetting.preview(matches)
    items = ForgetItems(plan)
    files, books = await _files_going(context, matches, plan), await _books(context, matches)
    found, remarks = bool(plan or files.changing or books), await remarks_on(context, search, files)
    backups = Cleaned()
    agreed = says_yes(argument) and not context.incoming.from_form  # what is typed into a form is only text
    if not (found and agreed):
        backups = _only_there(await _clean_backups(context, matches, rewrite=False), items, files, books)
    if not matches.text:  # what the messages said is still worth looking for in other words
        text = " ".join(message.text[:500] for message in await memory.archive.get(matches.messages))
    if not (found or backups.holding):
        await memory.forgetting.record()  # open pages reload, as a command's reply may show the text
        # An earlier /forget may have been killed after it had removed the rows.
        remarks += await _clear_remains(context) + unread_lines(context, backups.unread)
        remarks += [say("forget_unsearched", reason=_backup_problem(context, p)) for p in backups.failures]
        if matches.books and not remarks:
            raise Problem("forget_no_book", number=matches.books[0])
        if matches.file_name and not remarks:
            raise Problem("file_unknown", name=matches.file_name[:80])
        context.reporter.show(say("forget_none" if remarks else "forget_nothing"), *remarks)
    elif agreed:
        await _carry_out(context, matches, [search.forms, *remarks], quoting=True)
    else:
        report = ForgetReport(context, matches.text, quoting=True)
        lines = report.going(items, files, books)
        if found and await _has_backups(context):
            lines.append(say("forget_backups_too"))
        elif not (found or report.in_backups(backups)):
            lines.append(say("forget_backups_left"))
        question = say("forget_ask", **_counts(items, files, books, backups))
        notes = [search.forms, *remarks, *unread_lines(context, backups.unread)]
        show_sections(context, lines, report.in_backups(backups), report.staying(items), notes, [question])
        await _ask(context, matches, partial=bool(items.cut or items.related))
    if text and not {"file", "book"} & set(options):
        named = (*items.named, *items.related)
        await _suggest(context, text, {item.row.id for item in named if item.table == "messages"})


@on_yes("forget")
async def confirmed(context: Context, details: dict[str, Any]) -> None:
    matches, remarks = Matches(**details), []
    if matches.text:
        search = await find_text(context, Matches(text=matches.text, exact=matches.exact))
        going = await _files_going(context, matches, await context.user.memory.forgetting.preview(matches))
        remarks = await remarks_on(context, search, going)
        if search.matches.ids() - matches.ids():
            remarks.append(context.reporter.say("forget_newer"))
    others = [Matches(**other) for other in await context.user.memory.confirmations.waiting("forget")]
    await _carry_out(context, matches, remarks, quoting=False)
    for other in others:  # such as the name in the other alphabet; erasing has dropped their confirmations
        if other.text:
            await forget(context, f'"{other.text}"' if other.exact else other.text)


async def _find(context: Context, text: str, options: list[str]) -> Search:
    memory, folder = context.user.memory, context.user.folder
    quoted = _QUOTED.fullmatch(text)
    if not (text := quoted[1].strip() if quoted else text):
        raise UsageError
    if len(text) > LONGEST_TEXT:
        raise Problem("forget_too_long", limit=LONGEST_TEXT)
    if "book" in options:
        return Search(Matches(books=[number_in(text)]))
    if "file" in options:
        paths = await asyncio.to_thread(kept_files, folder)
        named = [str(path.relative_to(folder)) for path in paths if text in (path.name, name_as_sent(path))]
        return Search(Matches(files=named, file_name=text))
    if re.fullmatch(r"(#\d{1,11}[\s,]*)+", text) and not quoted:
        return Search(await memory.forgetting.with_quotations(list(map(int, re.findall(r"\d+", text)))))
    return await find_text(context, Matches(text=text, exact=bool(quoted), whole="whole" in options))


async def _ask(context: Context, matches: Matches, partial: bool) -> None:
    await context.ask_to_confirm("forget", vars(matches), "forget")
    if partial and matches.text and not matches.whole:
        typed = f'"{matches.text}"' if matches.exact else matches.text
        context.reporter.offer("forget_whole", f"/forget --whole {typed}")


async def _carry_out(context: Context, matches: Matches, remarks: list[str], quoting: bool) -> None:
    """In an order in which a repeat finds whatever a kill left: a file goes before its message."""
    user, memory, say = context.user, context.user.memory, context.reporter.say
    books, failures = await _books(context, matches), []
    async with memory.working.lock():  # a turn in progress could still write about it
        files = await _files_going(context, matches, await memory.forgetting.preview(matches))
        sent_books = [user.library.file_of(book) for book in books if user.library.was_sent(book)]
        marks = await asyncio.to_thread(FilePlan({}, [*files.changing, *sent_books]).marks)
        await memory.forgetting.record(marks)
        await asyncio.to_thread(files.carry_out)
        plan = await memory.forgetting.remove(matches)
        user.clear_private()
        await memory.forgetting.record(marks)  # again, for a backup that was made in between
    items = ForgetItems(plan)
    for book in books:
        failures += await _attempt(context, user.library.remove(book.id), "forget_book_later")
    if _changes_sent_journal(files):
        failures += await _attempt(context, _forget_estimates(context), "forget_index_later")
    failures += await _clear_remains(context)
    if items.counts()["entries"] or _changes_sent_journal(files):
        failures += await _attempt(context, user.journal.update_index(0), "forget_index_later")
    backups = _only_there(await _clean_backups(context, matches, rewrite=True), items, files, books)
    failures += [say("forget_backup_failed", reason=_backup_problem(context, p)) for p in backups.failures]
    if plan.cuts:
        user.indexing.start()
    if plan.summaries or await user.memory.pending_batches.get():  # a batch at the provider is withdrawn
        user.reflecting.start()
    report = ForgetReport(context, matches.text, quoting)
    lines = report.going(items, files, books)
    if backups.holding:
        lines.append(say("forget_backups_done", count=backups.holding))
    done = say("forget_done", **_counts(items, files, books, backups))
    notes = [*remarks, *unread_lines(context, backups.unread), *failures, say("forget_out_of_reach")]
    show_sections(context, [done], lines, report.in_backups(backups), report.staying(items), notes)


def _changes_sent_journal(files: FilePlan) -> bool:
    return any(path.parent.name == SENT_JOURNAL for path in files.changing)


async def _forget_estimates(context: Context) -> None:
    """Of entries that a sent journal has just lost. Erased on record, so that backups lose them too."""
    journal = context.user.journal
    if rows := await journal.estimates.orphans((await journal.read(ALL_TIME)).entries):
        await context.user.memory.forgetting.remove(Matches(others={"journal_estimates": rows}))


async def after_removal(context: Context, command: str) -> list[str]:
    """For a removed file or book: clears what it left, and names the `command` that reaches the backups."""
    memory = context.user.memory
    await memory.chunk_cache.clear(but_for=LISTS_KEY)
    lines = await _attempt(context, asyncio.to_thread(memory.database.scrub), "forget_scrub_later")
    if await _has_backups(context):
        lines.append(context.reporter.say("removed_but_in_backups", command=command))
        if for_page.get():
            context.reporter.offer("ui_forget_in_backups", command)
    return lines


async def _has_backups(context: Context) -> bool:
    backups = await asyncio.to_thread(automatic.found, context.settings, context.user.memory.database, "*")
    return bool(backups)


async def _clear_remains(context: Context) -> list[str]:
    """What removed rows leave in the database file, the cache and the index. Returns the failures."""
    memory = context.user.memory
    return [
        *await _attempt(context, asyncio.to_thread(memory.database.scrub), "forget_scrub_later"),
        *await _attempt(context, memory.working.drop_cached(), "forget_cache_later"),
        *await _attempt(context, memory.index.erase_forgotten(), "forget_index_later"),
    ]


async def _attempt(context: Context, step: Awaitable[None], key: str) -> list[str]:
    try:
        await step
    except Problem as problem:
        return [context.reporter.say(key, reason=problem)]
    return []


def _only_there(backups: Cleaned, items: ForgetItems, files: FilePlan, books: list[Book]) -> Cleaned:
    return backups.beyond(items.named, files.changing, {book.id for book in books})


def _counts(items: ForgetItems, files: FilePlan, books: list[Book], backups: Cleaned) -> dict[str, int]:
    count = len(files.changing) + len(books) + len(backups.files) + len(backups.books)
    return items.counts(list(backups.items.values())) | {"files": count}


async def _files_going(context: Context, matches: Matches, plan: ForgetPlan) -> FilePlan:
    """The files that were named or hold the text, and those that came with a message that goes."""
    user, folder = context.user, context.user.folder
    named = [folder / name for name in matches.files]
    matcher = matches.matcher()
    files = (
        await asyncio.to_thread(file_search(context, matcher).plan, named) if matcher else FilePlan({}, named)
    )
    paths = [folder / "files/made" / Path(path).name for path in ForgetItems(plan).made_files]
    if ForgetItems(plan).counts()["entries"] or _changes_sent_journal(files):
        # A list from /every may quote another part of a sentence that goes.
        paths += await asyncio.to_thread(list, (folder / "files/made").glob(f"{LIST_PREFIX}*.txt"))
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
    search = file_search(context, matcher) if matcher else None
    cleaner = BackupCleaner(context.settings, memory.database, memory.user, matches, search)

    def progress(done: int, total: int) -> None:
        loop.call_soon_threadsafe(lambda: context.reporter.progress("forget_backups", done=done, total=total))

    return await asyncio.to_thread(cleaner.run, rewrite, progress)


def _backup_problem(context: Context, problem: Problem) -> Problem:
    return problem if context.user.memory.user == OWNER else Problem("forget_ask_owner")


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
