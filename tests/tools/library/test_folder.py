import os
import sys

import pytest

from core.errors import Problem
from tools.library import folder
from tools.library.folder import file_at, scan


def put(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text("Text")


def test_only_what_may_be_a_book_is_listed(tmp_path):
    books = ["Сны.fb2.zip", "a/b/c.PDF", "page.html", "odd.djvu", "old_files/kept.txt"]
    put(tmp_path, *books, ".git/x.txt", "~$x.docx", "README.md", "a/cover.jpg", "page_files/1.png", "x.txt~")
    put(tmp_path, "__MACOSX/a.epub", "b.epub.crdownload", "firefox.pdf", "firefox.pdf.part")
    os.mkfifo(tmp_path / "pipe.txt")
    (tmp_path / "dangling.txt").symlink_to(tmp_path / "nowhere")
    assert sorted(scan(tmp_path).files) == sorted(books)


def test_a_linked_folder_is_followed_once(tmp_path):
    put(tmp_path, "calibre/a.txt", "books/b.txt")
    (tmp_path / "books/calibre").symlink_to(tmp_path / "calibre")
    (tmp_path / "calibre/back").symlink_to(tmp_path / "books")
    assert sorted(scan(tmp_path / "books").files) == ["b.txt", "calibre/a.txt"]


def test_a_missing_folder_is_not_an_empty_one(tmp_path):
    with pytest.raises(Problem, match="check ZAPISKI_BOOKS"):
        scan(tmp_path / "unmounted")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells whether a file is open for writing")
def test_a_copy_that_has_stalled_is_still_a_copy(tmp_path, monkeypatch):
    path = tmp_path / "a.txt"
    path.write_text("Fresh")
    assert file_at(path).is_being_copied()
    monkeypatch.setattr(folder, "SETTLE_SECONDS", 0)
    with path.open("a"):
        assert file_at(path).is_being_copied()
    assert not file_at(path).is_being_copied()
