"""A cohort's items, key and outcomes, in the form that criterion 2's expressions read."""

import re
from collections.abc import Iterable, Mapping, Sequence
from math import isfinite
from typing import Literal, Protocol

from idkmesh_ledger.core.criteria.results import Results
from idkmesh_ledger.core.criteria.shape import COMMA_NUMBER, NUMBER, TEXT
from idkmesh_ledger.core.model.answers import answer_text

_NUMBER = re.compile(r"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]{1,3})?")
_MAY_MARK_THOUSANDS = re.compile(r"[+-]?[1-9][0-9]{0,2},[0-9]{3}")

_Spelling = Literal["whole", "point", "comma", "doubtful comma", "text"]
Recorded = tuple[float | bytes | str, ...]  # by repeat: a number, a fingerprint, ERROR or MISSING


class Columns(Protocol):
    """The source of all that a criterion reads. A column is asked for only if it is needed.

    Each sequence has one member for each item, and all are in one order.
    """

    @property
    def count(self) -> int:
        """How many items there are."""

    def groups(self) -> Sequence[str]:
        """The name of each item's group."""

    def item(self, column: str) -> Sequence[str] | None:
        """Each item's cell in this column, as `cell_text` gives it. None while it is sealed."""

    def key(self) -> Sequence[str] | None:
        """Each item's first answer in the key, as `cell_text` gives it. None while sealed."""

    def outcomes(self, arm: str, name: str) -> Sequence[Recorded]:
        """What an arm recorded for each item under this name: its score, a metric or a value."""

    def results(self, arms: Sequence[str]) -> Results:
        """These arms' scores and metrics, for the statistics that name arms in quotes."""

    def given(self) -> Mapping[str, float | None] | None:
        """The numbers that the analysis gave for just these outcomes. None if not known."""


def cell_text(value: object) -> str:
    """A cell of the items or the key, as the text that is compared. An absent cell is empty."""
    return "" if value is None else answer_text(value)


def cell_number(text: str, decimal_comma: bool = False) -> float | None:
    """The finite number that a cell spells, or None. `decimal_comma` reads a comma as a point."""
    if decimal_comma:
        text = text.replace(",", ".")
    if not _NUMBER.fullmatch(text):
        return None
    number = float(text)
    return number if isfinite(number) else None


def column_types(rows: Iterable[Mapping[str, object]]) -> dict[str, str]:
    """Each column that some row has, with its type. It is TEXT unless every row has a number."""
    columns: dict[str, object] = {}
    spellings: dict[str, set[_Spelling]] | None = None  # of the columns that may still be numbers
    for row in rows:
        columns.update(row)
        if spellings is None:
            spellings = {column: set() for column in row}
        for column in list(spellings):
            spellings[column].add(_spelling(row.get(column)))
            if "text" in spellings[column]:
                del spellings[column]
    types = {column: _type_of(found) for column, found in (spellings or {}).items()}
    return dict.fromkeys(columns, TEXT) | types


def key_type(answers: Iterable[object]) -> str:
    """The type of a key, as of a column that holds its answers."""
    return _type_of(set(map(_spelling, set(map(cell_text, answers)))))


def _spelling(value: object) -> _Spelling:
    text = cell_text(value)
    if cell_number(text, decimal_comma=True) is None:
        return "text"
    if "," in text:
        return "doubtful comma" if _MAY_MARK_THOUSANDS.fullmatch(text) else "comma"
    return "point" if "." in text else "whole"


def _type_of(spellings: set[_Spelling]) -> str:
    if spellings <= {"whole", "point"}:
        return NUMBER
    if "comma" in spellings and spellings.isdisjoint(("point", "text")):
        return COMMA_NUMBER
    return TEXT
