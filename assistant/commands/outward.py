"""Makes a search or an MCP call that the user has confirmed, and has the assistant go on from its result."""

import asyncio
import json
from dataclasses import replace
from typing import Any

from assistant.commands.command import confirmations, on_yes
from assistant.turn.run import converse
from assistant.user import incoming
from assistant.user.context import Context
from core import tokens
from core.errors import Problem
from core.prompts import paragraphs
from helper.toolsets.web import page_texts
from memory.archive.messages import attached
from tools.mcp.remote_tools import shortened


@on_yes("search")
async def _search(context: Context, details: dict[str, Any]) -> None:
    web = context.user.web
    if web is None or web.name != details["service"]:
        raise Problem("mcp_call_changed", name=details["service"])
    await _question(context, details)
    context.reporter.progress("searching_web")
    pages = await web.search(json.loads(details["arguments"]))
    share = context.settings.digest_tokens // max(1, len(pages))
    text = incoming.storable(paragraphs(*map(str, page_texts(pages, share))))
    await _go_on(context, f"result of the web search {details['arguments']}", text or "Nothing was found.")


@on_yes("mcp")
async def _call_server(context: Context, details: dict[str, Any]) -> None:
    servers, reporter = context.user.servers, context.reporter
    name, tool, read_only = details["server"], details["tool"], details.get("read_only")
    server = next((e for e in await servers.all() if (e.name, e.mark) == (name, details["mark"])), None)
    if server is None:
        raise Problem("mcp_call_changed", name=name)
    question = await _question(context, details)
    reporter.progress("mcp_asking", name=name)
    await servers.list_tools(server)
    try:
        result = await servers.call(server, tool, json.loads(details["arguments"]))
    except Problem as problem:
        raise problem if read_only else Problem("mcp_call_unsure", reason=problem, tool=tool) from None
    said = incoming.storable(result.text) or "—"
    if result.failed or not read_only:
        outcome = "mcp_call_failed" if result.failed else "mcp_call_done"
        reporter.notice(outcome, tool=tool, name=name, result=tokens.clip(said[:3000], 120))
    text = await asyncio.to_thread(shortened, said, question[:2000], context.settings.digest_tokens)
    if text != said:
        reporter.notice("mcp_cut", name=name)
    await _go_on(context, f"{'error' if result.failed else 'result'} of {tool} on {name}", text)


@on_yes("private_call")
async def _private_call(context: Context, details: dict[str, Any]) -> None:
    if not (call := context.user.private.proposed.pop(details["key"], None)):
        raise Problem("private_call_gone")
    await confirmations[call[0]](context, call[1])


async def _question(context: Context, details: dict[str, Any]) -> str:
    """The user's request that the call serves. Raises if that message has since been forgotten."""
    if "question" in details:
        return str(details["question"])
    if not (asked := await context.user.memory.archive.get([details["message"]])):
        raise Problem("mcp_call_forgotten")
    return asked[0].own_words


async def _go_on(context: Context, what: str, text: str) -> None:
    if context.user.models:
        label = f"{what}, which the user has just confirmed and which their earlier request was waiting for"
        context.incoming = replace(context.incoming, attached=(attached(label, text),))
        await converse(context)
