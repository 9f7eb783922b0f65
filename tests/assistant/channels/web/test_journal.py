"""The journal's pages, as a browser without scripts uses them."""

import json
import random
import re
from datetime import date, timedelta

import pytest
from lxml import html

from core import clock
from core.periods import ALL_TIME
from tests.assistant.channels.web.site import words
from tests.harness import files_holding
from tests.helper.test_every import picking
from tools.journal import files
from tools.journal.checkins import CheckinQuestion, Checkins
from tools.journal.estimates import EstimatedField
from tools.journal.sources import FileSource

TODAY = date(2026, 3, 10)


@pytest.fixture(autouse=True)
def today(time_machine):
    time_machine("2026-03-10T12:00+07:00")


async def write(site, **texts):
    """By how many days ago, as in `d3="Rain"`."""
    for ago, text in texts.items():
        await site.bot.user.journal.builtin.add(text, clock.now(), day=TODAY - timedelta(int(ago[1:])))


def connect(site, *rows):
    site.bot.user.journal.source.hold("diary.csv", "\n".join(rows).encode())
    site.bot.user.journal.source.connect()


async def submit(browser, page, label, place=0, **values):
    """Sends a form as it stands, but for the fields given by their tag or type."""
    form = page.xpath("//form[.//button[normalize-space()=$label]]", label=label)[place]
    data = {}
    for field in form.xpath(".//input | .//textarea | .//select"):
        value = values.pop(field.get("type") or field.tag, None)
        if field.tag == "select":
            [value] = field.xpath("option[$shown=.]/@value", shown=value or field[0].text)
        data.setdefault(field.name, []).append(field.value or "" if value is None else value)
    response = await browser.post(form.action, data=data, follow_redirects=True)
    assert response.status_code == 200 and not values
    page = html.fromstring(response.text)
    for turn in page.xpath("//@data-turn"):
        await browser.frames(turn)
        page = await browser.open(str(response.url))
    return page


async def follow(browser, page, path):
    return await browser.open(page.xpath(f"{path}/@href")[0])


def texts(page, look="words"):
    return [words(each) for each in page.find_class(look)]


def days(page):
    """The days that are marked, with their class and what is said of them."""
    marked = page.xpath("//*[contains(@class, 'days')]/a[@class != '']")
    return {a.get("href")[-5:]: (a.get("class"), words(a).partition(": ")[2]) for a in marked}


async def stored(site):
    return [(str(e.day), e.text, e.fields) for e in (await site.bot.user.journal.read(ALL_TIME)).entries]


async def test_an_entry_is_backdated_corrected_moved_deleted_and_brought_back(site, browser):
    await write(site, d1="Stays")
    page = await browser.open("/journal?month=2026-03&by=Mood")
    page = await submit(
        browser, page, "Write down", date="2026-03-02", textarea="yesterday: rain", select="7"
    )
    assert (await stored(site))[0] == ("2026-03-02", "yesterday: rain \nMood: 7", {"Mood": "7"})
    corrected = page.xpath("//li//textarea")[1].text.replace("rain", "snow")
    page = await submit(browser, page, "Save", 1, textarea=corrected)
    assert (await stored(site))[0] == ("2026-03-02", "yesterday: snow \nMood: 7", {"Mood": "7"})
    assert days(page)["03-02"] == ("level4", "7")
    assert [row.xpath("string(.//@id)") for row in page.xpath("//*[@id='list']/li")] == [
        "entry-1", "place-2", "entry-2",
    ]  # fmt: skip
    assert len(page.find_class("outcome")) == 1
    page = await submit(browser, page, "Move", 1, date="2026-03-04")
    assert list(days(page)) == ["03-04", "03-09"]
    page = await submit(browser, page, "Delete", 1)
    assert texts(page) == ["Stays"]
    page = await submit(browser, page, "Undo")
    assert days(page)["03-04"] == ("level4", "7")
    assert "?month=2026-03&by=Mood#" in page.xpath("//li//input[@name='page']/@value")[0]


async def test_no_text_is_taken_for_a_command_and_a_refused_one_comes_back(site, browser):
    await write(site, d0="First")
    page = await browser.open("/journal/day")
    for text in ("-", "undo", "on Monday", "First => Second", "= 5", "</textarea><b>"):
        page = await submit(browser, page, "Save", textarea=text)
        assert [entry[:2] for entry in await stored(site)] == [("2026-03-10", text)] and texts(page) == [text]
    before = await stored(site)
    for label, values in (("Save", {"textarea": " "}), ("Move", {"date": ""}), ("Write down", {})):
        assert (await submit(browser, page, label, **values)).find_class("failure")
    await submit(browser, page, "Move", date="20260-03-01")
    assert await stored(site) == before
    await site.bot.say("/private")
    page = await submit(browser, page, "Write down", date="2026-03-01", textarea="Kept", select="4")
    assert page.forms[-1].xpath(".//textarea/text() | .//*[@selected]/text()") == ["Kept", "4"]
    assert page.forms[-1].xpath(".//*[@type='date']/@value") == ["2026-03-01"]


async def test_the_calendar_is_coloured_by_any_kind_of_field(site, browser):
    connect(
        site,
        "date,text,mood,steps,gym,weather,tags",
        "2019-07-04,Long ago,good,,,,",
        "2026-03-01,A,awful,2500,yes,rain,run",
        '2026-03-02,B,great,11000,no,sun,"run, swim"',
        "2026-03-03,C,dreamy,,no,rain,",
    )
    page = await browser.open("/journal")
    assert days(page) == {
        "03-01": ("level1", "awful"),
        "03-02": ("level5", "great"),
        "03-03": ("kind1", "dreamy"),
    }
    assert "edit it there" in words(page) and not page.find_class("edit")
    for field, marked, legend in (
        ("Steps", ["level1", "level5", "written"], "2,000–3,999"),
        ("Gym", ["yes", "no", "no"], "yes"),
        ("Weather", ["kind1", "kind2", "kind1"], "rain"),
        ("#swim", ["written", "yes", "written"], "yes"),
    ):
        page = await follow(browser, page, f"//a[.='{field}']")
        assert [look for look, _ in days(page).values()] == marked
        assert [words(li) for li in page.find_class("legend")[0]][:2] == [field, legend]
    page = await follow(browser, await follow(browser, page, "//h2/a[.='2026']"), "//nav/a[.='2019']")
    assert days(page) == {"07-04": ("written", "has an entry")} and "no values here" in words(page)
    assert len(page.xpath("//*[contains(@class, 'days')]/a")) == 365
    page = await follow(browser, page, "//a[@class='written']")
    assert texts(page) == ["Long ago"] and not page.xpath("//a[@rel='prev']")
    assert texts(await follow(browser, page, "//a[@rel='next']")) == ["A"]


async def test_a_bad_month_is_not_coloured_as_a_good_one(site, browser):
    await write(site, d1="mood 5", d40="mood 9")
    assert days(await browser.open("/journal")) == {"03-09": ("level3", "5")}


async def test_odd_addresses_are_refused_or_shown_and_never_fail(site, browser, model):
    await write(site, d1="mood 5, coffee: -0.25", d2="coffee: 0.001")
    for address in (
        "?month=2026-13",
        "/day?on=9999-12-31",
        "/year?year=x",
        "/charts?days=-1",
        "/every?list=7",
    ):
        assert (await browser.get(f"/journal{address}")).status_code == 404, address
    for address in (
        *("?month=0001-01", "?skip=999&path=x", "?by=coffee", "/year?year=0001", "/year?year=9998"),
        *("/onthisday?on=0001-01-01", "/charts?days=1", "/charts?days=2"),
        *("/charts?days=99999999", "/charts?from=9998-12-31&to=0001-01-01"),
        *("/patterns/days?of=x", "/search?q=%25", "/search?q=" + "a+" * 50, "/source"),
    ):  # fmt: skip
        await browser.open(f"/journal{address}")
    assert not model.calls("main") and not model.calls("dates")


async def test_every_field_has_a_chart_and_its_figures(site, browser):
    connect(site, "date,text,a,b,c,d,gym", "2026-03-01,Dreamt,1,2,3,4,yes", "2026-03-02,B,3,2,3,4,no")
    await write(site, d3="Mood: good", d2="Mood: awful", d1="mood 8, slept 6.5h #run", d50="mood 2")
    first = (await site.bot.user.journal.read(ALL_TIME)).entries[1]
    await browser.open("/journal/charts")
    await site.bot.user.journal.estimates.add([(first, EstimatedField("mood", "scale"), "4")])
    page = await browser.open("/journal/charts")
    charts = {words(figure[0][0]): figure for figure in page.xpath("//figure")}
    assert list(charts)[:3] == ["Mood, in words", "Mood", "≈Mood"]
    assert set(list(charts)[3:]) == {"A", "B", "C", "D", "Gym", "Sleep", "Tags"}
    assert [name for name, figure in charts.items() if not figure.find_class("plot")] == ["Tags"]

    def figures(name):
        return [(words(row[0]), words(row[-1])) for row in charts[name].xpath(".//tr")]

    assert figures("Mood, in words") == [("good", "1"), ("awful", "1"), ("7 Mar", "good"), ("8 Mar", "awful")]
    assert figures("A") == [("1 Mar", "1"), ("2 Mar", "3")] and figures("Sleep") == [("9 Mar", "6.5 h")]
    assert charts["A"].xpath(".//polyline/@points") == ["69.0,100.0 72.4,0.0 "]
    assert "Mood mean 5" in words(await follow(browser, page, "//a[.='90 days']"))


async def test_search_is_complete_paged_and_shows_the_place(site, browser):
    long = "Ничего особенного. " * 60 + "Потом пришёл <отец>. " + "И снова ничего. " * 60
    connect(
        site, "date,text", *(f"2020-01-{day:02},Говорил с отцом" for day in range(1, 25)), "2020-02-01,Дождь"
    )
    await write(site, d0=long)
    page = await browser.open("/journal/search?q=отца")
    assert "Entries found: 25" in words(page) and page.xpath("//mark/text()") == ["отец", *["отцом"] * 19]
    assert re.fullmatch("….{50,} пришёл <отец>.{50,200}…", texts(page)[0])
    assert len(texts(await follow(browser, page, "//a[@rel='next']"))) == 5
    assert (await follow(browser, page, "//li/a")).xpath("//mark/text()") == ["отец"]


async def test_pages_follow_every_kind_of_change_and_do_not_reread_what_has_not_changed(
    site, browser, monkeypatch
):
    monkeypatch.setattr(files, "SETTLED_SECONDS", 0)
    connect(site, "date,text", "2020-01-01,A heron")
    await write(site, d2="Two herons. A walrus.", d1="Rain")

    async def found():
        return texts(await browser.open("/journal/search?q=heron"))

    assert await found() == ["Two herons. A walrus.", "A heron"]
    for command, expected in (
        ("/entry 2 Heron in the rain", ["Heron in the rain", "Two herons. A walrus.", "A heron"]),
        ("/entry 2 -", ["Two herons. A walrus.", "A heron"]),
        ("/entry 2 undo", ["Heron in the rain", "Two herons. A walrus.", "A heron"]),
        ("/entry 2 on 2019-01-01", ["Two herons. A walrus.", "A heron", "Heron in the rain"]),
        ("/forget --yes walrus", ["Two herons.", "A heron", "Heron in the rain"]),
    ):
        await site.bot.say(command)
        assert await found() == expected, command
    connect(site, "date,text", "2020-01-01,No heron")
    assert await found() == ["Two herons.", "No heron", "Heron in the rain"]

    checkins = Checkins(site.bot.memory.database, 1)
    checkin = await checkins.begin(TODAY, [CheckinQuestion("?"), CheckinQuestion("?")], True)
    for answer, count in (("Calm", 3), ("A heron again", 4)):
        checkin = await checkins.reply(checkin, None, clock.now(), words=answer)
        assert len(await found()) == count

    monkeypatch.setattr(FileSource, "_collect", None)
    await write(site, d0="The last heron")
    assert len(await found()) == 5 and texts(await browser.open("/journal?month=2020-01")) == ["No heron"]


async def test_a_pattern_leads_to_its_days(site, browser, model):
    dice, rows, ran = random.Random(1), [], False
    for ago in range(120, 0, -1):
        mood, ran = 4 + 3 * ran + dice.randint(0, 2), dice.random() < 0.3
        rows.append(f"{TODAY - timedelta(ago)},{'Ran' if ran else 'Sat'},{mood},{'run' * ran}")
    connect(site, "date,text,mood,tags", *rows)
    page = await browser.open("/journal/patterns")
    assert words(page.xpath("//section/h3")[0]) == "Mood, the next day" and "After days with #run" in words(
        page
    )
    page = await follow(browser, page, "//a[.='Read these days']")
    pairs = page.find_class("rows")
    assert len(pairs) == 15 and f"1–15 of {sum('Ran' in row for row in rows[:-1])}" in words(page)
    assert all(texts(pair)[0] == "Ran" and int(pair[1].xpath(".//b/text()")[0]) >= 7 for pair in pairs)
    assert not model.calls("main")
    reply = await browser.say("/patterns")
    assert {link.partition("?")[0] for link in reply.xpath("//a[not(img)]/@href")} == {
        f"{browser.root}/journal/day",
        f"{browser.root}/journal/patterns",
    }


async def test_a_list_of_every_time_is_paid_for_once_and_forgotten(site, browser, model, tmp_path):
    await write(
        site, d400="Then I swam far", d5="Stayed in", d3="I swam with Zed. It was cold.", d1="We swam"
    )
    model.every = picking("swam")
    page = await submit(browser, await browser.open("/journal/every"), "Find every time", text="March dips?")
    assert texts(page) == ["We swam", "I swam with Zed. It was cold.", "Then I swam far"]
    paid = len(site.bot.rows("SELECT id FROM calls"))
    await site.bot.say("/entry 4 -")
    site.bot.user.files.receive("lease.txt", b"Rent")
    assert not (await site.bot.say("/files remove lease.txt --yes")).failure  # which clears the chunk cache
    page = await browser.open("/journal/every")
    assert (
        words(page.get_element_by_id("list")) == "March dips?" and page.xpath("//mark/text()") == ["swam"] * 2
    )
    assert "changed or deleted" in words(page)
    assert texts(await follow(browser, page, "//li[3]/a")) == ["Then I swam far"]
    assert len(site.bot.rows("SELECT id FROM calls")) == paid

    await submit(browser, page, "Find every time", text="Pool?", select="30 days")
    page = await browser.open("/journal/every")
    assert len(texts(page)) == 1 and "March dips?" in words(page)
    await site.bot.say("/forget --yes dips")
    assert "dips" not in await browser.read("/journal/every") and not files_holding(tmp_path, "dips")
    await site.bot.say("/private")
    await site.bot.say("/every lakes")
    await site.bot.say("/private")
    assert "lakes" not in await browser.read("/journal/every")
    await site.bot.say("/forget --yes Zed")
    assert not texts(await browser.open("/journal/every"))


async def test_on_this_day_reads_those_days_alone(site, browser, monkeypatch):
    await write(site, d7="Week", d28="Month", d365="Year", d366="Near", d1826="Five", d3="No")
    builtin, read = site.bot.user.journal.builtin, []
    monkeypatch.setattr(
        builtin, "_entry", lambda row, make=builtin._entry: read.append(row.text) or make(row)
    )
    page = await browser.open("/journal/onthisday")
    assert texts(page) == read == ["Week", "Month", "Year", "Five"]
    assert page.xpath("//h3/text()") == ["A week ago", "A month ago", "A year ago", "5 years ago"]
    assert "Five" in str(await site.bot.say("/onthisday")) and read[4:] == read[:4]


async def test_with_the_source_away_the_built_in_entries_show_with_the_error(serve, model, tmp_path):
    site = await serve(ZAPISKI_JOURNAL=str(tmp_path / "gone.csv"))
    browser = await site.sign_in()
    await write(site, d7="A heron, mood 7")
    for address in ("", "/day?on=2026-03-03", "/search?q=heron", "/onthisday", "/charts"):
        page = await browser.open(f"/journal{address}")
        assert "gone.csv" in texts(page, "failure")[0] and re.search("A heron|mean 7", words(page)), address


async def test_a_file_is_connected_refused_or_asked_about(site, browser, model):
    async def send(name, data):
        page = await browser.open("/journal/source")
        label = words(page.xpath("//label[.//*[@type='file']]")[0])
        return await browser.press(page, label, files={"files": (name, data)})

    assert "Entries: 1 · 1 March 2025" in words(await send("old.csv", b"date,text\n2025-03-01,Rain\n"))
    refused = await send("scan.pdf", b"%PDF-1.4 " + bytes(range(30)))
    assert refused.find_class("failure") and "old.csv" in words(refused)
    asked = await send("new.json", json.dumps([{"date": "2025-04-01", "text": "Sun"}]).encode())
    assert texts(await browser.open("/journal")) == ["Rain"]
    page = await browser.press(asked, "Replace")
    assert texts(await browser.open("/journal")) == ["Sun"]
    await browser.press(page, "Go back to old.csv")
    assert texts(await browser.open("/journal")) == ["Rain"] and not site.bot.rows("SELECT id FROM calls")
