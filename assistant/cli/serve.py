"""`zapiski serve`: the bot, the reminders, the backups and the watch on the books, until it is stopped."""

import asyncio
import gc
import importlib
import signal

from assistant.background import book_watcher, scheduler
from assistant.backups import automatic
from assistant.channels.ipc import server as handover
from assistant.wiring import Runtime
from core import tokens
from core.events import Reporter
from core.loop import together
from memory.accounts.users import all_users


async def serve(runtime: Runtime, reporter: Reporter) -> None:
    web = await asyncio.to_thread(importlib.import_module, "assistant.channels.web.server")
    if runtime.settings.telegram_bot_token:
        # aiogram takes seconds to import.
        telegram = await asyncio.to_thread(importlib.import_module, "assistant.channels.telegram.bot")
        bot = telegram.Telegram(runtime, reporter)
        channels = [web.run(runtime, reporter, bot.routes), bot.run()]
    else:
        channels = [web.run(runtime, reporter)]
        reporter.notice("serve_no_telegram")
    if not runtime.models:
        reporter.notice("serve_no_model")
    people = [runtime.user(user) for user in all_users(runtime.database)]

    for person in people:
        person.resume_work()
    backups = automatic.daily(runtime)
    channels += [handover.run(runtime), _warm_up(runtime)]
    running = asyncio.create_task(
        together([book_watcher.watch_books(runtime, reporter), scheduler.run(runtime), backups, *channels])
    )
    for stop in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(stop, running.cancel)
    await asyncio.wait([running])
    if not running.cancelled():
        running.result()


async def _warm_up(runtime: Runtime) -> None:
    """Load now what the first message would have to wait for."""
    if runtime.models:
        await runtime.models.main.provider()
        await runtime.models.helper.provider()
    await asyncio.to_thread(tokens.count, "")
    gc.freeze()  # a full collection that walked all the libraries would stall the event loop
