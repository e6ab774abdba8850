"""Tables in memory: pandas, polars, Arrow and Hugging Face datasets, known by their methods."""

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from idkmesh_ledger.readers.tables.converter import json_value
from idkmesh_ledger.readers.tables.names import INDEX_COLUMN
from idkmesh_ledger.store.errors import InputError


def frame_rows(table: Any) -> Iterable[Mapping[str, Any]] | None:
    """None for anything but such a table."""
    rows: Iterable[Mapping[str, Any]] | None = None
    if hasattr(table, "reset_index") and hasattr(table, "columns"):  # pandas
        if not table.columns.is_unique:
            raise InputError("two columns of the data frame have one name. Rename one.")
        if named := [n for n in table.index.names if n is not None and n not in table.columns]:
            table = table.reset_index(named)
        elif table.index.names == [None] and list(table.index) != list(range(len(table))):
            table = table.reset_index(names=INDEX_COLUMN)
        rows = table.to_dict("records")
    elif hasattr(table, "to_dicts"):  # polars
        rows = table.iter_rows(named=True)
    elif hasattr(table, "to_pylist"):  # Arrow
        rows = table.to_pylist()
    elif hasattr(table, "to_list") and hasattr(table, "features"):  # datasets, images undecoded
        rows = table.to_list()
    return rows


def json_texts(rows: Iterable[Any], name: str) -> Iterator[str]:
    for number, row in enumerate(rows, 1):
        try:
            yield json.dumps(row, default=json_value)
        except (TypeError, ValueError, RecursionError) as error:
            raise InputError(
                f"{name}, row {number}: {error}. Give text, numbers, lists and dicts."
            ) from None


def rows_in(given: Any, name: str) -> Iterable[Mapping[str, Any]]:
    """The rows of a table, of a list of dicts, or of one dict."""
    if isinstance(given, dict | Mapping):
        return [given]
    rows = frame_rows(given)
    return given if rows is None else map(json.loads, json_texts(rows, name))
