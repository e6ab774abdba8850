"""Finds a CSV file's separator and its header, from a sample of its first rows."""

import csv
import io
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import islice, pairwise
from typing import TYPE_CHECKING, NamedTuple

from idkmesh_ledger.readers.tables.names import loose_name
from idkmesh_ledger.readers.tables.reading import Reading

if TYPE_CHECKING:
    from _csv import Reader

MAX_TITLE_ROWS = 20
MAX_WIDE_TITLE_ROWS = 2
SAMPLE_ROWS = 60
# As a delimiter, any run of spaces and tabs. No text holds it, so no `sep=` line can name it.
SPACES = "\0"

Record = list[str]  # the cells of one row, which may span several lines


class _Merit(NamedTuple):
    """How well a separator suits the sample. The first field that differs decides."""

    has_expected_header: bool = False
    has_several_columns: bool = False
    evenness: float = 0  # grows with the rows that are as wide as the header


class Layout(NamedTuple):
    """How a text is divided into a header and cells."""

    delimiter: str
    header_at: int  # among the records; -1 if the settings name the columns
    merit: _Merit = _Merit()
    doubtful_header: str = ""  # the header, if it may as well be a row of data


def find_layout(sample: str, delimiters: str, expect: Collection[str], reading: Reading) -> Layout:
    """The layout under the best of these separators; of equals, the first.

    `expect` has the loose names that mark a row as the header.
    """
    layouts = [_layout_with(delimiter, sample, expect, reading) for delimiter in delimiters]
    return max(layouts, key=lambda layout: layout.merit)


def sample_records(sample: str, delimiter: str, reading: Reading) -> Iterator[Record]:
    """The records of a text that may be cut off anywhere, even inside quotes."""
    return records_in(io.StringIO(sample), delimiter, has_quoting=reading.quoting != "none")


def records_in(
    lines: Iterable[str], delimiter: str, *, has_quoting: bool = True, strict: bool = False
) -> "Reader":
    """Cuts lines into cells."""
    if delimiter == SPACES:
        delimiter = " "
        lines = (line.replace("\t", " ").rstrip(" \n") + "\n" for line in lines)
    return csv.reader(
        lines,
        delimiter=delimiter,
        skipinitialspace=True,
        quoting=csv.QUOTE_MINIMAL if has_quoting else csv.QUOTE_NONE,
        strict=strict,
    )


def extent(cells: Record) -> int:
    """The number of cells up to the last one that holds something."""
    return next((at for at in range(len(cells), 0, -1) if cells[at - 1].strip()), 0)


def _layout_with(delimiter: str, sample: str, expect: Collection[str], reading: Reading) -> Layout:
    records = list(islice(sample_records(sample, delimiter, reading), SAMPLE_ROWS))
    filled = [at for at, cells in enumerate(records) if extent(cells)]
    if not filled:
        return Layout(delimiter, 0)
    if reading.columns:
        fitting = sum(len(records[at]) == len(reading.columns) for at in filled)
        return Layout(delimiter, -1, _Merit(evenness=fitting))

    is_double_spaced = all(later - earlier > 1 for earlier, later in pairwise(filled))
    if reading.version.reads_exported_tables and is_double_spaced:
        # Where an empty row follows every row, none sets the header apart.
        single_spaced = [records[at] for at in filled]
        header_at = filled[_find_header(single_spaced, range(len(filled)), expect)]
    else:
        header_at = _find_header(records, filled, expect)
    header = records[header_at]
    merit = _merit(header, [records[at] for at in filled if at > header_at], expect)

    titles = [cells for cells in records[:header_at] if cells and not _is_comment(cells)]
    wide_titles = sum(extent(cells) >= extent(header) > 1 for cells in titles)
    if reading.version.reads_exported_tables and wide_titles > MAX_WIDE_TITLE_ROWS:
        written = delimiter.replace(SPACES, " ").join(header)
        return Layout(delimiter, header_at, merit, doubtful_header=written)
    return Layout(delimiter, header_at, merit)


def _merit(header: Record, body: list[Record], expect: Collection[str]) -> _Merit:
    is_expected = _has_expected_name(header, expect)
    # With one column, a separator that splits nothing must not win: a ragged row is an error.
    if len(header) == 1:
        return _Merit(is_expected)
    evenness = sum(len(cells) == len(header) for cells in body) / len(body) if body else 1
    return _Merit(is_expected, has_several_columns=True, evenness=evenness)


def _is_comment(cells: Record) -> bool:
    return cells[0].startswith("#")


def _has_expected_name(cells: Record, expect: Collection[str]) -> bool:
    return any(loose_name(cell) in expect for cell in cells)


def _find_header(records: list[Record], filled: Sequence[int], expect: Collection[str]) -> int:
    """The header's position among the records. `filled` has the positions of the non-empty ones.

    Skips rows only on evidence, since a header taken for a title would cost a row of data.
    """
    by_name = _header_by_name(records, filled, expect)
    return _header_by_width(records, filled) if by_name is None else by_name


def _header_by_name(
    records: list[Record], filled: Sequence[int], expect: Collection[str]
) -> int | None:
    """The first row with an expected name that is wider than those above, or set apart."""
    widest_above = 0
    for at in filled[:MAX_TITLE_ROWS]:
        width = extent(records[at])
        follows_empty_row = at > 0 and not extent(records[at - 1])
        stands_out = width > widest_above or (follows_empty_row and width == widest_above)
        if stands_out and _has_expected_name(records[at], expect):
            return at
        if not _is_comment(records[at]):
            widest_above = max(widest_above, width)
    return None


def _header_by_width(records: list[Record], filled: Sequence[int]) -> int:
    """The first row of full width if it follows an empty one, else the first that is no title."""
    widest = max(extent(records[at]) for at in filled)
    title_rows = 0
    for count, at in enumerate(filled[:MAX_TITLE_ROWS]):
        cells = records[at]
        if extent(cells) == widest:
            follows_empty_row = count > 0 and at - filled[count - 1] > 1
            return at if follows_empty_row else filled[title_rows]
        is_padded_title = extent(cells) == 1 and len(cells) >= widest
        if title_rows == count and (is_padded_title or _is_comment(cells)):
            title_rows += 1
    return filled[0]
