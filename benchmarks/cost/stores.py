"""Large archives, made quickly."""

from dataclasses import replace
from functools import cache
from itertools import islice
from pathlib import Path
from unittest.mock import patch

import numpy as np
from numpy.typing import NDArray

from benchmarks.cost.chats import running
from benchmarks.cost.provider import Provider
from benchmarks.recall_data import filler, locomo
from memory.archive.imports import ImportedMessage
from memory.search.encoder import Encoder

_REAL = 500  # texts that are embedded; the other messages get one of their vectors, with noise
_NOISE = 0.3


@cache
def _records(data: Path, size: int) -> list[ImportedMessage]:
    """One message in ten is from LoCoMo's last four conversations, so that the chat has much to recall."""
    chats = [record for chat, _ in islice(locomo(data), 1, None) for record in chat][: size // 10]
    mine = [replace(r, speaker="", role="assistant" if n % 2 else "user") for n, r in enumerate(chats)]
    return [*mine, *filler(data, size - len(mine))]


async def fill(api: Provider, folder: Path, data: Path, size: int) -> None:
    """Search takes as long over these vectors as over real ones, but what it finds means little."""
    records, dice, encode = _records(data, size), np.random.default_rng(0), Encoder.encode
    chosen = {record.text for record in records[:: max(1, size // _REAL)]}
    real: list[NDArray[np.float32]] = []

    def cheaply(encoder: Encoder, text: str) -> NDArray[np.float32]:
        if text in chosen or not real:
            real.append(encode(encoder, text))
            return real[-1]
        vector = real[-1] + dice.normal(0, _NOISE / encoder.size**0.5, encoder.size)
        return np.asarray(vector / np.linalg.norm(vector), dtype=np.float32)

    async with running(api, folder) as bot:
        await bot.memory.index.check()
        await bot.memory.index.expect()
        for start in range(0, size, 500):
            await bot.memory.imports.add(records[start : start + 500])
        with patch.object(Encoder, "encode", cheaply):
            await bot.memory.index.catch_up("message")
