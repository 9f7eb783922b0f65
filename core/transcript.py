"""A turn's events, collected into one reply."""

from collections.abc import Iterable

from core.citation import Citation
from core.events import Choice, Event, Failure, File, Notice, Text
from core.prompts import paragraphs


class Transcript:
    """For channels that show a reply all at once."""

    def __init__(self, events: Iterable[Event] = ()) -> None:
        self.answer = ""
        self.notices: list[str] = []
        self.choices: list[Choice] = []
        self.files: list[File] = []
        self.citations: list[Citation] = []
        self.failure = ""
        for event in events:
            self.add(event)

    def add(self, event: Event) -> None:
        match event:
            case Text():
                self.answer += event.text
            case Notice():
                self.notices.append(event.text)
            case Choice():
                self.choices.append(event)
            case File():
                self.files.append(event)
            case Citation():
                self.citations.append(event)
            case Failure():
                self.answer, self.failure = "", event.text

    @property
    def remarks(self) -> str:
        """The plain text that goes after the answer."""
        return "\n\n".join(filter(None, dict.fromkeys([*self.notices, self.failure])))

    @property
    def file_lines(self) -> str:
        return "\n".join(": ".join(filter(None, (file.caption, file.path))) for file in self.files)

    @property
    def typed_choices(self) -> list[Choice]:
        return [choice for choice in self.choices if not choice.button_only]

    def __str__(self) -> str:
        choices = "" if self.failure else "\n".join(f"{c.label}: {c.command}" for c in self.typed_choices)
        return paragraphs(self.answer.strip(), self.remarks, self.file_lines, choices)
