"""How often /patterns sees what is not there, how often it finds what is, and how long it takes.

python -m benchmarks.patterns [--journals 200] [--seed 0]
"""

import argparse
import csv
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import date, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np

from core.periods import ALL_TIME
from tools.journal.associations import Array
from tools.journal.entries import Entry
from tools.journal.options import JournalOptions
from tools.journal.patterns import find_patterns
from tools.journal.sources import open_source

FIRST_DAY = date(2025, 1, 6)
EFFECT = 0.7


@dataclass(frozen=True)
class Kind:
    """A kind of journal. Sizes are in standard deviations of a field's noise."""

    drift: str = "any"  # a shape in `drift`; "any" is linear, waves or walk for each field
    shown: str = "plain"  # scale (1 to 10), skewed, outliers, or rare (four of the fields are rare tags)
    against: str = "noise"  # what the effect is 0.7 of: the noise, the whole field, or a day's new noise
    yes_share: float = 0  # if not 0, the factor is yes/no, and the effect is the difference between the two
    carry: tuple[float, float] = (0.2, 0.9)
    missing: float = 0.1
    days: int = 180
    fields: int = 6


KINDS = {
    "Any drift": Kind(),
    "Linear drift": Kind("linear"),
    "Slow waves": Kind("waves"),
    "Random walk": Kind("walk"),
    "A 40-day wave in every field": Kind("cycle"),
    "A level shift of 1 to 3 in every field on one day": Kind("shift"),
    "A level shift of 4 in every field on one day": Kind("jump"),
    "Carry-over 0.2": Kind(carry=(0.2, 0.2)),
    "Carry-over 0.9": Kind(carry=(0.9, 0.9)),
    "Rounded to 1-10": Kind(shown="scale"),
    "Skewed": Kind(shown="skewed"),
    "Outliers": Kind(shown="outliers"),
    "Four fields are rare tags": Kind(shown="rare"),
    "Effect against the whole field": Kind(against="field"),
    "Effect against a day's new noise, carried over": Kind(against="day"),
    "Yes/no factor, half of the days": Kind(yes_share=0.5),
    "Yes/no factor, half of the days, against the whole field": Kind(yes_share=0.5, against="field"),
    "Yes/no factor, a fifth of the days": Kind(yes_share=0.2),
    "Half of the days missing": Kind(missing=0.5),
    "45 days": Kind(days=45),
}


def carried(news: Array, carry: float) -> Array:
    values = news.copy()
    for day in range(1, len(values)):
        values[day] += carry * values[day - 1]
    return values


def drift(kind: str, days: int, rng: np.random.Generator) -> Array:
    time = np.arange(days)
    size = rng.uniform(1, 3) * rng.choice([-1, 1])
    shapes: dict[str, Array] = {
        "linear": size * time / 180,
        "waves": size / 2 * np.sin(2 * np.pi * (time / rng.uniform(45, 180) + rng.random())),
        "walk": size / 15 * rng.normal(size=days).cumsum(),
        "cycle": 1.5 * np.sin(2 * np.pi * (time / 40 + rng.random())),
        "jump": 4.0 * (time > days * 0.4),
        "shift": size * (time > days * 0.4),
    }
    return shapes[rng.choice(["linear", "waves", "walk"]) if kind == "any" else kind]


def figures(kind: Kind, rng: np.random.Generator, lag: int | None) -> Array:
    """A row for each field. With a lag, the first raises the second that many days later."""
    days = kind.days
    carry = rng.uniform(*kind.carry, kind.fields)
    new = np.sqrt(1 - carry**2)
    noise = np.array([carried(rng.normal(size=days + 50), c)[50:] for c in carry]) * new[:, None]
    weekend = np.arange(days) % 7 >= 5
    weekly = [rng.normal(0, 0.8) * weekend + np.resize(rng.normal(0, 0.3, 7), days) for _ in carry]
    fields = noise + weekly + [drift(kind.drift, days, rng) for _ in carry]
    cause = (fields[0] - fields[0].mean()) / fields[0].std() if kind.against == "field" else noise[0]
    if kind.yes_share:
        cause = fields[0] = fields[0] > np.quantile(fields[0], 1 - kind.yes_share)
    if lag is not None:
        push = EFFECT * np.roll(cause, lag)
        sizes = {"noise": push, "field": push * fields[1].std(), "day": carried(push * new[1], carry[1])}
        fields[1] += sizes[kind.against]
    if kind.shown == "scale":
        fields = np.round(5.5 + 1.5 * fields).clip(1, 10)
    elif kind.shown == "skewed":
        fields = np.exp(0.7 * fields)
    elif kind.shown == "outliers":  # on the same days in every field, as an illness would be
        fields[:, rng.integers(days, size=2)] += 30
    elif kind.shown == "rare":
        fields[2:] = fields[2:] > np.quantile(fields[2:], 0.93, axis=1)[:, None]
    return np.asarray(fields)


def journal(kind: Kind, seed: int, lag: int | None) -> list[Entry]:
    rng = np.random.default_rng(seed)
    return [
        Entry(FIRST_DAY + timedelta(day), "", None, {f"f{n}": f"{v:.2f}" for n, v in enumerate(row)})
        for day, row in enumerate(figures(kind, rng, lag).T.tolist())
        if rng.random() >= kind.missing
    ]


def rates(kind: Kind, journals: int, seed: int = 0) -> tuple[float, float, float, float]:
    """The shares with a false alarm, the effect found the same day, the next day, and anything beside it."""
    alarms, hits, extras = 0, [0, 0], 0
    for number in range(seed, seed + journals):
        alarms += bool(find_patterns(journal(kind, 3 * number, None)).found)
        for lag in (0, 1):
            found = find_patterns(journal(kind, 3 * number + 1 + lag, lag)).found
            wanted = [("f0", "f1", lag), *([] if lag else [("f1", "f0", 0)])]
            hit = any((p.factor.name, p.outcome.name, p.lag) in wanted and p.effect > 0 for p in found)
            hits[lag] += hit
            extras += len(found) > hit
    return alarms / journals, hits[0] / journals, hits[1] / journals, extras / journals / 2


def best_time(work: Callable[[], object]) -> float:
    times = []
    for _ in range(5):
        began = time.process_time()
        work()
        times.append(time.process_time() - began)
    return min(times)


def write_csv(entries: list[Entry], path: Path) -> None:
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["date", "text", *entries[0].fields])
        writer.writerows([entry.day, "An ordinary day.", *entry.fields.values()] for entry in entries)


def speed() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / "journal.csv"
        write_csv(journal(replace(Kind(), days=3653, fields=20, missing=0), 0, 1), path)
        source = open_source(str(path), JournalOptions(), ZoneInfo("UTC"))
        reading = best_time(lambda: source.read(ALL_TIME))
        both = best_time(lambda: find_patterns(source.read(ALL_TIME).entries))
    print(f"Ten years of 20 fields: {reading:.2f} s to read, {both:.2f} s with patterns")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--journals", type=int, default=200, help="of each kind, for each figure")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    print("| Journals | False alarms | Found, same day | Found, next day | With an extra finding |")
    for name, kind in KINDS.items():
        shares = " | ".join(f"{share:.1%}" for share in rates(kind, options.journals, options.seed))
        print(f"| {name} | {shares} |", flush=True)
    speed()


if __name__ == "__main__":
    main()
