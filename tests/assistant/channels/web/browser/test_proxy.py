"""Behind a real nginx, named by TEST_NGINX, with TLS and the configuration that the manual gives."""

import asyncio
import json
import re
import socket
import ssl
import subprocess

import httpx
import pytest
from playwright.async_api import async_playwright, expect

from tests.assistant.channels.telegram.people import until
from tests.assistant.channels.web.browser.steps import upload, write
from tests.conftest import ROOT, required
from tests.harness import files_holding
from tests.standins import Gate, Say

NAME = "notes.example.org"
URL = f"https://{NAME}"
# What a system's own nginx.conf has around a site's block.
_AROUND = """daemon off; master_process off; pid nginx.pid; user {user} {group}; events {{}}
http {{
    access_log access.log;
    client_body_temp_path temp; proxy_temp_path temp;
    fastcgi_temp_path temp; scgi_temp_path temp; uwsgi_temp_path temp;
    {block}
}}"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Nginx:
    def __init__(self, program, folder):
        self.folder, self.port, self.app_port = folder, free_port(), free_port()
        self._command = [program, "-p", folder, "-c", "nginx.conf", "-e", "error.log"]
        folder.mkdir()
        certify = "openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -days 1"
        certify += (
            f" -subj /CN={NAME} -addext subjectAltName=DNS:{NAME} -keyout privkey.pem -out fullchain.pem"
        )
        subprocess.run(certify.split(), cwd=folder, check=True, capture_output=True)
        [block] = re.findall(r"```nginx\n(.*?)```", (ROOT / "docs/web.md").read_text("utf-8"), re.DOTALL)
        for given, ours in {
            "listen 443": f"listen 127.0.0.1:{self.port}",
            "127.0.0.1:8742": f"127.0.0.1:{self.app_port}",
            f"/etc/letsencrypt/live/{NAME}": str(folder),
        }.items():
            assert given in block
            block = block.replace(given, ours)
        (folder / "nginx.conf").write_text(
            _AROUND.format(block=block, user=folder.owner(), group=folder.group())
        )

    async def start(self):
        self._process = await asyncio.create_subprocess_exec(*self._command)
        await until(lambda: self._process.returncode is not None or self._listens())
        assert self._process.returncode is None

    def _listens(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    async def stop(self):
        self._process.kill()
        await self._process.wait()

    async def request(self, method, path, host=NAME, headers=None, **options):
        trust = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        trust.load_verify_locations(self.folder / "fullchain.pem")
        address, headers = f"https://127.0.0.1:{self.port}{path}", {"Host": host, **(headers or {})}
        async with httpx.AsyncClient(verify=trust, trust_env=False, timeout=120) as client:
            return await client.request(
                method, address, headers=headers, extensions={"sni_hostname": NAME}, **options
            )


@pytest.fixture
async def nginx(tmp_path):
    proxy = Nginx(required("TEST_NGINX"), tmp_path / "nginx")
    await proxy.start()
    yield proxy
    await proxy.stop()


@pytest.fixture
async def site(serve, model, nginx):
    return await serve(ZAPISKI_WEB_URL=URL, ZAPISKI_WEB_PORT=str(nginx.app_port))


@pytest.fixture
async def chromium(nginx):
    """For this browser the name leads to nginx, and no other name leads anywhere."""
    rules = f"--host-resolver-rules=MAP {NAME}:443 127.0.0.1:{nginx.port}, MAP * ~NOTFOUND"
    async with async_playwright() as playwright:
        program = required("TEST_CHROMIUM")
        yield await playwright.chromium.launch(executable_path=program, args=[rules, "--no-proxy-server"])


@pytest.mark.parametrize("size", ["desktop"])
async def test_a_day_behind_the_proxy(site, nginx, open_browser, model):
    page = await open_browser(site, sign_in=False, base_url=URL, ignore_https_errors=True)
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    await page.goto(link := await site.link())
    await page.locator(".sign-in button").click()
    await expect(page.locator("#composer")).to_be_visible()
    [cookie] = await page.context.cookies()
    assert cookie["name"].startswith("__Host-") and cookie["secure"] and cookie["httpOnly"]
    root = await page.evaluate("document.body.dataset.root")

    # The rest is held back, so a proxy that buffers would show nothing.
    model.main = Say("Knead it, then rest it, shape it and bake.", gate=(gate := Gate()))
    answers = page.locator("#thread .prose")
    await write(page, "How do I bake bread?")
    gate.let_through(1)
    await expect(answers).to_have_text(["Knead it, t"])
    await nginx.stop()
    gate.let_through(1)
    await nginx.start()
    await expect(answers).to_have_text(["Knead it, then rest it"])
    gate.let_through()
    await expect(answers).to_have_text([model.main.text])
    await expect(page.locator(".bubble")).to_have_text(["How do I bake bread?"])

    model.main = "A long table."
    table = (
        b"day,note\n" + (b"1," + b"x" * 1021 + b"\n") * 1500
    )  # nginx takes 1 MB unless it is told otherwise
    await page.locator("#composer [type=file]").set_input_files(upload("long.csv", table))
    await write(page, "What is this?")
    await expect(answers.last).to_have_text("A long table.")
    assert site.bot.user.files.find("long.csv").read_bytes() == table

    await page.goto("/memory/notes")  # a bookmark, which has no key
    await expect(page.locator("body[data-root]")).to_be_visible()
    await page.get_by_role("button", name="Sign out").click()
    await expect(page.get_by_text("You are not signed in.")).to_be_visible()
    assert await page.context.cookies() == []
    assert [address for address in asked if not address.startswith((f"{URL}/", "data:"))] == []
    assert files_holding(nginx.folder, link.partition("=")[2], root) == []


async def test_what_gets_through_the_proxy(site, nginx):
    code = (await site.link()).partition("=")[2]
    assert (await nginx.request("GET", f"/enter?code={code}", host="other.example.org")).status_code == 421
    plain = await nginx.request("POST", "/enter", headers={"Origin": f"http://{NAME}"}, data={"code": code})
    assert plain.status_code == 403
    entered = await nginx.request("POST", "/enter", headers={"Origin": URL}, data={"code": code})
    root, session = entered.headers["location"], {"Cookie": entered.headers["set-cookie"].partition(";")[0]}
    sent = await nginx.request("POST", f"{root}send", headers=session, data={"text": "/note Fed the wombat"})
    assert sent.status_code == 303 and sent.headers["location"].startswith(root) and root.startswith("/s/")

    [token] = re.findall(r"Bearer ([\w-]+)", str(await site.bot.say("/mcp token")))[:1]
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
    headers = {"Accept": "application/json, text/event-stream"}
    assert (await nginx.request("POST", "/mcp", headers=headers, json=call)).status_code == 401
    listed = await nginx.request(
        "POST", "/mcp", headers=headers | {"Authorization": f"Bearer {token}"}, json=call
    )
    assert json.loads(listed.text.partition("data:")[2])["result"]["tools"]

    await site.stop()  # nginx would now write each address that it cannot pass on to its log of errors
    assert (await nginx.request("GET", f"{root}journal?q=wombat", headers=session)).status_code == 502
    assert files_holding(nginx.folder, code, root, "wombat") == []
