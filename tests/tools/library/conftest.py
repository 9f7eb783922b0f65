import pytest

from tools.library.formats import read_book


@pytest.fixture
def read_text(tmp_path):
    def read(text, name="book.txt", encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return read_book(tmp_path / name)

    return read
