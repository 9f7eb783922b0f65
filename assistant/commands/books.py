"""/books: what is in the library, and taking a book out of it."""

from typing import Any

from assistant.commands.showing import number_in, offer, show
from assistant.openings import says_yes, without_yes
from assistant.session import Confirmation, Session
from core.events import Notice, Reporter
from core.texts import Problem
from tools.library.catalogue import Book
from tools.library.news import with_gap

_PATIENCE = 20.0  # seconds for a few new books; the list shows how far the others have got
_GLANCE = 1.0


async def books(session: Session, argument: str) -> None:
    library = session.person.library
    match without_yes(argument).lower().split():
        case ["remove", *rest]:
            await _ask_to_remove(session, " ".join(rest), says_yes(argument))
        case ["restore", number]:
            if not await library.restore(number_in(number, "usage_books")):
                raise Problem("books_not_removed", number=number)
            await _list(session)
        case ["retry"]:
            await _list(session, retry=True)
        case []:
            await _list(session)
        case _:
            raise Problem("books_usage")


async def _list(session: Session, retry: bool = False) -> None:
    library, shelving, reporter = session.person.library, session.person.shelving, session.reporter
    busy = any(not book.finished for book in await library.catalogue.books())
    if retry:
        await library.retry()
    shelving.start()
    if await shelving.wait(reporter, _GLANCE if busy else _PATIENCE) and shelving.problem:
        if shelving.problem.key == "library_no_folder":
            raise shelving.problem
        reporter.tell(shelving.problem)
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


async def _ask_to_remove(session: Session, argument: str, confirmed: bool) -> None:
    actions = session.person.memory.actions
    await actions.withdraw("remove_book")  # a bare /yes must never confirm an earlier request
    details = {"book": number_in(argument, "usage_books")}
    if confirmed:
        await _remove(session, details)
        return
    going = await _going(session, details["book"])
    show(session, session.reporter.say("books_remove_ask"), *_fates(session, going, "books_will_delete"))
    action = await actions.propose("remove_book", details)
    offer(session, "remove", f"/yes {action}")
    offer(session, "cancel", f"/no {action}")


async def _remove(session: Session, details: dict[str, Any]) -> None:
    library, say = session.person.library, session.reporter.say
    going = await _going(session, details["book"])
    lines = _fates(session, going, "books_deleted")
    if own := [book for book in going if not library.was_sent(book)]:
        lines.append(say("books_restore_hint", number=own[0].id))
    await library.remove(details["book"])
    show(session, say("books_removed"), *lines)


async def _going(session: Session, number: int) -> list[Book]:
    if not (going := await session.person.library.with_copies(number)):
        raise Problem("books_no_such_number", number=number)
    return going


def _fates(session: Session, going: list[Book], if_sent: str) -> list[str]:
    """What becomes of each book's file."""
    library = session.person.library
    return [
        session.reporter.say(
            if_sent if library.was_sent(book) else "books_file_stays",
            book=f"{book.id}. {book.name}",
            path=library.file_of(book),
        )
        for book in going
    ]


CONFIRMATIONS: dict[str, Confirmation] = {"remove_book": _remove}
