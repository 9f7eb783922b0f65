"""A library to test on. Books are parsed in the test's process unless it asks for the real child."""

import asyncio

from memory.search.engine import Engine
from tools.library import folder, sync, upload
from tools.library.formats import read_book

DREAMS = "A dream of flying or falling often disguises a wish that the sleeper will not admit by day."
MARKETS = "A speculator who averages down on a losing position is ruined by hope."
ROULETTE = "Игрок поставил последние деньги на красное, и рулетка забрала всё."


class Shelf:
    def __init__(self, bot, monkeypatch):
        self.bot, self.library = bot, bot.user.library
        self.folder = self.library.folder
        self.read, self.embedded = [], []
        add = Engine.add

        async def read(path, progress=None, child=None):
            self.read.append(path.name)
            return read_book(path, progress)

        def counted(engine, user, kind, pieces):
            add(engine, user, kind, pieces)
            self.embedded += [piece.text for piece in pieces if kind == "passage"]

        monkeypatch.setattr(folder, "SETTLE_SECONDS", 0)
        monkeypatch.setattr(sync, "read_isolated", read)
        monkeypatch.setattr(upload, "read_isolated", read)
        monkeypatch.setattr(Engine, "add", counted)

    def put(self, name, text, encoding="utf-8"):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(text, encoding=encoding)

    def move(self, name, to):
        (self.folder / to).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).rename(self.folder / to)

    async def sync(self):
        """Each file with the key of its problem. `read` and `embedded` then hold what this sync did."""
        self.read.clear()
        self.embedded.clear()
        await self.library.sync()
        return {book.path: book.problem and book.problem.key for book in await self.library.catalogue.books()}

    async def texts(self, query="anything", **options):
        return [passage.text for passage in await self.library.search(query, 100, **options)]


def chapters(texts):
    return "\n\n".join(f"# {title}\n\n{text}" for title, text in texts.items())


async def eventually(check, seconds=60):
    async with asyncio.timeout(seconds):
        while not (result := await check()):
            await asyncio.sleep(0.05)
    return result
