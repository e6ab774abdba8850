"""Turns one column in memory, such as `frame["label"]`, into rows, with any ids that it has."""

from collections.abc import Callable, Collection
from typing import Any

from idkmesh_ledger.readers.tables.frames import frame_rows
from idkmesh_ledger.readers.tables.values import Fields

VALUE = "__value__"  # the column's name in the rows that are made of it


def is_pandas_series(given: Any) -> bool:
    """Whether the object is a Series of pandas, and so has an index."""
    return hasattr(given, "to_frame") and hasattr(given, "iloc")


def column_rows(
    given: Any, heeds_types: bool, choose: Callable[[Collection[str]], Collection[str]]
) -> list[Fields] | None:
    """A row for each value of a Series, an array or a dataset's column. None for anything else.

    A row has VALUE, and the index of a pandas Series. A dataset's column knows its dataset, and
    `choose` picks which of the other columns there come along.
    """
    rows = frame_rows(_as_table(given, choose), heeds_types)
    if rows is not None:
        return list(map(dict, rows))
    is_array = hasattr(given, "tolist") and getattr(given, "ndim", 1) > 0
    if is_array or _is_of_dataset(given):  # the latter is nested in another column
        return [{VALUE: value} for value in given]
    return None


def _is_of_dataset(given: Any) -> bool:
    return hasattr(given, "source") and hasattr(given, "column_name")


def _as_table(given: Any, choose: Callable[[Collection[str]], Collection[str]]) -> Any:
    """A table of the column's own library, so that its types are read as any table's are."""
    if is_pandas_series(given) or (hasattr(given, "to_frame") and hasattr(given, "to_arrow")):
        return given.to_frame(VALUE)  # pandas, or polars
    if _is_of_dataset(given) and hasattr(given.source, "select_columns"):
        dataset, name = given.source, given.column_name
        others = choose([column for column in dataset.column_names or () if column != name])
        return dataset.select_columns([*others, name]).rename_column(name, VALUE)
    if hasattr(given, "to_pylist") and hasattr(given, "type"):  # Arrow
        from arro3.core import Table

        return _ArrowColumn(given, Table.from_pydict({VALUE: given}).schema)
    return None


class _ArrowColumn:
    """An array of Arrow's, as a table of one column."""

    def __init__(self, array: Any, schema: Any) -> None:
        self._array, self.schema = array, schema

    def to_pylist(self) -> list[Fields]:
        return [{VALUE: value} for value in self._array.to_pylist()]
