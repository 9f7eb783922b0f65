from tests.assistant.channels.web.site import words


async def test_correcting_a_note_to_the_same_words_says_that_nothing_changed(site, browser):
    page = await browser.press(await browser.open("/memory/notes"), "Add", ["Be brief"])
    page = await browser.press(page, "Correct", ["Be brief"])
    assert "Nothing has changed." in words(page)
    assert len(page.xpath("//button[normalize-space()='Undo']")) == 1  # of the adding, in the history
