"""How a traced turn ended, in words. The web app and /trace say it alike."""

from core.errors import Problem
from memory.spending.traces import TracedTurn


def ending_line(turn: TracedTurn) -> Problem | None:
    """Whether it failed or was stopped, and at which step."""
    if not turn.ending:
        return None
    key = "trace_stopped" if turn.stopped else "trace_failed"
    for number, step in enumerate(turn.steps, 1):
        if step.fatal:
            return Problem(key, where=Problem("trace_at_step", number=number, name=step.name))
    return Problem(key, where=Problem("trace_after_steps" if turn.steps else "trace_before_steps"))
