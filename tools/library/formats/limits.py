"""What a book may take. A book is held in memory whole while it is read."""

from core.errors import Problem

MB = 1024 * 1024
FILE_MB = 200  # mostly pictures, which are never loaded
TEXT_MB = 50  # some fifteen copies of War and Peace
MEMORY_MB = 2048  # for the parser's process; only Linux enforces it
NESTING = 2048  # tags within tags; libxml2 sets this one
MARKDOWN_NESTING = 100  # each level of a list counts twice
OCR_PAGES = 2000
SECONDS = 180  # to parse a book, and again for each page that OCR reads


def check_file(size: int) -> None:
    if size > FILE_MB * MB:
        raise Problem("book_too_big", limit=FILE_MB)


def check_text(size: int) -> None:
    if size > TEXT_MB * MB:
        raise Problem("book_too_much_text", limit=TEXT_MB)
