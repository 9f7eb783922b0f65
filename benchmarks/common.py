"""What the benchmarks share: settings for the stand-ins."""

import importlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

# By name, because the tests have no type annotations.
standins, harness = map(importlib.import_module, ("tests.standins", "tests.harness"))


def settings_for(api: Any, folder: Path) -> dict[str, str]:
    """For the Anthropic stand-in, with caps that are never reached."""
    (folder / "books").mkdir(parents=True, exist_ok=True)
    return {
        "ZAPISKI_HOME": str(folder / "home"),
        "ZAPISKI_BOOKS": str(folder / "books"),
        "ZAPISKI_WEB_SEARCH": "off",
        "ZAPISKI_WEB_PORT": "0",
        "ZAPISKI_DAILY_CAP": "1000",
        "ZAPISKI_MONTHLY_CAP": "1000",
        "ANTHROPIC_API_KEY": api.key,
        "ANTHROPIC_BASE_URL": api.url,
    }


def telegram_settings(telegram: Any, users: Iterable[int]) -> dict[str, str]:
    return {
        "TELEGRAM_BOT_TOKEN": telegram.token,
        "ZAPISKI_TELEGRAM_API_URL": telegram.url,
        "ZAPISKI_TELEGRAM_USERS": ",".join(map(str, users)),
    }
