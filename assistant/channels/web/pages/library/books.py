"""The list of books, and one book with its contents."""

from starlette.responses import Response

from assistant.channels.web.pages.library import hits
from assistant.channels.web.request import PageRequest
from core.errors import Problem
from tools.library.formats import READERS

PAGE = 30  # books
CHAPTERS = 100


async def shelf(request: PageRequest) -> Response:
    if request.query("q"):
        return await hits.page(request, None)
    library, before, failed = request.user.library, request.count("before"), bool(request.count("failed"))
    books = await library.catalogue.newest(before, PAGE + 1, failed)
    arriving, problem = [], request.user.library_sync.problem
    if library.activity.running and not (before or failed):  # at any other time, a sync has listed them all
        try:
            arriving = await library.unlisted()
        except Problem as error:
            problem = error
    return await request.page(
        "library/books.html",
        books=books[:PAGE],
        older=books[PAGE - 1].id if len(books) > PAGE else 0,
        before=before,
        failed=failed,
        arriving=arriving[:PAGE],
        working=library.activity.running or any(not book.finished for book in books),
        problem=problem,
        suffixes=list(READERS),
        **await _tabs(request),
    )


async def removed(request: PageRequest) -> Response:
    """The books that were taken out, while their files are still in the user's folder."""
    files = await request.user.library.excluded()
    return await request.page(
        "library/removed.html",
        files={number: path.name for number, path in files.items()},
        suffixes=list(READERS),
        **await _tabs(request),
    )


async def _tabs(request: PageRequest) -> dict[str, bool]:
    catalogue = request.user.library.catalogue
    return {
        "has_books": bool(await catalogue.newest(0, 1)),
        "has_failed": bool(await catalogue.newest(0, 1, failed=True)),
        "has_removed": await catalogue.has_exclusions(),
    }


async def book(request: PageRequest) -> Response:
    library = request.user.library
    if not (found := await library.catalogue.book(request.count("book"))):
        return await request.page("library/gone.html", 404, quote="")
    if request.query("q"):
        return await hits.page(request, found)
    chapters = await library.catalogue.contents(found.id, request.count("from"), CHAPTERS + 1)
    return await request.page(
        "library/book.html",
        book=found,
        opening=next(iter(await library.catalogue.stretch(found.id, 1, 1)), None),
        chapters=chapters[:CHAPTERS],
        later=chapters[CHAPTERS][1] if len(chapters) > CHAPTERS else 0,
        was_sent=library.was_sent(found),
        suffixes=list(READERS),
    )
