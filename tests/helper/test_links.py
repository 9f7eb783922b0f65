"""Links. Every connection is to the test's own server on loopback, which a stubbed resolver names."""

import asyncio
import gzip
import re
from urllib.parse import quote

import httpx2
import pytest
from aiohttp import web

from core.errors import Problem
from tests.harness import in_order, using
from tests.standins import Perplexity, Say
from tests.standins.server import Server
from tests.tools.library.builders import write_pdf
from tools import links, ssrf

HERONS = "Herons stand still in the shallows for an hour, and then strike faster than the eye can follow."
ARTICLE = f"""<html><head><title>On herons</title><script>track("visitor")</script></head><body>
<nav><ul><li><a href="/">Home</a></li><li><a href="/shop">Our shop</a></li></ul></nav>
<article><h1>On herons</h1><p>{HERONS}</p>
{"".join(f"<p>In year {n} the colony by the mill raised its young in the tall alders.</p>" for n in range(5))}
</article><footer><a href="/cookies">Cookie policy</a></footer></body></html>"""


class Site(Server):
    def __init__(self):
        super().__init__()
        self.pages, self.asked = {}, []

    async def handle(self, request):
        self.asked.append(request.path_qs)
        page = self.pages.get(request.path, {"status": 404})
        return await page(request) if callable(page) else web.Response(**page)

    def put(self, path, **page):
        self.pages[path] = page
        return f"{self.url}{path}"


@pytest.fixture
def site(monkeypatch):
    """127.0.0.1 passes for a public address. `connected` is every address that a request went to."""
    names = {
        "news.test": ["127.0.0.1"],
        "inside.test": ["127.0.0.2"],
        "both.test": ["127.0.0.1", "127.0.0.2"],
    }
    send = ssrf.PublicOnly._send

    async def resolve(host):
        if host not in names:
            raise OSError("no such name")
        return names[host]

    async def record(transport, request, host, address):
        server.connected.append(address)
        assert address == "127.0.0.1"  # before a connection, should the check ever fail
        return await send(transport, request, host, address)

    monkeypatch.setattr(ssrf, "resolve", resolve)
    monkeypatch.setattr(ssrf, "is_public", lambda address: address == "127.0.0.1")
    monkeypatch.setattr(ssrf.PublicOnly, "_send", record)
    with Site() as server:
        server.url, server.connected = server.url.replace("127.0.0.1", "news.test"), []
        yield server
    assert server.refused == []


async def refusal(address):
    with pytest.raises(Problem) as raised:
        await links.open_link(address)
    return str(raised.value)


@pytest.mark.parametrize(
    ("text", "address"),
    [
        ("read https://a.test/x?y=1&z=2, please", "https://a.test/x?y=1&z=2"),
        ("(see https://a.test/wiki/Heron_(bird)).", "https://a.test/wiki/Heron_(bird)"),
        ("[https://a.test/x](https://a.test/x)", "https://a.test/x"),
        ("что тут: «https://a.test/Цапля»?", "https://a.test/Цапля"),
        ("what is on www.a.test/news?", "www.a.test/news"),
        ("write to ann.lee@a.test, or look at b.test.", "b.test"),
    ],
)
def test_an_address_is_found_in_a_sentence(text, address):
    assert links.addresses_in(text)[0] == address


async def test_a_page_is_read_in_one_helper_call_with_search_off(start, model, site):
    url = site.put("/herons", text=ARTICLE, content_type="text/html")
    model.errand = using("read_link", url=url, last=True)
    answer = "The page says “stand still in the shallows”. The page also says “they hunt only by moonlight”."
    model.main = using("ask_helper", then=lambda results: answer, task=f"Read {url}")
    reply = await start().say(f"What does {url} say?")
    [digest] = model.last.results
    assert f"[On herons {url}]" in digest and HERONS in digest and "Holds outside text." in digest
    assert not re.search("Our shop|Cookie policy|visitor|private data", digest)
    assert len(model.calls("errand")) == 1 and "search_web" not in model.calls("errand")[0].tools
    assert "“stand still in the shallows”" in reply.answer and reply.answer.count("[not a quotation]") == 1


async def test_only_a_given_address_is_opened_and_as_it_was_given(start, model, site):
    url, bot = site.put("/цапля", status=410), start()
    others = [f"{url}?q=secret", f"{url}/secret", url.replace("news.", "secret.news."), site.url]
    forwarded, attached = site.put("/forwarded", text="x"), site.put("/attached", text="x")
    await bot.say(f"See {forwarded}", forwarded_from="A channel")
    model.main = f"Try {others[0]}"
    await bot.say(f"Keep {url} for later", attached=(f"[Attached photo]\n{attached}",))
    calls = [("read_link", {"url": other}) for other in (*others, attached)]
    model.errand = in_order(Say(calls=calls), "Done.")
    await bot.say("/helper open it")
    assert all("I did not open" in result for result in model.calls("errand")[-1].results)
    assert site.connected == []
    model.errand = using("read_link", url=f"{site.url}/{quote('цапля')}#secret", last=True)
    assert "HTTP 410" in (await bot.say("/helper open it")).notices[0]
    assert site.asked == [quote("/цапля")] and len(model.calls("errand")) == 3
    model.errand = using("read_link", url=forwarded, last=True)
    await bot.say("/helper and the one that I forwarded")
    assert site.asked[1:] == ["/forwarded"]


async def test_a_result_of_a_search_is_opened_unasked_now_or_a_turn_later(start, model, site):
    urls = [site.put(f"/{n}", status=410) for n in range(2)]
    with Perplexity() as search:
        search.results = [{"title": "Herons", "url": url, "snippet": "Birds."} for url in urls]
        bot = start(ZAPISKI_WEB_SEARCH="on", PERPLEXITY_API_KEY=search.key, PERPLEXITY_BASE_URL=search.url)
        await bot.say("/note Saw a heron")
        fetches = [("search_web", {"query": "herons"}), ("read_journal", {"period": "today"})]
        model.errand = in_order(Say(calls=fetches), Say(calls=[("read_link", {"url": urls[0]})]), "Done.")
        first = await bot.say("/helper herons?")
        model.errand = using("read_link", url=urls[1])
        second = await bot.say("/helper open the second")
    assert site.asked == ["/0", "/1"] and not first.choices and not second.choices


async def test_a_long_page_is_read_in_parts_in_a_private_chat(start, model, site):
    text = "\n\n".join(f"Line {n} of the survey of the herons." for n in range(3000))
    url, bot = site.put("/survey", text=text), start()
    await bot.say("/private")
    await bot.say(f"Here is {url}")
    model.errand = using("read_link", url=url, last=True)
    await bot.say("/helper sum it up")
    read = re.findall(r"Line (\d+) of", " ".join(call.last_user for call in model.calls("read")))
    assert len(model.calls("read")) > 1 and sorted(map(int, read)) == list(range(3000))
    assert "Notes on a part." in model.last.results[0]


async def test_an_errand_opens_only_so_many_links_and_each_once(start, model, site):
    urls = [f"{site.url}/{n}" for n in range(6)]
    model.errand = in_order(Say(calls=[("read_link", {"url": url}) for url in (urls[0], *urls)]), "Done.")
    reply = await start().say(f"/helper read {' '.join(urls)}")
    assert len(site.asked) == 5 and "at most 5 links" in reply.notices[-1]


async def test_a_pdf_is_told_by_its_content_after_a_redirect(site, tmp_path):
    write_pdf(tmp_path / "a.pdf", ["First page.", "Second page."])
    site.put("/get", body=(tmp_path / "a.pdf").read_bytes(), content_type="application/octet-stream")
    document = await links.open_link(site.put("/short", status=302, headers={"Location": "/get"}))
    assert [(s.page, s.text) for s in document.sections] == [(1, "First page."), (2, "Second page.")]


async def test_a_page_in_an_encoding_that_only_its_header_names(site):
    page = {"Content-Type": "text/html; charset=iso-8859-5", "Content-Encoding": "gzip"}
    url = site.put("/ru", body=gzip.compress("<p>Цапля стоит в воде.</p>".encode("iso-8859-5")), headers=page)
    assert (await links.open_link(url)).sections[0].text == "Цапля стоит в воде."


async def test_a_private_host_is_refused_before_any_connection(site, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", site.url.replace("news.test", "127.0.0.1"))
    inside = site.url.replace("news", "inside")
    for address in (inside, site.url.replace("news", "both")):
        assert "private address" in await refusal(address)
    assert site.connected == site.asked == []
    assert "private address" in await refusal(site.put("/away", status=302, headers={"Location": inside}))
    assert site.connected == ["127.0.0.1"]


async def test_loopback_is_refused_by_the_real_check(monkeypatch):
    monkeypatch.setattr(httpx2.AsyncHTTPTransport, "handle_async_request", None)  # nothing can be sent
    with Site() as server:
        assert "private address" in await refusal(server.url)


async def test_what_cannot_be_read_says_why(site, monkeypatch):
    async def drip(request):
        response = web.StreamResponse()
        await response.prepare(request)
        while True:
            await response.write(b"a")
            await asyncio.sleep(0.05)

    monkeypatch.setattr(links, "LARGEST_MB", 1)
    packed = {"Content-Encoding": "gzip"}
    for address, reason in {
        site.put("/big", text="a" * 2**21): "larger than 1 MB",
        site.put("/packed", body=gzip.compress(b"a" * 2**21), headers=packed): "larger than 1 MB",
        site.put("/broken", body=b"not gzip", headers=packed): "its answer is broken",
        site.put("/loop", status=302, headers={"Location": "/loop"}): "redirects more than 5",
        site.put("/ftp", status=302, headers={"Location": "ftp://news.test/"}): "valid web address",
        site.put("/photo", body=b"\x89PNG", content_type="image/png"): "but image/png",
        site.put("/app", text="<body><script>run()</script></body>", content_type="text/html"): "no text",
        "http://absent.test/": "cannot be reached",
        "http://news.test:port/": "valid web address",
        "http://news.test:99999/": "valid web address",
        "http://": "valid web address",
    }.items():
        assert reason in await refusal(address)
    monkeypatch.setattr(links, "DOWNLOAD_SECONDS", 0.3)
    site.pages["/drip"] = drip
    assert "too long" in await refusal(f"{site.url}/drip")
