"""Users' text files, in whichever encoding they were saved."""

# More candidates would only mislead the detector on a short Russian or English text.
LEGACY_ENCODINGS = ("cp1251", "cp1252", "koi8-r", "cp866")
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", *LEGACY_ENCODINGS)


def decode(data: bytes) -> str:
    """The text of a file, without its byte order mark. Damaged bytes become U+FFFD; nothing raises."""
    return data.decode(encoding_of(data), errors="replace").lstrip("\ufeff")


def encoding_of(data: bytes) -> str:
    import chardet  # slow to load, and many commands read no file

    # All of the file is examined, since its first letter outside ASCII may come late.
    found = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS, compat_names=False)
    return found["encoding"] or "utf-8"  # None is for binary data
