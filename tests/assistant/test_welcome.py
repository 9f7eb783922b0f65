import pytest

from assistant.user import welcome


@pytest.mark.parametrize(
    ("answers", "zone"),
    [
        (["Я в Казани"], "Europe/Moscow"),
        (["yes"], "Asia/Novosibirsk"),
        (["No", "it's 7 am"], "Etc/GMT+5"),
        (["Plan a trip for me", "Paris"], None),
    ],
)
async def test_only_the_first_message_may_be_the_zone(start, model, time_machine, answers, zone):
    time_machine("2027-01-15T12:00Z")
    bot = start()
    assert await bot.memory.profile.is_new()
    assert "which city are you in" in str(await welcome.opening(bot.user, "en"))
    assert not await bot.memory.profile.is_new()
    for text in answers:
        await bot.say(text)
    found = (await bot.memory.profile.get()).zone
    assert (found and found.key) == zone and len(model.calls()) == (0 if zone else 2)


@pytest.mark.parametrize("first", ["Hello", "/note A walk"])
async def test_someone_who_has_written_is_not_new(start, model, first):
    bot = start()
    await bot.say(first)
    assert not await bot.memory.profile.is_new()


async def test_the_things_to_try_fit_what_is_connected(start, tmp_path, api):
    async def tries(**settings):
        lines = str(await welcome.opening(start(**settings).user, "en")).splitlines()
        return [line for line in lines if line.startswith("•")]

    assert [line.split()[1] for line in await tries()] == ["“Ask", "“Remind", "“Put"]
    assert all(line.startswith("• /") for line in await tries(ANTHROPIC_API_KEY=""))
    (journal := tmp_path / "diary.csv").write_text("date,text\n2026-01-15,A walk\n")
    (tmp_path / "books" / "Walden.txt").write_text("I went to the woods.")
    first, second, third = await tries(ZAPISKI_JOURNAL=str(journal))
    assert "journal" in first and "books" in second and "my day" in third and not api.calls
