"""The settings that say where a journal's entries are."""

from dataclasses import dataclass

# Patterns for the name of the journal's table or sheet, when none is set. The most certain is first.
TABLE_NAMES = (
    "(my )?(journal|diary)( entry| entries)?|journals|diaries|дневник|журнал",
    "entries|entry|записи",
    r".*\b(journal|diary|дневник|дневника)\b.*",
    "notes|заметки",
)


@dataclass(frozen=True)
class JournalOptions:
    """Whatever is left empty is detected."""

    table: str = ""
    date_column: str = ""
    text_column: str = ""
    date_order: str = ""  # "dmy" or "mdy"
    user: str = ""  # whose rows to read, of several people's: "7", "column=7", or "*" for all
