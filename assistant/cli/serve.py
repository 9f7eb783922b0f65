"""`zapiski serve`: the bot, the reminders, the backups and the watch on the books, until it is stopped."""

import asyncio
import gc
import importlib
import signal

from starlette.routing import Route

from assistant.background import book_watcher, daily_backup, scheduler
from assistant.channels.ipc import server
from assistant.channels.mcp.http import McpEndpoint
from assistant.wiring import Runtime
from core import tokens
from core.events import Reporter
from core.loop import together
from memory.accounts.users import all_users


async def serve(runtime: Runtime, reporter: Reporter) -> None:
    web = await asyncio.to_thread(importlib.import_module, "assistant.channels.web.server")
    backend = runtime.backend
    runtime.leave_unattended()
    mcp = McpEndpoint(backend)
    routes, channels = [Route("/mcp", mcp)], []
    if runtime.settings.telegram_bot_token:
        # aiogram takes seconds to import.
        telegram = await asyncio.to_thread(importlib.import_module, "assistant.channels.telegram.bot")
        bot = telegram.TelegramChannel(backend, reporter)
        routes += bot.routes
        channels.append(bot.run())
    else:
        reporter.notice("serve_no_telegram")
    if not runtime.models:
        reporter.notice("serve_no_model")
    for user in all_users(runtime.database):
        (await runtime.open_user(user)).resume_work()
    jobs = [book_watcher.watch_books(backend, reporter), scheduler.run(backend), daily_backup.run(backend)]
    channels += [web.run(backend, reporter, routes), server.run(backend)]
    running = asyncio.create_task(together([*jobs, *channels, _warm_up(runtime)]))
    for stop in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(stop, running.cancel)
    await asyncio.wait([running])
    await mcp.aclose()
    if not running.cancelled():
        running.result()


async def _warm_up(runtime: Runtime) -> None:
    """Load now what the first message would have to wait for."""
    if runtime.models:
        await runtime.models.main.provider()
        await runtime.models.helper.provider()
    await asyncio.to_thread(tokens.count, "")
    gc.freeze()  # a full collection that walked all the libraries would stall the event loop
