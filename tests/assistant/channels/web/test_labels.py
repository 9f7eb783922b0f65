"""Labels on quotations are shown to the user again, but never to a model."""

import pytest

from tests.assistant.channels.web.site import words
from tests.harness import files_holding

ANSWER = 'Heron days are good.\n\nYou wrote "I slept like a walrus".'
LABELLED = "You wrote I slept like a walrus [not a quotation]."


@pytest.fixture
async def noted(browser, model):
    await browser.say("/note Woke at four")
    model.main = ANSWER


@pytest.mark.parametrize("private", [False, True])
async def test_a_label_outlives_a_reload_and_stays_out_of_the_history(noted, browser, model, private):
    if private:
        await browser.say("/private")
    await browser.say("/journal 3 how did I sleep?")
    assert words(await browser.open("/")).count(LABELLED) == 1
    model.main = "Fine."
    await browser.say("And now?")
    assert words(await browser.open("/")).count(LABELLED) == 1
    assert '"I slept like a walrus"' in model.last.text and "not a quotation" not in model.last.text


@pytest.mark.parametrize("word", ["walrus", "heron"])
async def test_what_is_forgotten_does_not_survive_in_a_labelled_copy(noted, site, browser, tmp_path, word):
    await browser.say("/journal 3 how did I sleep?")
    await site.bot.say(f"/forget --yes {word}")
    page = words(await browser.open("/"))
    assert word not in page.lower() and (LABELLED in page) == (word == "heron")
    assert not files_holding(tmp_path, "walrus" if word == "walrus" else "Heron")
