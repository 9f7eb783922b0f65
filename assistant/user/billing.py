"""Money as the user sees it."""

from datetime import timedelta
from zoneinfo import ZoneInfo

from assistant.settings import Settings
from core.errors import Problem
from core.events import Reporter
from core.texts import Language, catalogue, say
from memory.spending.ledger import CapUsage, Ledger, starts


def money(dollars: float, settings: Settings) -> str:
    code, rate = settings.currency or ("", 1)
    amount = dollars * rate
    figure = f"{amount:,.2f}" if amount >= 1 or not amount else f"{amount:.4f}"
    return f"{figure} {code}" if code else f"${figure}"


def purpose_name(purpose: str, language: Language) -> str:
    return say(key, language) if (key := f"purpose_{purpose}") in catalogue() else purpose


def cap_line(usage: CapUsage, settings: Settings) -> Problem:
    spent, cap = money(usage.spent, settings), money(usage.cap, settings)
    return Problem(f"standing_{usage.name}", spent=spent, cap=cap)


def cap_day(ledger: Ledger, zone: ZoneInfo) -> Problem | None:
    """When the caps' next day begins, if their days are not the user's."""
    began, own = ledger.caps.starts()[0], starts(zone)[0]
    ends = (began + timedelta(days=1)).astimezone(zone)
    return None if ends == own + timedelta(days=1) else Problem("cap_day_differs", time=f"{ends:%H:%M}")


async def warn_of_caps(ledger: Ledger, settings: Settings, reporter: Reporter) -> None:
    """Warn of each cap that is nearly used up, once in its day or month."""
    for usage in await ledger.new_warnings():
        reporter.notice("cap_near", standing=cap_line(usage, settings))
