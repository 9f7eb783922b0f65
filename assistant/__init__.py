"""Zapiski, a personal assistant that remembers. The names in `__all__` are its public Python interface."""

from typing import TYPE_CHECKING

from core.errors import Problem

if TYPE_CHECKING:
    from assistant.app import Assistant

__all__ = ["Assistant", "Problem"]


def __getattr__(name: str) -> object:
    if name == "Assistant":  # on first use, so that `zapiski --help` loads no database library
        from assistant.app import Assistant

        return Assistant
    raise AttributeError(name)
