"""Reads the numbers in a table's column, whose other values show what a comma or a point means."""

import math
import re
from functools import cached_property

from idkmesh_ledger.messages import shown
from idkmesh_ledger.readers.tables.numbers import (
    ABSENT,
    TRUTH,
    Number,
    decimal_mark,
    number_written_with,
    reads_either_way,
    simplest,
)
from idkmesh_ledger.readers.tables.table import Table
from idkmesh_ledger.readers.tables.values import Fields, Json
from idkmesh_ledger.store.errors import InputError

_USUAL = re.compile(r"[0-9]{1,15}(?:\.[0-9]+)?")  # only one like 1.234 can be in doubt
_AS_PYTHON_WRITES = re.compile(r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?")


class NumberColumn:
    """A column of finite numbers. With `scores`, it may also have true, false and 75%.

    The column's other values decide whether 1,234 is about one or about a thousand. 1.234 is in
    the same doubt only among semicolons, where the decimal comma is at home, or beside one.
    """

    def __init__(self, table: Table, column: str, *, scores: bool = False) -> None:
        self._table, self._column, self._scores = table, column, scores
        self._among_semicolons = table.delimiter == ";"

    def read(self, place: str, fields: Fields) -> Number | None:
        """The number in this row; None if it is absent."""
        value = fields.get(self._column)
        try:
            if type(value) is str:
                return self._from_text(value)
            if value is None:
                return None
            if type(value) is float or type(value) is int or (self._scores and type(value) is bool):
                return simplest(float(value))
            if isinstance(value, dict | list):
                raise ValueError(
                    "is not a number. Write one, or give --map a JMESPath to it, such as "
                    "stats.mean or stats[?name=='acc'].mean | [0]"
                )
            raise ValueError("is not a number. Write one.")
        except ValueError as error:
            where = f"{self._table.where(place)}: in column {shown(self._column)},"
            raise InputError(f"{where} {shown(value)} {error}") from None

    def _from_text(self, cell: str) -> Number | None:
        if _USUAL.fullmatch(cell) and (cell[-4:-3] != "." or self._point_marks_decimals):
            return simplest(float(cell))
        text = self._tidy(cell)
        if text in ABSENT:
            return None
        if self._scores and text in TRUTH:
            return int(TRUTH[text])
        is_percentage = self._scores and text.endswith("%")
        digits = text.removesuffix("%") if is_percentage else text
        number = number_written_with(self._mark_for(digits), digits, is_percentage)
        if number is not None:
            return number
        if _AS_PYTHON_WRITES.fullmatch(cell) and self._is_as_python_writes:  # such as 1e-0005
            return simplest(float(cell))
        truth = ", true or false" if self._scores else ""
        raise ValueError(f"is not a number. Write one with no unit{truth}.")

    def _tidy(self, cell: str) -> str:
        text = cell.strip().lower().replace("\u2212", "-")
        return text[:-1].rstrip() + "%" if self._scores and text.endswith("%") else text

    def _mark_for(self, text: str) -> str:
        """The decimal mark to read this text with. Raises ValueError if nothing decides it."""
        if "." not in text and "," not in text:
            return "."
        if own_mark := decimal_mark(text):
            return own_mark
        if len(self._marks) == 1:
            return self._marks[0]
        if reads_either_way(text) and ("," in text or self._among_semicolons or self._marks):
            whole, fraction = re.split("[.,]", text)
            raise ValueError(
                f"is ambiguous: its {'comma' if ',' in text else 'point'} may mark decimals or "
                f"thousands. Write {whole}{fraction} or {whole}.{fraction}0, whichever is meant."
            )
        return "."

    @cached_property
    def _point_marks_decimals(self) -> bool:
        """Whether a 1.234 in this column is about one."""
        if self._among_semicolons:
            return self._marks == ["."]
        cells = self._table.values(self._column)
        unusual = (cell for cell in cells if type(cell) is str and not _USUAL.fullmatch(cell))
        return "," not in map(self._mark_shown_by, unusual)

    @cached_property
    def _marks(self) -> list[str]:
        """The decimal marks that some value of the column can only be read with."""
        marks = set()
        for value in self._table.values(self._column):
            if type(value) is str:
                marks.add(self._mark_shown_by(value))
        return [mark for mark in ".," if mark in marks]

    def _mark_shown_by(self, cell: str) -> str | None:
        return decimal_mark(self._tidy(cell).removesuffix("%"))

    @cached_property
    def _is_as_python_writes(self) -> bool:
        """Whether every cell is a plain float's text. Only then may an exponent pass 3 digits."""
        total = 0.0
        for value in self._table.values(self._column):
            if type(value) is not str or not _AS_PYTHON_WRITES.fullmatch(value):
                return False
            if self._among_semicolons and "." in value:
                return False
            total += float(value)
        return math.isfinite(total)


class DoubtfulAnswers(NumberColumn):
    """A column of answers in which some, like 1.250 or 1,250, can be read as two numbers.

    Among semicolons such an answer is read as the column's other numbers show. In a sheet, whose
    true numbers have points, one beside a decimal comma is refused.
    """

    def __init__(self, table: Table, column: str) -> None:
        super().__init__(table, column)
        self._among_semicolons = True
        self._in_sheet = table.format == "xlsx"

    @classmethod
    def find(cls, table: Table, column: str) -> "DoubtfulAnswers | None":
        """The column's DoubtfulAnswers. None if no answer in it is in doubt."""
        may_have_commas = table.delimiter == ";" or (
            table.format == "xlsx" and "," in map(decimal_mark, table.values(column))
        )
        if may_have_commas and any(map(reads_either_way, table.values(column))):
            return cls(table, column)
        return None

    def settled(self, place: str, fields: Fields) -> Fields:
        """The row's fields, with a number in place of an answer that is in doubt."""
        answer = fields.get(self._column)
        if reads_either_way(answer):
            return {**fields, self._column: self.read(place, fields)}
        if self._mark_shown_by(answer):
            self.read(place, fields)  # it settles other answers, so it must be a number itself
        return fields

    def _mark_shown_by(self, cell: Json) -> str | None:
        return None if self._in_sheet else decimal_mark(cell)
