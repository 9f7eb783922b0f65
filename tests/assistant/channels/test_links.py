"""No channel hides where a link leads."""

import pytest
from lxml import html
from rich.console import Console

from assistant.channels.telegram import formatting
from assistant.channels.terminal import render
from assistant.channels.web.markup import markdown
from core.events import Text
from core.transcript import Transcript

ADDRESS = "https://example.org/?q=my+diary+text"


def covered(part, entity):
    units = part["text"].encode("utf-16-le")
    return units[entity["offset"] * 2 : (entity["offset"] + entity["length"]) * 2].decode("utf-16-le")


def in_telegram(answer):
    """The text, and each link's words and address."""
    transcript = Transcript([Text(answer)])
    [part] = formatting.messages_for(transcript)
    assert formatting.draft_of(transcript, "") == part
    return part["text"], [(covered(part, e), e["url"]) for e in part["entities"] if "url" in e]


def on_the_web(answer):
    page = html.fromstring(f"<div>{markdown(answer)}</div>")
    return page.text_content().strip(), [(a.text_content(), a.get("href")) for a in page.iter("a")]


@pytest.mark.parametrize("channel", [in_telegram, on_the_web])
class TestALink:
    @pytest.mark.parametrize(
        ("answer", "words"),
        [
            (f"[the article]({ADDRESS})", "the article"),
            (f"[the **article** 🙂][1]\n\n[1]: {ADDRESS}", "the article 🙂"),
            (f"![a chart]({ADDRESS})", "a chart"),
            (f"[https://example.org/]({ADDRESS})", "https://example.org/"),
            (f"[this\u202e]({ADDRESS})", "this\u200b"),
        ],
    )
    def test_is_followed_by_its_address(self, channel, answer, words):
        text, links = channel(answer)
        assert text.endswith(f"{words} ({ADDRESS})") and links == [(ADDRESS, ADDRESS)]

    @pytest.mark.parametrize("answer", [f"<{ADDRESS}>", f"[{ADDRESS}]({ADDRESS})"])
    def test_that_is_its_address_is_shown_once(self, channel, answer):
        text, links = channel(answer)
        assert text.strip("<>") == ADDRESS and set(links) <= {(ADDRESS, ADDRESS)}

    def test_in_russian_can_be_read(self, channel):
        address = "https://ru.wikipedia.org/wiki/%D0%A7%D0%B0%D0%B9"
        text, [(_, target)] = channel(f"[Википедия]({address})")
        assert (text, target) == ("Википедия (https://ru.wikipedia.org/wiki/Чай)", address)


def test_formatting_around_telegram_links_stays_in_place():
    answer = "🙂 **see [a](https://a.org/1) and [b](https://b.org/2) now** `code`"
    [part] = formatting.messages_for(Transcript([Text(answer)]))
    assert [covered(part, entity) for entity in part["entities"]] == [
        "see a (https://a.org/1) and b (https://b.org/2) now",
        "https://a.org/1",
        "https://b.org/2",
        "code",
    ]


def test_the_terminal_shows_the_address_and_makes_nothing_clickable():
    console = Console(force_terminal=True, width=200)
    view = render.TurnView(console)
    view.add(Text(f"[the article]({ADDRESS}) ![a chart](https://example.org/a.png)"))
    with console.capture() as shown:
        view.print_whole()
    assert ADDRESS in shown.get() and "\x1b]8;" not in shown.get()
