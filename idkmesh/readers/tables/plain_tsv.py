"""Tells TSV that quotes its cells, as spreadsheets write it, from TSV that has no quoting."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from idkmesh_ledger.readers.tables.layout import records_in
from idkmesh_ledger.store.errors import InputError

_QUOTED = re.compile(r'"[^"]*(?:""[^"]*)*"')


class _Signs(NamedTuple):
    """What the lines show when they are cut at every tab."""

    is_full: bytearray  # for each line, whether it has as many cells as the header
    all_are_full: bool  # from the header on, empty lines aside
    has_stray_quote: bool  # a cell opens with a quote, and is no quoted cell
    has_doubled_quote: bool  # inside a quoted cell, as only a writer that quotes would put it


def is_plain_tsv(lines: Callable[[], Iterator[str]], width: int, name: str, section: str) -> bool:
    """Whether the TSV has no quoting: quoting fails on it, and each line has `width` cells.

    Raises InputError if quoting would join what may as well be separate rows or cells.
    """
    signs = _signs_in(lines(), width)
    if not signs.has_stray_quote:
        return False
    try:
        joined_at = _first_joined_line(lines(), signs.is_full, width)
    except csv.Error:
        return signs.all_are_full and not signs.has_doubled_quote
    if joined_at and width > 1 and not signs.has_doubled_quote:
        raise InputError(
            f"{name}, line {joined_at}: a quotation mark may be text, or may open a quoted cell "
            f'that takes in the cells after it. If it is text, set quoting = "none" under '
            f'{section}, and otherwise "csv"; or write the table as JSON Lines.'
        )
    return False


def _signs_in(lines: Iterable[str], width: int) -> _Signs:
    is_full = bytearray()
    is_below_titles = has_stray_quote = has_doubled_quote = False
    all_are_full = True
    for line in lines:
        is_full.append(line.count("\t") + 1 == width)
        is_below_titles = is_below_titles or bool(is_full[-1])
        if is_below_titles and not is_full[-1] and line.strip():
            all_are_full = False
        for cell in line.split("\t") if '"' in line else ():
            text = cell.lstrip(" ").removesuffix("\n")
            if _QUOTED.fullmatch(text):
                has_doubled_quote = has_doubled_quote or '"' in text[1:-1]
            elif text.startswith('"'):
                has_stray_quote = has_stray_quote or not _may_be_cut_short(line, cell)
    return _Signs(is_full, all_are_full, has_stray_quote, has_doubled_quote)


def _may_be_cut_short(line: str, cell: str) -> bool:
    """Whether the file ends inside this cell, before a closing quote could come."""
    is_last = not line.endswith("\n") and line.endswith(cell)
    return is_last and bool(_QUOTED.fullmatch(cell.lstrip(" ") + '"'))


def _first_joined_line(lines: Iterable[str], is_full: bytearray, width: int) -> int | None:
    """The first full line that quoting would merge or reshape. csv.Error if quoting fails."""
    records = records_in(lines, "\t", strict=True)
    first, start = None, 0
    for cells in records:
        end = records.line_num
        is_reshaped = end - start > 1 or len(cells) != width
        if first is None and is_reshaped and all(is_full[start:end]):
            first = start + 1
        start = end
    return first
