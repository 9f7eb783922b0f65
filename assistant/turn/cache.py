"""Chooses how long the provider keeps the prompt, by what the user's own pauses would have cost."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import pairwise

from core.model import Model

RECENT_CALLS = 100
_NEW_SHARE = 0.1  # of a prompt: the last exchange, which is written even when the rest is read


def lifetime(model: Model, cache_1h: bool) -> timedelta:
    return timedelta(hours=1) if cache_1h else model.cache_lifetime


def an_hour_pays(model: Model, calls: Sequence[datetime]) -> bool:
    """It makes every write dearer, and saves only on the pauses that it alone outlasts."""
    short, long, read = model.price.cache_write, model.price.cache_write_1h, model.price.cache_read
    if short is None or long is None or read is None:
        return False
    pauses = [later - earlier for earlier, later in pairwise(sorted(calls))]

    def cost(write: float, kept: timedelta) -> float:
        return sum(write if pause > kept else read + _NEW_SHARE * write for pause in pauses)

    return cost(long, lifetime(model, True)) < cost(short, lifetime(model, False))
