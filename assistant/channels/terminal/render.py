"""Draws a turn in a terminal as its events come."""

from collections.abc import Iterator
from contextlib import contextmanager

from markdown_it import MarkdownIt
from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.markdown import Markdown
from rich.segment import SegmentLines
from rich.spinner import Spinner
from rich.text import Text

from assistant.channels.tables import fit_tables
from assistant.channels.terminal.output import printable
from core.events import Event, Progress
from core.transcript import Transcript

_PARSER = MarkdownIt("js-default")  # Rich's own would take List<int> for HTML and drop it


class TurnView:
    def __init__(self, console: Console) -> None:
        self.transcript = Transcript()
        self._console = console
        self._spinner = Spinner("dots", style="dim")
        self._waiting = True

    def add(self, event: Event) -> None:
        self.transcript.add(event)
        self.show_progress(event)
        self._waiting = isinstance(event, Progress) or not self.transcript.answer

    def show_progress(self, event: Event) -> None:
        if isinstance(event, Progress):
            self._spinner.update(text=Text(printable(event.text), style="dim"))

    def so_far(self) -> RenderableType:
        # Only the last screenful, since lines that have scrolled away cannot be redrawn.
        lines = self._console.render_lines(_markdown(self.transcript.answer, self._console.width), pad=False)
        lines = lines[-max(1, self._console.height - 3) :]
        return Group(SegmentLines(lines, new_lines=True), self._spinner if self._waiting else "")

    def print_whole(self) -> None:
        console, transcript = self._console, self.transcript
        if transcript.answer:
            console.print(_markdown(transcript.answer, console.width))
        if transcript.remarks:
            style = "red" if transcript.failure else "dim" if transcript.answer else ""
            console.print(Text(printable(transcript.remarks), style=style))
        if transcript.files:
            console.print(Text(printable(transcript.file_lines), style="cyan"), soft_wrap=True)
        for choice in transcript.typed_choices:
            console.print(Text.assemble(f"{printable(choice.label)}: ", (choice.command, "bold cyan")))


@contextmanager
def live_turn(console: Console | None = None) -> Iterator[TurnView]:
    console = console or Console(highlight=False)
    view = TurnView(console)
    try:
        with Live(get_renderable=view.so_far, console=console, transient=True, refresh_per_second=10):
            yield view
    finally:
        view.print_whole()


def _markdown(text: str, width: int) -> Markdown:
    markdown = Markdown("", hyperlinks=False)
    markdown.parsed = _PARSER.parse(fit_tables(printable(text), width - 4))  # Rich would cut wide cells short
    return markdown
