"""The balances of a bank statement, which stand above its operations or among them, and are none of them."""

import re
from itertools import pairwise

from tools.readers.dates import is_date
from tools.readers.numbers import read_number
from tools.readers.rows import Row, filled_cells, is_value
from tools.tables.sheet import pack

_BALANCE = re.compile(r"\b(?:остаток|баланс|сальдо|balance|saldo|kontostand|solde)\b", re.IGNORECASE)
# No operation is described in these words.
_CERTAIN = (
    r"(?:(?:входящ|исходящ|начальн|конечн)\w\w (?:остаток|сальдо|баланс)"
    r"|(?:opening|closing|beginning|starting|ending) balance|balance (?:brought|carried) forward)"
    r"(?: (?:на|as of|as at|on|at) [^\0]{1,30}|:)? *\0"
)
# These could describe one, but it would have a date.
_LIKELY = (
    r"(?:(?:остаток|баланс|сальдо)(?: средств| по сч[её]ту)? на (?:начало|конец|\d)|обороты? за "
    r"|(?:available|current) balance"
    r"|balance (?:as of|as at|on|at) |kontostand|(?:anfangs|end)saldo|saldo (?:początkowe|końcowe))"
)
_CERTAIN_LABEL, _LABEL = re.compile(rf"\0 *{_CERTAIN}"), re.compile(rf"\0[ #]*(?:{_CERTAIN}|{_LIKELY})")
_MOST_FIGURES = 8  # rows with a number; more make a table of its own
_FEW_FIGURES = 3


def is_balance(cells: list[str]) -> bool:
    packed = f"\0{pack(cells)}\0".lower()
    return bool(_LABEL.search(packed)) and (bool(_CERTAIN_LABEL.search(packed)) or not _has_date(cells))


def has_operations(rows: list[Row]) -> bool:
    """Elsewhere, as in a plan by months or a list of daily balances, a balance is data."""
    return any(_is_operation(cells) and not is_balance(cells) for _, cells in rows)


def balance_block(head: list[Row]) -> int:
    """How many of a file's first rows are a block of balances above the header of the operations."""
    rows = [filled_cells(cells) for _, cells in head]
    # An opening balance may stand between the header and the first operation.
    others = [(n, cells) for n, cells in enumerate(rows) if not _is_undated_balance(cells)]
    headers = (
        index
        for (index, cells), (_, below) in pairwise(others)
        if len(cells) > 1 and not any(map(is_value, cells)) and _heads_operations(cells, below)
    )
    block = rows[: next(headers, 0)]
    figures = [cells for cells in block if any(map(read_number, cells))]
    if len(figures) > _MOST_FIGURES or any(is_date(cells[0]) for cells in figures):
        return 0
    if any(map(is_balance, figures)):
        return len(block)
    if len(figures) <= _FEW_FIGURES and any(_BALANCE.match(cells[0]) for cells in figures):
        return len(block)
    # Or one row of figures under their names, unless this is a report, whose next table has a title.
    is_named = any(_BALANCE.search(pack(cells)) for cells, below in pairwise(block) if below in figures)
    return len(block) if is_named and len(figures) == 1 and len(block[-1]) > 1 else 0


def _heads_operations(names: list[str], below: list[str]) -> bool:
    return len(names) >= len(below) and _is_operation(below) and not _BALANCE.match(below[0])


def _is_undated_balance(cells: list[str]) -> bool:
    return is_balance(cells) and any(map(read_number, cells)) and not _has_date(cells)


def _is_operation(cells: list[str]) -> bool:
    return _has_date(cells) and any(map(read_number, filled_cells(cells)))


def _has_date(cells: list[str]) -> bool:
    return any(map(is_date, filled_cells(cells)))
