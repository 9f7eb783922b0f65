"""Fetches the files of a turn, and says which of them cannot be had."""

import asyncio
import io
import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from aiogram import Bot
from aiogram.exceptions import TelegramBadRequest, TelegramRetryAfter

from assistant.channels.telegram import api
from assistant.channels.telegram.messages import TelegramMessage, Upload
from assistant.user.incoming import Attachment, Incoming
from core.errors import Problem
from core.events import Reporter
from core.loop import together
from memory.archive.messages import attached

MOST_MEGABYTES = 20  # all that Telegram lets a bot download
_SPARE_BYTES = 2**20  # for the database to record it
_TRIES = 4
_SECONDS = 180


def check_room(home: Path, messages: Sequence[TelegramMessage]) -> None:
    """A document that cannot be saved waits with Telegram, and its turn is tried again."""
    sizes = [each.upload.size for each in messages if each.upload and each.upload.kind == "document"]
    needed = sum(size for size in sizes if size <= MOST_MEGABYTES * 2**20)
    if needed and shutil.disk_usage(home).free < needed + _SPARE_BYTES:
        raise Problem("disk_full")


async def with_files(
    bot: Bot, incoming: Incoming, messages: Sequence[TelegramMessage], reporter: Reporter
) -> Incoming:
    missing = []
    for kind in dict.fromkeys(message.unread for message in messages if message.unread):
        reporter.notice(f"telegram_unread_{kind}")
        missing.append(kind)

    async def fetch(upload: Upload) -> Attachment | None:
        reporter.progress("telegram_downloading")
        try:
            return Attachment(upload.kind, upload.name, await _download(bot, upload), upload.seconds)
        except Problem as problem:
            reporter.tell(problem)
            missing.append(upload.name)
            return None

    files = await together(fetch(message.upload) for message in messages if message.upload)
    # Without a note, the model would answer "what do you think of this?" as if it had seen it.
    notes = [attached(f"{name}, which could not be read; the user has been told") for name in missing]
    return replace(incoming, attachments=tuple(filter(None, files)), attached=(*incoming.attached, *notes))


async def _download(bot: Bot, upload: Upload) -> bytes:
    too_big = Problem("telegram_too_big", name=upload.name, limit=MOST_MEGABYTES)
    if upload.size > MOST_MEGABYTES * 2**20:
        raise too_big
    for tries_left in reversed(range(_TRIES)):
        try:
            file, data = await bot.get_file(upload.id), io.BytesIO()
            await bot.download_file(file.file_path or "", data, timeout=_SECONDS)
            return data.getvalue()
        except api.FAULTS as error:
            if isinstance(error, TelegramBadRequest) and "too big" in error.message:
                raise too_big from None
            pause = error.retry_after if isinstance(error, TelegramRetryAfter) else api.PAUSE_SECONDS
            await asyncio.sleep(pause if tries_left else 0)
    raise Problem("telegram_not_downloaded", name=upload.name)
