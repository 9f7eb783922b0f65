"""What one turn brings back from memory: unasked before the model's first call, and by its `recall` tool."""

from dataclasses import dataclass, field

from assistant.turn import results
from assistant.turn.answer_stream import AnswerStream
from assistant.turn.dates import read_periods
from assistant.turn.prompt import Prompt
from assistant.user.context import Context
from core.errors import Problem
from core.model import Model
from core.periods.period import union
from core.prompts import tagged
from helper.chunks import SourceText
from helper.digest import CHECKED
from helper.quotes.checker import quotable_in
from helper.recall import DeepRecall
from memory.archive.messages import StoredMessage
from memory.conversation_store import Sources
from memory.recall.search import ASKED_RECALL, AUTOMATIC_RECALL, Recalled, Seen
from memory.working.sittings import SITTING_PAUSE

_LATELY = 40  # messages, and as many facts


@dataclass
class TurnRecall:
    context: Context
    message: StoredMessage
    main: Model
    helper: Model
    prompt: Prompt
    stream: AnswerStream
    sources: Sources
    in_view: list[int] = field(default_factory=list)  # the messages that the guard has left in the request
    unasked: str = ""  # what automatic recall has brought
    searched: bool = False  # the tool has found something

    async def recall(self, query: str, period: str = "") -> str:
        """Search all earlier conversations and facts for a full question. `period` limits the dates, in
        plain words. The query "#12" brings back result #12."""
        if number := results.number_in(query):
            return await self._bring_back(number)
        context, models = self.context, self.context.user.models
        days = union(await read_periods(context, period)) if period.strip() else None
        helper = None if models and models.helper_is_dear else self.helper
        deep = DeepRecall(
            context.user.memory.recall,
            helper,
            context.today,
            context.reporter,
            self._seen(),
            self.message.text,
        )
        found = await deep.search(query, min(ASKED_RECALL, self.main.budget // 4), days)
        self.searched |= bool(found.text)
        return self._use(found) or "Nothing was found outside the messages that you can already see."

    async def _bring_back(self, number: int) -> str:
        result = (await results.load(self.context.user.memory.archive, [number])).get(number)
        if not result:
            return f"There is no result #{number}. It may have been erased."
        self.context.outside |= result.is_outside
        self.sources["messages"].append(result.turn)
        if CHECKED in result.text:
            self.stream.check_against(quotable_in(result.text))
        return result.text

    async def bring_unasked(self) -> None:
        memory, reporter = self.context.user.memory, self.context.reporter
        said = [message for message in self.prompt.stored if message.is_spoken]
        before = "\n".join(message.text[: 300 if message.role == "user" else 120] for message in said[-4:])
        lately = await self._lately()
        try:
            shortfall = await memory.index.before_turn(reporter)
            found = await memory.recall.search(
                self.message.text,
                AUTOMATIC_RECALL,
                before=before,
                seen=self._seen(),
                lately=lately,
                only_if_relevant=True,
                today=self.context.today,
            )
        except Problem as problem:  # the chat goes on, and the index catches up later
            self.context.tell_once("recall_off", reason=problem)
            return
        self.context.user.told.discard("recall_off")
        if shortfall:
            self.context.tell_once(shortfall.key, **shortfall.values)
        else:
            self.context.user.told -= {"index_paused", "index_behind"}
        self.unasked = self._use(found)
        both = [[*found.messages, *lately.messages], [*found.facts, *lately.facts]]
        if any(both):
            self.sources["lately"] = [list(dict.fromkeys(ids))[:_LATELY] for ids in both]

    async def _lately(self) -> Seen:
        """What automatic recall has brought in this sitting. Each answer hands it on to the next."""
        conversation, stored = self.context.conversation, self.prompt.stored
        goes_on = conversation.unstored or (stored and self.message.time - stored[-1].time < SITTING_PAUSE)
        if not goes_on or conversation.replaced:  # an answer that is redone needs the same again
            return Seen()
        return Seen(*(await conversation.last_sources() or {}).get("lately", ()))

    def _seen(self) -> Seen:
        return Seen([*self.in_view, self.message.id, *self.context.conversation.replaced], self.prompt.facts)

    def _use(self, found: Recalled) -> str:
        self.context.outside |= found.outside
        self.sources["messages"] += found.messages
        self.sources["facts"] += found.facts
        self.stream.allow([SourceText("", found.text)])
        return tagged("recalled", found.text)
