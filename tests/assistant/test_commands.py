from assistant.commands.table import COMMANDS, manual_table
from tests.conftest import ROOT


def test_the_manual_has_the_table_of_commands():
    manual = (ROOT / "docs" / "commands.md").read_text(encoding="utf-8")
    assert manual_table() in manual, "paste the output of `python -m assistant.commands.table`"
    assert all((ROOT / "docs" / f"{command.page}.md").is_file() for command in COMMANDS.values())


async def test_help_lists_every_command_and_a_wrong_argument_gets_its_usage(start):
    bot = start()
    lines = str(await bot.say("/help")).splitlines()[2:]
    assert [line.split()[0].strip("/,") for line in lines] == list(COMMANDS)
    assert (await bot.say("/trace last")).failure == "Write it like this: /trace [N]"
