"""Text from elsewhere, made fit for a label or a list."""


def one_line(text: str, length: int) -> str:
    """On one line, without invisible characters, and cut to that many with an ellipsis."""
    text = " ".join("".join(c if c.isprintable() else " " for c in text[: length * 4]).split())
    return text if len(text) <= length else text[: length - 1].rstrip() + "…"
