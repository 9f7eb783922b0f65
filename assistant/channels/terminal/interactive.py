"""The chat in a terminal."""

import asyncio
import re
import signal
from contextlib import suppress

from prompt_toolkit import PromptSession
from prompt_toolkit.completion import WordCompleter
from prompt_toolkit.key_binding import KeyBindings
from prompt_toolkit.patch_stdout import patch_stdout
from rich.console import Console
from rich.text import Text

from assistant.channels.terminal.output import printable
from assistant.channels.terminal.render import live_turn
from assistant.commands.table import COMMANDS
from assistant.user import welcome
from assistant.user.backend import Backend
from assistant.user.incoming import Incoming
from core.errors import Problem
from core.transcript import Transcript
from memory import presence
from memory.queues.notifications import Notifications
from memory.sql.database import OWNER

_POLL_SECONDS = 1
# While it is entered, progress that belongs to no turn goes to the given function.


async def chat(backend: Backend) -> None:
    console, user = Console(highlight=False), await backend.open_user(OWNER)
    reporter = backend.reporter(user)
    if user.models:
        console.print(Text(reporter.say("chat_banner", model=user.models.main.name), style="dim"))
    else:
        console.print(Text(reporter.say("chat_banner_no_model"), style="yellow"))
    if await user.memory.profile.is_new():
        console.print(Text(f"\n{await welcome.opening(user, reporter.language)}"))
    user.resume_work()
    keys = KeyBindings()
    keys.add("escape", "enter")(lambda event: event.current_buffer.newline())
    names = {f"/{name}": command.help(reporter.language) for name, command in COMMANDS.items()}
    completer = WordCompleter(list(names), meta_dict=names, pattern=re.compile(r"^/\w*"), sentence=True)
    prompt: PromptSession[str] = PromptSession(
        completer=completer, complete_while_typing=False, key_bindings=keys
    )
    while True:
        private, say = not (await user.refresh()).persistent, backend.reporter(user).say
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
            asyncio.create_task(show_turn(backend, Incoming(text, private=private), console))
        ):
            console.print(Text(say("stopped"), style="dim"))


async def print_notifications(backend: Backend) -> None:
    """Print reminders and other notifications, unless Telegram is there to deliver them.

    The prompt and a running turn each redirect `print`, so it lands above what they draw."""

    async def show() -> None:
        for events in await notifications.take():
            print(printable(str(Transcript(events))), flush=True)

    async def goes_to_telegram() -> bool:
        return presence.is_running(backend.settings.home, "telegram") and await backend.has_telegram(OWNER)

    notifications = Notifications(backend.database, OWNER)
    while True:
        with suppress(Problem):  # the next turn will say what is wrong
            if await notifications.waiting() and not await goes_to_telegram():
                await asyncio.shield(show())
        await asyncio.sleep(_POLL_SECONDS)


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


async def show_turn(backend: Backend, incoming: Incoming, console: Console | None = None) -> bool:
    """Stream one turn to the screen. False if it failed."""
    with live_turn(console) as view:
        return not (await backend.take_turn(incoming, OWNER, view.add)).failure
