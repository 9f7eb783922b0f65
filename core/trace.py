"""The steps of the turn that is running: each paid call and each tool."""

import asyncio
import time
from contextvars import ContextVar
from dataclasses import dataclass, field

from core.causes import Cause, cause_of
from core.errors import AbortTurn, Problem
from core.messages import Usage

_LONGEST_ARGUMENTS = 300  # characters
# The names of a last step that is no work, and says how a turn ended without its answer. They are stored.
FAILED, STOPPED = "(failed)", "(stopped)"


@dataclass
class Step:
    name: str  # of the model or the tool
    purpose: str = ""  # empty for a tool
    arguments: str = ""
    started: float = 0  # seconds into the turn
    seconds: float = 0
    sent: int = 0  # tokens, cached ones included
    cached: int = 0
    returned: int = 0
    cost: float = 0
    cause: Cause | None = None  # if it failed
    fatal: bool = False  # the turn ended with it


@dataclass
class Trace:
    steps: list[Step] = field(default_factory=list)
    routine: int | None = None  # the one that is being run, with nobody watching
    calls: dict[int, Step] = field(default_factory=dict)  # those under way, by their number in the ledger
    _began: float = field(default_factory=time.monotonic)
    _errors: list[tuple[Step, BaseException]] = field(default_factory=list)

    def begin(self, name: str, purpose: str = "", arguments: str = "") -> Step:
        step = Step(name, purpose, arguments[:_LONGEST_ARGUMENTS], time.monotonic() - self._began)
        self.steps.append(step)
        return step

    def end(self, step: Step) -> None:
        step.seconds = time.monotonic() - self._began - step.started

    def begin_call(self, call: int, model: str, purpose: str) -> None:
        self.calls[call] = self.begin(model, purpose)

    def end_call(self, call: int, usage: Usage, cost: float) -> None:
        if step := self.calls.pop(call, None):
            step.sent, step.cached = usage.prompt, usage.cache_read
            step.returned, step.cost = usage.output, cost
            self.end(step)

    def fail(self, step: Step, error: BaseException) -> None:
        self._errors.append((step, error))
        if not isinstance(error, AbortTurn):  # that may be only a question about the cost
            step.cause = cause_of(error)

    def abort(self, error: BaseException) -> None:
        """The turn has ended with this error, or has been stopped."""
        stopped = isinstance(error, asyncio.CancelledError)
        # A stop, or a call's time limit, reaches each step as a cancellation of its own.
        struck = (
            step
            for step, seen in self._errors
            if seen is error
            or (isinstance(seen, asyncio.CancelledError) and (stopped or step is self.steps[-1]))
        )
        cause = cause_of(Problem("cause_stopped") if stopped else error)
        if step := max(struck, key=lambda step: step.started, default=None):
            step.cause, step.fatal = cause, True
        self.begin(STOPPED if stopped else FAILED).cause = cause


# Tasks and threads that a turn starts inherit it.
current: ContextVar[Trace | None] = ContextVar("trace", default=None)
current_tool: ContextVar[Step | None] = ContextVar("tool", default=None)


def fail_tool(error: BaseException) -> None:
    """Marks the tool that is running as failed, whatever it goes on to return."""
    if (running := current.get()) and (step := current_tool.get()):
        running.fail(step, error)


def fail_call(call: int, error: BaseException) -> None:
    """Marks a paid call as failed. It must not have been settled yet."""
    if (running := current.get()) and (step := running.calls.get(call)):
        running.fail(step, error)


def routine() -> int | None:
    """The number of the routine for which the present work is done."""
    return running.routine if (running := current.get()) else None
