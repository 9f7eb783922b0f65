"""A five-day question on a 300 MB CSV and on vaults of 20,000 notes, beside the same on a small journal.

python -m benchmarks.large_journal DATA
"""

import argparse
import csv
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from datetime import date, timedelta
from itertools import cycle, islice
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from benchmarks.common import standins
from benchmarks.journal import RATIO, Run, ask, respond
from benchmarks.recall_data import diary
from core import clock
from tools.journal.files import MOST_MEGABYTES, SETTLED_SECONDS

NOTES, SMALL, REPEATS = 20_000, 30, 3
ROW_LENGTH, ROWS_A_DAY = 300, 50

Entries = Iterator[tuple[date, str]]


def entries(texts: list[str], today: date, a_day: int) -> Entries:
    """Newest first. The last month is the same in every journal."""
    for number, text in enumerate(cycle(texts)):
        back = number if number < SMALL else SMALL + (number - SMALL) // a_day
        yield today - timedelta(back), text


def write_csv(path: Path, rows: Entries, megabytes: float) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["date", "mood", "text"])
        for number, (day, text) in enumerate(rows):
            writer.writerow([f"{day:%d/%m/%Y}", day.day % 5 + 1, text[:ROW_LENGTH]])
            if not number % 1000 and file.tell() > megabytes * 2**20:
                return


def write_vault(folder: Path, notes: Entries, name: Callable[[date], str]) -> None:
    for day, text in notes:
        (path := folder / str(day.year) / f"{name(day)}.md").parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"---\ndate: {day}\nmood: {day.day % 5 + 1}\n---\n{text}\n")


def change(journal: Path, today: date) -> None:
    """Append a row, or edit one note."""
    with (journal if journal.is_file() else min(journal.rglob("*.md"))).open("a") as file:
        file.write(f'{today:%d/%m/%Y},3,"And so to bed."\r\n')


def measure(api: Any, small: Path, large: Path, today: date) -> None:
    def run(journal: Path) -> Run:
        return ask(api, journal.with_name(f"{journal.name}.home"), journal, 5, is_new_chat=False)

    time.sleep(SETTLED_SECONDS)
    _, first = run(small), run(large)
    pairs = [(run(small), run(large)) for _ in range(REPEATS)]
    assert all(one.main == other.main for one, other in pairs), "the main model was sent different entries"
    change(large, today)
    changed = run(large)
    base, again = (statistics.median(each.cpu_seconds for each in runs) for runs in zip(*pairs, strict=True))
    peak = max(each.megabytes for each in (first, changed, *(pair[1] for pair in pairs)))
    print(
        f"| {large.name} | {base:.1f} | {first.cpu_seconds:.1f} | {again:.1f} | {again / base:.2f} "
        f"| {changed.cpu_seconds:.1f} | {pairs[0][0].megabytes:.0f} | {peak:.0f} |",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    texts = diary(parser.parse_args().data, "en")
    today = clock.today(ZoneInfo("UTC"))
    print(
        "| Journal | Small, CPU s | First, s | Again, s | Ratio | After a change, s | Small, MB | Peak MB |"
    )
    with tempfile.TemporaryDirectory() as scratch, standins.Anthropic() as api:
        api.respond, api.token_ratio, folder = respond, RATIO, Path(scratch)
        write_csv(folder / "small.csv", islice(entries(texts, today, 1), SMALL), 1)
        write_csv(folder / "large.csv", entries(texts, today, ROWS_A_DAY), MOST_MEGABYTES - 1)
        measure(api, folder / "small.csv", folder / "large.csv", today)
        names: dict[str, Callable[[date], str]] = {"daily": str, "titled": lambda day: f"Note {day:%j}"}
        for kind, name in names.items():
            for size in (SMALL, NOTES):
                write_vault(folder / f"{kind}-{size}", islice(entries(texts, today, 1), size), name)
            measure(api, folder / f"{kind}-{SMALL}", folder / f"{kind}-{NOTES}", today)


if __name__ == "__main__":
    main()
