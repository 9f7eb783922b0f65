"""Works out what private and outside text can get to the helper, in its task or the recent messages."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from core.messages import Message
from helper.digest import OUTSIDE, WAITING, is_private
from helper.exposure import HelperView, phrases, terms
from memory.forget.sentences import sentences

RECENT = 2  # exchanges that the helper is shown
_OWN_FILE = re.compile(r"^\[Attached (?:file|photo|recording)\b", re.MULTILINE)
# What code puts around remembered text. "2026" or "user" in a query gives nothing away.
_FRAMING = re.compile(
    r"\d{4}-\d\d-\d\d|</?\w+>|\b(?:User|Assistant|(?:New |Changed )?[Ff]act)\b|no longer true"
)


@dataclass(frozen=True)
class Exchange:
    """A message of the user's, and all that followed it."""

    question: Message
    rest: list[Message] = field(default_factory=list)

    @property
    def results(self) -> list[str]:
        return [message.text for message in self.rest if message.role == "tool"]

    @property
    def private(self) -> bool:
        return bool(_OWN_FILE.search(self.question.text)) or any(map(is_private, self.results))

    @property
    def recalled(self) -> bool:
        return any(call.name == "recall" for message in self.rest for call in message.calls)

    @property
    def brought_outside(self) -> bool:
        return "<forwarded>" in self.question.text or "<attached>" in self.question.text

    @property
    def outside(self) -> bool:
        return self.brought_outside or any(OUTSIDE in result for result in self.results)


def exchanges(messages: Sequence[Message]) -> list[Exchange]:
    found: list[Exchange] = []
    for message in messages:
        if message.role == "user":
            found.append(Exchange(message))
        elif found:
            found[-1].rest.append(message)
    return found


def view_of(
    messages: Sequence[Message],
    *,
    unstored: Sequence[Message],
    outside: bool,
    memory: str,
    changes: str,
    recalled: str,
) -> HelperView:
    """`messages` end with the turn in progress. `memory`, `changes` and `recalled` are as in its prompt,
    and `unstored` are those of a private chat.

    Every prompt holds some memory, and old material stays in the window for long. If that alone counted,
    all research would need a yes. So it counts when its words, or their meaning, turn up in a call.
    """
    *earlier, now = chat = exchanges(messages)
    read = [each for each in earlier if each.private or each.recalled]
    private = (
        now.private
        or any(each.private or each.recalled for each in earlier[-RECENT:])
        or (now.outside and bool(read))
        or (now.brought_outside and bool(recalled))
    )
    # Prose shares a word with almost any query, so of notes, the summary and the model's own earlier
    # answers it takes two words in a row.
    facts = memory.partition("<facts>")[2].partition("</facts>")[0]
    said = re.sub(r"(?ms)^Assistant\b.*?(?=^User\b|\Z)", "", recalled)
    exact = [facts, changes, said, *(message.text for each in read for message in each.rest)]
    remembered = terms(_FRAMING.sub(" ", "\n".join(exact)))
    remembered |= phrases(_FRAMING.sub(" ", f"{memory}\n{recalled}"))
    for number, each in enumerate(earlier):
        if number < len(earlier) - RECENT or each.question in unstored:
            remembered |= phrases(each.question.text)
    lines = sentences(_FRAMING.sub(" ", "\n\n".join([memory, changes, said])))
    statements = [" ".join(found) for line in lines if (found := re.findall(r"[^\W_]+", line))]
    view = HelperView(private, outside, remembered, statements, now.question.text)
    view.add_public(now.question.text)
    for each in chat:
        if each.outside and not each.private:
            # The report on a call that was held may repeat that call.
            for text in (each.question.text, *(result for result in each.results if WAITING not in result)):
                view.add_public(text)
    return view
