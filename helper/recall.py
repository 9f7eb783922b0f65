"""Deep recall: the helper reads a wide net of earlier messages and picks by number; code quotes the picks."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from itertools import chain, zip_longest

from core import tokens
from core.errors import EmptyReply, Problem
from core.events import SILENT, Reporter
from core.messages import Message
from core.model import Model
from core.periods import Period
from core.periods.parsing import exact_periods
from core.periods.period import union
from core.prompts import paragraphs, prompt, tagged
from helper.completion import ask, json_in
from memory.facts import Fact
from memory.recall.net import Net
from memory.recall.ranking import Candidate
from memory.recall.search import Recall, Recalled, Seen

log = logging.getLogger(__name__)
_NO_PICKS = "[No message seems to answer this. Any that are shown are only the closest.]"
NET = 19_000  # tokens; with the instructions, a request is about 20,000
_SECOND_NET = 6000
_AROUND_THE_NET = 1200  # tokens: instructions, the question and the user's message
_QUESTION, _USERS_MESSAGE = 250, 200  # tokens
_SEARCHES = 3
_DAYS_NAMED = 8  # of the picks that did not fit
_TYPICAL_MESSAGE = 60  # tokens


@dataclass(frozen=True)
class _Reply:
    picks: list[Candidate]  # best first
    searches: list[str]
    days: Period | None


@dataclass(frozen=True)
class DeepRecall:
    recall: Recall
    helper: Model | None
    today: date
    reporter: Reporter = SILENT
    seen: Seen = field(default_factory=Seen)
    message: str = ""  # of the user's, if the question is the main model's wording of it

    async def search(self, question: str, budget: int, period: Period | None = None) -> Recalled:
        ranked = await self.recall.ranked(question, period, self.seen, self.today)
        facts = [] if period else await self.recall.facts_on(question, self.seen)
        plain = await self.recall.quote(ranked, facts, budget)
        size = min(NET, self.helper.budget - _AROUND_THE_NET) if self.helper else 0
        net = await self.recall.cast(ranked, size)
        if size <= budget or {c.message.id for c in net.numbered.values()} <= set(plain.messages):
            return plain
        self.reporter.progress("recalling")
        try:
            reply = await self._ask(question, net, budget, may_search=True)
        except Problem as problem:
            self.reporter.notice("recall_plain", reason=problem)
            return plain
        picks = reply.picks
        if reply.searches:
            picks = await self._search_again(question, net, reply, period, min(size, _SECOND_NET), budget)
        if not picks:  # a poor helper must not hide what the ranking has found
            return await self._with_remark(ranked, facts, budget // 4, lambda _: _NO_PICKS)
        return await self._with_remark(picks, facts, budget, lambda found: self._more(picks, found))

    async def _search_again(
        self, question: str, first: Net, reply: _Reply, period: Period | None, size: int, budget: int
    ) -> list[Candidate]:
        """The helper sees its picks among messages that are new to it, and picks afresh."""
        read = {(c.message.id, c.start) for c in first.numbered.values()}
        try:
            found = [
                await self.recall.ranked(query, period or reply.days, self.seen, self.today)
                for query in reply.searches
            ]
            new = {(c.message.id, c.start): c for c in chain(*zip_longest(*found)) if c}
            if not (unread := [candidate for place, candidate in new.items() if place not in read]):
                return reply.picks
            net = await self.recall.cast([*reply.picks, *unread], size)
            again = await self._ask(question, net, budget, may_search=False)
        except Problem as problem:
            log.info("The second search failed: %s", problem.for_log())
            return reply.picks
        return again.picks + [pick for pick in reply.picks if pick not in again.picks]

    async def _ask(self, question: str, net: Net, budget: int, may_search: bool) -> _Reply:
        assert self.helper
        system = paragraphs(
            prompt("helper", "recall", today=f"{self.today:%A %Y-%m-%d}", fit=budget // _TYPICAL_MESSAGE),
            prompt("helper", "recall_search" if may_search else "recall_again"),
        )
        task = tagged("task", tokens.clip(question, _QUESTION))
        material = paragraphs(
            task,  # twice, so that the long list is read with the question in mind
            tagged("messages", net.text),
            tagged("recent", tokens.clip(self.message, _USERS_MESSAGE) if self.message != question else ""),
            task,
        )
        shape = {"picks": [int]} | ({"search?": [str], "days?": str} if may_search else {})
        return _parsed(await ask(self.helper, "recall", system, Message("user", material), shape=shape), net)

    async def _with_remark(
        self, ranked: Sequence[Candidate], facts: list[Fact], budget: int, remark: Callable[[Recalled], str]
    ) -> Recalled:
        """The remark is paid for from the budget too."""
        room = budget
        while True:
            found = await self.recall.quote(ranked, facts, room)
            text = "\n".join(filter(None, [found.text, remark(found)]))
            if (over := tokens.count(text) - budget) <= 0:
                return replace(found, text=text)
            if not found.text:
                return found
            room = min(room, tokens.count(found.text)) - over

    def _more(self, picks: list[Candidate], found: Recalled) -> str:
        def said(pick: Candidate) -> tuple[date, str]:  # the same words twice in a day are shown once
            return pick.message.time.astimezone(self.recall.zone).date(), pick.message.text

        left = set(map(said, picks)) - {said(pick) for pick in picks if pick.message.id in found.messages}
        days = sorted({str(day) for day, _ in left})
        named = ", ".join(days) if len(days) <= _DAYS_NAMED else f"{len(days)} days, {days[0]} to {days[-1]}"
        return f"[{len(left)} more did not fit, from {named}. Search a period to see them.]" if left else ""


def _parsed(answer: str, net: Net) -> _Reply:
    """A number that is not in the net is passed over. A reply with nothing else is no reply."""
    reply = json_in(answer)
    reply = {"picks": reply} if isinstance(reply, list) else reply
    given = reply.get("picks") if isinstance(reply, dict) else None
    if not isinstance(given, list):
        raise EmptyReply("recall_unreadable")
    by_name = {str(number): candidate for number, candidate in net.numbered.items()}
    names = dict.fromkeys(str(number).strip("# ") for number in given)
    picks = [by_name[name] for name in names if name in by_name]
    if given and not picks:
        raise EmptyReply("recall_unreadable")
    asked = reply.get("search")
    searches = [
        q for q in (asked if isinstance(asked, list) else [asked]) if isinstance(q, str) and q.strip()
    ]
    try:
        days = exact_periods(str(reply.get("days") or ""))
    except Problem:
        days = []
    queries = [query.encode(errors="ignore").decode() for query in searches[:_SEARCHES]]  # no lone surrogates
    return _Reply(picks, queries, union(days) if days else None)
