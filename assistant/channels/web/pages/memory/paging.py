"""Where a list goes on, in an address."""

import re
from collections.abc import Sized
from datetime import UTC, datetime, timedelta

from starlette.exceptions import HTTPException

from assistant.channels.web.request import PageRequest
from memory.browse.lists import MemoryLists
from memory.browse.sweep import Bookmark

_START, _TICK = datetime.min.replace(tzinfo=UTC), timedelta(microseconds=1)


def lists_of(request: PageRequest) -> MemoryLists:
    return MemoryLists(request.user.memory.database, request.user_id)


def next_page(request: PageRequest, found: Sized, size: int) -> str:
    """For a list that is paged by `skip`, of which one more than a page was asked for."""
    return request.address(skip=request.count("skip") + size) if len(found) > size else ""


def spelled(bookmark: Bookmark | None) -> str:
    return f"{(bookmark.time - _START) // _TICK}-{bookmark.row}" if bookmark else ""


def bookmark_of(request: PageRequest, name: str = "below") -> Bookmark | None:
    if not (below := request.query(name)):
        return None
    if not (found := re.fullmatch(r"([0-2]?[0-9]{1,17})-([0-9]{1,18})", below)):
        raise HTTPException(404)
    return Bookmark(_START + int(found[1]) * _TICK, int(found[2]))
