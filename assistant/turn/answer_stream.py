"""The main model's answer on its way to the user."""

from collections.abc import Sequence

from core.events import Reporter, Text
from helper.chunks import SourceText
from helper.quotes.checker import Checker, Said
from helper.quotes.originals import Originals

_MOST_LISTED, _WORDS_LISTED = 6, 5


class AnswerStream:
    def __init__(self, reporter: Reporter) -> None:
        self._reporter = reporter
        self._new_paragraph = False
        self._originals: list[SourceText] = []
        self._checker = Checker(None, reporter.language, lambda piece: reporter.emit(Text(piece)))

    @property
    def text(self) -> str:
        """As it is stored: the labels are for the user alone."""
        return self._checker.written

    @property
    def labelled(self) -> list[list[str]]:
        """The paragraphs that got a label, each as written and as shown."""
        return self._checker.labelled

    @property
    def confirmed(self) -> dict[str, SourceText]:
        """The true quotations, with where each is."""
        return self._checker.confirmed

    def check_against(self, originals: Sequence[SourceText]) -> None:
        """From now on, quotations are checked."""
        self._checker.flush()
        self._originals[:0] = originals
        self._checker.originals = Originals(self._originals)

    def allow(self, texts: Sequence[SourceText]) -> None:
        """These are from the conversation, and may be quoted as well."""
        self._originals += [Said(source.heading, source.text) for source in texts]
        if self._checker.originals:
            self._checker.originals = Originals(self._originals)

    def say(self, piece: str) -> None:
        if self._new_paragraph and self.text:
            self._checker.feed("\n\n")
            self._checker.flush()
        self._new_paragraph = False
        self._checker.feed(piece)

    def pause(self) -> None:
        self._checker.flush()
        self._new_paragraph = True

    def name_places(self, sources: Sequence[str]) -> None:
        """List where each quotation is from, since a model may get it wrong. Entries' dates are inline."""
        lines = [
            f"“{_beginning(text)}…” — {source.heading}"
            for text, source in self._checker.confirmed.items()
            if source.heading in sources
            and not source.day
            and not Originals([SourceText(source.heading, "")]).holding(text)
        ]
        if lines:
            self._reporter.notice("quotes_confirmed", places="\n".join(lines[:_MOST_LISTED]))


def _beginning(quotation: str) -> str:
    return " ".join(quotation.split()[:_WORDS_LISTED]).strip('«»“”„",.;:')
