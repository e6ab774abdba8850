"""Turns Parquet into JSON Lines and a workbook into CSV, as a process of its own.

A few bytes of either can ask a native library for all the memory there is, which ends the process
that it runs in. This file is run as a script, so it imports nothing of the package.

`heeds_types` is the flag `heeds_stored_types` of the rules that the file is read under.
"""

import csv
import hashlib
import io
import json
import math
import posixpath
import re
import struct
import sys
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from decimal import Decimal
from functools import partial
from typing import Any
from uuid import UUID

TOO_LARGE, NO_SUCH_SHEET, UNCOMPUTED = 3, 4, 5  # exit codes
FREE_MEMORY = 512 << 20  # the process may use this, and MEMORY_FACTOR times what it may print
MEMORY_FACTOR = 4

INDEX_COLUMN = "__index_level_0__"  # pandas' name for an unnamed index
CLASS_NAMES = "__class_names__"  # by column, the name of the class whose number the row has there

_ROUNDED = re.compile(r"-?[0-9]\.[0-9]{11,}e\+[0-9]+")  # a long whole number, less its last digits

# By width in bits: struct's code, and the numbers of digits that may be needed to spell one.
_NARROW_FLOATS = {16: ("e", range(3, 6)), 32: ("f", range(6, 10))}
_NARROW_TYPES = {"float16": 16, "float32": 32}
_FORMULA_OR_LONG_NUMBER = re.compile(rb"[<:]f[\s>/]|>-?[0-9]{16,}<")
_LONG_NUMBER = re.compile("-?[0-9]{16,}")
_CELL_NAME = re.compile("([A-Z]{1,3})([0-9]+)")

Row = dict[str, Any]
Mend = Callable[[Any], Any]


# Single values.


def json_value(value: Any, heeds_types: bool = False) -> Any:
    """The JSON value that stands for a cell of another type. Raises TypeError if none does."""
    if type(value).__name__ in ("NAType", "NaTType"):  # pandas' gaps
        return None
    if isinstance(value, bytes):  # such as an image, which the digest ties to its item
        return "sha256:" + hashlib.sha256(value).hexdigest()
    if hasattr(value, "isoformat"):
        return value.isoformat()
    if hasattr(value, "tolist"):
        return plain_numbers(value, heeds_types)
    if isinstance(value, Decimal | UUID) or hasattr(value, "total_seconds"):
        return str(value)
    raise TypeError(f"a value of type {type(value).__name__} cannot be recorded")


def plain_numbers(array: Any, heeds_types: bool) -> Any:
    """A scalar or an array of NumPy's or PyTorch's, as Python's numbers and lists."""
    bits = _NARROW_TYPES.get(str(getattr(array, "dtype", "")).removeprefix("torch."))
    return _as_typed(bits, array.tolist()) if bits and heeds_types else array.tolist()


def _as_typed(bits: int, number: Any) -> Any:
    """The short decimal that a narrow float was made from: 0.1, and not 0.10000000149."""
    if isinstance(number, list):
        return [_as_typed(bits, member) for member in number]
    if not math.isfinite(number) or number.is_integer():
        return number
    code, lengths = _NARROW_FLOATS[bits]
    stored = struct.pack(code, number)
    decimals = (float(f"{number:.{digits}g}") for digits in lengths)
    return next((short for short in decimals if struct.pack(code, short) == stored), number)


# Arrow's tables, and so Parquet.


def _mend_for(arrow_type: Any) -> Mend | None:
    """A function that restores a cell of this type to its writer's value.

    None if none is needed.
    """
    from arro3.core import DataType

    if DataType.is_float16(arrow_type) or DataType.is_float32(arrow_type):
        return partial(_as_typed, arrow_type.bit_width)
    # Only some writers mark a UUID as one in the schema that reaches us.
    if arrow_type == DataType.binary(16):
        return lambda cell: str(UUID(bytes=cell) if isinstance(cell, bytes) else cell)
    if DataType.is_struct(arrow_type):
        mends = _mends_of(arrow_type.fields)
        return partial(_mended, mends) if mends else None
    if DataType.is_dictionary(arrow_type):
        return _mend_for(arrow_type.value_type)
    if arrow_type.value_type is not None and (mend := _mend_for(arrow_type.value_type)):
        return lambda cells: [cell if cell is None else mend(cell) for cell in cells]
    return None


def _mends_of(fields: Iterable[Any]) -> dict[str, Mend]:
    return {field.name: mend for field in fields if (mend := _mend_for(field.type))}


def _mended(mends: dict[str, Mend], row: Any) -> Any:
    if not isinstance(row, dict):  # a pair of a map
        return row
    cells = {name: mend(row[name]) for name, mend in mends.items() if row.get(name) is not None}
    return row | cells


def _noted(schema: Any, library: str) -> Any:
    """What a library has noted in a table's schema."""
    return json.loads(schema.metadata.get(library.encode(), b"{}"))


def _range_index(schema: Any, count_rows: Callable[[], int]) -> tuple[str, range] | None:
    """The name and labels of an evenly spaced index, which pandas stores in no column."""
    for index in _noted(schema, "pandas").get("index_columns", ()):
        if not isinstance(index, dict) or index["kind"] != "range":
            continue
        name = INDEX_COLUMN if index["name"] is None else str(index["name"])
        labels = range(index["start"], index["stop"], index["step"])
        only_counts = name == INDEX_COLUMN and (labels.start, labels.step) == (0, 1)
        # The note outlives a filter of the rows. pandas then ignores it too.
        if not only_counts and name not in schema.names and len(labels) == count_rows():
            return name, labels
    return None


def _class_names(schema: Any) -> dict[str, dict[int, str]]:
    """For each column that is a ClassLabel of Hugging Face's, the name of each number."""
    features = _noted(schema, "huggingface").get("info", {}).get("features") or {}
    return {
        column: dict(enumerate(map(str, feature["names"])))
        for column, feature in features.items()
        if isinstance(feature, dict) and feature.get("_type") == "ClassLabel"
    }


def with_stored_types(
    rows: Iterable[Row], schema: Any, count_rows: Callable[[], int]
) -> Iterator[Row]:
    """An Arrow table's rows, with what its schema adds: exact values, an index and class names."""
    mends, classes = _mends_of(schema), _class_names(schema)
    index = _range_index(schema, count_rows)
    for position, given in enumerate(rows):
        row = _mended(mends, given)
        if index:
            name, labels = index
            row[name] = labels[position]
        names = {
            column: by_number[row[column]]
            for column, by_number in classes.items()
            if type(row.get(column)) is int and row[column] in by_number
        }
        yield row | {CLASS_NAMES: names} if names else row


def _parquet(data: bytes, heeds_types: bool) -> Iterator[str]:
    from arro3.io import read_parquet

    def batches() -> Any:
        return read_parquet(io.BytesIO(data), batch_size=64)

    def count_rows() -> int:
        return sum(batch.num_rows for batch in batches())

    rows = _rows_in(batches())
    if heeds_types:
        rows = with_stored_types(rows, batches().schema, count_rows)
    for row in rows:
        yield json.dumps(row, ensure_ascii=False, default=json_value) + "\n"


def _rows_in(batches: Iterable[Any]) -> Iterator[Row]:
    for batch in batches:
        columns = [column.to_pylist() for column in batch.columns]
        for cells in zip(*columns, strict=True):
            yield dict(zip(batch.column_names, cells, strict=True))


# Workbooks.


def _cell(value: Any, heeds_types: bool) -> str:
    if type(value).__name__ == "CellError":
        return str(value.value)
    if isinstance(value, float) and value.is_integer():  # a workbook has one type of number
        if abs(value) < 2**53:
            return str(int(value))
        if heeds_types and abs(value) < 2**64 and not _ROUNDED.fullmatch(repr(value)):
            return str(int(Decimal(repr(value))))
    return str(value) if isinstance(value, str | int | float) else str(json_value(value))


def _sheet_xml(data: bytes, name: str) -> tuple[bytes, bool]:
    """A sheet's XML, and whether its writer left the formulas for a spreadsheet to compute."""
    from defusedxml.ElementTree import fromstring

    archive = zipfile.ZipFile(io.BytesIO(data))
    members = {member.lower().replace("\\", "/"): member for member in archive.namelist()}
    book = fromstring(archive.read(members["xl/workbook.xml"]))
    links = fromstring(archive.read(members["xl/_rels/workbook.xml.rels"]))
    sheet = next(sheet for sheet in book.iterfind(".//{*}sheet") if sheet.get("name") == name)
    link_id = next(value for key, value in sheet.items() if key.endswith("}id"))
    target = next(link.get("Target") for link in links if link.get("Id") == link_id)
    path = posixpath.normpath(posixpath.join("/xl", target.removeprefix("xl/")))
    asks = [settings.get("fullCalcOnLoad") for settings in book.iterfind("{*}calcPr")]
    return archive.read(members[path[1:].lower()]), asks in (["1"], ["true"])


def _written_cells(xml: bytes) -> Iterator[tuple[int, int, Any]]:
    """The row and the column of each cell, from 0, and its element."""
    from defusedxml.ElementTree import iterparse

    row = -1
    for _, element in iterparse(io.BytesIO(xml)):
        if element.tag.rpartition("}")[2] != "row":
            continue
        row, column = int(element.get("r", row + 2)) - 1, -1
        for cell in element.iterfind("{*}c"):
            column += 1
            if place := _CELL_NAME.fullmatch(cell.get("r", "")):
                row, column = int(place[2]) - 1, _column_number(place[1])
            yield row, column, cell
        element.clear()


def _column_number(letters: str) -> int:
    number = 0
    for letter in letters:
        number = 26 * number + ord(letter) - ord("A") + 1
    return number - 1


def _long_numbers(data: bytes, name: str) -> dict[tuple[int, int], str]:
    """By row and column, the whole numbers with more digits than the library's floats keep.

    Exits at a formula with no saved value, which the library would give as an empty cell.
    """
    xml, awaits_computing = _sheet_xml(data, name)
    numbers = {}
    for row, column, cell in _written_cells(xml) if _FORMULA_OR_LONG_NUMBER.search(xml) else ():
        saved, kind = cell.findtext("{*}v"), cell.get("t", "n")
        is_unsaved = saved is None or (not saved and kind != "str")
        is_stand_in = awaits_computing and saved == "0" and kind == "n"  # XlsxWriter's, for any
        has_formula = cell.find("{*}f") is not None and kind != "inlineStr"
        if has_formula and (is_unsaved or is_stand_in):
            print(json.dumps(cell.get("r") or f"R{row + 1}C{column + 1}"))
            sys.exit(UNCOMPUTED)
        if kind == "n" and _LONG_NUMBER.fullmatch(saved or ""):
            numbers[row, column] = saved
    return numbers


def _sheet(data: bytes, name: str | None, heeds_types: bool) -> Iterator[str]:
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    names = [name] if name in book.sheet_names else book.sheet_names
    if name is None:
        sheets = book.sheets_metadata
        visible = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
        names = [title for title in visible if book.get_sheet_by_name(title).start] or names[:1]
    if len(names) != 1 or name not in (None, names[0]):
        print(json.dumps(names))
        sys.exit(NO_SUCH_SHEET)
    sheet = book.get_sheet_by_name(names[0])
    long_numbers = _long_numbers(data, names[0]) if heeds_types else {}
    if not sheet.start:
        return
    # The library gives every row from the first, but leaves out the empty columns on the left.
    rows: Any = sheet.iter_rows(preserve_errors=heeds_types)
    for row, cells in enumerate(rows):
        line = io.StringIO()
        csv.writer(line, quoting=csv.QUOTE_ALL).writerow(
            long_numbers.get((row, column)) or _cell(cell, heeds_types)
            for column, cell in enumerate(cells, sheet.start[1])
        )
        yield line.getvalue()


def _main(format: str, limit: int, sheet: str | None, heeds_types: bool) -> None:
    with suppress(ImportError, ValueError):  # not every system can cap a process
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_DATA, (FREE_MEMORY + MEMORY_FACTOR * limit,) * 2)
    data = sys.stdin.buffer.read()
    lines = _parquet(data, heeds_types) if format == "parquet" else _sheet(data, sheet, heeds_types)
    for line in lines:
        limit -= sys.stdout.buffer.write(line.encode())
        if limit < 0:
            sys.exit(TOO_LARGE)


if __name__ == "__main__":
    _main(*json.loads(sys.argv[1]))
