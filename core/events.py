"""What a turn tells its channel while it runs."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, get_args

from core.citation import Citation
from core.errors import Problem
from core.texts import Language, say


@dataclass(frozen=True)
class Text:
    """The next piece of the answer, in Markdown."""

    text: str


@dataclass(frozen=True)
class Progress:
    """What is going on just now. Each replaces the one before."""

    text: str


@dataclass(frozen=True)
class Notice:
    """Plain text written by code, not by a model, to show with the answer."""

    text: str
    secret: str = ""  # the part that lets someone in. A channel that holds replies shows this one once


@dataclass(frozen=True)
class Choice:
    """Something the user can do next: a button where there are buttons, else a command to type."""

    label: str
    command: str
    button_only: bool = False  # where there are no buttons, the text around it is enough


@dataclass(frozen=True)
class File:
    """A chart or a page made for the user, which is in their folder of files."""

    path: str
    caption: str = ""


@dataclass(frozen=True)
class Failure:
    """Why the turn has no answer. Any text that came before it is incomplete."""

    text: str
    postponed: int = 0  # the stored message, if it only needs the provider to come back


Event = Text | Progress | Notice | Choice | File | Citation | Failure


def to_json(event: Event) -> dict[str, Any]:
    return {"name": type(event).__name__} | {k: v for k, v in vars(event).items() if v or k != "secret"}


def from_json(stored: dict[str, Any]) -> Event:
    fields = dict(stored)
    kinds: dict[str, Callable[..., Event]] = {kind.__name__: kind for kind in get_args(Event)}
    return kinds[fields.pop("name")](**fields)


@dataclass(frozen=True)
class Reporter:
    """Sends events, wording the fixed ones in the user's language."""

    language: Language = "en"
    emit: Callable[[Event], None] = lambda event: None

    def say(self, key: str, /, **values: object) -> str:
        return say(key, self.language, **values)

    def progress(self, key: str, /, **values: object) -> None:
        self.emit(Progress(self.say(key, **values)))

    def notice(self, key: str, /, **values: object) -> None:
        self.emit(Notice(self.say(key, **values)))

    def reveal(self, text: str, secret: str) -> None:
        self.emit(Notice(text, secret))

    def show(self, *lines: str) -> None:
        self.emit(Notice("\n".join(lines).strip()))

    def offer(self, label: str, command: str) -> None:
        self.emit(Choice(self.say(label), command))

    def shortcut(self, label: object, command: str) -> None:
        """A button for something that the reply's text already explains."""
        self.emit(Choice(str(label), command, button_only=True))

    def ask(self, confirmation: int, label: str = "confirm") -> None:
        self.offer(label, f"/yes {confirmation}")
        self.offer("cancel", f"/no {confirmation}")

    def tell(self, problem: Problem) -> None:
        """Show a problem that does not end the turn."""
        self.emit(Notice(problem.say(self.language)))


SILENT = Reporter()
