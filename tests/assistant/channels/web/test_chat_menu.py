async def test_the_menu_lists_the_latest_conversations_and_leads_to_the_rest(site, browser, monkeypatch):
    monkeypatch.setattr("assistant.channels.web.pages.chat.thread.CHATS", 3)
    for opening in ("one", "two", "three", "four"):
        await site.bot.memory.archive.begin_turn(opening)
        await site.bot.memory.conversations.start()
    listed, more = "//details[@class='menu']//button/span/text()", "//a[.='Earlier conversations']/@href"
    page = await browser.open("/")
    assert page.xpath(listed) == ["four", "three"]
    address, _, place = page.xpath(more)[0].partition("#")
    page = await browser.open(address)
    assert page.xpath("//*[@id=$place]/span/text()", place=place) == ["two"]  # the first that is new
    assert page.xpath(listed) == ["four", "three", "two", "one"]
    assert page.xpath("//details[@class='menu'][@open]") and not page.xpath(more)
