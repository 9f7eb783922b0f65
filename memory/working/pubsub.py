"""Messages between workers, by Redis's publish and subscribe. Nothing is stored, so one may be lost."""

import asyncio
import json
import logging
import uuid
from collections.abc import Callable
from typing import Any

from core.waiting import is_cancelled

log = logging.getLogger(__name__)
RECONNECT_SECONDS = 1.0


class PubSub:
    """With no URL it does nothing."""

    def __init__(self, url: str, installation: str) -> None:
        self._url = url
        self._topic = f"zapiski:{installation}:relay"
        self._me = uuid.uuid4().hex
        self._client: Any = None  # set only while Redis answers, so that a dead one delays nobody

    async def tell(self, payload: dict[str, Any]) -> None:
        if self._client:
            from redis.exceptions import RedisError

            try:
                await self._client.publish(self._topic, json.dumps([self._me, payload]))
            except (RedisError, OSError) as error:
                log.debug("The other workers could not be told: %s", error)

    async def listen(self, on_message: Callable[[dict[str, Any]], None]) -> None:
        """Pass each message from another worker to `on_message`, until cancelled."""
        if not self._url:
            return
        from redis.asyncio import Redis
        from redis.exceptions import RedisError

        options: dict[str, Any] = {
            "socket_connect_timeout": 2,
            "socket_timeout": 2,
            "health_check_interval": 10,
        }
        while not is_cancelled():
            try:
                async with Redis.from_url(self._url, **options) as client, client.pubsub() as topic:
                    await topic.subscribe(self._topic)
                    self._client = client
                    while not is_cancelled():
                        if message := await topic.get_message(ignore_subscribe_messages=True, timeout=5):
                            sender, payload = json.loads(message["data"])
                            if sender != self._me:
                                on_message(payload)
            except (RedisError, OSError) as error:
                if self._client:
                    log.warning("Redis (ZAPISKI_REDIS_URL) failed, going on without it: %s", error)
            finally:
                self._client = None
            await asyncio.sleep(RECONNECT_SECONDS)
