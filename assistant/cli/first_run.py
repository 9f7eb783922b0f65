"""Asks for a key when nothing is configured."""

import re

import click

from assistant import settings
from assistant.settings import Settings
from core.texts import say

_KEYS = {"ANTHROPIC_API_KEY": r"sk-ant-[!-~]+", "OPENAI_API_KEY": r"sk-(?!or-)[!-~]+"}


def ask_for_key(current: Settings) -> Settings:
    language = current.language
    click.echo(say("first_run", language))
    while key := click.prompt(
        say("first_run_key", language), "", hide_input=True, show_default=False
    ).strip():
        if name := next((name for name, pattern in _KEYS.items() if re.fullmatch(pattern, key)), None):
            click.echo(say("first_run_saved", language, path=settings.save(current.home, name, key)))
            return settings.load()
        click.echo(say("first_run_not_a_key", language))
    return current
