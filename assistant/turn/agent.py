"""One turn of the main model: its prompt, its tools, and its answer."""

from dataclasses import dataclass, field, replace

from assistant.turn import connected, exposure, followups, results
from assistant.turn.answer_stream import AnswerStream
from assistant.turn.citations import of_quotations
from assistant.turn.command_tool import CommandTool, question_status
from assistant.turn.direct_errand import DirectErrand
from assistant.turn.errands import Errands, GuidedErrand
from assistant.turn.prompt import Prompt, as_message, build_prompt, delay_hint, read_persona, turn_context
from assistant.turn.recall import TurnRecall
from assistant.user import practice
from assistant.user.context import Context
from core import tokens
from core.citation import citations_in
from core.errors import EmptyReply, PermanentModelError
from core.events import Reporter, Text
from core.loop import Limits, Loop
from core.messages import Message, Reply, Request, ToolCall
from core.model import Model
from core.prices import ASSUMED
from core.prompts import paragraphs, prompt
from core.tools import Tool, new_call_id
from helper.chunks import SourceText
from helper.digest import CHECKED, OUTSIDE
from helper.exposure import HelperView
from helper.quotes.checker import quotable_in
from memory import guard
from memory.archive.messages import StoredMessage
from memory.conversation_store import Sources
from memory.events import LifeEvent
from memory.notes import Version
from memory.web_views import with_labels
from tools.planner.planner import just_fired

LIMITS = Limits(steps=6, seconds=3600, tokens=100_000)
_FOLLOW_UP = 6  # messages after a digest


@dataclass
class Turn:
    context: Context
    message: StoredMessage
    main: Model
    helper: Model
    prompt: Prompt
    steps: list[Message]  # tool calls and their results so far
    agreed: bool  # the user has accepted whatever the reading may cost
    sources: Sources = field(default_factory=lambda: {"messages": [], "facts": [], "other": []})
    due: list[LifeEvent] = field(default_factory=list)  # the promises that the model may ask about

    def __post_init__(self) -> None:
        self.stream = AnswerStream(self.context.reporter)
        self.errands = Errands(
            self.context,
            self.message,
            self.main,
            self.helper,
            self.prompt,
            self.stream,
            self._view,
            self.agreed,
        )
        self.recall = TurnRecall(
            self.context, self.message, self.main, self.helper, self.prompt, self.stream, self.sources
        )
        self.commands = CommandTool(self.context, self.errands.fetch)
        said = (*self.prompt.stored, self.message)
        self.stream.allow([SourceText("", stored.text) for stored in said if stored.role == "user"])
        # A follow-up, or a turn that is taken up again, quotes from a digest whose originals are gone.
        recent = [*self.prompt.whole_history, *self.context.conversation.unstored][-_FOLLOW_UP:]
        digests = [m.text for m in (*recent, *self.steps) if m.role == "tool"]
        if any(CHECKED in digest for digest in digests):
            self.stream.check_against([text for digest in digests for text in quotable_in(digest)])

    async def run(self, direct: DirectErrand | None) -> None:
        context, memory = self.context, self.context.user.memory
        tools = [
            Tool(self.recall.recall),
            Tool(self.edit_notes),
            self.commands.tool,
            Tool(self.errands.ask_helper),
        ]
        rules = paragraphs(read_persona(context.settings), prompt("assistant", "rules"))
        system = (rules, paragraphs(await connected.describe(context), self.prompt.memory))
        history = (*self.prompt.history, *context.conversation.unstored)
        newest = as_message(self.message)
        # Recall has to know beforehand which messages the guard will leave in view.
        specs = tuple(tool.spec for tool in tools)
        sent = {
            m.id for m in self._fit(Request(system, (*history, newest), specs), self.main.budget).messages
        }
        context.outside |= any(stored.is_outside for stored in self.prompt.stored if stored.id in sent)
        # Before recall, which may have to wait for the message's vector.
        private = "" if context.conversation.persistent else "Private chat is on: nothing can be saved."
        self.due = [] if direct else await followups.due_in(context, self.message, self.prompt.stored)
        other_hints = (
            private,
            await practice.hint(memory),
            await just_fired(memory),
            followups.hint(context, self.due),
        )
        if not (direct and direct.periods):
            await self.recall.bring_unasked()
        language = {"en": "English", "ru": "Russian"}[context.reporter.language]
        hint = prompt("assistant", "command", language=language) if direct else ""
        if self.message.origin == "routine" and not isinstance(direct, GuidedErrand):
            hint = prompt("assistant", "routine", language=language)
        delay = delay_hint(self.message, memory.zone)
        newest_context = turn_context(
            memory.zone, delay, self.prompt.changes, self.recall.unasked, hint, *other_hints
        )
        if direct and not self.steps:
            await self._open(direct)
        messages = (*history, replace(newest, context=newest_context), *self.steps)
        request = Request(system, messages, cache_1h=self.prompt.cache_1h)
        loop = Loop(
            self.main, "chat", tools, LIMITS, self._fit, self.stream.say, self._keep, self._is_answered
        )
        await self._finish(newest, await loop.run(request))
        if self.due and self.stream.text.strip():  # with a command's receipt alone, it had no chance to ask
            await memory.followups.mark_raised([promise.id for promise in self.due], self.message.id)

    def _is_answered(self) -> bool:
        return self.commands.reply is not None

    async def _finish(self, newest: Message, reply: Reply) -> None:
        context = self.context
        self.stream.pause()
        if reply.stop == "refused":
            context.reporter.offer("start_afresh", "/new")
            raise PermanentModelError("model_refused")
        # A "let me look" before a call is not an answer.
        if not (reply.message.text.strip() or self._is_answered()):
            if {call.name for message in self.steps for call in message.calls} != {"edit_notes"}:
                raise EmptyReply("model_silent")
            if not self.stream.text.strip():
                self.stream.say(context.reporter.say("understood"))
        self.sources["other"] = self.errands.sources
        self.stream.name_places(self.errands.sources)
        self.sources["facts"] += self.prompt.facts
        if self.stream.labelled:
            self.sources["labelled"] = self.stream.labelled
        for citation in await of_quotations(context.user.library.catalogue, self.stream.confirmed):
            context.reporter.emit(citation)
            self.sources.setdefault("cited", []).append(citation.stored())
        text = paragraphs(self.stream.text.strip(), self.commands.reply or "")
        exchange = [
            newest,
            *self.steps,
            Message("assistant", text),
        ]
        await context.conversation.add_answer(self.message, exchange, self.sources)
        if not context.conversation.persistent:
            context.reporter.notice("private_reminder")
        if reply.stop == "length":
            context.reporter.notice("answer_too_long")
        if reply.stop == "silent":
            context.reporter.notice("answer_unfinished")

    async def edit_notes(self, text: str = "", number: int = 0) -> str:
        """Save how the user wants you to behave from now on: `text` adds a note, with `number` replaces it,
        and `number` alone removes it."""
        memory, reporter = self.context.user.memory, self.context.reporter
        if not self.context.conversation.persistent:
            return "Not saved: nothing is stored in a private chat."
        # The idea may have come from a web page or a forward, and in a routine the user has asked nothing.
        if self.context.outside or self.message.origin == "routine":
            details = {"number": number or None, "text": text, "message": self.message.id}
            reporter.notice("note_proposed" if text else "note_removal_proposed", text=text, number=number)
            confirmation = await self.context.ask_to_confirm("note", details)
            return f"Not saved by this call. {question_status(confirmation)}"
        version = await memory.notes.write(number or None, text, self.message.id)
        announce(version, reporter)
        self.commands.notes_edited += 1
        return f"Done: note {version.number}." if version.changed else "Nothing changed: it says so already."

    async def _open(self, direct: DirectErrand) -> None:
        """Recorded as the model's own call, so that the history has one shape however an errand began."""
        digest = await self.errands.fetch(direct)
        call = ToolCall(new_call_id(), "ask_helper", {"task": tokens.clip(direct.task, 100)})
        await self._keep([Message("assistant", calls=(call,)), Message("tool", digest, call_id=call.id)])

    def _view(self) -> HelperView:
        chat = (*self.prompt.whole_history, *self.context.conversation.unstored)
        view = exposure.view_of(
            [*chat, as_message(self.message), *self.steps],
            unstored=self.context.conversation.unstored,
            outside=self.context.outside,
            memory=self.prompt.memory,
            changes=paragraphs(self.prompt.changes, *(promise.text for promise in self.due)),
            recalled=self.recall.unasked,
        )
        view.private |= self.recall.searched
        return view

    def _fit(self, request: Request, budget: int) -> Request:
        """The guard. What it drops or trims is out of the model's sight, and so open to recall."""
        fitted = guard.fit(request, budget)
        self.recall.in_view = [m.id for m in fitted.messages if m.id and not guard.is_trimmed(m.text)]
        return fitted

    async def _keep(self, step: list[Message]) -> list[Message]:
        """Stored at once, so that a digest is not paid for again if the answer fails."""
        self.stream.pause()
        recalls = {call.id for call in step[0].calls if call.name == "recall"}
        # What the model said beside its calls is stored with the answer, where search can find it.
        lasting = [
            replace(self.commands.close_step(step), text="", native=None),
            *(replace(m, text="") if m.call_id in recalls else m for m in step[1:]),
        ]
        # Only a result that holds outside text is marked, so that the mark leaves the window with that text.
        outside = {message.call_id for message in lasting[1:] if OUTSIDE in message.text}
        ids = await self.context.conversation.add_step(self.message, lasting, outside)
        brought_back = results.asked_for(step[0].calls)  # the outward gate has to see their marks
        self.steps += [
            replace(whole if whole.call_id in brought_back else kept, id=row)
            for whole, kept, row in zip(step, lasting, ids, strict=True)
        ]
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
        sources = await context.conversation.last_sources()
        context.reporter.emit(Text(with_labels(so_far[-1].text, sources)))
        for citation in citations_in(sources):
            context.reporter.emit(citation)
        return
    if not (direct and direct.periods):
        await user.memory.recall.expect(message.text)
    main, helper = await user.open_models()
    prompt_so_far = await build_prompt(user.memory, message, main, user.ledger)
    context.outside = any(stored.is_outside for stored in (message, *so_far))
    context.outside |= any(each.outside for each in exposure.exchanges(context.conversation.unstored))
    steps = [as_message(stored) for stored in so_far]
    await Turn(context, message, main, helper, prompt_so_far, steps, agreed).run(direct)
    _warn_about_costs(context)


def _warn_about_costs(context: Context) -> None:
    models = context.user.models
    assert models
    for model in (models.main,) if models.helper.name == models.main.name else (models.main, models.helper):
        if model.price is ASSUMED:
            context.tell_once("price_unknown", model=model.name, path=context.settings.home / "models.toml")
    if models.helper_is_dear:
        context.tell_once("helper_is_main")
