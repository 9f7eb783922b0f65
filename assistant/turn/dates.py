"""Times and periods in a message's words, for commands and tools."""

from assistant.user.context import Context
from core.model import Model
from core.periods import Period
from helper.dates import Dates


def dates_of(context: Context) -> Dates:
    async def helper() -> Model:
        assert user.models
        return await Model.open(user.models.helper, user.ledger)

    user, now = context.user, context.written_at
    request = context.incoming.key or now.isoformat()
    model = helper if user.models else None
    return Dates(model, user.memory, context.reporter, now, request, context.conversation.persistent)


async def read_periods(context: Context, text: str) -> list[Period]:
    """The periods that the whole text names. Raises a Problem that says why not, or asks which is meant."""
    return await dates_of(context).periods(text)
