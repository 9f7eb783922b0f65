"""Puts a book that was sent in a chat into the user's data."""

from pathlib import Path

from core.errors import Problem
from tools.files import safe_name, save_new


def save_book(folder: Path, name: str, data: bytes) -> Problem:
    """Returns what to tell the sender."""
    # The library would pass over Word's lock files, and the folder's own note.
    name = safe_name(name).removeprefix("~$")
    name = "README (1).md" if name.lower() == "readme.md" else name
    before = set(folder.glob("*"))
    path = save_new(folder, name, data)
    return Problem("book_already_here" if path in before else "book_received", name=path.name)
