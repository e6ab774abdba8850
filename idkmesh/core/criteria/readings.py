"""What a reading such as A.score is for one item, and what an error or a gap stands for in it.

docs/reference/criteria.md, "For each item", and docs/spec/criteria.md, "Bounds on aggregates".
"""

from collections.abc import Sequence
from fractions import Fraction
from math import comb
from typing import NamedTuple, cast

from idkmesh_ledger.core.criteria.arithmetic.exact import as_fraction
from idkmesh_ledger.core.criteria.arithmetic.operations import TextValue, Unanswered, Value
from idkmesh_ledger.core.criteria.arithmetic.spans import (
    LARGEST_RECORDED,
    Number,
    Span,
    Unbounded,
    point,
)
from idkmesh_ledger.core.criteria.columns import Columns, Recorded, cell_number
from idkmesh_ledger.core.criteria.language.program import Step
from idkmesh_ledger.core.criteria.results import ERROR, MISSING
from idkmesh_ledger.core.criteria.shape import NUMBER, SCORE, TEXT
from idkmesh_ledger.core.model.answers import answer_fingerprint
from idkmesh_ledger.core.model.criterion_terms import ErrorPolicy

Cell = str | Recorded  # an item's member of any column

_OF_A_SCORE = Span(Fraction(0), Fraction(1))


class ItemValue(NamedTuple):
    """What a reading is for one item."""

    value: Value
    may_drop: bool = False  # its gaps might all be excluded errors, so that the item drops out


def column_of(columns: Columns, reading: Step) -> Sequence[Cell] | None:
    """The column that this step reads. None while it is sealed."""
    match reading.operation:
        case "item":
            return columns.item(reading.column)
        case "key":
            return columns.key()
        case "group":
            return columns.groups()
    return columns.outcomes(reading.arms[0], reading.name)


def read(reading: Step, cell: Cell, errors: ErrorPolicy, *, fill_gaps: bool) -> ItemValue | None:
    """What the step gives for one member of its column. None if the item drops out."""
    if isinstance(cell, str):
        return ItemValue(_of_item(reading, cell))
    is_outcome = reading.operation == "outcome"
    if is_outcome and len(cell) == 1 and type(cell[0]) is float:
        return ItemValue(point(as_fraction(cell[0])))  # the usual case, quickly

    excludes_errors = errors == "exclude"
    left_out = (MISSING, ERROR) if excludes_errors else (MISSING,)
    counted = tuple(repeat for repeat in cell if repeat not in left_out)
    gaps = cell.count(MISSING) if fill_gaps else 0
    repeats_needed = 1 if is_outcome else reading.k
    if len(counted) + gaps < repeats_needed:
        return None

    value: Value
    if not is_outcome:
        value = _term_of_passes(reading, counted, gaps)
    elif reading.type == TEXT:
        value = _text(counted, gaps)
    elif reading.name == SCORE:
        value = _mean(counted, gaps, _OF_A_SCORE)
    else:
        value = _number(counted, gaps, excludes_errors, reading.range)
    return ItemValue(value, may_drop=excludes_errors and len(counted) < repeats_needed)


def _of_item(reading: Step, cell: str) -> Value:
    """The value of a reading of the item's group, its cell in a column, or its key's answer."""
    if reading.operation == "group":
        return frozenset({cell == reading.group})
    if reading.type != NUMBER:
        return answer_fingerprint(cell)
    # A sealed cell could not be checked at the freeze.
    number = cell_number(cell, reading.decimal_comma)
    return Unbounded.UNDEFINED if number is None else point(as_fraction(number))


def _mean(counted: Recorded, gaps: int, possible: Span) -> Span:
    """The mean of the repeats, where an error is 0 and a gap anything that is `possible`."""
    repeats = len(counted) + gaps
    total = _sum_without_errors(counted)
    if not gaps:
        return point(total / repeats)
    return Span((total + gaps * possible.low) / repeats, (total + gaps * possible.high) / repeats)


def _number(counted: Recorded, gaps: int, excludes_errors: bool, possible: Span | None) -> Number:
    """The mean of the repeats of a metric, or of a declared number."""
    # No number is the worst one, so an error cannot stand for it as it stands for a score of 0.
    if ERROR in counted:
        return Unbounded.UNDEFINED
    if possible is not None:
        return _mean(counted, gaps, possible)
    if gaps:
        return Span(-LARGEST_RECORDED, LARGEST_RECORDED, may_be_undefined=not excludes_errors)
    return point(_sum_without_errors(counted) / len(counted))


def _sum_without_errors(counted: Recorded) -> Fraction:
    numbers = cast("list[float]", [repeat for repeat in counted if repeat != ERROR])
    return sum(map(as_fraction, numbers), Fraction(0))


def _text(counted: Recorded, gaps: int) -> TextValue:
    """The text of the only repeat."""
    if gaps:
        return Unanswered.ANY_ANSWER
    if ERROR in counted:
        return Unanswered.NO_ANSWER
    return cast("bytes", counted[0])


def _term_of_passes(reading: Step, counted: Recorded, gaps: int) -> Span:
    """An item's term of pass_at or pass_all: from every gap failing, to every gap passing."""
    repeats = len(counted) + gaps
    choices = comb(repeats, reading.k)

    def term(passes: int) -> Fraction:
        if reading.operation == "pass_all":
            return Fraction(comb(passes, reading.k), choices)
        return 1 - Fraction(comb(repeats - passes, reading.k), choices)

    passes = counted.count(1.0)
    return Span(term(passes), term(passes + gaps))
