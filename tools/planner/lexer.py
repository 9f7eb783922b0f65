"""Reduces the words for a time to come, Russian and English, to one small vocabulary.

«каждую пятницу в 9 утра» becomes "every w4 at 9 am". m1-m12 are months, w0-w6 weekdays, d1 is tomorrow,
y2026 a year, 8th an ordinal, z:UTC a zone, # something about time that is not understood, and ? any
other word.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from zoneinfo import ZoneInfo

from core import zones
from core.errors import Problem
from core.periods.lexer import ADJECTIVE, MONTHS, NUMBERS, WEEKDAYS, compiled

LONGEST_TEXT = 1000  # characters, of a reminder or a task
_SHORT_WEEKDAYS = ["mon|пн", "tues?|вт", "wed|ср", "thu|thurs?|чт", "fri|пт", "sat|сб", "sun|вс"]
_PLURAL_WEEKDAYS = [
    "mondays|понедельникам",
    "tuesdays|вторникам",
    "wednesdays|средам",
    "thursdays|четвергам",
    "fridays|пятницам",
    "saturdays|субботам",
    "sundays|воскресеньям",
]
# Symbols: their spellings, where ~ stands for the ending of a Russian adjective.
_VOCABULARY = {
    **{f"m{number}": names for number, names in enumerate(MONTHS, 1)},
    **{f"w{n}": f"{names}|{_SHORT_WEEKDAYS[n]}" for n, names in enumerate(WEEKDAYS)},
    **{f"every w{number}": names for number, names in enumerate(_PLURAL_WEEKDAYS)},
    **{f"{number}": cardinal for number, (cardinal, _) in NUMBERS.items()},
    **{f"{number}th": ordinal for number, (_, ordinal) in NUMBERS.items()},
    "1.5": "полтор[аы]",
    "30 minute": "полчаса",
    "6 month": "полгода",
    "sec": "s|secs?|seconds|сек|секунд[уы]?",
    "minute": "m|mins?|minutes?|м|мин|минут(?:а|у|ы|ку)?",
    "hour": "h|hrs?|hours?|ч|час(?:а|ов|ам|ик)?",
    "day": "d|days?|день|дн(?:я|ей)|сутки|суток",
    "week": "w|weeks?|недел(?:я|ю|и|е|ь)",
    "month": "months?|месяц(?:а|ев|е)?",
    "year": "years?|год(?:а|у)?|г|лет",
    "every hour": "hourly|ежечасно",
    "every day": "daily|everyday|ежедневно",
    "every week": "weekly|еженедельно",
    "every month": "monthly|ежемесячно",
    "every year": "yearly|annually|ежегодно",
    "every workday": "weekdays|workdays|будням|будни",
    "every weekend": "weekends|выходным",
    "every morning": "mornings|утрам",
    "every evening": "evenings|вечерам",
    "workday": "weekday|workday|будн~|рабоч~",
    "weekend": "weekend|выходные",
    "d0": "today|сегодня",
    "d0 in evening": "tonight",
    "d1": "tomorrow|tmrw|завтра",
    "d2": "послезавтра",
    "morning": "morning|утро",
    "afternoon": "afternoon",
    "evening": "evening|вечер",
    "night": "night|ночь",
    "in morning": "утром",
    "in afternoon": "днем",
    "in evening": "вечером",
    "in night": "ночью|ночи",
    "am": r"am|a\.m\.?|утра",
    "pm": r"pm|p\.m\.?|вечера|веч",
    "12:00": "noon|midday|полдень",
    "24:00": "midnight|полночь",
    "lunch": "lunch|lunchtime|обеда?",
    "oclock": "o['’]?clock",
    "date": "числа|число",
    "every": "every|each|кажд~",
    "once": "once|раз",
    "other": "other",
    "this": "this|эт(?:от|у|о|ой|им)|ближайш~",
    "next": "next|следующ~",
    "last": "last|последн~",
    "half": "half|пол|половин[еуа]",
    "quarter": "quarter|четверт[ьи]",
    "without": "без",
    "past": "past",
    "a": "an?",
    "in": "in|через|спустя",
    "after": "after",
    "beyond": "после",  # «после 3 часов» is not "in 3 hours"
    "at": "at|@|во?|к|around|около",
    "later": "later|(?:по)?позже",
    "earlier": "earlier|(?:по)?раньше",
    "now": "now",
    "same": "same|же",
    "time": "time|время",
    "on": "on|по",
    "for": "for|на|течение",
    "to": "to",
    "from": "from|starting|начиная|со?",
    "until": "until|till|through|до",
    "and": "and|и|&",
    "z:Europe/Moscow": "мск|msk",
    "z:UTC": "utc|gmt",
    "#": "[ecmp][sd]t|[ep]t|[ce]es?t|bst|ist|jst",
    "except": "except|кроме",
    "about": "about|before|by|про|об?|за|перед",
    "that": "что",
    ",": ",",
    "-": "[-–—]",
    "": r"the|of|\.",
}
_SPELLINGS = [(words.replace("~", ADJECTIVE), symbol) for symbol, words in _VOCABULARY.items()]
_TOKEN = re.compile(
    r"""
      (?P<iso>\d{4}-\d\d?-\d\d?)(?:t(?=\d)|(?!\d))
    | (?P<dotted>\d\d?\.\d\d?\.(?:\d{4}|\d\d))(?!\d)
    | (?P<clock>\d\d?:\d\d)(?::00)?(?![\d:])
    | (?P<fraction>\d\d?\.\d\d?|\d,\d)(?![.,:/]?\d)
    | (?P<unread>\d+(?:[.,:/]\d+)+)
    | (?P<number>\d{1,6})(?!\d)(?:(?P<ordinal>st|nd|rd|th|-?[йюе])\b|(?P<of_month>-?о?го)\b)?
    | (?P<moscow>по\s+(?:москве|мск|московскому\s+времени)|moscow\s+time)\b
    | (?-i:по\s+(?P<city>[А-ЯЁ][\w-]+)|(?P<town>(?:(?:New|Los|San|Hong)\s)?[A-Z][a-z]+)\s+time\b)
    | (?P<zone>(?:africa|america|asia|atlantic|australia|europe|indian|pacific)/[a-z_/-]+)
    | [ap]\.m\b\.? | \d+ | [^\W\d]+(?:['’-][^\W\d]+)* | \S
    """,
    re.VERBOSE | re.IGNORECASE,
)


@dataclass(frozen=True)
class Word:
    symbol: str
    start: int  # in the text
    end: int


def words_of(text: str) -> list[Word]:
    if len(text) > 2 * LONGEST_TEXT:  # no time and text are that long together
        raise Problem("plan_too_long", limit=LONGEST_TEXT)
    words: list[Word] = []
    for token in _TOKEN.finditer(text):
        for symbol in _symbols(token).split():
            tens = words[-1] if words and text[words[-1].start].isalpha() else None
            if tens and re.fullmatch(r"[2-9]0 [1-9](th)?", f"{tens.symbol} {symbol}"):  # twenty five
                words[-1] = Word(tens.symbol[0] + symbol, tens.start, token.end())
            elif token[0].lower() == "дня" and (half := _half_of_day(words)):
                words.append(Word(half, *token.span()))
            else:
                words.append(Word(symbol, *token.span()))
    return words


def spelt(words: Sequence[Word]) -> str:
    return "".join(f"{word.symbol} " for word in words)


def _half_of_day(before: list[Word]) -> str:
    """What «дня» means after these words, unless it means days: «в 3 дня», but «через 3 дня»."""
    symbols = " ".join(word.symbol for word in before[-3:])
    if re.search(r"(?:at [\d.]+|\d:\d\d|hour|half \d+th)$", symbols):
        return "am" if re.search(r"(?<![:.])\b1[01]\b", symbols) else "pm"
    return ""


def _symbols(token: re.Match[str]) -> str:
    if token["unread"]:
        return "#"
    if token["iso"]:
        year, month, day = map(int, token["iso"].split("-"))
        return f"{day} m{month} y{year}"
    if token["dotted"]:
        day, month, year = map(int, token["dotted"].split("."))
        return f"{day} m{month} y{year + 2000 if year < 100 else year}"
    if number := token["number"]:
        return f"{number}th date" if token["of_month"] else f"{number}th" if token["ordinal"] else number
    if token["moscow"] or token["zone"]:
        return f"z:{token['zone'] or 'Europe/Moscow'}"
    if place := token["city"] or token["town"]:
        zone = zones.find(place, ZoneInfo("UTC"))
        return f"z:{zone.key}" if zone else " ".join(map(_word_symbols, token[0].lower().split()))
    if figures := token["clock"] or token["fraction"]:
        return figures.replace(",", ".")
    return _word_symbols(token[0][:30].lower().replace("ё", "е"))


@lru_cache(maxsize=2000)
def _word_symbols(word: str) -> str:
    if parts := re.fullmatch("(пол)-?(.+ого|третьего)|([^-]+)-([^-]+)", word):
        first, second = (_word_symbols(part) for part in parts.groups() if part)
        if re.fullmatch(r"half \d+th|[2-9]0 \d(?:th)?", f"{first} {second}"):  # полдесятого, forty-five
            return f"{first} {second}"
        if re.fullmatch(r"w\dw\d", first + second):  # mon-fri
            return f"{first} - {second}"
    return next((symbol for spellings, symbol in _SPELLINGS if compiled(spellings).fullmatch(word)), "?")
