"""Adding a server over one of the same name."""

import logging

from tests.harness import files_holding

OLD, NEW = "old-key-1234", "new-key-5678"


async def keys(bot):
    return {
        server.name: server.headers["Authorization"].split()[1] for server in await bot.user.servers.all()
    }


async def test_it_asks_first_and_the_waiting_key_is_nowhere_in_the_clear(
    bot, start, remote, tmp_path, caplog
):
    caplog.set_level(logging.INFO)
    await bot.say(f"/mcp add Трекер {remote(key=OLD).url} {OLD} # repairs")
    new = remote(key=NEW)
    command = f"/mcp add трекер {new.url}?token=in-the-address {NEW}"
    asked = await bot.say(command)
    assert "already have a server named Трекер" in str(asked) and not new.requests
    for secret in (NEW, "in-the-address"):
        assert secret not in f"{asked} {caplog.text}"
        assert not files_holding(tmp_path / "home", secret, secret.encode().hex())
    await bot.say("no")
    assert await keys(bot) == {"Трекер": OLD}

    await bot.say(command)
    await bot.stop()
    bot = start()  # as when each command is a process of its own
    assert "is connected" in str(await bot.say("/yes"))
    assert await keys(bot) == {"Трекер": NEW} and "repairs" in str(await bot.say("/mcp"))


async def test_a_yes_changes_nothing_if_the_new_one_fails_or_the_question_is_stale(bot, remote):
    url = remote(key=OLD).url
    await bot.say(f"/mcp add t {url} {OLD}")
    first, second = [(await bot.say(f"/mcp add t {url} {NEW}")).choices[0].command for _ in range(2)]
    assert "nothing was replaced" in (await bot.say(first)).failure
    assert "Nothing was saved" in (await bot.say(second)).failure
    assert "t works" in str(await bot.say("/mcp check"))
    await bot.say(f"/mcp add t {url} {OLD}")
    await bot.say("/mcp remove t")
    assert "nothing was replaced" in (await bot.say("/yes")).failure and await keys(bot) == {}


async def test_yes_in_the_command_replaces_it_at_once(bot, remote):
    url = remote().url
    await bot.say(f"/mcp add t {url} {OLD}")
    await bot.say(f"/mcp add t {url} {NEW} --yes")
    assert await keys(bot) == {"t": NEW}
