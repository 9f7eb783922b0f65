"""Runs an errand: the helper gathers with its tools, and the main model gets a digest."""

import asyncio

from core.errors import AbortTurn, Problem
from core.loop import Limits, Loop
from core.messages import Message, Request
from core.prompts import paragraphs, prompt, tagged
from core.tools import Tool
from helper.chunks import SourceText
from helper.completion import words_within
from helper.digest import Digest
from helper.ending import Ending, allow_last
from helper.errand import Errand, Toolset
from helper.quotes.checker import checked
from helper.quotes.originals import Originals
from helper.toolsets.books import BooksToolset
from helper.toolsets.documents import DocumentsToolset
from helper.toolsets.journal import JournalToolset
from helper.toolsets.mcp import McpToolset
from helper.toolsets.memory import MemoryToolset
from helper.toolsets.planner import PlannerToolset
from helper.toolsets.tables import TablesToolset
from helper.toolsets.web import WebToolset
from memory import guard

LIMITS = Limits(steps=8, seconds=3000, tokens=150_000)
_TOOLSETS: list[type[Toolset]] = [
    JournalToolset,
    BooksToolset,
    MemoryToolset,
    WebToolset,
    DocumentsToolset,
    TablesToolset,
    PlannerToolset,
    McpToolset,
]
# What any other tool fetches is the user's private data.
_PUBLIC_TOOLSETS = (BooksToolset, WebToolset, McpToolset)
_RECEIPTS = ("set_reminder", "cancel_reminder", "set_task", "add_event")  # these only say what they did


async def run(errand: Errand, recent: str = "") -> Digest:
    digest, ending = errand.digest, Ending(errand.digest)
    length = words_within(digest.report_room, errand.words)
    system = [prompt("helper", "errand", today=f"{errand.today:%A %Y-%m-%d}", words=length)]
    tools: list[Tool] = []
    public = set(_RECEIPTS)
    for toolset in (kind(errand) for kind in _TOOLSETS):
        if functions := await toolset.tools():
            tools += (allow_last(Tool(function)) for function in functions)
            system.append(await toolset.guide())
            if isinstance(toolset, _PUBLIC_TOOLSETS):
                public.update(function.__name__ for function in functions)
    tools.append(Tool(ending.finish))

    async def on_step(step: list[Message]) -> list[Message]:
        _add_to_view(errand, public, step)
        return ending.close_step(step)

    brief = paragraphs(
        tagged("recent", recent), tagged("messages", f"User: {errand.words}"), tagged("task", errand.task)
    )
    request = Request((paragraphs(*system),), (Message("user", brief),), max_output=4096)
    loop = Loop(
        errand.model, "helper", tools, LIMITS, guard.fit, on_step=on_step, is_done=lambda: ending.reached
    )
    try:
        reply = await loop.run(request)
    except Problem as problem:
        if isinstance(problem, AbortTurn) or not (digest.findings or digest.receipts):
            raise
        digest.remarks.append(f"The helper stopped early: {problem}")
        return digest.build()
    report = ending.report or reply.message.text.strip()
    if report and digest.originals:
        originals = Originals([*digest.all_originals, SourceText("", errand.words)])
        report = await asyncio.to_thread(checked, report, originals, errand.reporter.language)
    return digest.build(report, ending.picked)


def _add_to_view(errand: Errand, public: set[str], step: list[Message]) -> None:
    """Results come into view only after their step: calls made together cannot draw on each other."""
    digest, view = errand.digest, errand.view
    for call, result in zip(step[0].calls, step[1:], strict=True):
        if "<material>" not in result.text:
            continue
        if call.name not in public:
            digest.private = True
        elif call.name not in _RECEIPTS:
            view.add_public(result.text.rpartition("</material>")[0])
    view.private |= digest.private
    view.outside |= digest.outside
