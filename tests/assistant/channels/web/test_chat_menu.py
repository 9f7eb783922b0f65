async def test_the_menu_lists_the_latest_conversations_and_leads_to_the_rest(site, browser, monkeypatch):
    monkeypatch.setattr("assistant.channels.web.pages.chat.thread.CHATS", 3)
    for opening in ("one", "two", "three", "four"):
        await site.bot.memory.archive.begin_turn(opening)
        await site.bot.memory.conversations.start()
    listed, more = "//details[@class='menu']//button/span/text()", "//a[.='Earlier conversations']/@href"
    page = await browser.open("/")
    assert page.xpath(listed) == ["four", "three"]
    page = await browser.open(page.xpath(more)[0])
    assert page.xpath(listed) == ["four", "three", "two", "one"]
    assert page.xpath("//details[@class='menu'][@open]") and not page.xpath(more)
