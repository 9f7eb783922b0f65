"""One run of a routine: what its writer is given."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from assistant.user.backend import Backend
from assistant.user.services import UserServices
from core.events import Event
from memory.sql.store import Rows
from tools.planner.planner import Planner
from tools.planner.reminders import Reminder


@dataclass
class Run:
    backend: Backend
    user: UserServices
    planner: Planner  # its reporter speaks the user's language
    routine: Reminder  # `owed_at` is the occurrence that is being run
    heading: str  # the routine's title, and a remark if the run is late
    # Kept for the next run, as JSON. Never the user's words: /forget does not look here.
    state: dict[str, Any]
    salvaged: list[Event] = field(default_factory=list)  # sent even if the writer then raises
    turn: int = 0  # the message that it has put in the chat
    keep_turn: bool = True  # or it is taken out when the run ends, with all that followed it
    # Called in the transaction that queues the events. If it returns False, they are dropped.
    on_delivery: Callable[[Rows], bool] | None = None

    @property
    def by_hand(self) -> bool:
        """Asked for with /routine run, so the user is waiting to hear something."""
        return self.routine.owed_at != self.routine.fired_at


# With no events, nothing is sent. A Problem that it raises is shown, and counts as a failure.
Writer = Callable[[Run], Awaitable[Sequence[Event]]]
