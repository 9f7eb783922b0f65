from datetime import UTC, date, datetime

from memory.search.index import REMEMBERED
from tests.assistant.channels.web.remembered import chat, noted
from tests.assistant.channels.web.site import GUEST, tell, words


def rows(page, section=None):
    within = f"//*[@id='{section}']" if section else ""
    return [words(row) for row in page.xpath(f"{within}//*[contains(@class, 'rows')]/li")]


def line(page):
    return [words(each) for each in page.xpath("//main/h2 | //main/h3 | //*[@class='timeline']/li")]


async def follow(browser, page, text):
    return await browser.open(page.xpath("//main//a[contains(., $text)]/@href", text=text)[0])


async def all_rows(browser, address, section=None):
    found, within = [], f"//*[@id='{section}']" if section else ""
    while address:
        page = await browser.open(address)
        found += rows(page, section)
        [address] = page.xpath(f"{within}//a[@rel='next']/@href") or [""]
    return found


async def test_a_fact_is_corrected_ended_and_forgotten(site, browser):
    await tell(site.bot.memory, "My bicycle is green", "Has a green bicycle", date(2020, 5, 1))
    page = await follow(browser, await browser.open("/memory"), "green")
    assert "My bicycle is green" in words(page) and "since 1 May 2020" in words(page)
    page = await follow(browser, await browser.press(page, "Correct", ["Has a blue bicycle"]), "blue")
    assert rows(page)[-1].startswith("Has a green bicycle 1 May 2020 –")
    assert rows(await follow(browser, page, "green"))[-1].startswith("Has a blue bicycle")
    assert rows(await browser.press(page, "No longer true")) == []
    assert len(rows(await browser.open("/memory?ended=1"))) == 2

    page = await follow(browser, await browser.open("/memory/search?q=cycling"), "My bicycle is green")
    asked = await browser.press(page, "Forget…")
    assert "green" in await browser.read("/memory?ended=1")
    await browser.press(asked, "Forget")
    assert "green" not in await browser.read("/memory?ended=1") + await browser.read("/")


async def test_a_note_is_added_reworded_removed_and_brought_back(site, browser):
    page = await browser.press(await browser.open("/memory/notes"), "Add", ["Be brief"])
    page = await browser.press(page, "Correct", ["Be very\r\nbrief </textarea>"])
    assert page.xpath("//li//textarea/text()") == ["Be very brief </textarea>"]
    page = await browser.press(page, "Remove")
    assert "No notes yet" in words(page)
    assert rows(await browser.press(page, "Undo"))[0] == "Be very brief </textarea> Correct Remove"
    for typed, why in {"1": "Write it like", "x y": "Write it like", "7 y": "no note 7"}.items():
        assert why in (await site.bot.say(f"/notes {typed}")).failure
    await site.bot.say("/private")
    assert "private chat" in (await site.bot.say("/notes 1 Secret")).failure
    assert len(await site.bot.memory.notes.history()) == 4


async def test_a_long_note_or_fact_is_refused_whole_and_can_be_shortened(site, browser):
    fact = await tell(site.bot.memory, "My bicycle is green", "Has a green bicycle", date(2020, 5, 1))
    long = "Be <brief>. " * 40 + "Always."
    for address, button in (
        ("/memory/notes", "Add"),
        ("/memory/notes", "Correct"),
        (f"/memory/facts/{fact.id}", "Correct"),
    ):
        page = await browser.open(address)
        assert not page.xpath("//@maxlength")
        page = await browser.press(page, button, [long])
        assert "400" in words(page.xpath("//*[contains(@class, 'failure')]")[0])
        assert page.xpath("//textarea/text()")[0] == long
        page = await browser.press(page, "Try again", [f"Shorter, by {button}"])
        assert rows(page)[0].startswith(f"Shorter, by {button}") and "Try again" not in words(page)


async def test_a_dash_typed_into_a_form_is_text(site, browser):
    fact = await tell(site.bot.memory, "My bicycle is green", "Has a green bicycle", date(2020, 5, 1))
    page = await browser.press(await browser.open(f"/memory/facts/{fact.id}"), "Correct", ["-"])
    assert rows(page)[0].startswith("- since")
    page = await browser.press(await browser.open("/memory/notes"), "Add", ["Be brief"])
    assert (await browser.press(page, "Correct", ["-"])).xpath("//li//textarea/text()") == ["-"]


async def test_the_form_for_forgetting_always_asks(site, browser):
    await tell(site.bot.memory, "My bicycle is green", "Has a green bicycle", date(2020, 5, 1))
    asked = await browser.press(await browser.open("/memory/search"), "Forget…", ["bicycle —yes"])
    assert "My bicycle is green" in words(asked) and "green" in await browser.read("/memory")


async def test_facts_are_paged_and_an_ended_one_can_be_true_again(site, browser):
    await noted(site.bot.memory, "So much to tell", [("", f"Owns kite {n}") for n in range(110)])
    for fact in range(1, 56):
        await site.bot.memory.facts.end(fact, date(2021, 1, 1))
    for address, numbers in (("/memory", range(55, 110)), ("/memory?ended=1", range(55))):
        assert [int(row.split()[2]) for row in await all_rows(browser, address)] == list(numbers)[::-1]
    page = await browser.press(await browser.open("/memory/facts/1"), "True again")
    assert "since 1 May 2020" in words(page)


async def test_a_person_has_their_names_facts_events_messages_and_days(site, browser):
    memory = site.bot.memory
    assert "Tell me in the chat" in await browser.read("/memory/people")
    await chat(memory, [*(f"Звонил Кирюхе {n}" for n in range(40)), *map(str, range(300)), "А где Кирюха?"])
    facts = [("Кирилл", "Живёт в Томске"), ("Кирилл", "Курит"), ("", "Любит чай")]
    brother = (["Кирилл", "Кирюха"], "брат", "1990-05-03")
    await noted(memory, "Кирюха, мой брат", facts, [("Баня с Кирюхой", date(2020, 3, 2))], [brother])
    await noted(memory, "Мой коллега Кирилл", people=[(["Кирилл"], "коллега")])
    await memory.facts.end(2, date(2021, 1, 1))
    await memory.index.catch_up(*REMEMBERED, vectors=False)
    await memory.archive.begin_turn("Обедал с Кириллом")
    for day in range(1, 10):
        await site.bot.user.journal.builtin.add("Гулял с Кирюхой.", datetime(2021, 2, day, tzinfo=UTC))

    page = await follow(browser, await browser.open("/memory/people"), "брат")
    assert [words(each) for each in page.xpath("//dd")] == [
        "брат",
        "Кирюха",
        "3 May 1990",
        "Кирилл — коллега",
    ]
    assert rows(page, "facts") == ["Кирилл: Живёт в Томске since 1 May 2020"]
    assert rows(page, "ended") == ["Кирилл: Курит 1 May 2020 – 1 Jan 2021"]
    assert rows(page, "events") == ["Баня с Кирюхой 2 Mar 2020"]
    said = await all_rows(browser, "/memory/people/1", "messages")
    assert said[0].endswith("may be about a namesake Обедал с Кириллом") and said[1].endswith("мой брат")
    assert [row.split()[-1] for row in said[2:]] == [str(n) for n in reversed(range(40))]
    assert len(set(await all_rows(browser, "/memory/people/1", "journal"))) == 9
    assert (await follow(browser, page, "Гулял")).xpath("//main//mark/text()") == ["Кирюхой"]
    assert words((await follow(browser, page, "Звонил")).get_element_by_id("hit")) == "Кирюхе"
    for query in ("only=x", "only=journal&until=x"):
        assert (await browser.get(f"/memory/people/1?{query}")).status_code == 404


async def test_people_are_paged_and_found_by_any_name(site, browser):
    memory = site.bot.memory
    await noted(memory, "About Lev", people=[(["Лев", "Лёва"], "дядя")])
    await noted(memory, "The club", people=[([f"Anna B{n}"], "") for n in range(35)])
    await noted(memory, "His birthday", people=[(["Лев"], "", "05-03")])
    everybody = await all_rows(browser, "/memory/people")
    assert everybody[0] == "Лев Лёва дядя" and len(set(everybody)) == len(everybody) == 36
    for name in ("льва", "лев", "Лёве", "дядю", "дя"):
        assert rows(await browser.open(f"/memory/people?q={name}")) == everybody[:1], name
    assert len(await all_rows(browser, "/memory/people?q=ann")) == 35
    for name in ("Zoe", "%"):
        assert "nobody by that name" in await browser.read(f"/memory/people?q={name}")


async def test_the_line_of_events_by_year_and_month(site, browser):
    assert "Tell me in the chat" in await browser.read("/memory/events")
    events = [
        ("Skied", date(2019, 1, 1), "day", False, "skied"),
        ("Moved house", date(2019, 1, 1), "year"),
        ("Had flu", date(2019, 3, 1), "month"),
        ("Visit Oslo", date(2090, 6, 5), "day", True),
        ("Learn to knit", None, "day", True),
        *((f"Ran {n}", date(2021, 5, 1 + n // 2)) for n in range(55)),
    ]
    await noted(site.bot.memory, "That winter we skied", events=events)
    page = await browser.open("/memory/events")
    assert line(page)[:6] == ["2090", "June", "5 Visit Oslo planned", "2021", "May", "28 Ran 54"]
    assert page.xpath("//*[@class='chips']/a/text()")[2:] == ["2090", "2021", "2019", "No date"]
    assert line(await follow(browser, page, "More"))[2] == "3 Ran 5" and line(page)[-1] == "4 Ran 6"
    assert line(await follow(browser, page, "No date"))[0].startswith("Learn to knit planned told on")
    assert len(line(await follow(browser, page, "Open plans"))) == 2
    page = await follow(browser, page, "2019")
    assert line(page) == [
        "2019",
        "March",
        "Had flu",
        "January",
        "1 Skied",
        "Some time that year",
        "Moved house",
    ]
    assert words((await follow(browser, page, "Skied")).get_element_by_id("hit")) == "skied"
    assert (await browser.get("/memory/events?year=10000")).status_code == 404


async def test_an_event_is_corrected_moved_closed_and_removed(site, browser):
    bot = site.bot
    await noted(bot.memory, "Oslo in June", events=[("Visit Oslo", date(2090, 6, 5), "day", True)])
    page = await browser.open("/memory/events/1")
    for typed in ("-", "on Monday", "= 2", "Visit Bergen"):
        page = await browser.press(page, "Correct", [typed])
        assert page.xpath("//h1/text()") == [typed]
    page = await browser.press(page, "Change the date", ["2091-07"])
    assert "July 2091 planned" in words(page)
    assert "5 Jun 2090" in words(await browser.press(page, "Undo"))
    page = await browser.press(await browser.press(page, "Done"), "Still planned")
    asked = await browser.press(page, "Remove…")
    assert "5 Visit Bergen planned" in line(asked)
    assert line(await browser.press(asked, "Confirm")) == []
    assert bot.rows("SELECT text FROM messages") == [("Oslo in June",)]


async def test_what_the_command_for_events_takes_and_refuses(site, time_machine):
    bot = site.bot
    time_machine("2026-03-20T12:00+00:00")
    await noted(bot.memory, "Skiing", events=[("Skied",), ("Will ski", None, "day", True)])
    times = {"yesterday": "2026-03-19", "this month": "2026-03", "last year": "2025", "1987": "1987"}
    for typed, when in times.items():
        assert f"Corrected: {when} Skied" in (await bot.say(f"/events 1 on {typed}")).remarks
    refused = {
        "1 on 2026-02-30": "not one day",
        "1 on 9999": "not one day",
        "1 on last week": "not one day",
        "2 on Friday": "not one day",
        "1 " + "x" * 401: "400",
        "3 -": "no event 3",
        "1 =": "Write it like",
        "1 +": "Write it like",
        "Skied": "Write it like",
    }
    for typed, why in refused.items():
        assert why in (await bot.say(f"/events {typed}")).failure, typed
    assert "no event 1" in (await bot.say("/events 1 Mine", GUEST)).failure
    await bot.say("/private")
    assert "private chat" in (await bot.say("/events 1 Secret")).failure
    await bot.say("/private off")
    await bot.say("/events 2 Will skate at Medeo")
    await bot.say("/forget --yes Medeo")
    listed = await bot.say("/events")
    assert "1. 1987 Skied (#1)" in listed.remarks and "Medeo" not in listed.remarks
