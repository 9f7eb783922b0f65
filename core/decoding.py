"""Users' text files, in whichever encoding they were saved."""

UNICODE_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
USUAL_ENCODINGS = ("cp1251", "cp1252", "koi8-r", "cp866")
# The others mislead the detector on a few Russian or English words, such as a file's name or a cell.
# Any more, even mac-roman alone, would mislead it on whole sentences.
LEGACY_ENCODINGS = (*USUAL_ENCODINGS, "mac-cyrillic", "koi8-u", "cp1250", "iso8859-2")
FEW_WORDS = 40  # bytes


def decode(data: bytes) -> str:
    """The text of a file, without its byte order mark. Damaged bytes become U+FFFD; nothing raises."""
    return data.decode(encoding_of(data), errors="replace").lstrip("\ufeff")


def encoding_of(data: bytes) -> str:
    import chardet  # slow to load, and many commands read no file

    allowed = UNICODE_ENCODINGS + (LEGACY_ENCODINGS if len(data) > FEW_WORDS else USUAL_ENCODINGS)
    # All of the file is examined, since its first letter outside ASCII may come late.
    found = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=allowed, compat_names=False)
    return found["encoding"] or "utf-8"  # None is for binary data
