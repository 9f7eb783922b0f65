"""SQL over the journal's days and tags."""

import tempfile

from tests.harness import in_order, using
from tests.standins import Say

JOURNAL = """date,text,sleep,gym,tags,≈mood
2026-03-02,A secret,5h,yes,"run, o'clock",3
2026-03-02,Later,,,,
2026-03-03,x,8,no,run,7
2026-03-05,x,7:30,,,8
"""
LOOK = ("look_at_journal_table", {})


def asking(start, model, tmp_path, *calls):
    (path := tmp_path / "journal.csv").write_text(JOURNAL, encoding="utf-8")
    model.main = using("ask_helper", task="Count")
    model.errand = in_order(Say(calls=list(calls)), "Done.")
    return start(ZAPISKI_JOURNAL=str(path))


def query(sql):
    return "query_table", {"sql": sql}


async def test_the_journal_joins_a_table_of_the_same_name(start, model, tmp_path):
    sql = "SELECT sleep < 6 AS short, sum(pnl) FROM journal_days JOIN journal_days_2 USING (day) GROUP BY 1"
    file = ("look_at_table", {"file": "journal_days.csv"})
    bot = asking(start, model, tmp_path, LOOK, file, query(f"{sql} ORDER BY 1"))
    bot.user.files.receive("journal_days.csv", b"day,pnl\n2026-03-02,-9\n2026-03-03,4\n2026-03-05,2\n")
    reply = await bot.say("Does sleep affect my trading?")
    look = model.calls("errand")[1].results[0]
    assert '"sleep" DOUBLE, 5 to 8 h, on 3 days' in look and "run ×2" in look and "secret" not in look
    assert "false | 6\ntrue | -9" in model.last.results[0]
    assert "≈" not in str(reply)


async def test_a_private_chat_leaves_no_file_and_estimates_are_marked(start, model, tmp_path, monkeypatch):
    sql = 'SELECT tag, avg("≈mood"), sum(gym), sum(entries) FROM journal_days NATURAL JOIN journal_tags'
    bot = asking(start, model, tmp_path, LOOK, query(f"{sql} GROUP BY 1 ORDER BY 1"))
    await bot.say("/private")
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "absent"))  # so that making one fails
    reply = await bot.say("How is my mood when I run?")
    assert "o'clock | 3 | 1 | 2\nrun | 5 | 1 | 3" in model.last.results[0]
    assert any("≈ marks a model's estimate" in notice for notice in reply.notices)
    assert not bot.user.files.made()


async def test_sql_cannot_reach_the_source(start, model, tmp_path):
    bot = asking(start, model, tmp_path, LOOK, query(f"FROM read_csv('{tmp_path}/journal.csv')"))
    await bot.say("Count")
    result = model.calls("errand")[1].results[1]
    assert result.startswith("Error") and "secret" not in result
