"""Words that may be about time. One that a grammar leaves unread means that it has not understood.

The lists err on the side of too many: a false alarm costs a cheap model call, and a miss a wrong date.
"""

import re
from difflib import get_close_matches

from core.periods.lexer import ADJECTIVE, MONTHS, NUMBERS, WEEKDAYS, compiled

_DAYS = [
    *MONTHS,
    *(f"(?:{names})s?" for names in WEEKDAYS),
    r"mon|tues?|weds?|thu(?:rs?)?|fri|sat|sun|mwf|пн|пнд|вт|ср|чт|пт|птн|сб|вс|вск",
    r"(?:понедельник|вторник|четверг|пятни[цч]|суббот|воскрес[ен]н?)\w*|сред(?:е|ам|ой)",
    r"(?:январ|феврал|март|апрел|июн|июл|август|сентябр|октябр|ноябр|декабр)ь?ск\w+|майск\w+",
    r"(?:week|work|pay)?days?|(?:week(?:end|night)?|fortnight|month|quarter|year|decade|season|semester)s?",
    r"(?:bi|semi)?(?:dai|night|week|fortnight|month|quarter|year|annual)ly|everyday|midweek",
    r"wks?|wknd|mos?|mths?|yrs?|[ymwq]td|eo[dwmy]|[qh][1-4]",
    r"today|tonight|tonite|tomorrow|yesterday|tmrw?|tmw|tom|tomm?oro?|tomo|tdy|yday|nite",
    r"день|денька?|дн(?:я|ю|е|ей|и|ям|ях|ями)?|сут(?:ки|ок)?|нед|(?:пол)?(?:недел|месяц|квартал)\w*|мес",
    r"(?:пол|полу)?год(?:а|у|е|ы|ом|ов|ах|ик|ие|ия|ии)?|лет|числ[оау]м?|декад\w+|семестр\w*|сезон\w*",
    r"(?:после)*завтр(?:а|ашн\w+)?|(?:поза)*вчера\w*|сегодня\w*|седня|сёдня|накануне|намедни",
    r"еже\w+|будн\w+|выходн\w+|уик\w+",
    r"spring|summer|autumn|fall|winter|весн\w{1,2}|лет(?:о|а|ом)|осен(?:ь|и|ью)|зим\w{1,2}",
    r"christmas|xmas|easter|thanksgiving|halloween|nye?|eve|holidays?|lent|solstice",
    r"рождеств\w*|пасх\w+|нг|новогодн\w+|праздник(?:и|ов|ах|ам|ами)|каникул\w*|маслениц\w+",
    r"every|each|next|last|past|previous|prior|following|coming|recent(?:ly)?|lately|ago|later|earlier",
    r"before|after|since|until|till?|during|through|thru|between|within|starting|beginning|ending|onwards?",
    r"except|excluding|unless|skip(?:ping)?|exactly|early|late|mid|half|alternate",
    r"ever|always|forever|alltime|soon|time|inclusive",
    r"(?:кажд|следующ|будущ|(?:поза)?прошл|предыдущ|последн|ближайш|минувш|нынешн)~|след",
    r"через|спустя|назад|после|перед|до|между|начиная|кроме|исключая|ровно|течение|(?:по)?(?:позже|раньше)",
    r"начал[оае]|середин\w+|конец|конц[аеу]|половин\w+|полтор[аы]|заранее|недавно",
    r"всегда|время|времени|пор|период\w*|подряд|включительно",
]
_HOURS = [
    r"(?:hour|hr|minute|min|sec|morning|afternoon|evening|night)s?|seconds|hourly|overnight|[ap]\.?m|o.?clock",
    r"noon|midday|midnight|dawn|dusk|sunrise|sunset|(?:bed|lunch|dinner|tea)time|arvo|morn|ish|asap|cob",
    r"(?:пол)?час(?:а|у|ов|ам|ик\w*|ок)?|ч|мин|минут\w*|сек|секунд\w*|четверт[ьи]|пол-?\w+(?:ого|его)",
    r"утр(?:о|а|у|ом|ам|ечком)|(?:по|на)утр\w|веч|вечер(?:а|у|ом|ам|ком)?|ноч(?:ь|и|ью|ам)|днем",
    r"полд(?:ень|ня)|полу(?:дн|ноч)\w+|полноч\w+|рассвет\w*|закат\w*|спозаранку|пока",
    r"utc|gmt|msk|мск|[ecmp][sd]t|[ep]t|[ce]es?t|bst|ist|jst|eastern|pacific|central|local",
    r"once|twice|thrice|times|раза?|дважды|трижды|sharp|approx\w*|roughly|примерно|ориентировочно",
]
_DAY_WORD, _HOUR_WORD = ("|".join(words).replace("~", ADJECTIVE) for words in (_DAYS, _HOURS))
_NUMBER = "|".join(map("|".join, NUMBERS.values())).replace("~", ADJECTIVE)
# A slip of one letter in these is still about time.
_OFTEN_MISTYPED = [
    "tomorrow",
    "tonight",
    "yesterday",
    "monday",
    "tuesday",
    "wednesday",
    "thursday",
    "friday",
    "saturday",
    "sunday",
    "weeks",
    "months",
    "years",
    "january",
    "february",
    "march",
    "april",
    "august",
    "september",
    "october",
    "november",
    "december",
    "minutes",
    "morning",
    "evening",
    "завтра",
    "послезавтра",
    "сегодня",
    "понедельник",
    "вторник",
    "четверг",
    "пятницу",
    "субботу",
    "воскресенье",
    "неделю",
    "недель",
    "месяц",
    "месяцев",
    "января",
    "февраля",
    "апреля",
    "августа",
    "сентября",
    "октября",
    "ноября",
    "декабря",
    "минут",
    "вечером",
    "через",
    "каждый",
]
_NOT_A_TIME = re.compile(
    r"(?i:(?:день|дн(?:я|ю|[её]м|е)) рожден\w+|завтрак\w*)|(?<=[a-zа-я] )(?:Tom|Март[аеуы])\b"
)
_IDIOM = re.compile(
    r"\ball[ -]time|\b(?:whole|entire) (?:journal|diary)|\bвесь дневник|\bso far\b|\bto date\b|\bend of\b"
    r"|\b(?:at|в|к|на) (?:lunch|dinner|breakfast|обед|ужин)|\b(?:on|в|на|с|со|к) (?:\w+ )?(?:birthday|др)\b"
    r"|\b[xх×]\d|\b(?:на|в|ко) (?:день|дню) рожден"
)
_PREPOSITION = re.compile(
    r"at|on|in|by|to|from|for|of|around|about|over|the|this|or|and|@|~|в|во|к|ко|на|с|со|по|за|от|около|без|и|или"
)
_TOKEN = re.compile(r"\d+(?:[.,:/-]\d+)*[^\W\d]*|[ap]\.m\b|o['’]clock|пол-\w+|[^\W\d]+|[@~]")


def tokens_of(text: str) -> list[str]:
    return _TOKEN.findall(_NOT_A_TIME.sub("_", text).lower().replace("ё", "е"))


def is_number(token: str) -> bool:
    return token[0].isdigit() or bool(compiled(_NUMBER).fullmatch(token))


def is_preposition(token: str) -> bool:
    return bool(_PREPOSITION.fullmatch(token))


def mentions_time(text: str, hours: bool = True) -> bool:
    """Without `hours`, only what can change which days are meant counts."""
    if _IDIOM.search(text.lower()):
        return True
    tokens, time_word = tokens_of(text), compiled(f"{_DAY_WORD}|{_HOUR_WORD}" if hours else _DAY_WORD)
    for before, token in zip(["", *tokens], tokens, strict=False):
        if time_word.fullmatch(token) or _is_mistyped(token):
            return True
        # "Buy 2 loaves" has a plain count. "At 2", "2nd", "2moro" and "2:30" do not.
        if is_number(token) and (is_preposition(before) or re.match(r"\d{1,4}[^\d]", token)):
            return True
    return False


def _is_mistyped(token: str) -> bool:
    alike = [word for word in _OFTEN_MISTYPED if word[0] == token[0] and abs(len(word) - len(token)) < 2]
    return len(token) > 4 and bool(get_close_matches(token, alike, 1, 0.8))
