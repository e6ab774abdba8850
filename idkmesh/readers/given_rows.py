"""The rows in what a program gives to `record`: one row, several, a table or one column."""

import json
from collections.abc import Collection, Iterable, Mapping
from functools import partial
from typing import Any

from idkmesh_ledger.readers.row_items import telling_columns
from idkmesh_ledger.readers.rows import Frozen, Options, answer_field, is_reported
from idkmesh_ledger.readers.tables.frames import frame_rows, json_texts
from idkmesh_ledger.readers.tables.names import CLASS_NAMES, INDEX_COLUMN, loose_name
from idkmesh_ledger.readers.tables.series import VALUE, column_rows, is_pandas_series
from idkmesh_ledger.readers.tables.values import Fields, Json

_NAME = "the input"


def rows_in(given: Any, frozen: Frozen, options: Options) -> Iterable[Mapping[str, Json]]:
    """The rows to read. A single column holds the answers or, if they are reported, the scores."""
    if isinstance(given, dict | Mapping):
        return [given]
    if isinstance(given, list | tuple):
        return given
    heeds_types = frozen.version.heeds_stored_types
    names = _ColumnNames(frozen, options)
    rows: Iterable[Mapping[str, Json]] | None
    if is_pandas_series(given) and names.are_labels_of_a_row(given.index):
        rows = [_row_of(given, names)]
    elif (column := column_rows(given, heeds_types, names.that_tell_items)) is not None:
        rows = map(partial(_named, names), column)
    else:
        rows = frame_rows(given, heeds_types)
    return given if rows is None else map(json.loads, json_texts(rows, _NAME, heeds_types))


class _ColumnNames:
    """The columns in which the cohort looks for an item and for what an arm gave."""

    def __init__(self, frozen: Frozen, options: Options) -> None:
        self._frozen = frozen
        named = {**options.columns, **frozen.results.get("map", {})}
        mapped = {loose_name(name): column for name, column in named.items()}
        value = "score" if is_reported(frozen) else answer_field(frozen) or "answer"
        self.value = mapped.get(loose_name(value), value)
        self.item = mapped.get("item", "item")
        self._of_ids = set(map(loose_name, (self.item, frozen.id_field, "id")))

    def with_ids(self, columns: Iterable[object]) -> list[str]:
        """Those of these columns that may hold the items' ids."""
        return [name for name in map(str, columns) if loose_name(name) in self._of_ids]

    def that_tell_items(self, columns: Collection[str]) -> list[str]:
        """The columns that show which item a row is about: by an id, or else by a text."""
        return self.with_ids(columns) or list(telling_columns(self._frozen, columns))

    def are_labels_of_a_row(self, labels: Collection[object]) -> bool:
        """Whether a Series with this index is one row of a frame, and not one of its columns."""
        fields = {*self._of_ids, loose_name(self.value)}
        return any(isinstance(label, str) and loose_name(label) in fields for label in labels)


def _row_of(series: Any, names: _ColumnNames) -> Fields:
    """The fields of a Series that is one row of a frame. Its name may be the item's id."""
    row = dict(zip(series.index, series.to_numpy(), strict=True))
    if isinstance(series.name, str) and not names.with_ids(row):
        row[names.item] = series.name
    return row


def _named(names: _ColumnNames, row: Fields) -> Fields:
    """A row of a single column, with the names that the cohort reads."""
    value = row.pop(VALUE)
    row.pop(CLASS_NAMES, None)
    row |= value if isinstance(value, dict) else {names.value: value}
    if isinstance(row.get(INDEX_COLUMN), str) and not names.with_ids(row):
        row[names.item] = row.pop(INDEX_COLUMN)
    return row
