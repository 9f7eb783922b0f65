"""Reduces Russian and English to one small vocabulary, so that a single grammar serves both.

«с 8 мая прошлого года» becomes "since 8 m5 previous year ". Every symbol is followed by a space:
m1-m12 are months, w0-w6 weekdays, s3-s12 seasons by their first month, y2026 is certainly a year,
8th an ordinal, and ? any word that says nothing about time.
"""

import re
from collections.abc import Callable
from functools import cache, lru_cache

# Compiling all the tables at import would slow the start of every command.
compiled: Callable[[str], re.Pattern[str]] = cache(re.compile)

ADJECTIVE = "(?:ый|ий|ой|ая|яя|ое|ее|ые|ие|ую|юю|ого|его|ому|ему|ом|ем|ым|им|ей|ых|их|ыми|ими)"
MONTHS = [
    "jan|january|янв|январ(?:ь|я|е|ю|ем)",
    "feb|february|февр?|феврал(?:ь|я|е|ю|ем)",
    "mar|march|мар|март(?:а|е|у|ом)?",
    "apr|april|апр|апрел(?:ь|я|е|ю|ем)",
    "may|ма(?:й|я|е|ю|ем)",
    "jun|june|июн(?:ь|я|е|ю|ем)?",
    "jul|july|июл(?:ь|я|е|ю|ем)?",
    "aug|august|авг|август(?:а|е|у|ом)?",
    "sept?|september|сент?|сентябр(?:ь|я|е|ю|ем)",
    "oct|october|окт|октябр(?:ь|я|е|ю|ем)",
    "nov|november|нояб?|ноябр(?:ь|я|е|ю|ем)",
    "dec|december|дек|декабр(?:ь|я|е|ю|ем)",
]
WEEKDAYS = [
    "monday|понедельник(?:а|у|ом)?",
    "tuesday|вторник(?:а|у|ом)?",
    "wednesday|сред[ауы]",
    "thursday|четверг(?:а|у|ом)?",
    "friday|пятниц(?:а|у|ы|ей)",
    "saturday|суббот(?:а|у|ы|ой)",
    "sunday|воскресень(?:е|я|ем)",
]
NUMBERS = {  # cardinal, ordinal
    1: ("one|од(?:ин|на|ну|ного|ной)", "first|перв~"),
    2: ("two|couple|дв(?:а|е|ое|ух)|пар[ауы]|парочку", "second|втор~"),
    3: ("three|тр(?:и|ое|ех)", "third|трет(?:ий|ь[яюе]|ьего|ьей|ьем)"),
    4: ("four|четыр(?:е|ех)|четверо", "fourth|четверт~"),
    5: ("five|пят(?:ь|и|еро)", "fifth|пят~"),
    6: ("six|шест[ьи]", "sixth|шест~"),
    7: ("seven|сем[ьи]", "seventh|седьм~"),
    8: ("eight|восемь|восьми", "eighth|восьм~"),
    9: ("nine|девят[ьи]", "ninth|девят~"),
    10: ("ten|десят[ьи]", "tenth|десят~"),
    11: ("eleven|одиннадцат[ьи]", "eleventh|одиннадцат~"),
    12: ("twelve|двенадцат[ьи]", "twelfth|двенадцат~"),
    13: ("thirteen|тринадцат[ьи]", "thirteenth|тринадцат~"),
    14: ("fourteen|четырнадцат[ьи]", "fourteenth|четырнадцат~"),
    15: ("fifteen|пятнадцат[ьи]", "fifteenth|пятнадцат~"),
    16: ("sixteen|шестнадцат[ьи]", "sixteenth|шестнадцат~"),
    17: ("seventeen|семнадцат[ьи]", "seventeenth|семнадцат~"),
    18: ("eighteen|восемнадцат[ьи]", "eighteenth|восемнадцат~"),
    19: ("nineteen|девятнадцат[ьи]", "nineteenth|девятнадцат~"),
    20: ("twenty|двадцат[ьи]", "twentieth|двадцат~"),
    30: ("thirty|тридцат[ьи]", "thirtieth|тридцат~"),
    40: ("forty|сорока?", "fortieth"),
    50: ("fifty|пятьдесят|пятидесяти", "fiftieth"),
    60: ("sixty|шестьдесят|шестидесяти", "sixtieth"),
    70: ("seventy|семьдесят|семидесяти", "seventieth"),
    80: ("eighty|восемьдесят|восьмидесяти", "eightieth"),
    90: ("ninety|девяност[оа]", "ninetieth"),
    100: ("hundred|ст[оа]", "hundredth"),
}
# Symbol: its spellings, where ~ stands for the ending of a Russian adjective.
VOCABULARY = {
    **{f"m{number}": names for number, names in enumerate(MONTHS, 1)},
    **{f"w{number}": names for number, names in enumerate(WEEKDAYS)},
    **{f"{number}": cardinal for number, (cardinal, _) in NUMBERS.items()},
    **{f"{number}th": ordinal for number, (_, ordinal) in NUMBERS.items()},
    "s3": "spring|весн(?:а|у|ы|е|ой|ою)",
    "s6": "summer|лет(?:о|а|у|ом)",
    "s9": "autumn|fall|осен(?:ь|и|ью)",
    "s12": "winter|зим(?:а|у|ы|е|ой|ою)",
    "3 to 5": "few|several|несколько|нескольких",
    "2 week": "fortnight",
    "6 month": "полгода|полугода",
    "hour": "hours?|час(?:а|ов)?",
    "day": "d|days?|день|дн(?:я|ей|и|ем)?|сутки|суток",
    "week": "weeks?|нед|недел(?:я|ю|и|е|ь|ей|ям|ьку)",
    "month": "months?|мес|месяц(?:а|е|у|ы|ев|ем)?",
    "quarter": "quarters?|квартал(?:а|е|у|ов|ом)?",
    "year": "year|гг?|год(?:а|у|е|ы|ом|ов|ах)?",
    "years": "years|лет",  # kept apart: "2000 years" is a length, «2000 год» a date
    "weekend": "weekend|выходны[ех]|уикенд[ае]?",
    "today": "today|tonight|сегодня|сегодняшн~",
    "yesterday": "yesterday|вчера|вчерашн~",
    "2 day ago": "позавчера|позавчерашн~",
    "3 day ago": "позапозавчера",
    "next day": "tomorrow|завтра",
    "ago": "ago|назад",
    "last": "last",
    "past": "past|recent|latest|последн~|прошедш~|минувш~|истекш~",
    "previous": "previous|прошл~|предыдущ~",
    "earlier": "позапрошл~",
    "this": "this|current|эт(?:от|а|у|о|и)|эт~|текущ~|нынешн~",
    "next": "next|следующ~|будущ~",
    "early": "early|start|beginning|начал[оаеу]",
    "mid": "mid|middle|середин[аеуы]",
    "late": "late|end|конец|конц[аеу]",
    "in": "in|during|throughout|во?",
    "for": "for|on|over|at|within|за|на",
    "from": "from|от",
    "since": "since|со?",
    "after": "after|после",
    "between": "between|между",
    "to": r"to|till?|until|through|thru|по|до|-+|\.\.+|…|→",
    "and": "and|и|,|&|;",
    "or": "or|или",
    "versus": "vs|versus|against|против",
    "alltime": "alltime",
    "padding": "my|all|whole|entire|entries|notes|journal|diary|period|inclusive|morning|afternoon|evening"
    "|мои|все|всю|весь|записи|дневник[ае]?|период|включительно|утром|вечером|ночью|числа|число|[.!?]",
    "": "the|of|an?|тому",
}
SPELLINGS = [(words.replace("~", ADJECTIVE), symbol) for symbol, words in VOCABULARY.items()]

# Turns of phrase that cannot be read word by word, each with plainer words for it.
IDIOMS = {
    "all[ -]time|(?:whole|entire) (?:journal|diary)|все время|весь дневник": "alltime",
    "day before yesterday": "2 days ago",
    "(week|month|year|weekend) before last(?! (?:week|month|year))": r"позапрошлый \1",
    r"last (week|month|year) (?:and|vs|versus|against|compared to|compared with) the (?:\1|one) before": (
        r"last \1 versus позапрошлый \1"
    ),
    "last night|прошлой ночью": "yesterday to today",
    "this (?:morning|afternoon|evening)|этим (?:утром|вечером)": "today",
    "(week|month|year)[ -]to[ -]date": r"this \1",
    "(?:up )?(?:to|till|until) (?:now|date)|по (?:сей день|настоящее время)": "to today",
    "(сегодня|вчера)шн[а-я]{2,3} (?:день|дня)": r"\1",
    "the last (week|month|quarter|year)(?! of)": r"past \1",
    "half a year": "6 months",
    "year and a half|полтора года": "18 months",
    "полтора месяца": "45 days",
    "на днях|the other day": "last few days",
    "в течение": "за",
    "начиная со?": "с",
    "compared (?:to|with)|по сравнению со?": "versus",
    r"со?(?= [а-я]{2,12}(?:ом|ем|ым)\b)": "и",  # «март с апрелем» names two periods, not a start
    "q([1-4])": r"\1th quarter",
    "(mid|twenty|thirty|forty|fifty|sixty|seventy|eighty|ninety)-(?!(?:twenty|thirty|forty))": r"\1 ",
}
TOKEN = re.compile(
    r"""
      (?P<iso>\d{4}[-./]\d\d?[-./]\d\d?)(?:t[\d:.]{5,15}z?)?(?!\d)
    | (?P<iso_month>\d{4}-\d\d)(?!\d)
    | (?P<dotted>\d\d?\.\d\d?\.\d{4}|\d\d\.\d\d(?:\.\d\d)?)(?!\.?\d)
    | (?P<slashed>\d\d?[/-]\d\d?[/-]\d{4})(?!\d)
    | \d++(?:[.,:/]\d++)+
    | (?P<number>\d+)(?P<ordinal>(?:st|nd|rd|th|-?(?:о?го|о?е|о?му?|ы?й|ю|я))(?![a-zа-я]))?
    | [a-zа-я]+ | -+ | \.+ | \S
    """,
    re.VERBOSE | re.ASCII,
)


def symbols_of(text: str) -> str:
    text = " ".join(text.lower().replace("ё", "е").split())
    text = re.sub("[‐‑‒–—−]", "-", text)
    text = re.sub(r"['’]s\b|[\"'«»“”()]", " ", text)
    for idiom, plainer in IDIOMS.items():
        text = re.sub(rf"\b(?:{idiom})\b", plainer, text)
    # The full stop of an abbreviation does not end the phrase: "Mar. 8", «8 авг. 2023 г.».
    text = re.sub(r"\b([a-z]{3}|sept|[а-я]{3,4}|г)\.(?= (?:\d|по |до |-))", _without_abbreviation_dot, text)
    symbols = "".join(f"{symbol} " for token in TOKEN.finditer(text) if (symbol := _symbol(token)))
    return re.sub(r"\b([2-9])0 ([1-9](?:th)? )", r"\1\2", symbols)  # twenty five


def month_number(word: str) -> int | None:
    """The month that a lower-case word names, in any inflection or abbreviation."""
    found = re.fullmatch(r"m(\d+)", _word_symbol(word))
    return int(found[1]) if found else None


def _without_abbreviation_dot(found: re.Match[str]) -> str:
    return found[1] if found[1] == "г" or month_number(found[1]) else found[0]


def _symbol(token: re.Match[str]) -> str:
    if digits := token["number"]:
        number = int(digits.lstrip("0")[:9] or 0)  # nine digits already outlast the calendar
        return f"{number}th" if token["ordinal"] and number < 100 else str(number)
    if token.lastgroup is None:
        return _word_symbol(token[0][:30])
    parts = [int(part) for part in re.split("[-./]", token[token.lastgroup])]
    match token.lastgroup, parts:
        case "iso", [year, month, day]:
            return f"{day} m{month} y{year}"
        case "iso_month", [year, month]:
            return f"m{month} y{year}"
        case "dotted", [day, month]:
            return f"{day} m{month}"
        case "dotted", [day, month, year]:
            return f"{day} m{month} y{year + 2000 if year < 100 else year}"
        case "slashed", [one, other, year] if one == other or max(one, other) > 12:
            return f"{max(one, other)} m{min(one, other)} y{year}"
    return "?"  # 03/04/2026 could be either month


@lru_cache(maxsize=20_000)
def _word_symbol(word: str) -> str:
    return next((symbol for spellings, symbol in SPELLINGS if compiled(spellings).fullmatch(word)), "?")
