"""Tables in memory: pandas, polars, Arrow and Hugging Face datasets, known by their methods.

`heeds_types` is the flag `heeds_stored_types` of the rules that the table is read under.
"""

import json
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from typing import Any

from idkmesh_ledger.messages import shown
from idkmesh_ledger.readers.tables.converter import json_value, with_stored_types
from idkmesh_ledger.readers.tables.names import INDEX_COLUMN
from idkmesh_ledger.readers.tables.values import Json
from idkmesh_ledger.store.errors import InputError


def is_pandas_frame(table: Any) -> bool:
    """Whether the table is a DataFrame of pandas, and so has an index."""
    return hasattr(table, "reset_index") and hasattr(table, "columns")


def frame_rows(table: Any, heeds_types: bool) -> Iterable[Mapping[str, Json]] | None:
    """The rows of a data frame or a dataset. None for anything else."""
    rows: Iterable[dict[str, Json]]
    if is_pandas_frame(table):
        return _pandas_rows(_with_index_as_columns(table), heeds_types)
    if hasattr(table, "to_dicts"):  # polars
        # Only the floats' types matter, and not every other type of polars is one of Arrow's.
        floats = [name for name, dtype in table.schema.items() if "Float" in str(dtype)]
        rows, typed = table.iter_rows(named=True), table.head(0).select(floats)
    elif hasattr(table, "to_pylist"):  # Arrow
        rows, typed = table.to_pylist(), getattr(table, "schema", None)
    elif hasattr(table, "to_list") and hasattr(table, "features"):  # datasets, images undecoded
        rows, typed = table.to_list(), getattr(table.features, "arrow_schema", None)
    else:
        return None
    schema = _arrow_schema(typed) if heeds_types else None
    return rows if schema is None else with_stored_types(rows, schema, lambda: len(table))


def _arrow_schema(typed: Any) -> Any:
    """The schema of anything that speaks Arrow's interface, or None."""
    from arro3.core import Schema, Table

    try:
        if hasattr(typed, "__arrow_c_schema__"):
            return Schema.from_arrow(typed)
        return Table.from_arrow(typed).schema if hasattr(typed, "__arrow_c_stream__") else None
    except ValueError as error:
        raise InputError(
            f"a column's type cannot be read ({shown(str(error), 100)}). Cast it to a plain one."
        ) from None


def _pandas_rows(frame: Any, heeds_types: bool) -> list[dict[str, Json]]:
    rows: list[dict[str, Json]] = frame.to_dict("records")
    # That widens a float32, so each is put back for `json_value` to read.
    for name, column in frame.items() if heeds_types else ():
        cells = column.to_numpy() if column.dtype.kind in "fO" else ()
        for row, cell in zip(rows, cells, strict=False):
            if type(cell).__name__ in ("float16", "float32") and type(row[name]) is float:
                row[name] = cell
    return rows


def _with_index_as_columns(frame: Any) -> Any:
    """A pandas frame, with its index among the columns unless that only counts the rows."""
    if not frame.columns.is_unique:
        raise InputError("two columns of the data frame have one name. Rename one.")
    named = [name for name in frame.index.names if name is not None and name not in frame.columns]
    if named:
        return frame.reset_index(named)
    if frame.index.names == [None] and list(frame.index) != list(range(len(frame))):
        return frame.reset_index(names=INDEX_COLUMN)
    return frame


def json_texts(rows: Iterable[Json], name: str, heeds_types: bool) -> Iterator[str]:
    """Each row as JSON. Raises InputError for one that JSON cannot hold."""
    encoder = json.JSONEncoder(default=partial(json_value, heeds_types=heeds_types))
    for number, row in enumerate(rows, 1):
        try:
            yield encoder.encode(row)
        except (TypeError, ValueError, RecursionError) as error:
            raise InputError(
                f"{name}, row {number}: {error}. Give text, numbers, lists and dicts."
            ) from None
