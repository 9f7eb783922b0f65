"""Small pieces that command replies are made of."""

from datetime import datetime

from assistant.user.context import Context
from core.events import Reporter
from memory.facts import Fact
from memory.search.terms import fold, stems


def day_of(context: Context, moment: datetime) -> str:
    return str(moment.astimezone(context.user.memory.zone).date())


def excerpt(text: str, around: str = "", length: int = 160) -> str:
    text = " ".join(text.split())
    found = (fold(text).find(word) for word in (fold(around), *stems(around)) if word)
    start = max(0, next((n for n in found if n >= 0), 0) - length // 3) if len(text) > length else 0
    return ("…" if start else "") + text[start : start + length] + ("…" if start + length < len(text) else "")


def fact_line(fact: Fact, reporter: Reporter) -> str:
    about = f"{fact.subject}: " if fact.subject else ""
    dates = f"{fact.since} – {fact.until}" if fact.until else reporter.say("since", day=fact.since)
    return f"{fact.id}. {about}{fact.text} ({dates})"
