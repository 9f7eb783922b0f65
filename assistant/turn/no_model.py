"""Looking things up without a model."""

from assistant.turn.citations import of_passage
from assistant.user.context import Context
from core import tokens
from core.errors import Problem
from core.events import Notice
from core.periods import Period
from memory.archive.messages import StoredMessage
from memory.recall.relevance import CLEAR
from memory.recall.search import Seen
from memory.search import index
from tools.journal.journal import heading, why_empty

_MEMORY_TOKENS, _ENTRIES_TOKENS = 600, 6000
_SHOWN, _ENTRIES_SHOWN = 3, 10
_EXCERPT = 200  # characters


async def matches(context: Context, query: str, unasked: StoredMessage | None = None) -> bool:
    """Show what memory, the journal and the books hold. For an ordinary message, only clear matches."""
    user, reporter = context.user, context.reporter

    def show(key: str, found: str, **values: int) -> bool:
        if found:
            reporter.notice(key, found=found, **values)
        return bool(found)

    def tell(shortfall: Problem | None) -> None:
        if shortfall and unasked:
            context.tell_once(shortfall.key, **shortfall.values)
        elif shortfall:
            reporter.tell(shortfall)

    async def in_memory() -> bool:
        tell(await user.memory.index.freshen(reporter))
        seen = Seen([unasked.id] if unasked else [])
        recalled = await user.memory.recall.search(
            query, _MEMORY_TOKENS, seen=seen, only_if_relevant=bool(unasked), today=context.today
        )
        return show("found_in_memory", recalled.text)

    async def in_journal() -> bool:
        if not (found := await user.journal.mentions(query, reporter=reporter)):
            nearest = await user.journal.search_words(query, _SHOWN)
            context.outside |= any(entry.has_outside_text for entry in nearest)
            return show(
                "found_entries_partly", "\n\n".join(f"{entry.day}: {entry.text}" for entry in nearest)
            )
        shown = found[:_ENTRIES_SHOWN]
        context.outside |= any(each.entry.has_outside_text for each in shown)
        lines = "\n".join(f"{each.entry.day}: {each.excerpt(_EXCERPT)}" for each in shown)
        if len(shown) == len(found):
            return show("found_entries", lines, total=len(found))
        show("found_entries_cut", lines, total=len(found), shown=len(shown))
        reporter.offer("found_entries_all", f"/entries with {' '.join(query.split())}")
        return True

    async def in_books() -> bool:
        tell(await user.sync_library(reporter, index.PATIENCE_SECONDS))
        passages = await user.library.search(query[:2000], _SHOWN, CLEAR if unasked else None)
        for passage in passages:
            reporter.emit(of_passage(passage, " ".join(query[:200].split())))
        return show("found_in_books", "\n\n".join(f"{each.source}:\n{each.text}" for each in passages))

    anything = False
    for look in (in_memory, in_journal, in_books):
        try:
            anything |= await look()
        except Problem as problem:  # a failure in one place does not hide the others
            reporter.tell(problem)
    return anything


async def entries(context: Context, period: Period) -> None:
    reporter = context.reporter
    result = await context.user.journal.read_available(period)
    for warning in result.warnings:
        reporter.tell(warning)
    if not result.entries:
        raise why_empty(period, result)
    latest_first = [f"{heading(entry)}\n{entry.text}" for entry in reversed(result.entries)]
    shown = tokens.take(latest_first, _ENTRIES_TOKENS) or latest_first[:1]
    reporter.emit(Notice("\n\n".join(reversed(shown))))
    if len(shown) < len(latest_first):
        reporter.notice("entries_shown", shown=len(shown), total=len(latest_first))
