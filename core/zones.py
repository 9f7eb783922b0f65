"""Finds a time zone from what people say: a city, an IANA name, an offset, or what their clock shows."""

import difflib
import re
import tomllib
from datetime import datetime, timedelta
from functools import cache
from pathlib import Path
from zoneinfo import ZoneInfo, available_timezones

from core import clock
from core.unicode import normalize

_LEAD = re.compile(
    r"(?:(?:i'?m|i am|i live|it'?s|it is|now|in|я|живу|у меня|у нас|сейчас|во?|по|город|г\.?)\s+|г\.)*"
)
_TAIL = re.compile(r"(?<!\s)\s++(?:time|now|here|сейчас|время|времени)$")
_OFFSET = re.compile(r"(utc|gmt|msk|мск)?\s*([+-])\s*(\d{1,2})(?:[:.,]?(00|30|45)|[.,](5))?")
_TIME = re.compile(r"(\d{1,2})(?:[:. -](\d\d))?\s*(am|pm|a\.m|p\.m|утра|дня|вечера|ночи)?")
_CLOCK_ERROR = 10  # minutes: a clock is a little off, and a message a little late
_DAY = 24 * 60
_LATIN = dict(
    zip(
        "абвгдежзиклмнопрстуфхцчшщъыьэюя",
        "a,b,v,g,d,e,zh,z,i,k,l,m,n,o,p,r,s,t,u,f,kh,ts,ch,sh,shch,,i,,e,iu,ia".split(","),  # noqa: SIM905
        strict=True,
    )
)
# Offsets that are not whole hours have no zone of their own, so these represent them.
_UNEVEN = (
    "Asia/Tehran Asia/Kabul Asia/Kolkata Asia/Kathmandu Asia/Yangon Australia/Eucla Australia/Darwin "
    "Australia/Adelaide Australia/Lord_Howe Pacific/Chatham Pacific/Marquesas America/St_Johns"
)


def find(text: str, current: ZoneInfo, written_at: datetime | None = None) -> ZoneInfo | None:
    """An offset or a time that fits the current zone keeps it, with its daylight saving. This blocks.

    A time is what the user's clock showed at `written_at`."""
    text = re.sub("[−–—]", "-", " ".join(text.lower().replace("’", "'").split())).strip(".!\"'«»")
    if len(text) > 80:
        return None
    text = _TAIL.sub("", _LEAD.sub("", text, count=1))
    if match := _OFFSET.fullmatch(text):
        base, sign, hours, minutes, half = match.groups()
        offset = (int(hours) * 60 + int(minutes or (30 if half else 0))) * (-1 if sign == "-" else 1)
        offset += 180 if base in ("msk", "мск") else 0
        return next((zone for zone in _candidates(current) if _minutes(zone) == offset), None)
    if match := _TIME.fullmatch(text):
        return _by_clock(int(match[1]), match[2], match[3], current, written_at or clock.now())
    return _by_name(text)


def named(key: str) -> ZoneInfo | None:
    """The zone with this IANA name. This blocks."""
    return ZoneInfo(found) if (found := _names()[0].get(key.lower())) else None


def keep_same_time(one: ZoneInfo, other: ZoneInfo) -> bool:
    """Whether their clocks agree today, and on every day of the coming year."""
    now = clock.now()
    days = (now + timedelta(days=n) for n in range(366))
    return all(day.astimezone(one).utcoffset() == day.astimezone(other).utcoffset() for day in days)


def is_fixed(zone: ZoneInfo) -> bool:
    return bool(re.fullmatch(r"Etc/GMT[+-]\d+", zone.key))


def name(zone: ZoneInfo) -> str:
    """IANA's name for UTC+7 is Etc/GMT-7, which nobody expects."""
    return f"UTC{_minutes(zone) // 60:+}" if is_fixed(zone) else zone.key


def _minutes(zone: ZoneInfo) -> int:
    return (clock.now().astimezone(zone).utcoffset() or timedelta()) // timedelta(minutes=1)


def _candidates(current: ZoneInfo) -> list[ZoneInfo]:
    # Where one clock time fits two zones a day apart, the likelier comes first.
    whole = [f"Etc/GMT{-hours:+}" if hours else "UTC" for hours in (*range(-10, 15), -11, -12)]
    return [current, *map(ZoneInfo, [*whole, *_UNEVEN.split()])]


def _by_clock(
    hour: int, minute: str | None, half: str | None, current: ZoneInfo, now: datetime
) -> ZoneInfo | None:
    if (minute is None and half is None) or hour > 23 or int(minute or 0) > 59:
        return None
    if half and hour <= 12:
        late = half in ("pm", "p.m", "дня", "вечера") or (half == "ночи" and 9 <= hour <= 11)
        hour = hour % 12 + (12 if late else 0)
    ahead = (hour - now.hour) * 60 + (now.minute if minute is None else int(minute)) - now.minute

    def error(zone: ZoneInfo) -> int:
        return abs((ahead - _minutes(zone) + _DAY // 2) % _DAY - _DAY // 2)

    best = min(_candidates(current), key=lambda zone: error(zone) + (5 if _minutes(zone) % 60 == 45 else 0))
    return best if error(best) <= _CLOCK_ERROR else None


def _by_name(text: str) -> ZoneInfo | None:
    exact, places = _names()
    if key := exact.get(text.replace(" ", "_")):
        return ZoneInfo(key)
    city, _, region = (_fold(part) for part in text.partition(","))
    key = _place(city, places)
    # "Paris, Texas" is not Paris.
    if region and (wider := _place(region, places)) and not (key and _same_clock(key, wider)):
        key = wider
    return ZoneInfo(key) if key else None


def _same_clock(one: str, other: str) -> bool:
    return _minutes(ZoneInfo(one)) == _minutes(ZoneInfo(other))


def _place(word: str, places: dict[str, str]) -> str | None:
    if word in places or len(word) < 3:
        return places.get(word)
    stem = re.sub("[aeiu]$", "", word)  # «в Москве», «в Казани»
    forms = [form for form in (stem, f"{stem}a", f"{stem}i") if form in places]
    near = forms or (difflib.get_close_matches(word, places, 1, 0.9) if len(word) > 6 else [])
    return places[near[0]] if near else None


def _fold(name: str) -> str:
    """One spelling for «Нью-Йорк» and «нью йорк», São Paulo and Sao Paulo, «Казань» and Kazan."""
    letters = normalize("NFKD", name.lower())
    latin = re.sub("[^a-z]", "", "".join(_LATIN.get(letter, letter) for letter in letters))
    return re.sub("i+", "i", latin.replace("y", "i")).replace("ie", "e")


@cache
def _names() -> tuple[dict[str, str], dict[str, str]]:
    # Names such as EST are fixed offsets to IANA, but not to the people who use them.
    keys = sorted(key for key in available_timezones() if "/" in key or key == "UTC")
    regional = [key for key in keys if not key.startswith(("Etc/", "US/", "Canada/", "Brazil/", "Mexico/"))]
    places = {_fold(key.rpartition("/")[2]): key for key in regional}
    cities = tomllib.loads(Path(__file__).with_name("cities.toml").read_text(encoding="utf-8"))
    places |= {_fold(city): key for key, names in cities.items() for city in names.split(",")}
    return {key.lower(): key for key in keys}, places
