from datetime import UTC, datetime

import pytest


@pytest.mark.parametrize("on_mysql", [False, True])
async def test_a_short_list_has_the_latest_and_the_present_one(start, request, on_mysql):
    bot = start(ZAPISKI_DATABASE_URL=request.getfixturevalue("mysql_url") if on_mysql else "")
    conversations, archive = bot.memory.conversations, bot.memory.archive

    async def listed(limit=None):
        return [(each.number, each.opening, each.current) for each in await conversations.all(limit)]

    for day, opening in enumerate(("first", "second", "ё" * 300, "fourth"), 1):
        await archive.begin_turn(opening, written_at=datetime(2025, 3, day, tzinfo=UTC))
        await conversations.start()
    assert await listed(2) == [(5, "", True), (4, "fourth", False)]
    await conversations.switch(2)
    await archive.begin_turn("more", written_at=(latest := datetime(2025, 3, 9, tzinfo=UTC)))
    await conversations.switch(1)
    assert await listed(2) == [(2, "second", False), (1, "first", True)]
    assert await listed() == [
        (2, "second", False),
        (4, "fourth", False),
        (3, "ё" * 200, False),
        (1, "first", True),
    ]
    assert (await conversations.all())[0].last_active == latest
    await bot.stop()
