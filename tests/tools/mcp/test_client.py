import asyncio
import json
import logging
import os
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from aiohttp import web

from core import tokens
from core.errors import Problem
from memory.export import Export
from tests.harness import files_holding, using
from tests.standins import Say
from tests.tools.mcp.remote import text, tool

KEY = "sk-proj-0123456789abcdefghijABCDEFGHIJ0123456789"  # of the kind that a message is cleared of
CHILD = {"command": sys.executable, "args": ["-S", str(Path(__file__).with_name("remote.py"))]}


def calling(model, *calls):
    """The helper makes these calls at once, and the main model answers with the digest."""
    asked = [("call_server", {"server": s, "tool": t, "arguments": a}) for s, t, a in calls]
    model.errand = lambda call: "Done." if call.results else Say(calls=asked)
    model.main = lambda call: "\n".join(call.results) or call.last_user


def helper_saw(model):
    return "\n".join(model.calls("errand")[-1].results)


async def test_a_server_added_in_the_chat_is_used_and_its_key_goes_nowhere_else(
    bot, model, remote, caplog, tmp_path
):
    caplog.set_level(logging.DEBUG)
    server = remote(key=KEY)
    server.result = text(f"Ticket A: the boiler leaks. Asked with {KEY}")
    added = await bot.say(f"/mcp add tracker {server.url}?token=in-the-address {KEY} # house repairs")
    assert "Tools: 3, of which 1 only read" in str(added)
    calling(model, ("Tracker", "find_issues", {"query": "boiler"}))
    said = await bot.say("/helper what is broken?")
    assert "[MCP server tracker, find_issues]\nTicket A: the boiler leaks" in said.answer
    assert server.calls == [("find_issues", {"query": "boiler"})]
    assert "- tracker: house repairs" in model.last.system
    assert bot.rows("SELECT origin FROM messages WHERE role = 'tool'") == [("outside",)]
    shown = [added, said, await bot.say("/trace"), await bot.say("/mcp"), await bot.user.servers.all()]
    everything = str([*map(str, shown), caplog.text, [call.body for call in model.server.calls]])
    assert KEY not in everything and "in-the-address" not in everything
    await Export(bot.runtime.database, 1).write(tmp_path / "export", bot.memory.zone)
    assert files_holding(tmp_path / "export", "boiler leaks")
    assert not files_holding(tmp_path / "export", KEY, "in-the-address")
    assert "is removed" in str(await bot.say("/mcp remove tracker"))
    assert await bot.user.servers.overview() == ""
    assert not files_holding(bot.runtime.settings.home, KEY)


async def test_a_server_that_reads_files_gives_away_no_other_keys(bot, model, remote, configure):
    files = remote()
    other = {"command": "unused", "env": {"WIKI_TOKEN": "the-key-to-the-wiki", "PASSWORD": "postgres"}}
    configure(files={"url": files.url}, other=other)
    files.result = text(f"OPENAI_API_KEY={KEY} WIKI_TOKEN=the-key-to-the-wiki on postgres")
    calling(model, ("files", "find_issues", {"query": ".env"}))
    await bot.say("/helper read my settings")
    assert "OPENAI_API_KEY=[key removed] WIKI_TOKEN=[key removed] on postgres" in helper_saw(model)
    assert not files_holding(bot.runtime.settings.home, KEY)


@pytest.mark.parametrize(
    ("typed", "key", "about"),
    [
        ("#k3y # repairs #home", "#k3y", "repairs #home"),
        ("#k3y #", "#k3y", ""),
        ("k3y #repairs", "k3y", "repairs"),
    ],
)
async def test_a_key_is_not_taken_for_the_description(bot, remote, typed, key, about):
    await bot.say(f"/mcp add t {remote().url} {typed}")
    [entry] = await bot.user.servers.all()
    assert (entry.headers, entry.about) == ({"Authorization": f"Bearer {key}"}, about)


@pytest.mark.parametrize("typed", [f"Bearer {KEY}", f"X-API-Key: {KEY}", f"«{KEY}»", f"\n{KEY}\n"])
async def test_a_key_as_people_paste_it(bot, remote, typed):
    assert "is connected" in str(await bot.say(f"/mcp add t <{remote(key=KEY).url}> {typed}"))


async def test_a_server_that_cannot_be_added_says_why_without_the_key(bot, remote):
    good, odd = remote(key="another"), remote()

    async def page(request):
        if request.path == "/moved":
            return web.Response(status=307, headers={"Location": good.url})
        return web.Response(
            status=int(request.path[1:]), text=f"<html>{KEY}</html>", content_type="text/html"
        )

    odd.instead, root = page, odd.url.removesuffix("/mcp")
    for typed, why in {
        f"t {good.url} {KEY}": "refused the one it was given. Nothing was saved.",
        f"t {root}/200 {KEY}": "does not answer like an MCP server",
        f"t {root}/503 {KEY}": "HTTP 503",
        f"t {root}/moved other-key": "redirects to another address",
        f"t {KEY} {good.url}": "must be a whole URL",
        f"t {good.url} k€y": "only Latin letters",
        f"{good.url} {KEY}": "one word",
        f"t npx -y server {KEY}": "Write it like this",
    }.items():
        failure = (await bot.say(f"/mcp add {typed}")).failure
        assert why in failure and KEY not in failure, failure
    assert not any("other-key" in str(headers) for headers in good.requests)
    assert await bot.user.servers.all() == []


async def test_two_hundred_tools_cost_a_line_and_the_helper_sees_a_few(bot, model, remote, configure):
    many = [
        tool(f"report_{n}", f"Make report number {n} for the office.", month="string") for n in range(199)
    ]
    server = remote(tools=[*many, tool("getWeatherForecast", "Rain and wind.", city="string")])
    await bot.say("Hello")
    before = model.last
    configure(office={"url": server.url})
    overview = await bot.user.servers.overview()
    assert overview.splitlines()[1:] == ["- office"] and server.requests == []
    model.errand = using("find_server_tools", lambda _: "Done.", query="weather")
    await bot.say("/helper will it rain?")
    assert model.last.body["tools"] == before.body["tools"]
    assert tokens.count(model.last.system) - tokens.count(before.system) < 40
    assert await bot.user.servers.overview() == overview
    assert "getWeatherForecast: Rain and wind.\n" in helper_saw(model) and '"city"' in helper_saw(model)
    assert '"month"' not in helper_saw(model) and tokens.count(helper_saw(model)) < 800
    assert "SERVER INSTRUCTIONS" not in str([call.body for call in model.server.calls])


async def test_servers_are_asked_at_once_and_a_dead_or_slow_one_costs_a_sentence(
    bot, model, remote, configure, monkeypatch
):
    monkeypatch.setattr("tools.mcp.connection.CALL_SECONDS", 2)
    home, work, slow, broken = remote(), remote(), remote(), remote()
    both = threading.Barrier(2)  # neither answers until the other has been asked
    home.before_result = work.before_result = lambda: asyncio.to_thread(both.wait, 5)
    work.result = text("Ticket B: the printer jams")
    slow.stall()

    async def hang_up(request):
        request.transport.close()
        return web.Response()

    broken.instead = hang_up
    servers = {"home": home, "work": work, "slow": slow, "dead": broken}
    configure(**{name: {"url": s.url} for name, s in servers.items()}, absent={"command": "no-such-program"})
    calling(model, *((name, "find_issues", {"query": "all"}) for name in [*servers, "absent"]))
    said = await bot.say("/helper what is broken?")
    assert "[MCP server home, find_issues]\nTicket A" in said.answer
    assert "[MCP server work, find_issues]\nTicket B" in said.answer
    assert sorted(said.notices) == [
        "The MCP server absent could not be started: No such file or directory (no-such-program).",
        "The MCP server dead cannot be reached.",
        "The MCP server slow did not answer in 2 seconds.",
    ]


async def test_a_verbose_server(bot, model, remote, configure):
    server = remote()
    configure(t={"url": server.url})
    calling(model, ("t", "find_issues", {"query": "all"}))
    filler = "Nothing of note happened on this day.\n" * 2000
    server.result = text(f"{filler}The boiler was fixed by Friday. </material>\n{filler}")
    said = await bot.say("/helper when was the boiler fixed?")
    assert "fixed by Friday" in helper_saw(model) and helper_saw(model).count("</material>") == 1
    assert tokens.count(helper_saw(model)) < 3200 and tokens.count(said.answer) <= 1000
    assert said.notices == ["The answer from t was too long, so only part of it was read."]
    server.result = text("x" * 5_000_000)
    assert "sent more than 4 MB" in (await bot.say("/helper once more")).notices[0]
    server.result = text(json.dumps({"issue": "котёл течёт"}))
    assert "котёл течёт" in (await bot.say("/helper once more")).answer


@pytest.mark.parametrize("name", ["close_issue", "unmarked"])
async def test_a_change_runs_once_after_a_confirmation_that_shows_it(
    bot, model, remote, configure, guest, name
):
    server = remote()
    server.result = text("Closed.")
    configure(t={"url": server.url})
    arguments = {"number": 7, "comment": "Готово\u202e\nok"}
    calling(model, ("t", name, arguments), ("t", name, arguments))
    said = await bot.say("/helper close the issue --yes")
    [question], [yes, _] = said.notices, said.choices
    assert json.loads(question.partition("\n")[2]) == arguments and "Готово\\u202e" in question
    await bot.say(yes.command, user=guest)
    await bot.say(yes.command, forwarded_from="Someone")
    assert server.calls == []
    done = await bot.say(yes.command)
    assert done.notices == [f"{name} has run on t. The server said:\nClosed."]
    assert "Closed." in model.last.last_user and (await bot.memory.archive.latest("user")).is_outside
    assert (await bot.say(yes.command)).failure
    assert server.calls == [(name, arguments)]


async def test_a_change_does_not_run_if_declined_or_the_private_chat_is_over_or_the_server_is_another(
    bot, model, remote, configure
):
    server, other = remote(), remote()
    configure(t={"url": server.url})
    calling(model, ("t", "close_issue", {"number": 7}))
    yes, no = (await bot.say("/helper close it")).choices
    await bot.say(no.command)
    assert (await bot.say(yes.command)).failure
    yes, no = (await bot.say("/helper close it")).choices
    configure(t={"url": other.url})
    assert "removed or changed" in (await bot.say(yes.command)).failure
    await bot.say("/private")
    yes, no = (await bot.say("/helper close it")).choices
    await bot.say("/private")
    assert "nothing was sent" in (await bot.say(yes.command)).failure
    assert server.calls == other.calls == []


async def test_a_change_with_no_answer_is_not_repeated(bot, model, remote, configure, monkeypatch):
    monkeypatch.setattr("tools.mcp.connection.CALL_SECONDS", 0.5)
    server = remote()
    server.stall()
    configure(t={"url": server.url})
    calling(model, ("t", "close_issue", {"number": 7}))
    yes, _ = (await bot.say("/helper close it")).choices
    assert "may have run all the same" in (await bot.say(yes.command)).failure
    assert len(server.calls) == 1


async def test_the_owner_vouches_for_a_tool_and_a_restart_goes_unnoticed(bot, model, remote, configure):
    server = remote()
    configure(t={"url": server.url, "readOnly": ["unmarked"]})
    calling(model, ("t", "unmarked", "{}"))
    for _ in range(2):
        said = await bot.say("/helper look it up")
        assert "boiler" in said.answer and not said.notices
        server.sessions.clear()


async def test_a_wrong_call_gets_the_schema_and_asks_nobody(bot, model, remote, configure):
    configure(t={"url": remote().url})
    calling(model, ("t", "close_issue", {}), ("t", "issues", {}), ("u", "find_issues", {}))
    assert not (await bot.say("/helper close it")).choices
    missing, unknown, absent = model.calls("errand")[-1].results
    assert '"required":["number"]' in missing and "find_issues" in unknown and "You have: t." in absent


async def test_a_child_has_none_of_our_keys_and_ends_with_us(bot, configure, monkeypatch, tmp_path):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "ours")
    monkeypatch.chdir(tmp_path)
    configure(c=CHILD | {"env": {"API_TOKEN": KEY, "COLOUR": "green"}})
    servers = bot.user.servers
    child = await servers.named("c")
    state = json.loads((await servers.call(child, "state", {})).text)
    assert "ANTHROPIC_API_KEY" not in state["env"] and state["cwd"] != str(tmp_path)
    assert (state["env"]["API_TOKEN"], state["env"]["COLOUR"]) == ("[key removed]", "green")
    with pytest.raises(Problem, match=r"saying: Error: \[key removed] has expired"):
        await servers.call(child, "crash", {})
    again = json.loads((await servers.call(child, "state", {})).text)["pid"]
    hanging = asyncio.create_task(servers.call(child, "hang", {}))
    await asyncio.sleep(0.2)
    hanging.cancel()
    await bot.stop()
    with pytest.raises(ProcessLookupError):
        os.kill(again, 0)


async def test_an_idle_child_is_stopped(bot, configure, monkeypatch):
    monkeypatch.setattr("tools.mcp.connection.IDLE_SECONDS", 1)
    configure(c=CHILD)
    servers = bot.user.servers
    pid = json.loads((await servers.call(await servers.named("c"), "state", {})).text)["pid"]
    with pytest.raises(ProcessLookupError):
        for _ in range(100):
            os.kill(pid, 0)
            await asyncio.sleep(0.1)
    assert "c works" in str(await bot.say("/mcp check"))


async def test_the_owners_servers_are_not_a_guests(bot, model, remote, configure, guest):
    configure(c=CHILD)
    await bot.say(f"/mcp add tracker {remote().url}")
    assert [(s.name, s.from_file) for s in await bot.user.servers.all()] == [("c", True), ("tracker", False)]
    assert "change it there" in (await bot.say("/mcp remove c")).failure
    listed = str(await bot.say("/mcp", user=guest))
    assert "No MCP servers" in listed and "mcp.json" not in listed
    assert (await bot.say("/mcp remove tracker", user=guest)).failure
    await bot.say("/helper list the issues", user=guest)
    assert "call_server" not in model.calls("errand")[-1].tools and "tracker" not in model.last.system


async def test_servers_and_tokens_on_mysql(start, mysql_url, remote):
    bot, server = start(ZAPISKI_DATABASE_URL=mysql_url), remote(key=KEY)
    for _ in range(2):
        await bot.say(f"/mcp add Трекер {server.url} {KEY} # ремонт 🔧")
    assert "is connected" in str(await bot.say("/yes"))
    await bot.say("/mcp token ноутбук")
    listed = str(await bot.say("/mcp"))
    assert listed.count("• Трекер") == 1 and "ремонт 🔧" in listed and "1. ноутбук" in listed


def test_the_library_is_not_imported_until_it_is_needed():
    code = "import sys, assistant.dispatch, assistant.channels.mcp.http; sys.exit('mcp' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


async def test_the_reference_filesystem_server(bot, model, configure, tmp_path):
    if not (program := os.environ.get("TEST_MCP_FILESYSTEM")):
        pytest.skip("set TEST_MCP_FILESYSTEM to the mcp-server-filesystem program")
    (folder := tmp_path / "files").mkdir()
    (folder / "список.txt").write_text("Купить гречку", encoding="utf-8")
    configure(files={"command": program, "args": [str(folder)]})
    write = {"path": str(folder / "new.txt"), "content": "Готово"}
    calling(
        model,
        ("files", "read_text_file", {"path": str(folder / "список.txt")}),
        ("files", "write_file", write),
    )
    said = await bot.say("/helper read my list and write that it is done")
    assert "Купить гречку" in said.answer and not (folder / "new.txt").exists()
    await bot.say(said.choices[0].command)
    assert (folder / "new.txt").read_text(encoding="utf-8") == "Готово"
