"""The record of a slash command. Dispatch, /help, completion, menus and the manual's table come from it."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, Literal

from assistant.user.context import Context
from core.texts import Language, say

Handler = Callable[[Context, str], Awaitable[None]]  # takes what follows the command's name
Confirmed = Callable[[Context, dict[str, Any]], Awaitable[None]]  # takes the confirmation's details
# Pages of the manual, in the order in which /help lists their commands.
Page = Literal[
    "journal",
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


@dataclass(frozen=True)
class Command:
    """Decorates its handler. Its texts are `usage_NAME` and `about_NAME` in texts.toml."""

    name: str
    page: Page
    owner_only: bool = False
    mcp_may_run: bool = False  # never if it confirms, erases or prints a secret
    cancellable: bool = True
    secret_argument: bool = False  # a channel must not store the message
    takes_key: bool = False  # keys are cut from any other message
    takes_files: bool = False

    def __call__(self, handler: Handler) -> Handler:
        commands[self.name] = (self, handler)
        return handler

    def usage(self, language: Language) -> str:
        return say(f"usage_{self.name}", language)

    def help(self, language: Language) -> str:
        return say(f"about_{self.name}", language)


def on_yes(kind: str) -> Callable[[Confirmed], Confirmed]:
    """Decorates what carries out a confirmation of this kind."""

    def register(handler: Confirmed) -> Confirmed:
        confirmations[kind] = handler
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
