"""/books: what is in the library; adding, replacing and removing a book."""

from typing import Any

from assistant.commands.command import Command, Effect, number_in, on_yes
from assistant.commands.forget import after_removal
from assistant.turn.attachments import refuse
from assistant.turn.attachments.documents import add_book
from assistant.turn.direct_errand import says_yes, without_yes
from assistant.user.context import Context
from assistant.user.incoming import Attachment
from core.errors import MissingBooksFolder, Problem
from core.events import Notice, Reporter
from core.texts import for_page
from tools.library.catalogue import Book
from tools.library.notifications import with_gap
from tools.library.upload import BookUpload, file_name

_WAIT_SECONDS = 20.0  # for a few new books; the list shows how far the others have got
_BUSY_WAIT_SECONDS = 1.0  # when books were already being indexed
_FEWEST_WORDS = 5  # a file with fewer was picked by mistake


def _effect(argument: str) -> Effect:
    verb = without_yes(argument).lower().split()[:1]
    return "destructive" if verb in (["remove"], ["replace"]) else "undoable" if verb else "reads"


@Command("books", "books", _effect, "/books [remove N]", asks_first=True, takes_files=True)
async def books(context: Context, argument: str) -> None:
    library, words = context.user.library, without_yes(argument).lower().split()
    if context.incoming.attachments and words[:1] not in (["add"], ["replace"]):
        context.reporter.notice("books_file_unused")
    match words:
        case ["add"]:
            await _add(context)
        case ["replace", number]:
            await _replace(context, number_in(number))
        case ["remove", *rest]:
            await _ask_to_remove(context, " ".join(rest), says_yes(argument))
        case ["restore", number]:
            if not await library.restore(number_in(number)):
                raise Problem("books_not_removed", number=number)
            await _list(context)
        case ["retry"]:
            await _list(context, retry=True)
        case []:
            await _list(context)
        case _:
            raise Problem("books_usage")


async def _add(context: Context) -> None:
    if not context.incoming.attachments:
        raise Problem("books_add_needs_files")
    refused = []
    for file in context.incoming.attachments:
        try:
            await _take(context, file)
        except Problem as problem:
            refused.append(problem)
    refuse(context, refused)


async def _replace(context: Context, number: int) -> None:
    old, *_ = await _with_copies(context, number)
    if len(context.incoming.attachments) != 1:
        raise Problem("books_replace_needs_file", number=number)
    try:
        new = await _take(context, context.incoming.attachments[0], replacing=number)
    except Problem as problem:
        raise Problem("books_not_replaced", reason=problem, book=old.name) from problem
    # A failed file that is sent again, and can now be read, is itself the new book.
    if new.id != number and await context.user.library.catalogue.book(number):
        await _remove(context, {"book": number})


async def _take(context: Context, file: Attachment, replacing: int = 0) -> Book:
    name = file_name(file.name)
    try:
        context.conversation.require_storage("private_book")
        if not file.data:
            raise Problem("attachment_empty")
        return await add_book(
            context, BookUpload(context.user.library, name, file.data, replacing, _FEWEST_WORDS)
        )
    except Problem as problem:
        raise Problem("attachment_failed", name=name, reason=problem) from problem


async def _list(context: Context, retry: bool = False) -> None:
    library, library_sync, reporter = context.user.library, context.user.library_sync, context.reporter
    busy = any(not book.finished for book in await library.catalogue.books())
    if retry:
        await library.retry()
    library_sync.start()
    if (
        await library_sync.wait(reporter, _BUSY_WAIT_SECONDS if busy else _WAIT_SECONDS)
        and library_sync.problem
    ):
        if isinstance(library_sync.problem, MissingBooksFolder):
            raise library_sync.problem
        reporter.tell(library_sync.problem)
    if for_page.get():  # which has the list already
        reporter.notice("ui_books_retried" if retry else "ui_book_restored")
        return
    found = await library.catalogue.books()
    lines = [list_books(found, reporter, numbered=True)] if found else []
    lines += [reporter.say("books_in_transit", name=name) for name in await library.unlisted()]
    for number, path in (await library.excluded()).items():
        lines.append(reporter.say("books_excluded", number=number, name=path.name))
    if any(book.fault for book in found):
        lines.append(reporter.say("books_retry_hint"))
    reporter.emit(Notice("\n".join(lines) or reporter.say("library_empty", folder=library.folder)))


def list_books(found: list[Book], reporter: Reporter, numbered: bool = False) -> str:
    """Those that are ready, then those in progress, then the failures."""

    def line(book: Book) -> str:
        if book.problem:
            return reporter.say("book_failed", name=book.path, reason=book.problem)
        if book.unread:
            return reporter.say("books_unread", name=book.path)
        name = f"{book.name} ({book.path})"
        if book.waiting:
            return reporter.say("books_indexing", name=name, percent=book.percent)
        return with_gap(name, book, reporter)

    ordered = sorted(found, key=lambda b: (bool(b.problem), not b.finished, b.path))
    return "\n".join(f"{book.id}. {line(book)}" if numbered else line(book) for book in ordered)


async def _ask_to_remove(context: Context, argument: str, confirmed: bool) -> None:
    await context.user.memory.confirmations.withdraw("remove_book")  # a bare /yes must not confirm an old one
    details = {"book": number_in(argument)}
    if confirmed:
        await _remove(context, details)
        return
    removed = await _with_copies(context, details["book"])
    context.reporter.show(
        context.reporter.say("books_remove_ask"), *_file_lines(context, removed, "books_will_delete")
    )
    await context.ask_to_confirm("remove_book", details, "remove")


@on_yes("remove_book")
async def _remove(context: Context, details: dict[str, Any]) -> None:
    library, say = context.user.library, context.reporter.say
    removed = await _with_copies(context, details["book"])
    lines = _file_lines(context, removed, "books_deleted")
    if own := [book for book in removed if not library.was_sent(book)]:
        lines.append(say("books_restore_hint", number=own[0].id))
    await library.remove(details["book"])
    lines += await after_removal(context, f"/forget --book {details['book']}")
    context.reporter.show(say("books_removed"), *lines)


async def _with_copies(context: Context, number: int) -> list[Book]:
    if not (removed := await context.user.library.with_copies(number)):
        raise Problem("books_no_such_number", number=number)
    return removed


def _file_lines(context: Context, removed: list[Book], if_sent: str) -> list[str]:
    """What becomes of each book's file."""
    library = context.user.library
    return [
        context.reporter.say(
            if_sent if library.was_sent(book) else "books_file_stays",
            book=f"{book.id}. {book.name}",
            name=book.name,
            path=library.file_of(book),
        )
        for book in removed
    ]
