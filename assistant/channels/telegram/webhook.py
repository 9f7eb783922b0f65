"""Has Telegram post its updates to us. One is stored before the 200 that confirms it."""

import asyncio
import hmac
import logging
from urllib.parse import unquote, urlsplit

from aiogram import Bot
from aiogram.exceptions import TelegramBadRequest
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from assistant.channels.telegram import api
from assistant.settings import Settings
from core.errors import Problem

log = logging.getLogger(__name__)
LARGEST_UPDATE = 2**20  # bytes
CHECK_SECONDS = 60.0


class Webhook:
    def __init__(self, bot: Bot, settings: Settings, installation: str, receive: api.Receive) -> None:
        if not settings.telegram_webhook_secret:
            raise Problem("webhook_needs_secret")
        self._bot = bot
        self._secret = settings.telegram_webhook_secret
        self._url = settings.telegram_webhook_url.rstrip("/") + _ending(installation)
        self._receive = receive
        self._is_set = False
        path = unquote(urlsplit(self._url).path)
        self.routes = [Route(path, self._on_request, methods=["POST"], max_body_size=LARGEST_UPDATE)]

    async def step(self) -> None:
        """Set the webhook, and then see that it stays set and works: Telegram tells only if asked."""
        if self._is_set:
            await asyncio.sleep(CHECK_SECONDS)
            state = await self._bot.get_webhook_info()
            if state.url == self._url and state.pending_update_count and state.last_error_message:
                raise Problem("webhook_failing", reason=state.last_error_message)
            if state.url and state.url != self._url:
                raise Problem("webhook_taken")
            if state.url:
                return
        try:
            # With more than one connection, a message could overtake the one before it.
            await self._bot.set_webhook(
                self._url, max_connections=1, allowed_updates=api.UPDATES, secret_token=self._secret
            )
        except TelegramBadRequest as error:  # retried, since the host name may just not resolve yet
            raise Problem("webhook_refused", reason=error.message) from None
        self._is_set = True

    async def _on_request(self, request: Request) -> Response:
        given = request.headers.get("x-telegram-bot-api-secret-token", "")
        if not hmac.compare_digest(given.encode(), self._secret.encode()):
            return Response(status_code=403)
        try:
            update = await request.json()
        except (ValueError, RecursionError):
            update = None
        if not isinstance(update, dict) or not isinstance(update.get("update_id"), int):
            return Response(status_code=400)
        try:
            await self._receive([update])
        except Problem as problem:  # Telegram will bring it again
            log.warning("An update was not taken: %s", problem)
            return Response(status_code=503)
        return Response()


async def remove_if_ours(bot: Bot, installation: str) -> bool:
    """For a return to polling. Another program's webhook is left alone."""
    ours = (await bot.get_webhook_info()).url.endswith(_ending(installation))
    return ours and await bot.delete_webhook()


def _ending(installation: str) -> str:
    return f"/telegram/{installation}"
