"""Who writes to the bot in these tests, and how they wait for it."""

import asyncio
import time

OWNER, GUEST, STRANGER = 7000000001, 7000000002, 7000000003


async def until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        await asyncio.sleep(0.01)
    return result


async def replies(telegram, count):
    return [(sent["chat_id"], sent["text"]) for sent in await asyncio.to_thread(telegram.wait_for, count)]


async def texts(telegram, count):
    return [text for _, text in await replies(telegram, count)]


async def ask(telegram, user, text=None, **fields):
    """Write, and return the next thing that the bot says to this user."""
    before = len(telegram.sent)
    telegram.write(user, text, **fields)
    return (await until(lambda: [s for s in telegram.sent[before:] if s["chat_id"] == user]))[0]["text"]


def press(telegram, user, sent, number=0):
    buttons = [button for row in sent["reply_markup"]["inline_keyboard"] for button in row]
    telegram.press(user, buttons[number]["callback_data"])


def forwarded(name):
    return {"forward_origin": {"type": "hidden_user", "date": 1, "sender_user_name": name}}
