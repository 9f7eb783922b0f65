"""Whether /every shows each entry of a long diary to the helper, and what a repeat and a new entry cost.

python -m benchmarks.every DATA
"""

import argparse
import json
import os
import re
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path
from typing import Any

from benchmarks.journal import RATIO
from tests.standins import Anthropic

# The stand-in helper picks the entries that have the word. It is a common one, so that the hits do not fit.
DIARIES = {"pepys_1660_1661.csv": "wife", "lamzdorf_1886_1890_ru.csv": "министр"}
MOST_MAIN_TOKENS = 6000
_ENTRY = re.compile(r"^\[#(\d+) \w+ ([\d-]+)\]\n(.*?)(?=\n\n\[#|\n</material>)", re.MULTILINE | re.DOTALL)


def measure(diary: Path, word: str, home: Path, api: Any) -> None:
    shown: dict[str, str] = {}

    def respond(call: Any) -> str:
        if not (entries := _ENTRY.findall(call.last_user)):
            return "word " * 300 if "ask_helper" in call.tools else '{"facts": []}'
        for _, day, text in entries:
            shown[day] = shown.get(day, "") + text
        found = {n: re.search(rf"(\S+ ){{0,4}}\b{word}\b( \S+){{0,4}}", text) for n, _, text in entries}
        return json.dumps({number: match[0] for number, match in found.items() if match})

    def run(*arguments: str) -> str:
        environment = {name: os.environ[name] for name in ("PATH", "HOME")} | {
            "ZAPISKI_HOME": str(home),
            "ZAPISKI_JOURNAL": str(diary),
            "ANTHROPIC_API_KEY": api.key,
            "ANTHROPIC_BASE_URL": api.url,
        }
        command = [sys.executable, "-m", "assistant", *arguments]
        done = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
        return done.stdout + done.stderr

    def calls(purpose: str) -> list[tuple[int, float]]:
        with closing(sqlite3.connect(home / "zapiski.db")) as database:
            query = "SELECT input + cache_read + cache_write, cost FROM calls WHERE purpose = ?"
            return database.execute(query, [purpose]).fetchall()

    api.respond = respond
    listed = run("journal", "entries", "--json").splitlines()
    entries = [json.loads(line) for line in listed if line.startswith("{")]
    question = f"/every --yes everything about {word}"
    counted = re.search(r"(?:Matching entries|Подходящих записей): (\d+)", run("ask", question))
    first = calls("journal")
    whole = sum(_bare(entry["text"]) in _bare(shown.get(entry["date"][:10], "")) for entry in entries)
    expected = sum(bool(re.search(rf"\b{word}\b", entry["text"])) for entry in entries)
    run("ask", "/new")
    run("ask", question)
    again = len(calls("journal")) - len(first)
    for text in ("/new", "/note One more day.", question):
        run("ask", text)
    added = len(calls("journal")) - len(first) - again
    largest = max(size for size, _ in calls("chat"))
    print(
        f"| {diary.name} | {whole} of {len(entries)} | {counted and counted[1]} of {expected} | {len(first)} "
        f"| {sum(cost for _, cost in first):.2f} | {largest:,} | {again} | {added} |",
        flush=True,
    )
    assert whole == len(entries) and largest < MOST_MAIN_TOKENS and (again, added) == (0, 1)


def _bare(text: str) -> str:
    return "".join(text.split())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    folder = parser.parse_args().data.resolve() / "journals"
    print("| Diary | Shown whole | Counted | Helper calls | $ | Largest main request | Again | New entry |")
    with tempfile.TemporaryDirectory() as scratch, Anthropic() as api:
        api.token_ratio = RATIO
        for name, word in DIARIES.items():
            measure(folder / name, word, Path(scratch, name), api)


if __name__ == "__main__":
    main()
