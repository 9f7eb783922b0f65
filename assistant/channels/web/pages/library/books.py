"""The library page: the books, and a search of their passages."""

from starlette.responses import Response

from assistant.channels.web.request import PageRequest
from core.errors import Problem
from tools.library.formats import READERS

_PASSAGES = 8


async def page(request: PageRequest) -> Response:
    library, query = request.user.library, request.query("q")
    books = await library.catalogue.books()
    arriving, passages, problem = [], [], request.user.library_sync.problem
    try:
        arriving = await library.unlisted()
        passages = await library.search(query, _PASSAGES) if query else []
    except Problem as error:
        problem = error
    return await request.page(
        "library/books.html",
        books=sorted(books, key=lambda book: (book.finished, bool(book.problem), book.name.casefold())),
        arriving=arriving,
        working=bool(arriving) or any(not book.finished for book in books),
        query=query,
        passages=passages,
        problem=problem,
        suffixes=list(READERS),
    )
