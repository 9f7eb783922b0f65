"""An answer that comes piece by piece, each when the test lets it."""

import json
from contextlib import asynccontextmanager

import pytest
from lxml import html

from assistant.channels.web.markup import markdown
from tests.assistant.channels.telegram.people import until
from tests.assistant.channels.web.site import words
from tests.standins import Gate, Say
from tests.standins.model import pieces

ANSWER = "Сначала замесите тесто, then let it rest overnight, утром растопите печь, and bake it for an hour."


def so_far(count):
    return "".join(pieces(ANSWER)[:count]).strip()


@pytest.fixture
def gate(model):
    model.main = Say(ANSWER, gate=Gate())
    return model.main.gate


@asynccontextmanager
async def following(browser, turn):
    """Gives a function that reads the stream until it shows a text, and returns the answer as it stands."""
    async with browser.stream("GET", f"/turns/{turn}") as response:
        frames = (json.loads(line[5:]) async for line in response.aiter_lines() if line.startswith("data:"))

        async def read_to(text):
            async for frame in frames:
                if text in frame["html"]:
                    return words(html.fromstring(frame["html"]).find_class("prose")[0]), frame["done"]
            raise AssertionError(f"the stream ended without {text!r}")

        yield read_to


async def thread(browser):
    return [words(each) for each in (await browser.open("/")).xpath("//*[@class='bubble' or @class='prose']")]


async def test_a_reload_or_a_dropped_stream_loses_and_doubles_nothing(site, browser, model, gate):
    turn = await browser.begin("How do I bake bread?")
    async with following(browser, turn) as read_to:
        for count in (1, 2):
            gate.let_through(1)
            assert await read_to(so_far(count)) == (so_far(count), False)
    assert await thread(browser) == ["How do I bake bread?", so_far(2)]

    gate.let_through(1)  # with nobody listening
    async with following(browser, turn) as read_to:
        assert await read_to(so_far(3)) == (so_far(3), False)
    gate.let_through()
    await browser.frames(turn)
    assert await thread(browser) == ["How do I bake bread?", ANSWER]
    assert site.bot.rows("SELECT text FROM messages") == [("How do I bake bread?",), (ANSWER,)]
    assert len(model.calls()) == 1


async def test_stop_in_the_middle_hangs_up_and_the_question_can_be_asked_again(site, browser, model, gate):
    turn = await browser.begin("How do I bake bread?")
    async with following(browser, turn) as read_to:
        gate.let_through(2)
        await read_to(so_far(2))
        await browser.post(f"/turns/{turn}/stop")
        assert (await read_to("Stopped"))[0] == so_far(2)
    await until(lambda: gate.hung_up)  # so the rest is not paid for
    assert await thread(browser) == ["How do I bake bread?", so_far(2)]
    [(cost,)] = site.bot.rows("SELECT cost FROM calls WHERE purpose = 'chat'")
    assert cost > 0

    model.main = ANSWER
    await browser.press(await browser.open("/"), "Try again")
    assert await thread(browser) == ["How do I bake bread?", ANSWER]


async def test_a_provider_that_drops_in_the_middle_leaves_no_half_answer(browser, model):
    model.main = Say(ANSWER, cut="drop")
    assert (await browser.say("How do I bake bread?")).find_class("failure")
    model.main = ANSWER
    await browser.press(await browser.open("/"), "Try again")
    assert await thread(browser) == ["How do I bake bread?", ANSWER]


def test_markdown_that_is_cut_anywhere_is_whole_html_that_can_do_nothing():
    text = (
        '# План\n\n**Жирно и *косо*** [здесь](https://example.org/a "b") ![c](https://example.org/c.png)\n\n'
        "| a | б |\n|--:|:-:|\n| `<b>` | [d](javascript:alert(1)) |\n\n> 1. <img src=x onerror=alert(1)>\n\n"
        '```html\n</div><script>alert(1)</script>\n```\n\n<a href="/leave">e</a> &lt;i&gt; ~~f~~'
    )
    allowed = {"h1", "p", "br", "strong", "em", "s", "a", "code", "pre", "blockquote", "ol", "ul", "li"}
    allowed |= {"table", "thead", "tbody", "tr", "th", "td"}
    for end in range(len(text) + 1):
        # An XML parser refuses a tag that is left open, which would swallow the rest of the page.
        for element in html.etree.fromstring(f"<div>{markdown(text[:end])}</div>").iterdescendants():
            assert element.tag in allowed, text[:end]
            assert set(element.attrib) <= {"href", "target", "rel", "class"}
            assert element.get("href") in (None, "https://example.org/a", "https://example.org/c.png")
