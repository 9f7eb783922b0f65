"""From a token to a first answer: pairing, guests, strangers, groups, the first message and proxies."""

import asyncio
import base64
import contextlib
import re
from datetime import timedelta
from urllib.parse import urlsplit

import pytest

from core import clock
from core.errors import Problem
from memory.accounts.access import Access
from memory.accounts.users import all_users, link_accounts
from memory.sql.database import Database
from tests.assistant.channels.telegram.people import GUEST, OWNER, STRANGER, ask, press, replies, texts, until
from tests.harness import files_holding


def code_in(text):
    return re.search(r"https://t\.me/test_bot\?start=(\w+)$", text)[1]


async def pairing_code(bot):
    return code_in((await until(lambda: [line for line in bot.printed if "t.me" in line]))[-1])


async def test_from_a_token_to_a_first_answer(serving, telegram, model):
    async with serving(users="") as bot:
        code = await pairing_code(bot)
        assert not files_holding(bot.runtime.settings.home, code)
        assert "Ask its owner" in await ask(telegram, STRANGER, "/start")
        greeting = await ask(telegram, OWNER, f"/start {code}", language_code="ru")
        assert greeting.startswith("Здравствуйте") and "Asia/Novosibirsk" in greeting
        assert "has been used" in await ask(telegram, STRANGER, f"/start {code}")
        assert "Europe/Moscow" in await ask(telegram, OWNER, "Я в Казани")
        assert not model.calls()
        assert await ask(telegram, OWNER, "Лондон") == "OK"  # only the first message was an answer
        assert "Europe/Moscow" in model.last.last_user
        assert bot.rows("SELECT DISTINCT user_id FROM messages") == [(1,)]
    async with serving(users="", new=True) as bot:
        assert "/journal" in await ask(telegram, OWNER, "/start")
        assert not any("t.me" in line for line in bot.printed)


async def test_listing_a_friend_after_pairing_does_not_make_them_the_owner(serving, telegram):
    async with serving(users="") as bot:
        await ask(telegram, OWNER, f"/start {await pairing_code(bot)}")
        with pytest.raises(Problem, match="not the owner's account"):
            link_accounts(bot.runtime.database, "telegram", [str(GUEST)])


async def test_the_zone_is_asked_once_and_the_answer_does_not_wait(serving, telegram, turns):
    async with serving(new=True):
        first = await ask(telegram, OWNER, "Hello")
        assert re.match(r"OK\n\nHello!.*(\n• .*){3}\n\nBy the way, is it \d\d:\d\d", first)
        assert await ask(telegram, OWNER, "Paris") == "OK"
        await ask(telegram, GUEST, "/start")
        assert await ask(telegram, GUEST, "What can you do?") == "OK"
        press(telegram, GUEST, telegram.sent[2])
        await replies(telegram, 5)
    assert [turn.text for turn in turns] == [
        "Hello",
        "Paris",
        "What can you do?",
        "/timezone Asia/Novosibirsk",
    ]


async def test_someone_known_from_the_terminal_is_not_greeted_again(serving, telegram, model):
    async with serving() as bot:
        await bot.say("Hello")
        assert (await ask(telegram, OWNER, "/start")).startswith("You can now reach me here too")


async def test_a_check_in_by_buttons(serving, telegram):
    async with serving() as bot:
        await ask(telegram, OWNER, "/checkin")
        press(telegram, OWNER, telegram.sent[-1], 6)
        await replies(telegram, 2)
        assert "as entry 1" in await ask(telegram, OWNER, "stop")
        assert bot.rows("SELECT text FROM journal_entries") == [("Mood: 7",)]


async def test_a_plain_yes_settles_the_zone(serving, telegram, api):
    async with serving(new=True):
        await ask(telegram, OWNER, "/start", language_code="ru-RU")
        assert "ваш часовой пояс — Asia/Novosibirsk" in await ask(telegram, OWNER, "Да!") and not api.calls


async def test_nothing_more_is_done_for_a_user_taken_off_the_list(serving, telegram):
    for users, active in ((f"{OWNER},{GUEST}", [1, 2]), (f"{OWNER}", [1]), (f"{OWNER},{GUEST}", [1, 2])):
        async with serving(users=users) as bot:
            await until(lambda: bot.printed)
            assert all_users(bot.runtime.database) == active


async def test_a_proxy_without_a_port_is_named(serving):
    with pytest.raises(Problem, match="needs a port"):
        async with serving(ZAPISKI_TELEGRAM_PROXY="socks5://127.0.0.1"):
            pass


async def test_the_menu_follows_the_users_language_and_rights(serving, telegram):
    async with serving():
        assert "часовой пояс" in await ask(telegram, OWNER, "/help пожалуйста", language_code="en")
        await ask(telegram, GUEST, "/help", language_code="de")
        await until(lambda: len(telegram.menus) == len(telegram.commands) == 2)
    owner, guest = ({c["command"]: c["description"] for c in telegram.menus[user]} for user in (OWNER, GUEST))
    assert "пояс" in owner["timezone"] and "zone" in guest["timezone"]
    assert owner.keys() - guest.keys() == {"invite", "users"}


async def test_a_guest_is_invited_and_removed_without_a_restart(serving, telegram):
    async with serving(users=str(OWNER)) as bot:
        code = code_in(await ask(telegram, OWNER, "/invite"))
        await ask(telegram, OWNER, f"/start {code}")  # the owner trying the link does not use it up
        assert (await ask(telegram, GUEST, f"/start {code}")).startswith("Hello!")
        assert any("has joined" in text for text in await texts(telegram, 4))
        assert "has been used" in await ask(telegram, STRANGER, f"/start {code}")
        await ask(telegram, GUEST, "/note A guest's secret")
        for command in ("/invite", "/users", f"/users remove {OWNER}"):
            assert await ask(telegram, GUEST, command) == "Only the bot's owner can do that."
        database = bot.runtime.database
        assert link_accounts(database, "telegram", [str(OWNER)]) == {str(OWNER): 1, str(GUEST): 2}

        assert "ZAPISKI_TELEGRAM_USERS" in await ask(telegram, OWNER, f"/users remove {OWNER}")
        assert (await ask(telegram, OWNER, "/users")).startswith(f"{OWNER} Tester (owner)\n{GUEST} Tester\n")
        press(telegram, OWNER, telegram.sent[-1])
        await until(lambda: "can no longer" in telegram.sent[-1]["text"])
        telegram.write(GUEST, "/note Still here?")
        assert "Ask its owner" in await ask(telegram, GUEST, "/start")
        assert all_users(database) == [1]

        await ask(telegram, GUEST, f"/start {code_in(str(await bot.say('/invite')))}")  # from the terminal
        assert bot.rows("SELECT user_id, text FROM journal_entries") == [(2, "A guest's secret")]
        assert all_users(database) == [1, 2]


async def test_a_lost_owners_account_is_replaced_from_the_terminal(serving, telegram):
    async with serving(users="") as bot:
        await ask(telegram, OWNER, f"/start {await pairing_code(bot)}")
        assert "only from the terminal" in await ask(telegram, OWNER, f"/users remove {OWNER}")
        bot.printed.clear()
        await bot.say(f"/users remove {OWNER}")
        await ask(telegram, GUEST, f"/start {await pairing_code(bot)}")
        await ask(telegram, OWNER, f"/start {code_in(await ask(telegram, GUEST, '/invite'))}")
        assert link_accounts(bot.runtime.database, "telegram", []) == {str(GUEST): 1, str(OWNER): 2}


@pytest.mark.parametrize("server", ["sqlite", "mysql"])
async def test_a_link_works_once_and_not_for_ever(server, request, tmp_path, time_machine):
    database = Database(request.getfixturevalue("mysql_url") if server == "mysql" else "", tmp_path)
    access = Access(database, "telegram", ())
    first, second = [await access.invite(for_owner=True) for _ in range(2)]
    assert (await access.admit(first, "1", "Аня 😀")).user == 1
    assert not await access.admit(second, "2", "")
    cancelled = await access.invite()
    assert await access.cancel_invitations() == 1 and not await access.admit(cancelled, "2", "")
    good, late = await access.invite(), await access.invite()
    assert (await access.admit(good, "2", "")).user == 2 and not await access.admit(good, "3", "")
    time_machine((clock.now() + timedelta(days=7, minutes=1)).isoformat())
    assert not await access.admit(late, "3", "") and not await access.open_invitations()
    await access.remove((await access.accounts())[1])
    assert [account.name for account in await access.accounts()] == ["Аня 😀"] and all_users(database) == [1]
    database.close()


async def test_strangers_and_groups_reach_no_model_and_no_memory(serving, telegram, api):
    async with serving() as bot:
        code = code_in(await ask(telegram, OWNER, "/invite"))
        telegram.write(STRANGER, "Hello")
        telegram.write(STRANGER, f"/start@test_bot {code}", chat_type="group")
        telegram.press(STRANGER, "/memory")
        for text in ("What do you know about me?", "/memory@test_bot", "@test_bot what do you know?"):
            telegram.write(OWNER, text, chat_type="supergroup")
        for _ in range(3):
            telegram.write(STRANGER, "/start")
        await replies(telegram, 3)
        await ask(telegram, GUEST, "/cost")
        assert [(sent["chat_id"], sent["text"][:24]) for sent in telegram.sent[1:-1]] == [
            (-OWNER, "I don't answer in groups"),
            (STRANGER, "This is a private assist"),
        ]
        assert not api.calls and not bot.rows("SELECT * FROM messages")


@contextlib.asynccontextmanager
async def proxy_to(telegram):
    """Speaks HTTP CONNECT and SOCKS5, wants a password, and leads only to the stand-in."""
    port, carried = urlsplit(telegram.url).port, bytearray()

    async def admit(reader, writer):
        if await reader.readexactly(1) != b"\x05":
            head = await reader.readuntil(b"\r\n\r\n")
            good = base64.b64encode(b"ann:p@ss") in head and f":{port} ".encode() in head
            writer.write(b"HTTP/1.1 200 OK\r\n\r\n" if good else b"HTTP/1.1 407 Who\r\n\r\n")
            return good
        await reader.read(100)
        writer.write(b"\x05\x02")
        good = await reader.read(100) == b"\x01\x03ann\x04p@ss"
        writer.write(b"\x01\x00" if good else b"\x01\x01")
        good = good and (await reader.read(100)).endswith(port.to_bytes(2))
        writer.write(b"\x05\x00\x00\x01" + bytes(6))
        return good

    async def pump(reader, writer):
        with contextlib.closing(writer):
            while data := await reader.read(65536):
                carried.extend(data)
                writer.write(data)

    async def serve(reader, writer):
        with contextlib.closing(writer), contextlib.suppress(OSError, EOFError):
            if await admit(reader, writer):
                far_reader, far_writer = await asyncio.open_connection("127.0.0.1", port)
                await asyncio.gather(pump(reader, far_writer), pump(far_reader, writer))

    async with await asyncio.start_server(serve, "127.0.0.1") as server:
        yield f"127.0.0.1:{server.sockets[0].getsockname()[1]}", carried


@pytest.mark.parametrize("scheme", ["http", "socks5"])
async def test_a_proxy_carries_everything_and_a_refusal_is_named(serving, telegram, turns, scheme, caplog):
    async with proxy_to(telegram) as (address, carried):
        async with serving(ZAPISKI_TELEGRAM_PROXY=f"{scheme}://ann:hunter2@{address}") as bot:
            await until(lambda: "check ZAPISKI_TELEGRAM_PROXY" in caplog.text)
            assert not bot.task.done() and "hunter2" not in caplog.text
        async with serving(ZAPISKI_TELEGRAM_PROXY=f"{scheme}://ann:p%40ss@{address}"):
            assert await ask(telegram, OWNER, document=telegram.upload(b"the file")) == "OK"
    assert all(part in carried for part in (b"getUpdates", b"the file", b"sendMessage"))
