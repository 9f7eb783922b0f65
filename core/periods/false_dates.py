"""Blanks out what only looks like a date in free text: "may I", "march on", "in 2000 words"."""

import re

BLANK = " _ "
COUNTED = (
    r"[$€£₽%]|(?:ro?ubles?|dollars?|euros?|pounds?|usd|rub|eur|words|steps|times|people|pages|tokens"
    r"|characters|lines|rows|ways|miles|met(?:er|re)s|km|kg|kcal|calories|minutes|seconds|am|pm"
    r"|р|раза?|км|кг|ккал|слов(?:а|ах)?|евро|метр[а-я]*|человек[а]?"
    r"|(?:руб|доллар|шаг|калори|страниц|символ|токен|строк|минут|секунд)[а-я]{0,4})\b"
)
AMOUNT = re.compile(
    rf"(?<![\w.-])\d{{1,9}}(?: ?(?:-|–|to|and|до) ?\d{{1,9}})? ?(?:{COUNTED})"
    r"|(?<![\d.])\d\d\.\d\d(?!\.?\d)",  # 10.05 is more often a price or a time
    re.IGNORECASE,
)
# «Я всё время устаю» and "an all-time high" do not ask for everything.
CONSTANTLY = re.compile(r"(?<!за )\bвс[её] время|(?<!for )(?<!over )\ball[ -]time", re.IGNORECASE)
AMBIGUOUS_WORD = re.compile(
    r"\b(?:may|march|fall|spring|august|april|june|jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec"
    r"|мар|сен|дек|(?-i:Март[аеу])|сред[ауы])\b",
    re.IGNORECASE,
)
DATE_BEFORE = re.compile(
    r"(?:\b(?:in|since|during|until|till|from|through|between|early|late|mid|(?:in|during|since) the"
    r"|(?:\d\w\w|first|days?|weeks?|end|start|middle|beginning) of|\d\d?(?:st|nd|rd|th)"
    r"|в|с|до|по|(?:начал|конц|середин|недел|прошл|эт)[а-я]{1,3}|[а-я]+ого)[ -]|\d-го )$",
    re.IGNORECASE,
)
DATE_AFTER = re.compile(r"\.?,? (?:\d{4}|\d\d?(?:st|nd|rd|th)?|(?:of )?(?:last|this) year)\b", re.IGNORECASE)
HINT_BEFORE = re.compile(r"(?:\d|\b(?:last|this|next|past)) $", re.IGNORECASE)
VERB_AFTER = re.compile(r" (?:i|we|be|have|not|also|help|seem|take|need|sound|work|well|on)\b", re.IGNORECASE)


def without_false_dates(text: str) -> str:
    text = " ".join(text.split())
    text = CONSTANTLY.sub(BLANK, AMOUNT.sub(BLANK, text))
    return AMBIGUOUS_WORD.sub(lambda word: word[0] if _is_about_time(word) else BLANK, text)


def _is_about_time(word: re.Match[str]) -> bool:
    before = word.string[max(0, word.start() - 30) : word.start()]
    after = word.string[word.end() : word.end() + 30]
    is_russian = not word[0].isascii()
    if DATE_BEFORE.search(before) or DATE_AFTER.match(after):
        return True
    if HINT_BEFORE.search(before):
        ends_clause = not re.match(r" \w", after)
        is_modal = word[0] == "may" and not ends_clause and not after.startswith(" I ")
        return word[0].istitle() or not (is_modal or VERB_AFTER.match(after))
    if is_russian:
        return False
    if word[0].lower() in ("april", "june", "august"):  # names too, but months far more often
        return not re.search(r"\b(?:an|with|met|told|asked) $", before, re.IGNORECASE)
    # A capital in mid-sentence marks the month, unless it belongs to a name: "the March on Rome".
    follows_plain_word = re.search(r"\b(?!the |a )[a-z]+,? $", before)
    stands_alone = not before and (not after.strip("?.!") or after.startswith((" and ", " to ", " vs")))
    return word[0] in ("May", "March") and bool(follows_plain_word or stands_alone) and after[:3] != " I "
