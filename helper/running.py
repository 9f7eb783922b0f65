"""Runs an errand: the helper gathers with its tools, and the main model gets a digest."""

import asyncio
from functools import partial

from core.loop import Limits, Loop
from core.messages import Message, Request
from core.prompts import paragraphs, prompt, tagged
from core.texts import Problem
from core.tools import Stop, Tool
from helper.asking import words_within
from helper.digest import Digest
from helper.errand import Errand, Kit
from helper.kits.books import BooksKit
from helper.kits.documents import DocumentsKit
from helper.kits.journal import JournalKit
from helper.kits.memory import MemoryKit
from helper.kits.planner import PlannerKit
from helper.kits.servers import ServersKit
from helper.kits.tables import TablesKit
from helper.kits.web import WebKit
from helper.originals import Originals
from helper.parts import Unit
from helper.quotations import checked
from memory import guard

LIMITS = Limits(steps=8, seconds=3000, tokens=150_000)
_KITS: list[type[Kit]] = [
    JournalKit,
    BooksKit,
    MemoryKit,
    WebKit,
    DocumentsKit,
    TablesKit,
    PlannerKit,
    ServersKit,
]
# What any other tool fetches is the user's private data.
_PUBLIC_KITS = (BooksKit, WebKit, ServersKit)
_RECEIPTS = ("set_reminder", "cancel_reminder", "set_task", "add_event")  # these only say what they did


async def run(errand: Errand, recent: str = "") -> Digest:
    findings = errand.findings
    length = words_within(findings.report_room, errand.words)
    system = [prompt("helper", "errand", today=f"{errand.today:%A %Y-%m-%d}", words=length)]
    tools: list[Tool] = []
    public = set(_RECEIPTS)
    for kit in (kind(errand) for kind in _KITS):
        if functions := await kit.tools():
            tools += map(Tool, functions)
            system.append(await kit.guide())
            if isinstance(kit, _PUBLIC_KITS):
                public.update(function.__name__ for function in functions)
    brief = paragraphs(
        tagged("recent", recent), tagged("messages", f"User: {errand.words}"), tagged("task", errand.task)
    )
    request = Request((paragraphs(*system),), (Message("user", brief),), max_output=4096)
    loop = Loop(errand.model, "helper", tools, LIMITS, guard.fit, on_step=partial(_see, errand, public))
    try:
        reply = await loop.run(request)
    except Problem as problem:
        if isinstance(problem, Stop) or not findings.material:
            raise
        findings.remarks.append(f"The helper stopped early: {problem}")
        return findings.digest()
    report = reply.message.text.strip()
    if findings.originals:
        originals = Originals([*findings.all_originals, Unit("", errand.words)])
        report = await asyncio.to_thread(checked, report, originals, errand.reporter.language)
    return findings.digest(report)


async def _see(errand: Errand, public: set[str], step: list[Message]) -> list[Message]:
    """Results come into view only after their step: calls made together cannot draw on each other."""
    findings, view = errand.findings, errand.view
    for call, result in zip(step[0].calls, step[1:], strict=True):
        if "<material>" not in result.text:
            continue
        if call.name not in public:
            findings.private = True
        elif call.name not in _RECEIPTS:
            view.add_public(result.text.rpartition("</material>")[0])
    view.private |= findings.private
    view.outside |= findings.outside
    return step
