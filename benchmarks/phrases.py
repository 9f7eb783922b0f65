"""How often everyday times and periods are read right, refused, or silently wrong, with no model.

    python -m benchmarks.phrases [FILE] [--show]

Each line is JSON with a `phrase`, said at NOW. A reminder (`kind` "remind") has its first `times`, where a
bare day means any time that day, whether it is `endless`, and its `text`. A period has `ranges` of days.
`also` lists other fair readings. The phrases in data/ were written and labelled by a model.
"""

import argparse
import json
from collections import Counter
from datetime import date, datetime, timedelta
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from core.errors import Problem
from core.periods import Period
from core.periods.in_question import periods_in
from core.periods.period import union
from memory.search.terms import words
from tools.planner.idempotency import checked
from tools.planner.resolve import schedule_of
from tools.planner.split import split_phrase

ZONE = ZoneInfo("Europe/Moscow")
NOW = datetime(2026, 12, 16, 14, 20, tzinfo=ZONE)
LISTED = 6  # a longer series is labelled with this many of its times
JOINTS = {"to", "that", "me", "about", "please", "remind", "что", "чтобы", "мне", "напомни", "пожалуйста"}


def reminder(case: dict[str, Any]) -> tuple[bool, str]:
    phrase, text = split_phrase(case["phrase"])
    schedule = schedule_of(phrase, NOW, ZONE)
    moments = schedule.between(NOW, NOW + timedelta(36_500), ZONE, LISTED + 1)
    times = [f"{moment.astimezone(ZONE):%Y-%m-%dT%H:%M}" for moment in moments]
    endless = bool(schedule.repeat and not (schedule.repeat.until or schedule.repeat.moments))

    def agrees(wanted: list[str]) -> bool:
        has_all = len(times) >= len(wanted) if endless or len(wanted) >= LISTED else len(times) == len(wanted)
        return has_all and all(map(str.startswith, times, wanted))

    on_time = endless == case["endless"] and any(map(agrees, [case["times"], *case.get("also", [])]))
    same_text = set(words(checked(text))) ^ set(words(case["text"])) <= JOINTS
    return on_time and same_text, f"{times[:3]} {text!r}"


def period(case: dict[str, Any]) -> tuple[bool, str]:
    """Finding no period counts as wrong, since /journal then takes its default."""
    periods, _ = periods_in(case["phrase"], NOW.date())
    readings = [
        [Period(date.fromisoformat(first), date.fromisoformat(last)) for first, last in ranges]
        for ranges in (case["ranges"], *case.get("also", []))
    ]
    return so_far(periods) in map(so_far, readings), ", ".join(map(str, periods))


def so_far(periods: list[Period]) -> Period | None:
    """A journal has no days to come."""
    begun = [Period(each.first, min(each.last, NOW.date())) for each in periods if each.first <= NOW.date()]
    return union(begun) if begun else None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", nargs="?", type=Path, default=Path(__file__).parent / "data/phrases.jsonl")
    parser.add_argument("--show", action="store_true", help="print the phrases that are wrong or refused")
    arguments = parser.parse_args()
    counts: dict[str, Counter[str]] = {"remind": Counter(), "period": Counter()}
    for case in map(json.loads, arguments.file.read_text(encoding="utf-8").splitlines()):
        try:
            is_right, got = (reminder if case["kind"] == "remind" else period)(case)
            verdict = "right" if is_right else "wrong"
        except Problem as problem:
            verdict, got = "refused", problem.key
        counts[case["kind"]][verdict] += 1
        if arguments.show and verdict != "right":
            print(f"{verdict}: {case['phrase']} -> {got}")
    for kind, count in {**counts, "all": counts["remind"] + counts["period"]}.items():
        shares = (
            f"{count[v]} {v} ({count[v] / max(count.total(), 1):.1%})" for v in ("right", "refused", "wrong")
        )
        print(f"{kind}: {', '.join(shares)}")


if __name__ == "__main__":
    main()
