"""A few rows of the table of outcomes, cut to fit a terminal."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from idkmesh_ledger.audit.table.columns import FIELD, METRIC, VALUE, FlatRow
from idkmesh_ledger.messages import visible
from idkmesh_ledger.reports.plain import Figures, shortened

_LINE_WIDTH = 118
_CELL_WIDTH = 32
_GAP = 2  # between columns
_ALWAYS_SHOWN = ("item", "arm", "repeat", "status", "score")
_SHOWN_IF_FILLED = ("extracted", "key", "answer", "error", "note")


class Preview(NamedTuple):
    lines: list[Sequence[str]]  # the header, and then each row
    left_out: list[str]  # the names of the other columns


def preview_of(rows: Sequence[FlatRow]) -> Preview:
    """The columns that tell most about these rows, as many as fit. There must be a row."""
    names = list(rows[0])
    further = [name for name in names if name.startswith((FIELD, METRIC, VALUE))]
    heads = _names(names)
    shown: dict[str, list[str]] = {}
    used = 0
    for name in (*_ALWAYS_SHOWN, *_SHOWN_IF_FILLED, *further):
        cells = _cells(name, [row[name] for row in rows])
        column = [heads[name], *cells]
        width = _GAP + max(map(len, column))
        if name in _ALWAYS_SHOWN or (any(cells) and used + width <= _LINE_WIDTH):
            shown[name] = column
            used += width
    lines: list[Sequence[str]] = list(zip(*shown.values(), strict=True))
    return Preview(lines, [name for name in names if name not in shown])


def _names(names: Sequence[str]) -> dict[str, str]:
    short = shortened(map(visible, names), _CELL_WIDTH, "...")
    return {name: short[visible(name)] for name in names}


def _cells(column: str, cells: Sequence[object]) -> list[str]:
    """A column's cells as short texts. Names or numbers that differ still look different."""
    if column in ("item", "arm"):
        texts = list(map(str, cells))
        return list(map(_names(texts).__getitem__, texts))
    figure = Figures((cell for cell in cells if isinstance(cell, float)), digits=6)
    return [figure(cell) if isinstance(cell, float) else _short(cell) for cell in cells]


def _short(cell: object) -> str:
    """A cell as one short line, in which nothing can act on a terminal."""
    if cell is None:
        return ""
    text = cell if isinstance(cell, str) else json.dumps(cell, ensure_ascii=False)
    text = visible(text[: _CELL_WIDTH + 1])
    return text if len(text) <= _CELL_WIDTH else text[: _CELL_WIDTH - 3] + "..."
