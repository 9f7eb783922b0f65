"""Whatever is remembered of a large journal, a reading gives what a plain one gives."""

import json
import os
import random
from datetime import date, timedelta
from zoneinfo import ZoneInfo

import pytest

from core.errors import Problem
from core.periods import ALL_TIME, Period
from core.periods.period import union
from tests.tools.journal.keeping import MOSCOW, days_and_texts, folder_of, saved, zipped
from tools.journal import files, outline
from tools.journal.entries import JournalCount
from tools.journal.formats import deciding_rows, detection, large_dayone, large_table, note_files, table
from tools.journal.options import JournalOptions
from tools.journal.sources import open_source
from tools.readers import large_text, rows

START = date(2026, 1, 1)
FIVE_DAYS = Period(date(2026, 2, 1), date(2026, 2, 5))
TEXTS = [
    "Гулял у реки долго",
    "Slept well, at last",
    '"Да, он сказал ""нет"""',
    '"Две\nстроки, вот"',
    "Ёлка; снег",
]


@pytest.fixture(autouse=True)
def small_sizes(monkeypatch):
    """So that a few dozen rows cross every boundary."""
    monkeypatch.setattr(files, "SETTLED_SECONDS", 0)
    monkeypatch.setattr(detection, "LARGE_BYTES", 0)
    monkeypatch.setattr(large_text, "BLOCK_BYTES", 128)
    monkeypatch.setattr(rows, "LONGEST_STREAMED_ROW", 300)
    monkeypatch.setattr(large_dayone, "BATCH_BYTES", 200)
    monkeypatch.setattr(large_table, "LONGEST_RUN", 3)
    monkeypatch.setattr(deciding_rows, "MOST_VALUES", 4)
    monkeypatch.setattr(note_files, "MOST_HELD_BYTES", 300)
    for module in (table, large_table, deciding_rows):
        monkeypatch.setattr(module, "SAMPLE_ROWS", 4)
    for module in (table, large_table):
        monkeypatch.setattr(module, "HEADER_SEARCH_ROWS", 4)


@pytest.fixture
def remembering(tmp_path):
    def source(path, zone=MOSCOW, **options):
        return open_source(str(path), JournalOptions(**options), zone, tmp_path / "outlines" / "1")

    return source


@pytest.fixture
def agree(remembering, monkeypatch):
    def check(path, period, **options):
        with monkeypatch.context() as plain:
            plain.setattr(detection, "LARGE_BYTES", 10**9)
            expected = outcome(open_source(str(path), JournalOptions(**options), MOSCOW), period)
        assert outcome(remembering(path, **options), period) == expected

    return check


def outcome(source, period):
    try:
        result = source.read(period)
    except Problem as problem:
        return str(problem)
    return result.entries, result.latest, list(map(str, result.warnings))


def rewrite(path, data):
    """Faster than any person, so the file system's clock may not have moved."""
    before = path.stat().st_mtime_ns if path.exists() else 0
    saved(path.parent, data, path.name)
    os.utime(path, ns=(before + 10**9, before + 10**9))


def some_period(chance):
    first = START + timedelta(chance.randrange(80))
    days = Period(first, first + timedelta(4))
    return chance.choice([days, days, union([days, FIVE_DAYS]), ALL_TIME])


def written(chance, style):
    day = START + timedelta(chance.randrange(80))
    if chance.random() < 0.06:
        return chance.choice(["", "вчера", "31.02.2026"])
    if "/" in style and chance.random() < 0.9:  # few dates prove the order
        day = day.replace(day=day.day % 12 + 1)
    return day.strftime(style)


def table_lines(chance, count):
    style = chance.choice(["%Y-%m-%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%Y-%m-%dT22:30:00Z", "%d %B"])
    separator, spare = chance.choice(",;\t"), chance.random() < 0.2
    cells = {
        "km": lambda: chance.choice([""] * 12 + ["1.234", "1.234", "2.5"]),
        "status": lambda: chance.choice(["ok"] * 30 + ["deleted"]),
        "deleted_at": lambda: chance.choice([""] * 9 + [f"2026-04-{chance.randint(10, 28)}"]),
        "user_id": lambda: chance.choice("7" * 60 + "8"),
        "uid": lambda: str(chance.randrange(5000)),
        "time": lambda: chance.choice([""] * 30 + ["08:15"]),
    }
    cells = {name: cell for name, cell in cells.items() if chance.random() < 0.25}
    cells |= {"year": lambda: "2026"} if style == "%d %B" else {}
    cells = {"date": lambda: written(chance, style), **cells, "text": lambda: chance.choice(TEXTS)}
    header = separator.join(cells)
    lines = chance.choice([[header], [header], ["Мой дневник", "", header], [f"sep={separator}", header], []])
    for _ in range(count):
        row = separator.join(cell() for cell in cells.values()) + separator * (
            spare and chance.random() < 0.99
        )
        lines += chance.choice([[row]] * 20 + [[row] * 5, [""], [header], [row.partition(separator)[0]]])
    return lines


@pytest.mark.parametrize("seed", range(24))
def test_a_table_that_grows_and_is_edited_reads_as_if_nothing_were_remembered(seed, tmp_path, agree):
    chance = random.Random(seed)
    lines = table_lines(chance, 110)
    encoding = chance.choice(["utf-8", "utf-8-sig", "utf-16", "cp1251"])
    ending = chance.choice(["\n", "\r\n", "\r", "\r\r\n"])
    options = chance.choice([{}, {}, {"user": "7"}, {"user": "*"}, {"date_order": "mdy"}])
    is_zipped, path, length = chance.random() < 0.2, tmp_path / "journal.csv", 70
    for _ in range(4):
        data = ("\n".join(lines[:length]) + chance.choice(["", "\n", "\n\x1a"])).replace("\n", ending)
        data = data.encode(encoding)
        rewrite(path, zipped({"diary.csv": data}) if is_zipped else data)
        for _ in range(2):
            agree(path, some_period(chance), **options)
        if chance.random() < 0.25:
            lines[5], lines[40] = lines[40], lines[5]
        else:
            length += 15


def some_note(chance):
    style = chance.choice(["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y"])
    day = START + timedelta(chance.randrange(80))
    headed = "".join(f"## {written(chance, style)}\nЗапись {n}\n\n" for n in range(3))
    exported = {"date_journal": chance.choice([f"{day}T10:00:00Z", "never"]), "text": "Из приложения"}
    return chance.choice(
        [
            (f"{day}.md", "Сон: 7\nОбычный день"),
            (f"{day} Поездка.md", "Ехали долго"),
            (f"Мысль {chance.randrange(9)}.md", f"---\ndate: {written(chance, style)}\n---\nМысль"),
            (
                f"Месяц {chance.randrange(9)}.md",
                chance.choice(["", "Сначала без даты. Вот так.\n\n"]) + headed,
            ),
            (f"Рецепт {chance.randrange(9)}.md", "Мука и вода"),
            (f"{chance.randrange(9)}.json", chance.choice([exported, exported, '{"cut": '])),
        ]
    )


@pytest.mark.parametrize("seed", range(6))
def test_a_vault_that_is_edited_reads_as_if_nothing_were_remembered(seed, tmp_path, agree):
    chance = random.Random(seed)
    vault = folder_of(tmp_path / "vault", dict(some_note(chance) for _ in range(25)))
    for _ in range(4):
        for _ in range(2):
            agree(vault, some_period(chance))
        chance.choice(sorted(vault.iterdir())).unlink()
        for name, contents in (some_note(chance) for _ in range(3)):
            rewrite(vault / name, contents)


def day_one(chance, count):
    entries = [
        {
            "uuid": str(n),
            "creationDate": written(chance, "%Y-%m-%dT22:30:00Z"),
            "text": chance.choice(TEXTS) + "}, {",
        }
        for n in range(count)
    ]
    document = {"metadata": {"version": "1.0"}, "entries": entries}
    return json.dumps(document, indent=chance.choice([None, 2]), ensure_ascii=chance.random() < 0.5)


@pytest.mark.parametrize("seed", range(4))
def test_a_day_one_export_reads_in_batches_as_it_does_whole(seed, tmp_path, agree):
    chance, path = random.Random(seed), tmp_path / "export"
    for cut in (None, None, -200):
        text = day_one(chance, 100)[:cut]
        rewrite(path, zipped({"Journal.json": text, "Work.json": day_one(chance, 9)}) if seed % 2 else text)
        for _ in range(3):
            agree(path, some_period(chance))


def test_a_second_question_parses_few_of_an_exports_entries(tmp_path, remembering, monkeypatch):
    source = remembering(saved(tmp_path, day_one(random.Random(1), 400)))
    expected, parsed, real = source.read(FIVE_DAYS), [], large_dayone.parse_json
    monkeypatch.setattr(large_dayone, "parse_json", lambda text: parsed.extend(real(text)) or real(text))
    assert source.read(FIVE_DAYS).entries == expected.entries
    assert 0 < len(parsed) < 100


def diary(days=400):
    return "date,text\n" + "".join(f"{START + timedelta(n)},Тайна номер {n}\n" for n in range(days))


@pytest.fixture
def rows_split(monkeypatch):
    seen = []

    def counting(*arguments):
        for row in rows.stream_rows(*arguments):
            seen.append(row)
            yield row

    monkeypatch.setattr(large_table, "stream_rows", counting)
    return seen


def test_a_second_question_and_an_appended_entry_split_few_rows(tmp_path, remembering, rows_split):
    path = saved(tmp_path, diary(2000), "diary.csv")
    remembering(path).read(FIVE_DAYS)
    assert len(rows_split) > 2000
    rows_split.clear()
    assert len(remembering(path).read(FIVE_DAYS).entries) == 5
    assert len(rows_split) < 20
    rewrite(path, diary(2000) + "2026-02-03,Дописано\n")
    assert ("2026-02-03", "Дописано") in days_and_texts(remembering(path).read(FIVE_DAYS))
    assert len(rows_split) < 300


def test_a_quote_left_open_is_closed_by_what_is_appended(tmp_path, agree):
    path = saved(tmp_path, text := diary() + '2026-02-02,"Начало\n2026-02-03,середина\n', "diary.csv")
    agree(path, FIVE_DAYS)
    rewrite(path, text + 'конец"\n')
    agree(path, FIVE_DAYS)


def test_only_the_notes_of_the_period_and_the_edited_one_are_opened(tmp_path, remembering, monkeypatch):
    notes = {f"Тайна {n}.md": f"---\ndate: {START + timedelta(n)}\n---\nТайна" for n in range(60)}
    vault = folder_of(tmp_path / "vault", notes)
    remembering(vault).read(FIVE_DAYS)
    rewrite(vault / "Тайна 0.md", "---\ndate: 2026-02-01\n---\nПеренесено")
    opened, real = [], files.OnDisk.open
    monkeypatch.setattr(files.OnDisk, "open", lambda self: opened.append(self) or real(self))
    assert len(remembering(vault).read(FIVE_DAYS).entries) == len(opened) == 6
    kept = (tmp_path / "outlines" / "1").read_text()
    assert kept.isascii() and "\\u" not in kept


def test_a_file_that_is_too_new_for_its_times_to_tell_is_checked(tmp_path, remembering, monkeypatch):
    monkeypatch.setattr(files, "SETTLED_SECONDS", 60)
    path = saved(tmp_path, diary(), "diary.csv")
    remembering(path).read(FIVE_DAYS)
    status, real = path.stat(), os.stat
    path.write_text(diary().replace("2026-01-01", "2026-02-01"))
    monkeypatch.setattr(os, "stat", lambda name, **more: status if name == path else real(name, **more))
    assert len(remembering(path).read(FIVE_DAYS).entries) == 6


def test_other_settings_another_zone_and_other_readers_are_noticed(
    tmp_path, remembering, rows_split, monkeypatch
):
    path = saved(tmp_path, diary() + "2026-01-31T22:30:00Z,Ночью\n03/02/2026,Когда-то\n", "diary.csv")

    def texts(**settings):
        return {entry.text for entry in remembering(path, **settings).read(FIVE_DAYS).entries}

    assert not texts(zone=ZoneInfo("UTC"), date_order="mdy") & {"Ночью", "Когда-то"}
    assert texts(date_order="mdy") & {"Ночью", "Когда-то"} == {"Ночью"}
    assert texts(date_order="dmy") >= {"Ночью", "Когда-то"}
    rows_split.clear()
    monkeypatch.setattr(outline, "_readers", lambda: b"a later release")
    texts(date_order="dmy")
    assert len(rows_split) > 400


@pytest.mark.parametrize(
    "damage", [lambda data: data[:-9], lambda data: data.replace(b"1", b"2"), lambda _: b""]
)
def test_a_damaged_outline_is_made_again(damage, tmp_path, remembering):
    source, kept = remembering(saved(tmp_path, diary(), "diary.csv")), tmp_path / "outlines" / "1"
    expected, whole = source.read(FIVE_DAYS), kept.read_bytes()
    assert whole.isascii() and b"\\u" not in whole
    kept.write_bytes(damage(whole))
    assert source.read(FIVE_DAYS) == expected
    assert kept.read_bytes() == whole


def test_an_outline_that_cannot_be_saved_costs_nothing_but_time(tmp_path, remembering):
    (tmp_path / "outlines").touch()
    assert len(remembering(saved(tmp_path, diary(), "diary.csv")).read(FIVE_DAYS).entries) == 5


def test_the_entries_of_a_zipped_table_are_counted_without_splitting_them_again(
    tmp_path, remembering, rows_split
):
    source = remembering(
        saved(tmp_path, zipped({"diary.csv": diary() + "2026-01-01,Ещё\nкогда-то,Без даты\n"}))
    )
    expected = JournalCount.of(source.read(ALL_TIME))
    rows_split.clear()
    count = source.count()
    assert (count.days, count.days.total()) == (expected.days, 401)
    assert list(map(str, count.warnings)) == list(map(str, expected.warnings)) != []
    assert len(rows_split) < 20


def test_a_table_is_counted_likewise_beside_a_readme(tmp_path, remembering, rows_split):
    source = remembering(saved(tmp_path, zipped({"diary.csv": diary(), "README.txt": "Your export."})))
    source.read(FIVE_DAYS)
    rows_split.clear()
    assert source.count().days.total() == 400
    assert len(rows_split) < 20


def test_a_tables_encoding_is_told_from_more_than_its_first_odd_character(tmp_path, agree, monkeypatch):
    monkeypatch.setattr(large_text, "HEAD_BYTES", 1000)
    english = "date,text\n2026-01-01,It’s late\n" + "2026-01-02,Slept well and walked far\n" * 60
    russian = "2026-02-02,Гулял у реки долго и вернулся домой поздно\n" * 20
    agree(saved(tmp_path, (english + russian).encode("cp1251"), "diary.csv"), FIVE_DAYS)
