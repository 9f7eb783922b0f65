"""Removes from a book's text what is not text: invisible characters, encoded data, note markers."""

import re

from core.unicode import normalize

INVISIBLE = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\xad\u200b\u2060\ufeff\ufffe\uffff\ud800-\udfff]")
LIGATURE = re.compile("[\ufb00-\ufb06]")
BASE64 = re.compile(
    r"data:[\w/+.-]{1,60};base64,[\w+/=]*"
    r"|(?<![\w+/.=-])(?:[A-Za-z\d+/]{60,}\s{0,2})+(?:[A-Za-z\d+/]*==?)?",
    re.ASCII,
)
PRINTERS_MARK = re.compile(r"\[(?:Illustration|(?:Pg|Page) ?[\divxlc]+)\]", re.IGNORECASE)
CAPTION = re.compile(r"\[(?:Illustration|Sidenote|Footnote ?\w{0,3}):\s*+([^\[\]]*)\]")
# A letter counts only when attached: "[I] saw" is an editor's word.
NOTE_MARKER = re.compile(
    r" ?\[(?:\d{1,3}|\*+)\]|(?<=\w[.,;:!?”»]|\w\w)(?:\[[A-Z]\]|\{\d{1,3}\})"
    r"|(?:(?<=[^\W\d⁰¹²³⁴-⁹]{4})|(?<=[^\W\d][.,;:!?”»]))[⁰¹²³⁴-⁹]{1,3}"
)
WORD_BEFORE_NOTE = re.compile(r"(?:[^\W\d]{3}\)?|[.,;:!?…\"'”’»]\)?)$")
RAISED = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
DOT_LEADER = re.compile(r"(?:\. ?){8,}")
ITALICS = re.compile(r"(?<!\w)_(?=[^\s_])((?:[^_\n]|\n(?![ \t]*\n)){1,2000})(?<=\S)_(?!_)")
LATIN = str.maketrans(
    dict(zip("абвгдеёзийклмнопрстуфхцыэ", "abvgdeeziyklmnoprstufhcye", strict=True))
    | {"ж": "zh", "ч": "ch", "ш": "sh", "щ": "sch", "ю": "yu", "я": "ya", "ь": "", "ъ": ""}
)


def tidy(text: str) -> str:
    """One spelling of each letter and space, so that a typed quotation matches the book."""
    text = normalize("NFC", INVISIBLE.sub("", text))
    text = LIGATURE.sub(lambda found: normalize("NFKC", found[0]), text)
    text = CAPTION.sub(r"\1", PRINTERS_MARK.sub("", without_base64(text)))
    lines = (" ".join(line.split()) for line in DOT_LEADER.sub(" … ", text).splitlines())
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip()


def to_ascii(text: str) -> str:
    """Lower-case and transliterated, for comparing names across alphabets."""
    return normalize("NFKD", text.lower().translate(LATIN)).encode("ascii", "ignore").decode()


def without_base64(text: str) -> str:
    def unless_encoded(found: re.Match[str]) -> str:
        # A long run of letters or digits alone may be meant; encoded bytes mix them.
        mixed = all(re.search(kind, found[0]) for kind in ("[a-z]", "[A-Z]", r"\d"))
        return "\n" if mixed or found[0].startswith("data:") else found[0]

    return BASE64.sub(unless_encoded, text)


def without_italics(prose: str) -> str:
    return ITALICS.sub(r"\1", prose)


def raised_number(digits: str, before: str) -> str:
    """After a whole word it marks a note. After `x` or `10` it is a power, and must not read as `106`."""
    if not before.strip():
        return f"{digits} "  # the label of the note itself
    return "" if WORD_BEFORE_NOTE.search(before[-10:].rstrip()) else digits.translate(RAISED)


def without_note_markers(prose: str) -> str:
    return NOTE_MARKER.sub("", prose)
