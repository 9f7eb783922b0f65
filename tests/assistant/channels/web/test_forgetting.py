import json
import re
from contextlib import closing

import redis
import sqlalchemy as sa
from lxml import html

from core.events import Notice
from tests.assistant.channels.web.site import words
from tests.harness import files_holding, using

SECRET = re.compile("wombat|вомбат", re.IGNORECASE)


async def test_a_task_forgotten_in_another_channel_leaves_the_page(site, browser):
    await browser.say("/tasks add buy a ring")
    assert "buy a ring" in words(await browser.open("/"))
    await site.bot.say("/forget --yes ring")
    assert "buy a ring" not in words(await browser.open("/"))


async def pages_holding(browser, addresses):
    """Of these pages and all that they lead to. Adds those to `addresses`. Hidden fields count too."""
    holding = set()
    for address in addresses:
        response = await browser.get(address)
        assert response.status_code in (200, 404), address
        if "html" not in response.headers["content-type"]:
            continue
        path = address.partition("?")[0]
        # A page may repeat its own address.
        if SECRET.search(response.text) and not SECRET.search(address):
            holding.add(path)
        for link in html.fromstring(response.text).xpath("//a/@href"):
            link = link.removeprefix(browser.root).partition("#")[0]
            # A calendar never ends, so only a few addresses of each kind.
            alike = [each for each in addresses if re.sub(r"\d+", "", each) == re.sub(r"\d+", "", link)]
            if link.startswith("/") and link not in alike and len(alike) < 4:
                addresses.append(link)
    return holding


def tables_holding(database):
    """By the tables that the server has, and not by those that the product knows of."""
    with database.transaction(write=False) as connection:
        (schema := sa.MetaData()).reflect(connection)
        return {
            name
            for name, table in schema.tables.items()
            if any(SECRET.search(str(tuple(row))) for row in connection.execute(table.select()))
        }


def keys_holding(url, database):
    with closing(redis.Redis.from_url(url)) as client:
        keys = client.scan_iter(f"zapiski:{database.name}:*")
        return {key for key in keys if SECRET.search((client.get(key) or b"").decode())}


def mining_the_secret(call):
    said = re.findall(r"User, message (\d+), [\d-]+: (My brother.*)", call.text)
    if not said:
        return "{}"
    source = {"message": int(said[0][0]), "quote": said[0][1]}
    found = {
        "facts": [source | {"text": "Their brother keeps a wombat", "core": True}],
        "events": [source | {"text": "Their brother bought a wombat"}],
        "people": [source | {"id": "a", "names": ["brother"], "relation": "brother who keeps a wombat"}],
    }
    return json.dumps(found)


async def test_on_mysql_and_redis_nothing_is_left(serve, model, mysql_url, redis_url, tmp_path):
    site = await serve(ZAPISKI_DATABASE_URL=mysql_url, ZAPISKI_REDIS_URL=redis_url)
    browser, database = await site.sign_in(), site.bot.runtime.database
    model.facts = mining_the_secret
    await site.bot.memory.profile.set_language("en", chosen=True)
    await browser.say("The fern needs water")
    model.main = using("recall", lambda _: "A wombat is a fine pet.", query="wombat")
    await browser.say("My brother bought a wombat")
    model.main = "Бывает."
    await browser.say("Меня укусил вомбат 🐾")
    for command in ("/note Вомбат опять сбежал", "/note Watered the fern", "/tasks add feed the wombat"):
        await browser.say(command)
    await site.bot.memory.notes.write(None, "Ask how the wombat is")
    await site.bot.memory.notifications.post([Notice("Пора кормить вомбата")])
    await site.bot.user.finish_work()
    await browser.say("Thank you")

    addresses = ["/", "/news?after=0", "/memory/search?q=brother"]
    assert await pages_holding(browser, addresses) >= {"/", "/memory", "/memory/notes", "/journal"}
    assert tables_holding(database) >= {
        *("messages", "facts", "events", "people", "notes", "journal_entries", "tasks", "traces", "web_cards")
    }
    assert keys_holding(redis_url, database)

    # First one message with all that came of it, from its fact's page; then each word from the search page.
    [fact] = await site.bot.memory.facts.current()
    asked = await browser.press(await browser.open(f"/memory/facts/{fact.id}"), "Forget…")
    await browser.press(asked, "Forget")
    assert not tables_holding(database) & {"facts", "events", "people", "traces"}
    for word in ("wombat", "вомбат"):
        asked = await browser.press(await browser.open("/memory/search"), "Forget…", [word])
        assert not SECRET.search(words(await browser.press(asked, "Forget")))

    assert tables_holding(database) == set()
    assert keys_holding(redis_url, database) == set()
    assert await pages_holding(browser, addresses) == set()
    assert files_holding(tmp_path / "home", "wombat", "омбат") == []
    await browser.say("What pets do I know of?")
    assert "The fern needs water" in model.last.text and not SECRET.search(model.last.text)
    assert "Watered the fern" in await browser.read("/journal")
    await site.stop()
    await site.bot.stop()
