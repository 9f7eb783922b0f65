"""The date and time that begin a message of a WhatsApp export, in the form of the phone's region."""

import re
from collections import Counter
from collections.abc import Iterable
from datetime import date, datetime, time
from typing import NamedTuple

from core.errors import Problem

_WORDS = r"(?:[^\W\d_][^\d\[\]:–-]{0,17}?)"
_STAMP = re.compile(
    r"(?P<bracket>\[)?"
    rf"(?:(?P<early>\d\d?[:.]\d\d(?:[:.]\d\d)?) ?(?P<early_words>{_WORDS})?, )?"
    r"(?P<a>\d{1,4})(?P<mark>[./-]) ?(?P<b>\d\d?)(?P=mark) ?(?P<c>\d{1,4})"
    r"(?(early)|(?P<gap>(?: ?г)?\.?[,،]? )"
    rf"(?P<before>{_WORDS})? ?(?P<clock>\d\d?[:.]\d\d(?:[:.]\d\d)?) ?(?P<after>{_WORDS})?)"
    r"(?(bracket)\](?: -)? ?|(?: [-–] |: ))"
)
_UNSEEN = str.maketrans(
    dict.fromkeys("\u00a0\u2009\u202f", " ") | dict.fromkeys("\ufeff\u200e\u200f\u061c\u202a\u202b\u202c", "")
)
_LONGEST = 80  # characters
# The parts of the day, without dots and spaces, and the hour that each begins at or after.
_FROM_HOUR = {
    word: hour
    for hour, words in {
        0: "am vorm morgens vormittags inthemorning утра дп öö πμ ص damanhã damadrugada delamañana "
        "delamadrugada 上午 早上 清晨 凌晨 午前 오전",
        6: "noon mittags дня 中午",
        12: "pm nachm nachmittags abends intheafternoon intheevening вечера пп ös μμ م datarde delatarde "
        "下午 傍晚 午後 오후",
        18: "nachts atnight ночи danoite delanoche 晚上",
    }.items()
    for word in words.split()
}
_FILLERS = ("", "at", "в", "ч", "à", "às", "um", "uhr", "h", "kl", "klo")
ORDERS = ("dmy", "mdy", "ymd")


class Stamp(NamedTuple):
    written: str
    numbers: tuple[str, str, str]
    clock: str
    part_of_day: str
    is_bracketed: bool  # as on an iPhone
    form: tuple[object, ...]  # the same for all the stamps of one export

    def day(self, order: str) -> date | None:
        year, month, day = (self.numbers[order.index(letter)] for letter in "ymd")
        if len(year) not in (2, 4) or len(day) > 2:
            return None
        number = int(year) + 2000 * (len(year) == 2)
        try:
            return date(number - 543 * (number > 2500), int(month), int(day))  # Thai phones count from 543 BC
        except ValueError:
            return None

    def moment(self, order: str) -> datetime:
        """On the phone's clock."""
        hour, minute, second = map(int, [*re.split("[:.]", self.clock), "0"][:3])
        if (start := _FROM_HOUR.get(self.part_of_day)) is not None and hour <= 12:
            hour = (start + (hour - start) % 12) % 24
        is_known = start is not None or not self.part_of_day
        if not (day := self.day(order)) or not is_known or hour > 23 or max(minute, second) > 59:
            raise Problem("import_bad_stamp", value=self.written)
        return datetime.combine(day, time(hour, minute, second))


def split_stamp(line: str) -> tuple[Stamp, str] | None:
    """The stamp that a line begins with, and the rest of the line, with its invisible marks."""
    if not (found := _STAMP.match(line[:_LONGEST].translate(_UNSEEN))):
        return None
    end = found.end()
    while missing := found.end() - len(line[:end].translate(_UNSEEN)):
        end += missing
    words = [re.sub(r"[. ]", "", found[name] or "").lower() for name in ("early_words", "before", "after")]
    part_of_day = "".join(word for word in words if word not in _FILLERS)
    clock, numbers = found["early"] or found["clock"], (found["a"], found["b"], found["c"])
    form = found["mark"], found["gap"], len(numbers[2]) > 2, len(clock) > 5, bool(part_of_day), found[0][-2:]
    return Stamp(found[0].strip("[]:-– "), numbers, clock, part_of_day, bool(found["bracket"]), form), line[
        end:
    ]


def date_order(stamps: Iterable[Stamp], given: str) -> str:
    """The order in which the dates exist and run forwards. `given` is the user's word."""
    impossible, backward, latest = Counter[str](), Counter[str](), dict[str, date]()
    before = doubtful = None
    for stamp in stamps:
        if before == (before := stamp.numbers):
            continue
        for order in ORDERS:
            if day := stamp.day(order):
                backward[order] += day < latest.get(order, day)
                latest[order] = day
            else:
                impossible[order] += 1
        # Where dates are written with dots, the day comes first.
        if not doubtful and stamp.form[0] != "." and stamp.day("dmy") != stamp.day("mdy"):
            doubtful = stamp
    fewest = min(impossible["dmy"], impossible["mdy"])
    orders = [order for order in ORDERS if order in latest and impossible[order] <= fewest] or ["dmy"]
    if given in orders:
        return given
    orders = [order for order in orders if not backward[order]] or orders
    if doubtful and orders[:2] == ["dmy", "mdy"]:
        raise Problem("import_date_order", value=doubtful.written)
    return orders[0]
