"""Conversations of a known size, and the bills for them."""

import json
import re
from collections.abc import AsyncIterator, Iterator
from contextlib import AbstractContextManager, ExitStack, asynccontextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import cycle, islice
from pathlib import Path
from typing import Any
from unittest.mock import patch

from benchmarks import common
from benchmarks.common import harness
from benchmarks.cost.provider import Provider
from benchmarks.journal import write_table
from core import tokens
from memory.archive.imports import ImportedMessage
from memory.recall.search import Recall

TURNS, SAID, ANSWERED = 100, 60, 150
JOURNAL_TOKENS = 200_000
_SHORTEST_HISTORY = 100  # tokens; more than a provider's framing
Chat = list[tuple[str, str]]


def messages(text: str, size: int) -> Iterator[str]:
    """Runs of the text's words, round and round, each of `size` tokens or a token or two more."""
    words = cycle(text.split())
    while True:
        length = tokens.count(message := next(words))
        while length < size:
            word = f" {next(words)}"
            message, length = message + word, length + tokens.count(word)
        yield message


def chat_of(said: str, answered: str, turns: int = TURNS, sizes: tuple[int, int] = (SAID, ANSWERED)) -> Chat:
    return list(islice(zip(messages(said, sizes[0]), messages(answered, sizes[1]), strict=True), turns))


def settings_for(api: Provider, folder: Path) -> dict[str, str]:
    fixed = {"ZAPISKI_BACKUPS_KEPT": "0", "ZAPISKI_TIMEZONE": "UTC", "ZAPISKI_LANGUAGE": "en"}
    settings = common.settings_for(api.server, folder) | fixed
    if isinstance(api.server, common.standins.OpenAI):
        return {name.replace("ANTHROPIC", "OPENAI"): value for name, value in settings.items()}
    return settings


@asynccontextmanager
async def running(api: Provider, folder: Path, **settings: str) -> AsyncIterator[Any]:
    bot = harness.Bot(settings_for(api, folder) | settings)
    try:
        yield bot
    finally:
        await bot.stop()


async def say(bot: Any, text: str) -> None:
    transcript = await bot.say(text)
    assert transcript.answer and not transcript.failure, transcript


async def fixed_prompt(api: Provider, folder: Path) -> int:
    """With a journal, the web, a calendar and three MCP servers. None of them is called."""
    about = {
        "notion": "Work notes and project pages",
        "github": "Issues and pull requests of my repositories",
        "home": "Lights, heating and sensors at home",
    }
    servers = {name: {"url": f"{api.server.url}/{name}", "description": text} for name, text in about.items()}
    (folder / "mcp.json").write_text(json.dumps({"mcpServers": servers}))
    (folder / "journal.txt").write_text("2026-01-01\nA quiet day.\n")
    everything = {
        "ZAPISKI_MCP_CONFIG": str(folder / "mcp.json"),
        "ZAPISKI_JOURNAL": str(folder / "journal.txt"),
        "ZAPISKI_WEB_SEARCH": "on",
        "PERPLEXITY_API_KEY": "unused",
        "PERPLEXITY_BASE_URL": api.server.url,
        "ZAPISKI_GOOGLE_KEY_FILE": str(folder / "key.json"),
        "ZAPISKI_CALENDAR_ID": "primary",
        "ZAPISKI_CALENDAR_API_URL": api.server.url,
    }
    systems = []
    api.answer = lambda call: systems.append(call.system) or "OK"  # type: ignore[func-returns-value]
    async with running(api, folder, **everything) as bot:
        await say(bot, "Hello")
    assert all(text in systems[-1] for text in ("calendar", *about.values()))
    return api.main()[-1].fixed


@dataclass(frozen=True)
class Bill:
    plain_tokens: int  # the main model's input
    calls: int  # of the main model
    cached_share: float  # of the tokens that it was sent
    history_share: float  # of its calls: those that read more from the cache than tools and system prompt
    recall_share: float
    upkeep_share: float  # the helper's, of all the dollars
    dollars: float


def bill_of(api: Provider, first: int) -> Bill:
    """For the calls from that number on."""
    main, dollars = api.main(first), sum(bill.dollars for bill in api.bills[first:])
    return Bill(
        round(sum(bill.plain_tokens for bill in main)),
        len(main),
        sum(bill.usage.cache_read for bill in main) / sum(bill.usage.prompt for bill in main),
        sum(bill.usage.cache_read > bill.fixed + _SHORTEST_HISTORY for bill in main) / len(main),
        sum(bill.recalled for bill in main) / len(main),
        1 - sum(bill.dollars for bill in main) / dollars,
        dollars,
    )


def in_sittings(turns: int, sittings: int) -> list[float]:
    """Seconds before each message: a minute, or five hours between sittings."""
    return [60 if number % (turns // sittings) else 5 * 3600 for number in range(turns)]


async def chat_bill(
    api: Provider, folder: Path, chat: Chat, pauses: list[float], past: list[ImportedMessage] | None = None
) -> Bill:
    """With a `past` to draw on, recall is made to fill its budget on every turn."""
    first = len(api.bills)
    search: Any = Recall.search
    with ExitStack() as patches:
        patches.enter_context(_clock_of(api))
        if past:
            patches.enter_context(
                patch.object(Recall, "search", lambda *a, **k: search(*a, **k | {"only_if_relevant": False}))
            )
        async with running(api, folder) as bot:
            if past:
                await bot.memory.imports.add(past)
                await bot.memory.index.catch_up("message")
            for pause, (text, api.answer) in zip(pauses, chat, strict=True):
                api.seconds += pause
                await say(bot, text)
    return bill_of(api, first)


def _clock_of(api: Provider) -> AbstractContextManager[object]:
    """Has this process follow the stand-in's clock."""
    start = datetime.now(UTC) - timedelta(seconds=api.seconds)
    return patch("core.clock.now", lambda: start + timedelta(seconds=api.seconds))


def journal_entries(text: str) -> list[str]:
    """A year of them."""
    return list(islice(messages(text, JOURNAL_TOKENS // 365 + 1), 365))


async def journal_question(api: Provider, folder: Path, entries: list[str]) -> tuple[int, int]:
    """What the main model and the helper are sent, in tokens, when the model asks for the whole year."""
    today, first = datetime.now(UTC).date(), len(api.bills)
    write_table(folder / "diary.db", entries, len(entries), today)
    api.answer = harness.using("ask_helper", then=lambda _: "It was a mixed year.", task="The last 365 days")
    async with running(api, folder, ZAPISKI_JOURNAL=f"sqlite:///{folder / 'diary.db'}") as bot:
        transcript = await bot.say("What has changed in me over the past year, going by my diary?")
    assert re.search(rf"\b{len(entries)} of {len(entries)}\b", transcript.remarks), transcript
    main = sum(bill.usage.prompt for bill in api.main(first))
    return main, sum(bill.usage.prompt for bill in api.bills[first:]) - main


async def greeting_after_journal(api: Provider, folder: Path, entries: list[str], answer: str) -> list[int]:
    """The tokens that the main model is sent for a "hi" just after three journal questions, and a day on."""
    write_table(folder / "diary.db", entries, len(entries), datetime.now(UTC).date())
    sizes = []
    with _clock_of(api):
        async with running(api, folder, ZAPISKI_JOURNAL=f"sqlite:///{folder / 'diary.db'}") as bot:
            for topic in ("my work", "my sleep", "my friends"):
                task = f"Read the journal of the last 365 days for all that it says about {topic}."
                api.answer = harness.using("ask_helper", then=lambda _: answer, task=task)
                await say(bot, f"What does my diary say about {topic} over the past year?")
            api.answer = "Hello."
            for pause in (60, 86_400):
                api.seconds += pause
                await say(bot, "hi")
                sizes.append(api.main()[-1].usage.prompt)
    return sizes
