import asyncio
import re
import shutil
import threading

import pytest
from lxml import html

from assistant.channels.web.markup import linked, markdown
from assistant.user import outages
from core.events import Choice, Notice
from tests.assistant.channels.telegram.people import until
from tests.assistant.channels.web.site import GUEST, SCRIPT, words
from tests.harness import files_holding, words_of
from tests.standins import Fail, Say


async def thread(browser, address="/"):
    page = await browser.open(address)
    return [
        words(e) for e in page.xpath("//*[@class='bubble' or @class='prose' or contains(@class, 'notice')]")
    ]


async def test_a_turn_outlives_its_tab_and_is_shown_once(site, browser, model):
    model.main = Say("**Four**", delay=0.3)
    turn = await browser.begin("Two\r\nand two?")
    async with browser.stream("GET", f"/turns/{turn}") as stream:
        assert '"done": false' in await anext(stream.aiter_lines())
    assert (await thread(browser))[0] == "Two and two?"
    assert (await thread(browser)).count("Two and two?") == 1
    await browser.aclose()
    while not await site.bot.memory.archive.latest("assistant"):
        await asyncio.sleep(0.02)
    later = await site.sign_in()
    assert "<strong>Four</strong>" in (await later.frames(turn))[-1]["html"]
    assert await thread(later) == ["Two and two?", "Four"]
    assert words_of(model.last) == "Two\nand two?"


async def test_a_failure_waits_for_the_user_and_can_be_retried(browser, model):
    model.main = Fail(400, "invalid_request_error", "no")
    await browser.say("Hello there")
    page = await browser.open("/")
    assert page.find_class("failure")
    model.main = "Hello"
    await browser.press(page, "Try again")
    assert await thread(browser) == ["Hello there", "Hello"]


async def waiting_turn(browser, text, saying):
    turn = await browser.begin(text)
    async with browser.stream("GET", f"/turns/{turn}") as response:
        async for line in response.aiter_lines():
            if saying in line:
                return turn
    raise AssertionError("it did not wait")


async def test_messages_wait_out_an_outage_and_are_answered_in_order(browser, model, monkeypatch):
    monkeypatch.setattr(outages, "FIRST_PAUSE", 900)
    model.main = Fail(529)
    await waiting_turn(browser, "one", "I keep trying")
    page = await browser.open("/")
    assert await thread(browser) == ["one"] and not page.find_class("failure")
    assert "/forget" in words(await browser.say("/help")) and len(model.calls()) == 3
    model.main = lambda call: f"Re {words_of(call)}"
    assert "Re two" in words(await browser.say("two"))
    assert [words_of(call) for call in model.calls()[3:]] == ["one", "two"]
    assert sorted(await thread(browser)) == ["Re one", "Re two", "one", "two"]


async def test_the_wait_goes_on_by_itself_and_can_be_stopped(browser, model, monkeypatch):
    monkeypatch.setattr(outages, "FIRST_PAUSE", 0.01)
    model.main = Fail(529)
    turn = await browser.begin("one")
    await until(lambda: len(model.calls()) > 6)
    model.main = "Back"
    last = (await browser.frames(turn))[-1]["html"]
    assert "Back" in last and "Try again" not in last and "overloaded" not in last
    monkeypatch.setattr(outages, "FIRST_PAUSE", 900)
    model.main = Fail(529)
    await browser.post(f"/turns/{await waiting_turn(browser, 'two', 'I keep trying')}/stop")
    model.main = "Asked again"
    await browser.press(await browser.open("/"), "Try again")
    assert await thread(browser) == ["one", "Back", "two", "Asked again"]


async def test_what_is_forgotten_while_it_waits_leaves_the_page(site, browser, model, monkeypatch):
    monkeypatch.setattr(outages, "FIRST_PAUSE", 900)
    model.main = Fail(529)
    await waiting_turn(browser, "I dream of wombats", "I keep trying")
    assert "wombat" in await browser.read("/")
    await site.bot.say("/forget wombats --yes")
    assert "wombat" not in await browser.read("/")
    model.main = words_of
    assert words(await browser.say("Next")) == "Next" and "wombat" not in model.last.text


async def test_a_private_chat_leaves_nothing(site, browser, model, tmp_path):
    await browser.say("Something public")
    await browser.press(await browser.open("/"), "Start a private chat")
    model.main = "A wombat it is"
    await browser.say("I dream of wombats")
    assert await thread(browser) == ["I dream of wombats", "A wombat it is", "(private: not stored)"]
    await site.bot.say("/private off")
    assert await thread(browser) == ["Something public", "OK"]
    assert files_holding(tmp_path / "home", "wombat") == []


async def test_what_is_forgotten_leaves_the_page(site, browser, tmp_path):
    await site.bot.memory.notifications.post([Notice("Feed the wombat")])
    assert await thread(browser) == ["Feed the wombat"]
    await browser.say("/note The wombat bit me")
    preview = await browser.begin("/forget wombat")
    await browser.frames(preview)
    assert "wombat" not in words(await browser.press(await browser.open("/"), "Forget"))
    assert (await browser.get(f"/turns/{preview}")).status_code == 404
    assert files_holding(tmp_path / "home", "wombat") == []


async def test_notifications_are_shown_unless_telegram_delivers_them(serve):
    site = await serve()
    browser = await site.sign_in()
    await site.bot.memory.notifications.post([Notice("Water the fern"), Choice("Done", "/help")])
    fresh = (await browser.get("/news?after=0")).json()
    assert "Water the fern" in fresh["html"] and 'value="/help"' in fresh["html"]
    assert (await browser.get(f"/news?after={fresh['after']}")).json()["html"] == ""
    assert await thread(browser) == ["Water the fern"]
    await site.stop()
    await site.bot.stop()

    site = await serve(TELEGRAM_BOT_TOKEN="1:a")
    memory = site.bot.runtime.user(GUEST).memory
    await memory.notifications.post([Notice("Call home")])
    assert await thread(await site.sign_in(GUEST)) == []
    assert await memory.notifications.waiting()


async def test_earlier_pages_hold_every_message_once(site, browser, monkeypatch):
    monkeypatch.setattr("assistant.channels.web.pages.chat.thread.PAGE", 3)
    expected = []
    for n in range(7):
        await site.bot.memory.archive.begin_turn(f"said {n}")
        await site.bot.memory.notifications.post([Notice(f"told {n}")])
        await browser.get("/news?after=0")
        expected += [f"said {n}", f"told {n}"]
    seen, addresses = [], ["/"]
    while addresses:
        seen = await thread(browser, addresses[0]) + seen
        addresses = (await browser.open(addresses[0])).xpath("//a[.='Earlier messages']/@href")
    assert seen == expected


async def test_a_document_arrives_whole_and_a_chart_stays(site, browser):
    data = "Счёт\r\n--\r\nза май".encode("cp1251")
    await browser.say("Summarise this document", {"files": ("../Счёт за май.txt", data)})
    [name] = site.bot.user.files.names()
    assert name.endswith("Счёт за май.txt") and site.bot.user.files.find(name).read_bytes() == data

    diary = b"date,mood,text\n2025-03-01,3,Rain\n2025-03-02,4,Sun\n2025-03-03,5,Snow\n"
    await browser.say("/myjournal", {"files": ("diary.csv", diary)})
    [address] = (await browser.say("/chart March 2025")).xpath("//img/@src")
    await browser.say("Thank you")
    assert (await browser.open("/")).xpath("//figure//img/@src") == [address]
    assert (await browser.get(address)).content.startswith(b"\x89PNG")
    shutil.rmtree(site.bot.user.files.folder)
    assert "cleared away" in await browser.read("/")


async def test_only_made_files_are_served_and_in_a_sandbox(site, browser, tmp_path):
    path = site.bot.user.files.produce("Траты #1.html", b"<script></script>")
    response = await browser.get("/files/Траты %231.html")
    assert response.headers["content-security-policy"].startswith("sandbox; default-src 'none'")
    (tmp_path / "outside").write_text("secret")
    path.with_name("link.png").symlink_to(tmp_path / "outside")
    assert (await browser.get("/files/link.png")).status_code == 404


async def test_bad_requests_get_a_sentence(site, browser, model):
    for address in (
        "/?before=x",
        "/memory/facts/" + "9" * 30,
        "/memory/messages/²",
        "/journal/charts?days=-1",
    ):
        assert (await browser.get(address)).status_code == 404
    for request in (
        {"data": {"text": "/help", "page": "//example.org"}},
        {"files": [("files", (f"{n}.txt", b"a")) for n in range(11)]},
        {"content": b"nonsense", "headers": {"Content-Type": "multipart/form-data; boundary=x"}},
    ):
        response = await browser.post("/send", **request)
        assert response.status_code == 400 and "nothing was done" in response.text
    assert "empty" in words(await browser.say(" "))
    async with site.bot.memory.working.lock():
        sent = [await browser.post("/send", data={"text": "More"}, headers=SCRIPT) for _ in range(6)]
        assert [response.status_code for response in sent] == [200] * 5 + [429]
        await site.stop()


@pytest.mark.parametrize(
    "text",
    [
        "<script>alert(1)</script> <img src=x onerror=alert(1)>",
        "![private words](https://example.org/a.png?q=1)",
        "![a](data:image/png;base64,AAAA) [b](javascript:alert(1)) [c](/leave) <javascript:alert(1)>",
        '[a](https://example.org/"onclick="x "b") https://example.org/"onclick="x',
        '```"><script>\nx\n```',
        "| a |\n|--:|\n| 1 |",
    ],
)
def test_a_models_text_can_do_nothing(text):
    for rendered in (markdown(text), linked(text)):
        for element in html.fromstring(f"<div>{rendered}</div>").iter():
            assert element.tag in (
                "div",
                "p",
                "a",
                "pre",
                "code",
                "table",
                "thead",
                "tbody",
                "tr",
                "th",
                "td",
            )
            assert set(element.attrib) <= {"href", "target", "rel", "title", "class"}
            assert element.get("href", "https://").startswith("https://")


async def test_a_new_user_is_greeted_once_in_the_browsers_language(site, browser, api):
    browser.headers["accept-language"] = "ru-RU,ru;q=0.9"
    for _ in range(2):
        assert "в каком вы городе" in await browser.read("/")
    await browser.say("Казань")
    page = await browser.read("/")
    assert "Europe/Moscow" in page and "Здравствуйте" not in page and not api.calls


async def test_a_form_that_is_sent_twice_acts_once(site, serve, browser, model):
    forms = [{"text": "Hello", "nonce": "a"}, {"text": ["/note", "Rain"], "page": "/journal", "nonce": "a"}]
    for _ in range(2):  # the second time, after a restart
        await asyncio.gather(*(browser.post("/send", data=form) for form in forms * 2))
        assert await thread(browser) == ["Hello", "OK"] and len(model.calls()) == 1
        assert site.bot.rows("SELECT text FROM journal_entries") == [("Rain",)]
        await site.stop()
        await site.bot.stop()
        site = await serve()
        browser = await site.sign_in()
    await browser.post("/send", data={"text": "Hello again", "nonce": "a"})  # after the Back button
    assert await thread(browser) == ["Hello", "OK", "Hello again", "OK"]


async def test_words_written_under_a_private_banner_are_never_stored(site, browser, api, tmp_path):
    refused = await browser.post("/send", data={"text": "A wombat", "private": ""})
    assert refused.status_code == 409 and html.fromstring(refused.text).xpath("//textarea/text()") == [
        "A wombat"
    ]
    for text in ("A wombat", "/note A wombat"):  # it ended a moment after the page's check
        assert "neither answered nor stored" in (await site.bot.say(text, private=True)).failure
    assert files_holding(tmp_path / "home", "wombat") == [] and not api.calls


@pytest.mark.parametrize("endings", [["/private off"], ["/private off", "/private on"], ["/new"]])
async def test_an_answer_that_outlasts_its_private_chat_is_not_shown(site, browser, model, endings):
    await browser.say("/private on")
    await browser.say("I dream of wombats")
    go_on = threading.Event()
    model.main = lambda call: go_on.wait(30) and "More wombats"
    turn = await browser.begin("And then?")
    await until(lambda: len(model.calls()) == 2)
    for command in endings:
        await site.bot.say(command)
    go_on.set()
    last = (await browser.frames(turn))[-1]
    page = await browser.read("/")
    assert last["reload"] and "wombat" not in last["html"] + page and "And then?" not in page


async def test_a_form_leads_back_to_its_place_and_keeps_the_language(site, browser):
    await browser.say("Good morning to you")
    place = "/journal?q=%D1%91#entry-1"
    sent = await browser.post("/send", data={"text": ["/note", "Шёл дождь весь день"], "page": place})
    assert re.fullmatch(r"/s/\w+/journal\?q=%D1%91&reply=\w+#entry-1", sent.headers["location"])
    assert site.bot.user.language == "en"
    for elsewhere in ("/..//example.org", "/a\r\nb", "https://example.org/", "/\\example.org"):
        assert (await browser.post("/send", data={"text": "/help", "page": elsewhere})).status_code == 400


async def test_the_english_words_of_a_command_change_no_language(start, model):
    bot = start(ZAPISKI_LANGUAGE="ru")
    await bot.say("/reminders snooze 1 tomorrow")
    assert bot.user.language is None
    for text in ("Привет, как дела", "An English sentence here", "/reminders snooze 1 tomorrow morning"):
        await bot.say(text)
    assert bot.user.language == "ru"
