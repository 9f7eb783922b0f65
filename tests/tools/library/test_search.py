from datetime import timedelta

import pytest

from core import clock
from core.errors import Problem
from core.events import SILENT
from tests.tools.library.shelf import DREAMS, MARKETS, ROULETTE, Shelf, chapters
from tools.library import library, notifications
from tools.library.catalogue import Book, Chapter
from tools.library.names import find_chapters, select


def book(number, path, title="", author="", age=0, **state):
    found = clock.now() - timedelta(seconds=age)
    usual = {"length": 1, "waiting": 0, "problem": None, "copy_of": None, "announced": False}
    return Book(number, path, "", "", "", title, author, found=found, **usual | state)


BOOKS = [
    book(1, "Психология/f.html", "Dream Psychology", "Sigmund Freud"),
    book(2, "Психология/США/v.epub", "The Varieties of Religious Experience", "William James"),
    book(3, "trading/lefevre.txt", "Reminiscences of a Stock Operator", "Edwin Lefèvre"),
    book(4, "igrok.pdf", "Игрок", "Ф. М. Достоевский"),
    book(5, "p6.fb2", "Палата № 6", "Антон Павлович Чехов"),
    book(6, "Jung/notes.txt", "Psychology"),
    book(7, "w1.fb2", "Война и мир. Том 1", "Лев Толстой"),
    book(8, "w2.fb2", "Война и мир. Том 2", "Лев Толстой"),
    book(9, "trading/copy.pdf", copy_of=4),
]


@pytest.mark.parametrize(
    ("names", "ids"),
    [
        ({"author": "Фрейда"}, [1]),
        ({"author": "S. FREUD"}, [1]),
        ({"author": "Уильям Джеймс"}, [2]),
        ({"author": "Lefevre"}, [3]),
        ({"author": "Лефевр"}, [3]),
        ({"author": "Dostoyevsky"}, [4]),
        ({"author": "Chekhov"}, [5]),
        ({"author": "Юнг"}, [6]),
        ({"book": "«Игроке»"}, [4]),
        ({"book": "Reminiscenses"}, [3]),
        ({"book": "Freud's book on dreams"}, [1]),
        ({"book": "Psychology"}, [6]),
        ({"book": "войну и мир"}, [7, 8]),
        ({"book": "Война и мир, том II"}, [8]),
        ({"book": "w1.fb2"}, [7]),
        ({"folder": "психологии/"}, [1, 2]),
        ({"folder": "Trading"}, [3, 4]),
        ({"folder": "Психология", "author": "James"}, [2]),
    ],
)
def test_names_as_people_say_them(names, ids):
    assert [found.id for found in select(BOOKS, **names)] == ids


@pytest.mark.parametrize(
    "names",
    [
        {"author": "Fromm"},
        {"book": "Палата 7"},
        {"book": "%"},
        {"folder": "cooking"},
        {"book": "Dream Journal"},
    ],
)
def test_a_name_that_is_not_there_is_not_guessed(names):
    with pytest.raises(Problem, match="The library has no"):
        select(BOOKS, **names)


TITLES = [
    "Preface",
    "Part One › Chapter I. Habit",
    "Part One › Chapter II. Will",
    "Part Two › Chapter I. Rest",
]
TITLES += ["Глава Х", "Глава XI › 1", "Глава XI › 2", "Песнь третья"]


@pytest.mark.parametrize(
    ("name", "spans"),
    [
        ("#4", [(4, 4)]),
        ("#0", []),
        ("#99", []),
        ("habits", [(2, 2)]),
        ("chapter 2", [(3, 3)]),
        ("Part 1", [(2, 3)]),
        ("part two, chapter one", [(4, 4)]),
        ("chapter 1", [(2, 2), (4, 4)]),
        ("10", [(5, 5)]),
        ("одиннадцатую главу", [(6, 7)]),
        ("песнь 3", [(8, 8)]),
        ("chapter 40", []),
    ],
)
def test_chapters_by_number_or_title(name, spans):
    found = find_chapters([Chapter(title, n, n) for n, title in enumerate(TITLES, 1)], name)
    assert [(chapter.first, chapter.last) for chapter in found] == spans


def test_a_batch_is_told_when_it_is_done_and_a_slow_one_tells_its_failures_first():
    slow = [
        book(1, "a", age=100, waiting=1),
        book(2, "b", age=99),
        book(3, "c", age=98, problem=Problem("x")),
    ]
    sent, growing = book(4, "d", age=20), book(5, "e", age=1)
    assert notifications.due([*slow, sent, growing], working=True) == [slow[2], sent]
    assert notifications.due([growing], working=False) == [growing]
    assert (
        notifications.due([book(6, "f", length=None), book(7, "g", problem=Problem("x"))], working=True) == []
    )


def test_a_long_batch_names_a_few_and_counts_the_rest():
    lines = notifications.message([book(n, f"{n}.txt") for n in range(100)], SILENT).splitlines()
    assert len(lines) == 12 and lines[-1] == "And 90 more: see /books."


async def test_a_line_is_found_whatever_its_words_and_a_search_can_be_narrowed(start, monkeypatch):
    shelf = Shelf(start(), monkeypatch)
    monkeypatch.setattr(library, "_CANDIDATES", 1)
    line = "The cart went by. And so it was, after all, not for him."
    shelf.put("sleep/a.md", f"---\nauthor: Ann Lee\n---\n{chapters({'Wishes': DREAMS, 'Road': line})}")
    shelf.put(
        "b.md", chapters({"Him": "Not for him it was.", "Hope": MARKETS, "Ёлка": "Всё ещё та же ёлка."})
    )
    shelf.put("Игра.txt", ROULETTE)
    await shelf.sync()

    async def first(query, *floor, **names):
        return [passage.place for passage in await shelf.library.search(query, 1, *floor, **names)]

    assert await first("So it was after all not for him") == ["Road"]
    assert await first("where does the speculator say “was, after all”?") == ["Road"]
    assert await first("все еще та же") == ["Ёлка"]
    assert await first("что значат сны о полёте") == ["Wishes"]
    assert await first("a gambler bets on red at roulette") == ["§ 1"]
    assert await first("so it was", 0.9) == []
    assert await shelf.texts("so it was", book="игра") == [ROULETTE]
    assert len(await shelf.texts("speculator", author="Lee")) == 2
    assert await shelf.texts("speculator", folder="sleep") == await shelf.texts("speculator", author="Lee")
    found = await shelf.library.find("a cart", 9, translation="рулетка")
    assert {hit.passage.place for hit in found[:2]} == {"Road", "§ 1"}
