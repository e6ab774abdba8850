"""Writes rows as Parquet, in bounded memory.

The library takes a stream only from one of its own readers, so the rows reach it as a temporary
file of JSON Lines.
"""

import io
import json
from collections import Counter
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from tempfile import TemporaryFile
from typing import IO, Any, BinaryIO, cast

import arro3.io
from arro3.core import DataType, Field, Schema

from idkmesh_ledger.audit.table.columns import CellType, Column, FlatRow

_GROUP_BYTES = 32 << 20  # of rows as JSON. The library holds one group of rows in memory
_BATCH_ROWS = 1024
_TYPES: dict[CellType, DataType] = {
    "text": DataType.string(),
    "integer": DataType.int64(),
    "number": DataType.float64(),
    "boolean": DataType.bool(),
    "json": DataType.string(),
}
_as_json = json.JSONEncoder(ensure_ascii=False).encode


class _PatientFile(io.RawIOBase):
    """A file that keeps a write error in `failure`, since raising it would crash the library."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self.failure: OSError | None = None

    def write(self, data: Any) -> int:
        if self.failure is None:
            try:
                self._file.write(data)
            except OSError as error:
                self.failure = error
        return len(data)


def write_parquet(
    columns: Sequence[Column], rows: Iterable[FlatRow], file: BinaryIO, *, created_by: str
) -> None:
    """Write rows that have these columns. Raises OSError if a disk does not take them."""
    schema = Schema([Field(column.name, _TYPES[column.type]) for column in columns])
    target = _PatientFile(file)
    with TemporaryFile() as lines:
        row_bytes = _write_lines(columns, rows, lines)
        group_rows = max(1, _GROUP_BYTES // max(1, row_bytes))
        lines.seek(0)

        def convert() -> None:
            batches = arro3.io.read_json(lines, schema, batch_size=min(group_rows, _BATCH_ROWS))
            arro3.io.write_parquet(
                batches,
                cast(IO[bytes], target),
                compression="snappy",
                created_by=created_by,
                max_row_group_size=group_rows,
            )

        # Ctrl-C inside `target.write` would crash it too, and reaches only the main thread.
        with ThreadPoolExecutor(1) as other_thread:
            other_thread.submit(convert).result()
    if target.failure:
        raise target.failure


def _write_lines(columns: Sequence[Column], rows: Iterable[FlatRow], lines: IO[bytes]) -> int:
    """Write the rows with every cell in its column's type.

    Returns a row's mean size in the largest batch, since long rows may all stand together.
    """
    mixed = [column.name for column in columns if column.type == "json"]
    batch_bytes = Counter[int]()
    row_count = 0
    for row in rows:
        as_text = {name: _as_json(row[name]) for name in mixed if _needs_spelling(row[name])}
        line = _as_json(row | as_text).encode() + b"\n"
        batch_bytes[row_count // _BATCH_ROWS] += lines.write(line)
        row_count += 1
    return max(batch_bytes.values()) // min(row_count, _BATCH_ROWS) if row_count else 0


def _needs_spelling(cell: object) -> bool:
    return cell is not None and not isinstance(cell, str)
