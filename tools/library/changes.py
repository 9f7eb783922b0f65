"""Compares the catalogue with the folders, and records what came, changed, moved or went."""

import asyncio
from dataclasses import dataclass, field
from pathlib import Path

from core.errors import Problem
from tools.library.catalogue import Book, Catalogue, hashed_key_of
from tools.library.folder import BookFile, FolderListing, Folders, size_in


@dataclass
class FolderChanges:
    files: dict[str, BookFile]
    copying: list[str]  # not recorded yet
    problem: Problem | None  # with the user's own folder
    moved: list[tuple[Book, BookFile]] = field(default_factory=list)  # each book as it was, with its new file


async def list_files(folders: Folders, catalogue: Catalogue) -> tuple[FolderListing, dict[int, str]]:
    """The files that belong in the library, and those that are kept out, by the id of their exclusion."""
    listing, excluded = await asyncio.to_thread(folders.scan), {}
    # The reader's version, which begins a stamp, is no change to the file.
    exclusions = {
        (one.hashed_key, one.stamp.partition(":")[2]): one.id for one in await catalogue.exclusions()
    }
    if exclusions:
        for name, file in list(listing.files.items()):
            if number := exclusions.get((hashed_key_of(name), file.stamp.partition(":")[2])):
                excluded[number] = name
                del listing.files[name]
    return listing, excluded


async def find_changes(folders: Folders, catalogue: Catalogue) -> FolderChanges:
    books = await catalogue.books()
    listing, _ = await list_files(folders, catalogue)
    files, stamps = listing.files, {book.key: book.stamp for book in books}
    unknown = [name for name, file in files.items() if stamps.get(name) != file.stamp]
    unsettled = await asyncio.to_thread(lambda: [n for n in unknown if files[n].is_being_copied()])
    changes = FolderChanges(files, unsettled, listing.problem)
    copying, sizes = set(changes.copying), {files[name].size for name in changes.copying}
    new = {name: await asyncio.to_thread(files[name].file_hash) for name in unknown if name not in copying}
    # A removed file that was only touched must not be taken for a book that has moved there.
    exclusions = {(one.hashed_key, one.file_hash): one for one in await catalogue.exclusions()} if new else {}
    for key in new.keys() - stamps.keys():
        if exclusion := exclusions.get((hashed_key_of(key), new[key])):
            await catalogue.restamp(exclusion, files.pop(key).stamp)
            del new[key]

    def is_gone(book: Book) -> bool:
        if book.key in new:
            return True
        if book.key in files or not listing.covers(book.key):
            return False
        return size_in(book.stamp) not in sizes  # else it may be about to turn up under a new name

    async def move(book: Book, name: str, file_hash: str, replacing: int = 0) -> None:
        await catalogue.move(book.id, name, files[name].stamp, file_hash, replacing)
        changes.moved.append((book, files[name]))
        gone.remove(book)

    gone = list(filter(is_gone, books))
    # A new stamp on the same bytes: the file was touched, or restored from a backup.
    for book in [book for book in gone if book.file_hash and new.get(book.key) == book.file_hash]:
        await move(book, book.key, new.pop(book.key))
    for book in sorted(gone, key=lambda book: bool(book.copy_of)):
        name = next(
            (name for name, file_hash in new.items() if file_hash and file_hash == book.file_hash), None
        )
        # With another extension, a file that was refused may prove readable.
        if name and (book.length or Path(name).suffix == Path(book.key).suffix):
            await move(book, name, new.pop(name))
    copies = (
        {b.copy_of: b for b in await catalogue.books() if b.copy_of and is_current(b, files)} if gone else {}
    )
    for book in list(gone):
        if copy := copies.get(book.id):
            await move(book, copy.key, copy.file_hash, replacing=copy.id)
        elif book.key in new:
            await catalogue.mark_unread(book.id, files[book.key].stamp, new.pop(book.key))
        else:
            await catalogue.remove([book])
    for name, file_hash in new.items():
        await catalogue.add(name, files[name].stamp, file_hash)
    if unknown or gone:
        await _reread_orphaned_copies(catalogue)
    return changes


def is_current(book: Book, files: dict[str, BookFile]) -> bool:
    return book.key in files and files[book.key].stamp == book.stamp


async def _reread_orphaned_copies(catalogue: Catalogue) -> None:
    """A copy whose original has gone or changed is read as a book of its own."""
    books = await catalogue.books()
    contents = {book.id: book.text_hash for book in books if book.length}
    for book in books:
        if book.copy_of and contents.get(book.copy_of) != book.text_hash:
            await catalogue.mark_unread(book.id, book.stamp, book.file_hash)
