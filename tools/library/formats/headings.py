"""Recognises a heading by its words, in text that has no markup."""

import re

from tools.library.formats.outline import LEAF, LONGEST_TITLE, Heading

PART, CHAPTER, NUMERAL = 1, 2, 3

# Russian typists and OCR put the Cyrillic Х and І for the Latin ones.
ROMAN = r"(?=[IVXLCХІ])C{0,3}(?:[XХ]C|[XХ]L|L?[XХ]{0,3})(?:[IІ][XХ]|[IІ]V|V?[IІ]{0,3})(?<=[IVXLCХІ])"
ENGLISH_NUMBER = (
    r"(?:the )?(?:(?:twenty|thirty|forty|fifty|sixty)[- ])?"
    r"(?:one|two|three|five|nine|twelve|first|second|third|fifth|eighth|ninth|twelfth|last"
    r"|(?:four|six|seven|eight|ten|eleven|(?:thir|four|fif|six|seven|eigh|nine)teen)(?:th)?"
    r"|(?:twen|thir|for|fif|six)t(?:y|ieth))"
)
RUSSIAN_NUMBER = (
    r"(?:(?:двадцать|тридцать|сорок|пятьдесят) )?"
    r"(?:перв|втор|трет|четв[её]рт|пят|шест|седьм|восьм|девят|десят|\w+дцат|сороков|\w+десят|последн)"
    r"(?:ая|ья|ия|яя|ое|ье|ый|ой|ий)"
)
NUMBERED = re.compile(
    r"(?P<label>(?:(?P<part>part|book|volume|act|часть|книга|том|действие)"
    r"|chapter|lecture|canto|lesson|letter|stave|глава|песнь|песня|лекция|урок|письмо)"
    rf"\s+(?:\d{{1,3}}|{ROMAN}|{ENGLISH_NUMBER}|{RUSSIAN_NUMBER}))\b(?P<name>.*)",
    re.IGNORECASE,
)
BARE_NUMERAL = re.compile(rf"(?P<label>{ROMAN})(?:\.?|\.\s++(?P<name>.{{4,}}))")
OPENING = re.compile(
    r"preface|foreword|introduction|prologue|dedication|(table of )?contents"
    r"|предисловие|введение|вступление|пролог|посвящение|от автора|оглавление|содержание",
    re.IGNORECASE,
)
CLOSING = re.compile(r"conclusion|(foot|end)?notes|заключение|примечания", re.IGNORECASE)
AFTER_ALL_PARTS = re.compile(
    r"epilogue|afterword|appendix( \w)?|эпилог|послесловие|приложение( \w)?", re.IGNORECASE
)


def heading_in(line: str) -> Heading | None:
    title = " ".join(line.split())
    if not title or len(title) > LONGEST_TITLE or title[0].islower() or title[-1] in ",;":
        return None
    if numbered := NUMBERED.fullmatch(title):
        # "Chapter 5 shows that..." and "Chapter 5, which..." are prose.
        name = numbered["name"].lstrip(" .:—–-")
        if name[:1].islower() or name.startswith(","):
            return None
        return Heading(title, PART if numbered["part"] else CHAPTER)
    if numeral := BARE_NUMERAL.fullmatch(title):
        # Without capitals, "I. Buy low" is as likely an item of a list, and "C. Jung" a name.
        is_heading = numeral["label"] not in ("C", "L") and (numeral["name"] or "A").isupper()
        return Heading(title, NUMERAL) if is_heading else None
    for words, level in ((OPENING, LEAF), (CLOSING, CHAPTER), (AFTER_ALL_PARTS, PART)):
        if words.fullmatch(title.rstrip(".")):
            return Heading(title, level)
    return None


def label_of(title: str) -> str:
    """`Chapter 2` of `Chapter 2. Habit`; the whole title if it has no number."""
    found = NUMBERED.fullmatch(title) or BARE_NUMERAL.fullmatch(title)
    return found["label"] if found else title


def is_only_a_number(title: str) -> bool:
    return bool(NUMBERED.fullmatch(title) or BARE_NUMERAL.fullmatch(title)) and (
        label_of(title) == title.rstrip(".:")
    )
