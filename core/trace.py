"""The steps of the turn that is running: each paid call and each tool."""

import time
from contextvars import ContextVar
from dataclasses import dataclass, field

from core.messages import Usage

_LONGEST_ARGUMENTS = 300  # characters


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


@dataclass
class Trace:
    steps: list[Step] = field(default_factory=list)
    routine: int | None = None  # the one that is being run, with nobody watching
    _began: float = field(default_factory=time.monotonic)
    _calls: dict[int, Step] = field(default_factory=dict)

    def begin(self, name: str, purpose: str = "", arguments: str = "") -> Step:
        step = Step(name, purpose, arguments[:_LONGEST_ARGUMENTS], time.monotonic() - self._began)
        self.steps.append(step)
        return step

    def end(self, step: Step) -> None:
        step.seconds = time.monotonic() - self._began - step.started

    def begin_call(self, call: int, model: str, purpose: str) -> None:
        self._calls[call] = self.begin(model, purpose)

    def end_call(self, call: int, usage: Usage, cost: float) -> None:
        if step := self._calls.pop(call, None):
            step.sent, step.cached = usage.prompt, usage.cache_read
            step.returned, step.cost = usage.output, cost
            self.end(step)


# Tasks and threads that a turn starts inherit it.
current: ContextVar[Trace | None] = ContextVar("trace", default=None)


def routine() -> int | None:
    """The number of the routine for which the present work is done."""
    return running.routine if (running := current.get()) else None
