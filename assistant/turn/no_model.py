"""Looking things up without a model."""

from assistant.user.context import Context
from core import tokens
from core.errors import Problem
from core.events import Notice
from core.periods import Period
from memory.archive.messages import StoredMessage
from memory.recall.search import CLEAR, Seen
from tools.journal.journal import heading, why_empty

_MEMORY_TOKENS, _ENTRIES_TOKENS = 600, 6000
_SHOWN = 3


async def matches(context: Context, query: str, unasked: StoredMessage | None = None) -> bool:
    """Show what memory, the journal and the books hold. For an ordinary message, only clear matches."""
    user, reporter = context.user, context.reporter

    async def in_memory() -> str:
        await user.memory.index.catch_up("message", reporter)
        seen = Seen([unasked.id] if unasked else [])
        recalled = await user.memory.recall.search(
            query, _MEMORY_TOKENS, seen=seen, only_if_relevant=bool(unasked), today=context.today
        )
        return recalled.text

    async def in_journal() -> str:
        return "\n\n".join(
            f"{entry.day}: {entry.text}" for entry in await user.journal.search_words(query, _SHOWN)
        )

    async def in_books() -> str:
        await user.sync_library(reporter)
        passages = await user.library.search(query[:2000], _SHOWN, CLEAR if unasked else None)
        return "\n\n".join(f"{passage.source}:\n{passage.text}" for passage in passages)

    anything = False
    for key, look in (
        ("found_in_memory", in_memory),
        ("found_in_journal", in_journal),
        ("found_in_books", in_books),
    ):
        try:
            if found := await look():
                reporter.notice(key, found=found)
                anything = True
        except Problem as problem:  # a failure in one place does not hide the others
            reporter.tell(problem)
    return anything


async def entries(context: Context, period: Period) -> None:
    reporter = context.reporter
    result = await context.user.journal.read(period)
    for warning in result.warnings:
        reporter.tell(warning)
    if not result.entries:
        raise why_empty(period, result)
    latest_first = [f"{heading(entry)}\n{entry.text}" for entry in reversed(result.entries)]
    shown = tokens.take(latest_first, _ENTRIES_TOKENS) or latest_first[:1]
    reporter.emit(Notice("\n\n".join(reversed(shown))))
    if len(shown) < len(latest_first):
        reporter.notice("entries_shown", shown=len(shown), total=len(latest_first))
