"""Who gets in, and to what."""

import hashlib
import re
from datetime import date, timedelta

import pytest
from starlette.responses import PlainTextResponse
from starlette.routing import Route

from assistant.channels.web import routes
from assistant.channels.web.request import Site
from core import clock
from core.events import File, Notice
from core.trace import Step
from memory.accounts.access import Access
from memory.sql.schema.web import web_passes
from tests.assistant.channels.web.remembered import noted
from tests.assistant.channels.web.site import GUEST, SCRIPT, tell
from tests.harness import files_holding
from tools.mcp.saved import Saved
from tools.mcp.server_config import ServerConfig

OPEN = {"/health", "/static/{asset}", "/enter"}
TABLE = [
    (method, route.path)
    for route in routes.build(Site(None, None, ""), [Route("/mcp", None)]).routes
    for method in (route.methods or {"GET", "POST"}) - {"HEAD"}
    if route.path not in OPEN and not route.path.startswith("/s/")  # a browser adds its own root
]
SECRET = 'quokka<img src=x onerror="alert(1)">'


async def furnish(site, browser):
    """Gives the owner one of everything. Returns their ids, by the names that routes give them."""
    owner, memory = site.bot.user, site.bot.memory
    old = await tell(memory, f"I had a {SECRET}", f"Had a {SECRET}", date(2020, 1, 1))
    fact = await tell(memory, f"I keep a {SECRET}", f"Keeps a {SECRET}", date(2021, 1, 1), SECRET, [old.id])
    await noted(memory, SECRET, events=[(SECRET, date(2021, 1, 1))], people=[([SECRET, "Q"], SECRET)])
    await memory.notes.write(None, SECRET)
    await memory.traces.add(fact.message_id, [Step(SECRET, arguments=SECRET, seconds=1)])
    await owner.ledger.reserve("model", SECRET, 0.5)
    await owner.library.catalogue.add(f"{SECRET}.txt", "stamp", "digest")
    await Saved(memory.database, 1).put(ServerConfig(SECRET, url="https://example.org/mcp", about=SECRET))
    path = owner.files.produce("chart.png", SECRET.encode())
    await memory.notifications.post([Notice(SECRET), File(str(path), SECRET)])
    turn = await browser.begin(f"/note {SECRET}")
    await browser.frames(turn)
    [trace] = await memory.traces.latest()
    return {
        "book": 1,
        "event": 1,
        "person": 1,
        "fact": fact.id,
        "message": fact.message_id,
        "trace": trace.id,
        "turn": turn,
        "name": path.name,
    }


async def test_every_route_refuses_strangers_and_other_users(site, browser):
    ids = await furnish(site, browser)
    stranger, forger, guest = site.stranger(), site.stranger(), await site.sign_in(GUEST)
    forger.cookies.set(next(iter(browser.cookies)), (await site.link()).partition("=")[2])
    forger.root = browser.root
    assert len(TABLE) > len(routes.PAGES)
    for method, path in sorted(TABLE, key=lambda route: route[1] == "/leave"):
        address = (
            path.format(**ids) + f"?q=quokka&after=0&reply={ids['turn']}"
        )  # a new kind of id must be added above
        for client in (stranger, forger):
            refused = await client.request(method, address)
            assert (refused.status_code, "quokka" in refused.text) == (401, False), path
        if path == "/mcp":  # a cookie is no token
            assert (await browser.request(method, address)).status_code == 401
            continue
        theirs = await guest.request(method, address)
        assert (theirs.status_code == 404) == ("{" in path) and theirs.status_code < 500, path
        assert (
            "onerror" not in theirs.text and "Written in" not in theirs.text and "0.50" not in theirs.text
        ), path
        if path == "/zone":  # it shows nothing that the user wrote
            continue
        own = await browser.request(method, address)
        assert own.status_code in (200, 303), path
        if method == "GET" and not path.startswith(("/files", "/turns")):  # and text stays text
            assert "quokka&lt;img" in own.text and "<img src=x" not in own.text, path


async def test_the_cookie_that_other_ports_receive_opens_nothing(site, browser):
    ids, guest, neighbour = await furnish(site, browser), await site.sign_in(GUEST), site.stranger()
    neighbour.cookies.update(browser.cookies)
    for neighbour.root in ("", "/s/" + "0" * 32, guest.root):
        for method, path in [*TABLE, ("GET", "/enter"), ("GET", "/nowhere")]:
            refused = await neighbour.request(
                method, path.format(**ids), data={"text": "/note planted"}, headers={"Accept": "text/html"}
            )
            assert refused.status_code == 401, path
            assert browser.root not in f"{refused.headers} {refused.text}"
    assert (await browser.get("/")).headers["referrer-policy"] == "same-origin"


async def test_a_cookie_planted_from_another_port_does_not_change_whose_diary_is_written(site, browser):
    browser.cookies = (await site.sign_in(GUEST)).cookies
    assert (await browser.post("/send", data={"text": "/note private"})).status_code == 401
    assert site.bot.rows("SELECT text FROM journal_entries") == []


async def test_a_session_that_was_a_cookie_alone_has_ended(site, browser):
    [name], secret = browser.cookies, "ab" * 24
    with site.bot.runtime.database.transaction(write=True) as connection:
        connection.execute(web_passes.update().values(digest=hashlib.sha256(secret.encode()).hexdigest()))
    for root, cookie in (("", secret), (f"/s/{secret}", ""), (f"/s/{secret[:32]}", secret[32:])):
        refused = await site.stranger().get(f"{root}/", headers={"Cookie": f"{name}={cookie}"})
        assert refused.status_code == 401 and "zapiski ask /web" in refused.text


async def test_commands_cannot_reach_another_users_rows(site, browser):
    ids, guest = await furnish(site, browser), await site.sign_in(GUEST)
    for command in (f"/memory {ids['fact']} -", f"/forget --yes #{ids['message']}", "/notes undo 1"):
        assert "quokka" not in (await guest.say(command)).text_content()
    assert "Keeps a quokka" in await browser.read("/memory")
    assert len(await site.bot.memory.notes.history()) == 1
    for name in ("..%2F..%2F..%2F1%2Ffiles%2Fmade%2Fchart.png", "%2E%2E", "a%00b", "x" * 5000):
        assert (await guest.get(f"/files/{name}")).status_code == 404


async def test_a_link_survives_previews_and_works_once(site, tmp_path):
    link, browser = await site.link(), site.stranger()
    for method in ("HEAD", "GET", "GET"):
        preview = await site.stranger().request(method, link)
        assert preview.status_code == 200 and not preview.cookies
    page = await browser.open(link)
    entered = await browser.enter(**dict(page.forms[0].form_values()))
    assert "HttpOnly" in entered.headers["set-cookie"] and "SameSite=lax" in entered.headers["set-cookie"]
    assert "What is on your mind?" in await browser.read("/")

    code, [session] = link.partition("=")[2], browser.cookies.values()
    again = await site.stranger().post("/enter", data={"code": code})
    assert again.status_code == 401 and "has been used" in again.text
    assert (await site.stranger().post("/enter", data={"code": session})).status_code == 401
    assert files_holding(tmp_path / "home", code, session, browser.root.removeprefix("/s/")) == []


async def test_links_and_sessions_expire(site, browser, time_machine):
    link, now = await site.link(), clock.now()
    time_machine((now + timedelta(minutes=11)).isoformat())
    assert (await site.stranger().post("/enter", data={"code": link.partition("=")[2]})).status_code == 401
    assert (await browser.get("/")).status_code == 200
    time_machine((now + timedelta(days=31)).isoformat())
    assert (await browser.get("/")).status_code == 401


async def test_signing_out_here_and_everywhere(site, browser):
    other, guest, thief = await site.sign_in(), await site.sign_in(GUEST), site.stranger()
    thief.copy_session(browser)
    assert (await thief.get("/")).status_code == 200
    await browser.post("/leave")
    assert [(await each.get("/")).status_code for each in (browser, thief, other)] == [401, 401, 200]
    link = await site.link()
    await site.bot.say("/web off")
    assert [(await each.get("/")).status_code for each in (other, guest)] == [401, 200]
    assert (await other.get(link)).status_code == 401


async def test_a_removed_guest_is_out(site):
    access = Access(site.bot.runtime.database, "telegram", ["41", "42"])
    account = await access.admit(await access.invite(), "43", "")
    guest = await site.sign_in(account.user)
    assert (await guest.get("/")).status_code == 200
    await site.bot.say("/users remove 43")
    assert (await guest.get("/")).status_code == 401


async def test_other_sites_and_host_names_are_refused(site, browser):
    foreign = [{"Origin": o} for o in ("https://example.org", "null", "http://127.0.0.1:1")]
    for path in [path for method, path in TABLE if method == "POST"] + ["/enter"]:
        for headers in (*foreign, {"Sec-Fetch-Site": "same-site"}):
            response = await browser.post(path, data={"text": "/note planted"}, headers=headers)
            assert response.status_code == 403, (path, headers)
    for host in ("example.org", "127.0.0.1.example.org", "[", ""):
        assert (await browser.get("/", headers={"Host": host})).status_code == 421
    await browser.post("/send", data={"text": "/note mine"}, headers={"Origin": site.url})
    assert site.bot.rows("SELECT text FROM journal_entries") == [("mine",)]
    policy = (await browser.get("/")).headers["content-security-policy"]
    assert "default-src 'none'" in policy and "unsafe" not in policy


async def test_behind_a_proxy(serve, unused_tcp_port):
    site = await serve(
        ZAPISKI_WEB_URL="https://Notes.example.org:443/", ZAPISKI_WEB_PORT=str(unused_tcp_port)
    )
    link, proxy = await site.link(), site.stranger()
    assert link.startswith("https://notes.example.org/enter?code=")
    form, host = {"code": link.partition("=")[2]}, {"Host": "notes.example.org"}
    unsafe = await proxy.post("/enter", data=form, headers=host | {"Origin": "http://notes.example.org"})
    assert unsafe.status_code == 403
    entered = await proxy.post("/enter", data=form, headers=host | {"Origin": "https://notes.example.org"})
    assert re.match(r"__Host-.*; Secure", entered.headers["set-cookie"])


async def test_extra_routes_and_the_token_need_no_cookie(serve):
    site = await serve([Route("/hook", lambda request: PlainTextResponse("heard"), methods=["POST"])])
    assert (await site.stranger().post("/hook")).text == "heard"
    token = re.search(r'Bearer [^"]+', (await site.bot.say("/mcp token")).remarks)[0]
    headers = {"Authorization": token, "Accept": "application/json, text/event-stream"}
    request = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
    assert "search_books" in (await site.stranger().post("/mcp", json=request, headers=headers)).text
    for path in ("/mcp/", "/mcp/x", "/.well-known/oauth-authorization-server", "/static/..%2Frequest.py"):
        assert (await site.stranger().get(path, headers=headers)).status_code == 404


@pytest.mark.parametrize("announced", [True, False])
async def test_an_upload_over_the_limit_is_refused(site, browser, monkeypatch, announced):
    monkeypatch.setattr("assistant.channels.web.send.UPLOAD_MB", 0)  # which leaves a megabyte
    request = browser.build_request("POST", "/send", files={"files": ("big.txt", b"a" * 2**20)})
    body = request.read()

    async def chunks():
        yield body

    headers = SCRIPT | {"Content-Type": request.headers["Content-Type"]}
    response = await browser.post("/send", content=body if announced else chunks(), headers=headers)
    assert response.status_code == 413 and "the limit is" in response.text
    assert not list(site.bot.user.library.folder.iterdir())
