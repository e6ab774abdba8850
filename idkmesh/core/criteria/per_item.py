"""Computes, for each item, whether an aggregate takes it, and with what arguments.

docs/reference/criteria.md, "Aggregates", and docs/spec/criteria.md, "Bounds on aggregates".
"""

from decimal import Decimal
from fractions import Fraction
from functools import lru_cache, partial
from itertools import chain
from typing import cast

from idkmesh_ledger.core.criteria import work
from idkmesh_ledger.core.criteria.arithmetic.exact import as_decimal
from idkmesh_ledger.core.criteria.arithmetic.operations import ONE, ZERO, Unanswered, Value
from idkmesh_ledger.core.criteria.arithmetic.spans import Number, Span, Unbounded, is_point
from idkmesh_ledger.core.criteria.columns import Columns
from idkmesh_ledger.core.criteria.language.calculator import Calculator
from idkmesh_ledger.core.criteria.language.program import Program
from idkmesh_ledger.core.criteria.readings import Cell, column_of, read
from idkmesh_ledger.core.criteria.statistics.members import (
    NO_ANSWER,
    Members,
    OpenItem,
    Row,
    kinds_of,
    whole_numbers,
)
from idkmesh_ledger.ledger.verify.allowance import Allowance

_ITEMS_KEPT = 200_000
_CELLS_REMEMBERED = 4096  # a column has few different cells, or so many that none comes again

_Arguments = tuple[Fraction | Decimal | bytes, ...]  # a row, before it is scaled


def members_of(
    program: Program, aggregate: int, columns: Columns, allowance: Allowance, *, fill_gaps: bool
) -> Members | Unbounded:
    """The items of the aggregate at this step.

    In their place, UNDEFINED if an undefined item makes the aggregate so, and ANYTHING while a
    column that it reads is sealed.
    """
    inputs = program.steps[aggregate].inputs
    reading_steps = [at for at in program.needed(inputs) if program.steps[at].is_reading]
    readings = [program.steps[at] for at in reading_steps]
    repeats = program.shape.repeats

    # 1. Fetch the columns that it reads.
    allowance.spend(work.CELL * columns.count * (1 + len(readings) * repeats))
    fetched = [column_of(columns, reading) for reading in readings]
    open_columns = [column for column in fetched if column is not None]
    if len(open_columns) < len(fetched):
        return Unbounded.ANYTHING

    # 2. Gather the items that have the same cells into kinds.
    cells_by_item = zip(*open_columns, strict=True) if open_columns else [()] * columns.count
    kinds, cells_by_kind = kinds_of(cells_by_item)
    allowance.spend(work.OPERATION * len(cells_by_kind) * len(readings) * (repeats - 1))

    # 3. Most aggregates take a recorded number as it stands, which needs no computing.
    settled: dict[int, _Arguments] = {}
    if _takes_every_outcome(program, inputs):
        settled = _recorded_numbers(cells_by_kind)
        allowance.spend(work.OPERATION * len(settled))

    # 4. Compute the selection and the arguments for each other kind.
    left_open: dict[int, OpenItem] = {}
    calculator = Calculator(program, inputs, reading_steps, allowance)
    read_cell = partial(read, errors=program.errors, fill_gaps=fill_gaps)
    readers = [lru_cache(_CELLS_REMEMBERED)(partial(read_cell, reading)) for reading in readings]
    for kind, cells in enumerate(cells_by_kind):
        if kind in settled:
            continue
        found = [reader(cell) for reader, cell in zip(readers, cells, strict=True)]
        present = [item_value for item_value in found if item_value is not None]
        if len(present) < len(found):
            continue  # it has no repeat left for something that is read, so it drops out
        selection, *arguments = calculator.calculate([value for value, _ in present])
        is_selected = cast("Number", selection)
        if any(may_drop for _, may_drop in present):
            is_selected = _or_dropped(is_selected)

        is_sure = is_selected is ONE or is_selected == ONE
        if is_selected is Unbounded.UNDEFINED or (is_sure and Unbounded.UNDEFINED in arguments):
            return Unbounded.UNDEFINED
        row = _settled_row(arguments) if is_sure else None
        if row is not None:
            settled[kind] = row
        elif is_selected != ZERO:
            left_open[kind] = OpenItem(is_selected, arguments[0])

    rows, scale = _on_one_scale(list(settled.values()), allowance)
    return Members(kinds, dict(zip(settled, rows, strict=True)), left_open, scale)


def _takes_every_outcome(program: Program, inputs: tuple[int, ...]) -> bool:
    """Whether an aggregate takes one outcome as it stands, with no filter, like mean(A.score)."""
    selection, *arguments = (program.steps[at] for at in inputs)
    return selection.value == ONE and [step.operation for step in arguments] == ["outcome"]


def _recorded_numbers(cells_by_kind: list[tuple[Cell, ...]]) -> dict[int, _Arguments]:
    """The row of each kind whose only cell has one repeat, which is a number."""
    return {
        kind: (as_decimal(repeats[0]),)
        for kind, (repeats,) in enumerate(cells_by_kind)
        if len(repeats) == 1 and isinstance(repeats[0], float)
    }


def _on_one_scale(rows: list[_Arguments], allowance: Allowance) -> tuple[list[Row], int]:
    """The rows with whole numbers, and what those were multiplied by. Text stays as it is."""
    if not rows or isinstance(rows[0][0], bytes):
        return cast("list[Row]", rows), 1
    numbers = chain.from_iterable(cast("list[tuple[Fraction | Decimal, ...]]", rows))
    scaled, scale = whole_numbers(numbers, allowance)
    width = len(rows[0])
    columns = (scaled[argument::width] for argument in range(width))
    return list(zip(*columns, strict=True)), scale


def _or_dropped(is_selected: Number) -> Number:
    """The selection of an item that might also drop out, and so be 0."""
    if isinstance(is_selected, Unbounded):
        return Unbounded.ANYTHING
    return is_selected._replace(low=Fraction(0))


def _settled_row(arguments: list[Value]) -> _Arguments | None:
    """The arguments as plain numbers and fingerprints. None if a gap leaves one of them open."""
    row: list[Fraction | bytes] = []
    for argument in arguments:
        if isinstance(argument, Span) and is_point(argument):
            row.append(argument.low)
        elif isinstance(argument, bytes):
            row.append(argument)
        elif argument is Unanswered.NO_ANSWER:
            row.append(NO_ANSWER)
        else:
            return None
    return tuple(row)


class RecentMembers:
    """Gives the members of a program's aggregates, and keeps the latest, for resampling them."""

    def __init__(
        self, program: Program, columns: Columns, allowance: Allowance, *, fill_gaps: bool
    ) -> None:
        self.program = program
        self.columns = columns
        self._allowance = allowance
        self._fill_gaps = fill_gaps
        self._kept: dict[int, Members | Unbounded] = {}  # from the least recently used

    def of(self, aggregate: int) -> Members | Unbounded:
        """What `members_of` gives for the aggregate at this step."""
        members = self._kept.pop(aggregate, None)
        if members is None:
            members = members_of(
                self.program, aggregate, self.columns, self._allowance, fill_gaps=self._fill_gaps
            )
        self._kept[aggregate] = members
        if len(self._kept) * self.columns.count > _ITEMS_KEPT:
            oldest = next(iter(self._kept))
            del self._kept[oldest]
        return members
