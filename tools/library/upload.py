"""Takes a book that was sent. It is read before it is kept, so the sender hears at once if it is refused."""

import asyncio
import re
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from core.errors import NeedsOcr, Problem, file_errors
from core.events import Reporter
from tools.files import safe_name, save_new
from tools.library.catalogue import Book
from tools.library.document import Document
from tools.library.folder import BookFile, file_at
from tools.library.formats import READERS, book_suffix
from tools.library.formats.isolated import read_isolated
from tools.library.library import Library
from tools.library.sync import ScanError, prepare, stop_scanning


def file_name(name: str) -> str:
    """A browser saves a second `book.fb2.zip` as `book.fb2 (1).zip`."""
    return safe_name(re.sub(r"\.fb2( ?\(\d+\))\.zip$", r"\1.fb2.zip", name, flags=re.IGNORECASE))


def save_book(folder: Path, name: str, data: bytes) -> Path:
    # The library would pass over Word's lock files, and the folder's own note.
    name = safe_name(name).removeprefix("~$").lstrip(".")
    return save_new(folder, "README (1).md" if name.lower() == "readme.md" else name, data)


@dataclass(frozen=True)
class BookUpload:
    library: Library
    name: str
    data: bytes
    replacing: int = 0  # the book that it may be a copy of, and that the caller removes afterwards
    fewest_words: int = 0

    async def accept(self, reporter: Reporter) -> Book:
        """Keeps the book and says so. A file that is refused is a Problem. The caller starts a sync."""
        if not book_suffix(self.name):
            raise Problem("book_not_a_book", supported=", ".join(READERS))
        with TemporaryDirectory(prefix="zapiski-") as folder:  # the parser is another process
            path = Path(folder, self.name)
            with file_errors(self.name):
                await asyncio.to_thread(path.write_bytes, self.data)
            file_hash = await asyncio.to_thread(BookFile(path, len(self.data), 0).file_hash)
            await self._refuse_copy(file_hash)
            try:
                document = await self._read(path, reporter)
            except NeedsOcr:
                if not self.replacing:  # a sync reads it once Tesseract is there
                    await self._keep(file_hash, None)
                raise
        book = await self._keep(file_hash, document)
        reporter.notice("book_received" if document else "book_received_scan", name=book.path)
        if book.gap:
            reporter.tell(book.gap)
        namesakes = (b for b in await self.library.catalogue.books() if b.path == self.name)
        if book.path != self.name and not self.replacing and (other := next(namesakes, None)):
            reporter.notice("book_kept_beside", name=self.name, number=other.id)
        return book

    async def _read(self, path: Path, reporter: Reporter) -> Document | None:
        """None for a scan, which can take an hour. Only one that replaces a book is waited for."""

        def scanning(done: int, total: int) -> None:
            reporter.progress("shelving_scanning", name=self.name, done=done, total=total)

        reporter.progress("shelving_checking", name=self.name)
        try:
            document = await read_isolated(path, scanning if self.replacing else stop_scanning)
        except ScanError:
            return None
        least = self.fewest_words
        if sum(len(section.text.split(maxsplit=least)) for section in document.sections) < least:
            raise Problem("book_too_short")
        return document

    async def _keep(self, file_hash: str, document: Document | None) -> Book:
        library, catalogue = self.library, self.library.catalogue
        text_hash, sections = await asyncio.to_thread(prepare, document) if document else ("", [])
        async with library.receiving:  # two files may have the same name, or the same text
            await self._refuse_copy(file_hash, text_hash)
            path = await asyncio.to_thread(save_book, library.folders.sent, self.name, self.data)
            if not (file := await asyncio.to_thread(file_at, path)):
                raise Problem("book_removed_meanwhile")
            key = library.folders.sent_key(path.name)
            return await catalogue.add_sent(key, file.stamp, file_hash, document, text_hash, sections)

    async def _refuse_copy(self, file_hash: str, text_hash: str = "") -> None:
        for book in await self.library.catalogue.books():
            # The same text in a better format may replace a book, but not the very same file.
            same_text = text_hash and text_hash == book.text_hash and book.length
            same_file = file_hash == book.file_hash and (book.copy_of or not book.problem)
            is_copy = same_file or (same_text and book.id != self.replacing)
            if is_copy and await asyncio.to_thread(file_at, self.library.file_of(book)) is not None:
                raise Problem("book_already_here", name=book.path)
