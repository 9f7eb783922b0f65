"""Patterns find what is there, say it in the user's units, and see nothing in drift, weekdays or chance."""

from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pytest

from benchmarks.patterns import KINDS, rates, write_csv
from tools import charts
from tools.journal.entries import Entry
from tools.journal.pattern_report import remark, sentence
from tools.journal.patterns import find_patterns

DAYS = 120
NOISE = np.random.default_rng(1).normal(size=(4, DAYS))
SLEEP = np.round(7 + 1.2 * NOISE[0], 1)
MOOD = np.round(6 + 1.5 * np.roll(NOISE[0], 1) + NOISE[1]).clip(1, 10)  # follows the night before


def entries(**fields):
    return [
        Entry(
            date(2026, 1, 5) + timedelta(n), "", None, {k: str(v[n]) for k, v in fields.items() if v[n] != ""}
        )
        for n in range(DAYS)
    ]


def found(journal):
    return [(p.factor.name, p.outcome.name, p.lag) for p in find_patterns(journal).found]


def slept():
    return entries(mood=MOOD, sleep=[f"{hours}h" for hours in SLEEP])


def test_seeded_journals_with_drift_weekdays_and_carry_over():
    alarms, same_day, next_day, _ = rates(KINDS["Any drift"], 40)
    assert alarms <= 0.05 and min(same_day, next_day) >= 0.9


def test_the_figures_are_those_of_the_days_that_it_names():
    journal = slept()
    del journal[50]
    [pattern] = find_patterns(journal).found
    assert (pattern.factor.name, pattern.outcome.name, pattern.lag) == ("sleep", "mood", 1)
    compared = [n for n in range(1, DAYS) if n not in (50, 51)]
    short = [n for n in compared if SLEEP[n - 1] < pattern.under]
    assert pattern.marked.days == [journal[0].day + timedelta(n) for n in short]
    low, usual = MOOD[short].mean(), MOOD[[n for n in compared if n not in short]].mean()
    assert sentence(pattern, "en").startswith(
        f"After days with sleep under {pattern.under:g} h, mood averaged {low:.1f} against {usual:.1f}; "
        f"{len(short)} such days of {len(compared)}"
    )
    assert f" ч»: mood в среднем {low:.1f} против".replace(".", ",") in sentence(pattern, "ru")


def test_a_same_day_pair_comes_once_and_the_strongest_first():
    tags = np.where(NOISE[2] > 0.5, "run", "")
    energy = 5 - 1.2 * (tags == "run") + NOISE[3]
    journal = entries(tags=tags, energy=energy.round(1), mood=(SLEEP + NOISE[1] / 2).round(), sleep=SLEEP)
    assert found(journal) == [("sleep", "mood", 0), ("#run", "energy", 0)]
    assert find_patterns(journal).found[1].effect < 0


def test_a_yes_no_outcome_is_said_as_a_share():
    wine = NOISE[0] > 0.3
    journal = entries(wine=wine, headache=np.roll(wine, 1) & (NOISE[1] > -1))
    [pattern] = find_patterns(journal).found
    assert sentence(pattern, "en").startswith("After days with wine, headache came ")
    assert "% of the time against 0%" in sentence(pattern, "en")


@pytest.mark.parametrize(
    "fields",
    [
        {"mood": [f"m{m // 4:.0f}x" for m in MOOD], "mood_score": MOOD},
        {"mood": MOOD, "≈mood": MOOD + NOISE[2].round()},
        {"sleep": SLEEP, "minutes in bed": SLEEP * 60},
        {"sky": np.array(["rain", "sun", "fog"])[(MOOD % 3).astype(int)]},
        {"mood": MOOD, "pills": [2] * DAYS, "count": range(DAYS), "week": np.arange(DAYS) % 7},
        {"a": np.arange(DAYS) / 10 + NOISE[0], "b": np.arange(DAYS) / 10 + NOISE[1]},
        {"a": 5 * (np.arange(DAYS) % 7 > 4) + NOISE[0], "b": 5 * (np.arange(DAYS) % 7 > 4) + NOISE[1]},
        {"a": NOISE[0] + 99 * (np.arange(DAYS) == 9), "b": NOISE[1] + 99 * (np.arange(DAYS) == 9)},
        {"a": np.isin(range(DAYS), [3, 30, 61, 80, 99]), "b": np.isin(range(DAYS), [3, 30, 61, 72, 110])},
    ],
    ids=["score", "estimate", "units", "choices", "constant", "trend", "weekend", "outlier", "rare"],
)
@pytest.mark.filterwarnings("error")
def test_nothing_is_seen(fields):
    assert found(entries(**fields)) == []


def test_a_mistyped_year_changes_nothing():
    journal = slept()
    assert found([replace(journal[0], day=date(26, 1, 5)), *journal[1:]]) == [("sleep", "mood", 1)]


def test_too_little_is_not_called_nothing():
    assert remark(find_patterns(slept()[:20]), "en").startswith("Too few days")
    assert remark(find_patterns(entries(mood=MOOD)), "en").startswith("There is too little to compare")
    assert remark(find_patterns(entries(a=NOISE[0], b=NOISE[1])), "en").startswith("Nothing holds up")


def test_estimates_are_marked():
    patterns = find_patterns(entries(**{"≈mood": MOOD, "sleep": SLEEP}))
    assert "≈mood averaged" in sentence(patterns.found[0], "en")
    assert "≈ marks a model's estimate" in remark(patterns, "en")


async def test_the_command_needs_no_model_and_draws_unless_private(start, model, tmp_path):
    write_csv(slept(), tmp_path / "journal.csv")
    bot = start(ZAPISKI_JOURNAL=str(tmp_path / "journal.csv"))
    reply = await bot.say("/patterns")
    assert "1. After days with sleep under" in str(reply) and "not what causes what" in str(reply)
    assert "mood, the next day" in charts.labels_in(Path(reply.files[0].path))
    assert "there are entries on 27," in str(await bot.say("/patterns 2026-01"))
    await bot.say("/private")
    reply = await bot.say("/patterns")
    assert "1. After days" in str(reply) and not reply.files
    assert not model.calls("main")


def test_json_lines(command, tmp_path):
    write_csv(slept(), path := tmp_path / "journal.csv")
    [line] = command.lines("journal", "patterns", "--to", "2026-04-14", ZAPISKI_JOURNAL=str(path))
    assert 0.6 < line.pop("effect") < 1
    assert line == {"outcome": "mood", "factor": "sleep", "lag": 1, "days": 99}
