import asyncio
import json
import os
import sys
from contextlib import aclosing

import pytest

from core.errors import Problem
from tests.tools.library.builders import write_pdf
from tools import sandbox
from tools.library.formats import limits, read_book
from tools.library.formats.isolated import parser, read_isolated


@pytest.fixture
def with_parser(tmp_path, monkeypatch):
    """A book whose parser, in the real child process, does what the code says."""

    def prepare(code):
        script = (
            "import os, subprocess, time\n"
            "from tools import sandbox\n"
            "from tools.library.formats import pdf\n"
            f"def read(path, progress): {code}\n"
            "pdf.read = read\n"
            "sandbox.main()"
        )
        monkeypatch.setattr(sandbox, "CHILD", (sys.executable, "-c", script))
        return write_pdf(tmp_path / "odd.pdf", ["Text."])

    return prepare


async def problem_with(path):
    with pytest.raises(Problem) as caught:
        await read_isolated(path)
    return caught.value


async def test_gives_what_read_book_gives(tmp_path):
    path = tmp_path / "-Сны и явь.txt"
    path.write_text("Глава 1\n\n" + "Сон в руку. " * 10_000, encoding="cp1251")
    assert await read_isolated(path) == read_book(path)


async def test_a_problem_keeps_its_values(tmp_path):
    assert "No such file" in str(await problem_with(tmp_path / "gone.txt"))


async def test_a_crash_names_the_file(with_parser):
    problem = await problem_with(with_parser("print('noise'); os.abort()"))
    assert problem.key == "book_parser_crashed" and "odd.pdf" in problem.say("ru")


async def test_a_hang_names_the_file(with_parser, monkeypatch):
    monkeypatch.setattr(limits, "SECONDS", 0.3)
    problem = await problem_with(with_parser("time.sleep(60)"))
    assert problem.key == "book_parser_hung" and "odd.pdf" in problem.say("en")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the limit")
async def test_memory_is_limited(with_parser):
    problem = await problem_with(with_parser(f"bytes({(limits.MEMORY_MB + 1) * limits.MB})"))
    assert problem.key == "book_too_much_memory"


async def test_secrets_stay_behind(with_parser, monkeypatch, tmp_path):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "made-up")
    await problem_with(
        with_parser("import json; path.with_name('seen').write_text(json.dumps([*os.environ]))")
    )
    seen = json.loads((tmp_path / "seen").read_text())
    assert "PATH" in seen and "ANTHROPIC_API_KEY" not in seen


async def test_cancelling_ends_the_parser_and_what_it_started(with_parser, tmp_path):
    os.mkfifo(tmp_path / "held")
    held = os.open(tmp_path / "held", os.O_RDONLY | os.O_NONBLOCK)
    path = with_parser(
        "pipe = open(path.with_name('held'), 'w'); subprocess.Popen(['sleep', '60'], stdout=pipe);"
        "progress(0, 1); time.sleep(60)"
    )
    reading = asyncio.create_task(read_isolated(path, lambda *_: reading.cancel()))
    with pytest.raises(asyncio.CancelledError):
        await reading
    # The pipe reaches its end only when both processes have gone.
    ended = asyncio.Event()
    asyncio.get_running_loop().add_reader(held, ended.set)
    await asyncio.wait_for(ended.wait(), 10)
    asyncio.get_running_loop().remove_reader(held)
    assert os.read(held, 1) == b""
    os.close(held)


async def test_a_parser_that_is_told_to_stop_is_no_fault_of_the_file(with_parser):
    assert (await problem_with(with_parser("os.kill(os.getpid(), 15)"))).key == "book_interrupted"


async def test_books_in_a_row_share_a_process_until_one_fails_or_it_is_old(with_parser, monkeypatch):
    good = with_parser(
        "from tools.library.document import Document, Section;"
        "path.stem == 'bad' and os.abort(); return Document('', '', [Section(str(os.getpid()), '', 1)])"
    )
    bad = write_pdf(good.with_name("bad.pdf"), ["Text."])
    async with aclosing(parser()) as child:

        async def process():
            return int((await read_isolated(good, None, child)).sections[0].text)

        monkeypatch.setattr(sandbox, "_REUSE_SECONDS", 600)
        first = await process()
        assert await process() == first
        with pytest.raises(Problem, match=r"bad\.pdf"):
            await read_isolated(bad, None, child)
        monkeypatch.setattr(sandbox, "_REUSE_SECONDS", 0)
        used = {first, await process(), await process()}
    assert len(used) == 3
    for pid in used:
        with pytest.raises(ProcessLookupError):
            os.kill(pid, 0)
