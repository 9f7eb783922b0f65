"""One turn of the main model: its prompt, its three tools, and its answer."""

import math
from dataclasses import dataclass, field, replace
from typing import Any

from assistant.turn import exposure
from assistant.turn.answer_stream import AnswerStream
from assistant.turn.direct_errand import DirectErrand
from assistant.turn.prompt import Prompt, as_message, build_prompt, delay_hint, read_persona, turn_context
from assistant.user import practice
from assistant.user.context import Context
from core import tokens
from core.errors import AbortTurn, EmptyReply, PermanentModelError, Problem
from core.events import Reporter, Text
from core.loop import Limits, Loop
from core.messages import Message, Request, ToolCall
from core.model import Model
from core.periods import parse_period
from core.prices import ASSUMED
from core.prompts import paragraphs, prompt, tagged
from core.tools import Tool, new_call_id
from helper import agent
from helper.chunks import SourceText
from helper.digest import CHECKED, Digest, DigestBuilder
from helper.errand import Errand
from helper.exposure import HelperView
from helper.quotes.checker import quotable_in
from helper.toolsets.journal import DEFAULT_DAYS, JournalToolset
from memory import guard
from memory.archive.messages import StoredMessage
from memory.conversation_store import Sources
from memory.notes import Version
from memory.recall.search import Recalled, Seen
from tools.planner.planner import just_fired

LIMITS = Limits(steps=6, seconds=3600, tokens=100_000)
AUTOMATIC_RECALL, ASKED_RECALL = 500, 2000  # tokens
_FOLLOW_UP = 6  # messages after a digest


@dataclass
class Turn:
    context: Context
    message: StoredMessage
    main: Model
    helper: Model
    prompt: Prompt
    steps: list[Message]  # tool calls and their results so far
    outside: bool  # the model has read text that the user did not write
    agreed: bool  # the user has accepted whatever the reading may cost
    sources: Sources = field(default_factory=lambda: {"messages": [], "facts": [], "other": []})
    _in_view: list[int] = field(default_factory=list)
    _recalled: str = ""  # by automatic recall
    _searched_memory: bool = False  # the `recall` tool has found something
    _held: list[dict[str, Any]] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.stream = AnswerStream(self.context.reporter)
        said = (*self.prompt.stored, self.message)
        self.stream.allow([SourceText("", stored.text) for stored in said if stored.role == "user"])
        # A follow-up, or a turn that is taken up again, quotes from a digest whose originals are gone.
        recent = [*self.prompt.history, *self.context.conversation.unstored][-_FOLLOW_UP:]
        digests = [m.text for m in (*recent, *self.steps) if m.role == "tool"]
        if any(CHECKED in digest for digest in digests):
            self.stream.check_against([text for digest in digests for text in quotable_in(digest)])

    async def run(self, direct: DirectErrand | None) -> None:
        context, memory = self.context, self.context.user.memory
        tools = [Tool(self.recall), Tool(self.edit_notes), Tool(self.ask_helper)]
        calendar = prompt("assistant", "calendar") if context.user.calendar else ""
        rules = paragraphs(
            read_persona(context.settings),
            prompt("assistant", "rules"),
            calendar,
            await context.user.servers.overview(),
        )
        system = (rules, self.prompt.memory)
        history = (*self.prompt.history, *context.conversation.unstored)
        newest = as_message(self.message)
        # Recall has to know beforehand which messages the guard will leave in view.
        self._fit(Request(system, (*history, newest), tuple(tool.spec for tool in tools)), self.main.budget)
        # Before recall, which may have to wait for the message's vector.
        other_hints = await practice.hint(memory), await just_fired(memory)
        self._recalled = await self._recall_unasked() if not (direct and direct.periods) else ""
        language = {"en": "English", "ru": "Russian"}[context.reporter.language]
        hint = prompt("assistant", "command", language=language) if direct else ""
        delay = delay_hint(self.message, memory.zone)
        newest_context = turn_context(
            memory.zone, delay, self.prompt.changes, self._recalled, hint, *other_hints
        )
        if direct and not self.steps:
            await self._open(direct)
        request = Request(system, (*history, replace(newest, context=newest_context), *self.steps))
        reply = await Loop(self.main, "chat", tools, LIMITS, self._fit, self.stream.say, self._keep).run(
            request
        )
        self.stream.pause()
        if reply.stop == "refused":
            context.reporter.offer("start_afresh", "/new")
            raise PermanentModelError("model_refused")
        if not reply.message.text.strip():  # a "let me look" before a call is not an answer
            if {call.name for message in self.steps for call in message.calls} != {"edit_notes"}:
                raise EmptyReply("model_silent")
            if not self.stream.text.strip():
                self.stream.say(context.reporter.say("understood"))
        self.stream.name_places(self.sources["other"])
        self.sources["facts"] += self.prompt.facts
        exchange = [newest, *self.steps, Message("assistant", self.stream.text.strip())]
        await context.conversation.add_answer(self.message, exchange, self.sources)
        if not context.conversation.persistent:
            context.reporter.notice("private_reminder")
        if reply.stop == "length":
            context.reporter.notice("answer_too_long")

    async def recall(self, query: str, period: str = "") -> str:
        """Search all earlier conversations and facts. `period` limits the dates, in plain words."""
        days = parse_period(period, self.context.today) if period.strip() else None
        budget = min(ASKED_RECALL, self.main.budget // 4)
        found = await self.context.user.memory.recall.search(
            query, budget, period=days, seen=self._seen(), today=self.context.today
        )
        self._searched_memory |= bool(found.text)
        return self._use(found) or "Nothing was found outside the messages that you can already see."

    async def edit_notes(self, text: str = "", number: int = 0) -> str:
        """Keep a standing instruction to yourself when the user wants you to behave differently from now on.
        Give `text` to add a note, with `number` to replace one, or `number` alone to remove it."""
        memory, reporter = self.context.user.memory, self.context.reporter
        if not self.context.conversation.persistent:
            return "Not saved: nothing is stored in a private chat."
        if self.outside:  # the idea may have come from a web page or a forward
            details = {"number": number or None, "text": text, "message": self.message.id}
            confirmation = await memory.confirmations.propose("note", details)
            reporter.notice("note_proposed" if text else "note_removal_proposed", text=text, number=number)
            reporter.offer("confirm", f"/yes {confirmation}")
            return "Not saved yet: the user has been asked to confirm it."
        version = await memory.notes.write(number or None, text, self.message.id)
        announce(version, reporter)
        return f"Done: note {version.number}." if version.changed else "Nothing changed: it says so already."

    async def ask_helper(self, task: str) -> str:
        """Have the helper read or search the user's journal, their books or the web, read an attached file
        or a shortened message (give its number), analyse and chart a table, or manage reminders and tasks.
        Say what you need; for the journal, name the period."""
        self.context.reporter.progress("helper_working")
        try:
            return self._take(await agent.run(self._errand(task), self._recent()))
        except Problem as problem:
            if not isinstance(problem, AbortTurn):
                self.context.reporter.tell(problem)
            raise

    async def _open(self, direct: DirectErrand) -> None:
        errand = self._errand(direct.task)
        if direct.periods:
            if direct.assumed:
                errand.tell(Problem("period_assumed", days=DEFAULT_DAYS))
            await JournalToolset(errand).read(
                direct.periods, errand.reader("journal", "", direct.period_words)
            )
            errand.digest.private = True
            digest = errand.digest.build()
        else:
            self.context.reporter.progress("helper_working")
            digest = await agent.run(errand, self._recent())
        # Recorded as the model's own call, so that the history has one shape however an errand began.
        call = ToolCall(new_call_id(), "ask_helper", {"task": tokens.clip(direct.task, 100)})
        await self._keep(
            [Message("assistant", calls=(call,)), Message("tool", self._take(digest), call_id=call.id)]
        )

    def _errand(self, task: str) -> Errand:
        settings = self.context.settings
        short, long = (
            min(self.main.room(cap), self.main.budget // 2, self.helper.budget // 2)
            for cap in (settings.digest_tokens, settings.long_digest_tokens)
        )
        words = as_message(self.message, trimmed=True).text
        services, reporter = self.context.user.helper_services, self.context.reporter
        digest = DigestBuilder(short, long)
        allowance = math.inf if self.agreed else settings.confirm_above
        return Errand(
            self.helper,
            services,
            self.context.conversation,
            digest,
            reporter,
            task,
            words,
            self.message.id,
            self.outside,
            allowance,
            written_at=self.message.time,
            view=self._view(),
            held=self._held,
        )

    def _view(self) -> HelperView:
        chat = (*self.prompt.history, *self.context.conversation.unstored)
        view = exposure.view_of(
            [*chat, as_message(self.message), *self.steps],
            unstored=self.context.conversation.unstored,
            outside=self.outside,
            memory=self.prompt.memory,
            changes=self.prompt.changes,
            recalled=self._recalled,
        )
        view.private |= self._searched_memory
        return view

    def _take(self, digest: Digest) -> str:
        self.outside |= digest.outside
        self.sources["other"] += digest.sources
        if digest.originals:
            self.stream.check_against(digest.originals)
        return digest.text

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

    def _fit(self, request: Request, budget: int) -> Request:
        """The guard. What it drops or trims is out of the model's sight, and so open to recall."""
        fitted = guard.fit(request, budget)
        self._in_view = [m.id for m in fitted.messages if m.id and not guard.is_trimmed(m.text)]
        return fitted

    def _seen(self) -> Seen:
        return Seen([*self._in_view, self.message.id], self.prompt.facts)

    async def _recall_unasked(self) -> str:
        memory, reporter = self.context.user.memory, self.context.reporter
        said = [message for message in self.prompt.stored if message.is_spoken]
        before = "\n".join(message.text[: 300 if message.role == "user" else 120] for message in said[-4:])
        try:
            await memory.index.check(reporter, warm_up=False)
            found = await memory.recall.search(
                self.message.text,
                AUTOMATIC_RECALL,
                before=before,
                seen=self._seen(),
                only_if_relevant=True,
                today=self.context.today,
            )
        except Problem as problem:  # the chat goes on, and the index catches up later
            self.context.tell_once("recall_off", reason=problem)
            return ""
        self.context.user.told.discard("recall_off")
        return self._use(found)

    def _use(self, found: Recalled) -> str:
        self.outside |= found.outside
        self.sources["messages"] += found.messages
        self.sources["facts"] += found.facts
        self.stream.allow([SourceText("", found.text)])
        return tagged("recalled", found.text)

    async def _keep(self, step: list[Message]) -> list[Message]:
        """Stored at once, so that a digest is not paid for again if the answer fails."""
        self.stream.pause()
        recalls = {call.id for call in step[0].calls if call.name == "recall"}
        # What the model said beside its calls is stored with the answer, where search can find it.
        lasting = [
            replace(step[0], text="", native=None),
            *(replace(m, text="") if m.call_id in recalls else m for m in step[1:]),
        ]
        ids = await self.context.conversation.add_step(self.message, lasting, self.outside)
        self.steps += [replace(message, id=row) for message, row in zip(lasting, ids, strict=True)]
        return [m if m.call_id in recalls else replace(m, id=row) for m, row in zip(step, ids, strict=True)]


def announce(version: Version, reporter: Reporter) -> None:
    if not version.changed:
        reporter.notice("note_unchanged" if version.text else "note_already_removed", number=version.number)
        return
    reporter.notice(
        "note_saved" if version.text else "note_removed", number=version.number, text=version.text
    )
    reporter.shortcut(reporter.say("undo"), f"/notes undo {version.id}")


async def answer(context: Context, message: StoredMessage, direct: DirectErrand | None, agreed: bool) -> None:
    """Answer a message, going on from wherever an earlier try got to. The caller holds the user's lock."""
    user = context.user
    so_far = await context.conversation.steps(message)
    if so_far and so_far[-1].is_answer:
        context.reporter.emit(Text(so_far[-1].text))
        return
    if not (direct and direct.periods):
        await user.memory.recall.expect(message.text)
    main, helper = await user.open_models()
    prompt_so_far = await build_prompt(user.memory, message.conversation, message.id or None)
    outside = any(stored.is_outside for stored in (*prompt_so_far.stored, message, *so_far))
    outside |= any(exchange.outside for exchange in exposure.exchanges(context.conversation.unstored))
    steps = [as_message(stored) for stored in so_far]
    await Turn(context, message, main, helper, prompt_so_far, steps, outside, agreed).run(direct)
    _warn_about_costs(context)


def _warn_about_costs(context: Context) -> None:
    models = context.user.models
    assert models
    for model in (models.main,) if models.helper.name == models.main.name else (models.main, models.helper):
        if model.price is ASSUMED:
            context.tell_once("price_unknown", model=model.name, path=context.settings.home / "models.toml")
    if models.helper_is_dear:
        context.tell_once("helper_is_main")
