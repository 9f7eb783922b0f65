"""Rewrites the tables in a model's Markdown, so that they can be read where nothing scrolls sideways."""

import re
import sys
from collections.abc import Iterator

Row = list[str]
_RULE = re.compile(r"^(?=.*\|)(?=.*-)[-|:> \t]+$", re.MULTILINE)  # the line under a table's header
_LINE_BREAK = re.compile(r"<br ?/?>")
_RULES = {"text-align:left": ":{}-", "text-align:center": ":{}:", "text-align:right": "-{}:"}


def fit_tables(markdown: str, width: int = sys.maxsize, links: bool = True) -> str:
    """Columns are lined up. A table that is wider than `width`, or has links where a table cannot
    have `links`, becomes a paragraph for each row."""
    if not _RULE.search(markdown):
        return markdown
    lines = re.split(r"\r\n?|\n", markdown)
    for start, end, rows, styles in reversed([*_tables(markdown)]):
        indent = re.findall(r"[ \t>]*", lines[start + 1])[0]
        widths = [
            max(_width(cell.replace("**", "")) for cell in column) for column in zip(*rows, strict=True)
        ]
        is_wide = sum(widths) + 3 * (len(widths) - 1) > width
        loses_links = not links and any("](" in cell for row in rows for cell in row)
        table = _paragraphs(rows) if is_wide or loses_links else _lined_up(rows, styles)
        lines[start:end] = [indent + line for line in table]
    return "\n".join(lines)


def _tables(markdown: str) -> Iterator[tuple[int, int, list[Row], list[str]]]:
    """Each table's first line, the line after it, its rows and how its columns are aligned."""
    from markdown_it import MarkdownIt  # most replies have no table, and a command starts faster without it

    lines: list[int] = []
    rows: list[Row] = []
    styles: list[str] = []
    for token in MarkdownIt("js-default").parse(markdown):
        if token.type == "table_open" and token.map:
            lines, rows, styles = token.map, [], []
        elif token.type == "tr_open":
            rows.append([])
        elif token.type == "th_open":
            styles.append(str(token.attrs.get("style")))
        elif token.type == "inline" and lines:
            rows[-1].append(_LINE_BREAK.sub(" ", token.content))
        elif token.type == "table_close":
            yield lines[0], lines[1], rows, styles
            lines = []


def _width(text: str) -> int:
    from rich.cells import cell_len

    return cell_len(text)


def _lined_up(rows: list[Row], styles: list[str]) -> list[str]:
    rows = [[cell.replace("|", r"\|") for cell in row] for row in rows]
    widths = [max(3, *map(_width, column)) for column in zip(*rows, strict=True)]
    rule = [_RULES.get(style, "-{}-").format("-" * (n - 2)) for style, n in zip(styles, widths, strict=True)]
    return [
        "| " + " | ".join(cell + " " * (n - _width(cell)) for cell, n in zip(row, widths, strict=True)) + " |"
        for row in (rows[0], rule, *rows[1:])
    ]


def _paragraphs(rows: list[Row]) -> list[str]:
    """The first cell is the title, and each other cell follows on a line with its column's name."""
    header, *body = rows
    lines = [""] if body else ["", " · ".join(header), ""]
    for row in body:
        title, *rest = (
            f"{name}: {cell}" if name and cell else cell for name, cell in zip(header, row, strict=True)
        )
        lines += [f"**{title.replace('**', '')}**  "] if title else []
        lines += [*(f"{line}  " for line in rest if line), ""]  # two spaces keep the line break
    return lines
