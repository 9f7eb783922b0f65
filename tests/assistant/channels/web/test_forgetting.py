from tests.assistant.channels.web.site import words


async def test_a_task_forgotten_in_another_channel_leaves_the_page(site, browser):
    await browser.say("/tasks add buy a ring")
    assert "buy a ring" in words(await browser.open("/"))
    await site.bot.say("/forget --yes ring")
    assert "buy a ring" not in words(await browser.open("/"))
