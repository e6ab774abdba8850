"""The one reader of users' tables: CSV, TSV, JSON and JSON Lines."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, repeat
from typing import Any

from idkmesh_ledger.readers.tables.delimited import read_delimited
from idkmesh_ledger.readers.tables.json_rows import json_format, read_json_array, read_json_lines
from idkmesh_ledger.readers.tables.names import id_text, listed, loose_name, normal_name
from idkmesh_ledger.readers.tables.numbers import Number, read_numbers
from idkmesh_ledger.readers.tables.text import table_text
from idkmesh_ledger.readers.tables.values import storable
from idkmesh_ledger.store.errors import InputError
from idkmesh_ledger.store.text import shown

__all__ = ["TABLE_FORMATS", "Table", "normal_name", "read_table", "table_of"]

TABLE_FORMATS = ("csv", "tsv", "json", "jsonl")


@dataclass(frozen=True)
class Table:
    """Rows by column name. A CSV cell is text, and an empty one is absent from its row."""

    name: str
    format: str
    columns: list[str]
    rows: list[dict[str, Any]]
    lines: Sequence[int] | None  # where each row starts; None for rows that were never in a file
    delimiter: str = ""

    def places(self) -> list[str]:
        """Where each row is, for messages: "line 7"."""
        if self.lines is None:
            return [f"row {number}" for number in range(1, len(self.rows) + 1)]
        if len(self.lines) > 1 and self.lines[0] == self.lines[1]:
            return [f"line {line}, row {number}" for number, line in enumerate(self.lines, 1)]
        return [f"line {line}" for line in self.lines]

    def where(self, index: int) -> str:
        """The file and place of one row, to open an error message with."""
        return f"{self.name}, {self.places()[index]}"

    def column(self, *names: str) -> str | None:
        """The column for the first of `names` that has one, in any letter case or spacing."""
        for name in names:
            loose = loose_name(name)
            found = [column for column in self.columns if loose_name(column) == loose]
            if len(found) == 1:
                return found[0]
            for exact in (name, normal_name(name)) if found else ():
                if all(exact in row or row.keys().isdisjoint(found) for row in self.rows):
                    return exact
            if found:
                raise InputError(
                    f"{self.name} spells {shown(name)} in several ways: {listed(found)}. Keep one."
                )
        return None

    def values(self, column: str | None) -> list[Any]:
        """The column's value in each row, None where absent."""
        if column is None:
            return [None] * len(self.rows)
        return list(map(dict.get, self.rows, repeat(column)))

    def ids(self, column: str | None) -> list[str | None]:
        """The column as ids, which are text; None where absent."""
        values = self.values(column)
        with suppress(TypeError):  # the usual column, all text, is read without a Python loop
            if all(texts := list(map(str.strip, values))):
                return list(texts)
        ids = list(map(id_text, values))
        if None in ids:
            for index, (value, text) in enumerate(zip(values, ids, strict=True)):
                if text is None and value is not None and type(value) is not str:
                    raise InputError(
                        f"{self.where(index)}: {shown(column)} is {shown(value)}. "
                        "Write text or a whole number."
                    )
        return ids

    def numbers(self, column: str | None, *, scores: bool = False) -> list[Number | None]:
        """The column as finite numbers, None where absent. `scores` admits true, false and 75%."""
        if column is None:
            return [None] * len(self.rows)
        return read_numbers(
            self.values(column),
            lambda index: f"{self.where(index)}: in column {shown(column)},",
            semicolons=self.delimiter == ";",
            scores=scores,
        )


def read_table(
    data: bytes,
    name: str,
    expect: Iterable[str] = ("id", "item"),
    *,
    format: str | None = None,
    lone_row: bool = False,
) -> Table:
    """Reads a table, telling its format from its content unless `format` is given.

    `expect` names columns that tell the header from a title, and a row from an object that holds
    the rows. With `lone_row`, a file of one JSON object is one row, whatever it holds.
    """
    text = table_text(data, name)
    if not text or text.isspace():
        return Table(name, format or "csv", [], [], [])
    marks = {loose_name(each) for each in expect}
    format = format or json_format(text, name)
    if format == "jsonl":
        rows, lines = read_json_lines(text, name)
    elif format == "json":
        rows, lines = read_json_array(text, name, marks, lone_row)
    else:
        tabs = format == "tsv" or (format is None and name.lower().endswith(".tsv"))
        cells = read_delimited(text, name, marks, "\t" if tabs else ",")
        format = "tsv" if cells.delimiter == "\t" else "csv"
        return Table(name, format, cells.columns, cells.rows, cells.lines, cells.delimiter)
    return Table(name, format, _keys(rows), rows, lines)


def table_of(rows: Iterable[Mapping[str, Any]], name: str) -> Table:
    """A table of copies of in-memory rows. NaN, pandas' mark for a gap, is an absent field."""
    copies = []
    for number, row in enumerate(rows, 1):
        where = f"{name}, row {number}"
        if not isinstance(row, dict | Mapping):
            raise InputError(f"{where} is a {type(row).__name__}. Give a dict for each row.")
        present = {k: v for k, v in row.items() if not isinstance(v, float) or v == v}
        copies.append(storable(present, where))
    return Table(name, "json", _keys(copies), copies, None)


def _keys(rows: list[dict[str, Any]]) -> list[str]:
    return list(dict.fromkeys(chain.from_iterable(rows)))
