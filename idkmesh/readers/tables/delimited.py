"""CSV and TSV as spreadsheets and people write them."""

import csv
import io
import re
from collections.abc import Collection, Iterator
from itertools import islice
from typing import Any, NamedTuple

from idkmesh_ledger.readers.tables.names import loose_name, normal_name
from idkmesh_ledger.store.errors import InputError
from idkmesh_ledger.store.text import shown

MAX_TITLE_ROWS = 20
SAMPLE_ROWS = 60
SAMPLE_CHARACTERS = 1 << 20

_SEP_LINE = re.compile(r'"?sep=([^\w"\n])"?[,;\t ]*\n', re.IGNORECASE)
_UNNAMED = re.compile(r"|unnamed:_\d+")  # pandas reads an empty header back as "Unnamed: 0"


class Cells(NamedTuple):
    delimiter: str
    columns: list[str]
    rows: list[dict[str, Any]]
    lines: list[int]


def read_delimited(text: str, name: str, expect: Collection[str], likely: str) -> Cells:
    """The rows under the header. `expect` has loose names that mark a row as the header."""
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if len(text) > csv.field_size_limit():
        csv.field_size_limit(min(len(text), 2**31 - 1))
    delimiters = likely + ",;\t|".replace(likely, "")
    if declared := _SEP_LINE.match(text):
        delimiters, text = declared[1], text[declared.end() - 1 :]
    layouts = [_try_delimiter(text[:SAMPLE_CHARACTERS], each, expect) for each in delimiters]
    layout = max(layouts, key=lambda each: each.merit)
    return _read_rows(text, name, layout)


class _Layout(NamedTuple):
    delimiter: str
    header_at: int  # among records, which may span lines
    merit: tuple[bool, bool, float]


def _reader(text: str, delimiter: str, *, strict: bool) -> Any:
    return csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=strict)


def _extent(cells: list[str]) -> int:
    """The number of cells up to the last one that holds something."""
    return next((at for at in range(len(cells), 0, -1) if cells[at - 1].strip()), 0)


def _try_delimiter(sample: str, delimiter: str, expect: Collection[str]) -> _Layout:
    records = list(islice(_reader(sample, delimiter, strict=False), SAMPLE_ROWS))
    filled = [at for at, cells in enumerate(records) if _extent(cells)]
    if not filled:
        return _Layout(delimiter, 0, (False, False, 0))
    at = _find_header(records, filled, expect)
    header, body = records[at], [records[each] for each in filled if each > at]
    even = sum(len(cells) == len(header) for cells in body) / len(body) if body else 1
    # With one column, a delimiter that splits nothing must not win: a ragged row is an error.
    merit = (_names_any(header, expect), len(header) > 1, even if len(header) > 1 else 0)
    return _Layout(delimiter, at, merit)


def _names_any(cells: list[str], expect: Collection[str]) -> bool:
    return any(loose_name(cell) in expect for cell in cells)


def _find_header(records: list[list[str]], filled: list[int], expect: Collection[str]) -> int:
    """Skips rows only on evidence, since a header taken for a title would cost a row of data."""
    widest_above = 0
    for at in filled[:MAX_TITLE_ROWS]:
        width = _extent(records[at])
        set_apart = at > 0 and not _extent(records[at - 1])
        roomy = width > widest_above or (set_apart and width == widest_above)
        if roomy and _names_any(records[at], expect):
            return at
        if not records[at][0].startswith("#"):
            widest_above = max(widest_above, width)
    widest = max(_extent(records[at]) for at in filled)
    title_rows = 0
    for count, at in enumerate(filled[:MAX_TITLE_ROWS]):
        cells = records[at]
        if _extent(cells) == widest:
            after_gap = count > 0 and at - filled[count - 1] > 1
            return at if after_gap else filled[title_rows]
        padded_title = _extent(cells) == 1 and len(cells) >= widest
        if title_rows == count and (padded_title or cells[0].startswith("#")):
            title_rows += 1
    return filled[0]


def _read_rows(text: str, name: str, layout: _Layout) -> Cells:
    reader = _reader(text, layout.delimiter, strict=True)
    rows: list[dict[str, Any]] = []
    lines: list[int] = []
    end = 0
    unended_line = text.count("\n") + 1
    try:
        header: list[str] = []
        for cells in islice(reader, layout.header_at + 1):
            header, end = cells, reader.line_num
        columns = _name_columns(header, f"{name}, line {end}")
        width, trim = len(columns), str.strip
        for cells in reader:
            line, end = end + 1, reader.line_num
            if cells == header:  # files joined end to end
                continue
            if len(cells) != width:
                _check_width(cells, width, end == unended_line, f"{name}, line {line}")
            values = map(trim, cells) if line == end else _trim_single_lines(cells)
            row = {column: value for column, value in zip(columns, values) if value}  # noqa: B905
            if row:
                rows.append(row)
                lines.append(line)
    except csv.Error:
        raise InputError(
            f"{name}, line {end + 1}: a quoted cell is not closed, or text follows its closing "
            'quote. Put the whole cell in quotes, and write a quote inside it as "".'
        ) from None
    _drop_unnamed(header, columns, rows)
    if not all(rows):
        lines = [line for line, row in zip(lines, rows, strict=True) if row]
        rows = [row for row in rows if row]
    return Cells(layout.delimiter, columns, rows, lines)


def _trim_single_lines(cells: list[str]) -> Iterator[str]:
    """A cell of several lines may be code, whose indentation counts."""
    return (cell if "\n" in cell and cell.strip() else cell.strip() for cell in cells)


def _name_columns(header: list[str], where: str) -> list[str]:
    columns: dict[str, None] = {}
    for number, cell in enumerate(header, 1):
        column = f"column_{number}" if _UNNAMED.fullmatch(normal_name(cell)) else normal_name(cell)
        if column in columns:
            raise InputError(
                f"{where}: two columns are named {shown(column)}. Rename one, or add a header "
                "row if this is not one."
            )
        columns[column] = None
    return list(columns)


def _check_width(cells: list[str], width: int, unended: bool, where: str) -> None:
    extent = _extent(cells)
    if extent > width:
        raise InputError(
            f"{where}: the row has {extent} cells, but the header has {width}. Put quotes around "
            "a cell that holds the separator (a decimal comma too), or name every column."
        )
    # Some programs leave out a row's empty last cells. A note, or half a row, is something else.
    if extent and len(cells) < width and (len(cells) == 1 or unended):
        raise InputError(
            f"{where}: the row has {len(cells)} of the header's {width} cells. Complete it, or "
            "remove it if it is a note. Was the file cut short?"
        )


def _drop_unnamed(header: list[str], columns: list[str], rows: list[dict[str, Any]]) -> None:
    """Removes columns with no header that are empty, or that lead the table and count its rows."""
    leading = True
    for cell, column in list(zip(header, columns, strict=True)):
        if not _UNNAMED.fullmatch(normal_name(cell)):
            leading = False
        elif all(column not in row or (leading and row[column].isdecimal()) for row in rows):
            columns.remove(column)
            for row in rows:
                row.pop(column, None)
