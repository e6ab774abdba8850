"""Signs that an items file is about to be frozen as something other than its author means."""

import os
import posixpath
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path

from idkmesh_ledger.core.model.items import Item
from idkmesh_ledger.core.paths import is_safe_relative
from idkmesh_ledger.messages import shown, some
from idkmesh_ledger.readers.tables.delimited import first_records
from idkmesh_ledger.readers.tables.file import TableFile
from idkmesh_ledger.readers.tables.names import ANSWER_NAMES, loose_name
from idkmesh_ledger.readers.tables.reading import Reading
from idkmesh_ledger.readers.tables.sheet_cells import is_sheet_error, may_be_off_by_one
from idkmesh_ledger.readers.tables.values import Json

_SAMPLE = 50
_FILE_NAME = re.compile(r"[^\0\n]{1,250}\.[A-Za-z][A-Za-z0-9]{0,4}")
_HEADINGS = {*map(loose_name, ANSWER_NAMES), "question", "input", "prompt", "text", "item"}
_SHAPES = (re.compile(r"-?[0-9]+([.,][0-9]+)?"), re.compile("[A-Z]"))
_TOTAL = re.compile(r"((grand )?totals?|sum|average|mean):?", re.IGNORECASE)
_SENTENCE_WORDS = 6


def missing_header(data: bytes, name: str, id_field: str, reading: Reading) -> list[list[str]]:
    """The first rows of a table whose first row looks like the others; else nothing."""
    file = TableFile(data, name, reading)
    if file.json_format or reading.columns:
        return []
    first, *rest = first_records(file, [loose_name(id_field)]) or [[]]
    rest = [cells for cells in rest if len(cells) == len(first) and cells != first]
    if len(first) < 2 or not rest or not first[0] or _numbers_the_columns(first):
        return []
    # One such word may be a choice of an answer, beside a column that plainly has no heading.
    excused = 1 if first[-1] in list("ABCDE") else 0
    headings = sum(loose_name(cell) in {*_HEADINGS, loose_name(id_field)} for cell in first)
    if headings > excused or not _resembles(first, rest):
        return []
    return [first, *rest]


def _numbers_the_columns(cells: list[str]) -> bool:
    """Whether the row is a header of 0, 1, 2 or 0, 0, 1, as pandas writes for unnamed columns."""
    countings = ([str(start + at) for at in range(len(cells) - 1)] for start in (0, 1))
    return cells[0] == "0" and cells[1:] in countings


def _resembles(first: list[str], rest: list[list[str]]) -> bool:
    """Whether some cell of the first row is like those below it, and none breaks their pattern."""
    has_likeness = False
    for head, *cells in zip(first, *rest, strict=True):
        pattern = next((shape for shape in _SHAPES if all(map(shape.fullmatch, cells))), None)
        if pattern and not pattern.fullmatch(head):
            return False
        is_sentence = len(head.split()) >= _SENTENCE_WORDS or head.endswith("?")
        if pattern or head in cells or (is_sentence and " " in cells[0]):
            has_likeness = True
    return has_likeness


def stray_rows(items: Sequence[Item]) -> Iterator[str]:
    """A sentence each if the first item looks like a second header, or the last like totals."""
    first, last = ([item.id, *(item.row or {}).values()] for item in (items[0], items[-1]))
    headings = {loose_name(cell) for cell in first if isinstance(cell, str)} & {*_HEADINGS, "id"}
    if len(headings) > 1:
        yield (
            f"the first item holds {some(sorted(headings))}, as a header would. If it is one, "
            "remove the row above it"
        )
    has_total = any(isinstance(cell, str) and _TOTAL.fullmatch(cell) for cell in last[:2])
    if items[-1].row and has_total:
        yield "the last item looks like a row of totals. If it is one, remove it"


def sheet_errors(items: Sequence[Item]) -> Iterator[str]:
    """A sentence if some of a workbook's items have a formula's error, such as #N/A, in a cell."""
    places = [
        f"{shown(field)} of {shown(item.id)}"
        for item in items
        for field, cell in (item.row or {}).items()
        if is_sheet_error(cell)
    ]
    if places:
        yield f"a formula's error, such as #N/A, is frozen as text in {some(places, 3)}"


def long_answers_in_sheet(name: str, answers: Iterable[object]) -> list[str]:
    """A warning if a workbook's writer may have changed the last digit of one of these answers."""
    if not any(map(may_be_off_by_one, answers)):
        return []
    return [
        f"{name} has an answer above 2**53, whose last digit a workbook's number may have lost. "
        "Check it, or store the column as text"
    ]


def _texts(value: Json) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for member in value.values() if isinstance(value, dict) else value:
            yield from _texts(member)


def named_files(items: Sequence[Item], root: Path, folders: Collection[str]) -> list[str]:
    """The files under the root that cells name, starting from it or from one of `folders`."""

    def files_in(value: Json) -> Iterator[str]:
        for text in filter(_FILE_NAME.fullmatch, _texts(value)):
            paths = (posixpath.normpath(posixpath.join(folder, text)) for folder in [*folders, ""])
            found = (
                path for path in paths if is_safe_relative(path) and os.path.isfile(root / path)
            )
            if path := next(found, None):
                yield path

    sample = items[:: len(items) // _SAMPLE + 1]
    cells = (cell for item in sample for cell in (item.row or {}).items())
    fields = {field for field, value in cells if any(files_in(value))}
    if not fields:
        return []
    named = (files_in((item.row or {}).get(field)) for item in items for field in fields)
    return sorted({path for paths in named for path in paths})
