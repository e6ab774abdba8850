"""Writes rows as CSV, JSON Lines or Parquet, one row at a time."""

import codecs
import csv
import json
import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO, NamedTuple

from idkmesh_ledger.audit.table.columns import FIXED_COLUMNS, PREFIXES, FlatRow
from idkmesh_ledger.audit.table.selection import Selection
from idkmesh_ledger.store.errors import InputError
from idkmesh_ledger.user.outputs import OutputKind, check_output, write_output
from idkmesh_ledger.user.places import StrPath
from idkmesh_ledger.user.spreadsheets import spreadsheet_cell

_KIND = "a table that `outcomes` wrote"
_PARQUET_WRITER = "idkmesh-ledger outcomes"
_LONGEST_FIRST_LINE = 64 << 20  # bytes
_PARQUET_TAIL = 1 << 16  # bytes. About 3 for each column follow the writer's name


class _Format(NamedTuple):
    write: Callable[[Selection, BinaryIO], None]
    is_ours: Callable[[BinaryIO], bool]


def write_json_lines(rows: Iterable[FlatRow], file: BinaryIO) -> None:
    """Write each row as one line of ASCII, so that no reader finds a line's end inside a text."""
    for row in rows:
        file.write(json.dumps(row).encode() + b"\n")


def _write_csv(rows: Selection, file: BinaryIO) -> None:
    writer = csv.writer(codecs.getwriter("utf-8")(file))
    writer.writerow(spreadsheet_cell(column.name) for column in rows.table.columns)
    for row in rows:
        writer.writerow(map(spreadsheet_cell, row.values()))


def _write_parquet(rows: Selection, file: BinaryIO) -> None:
    from idkmesh_ledger.audit.table.parquet import write_parquet  # loads a native library

    write_parquet(rows.table.columns, rows, file, created_by=_PARQUET_WRITER)


def _are_our_columns(names: list[str]) -> bool:
    """Whether `outcomes` could have written these columns. Replacing would lose a user's own."""
    fixed, further = names[: len(FIXED_COLUMNS)], names[len(FIXED_COLUMNS) :]
    return fixed == list(FIXED_COLUMNS) and all(name.startswith(PREFIXES) for name in further)


def _is_our_csv(file: BinaryIO) -> bool:
    with suppress(ValueError, csv.Error):
        return _are_our_columns(next(csv.reader([file.readline(_LONGEST_FIRST_LINE).decode()])))
    return False


def _is_our_json_lines(file: BinaryIO) -> bool:
    with suppress(ValueError, RecursionError):
        first = json.loads(file.readline(_LONGEST_FIRST_LINE))
        return isinstance(first, dict) and _are_our_columns(list(first))
    return False


def _is_our_parquet(file: BinaryIO) -> bool:
    size = file.seek(0, os.SEEK_END)
    file.seek(max(0, size - _PARQUET_TAIL))
    tail = file.read()
    return tail.endswith(b"PAR1") and _PARQUET_WRITER.encode() in tail


_FORMATS = {
    ".csv": _Format(_write_csv, _is_our_csv),
    ".jsonl": _Format(write_json_lines, _is_our_json_lines),
    ".parquet": _Format(_write_parquet, _is_our_parquet),
}


def _format_of(file: StrPath) -> _Format:
    found = _FORMATS.get(Path(file).suffix.lower())
    if found is None:
        raise InputError(f"{file} must end in .csv, .jsonl or .parquet")
    return found


def check_table_file(file: StrPath, place: str) -> None:
    """Refuse now a file that `write_table_file` would refuse. `place` is the ledger's."""
    check_output(file, place, OutputKind(_KIND, _format_of(file).is_ours))


def write_table_file(rows: Selection, file: StrPath, place: str) -> None:
    """Write the rows in the format that the file's ending names. It appears whole or not at all."""
    write, is_ours = _format_of(file)
    write_output(file, partial(write, rows), place, OutputKind(_KIND, is_ours))
