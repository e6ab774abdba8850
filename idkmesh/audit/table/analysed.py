"""`outcomes.jsonl`, as an analysis reads it. docs/reference/analysis.md, "The rows".

Verdicts rest on these bytes, so rules 3 fixes them. A column that the table gains is not added.
Numbers that come from them read "recomputed", so they lack a script's note, which `reproduce` does
not compare, and any metric that was not declared, which no caution would name.
"""

import json
from collections.abc import Callable, Iterable, Iterator

from idkmesh_ledger.audit.table.columns import FIELD, ITEM, METRIC, VALUE, ColumnSurvey, FlatRow
from idkmesh_ledger.audit.table.row import Fields, Row
from idkmesh_ledger.audit.table.table import OutcomeTable
from idkmesh_ledger.core.model.definition import Definition
from idkmesh_ledger.core.model.track import frozen_track
from idkmesh_ledger.core.verdicts.deciding import as_recorded

_FIRST_COLUMNS = (
    *("item", "arm", "repeat", "status", "score", "answer"),
    *("extracted", "key", "error", "tries"),
)


class AnalysedRows:
    """The lines of `outcomes.jsonl`, when called. `rows` must give the same rows each time."""

    def __init__(self, definition: Definition, rows: Callable[[], Iterable[Row]]) -> None:
        self._rows, self._metrics = rows, definition.metrics
        survey = ColumnSurvey()
        survey.note_each(METRIC, dict.fromkeys(definition.metrics))
        survey.note_each(VALUE, dict.fromkeys(definition.values))
        for row in rows():
            survey.note_each("", self._named_cells(row))
        names = (column.name for column in survey.columns())
        prefixed = (name for name in names if name.startswith((ITEM, FIELD, METRIC, VALUE)))
        self._empty_row: FlatRow = dict.fromkeys([*_FIRST_COLUMNS, *prefixed])

    def __call__(self) -> Iterator[bytes]:
        for row in self._rows():
            first = {name: getattr(row, name) for name in _FIRST_COLUMNS}
            if row.score is not None:
                first["score"] = float(row.score)
            cells = {**self._empty_row, **first, **self._named_cells(row)}
            yield json.dumps(cells).encode() + b"\n"

    def _named_cells(self, row: Row) -> FlatRow:
        declared = {name: cell for name, cell in row.metrics.items() if name in self._metrics}
        maps = {ITEM: row.item_fields, FIELD: row.fields}
        maps |= {METRIC: _with_floats(declared), VALUE: _with_floats(row.values)}
        return {
            prefix + name: cell for prefix, cells in maps.items() for name, cell in cells.items()
        }


def _with_floats(cells: Fields) -> Fields:
    """The cells with integers as floats, so that a script cannot tell 3 from 3.0."""
    return {name: float(cell) if isinstance(cell, int) else cell for name, cell in cells.items()}


def rows_to_analyse(table: OutcomeTable) -> AnalysedRows:
    """The frozen arms' rows, for the items that count. Nothing that joins later changes them."""
    track = frozen_track(table.cohort)
    left_out = as_recorded(track).without

    def rows() -> Iterator[Row]:
        positions = (position for position in table.positions if position not in left_out)
        return table.rows(positions, list(track.arms))

    return AnalysedRows(table.cohort.definition, rows)
