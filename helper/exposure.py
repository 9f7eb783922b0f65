"""What the helper has in view, which decides whether a call may leave the machine unasked."""

from dataclasses import dataclass, field
from itertools import pairwise

from memory.search.terms import stems


def phrases(text: str) -> set[str]:
    return set(map(" ".join, pairwise(stems(text))))


def terms(text: str) -> set[str]:
    return {*stems(text), *phrases(text)}


@dataclass
class HelperView:
    private: bool = False  # the journal, memory, plans or a sent file
    outside: bool = False  # text that the user did not write
    # Terms of what the main model is given unasked, such as facts. Its task may pass them on.
    remembered: set[str] = field(default_factory=set)

    def could_leak(self, outgoing: str) -> bool:
        return self.outside and (self.private or not self.remembered.isdisjoint(terms(outgoing)))

    def add_public(self, text: str) -> None:
        """Words that came from outside, or have already gone there, give nothing away."""
        self.remembered -= terms(text)
