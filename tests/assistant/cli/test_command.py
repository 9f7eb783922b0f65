"""The whole job, through the installed command."""

import csv
import json
import os
import pty
import re
import select
import shutil
import signal
import stat
import subprocess
import sys
import time
from datetime import date, datetime
from zoneinfo import ZoneInfo

import pytest
import sqlalchemy as sa

from tests.harness import using, words_of
from tests.standins import Fail, Say, Telegram

ERRANDS = ("bread", "the bank", "a haircut", "the bus", "taxes", "a film", "the printer", "running", "soup")


@pytest.fixture(params=["embedded", "servers"])
def stores(request, environment):
    if request.param == "servers":
        environment["ZAPISKI_DATABASE_URL"] = request.getfixturevalue("mysql_url")
        environment["ZAPISKI_REDIS_URL"] = request.getfixturevalue("redis_url")


def test_russian_from_45_turns_and_a_restart_ago_is_recalled_in_english(command, model, stores):
    said = "У моей сестры аллергия на арахис, ей от него очень плохо."
    lines = [said, *(f"Give me tip {n} about {ERRANDS[n % 9]}." for n in range(45))]
    answers = command.lines("chat", stdin="".join(json.dumps(line) + "\n" for line in lines))
    assert [answer["text"] for answer in answers] == ["OK"] * 46
    command.run("ask", "Which food should my sister avoid?")
    assert said in model.last.last_user and model.last.text.count(said) == 1
    assert said in command.lines("recall", "Which food should my sister avoid?")[0]["context"]


@pytest.fixture
def pepys(shared_data, environment):
    """His diary, moved so that it ends today."""
    with (shared_data / "journals/pepys_1660_1661.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    shift = datetime.now(ZoneInfo(environment["ZAPISKI_TIMEZONE"])).date() - date(1661, 12, 31)
    return [{"date": date.fromisoformat(row["date"]) + shift, "text": row["text"]} for row in rows]


@pytest.fixture(params=["csv", "mysql"])
def journal(request, pepys, environment, tmp_path):
    if request.param == "csv":
        environment["ZAPISKI_JOURNAL"] = str(tmp_path / "diary.csv")
        with (tmp_path / "diary.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([("date", "text"), *(row.values() for row in pepys)])
    else:
        environment["ZAPISKI_JOURNAL"] = request.getfixturevalue("mysql_url")
        table = sa.Table("diary", sa.MetaData(), sa.Column("date", sa.Date), sa.Column("text", sa.Text))
        with sa.create_engine(environment["ZAPISKI_JOURNAL"], poolclass=sa.NullPool).begin() as connection:
            table.create(connection)
            connection.execute(table.insert(), pepys)
    return pepys


def found_in(calls, entries):
    text = "\n".join(call.text for call in calls)
    return [entry for entry in entries if entry["text"] in text]


@pytest.mark.parametrize("request_text", ["/journal 5", "Look at my entries for the last 4-5 days"])
def test_five_days_are_five_entries(command, model, api, journal, request_text, record_property):
    api.token_ratio = 1.6
    model.errand = using("read_journal", then=lambda results: "All five matter.", period="last 4-5 days")
    model.main = lambda call: (
        Say(calls=[("ask_helper", {"task": "last 4-5 days"})])
        if "<digest>\n" not in call.text
        else "Analysis. " * 200
    )
    output = command.run("chat", stdin=f"{request_text}\nAnd what should I do about it?\n").stdout
    assert "Read 5 of 5 journal entries" in output
    assert found_in(api.calls, journal) == found_in([model.last], journal) == journal[-5:]
    record_property("largest_request", largest := max(call.tokens for call in model.calls()))
    assert largest <= 6000


def test_a_year_goes_to_the_helper_in_parts(command, model, api, journal, record_property):
    api.token_ratio = 1.6
    model.read = model.merge = "A wordy helper. " * 1000
    command.run("chat", stdin="/journal 365\nAnd what should I do about it?\n")
    year = [entry for entry in journal if (journal[-1]["date"] - entry["date"]).days < 365]
    assert found_in(model.calls("read"), journal) == year and len(model.calls("read")) > 1
    record_property("entries_and_parts", (len(year), len(model.calls("read"))))
    record_property("largest_request", largest := max(call.tokens for call in model.calls()))
    assert largest <= 6000 and not found_in(model.calls(), journal)
    listed = command.lines("journal", "entries", "--from", str(journal[-2]["date"]))
    assert [(e["date"], e["text"]) for e in listed] == [(str(e["date"]), e["text"]) for e in journal[-2:]]


def test_a_whole_diary_pasted_as_one_message(command, model, api, shared_data, record_property):
    api.token_ratio = 1.6
    diary = (shared_data / "journals/pepys_1660_1661.csv").read_text(encoding="utf-8")

    def main(call):
        number = re.search(r"as message (\d+)", call.text)[1]
        return using("ask_helper", task=number)(call) if words_of(call).endswith("tea?") else "Got it."

    def errand(call):
        number = int(re.search(r"<task>\n(\d+)", call.text)[1])
        return using("read_message", then=lambda results: "Found.", message=number, find="cup of tee")(call)

    model.main, model.errand = main, errand
    first, second = command.answers(diary, "When did he first drink tea?")
    assert first["text"] == "Got it." and "cup of tee" not in model.calls()[0].text
    assert "cup of tee (a China drink) of which I never had drank before" in second["text"]
    record_property("largest_request", largest := max(call.tokens for call in model.calls()))
    assert largest <= 8000


def test_commands_work_while_serve_runs(command, model, tmp_path):
    model.main, model.errand = (
        using("ask_helper", task="dreams"),
        using("search_books", query="what dreams mean"),
    )
    with Telegram() as telegram:
        serve = command.spawn(
            "serve",
            TELEGRAM_BOT_TOKEN=telegram.token,
            ZAPISKI_TELEGRAM_API_URL=telegram.url,
            ZAPISKI_TELEGRAM_USERS="42",
        )
        try:
            telegram.write(42, "/search anything")  # once this is answered, serve holds the index
            telegram.wait_for(1, timeout=400)
            (tmp_path / "books/Sleep.txt").write_text("CHAPTER IV\n\nEvery dream is a wish in disguise.\n")
            assert command.run("books", "sync").stdout == "Sleep (Sleep.txt)\n"
            assert (
                "[Sleep, CHAPTER IV]\nCHAPTER IV\n\nEvery dream"
                in command.run("ask", "Что значат сны?").stdout
            )
            telegram.write(42, "А подробнее?")
            notification, answer = sorted((sent["text"] for sent in telegram.wait_for(3)[1:]), key=len)
            assert notification.endswith("• Sleep") and "Every dream is a wish" in answer
            assert "Что значат сны?" in model.last.text
            serve.send_signal(signal.SIGTERM)
            assert serve.wait(60) == 0 and "Traceback" not in serve.stderr.read()
        finally:
            serve.kill()
            serve.communicate()
    assert not telegram.refused
    assert command.lines("books", "search", "--book", "sleep", "сны")[0]["place"] == "CHAPTER IV"


def test_a_question_about_dreams_finds_its_passage_in_a_real_book(command, model, shared_data, tmp_path):
    shutil.copy(shared_data / "books/carroll_alice_text.pdf", tmp_path / "books")
    model.main, model.errand = (
        using("ask_helper", task="dreams"),
        using("search_books", query="a curious dream"),
    )
    answer = command.run("ask", "Who had a curious dream?").stdout
    assert re.search(r"\[Alice[^\]]*XII[^\]]*p\. \d+\]\n[^\[]*curious dream", answer)


def test_another_process_takes_over_the_index_after_a_kill(command, model):
    command.run("ask", "My bicycle is green")
    holder, other = (
        subprocess.Popen([command.program, "recall", "--json"], stdin=-1, stdout=-1, **command.options({}))
        for _ in range(2)
    )
    for process in (holder, other, other):
        process.stdin.write("What colour is my bicycle?\n")
        process.stdin.flush()
        assert "green" in process.stdout.readline()
        if process is other:
            holder.kill()
    for process in (holder, other):
        process.communicate()


def test_a_wrong_key_is_one_sentence_and_the_message_is_kept(command, model):
    done = command.run("ask", "My bicycle is green", status=1, ANTHROPIC_API_KEY="sk-ant-wrong")
    assert (done.stdout, done.stderr) == ("", "Anthropic did not accept the key: check ANTHROPIC_API_KEY.\n")
    model.main = lambda call: (
        Fail(400, message="No.") if words_of(call) == "Refuse" else f"\x1b[2J{words_of(call)}"
    )
    answers = command.lines("chat", stdin='"/retry"\nnot json\n"Refuse"\n')
    assert [answer["failed"] for answer in answers] == [False, True, True] and "green" in answers[0]["text"]
    assert command.run("ask", "-", stdin="Two\nlines").stdout == "[2JTwo\nlines\n"
    assert "ZAPISKI_JOURNAL?" in command.run("ask", "hi", status=2, ZAPISKI_JORNAL="x").stderr


def test_the_first_run_asks_for_a_key_and_keeps_it_private(command, model, api, tmp_path):
    model.main = "**Hello** List<int>"
    keyboard, terminal = pty.openpty()
    options = command.options({"ANTHROPIC_API_KEY": "", "TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1"})
    process = subprocess.Popen(
        [command.program], stdin=terminal, stdout=terminal, stderr=terminal, start_new_session=True, **options
    )
    screen = b""

    def after(text, keys):
        nonlocal screen
        start, deadline = len(screen), time.monotonic() + 400
        while not re.search(text.encode(), screen[start:], re.DOTALL):
            assert time.monotonic() < deadline and process.poll() is None, screen.decode()
            if select.select([keyboard], [], [], 0.1)[0]:
                screen += os.read(keyboard, 65536)
        os.write(keyboard, keys.encode())

    try:
        after("without one: ", f"{api.key}\n")
        after("›", "hi\r")
        after("List<int>.*›", "\x04")
        assert process.wait(120) == 0
    finally:
        process.kill()
        os.close(keyboard)
        os.close(terminal)
    home = tmp_path / "home"
    assert api.key.encode() not in screen and (home / ".env").read_text() == f"ANTHROPIC_API_KEY={api.key}\n"
    assert [stat.S_IMODE(path.stat().st_mode) for path in (home, home / ".env", home / "zapiski.db")] == [
        0o700,
        0o600,
        0o600,
    ]


def test_help_loads_no_heavy_library():
    heavy = {"sqlalchemy", "numpy", "pydantic", "anthropic", "rich"}
    code = f"import sys, assistant.cli.main; print(*{heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""


def test_a_command_that_needs_no_model_loads_none_of_the_slow_libraries(environment, tmp_path):
    slow = """aiogram aiohttp alembic anthropic chardet duckdb httpx httpx2 ijson jinja2 llama_index lxml
        matplotlib mcp numpy onnxruntime openai PIL prompt_toolkit python_calamine rich scipy starlette"""
    (tmp_path / ".env").write_text("# Настройки\nZAPISKI_LANGUAGE=en\n", encoding="utf-8")
    command = [sys.executable, "-X", "importtime", "-m", "assistant", "ask", "/help"]
    for _ in ("makes the database", "finds it made"):
        run = subprocess.run(command, env=environment, cwd=tmp_path, capture_output=True, text=True)
    loaded = {line.rpartition("|")[2].strip().partition(".")[0] for line in run.stderr.splitlines()}
    assert "/journal" in run.stdout and "sqlalchemy" in loaded
    assert loaded & set(slow.split()) == set()


def test_a_message_loads_only_part_of_the_anthropic_sdk():
    code = """if True:
        import sys
        from assistant.cli.process import tune_process
        tune_process()
        from core.providers.anthropic import anthropic
        anthropic.AsyncAnthropic(api_key="none").messages
        print("anthropic.resources.beta" in sys.modules, anthropic.APIStatusError.__name__)
        print(anthropic.MessageStream.__name__)  # one that comes by `import *`
    """
    said = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert said.split() == ["False", "APIStatusError", "MessageStream"]


async def test_the_python_interface(environment, model, monkeypatch):
    from assistant import Assistant, Problem, settings

    loaded = settings.load(environment)
    monkeypatch.setattr(settings, "load", lambda: loaded)
    async with Assistant() as assistant:
        assert await assistant.ask("Hello") == "OK"
        with pytest.raises(Problem, match="no /nonsense"):
            await assistant.ask("/nonsense")
