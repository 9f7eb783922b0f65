"""The record of a slash command. Dispatch, /help, completion, menus and the manual's table come from it."""

import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, Literal

from assistant.turn.direct_errand import without_yes
from assistant.user.context import Context
from core.texts import Language, say

Handler = Callable[[Context, str], Awaitable[None]]  # takes what follows the command's name
Confirmed = Callable[[Context, dict[str, Any]], Awaitable[None]]  # takes the confirmation's details
# "standing" is undoable too, but goes on acting by itself, as a routine does.
Effect = Literal["reads", "undoable", "standing", "destructive", "outward"]
# Pages of the manual, in the order in which /help lists their commands.
Page = Literal[
    "journal",
    "analysis",
    "memory",
    "privacy",
    "books",
    "attachments",
    "reminders",
    "english",
    "mcp",
    "web",
    "telegram",
    "commands",
]

commands: dict[str, tuple["Command", Handler]] = {}
confirmations: dict[str, Confirmed] = {}
refusals: dict[str, Confirmed] = {}


@dataclass(frozen=True)
class Command:
    """Decorates its handler. Its texts are `usage_NAME` and `about_NAME` in texts.toml."""

    name: str
    page: Page
    effect: Effect | Callable[[str], Effect] = "destructive"  # the function takes the argument
    # Its line in the `run_command` tool. None if it confirms, or deals in access or secrets.
    model_usage: str | None = None
    asks_first: bool = False  # before anything destructive, unless the argument has --yes
    owner_only: bool = False
    mcp_may_run: bool = False  # never if it confirms, erases or prints a secret
    cancellable: bool = True
    secret_argument: bool = False  # a channel must not store the message
    secret_reply: bool = False  # nor what it answers
    takes_key: bool = False  # keys are cut from any other message
    takes_files: bool = False

    def __call__(self, handler: Handler) -> Handler:
        commands[self.name] = (self, handler)
        return handler

    def effect_of(self, argument: str) -> Effect:
        return self.effect(argument) if callable(self.effect) else self.effect

    def usage(self, language: Language) -> str:
        return say(f"usage_{self.name}", language)

    def help(self, language: Language) -> str:
        return say(f"about_{self.name}", language)


def when(pattern: str, effect: Effect) -> Callable[[str], Effect]:
    """For a command that only reads unless its argument begins like this."""
    return lambda argument: effect if re.match(pattern, without_yes(argument), re.IGNORECASE) else "reads"


def on_yes(kind: str) -> Callable[[Confirmed], Confirmed]:
    """Decorates what carries out a confirmation of this kind."""

    def register(handler: Confirmed) -> Confirmed:
        confirmations[kind] = handler
        return handler

    return register


def on_no(kind: str) -> Callable[[Confirmed], Confirmed]:
    """Decorates what clears up after a confirmation of this kind is declined."""

    def register(handler: Confirmed) -> Confirmed:
        refusals[kind] = handler
        return handler

    return register


class UsageError(Exception):
    """The argument does not fit. `run` answers with the command's usage."""

    def __init__(self, usage: str = "") -> None:
        super().__init__(usage)
        self.usage = usage  # the key of a more exact one


def number_in(argument: str, usage: str = "") -> int:
    if not (argument.isdecimal() and len(argument) < 12):
        raise UsageError(usage)
    return int(argument)
