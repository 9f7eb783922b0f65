"""The way from /web in Telegram into the web app."""

import asyncio
from contextlib import asynccontextmanager

from lxml import html

from tests.assistant.channels.telegram.people import GUEST, OWNER, STRANGER, ask, until
from tests.assistant.channels.web.site import Site
from tests.harness import files_holding


@asynccontextmanager
async def with_web_app(serving):
    async with serving() as bot:
        site = Site(bot)
        try:
            await asyncio.wait_for(site.spoke.wait(), 60)
            yield site
        finally:
            await site.stop()


def link_in(text):
    """Telegram makes a link of all that stands between two spaces."""
    [link] = [word for word in text.split() if word.startswith("http")]
    return link


async def test_each_person_gets_a_link_to_their_own_data(serving, telegram, model, tmp_path):
    async with with_web_app(serving) as site:
        for person, own, other in ((OWNER, "wombat", "quokka"), (GUEST, "quokka", "wombat")):
            await ask(telegram, person, f"/note Fed the {own}")
            link = link_in(await ask(telegram, person, "/web"))
            assert telegram.sent[-1]["preview"] is False
            browser, scanner = site.stranger(), site.stranger()
            for method in ("HEAD", "GET"):  # as a phone may, before it shows the page
                assert (await scanner.request(method, link)).status_code == 200 and not scanner.cookies
            [code] = html.fromstring((await browser.get(link)).text).xpath("//input[@name='code']/@value")
            assert files_holding(tmp_path / "home", code) == []
            await browser.enter(code)
            journal = await browser.read("/journal")
            assert own in journal and other not in journal
            assert (await scanner.get(link)).status_code == 401

        await ask(telegram, GUEST, "/web off")
        assert (await browser.get("/journal")).status_code == 401
    assert model.server.calls == []


async def test_no_link_is_made_in_a_group_or_for_a_stranger(serving, telegram):
    async with with_web_app(serving) as site:
        telegram.write(OWNER, "/web", chat_type="group")
        telegram.write(OWNER, "/web@test_bot", chat_type="group")
        await until(lambda: telegram.sent)
        telegram.write(STRANGER, "/web")
        await ask(telegram, OWNER, "/cost")  # so all before it has been handled
        assert not any("/enter" in sent["text"] for sent in telegram.sent)
        assert site.bot.rows("SELECT * FROM web_passes") == []


async def test_a_link_that_waits_for_telegram_is_not_stored(serving, telegram, tmp_path):
    async with with_web_app(serving) as site:
        for command, table in (("/web", "web_passes"), ("/invite", "invitations")):
            for _ in range(2):
                telegram.fail_next("sendMessage", 502)
            code = link_in(await ask(telegram, OWNER, command)).partition("=")[2]
            assert len(site.bot.rows(f"SELECT digest FROM {table}")) == 1
            assert files_holding(tmp_path / "home", code) == []


async def test_a_link_that_is_quoted_or_pasted_reaches_no_model(serving, telegram, model, tmp_path):
    async with with_web_app(serving):
        link = link_in(await ask(telegram, OWNER, "/web"))
        await ask(
            telegram, OWNER, "It does not open", reply_to_message=telegram.as_message(telegram.sent[-1])
        )
        await ask(telegram, OWNER, f"Why does {link} not open?")
        code = link.partition("=")[2]
        assert "It does not open" in model.last.text and "/enter" in model.last.last_user
        assert not any(code in call.text for call in model.server.calls)
        assert files_holding(tmp_path / "home", code) == []
