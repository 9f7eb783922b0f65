"""What was stored while the clock was a year ahead does no harm once it is right again."""

import asyncio
from dataclasses import replace

import pytest

from assistant.backups.automatic import found, keep
from core.errors import AbortTurn
from memory.accounts.access import Access
from memory.accounts.web_sessions import WebSessions
from memory.spending.ledger import Caps, Ledger

TODAY, AHEAD = "2026-03-09T12:00+07:00", "2027-03-09T12:00+07:00"


async def test_leases_questions_links_and_spending(start, time_machine):
    bot = start()
    database, memory = bot.runtime.database, bot.memory
    ledger = Ledger(database, 1, Caps(1, 10, memory.zone))
    sessions, access = WebSessions(database, 1), Access(database, "telegram", ())
    time_machine(AHEAD)
    await ledger.reserve("m", "chat", 0.9)
    await memory.confirmations.propose("forget", {})
    link, code = await sessions.new_link(), await access.invite()
    async with memory.leases.lease("facts"):
        time_machine(TODAY)
        async with asyncio.timeout(3), memory.leases.lease("facts"):
            pass
    assert await memory.confirmations.take(None) is None
    assert not await sessions.exchange(link, "session")
    assert not await access.admit(code, "88", "Guest")
    await ledger.reserve("m", "chat", 0.6)
    assert await ledger.spent() == (0.6, 0.6)
    with pytest.raises(AbortTurn):
        await ledger.reserve("m", "chat", 0.6)


async def test_backups_dated_next_year_do_not_push_out_the_later_ones(start, time_machine):
    backend = start().runtime.backend
    settings = replace(backend.settings, backups_kept=2)
    for moment in (AHEAD, TODAY, "2026-03-10T12:00+07:00"):
        time_machine(moment)
        keep(settings, backend.database, "daily")
    kept = found(settings, backend.database, "daily")
    assert [path.name[:10] for path in kept] == ["2026-03-10", "2026-03-09"]
