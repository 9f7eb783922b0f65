"""Working memory in Redis. While Redis is down, windows come from SQL and locks from files."""

import asyncio
import logging
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from datetime import timedelta

from pydantic import TypeAdapter, ValidationError
from redis.asyncio import Redis
from redis.asyncio.lock import Lock
from redis.exceptions import LockError, RedisError

from core.errors import Problem
from core.waiting import is_cancelled
from memory.working import Window
from memory.working.local import LocalCache

log = logging.getLogger(__name__)
_WINDOW = TypeAdapter(Window)
_KEPT = timedelta(days=7)
LOCK_SECONDS = 15.0


class RedisCache:
    def __init__(self, client: Redis, installation: str, local: LocalCache) -> None:
        self._client = client
        self._prefix = f"zapiski:{installation}"
        self._local = local
        self._down = False

    @classmethod
    def at(cls, url: str, installation: str, local: LocalCache) -> "RedisCache":
        return cls(Redis.from_url(url, socket_connect_timeout=2, socket_timeout=2), installation, local)

    @contextmanager
    def _if_possible(self) -> Iterator[None]:
        try:
            yield
            self._down = False
        except (RedisError, OSError) as error:
            if not self._down:
                log.warning("Redis (ZAPISKI_REDIS_URL) failed, going on without it: %s", error)
            self._down = True

    async def get(self, user: int) -> Window | None:
        with self._if_possible():
            if data := await self._client.get(f"{self._prefix}:{user}:window"):
                try:
                    return _WINDOW.validate_json(data)
                except ValidationError:  # written by another version
                    return None
        return None

    async def put(self, user: int, window: Window) -> None:
        with self._if_possible():
            await self._client.set(f"{self._prefix}:{user}:window", _WINDOW.dump_json(window), ex=_KEPT)

    async def drop(self, user: int) -> None:
        try:
            await self._client.delete(f"{self._prefix}:{user}:window")
        except (RedisError, OSError) as error:
            raise Problem("redis_failed") from error

    @asynccontextmanager
    async def lock(self, user: int) -> AsyncIterator[None]:
        async with self._local.lock(user):
            lock = self._client.lock(f"{self._prefix}:{user}:lock", timeout=LOCK_SECONDS, sleep=0.05)
            with self._if_possible():
                await lock.acquire()
            renewal = asyncio.create_task(self._renew(lock))
            try:
                yield
            finally:
                renewal.cancel()
                with self._if_possible(), suppress(LockError):
                    await lock.release()

    async def _renew(self, lock: Lock) -> None:
        while not is_cancelled():
            await asyncio.sleep(LOCK_SECONDS / 3)
            with self._if_possible():
                try:
                    await lock.reacquire()
                except LockError:  # Redis was down when the turn began, or has come back empty
                    await lock.acquire(blocking=False)

    async def close(self) -> None:
        await self._client.aclose()
