"""What a page says after a change: plain words, with no command, number or setting."""

from string import Formatter

import pytest

from core.causes import cause_of
from core.errors import Problem
from core.events import Notice
from core.texts import catalogue
from tests.assistant.channels.web.site import SCRIPT, words
from tests.assistant.channels.web.test_journal import submit
from tests.tools.library.shelf import MARKETS, Shelf


@pytest.fixture(autouse=True)
def today(time_machine):
    time_machine("2026-03-10T12:00+07:00")


def receipt(page):
    return " ".join(map(words, page.xpath("//*[@class='outcome']//*[contains(@class, 'notice')]")))


def test_each_wording_for_a_page_stands_for_another_and_names_no_command_or_number():
    own = {key: wordings for key, wordings in catalogue().items() if key.startswith("on_page_")}
    assert own
    for key, wordings in own.items():
        assert key.removeprefix("on_page_") in catalogue()
        for text in wordings.values():
            assert "/" not in text and "number" not in [part[1] for part in Formatter().parse(text)], key


async def test_the_journal_names_days_in_words_and_the_chat_keeps_its_numbers(site, browser):
    await site.bot.memory.profile.set_language("ru", True)
    page = await submit(browser, await browser.open("/journal"), "Записать", textarea="Дождь #бег")
    assert receipt(page) == "Записано за 10 мар. Распознаны поля — теги: бег"
    page = await submit(browser, page, "Сохранить", textarea="Код 2026-99-99")
    assert receipt(page) == "Запись исправлена. Было: Дождь #бег Стало: Код 2026-99-99"
    assert receipt(await submit(browser, page, "Удалить")) == "Запись удалена. 10 мар — Код 2026-99-99"
    assert "за 2026-03-10, запись 2" in words(await browser.say("/note Снег"))


async def test_cancelling_a_mistyped_year_gives_the_entry_back(browser):
    page = await browser.open("/journal")
    page = await submit(browser, page, "Write down", date="2062-03-10", textarea="A long story", select="7")
    [cancel] = page.xpath("//form[button='Cancel']")
    sent = await browser.post(cancel.action, data=dict(cancel.form_values()), headers=SCRIPT)
    [form] = (await browser.open(sent.headers["location"])).xpath("//*[@id='write']")
    assert form.xpath("textarea/text() | .//option[@selected]/text()") == ["A long story", "7"]


async def test_a_refused_question_keeps_its_period_so_the_next_try_does_not_read_every_year(browser):
    page = await browser.open("/journal/every")
    page = await submit(browser, page, "Find every time", select="30 days", text="When did I swim?")
    assert page.xpath("//*[contains(@class, 'failure')]")  # the journal is empty
    assert page.xpath("//option[@selected]/text()") == ["30 days"]


async def test_a_file_that_is_no_diary_is_not_blamed_on_a_setting(browser):
    page, file = await browser.open("/journal/source"), {"files": ("Alice.pdf", b"%PDF-1.4")}
    said = receipt(await browser.press(page, "Connect a file", files=file))
    assert "send a table" in said and "ZAPISKI" not in said


async def test_a_book_is_removed_and_brought_back(site, browser, monkeypatch):
    shelf = Shelf(site.bot, monkeypatch)
    shelf.put("Hope.txt", MARKETS)
    await shelf.sync()
    page = await browser.press(await browser.open("/library"), "Remove…")
    assert receipt(page) == "Remove from the library? Hope: the file stays in your folder."
    assert "/" not in receipt(await browser.press(page, "Remove"))
    page = await browser.open("/library/removed")
    page = await browser.press(page, catalogue()["ui_book_restore"]["en"])
    assert receipt(page) == "The book is back in the library." and page.xpath("//li//a[.='Hope']")


async def test_news_is_not_cut_off_at_its_heading(site, browser):
    await site.bot.memory.notifications.post([Notice("Now in the library:\n• Hope")])
    assert (await browser.get("/news")).json()["unseen"] == ["Now in the library: • Hope"]


def test_a_cause_does_not_end_in_an_empty_quotation():
    problem = Problem("provider_rejected", vendor="Anthropic", reason="my secret")
    assert cause_of(problem)["ru"] == "Anthropic отклонил запрос."
