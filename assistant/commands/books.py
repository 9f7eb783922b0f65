"""/books: what is in the library, and taking a book out of it."""

from typing import Any

from assistant.commands.command import Command, Effect, number_in, on_yes
from assistant.commands.forget import after_removal
from assistant.turn.direct_errand import says_yes, without_yes
from assistant.user.context import Context
from core.errors import MissingBooksFolder, Problem
from core.events import Notice, Reporter
from tools.library.catalogue import Book
from tools.library.notifications import with_gap

_WAIT_SECONDS = 20.0  # for a few new books; the list shows how far the others have got
_BUSY_WAIT_SECONDS = 1.0  # when books were already being indexed


def _effect(argument: str) -> Effect:
    verb = without_yes(argument).lower().split()[:1]
    return "destructive" if verb == ["remove"] else "undoable" if verb else "reads"


@Command("books", "books", _effect, "/books [remove N]", asks_first=True)
async def books(context: Context, argument: str) -> None:
    library = context.user.library
    match without_yes(argument).lower().split():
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
            path=library.file_of(book),
        )
        for book in removed
    ]
