import re
from datetime import date
from pathlib import Path

from assistant.channels import web
from core.texts import catalogue
from tests.assistant.channels.web.site import tell


async def test_every_link_and_form_works_without_scripts(site, browser):
    await tell(site.bot.memory, "My bicycle is green", "Has a green bicycle", date(2020, 5, 1))
    await browser.say("Hello")
    for address in ("/", "/memory", "/memory/notes", "/memory/search?q=green", "/journal", "/spending"):
        for target in (await browser.open(address)).xpath("//a/@href | //form/@action"):
            assert target.startswith((f"{browser.root}/", "#")), (address, target)


def test_every_text_that_a_template_names_exists():
    source = "".join(path.read_text() for path in Path(web.__file__).parent.rglob("*.html"))
    used = {*re.findall(r"""\bt\(["'](\w+)["'][,)]""", source), *re.findall(r"\bui_\w*[a-z]\b", source)}
    assert len(used) > 50 and used - catalogue().keys() == set()
