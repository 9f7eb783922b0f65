"""Money as the user sees it."""

from assistant.session import Session
from assistant.settings import Settings
from core.events import Reporter
from core.texts import Language, Problem, catalogue, say
from core.trace import Step
from memory.ledger import Ledger, Standing


def money(dollars: float, settings: Settings) -> str:
    code, rate = settings.currency or ("", 1)
    amount = dollars * rate
    figure = f"{amount:,.2f}" if amount >= 1 or not amount else f"{amount:.4f}"
    return f"{figure} {code}" if code else f"${figure}"


def purpose_name(purpose: str, language: Language) -> str:
    return say(key, language) if (key := f"purpose_{purpose}") in catalogue() else purpose


def cap_line(standing: Standing, settings: Settings) -> Problem:
    spent, cap = money(standing.spent, settings), money(standing.cap, settings)
    return Problem(f"standing_{standing.name}", spent=spent, cap=cap)


async def close_turn(session: Session, steps: list[Step]) -> None:
    """Keep the turn's trace, and warn of a cap that is near."""
    if not session.private:
        await session.person.memory.traces.add(session.stored.id if session.stored else 0, steps)
    await warn_of_caps(session.person.ledger, session.runtime.settings, session.reporter)


async def warn_of_caps(ledger: Ledger, settings: Settings, reporter: Reporter) -> None:
    """Of each, once in its day or month."""
    for standing in await ledger.new_warnings():
        reporter.notice("cap_near", standing=cap_line(standing, settings))
