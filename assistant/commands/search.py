"""/search: memory, the journal and the books, with no model."""

from assistant.commands.command import Command, UsageError
from assistant.turn.no_model import matches
from assistant.user.context import Context


@Command("search", "memory", "reads")
async def search(context: Context, query: str) -> None:
    if not query:
        raise UsageError
    if not await matches(context, query):
        context.reporter.notice("nothing_found")
