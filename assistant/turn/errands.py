"""The errands of one turn: what the helper is told, and what comes back."""

import asyncio
import math
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from assistant.turn import exposure
from assistant.turn.answer_stream import AnswerStream
from assistant.turn.direct_errand import DirectErrand
from assistant.turn.prompt import Prompt, as_message
from assistant.user.context import Context
from core import tokens
from core.errors import AbortTurn, Problem
from core.messages import Message
from core.model import Model
from core.periods.period import union
from core.prompts import paragraphs
from helper import agent
from helper.analysis.every import find_every
from helper.digest import OUTSIDE, Digest, DigestBuilder
from helper.errand import Errand
from helper.exposure import HelperView
from helper.toolsets.journal import DEFAULT_DAYS, JournalToolset
from memory import guard
from memory.archive.messages import StoredMessage
from tools.links import addresses_in


@dataclass(frozen=True)
class GuidedErrand(DirectErrand):
    """A reading that code has more to say about."""

    beside: str = ""  # what the main model is given after the digest, with its own instructions


@dataclass
class Errands:
    context: Context
    message: StoredMessage
    main: Model
    helper: Model
    prompt: Prompt
    stream: AnswerStream
    view: Callable[[], HelperView]
    agreed: bool  # to whatever reading may cost
    sources: list[str] = field(default_factory=list)
    _held: list[dict[str, Any]] = field(default_factory=list)

    async def ask_helper(self, task: str) -> str:
        """Have the helper search the journal, the books or the web, open a link, read an attached file or
        a shortened message (give its number), or analyse and chart a table. Say what you need.
        A dream goes to the books and to earlier dreams."""
        try:
            return await self.fetch(DirectErrand(task))
        except Problem as problem:
            if not isinstance(problem, AbortTurn):
                self.context.reporter.tell(problem)
            raise

    async def fetch(self, direct: DirectErrand) -> str:
        errand = self._errand(direct.task)
        if not direct.periods:
            self.context.reporter.progress("helper_working")
            errand.links = await self._links()
            return self._take(await agent.run(errand, self._recent()))
        if direct.assumed:
            errand.tell(Problem("period_assumed", days=DEFAULT_DAYS))
        if direct.every:
            await find_every(errand, direct.task, union(direct.periods))
        else:
            reader = errand.reader("journal", "", direct.period_words)
            await JournalToolset(errand).read(direct.periods, reader)
        errand.digest.private = True
        beside = direct.beside if isinstance(direct, GuidedErrand) else ""
        self.context.outside |= OUTSIDE in beside
        return paragraphs(self._take(errand.digest.build()), beside)

    def _errand(self, task: str) -> Errand:
        context, settings = self.context, self.context.settings
        short, long = (
            min(self.main.room(cap), self.main.budget // 2, self.helper.budget // 2)
            for cap in (settings.digest_tokens, settings.long_digest_tokens)
        )
        return Errand(
            self.helper,
            context.user.helper_services,
            context.conversation,
            DigestBuilder(short, long),
            context.reporter,
            task,
            as_message(self.message, trimmed=True).text,
            self.message.id,
            context.outside,
            allowance=math.inf if self.agreed else settings.confirm_above,
            written_at=self.message.time,
            view=self.view(),
            held=self._held,
            by_program=context.incoming.by_program,
        )

    def _take(self, digest: Digest) -> str:
        self.context.outside |= digest.outside
        self.sources += digest.sources
        if digest.originals:
            self.stream.check_against(digest.originals)
        return digest.text

    async def _links(self) -> list[str]:
        """What the user typed or forwarded, newest first, and the pages behind the last two answers."""
        conversation = self.context.conversation
        said = [m.own_words for m in (*self.prompt.stored, self.message) if m.role == "user"]
        said += [m.text.partition("<attached>")[0] for m in conversation.unstored if m.role == "user"]
        sources = [*self.sources, *(await conversation.last_sources() or {}).get("other", [])]
        given = await asyncio.to_thread(addresses_in, "\n".join(reversed(said)))
        return given + [source for source in sources if re.fullmatch(r"https?://\S+", source)]

    def _recent(self) -> str:
        said = [message for message in self.prompt.stored if message.is_spoken]
        long = [message for message in said if len(message.text) > guard.LARGE][-3:]
        private = [m for m in self.context.conversation.unstored if m.role != "tool" and not m.calls]
        lines: list[tuple[StoredMessage | Message, str]] = [
            *((m, m.who) for m in said),
            *((m, m.role.title()) for m in private),
        ]
        starts = [n for n, (m, _) in enumerate(lines) if m.role == "user"][-exposure.RECENT :]
        latest = lines[starts[0] :] if starts else []
        return "\n".join(
            [
                *(
                    f"Message {m.id} is a long one, which begins: {tokens.clip(m.text[:300], 40)}"
                    for m in long
                ),
                *(f"{who}: {tokens.clip(m.text[:2000], 150)}" for m, who in latest),
            ]
        )
