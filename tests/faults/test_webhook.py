import httpx
import pytest

from assistant.channels.telegram import webhook
from core.errors import DatabaseUnavailable, Problem
from tests.assistant.channels.telegram.people import OWNER, ask, texts, until


async def test_only_telegram_is_heard_and_an_update_is_stored_before_the_200(worker, telegram, turns):
    async with worker() as bot, httpx.AsyncClient(trust_env=False) as client:
        telegram.proxy = None  # the test posts by itself
        url = bot.url + httpx.URL((await until(lambda: telegram.webhook))["url"]).path

        async def post(secret=telegram.webhook["secret_token"], **body):
            headers = {"X-Telegram-Bot-Api-Secret-Token": secret} if secret else {}
            return (await client.post(url, headers=headers, **body)).status_code

        update = telegram.write(OWNER, "Hello")
        assert [await post(secret, json=update) for secret in ("", "wrong", "ключ".encode())] == [403] * 3
        assert [await post(content=junk) for junk in (b"\xff", b"[]", b"{}", b"[" * 99_999)] == [400] * 4
        assert await post(content=b" " * (webhook.LARGEST_UPDATE + 1)) == 413
        assert await post(json={"update_id": 1, "message": 5}) == 200
        assert not bot.rows("SELECT 1 FROM inbox")
        for _ in range(2):
            assert await post(json=update) == 200
            assert len(bot.rows("SELECT 1 FROM inbox")) == 1
        assert await texts(telegram, 1) == ["OK"] and len(turns) == 1


async def test_a_failing_webhook_is_named_and_polling_takes_its_messages(
    worker, serving, telegram, turns, monkeypatch, caplog
):
    monkeypatch.setattr(webhook, "CHECK_SECONDS", 0.05)
    async with worker(ZAPISKI_WEB_URL=""):
        telegram.write(OWNER, "Hello")
        await until(lambda: "cannot deliver" in caplog.text and "421" in caplog.text)
    async with serving():
        assert await texts(telegram, 1) == ["OK"]


async def test_another_programs_webhook_is_left_alone(serving, telegram, turns, caplog):
    telegram.webhook = {"url": "https://other.example/telegram/theirs"}
    async with serving():
        await until(lambda: "it has a webhook" in caplog.text)
        assert telegram.webhook
        telegram.webhook = None
        assert await ask(telegram, OWNER, "Hi") == "OK"


async def test_bad_settings_are_named(serving, caplog):
    url = {"ZAPISKI_TELEGRAM_WEBHOOK_URL": "http://bot.example"}
    with pytest.raises(Problem, match="WEBHOOK_SECRET"):
        async with serving(**url):
            pass
    async with serving(**url, ZAPISKI_TELEGRAM_WEBHOOK_SECRET="s" * 16):
        await until(lambda: "An HTTPS URL must be provided" in caplog.text)


async def test_an_update_that_cannot_be_stored_is_brought_again(worker, telegram, turns, monkeypatch):
    async def fail(*_):
        raise DatabaseUnavailable("database_failed", address="", reason="gone")

    async with worker():
        with monkeypatch.context() as patch:
            patch.setattr("memory.queues.mailbox.Mailbox.receive", fail)
            assert "Your message is waiting" in await ask(telegram, OWNER, "Hello")
            await until(lambda: telegram.posts[:3] == [503] * 3)
        assert (await texts(telegram, 2))[1:] == ["OK"]
