"""The chat in a terminal."""

import asyncio
import re
import signal
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager, suppress

from prompt_toolkit import PromptSession
from prompt_toolkit.completion import WordCompleter
from prompt_toolkit.key_binding import KeyBindings
from prompt_toolkit.patch_stdout import patch_stdout
from rich.console import Console
from rich.text import Text

from assistant import dispatch
from assistant.background import scheduler
from assistant.channels.terminal.output import printable
from assistant.channels.terminal.render import live_turn
from assistant.commands import COMMANDS
from assistant.user.context import Incoming
from assistant.wiring import Runtime
from core.errors import Problem
from core.events import Reporter
from core.transcript import Transcript
from memory import presence
from memory.accounts.admission import has_telegram
from tools.planner.planner import Planner

_NEWS_SECONDS = 1


async def chat(runtime: Runtime) -> None:
    async with delivering_reminders(runtime):
        await _converse(runtime)
    memory = runtime.user().memory
    planner = Planner(memory, Reporter((await memory.profile.get()).language or runtime.settings.language))
    if await planner.reminders.active() and (warning := planner.warn_if_undelivered()):
        print(warning)


@asynccontextmanager
async def delivering_reminders(runtime: Runtime) -> AsyncIterator[None]:
    tasks = [asyncio.create_task(job) for job in (scheduler.run(runtime, owner_only=True), announce(runtime))]
    try:
        yield
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)


async def _converse(runtime: Runtime) -> None:
    console, person = Console(highlight=False), runtime.user()
    say = Reporter((await person.memory.profile.get()).language or runtime.settings.language).say
    if runtime.models:
        console.print(Text(say("chat_banner", model=runtime.models.main.name), style="dim"))
    else:
        console.print(Text(say("chat_banner_no_model"), style="yellow"))
    person.resume_work()
    keys = KeyBindings()
    keys.add("escape", "enter")(lambda event: event.current_buffer.newline())
    names = {f"/{name}": say(f"about_{name}") for name in COMMANDS}
    completer = WordCompleter(list(names), meta_dict=names, pattern=re.compile(r"^/\w*"), sentence=True)
    prompt: PromptSession[str] = PromptSession(
        completer=completer, complete_while_typing=False, key_bindings=keys
    )
    while True:
        preferences = await person.memory.profile.get()
        private, say = preferences.private, Reporter(preferences.language or runtime.settings.language).say
        try:
            with patch_stdout():
                text = await prompt.prompt_async(
                    [("bold", f"\n{say('private_prompt') if private else ''}› ")]
                )
        except KeyboardInterrupt:
            continue
        except EOFError:
            return
        if text.strip().lower() in ("/quit", "/exit"):
            return
        if text.strip() and not await _interruptible(
            asyncio.create_task(show_turn(runtime, Incoming(text), console))
        ):
            console.print(Text(say("stopped"), style="dim"))


async def announce(runtime: Runtime) -> None:
    """Print reminders and other news, unless Telegram is there to deliver them.

    The prompt and a running turn each redirect `print`, so it lands above what they draw."""
    memory = runtime.user().memory

    async def show() -> None:
        for events in await memory.notifications.take():
            print(printable(str(Transcript(events))), flush=True)

    async def goes_to_telegram() -> bool:
        return presence.is_running(runtime.settings.home, "telegram") and await has_telegram(
            runtime, memory.user
        )

    while True:
        with suppress(Problem):  # the next turn will say what is wrong
            if await memory.notifications.waiting() and not await goes_to_telegram():
                await asyncio.shield(show())
        await asyncio.sleep(_NEWS_SECONDS)


async def _interruptible(task: asyncio.Task[bool]) -> bool:
    """Ctrl-C stops the turn, not the chat. False if it did."""
    loop = asyncio.get_running_loop()
    loop.add_signal_handler(signal.SIGINT, task.cancel)
    try:
        await asyncio.wait([task])
    finally:
        loop.remove_signal_handler(signal.SIGINT)
    if not task.cancelled():
        task.result()
    return not task.cancelled()


async def show_turn(runtime: Runtime, incoming: Incoming, console: Console | None = None) -> bool:
    """Stream one turn to the screen. False if it failed."""
    with live_turn(console) as view, runtime.watched_by(view.show_progress):
        async with aclosing(dispatch.reply(runtime, incoming)) as events:
            async for event in events:
                view.add(event)
    return not view.transcript.failure
