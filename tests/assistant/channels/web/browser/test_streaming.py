import pytest
from playwright.async_api import expect

from tests.assistant.channels.telegram.people import until
from tests.assistant.channels.web.browser.steps import write
from tests.standins import Gate, Say

# Its pieces end inside the bold words, inside the link's address, and inside the code.
ANSWER = (
    "First of all, **knead the dough well**, as [here](https://example.org/bread) shown:\n"
    "```\n<b>flour</b>, water, salt\n```"
)


@pytest.mark.parametrize("size", ["phone"])
async def test_an_answer_is_read_as_it_comes(page, model):
    answers, composer = page.locator("#thread .prose"), page.locator("#composer textarea")
    model.main = Say(ANSWER, gate=(gate := Gate()))
    await write(page, "How do I bake bread?")
    gate.let_through(1)
    await expect(answers).to_have_text(["First of all, **knead the doug"])
    await composer.fill("And with rye?")
    gate.let_through(1)
    await expect(answers.locator("strong")).to_have_text("knead the dough well")
    await expect(answers.locator("a")).to_have_count(0)  # half an address may be somebody else's
    await expect(composer).to_have_value("And with rye?")

    await page.reload()
    await expect(answers).to_have_text(["First of all, knead the dough well, as [here](https://ex"])
    gate.let_through(1)
    await expect(answers.locator("pre")).to_have_text("<b")
    await expect(answers.locator("a")).to_have_attribute("href", "https://example.org/bread")
    gate.let_through()
    await expect(page.locator("article[aria-busy]")).to_have_count(0)
    await expect(answers.locator("pre")).to_have_text(["<b>flour</b>, water, salt"])
    await expect(page.locator(".bubble")).to_have_text(["How do I bake bread?"])

    model.main = Say("Rye is slower, so give it a night and a day.", gate=(gate := Gate()))
    await write(page, "And with rye?")
    gate.let_through(1)
    await expect(answers.last).to_have_text("Rye is slowe")
    await page.get_by_role("button", name="Stop").click()
    await until(lambda: gate.hung_up)
    model.main = "Rye is slower."
    await page.get_by_role("button", name="Try again").click()
    await expect(answers.last).to_have_text("Rye is slower.")
    await expect(page.locator("article[aria-busy]")).to_have_count(0)
    await expect(answers).to_have_count(2)  # the half answer is gone
    await expect(page.get_by_role("button", name="Try again")).to_have_count(0)
    model.main = "Rye takes longer."
    await write(page, "/again")
    await expect(answers.nth(1)).to_have_text("Rye takes longer.")
    await expect(answers).to_have_count(2)
