"""`--where`: the items that meet a condition. `core/criteria` compiles it and computes it."""

from collections.abc import Iterable, Iterator
from functools import lru_cache, partial
from typing import NamedTuple, cast

from idkmesh_ledger.audit.table.row import TableItem
from idkmesh_ledger.audit.table.table import OutcomeTable
from idkmesh_ledger.core.criteria.arithmetic.spans import Truth
from idkmesh_ledger.core.criteria.columns import cell_text, column_types, key_type
from idkmesh_ledger.core.criteria.language.calculator import Calculator
from idkmesh_ledger.core.criteria.language.criterion import compiler_for
from idkmesh_ledger.core.criteria.language.frozen_form import MAX_LENGTH
from idkmesh_ledger.core.criteria.language.parser import parse
from idkmesh_ledger.core.criteria.language.program import COHORT, CONDITION, Program, Step
from idkmesh_ledger.core.criteria.language.tokens import ExpressionError
from idkmesh_ledger.core.criteria.language.vocabulary import NAME
from idkmesh_ledger.core.criteria.readings import Cell, read
from idkmesh_ledger.core.criteria.shape import Shape
from idkmesh_ledger.core.evaluators.registry import evaluator_of
from idkmesh_ledger.core.model.track import track_with
from idkmesh_ledger.core.verdicts.columns import OutcomeColumns, TrackArm
from idkmesh_ledger.core.verdicts.compiling import shape_of
from idkmesh_ledger.core.verdicts.scenarios import Scenario
from idkmesh_ledger.ledger.verify.allowance import PATIENCE
from idkmesh_ledger.messages import shown
from idkmesh_ledger.store.errors import InputError, UnavailableError

_LET = "--where"  # the condition is compiled as one more let, and no frozen one has this name
_WHAT_IT_READS = (
    "It can read ARM.score, ARM.NAME for a declared metric or value, item.NAME and key. "
    'An ARM may be written as arm("NAME").'
)
_REMEMBERED = 4096  # combinations of cells. Most conditions meet only a few


class Matches(NamedTuple):
    positions: list[int]  # of the items for which the condition is true
    undecided: int  # how many others lack an outcome that it reads, or leave it undefined


class ItemFilter:
    """Answers conditions about one table's items. Keep it to ask several: it keeps what it read."""

    def __init__(self, table: OutcomeTable) -> None:
        cohort = table.cohort
        self._table = table
        self._shape = self._names_that_may_be_used()
        arms = {arm: TrackArm(track_with(cohort, arm), arm) for arm in table.arms}
        self._outcomes = OutcomeColumns(cohort, arms, Scenario())

    def matches(self, text: str) -> Matches:
        """The items that meet this condition. Raises InputError if it cannot be computed."""
        program, condition = self._compile(text)
        if not self._table.positions:  # they are not drawn yet
            return Matches([], 0)
        given = [at for at in program.needed([condition]) if program.steps[at].is_reading]
        readings = [program.steps[at] for at in given]
        allowance = self._table.cohort.chain.allowance
        allowance.renew()  # and bounded, or a call such as fisher_p(1e9, ...) would never end
        calculator = Calculator(program, [condition], given, allowance)

        @lru_cache(_REMEMBERED)
        def holds(*cells: Cell) -> bool | None:
            values = []
            for reading, cell in zip(readings, cells, strict=True):
                found = read(reading, cell, program.errors, fill_gaps=False)
                if found is None:
                    return None
                values.append(found.value)
            try:
                (truth,) = cast(Truth, calculator.calculate(values)[0])
            except UnavailableError:
                raise InputError(
                    f"--where {shown(text)} takes too much computing. Use smaller counts, or set "
                    f"{PATIENCE}=10"
                ) from None
            return truth

        columns = [self._column(reading) for reading in readings]
        positions, undecided = [], 0
        for position, *cells in zip(self._table.positions, *columns, strict=True):
            truth = holds(*cells)
            if truth is None:
                undecided += 1
            elif truth:
                positions.append(position)
        return Matches(positions, undecided)

    def _items(self) -> Iterator[TableItem]:
        return map(self._table.item, self._table.positions)

    def _names_that_may_be_used(self) -> Shape:
        """The criterion's names, and every later arm. What is sealed is refused only when read."""
        cohort = self._table.cohort
        shape = shape_of(cohort)._replace(arms=tuple(self._table.arms))
        frozen = partial(map, self._table.item, range(cohort.items.count))  # drawn or not
        if not cohort.items.state.is_sealed:
            shape = shape._replace(columns=column_types(item.fields for item in frozen()))
        if cohort.definition.key is not None:
            shape = shape._replace(key=key_type(map(_first_answer, frozen())))
        return shape

    def _compile(self, text: str) -> tuple[Program, int]:
        """The criterion's lets with the condition beside them, and the condition's step."""
        if len(text) > MAX_LENGTH:
            raise InputError(f"--where is longer than {MAX_LENGTH:,} characters. Shorten it.")
        compiler = compiler_for(self._table.cohort.definition.criterion, self._shape)
        try:
            compiler.define(_LET, text, parse(text))
        except ExpressionError as error:
            fault = f"--where, column {error.column} of {shown(text)}: {error}"
            raise InputError(f"{fault}\n{self._hint(text)}") from None
        condition = compiler.lets[_LET].value
        if condition.level == COHORT:
            raise InputError(
                f"--where {shown(text)} has one value for the whole cohort. Write a condition for "
                "each item, with no statistic or aggregate, as in A.score > B.score."
            )
        if condition.type != CONDITION:
            raise InputError(f"--where {shown(text)} is no condition. Compare it, as in x == 1.")
        return compiler.program, condition.step

    def _hint(self, text: str) -> str:
        """What to add to the compiler's remedy, which is meant for the author of a criterion."""
        for arm in self._table.arms:
            if f"{arm}.score" in text and not NAME.fullmatch(arm):
                return f'Write arm("{arm}").score for an arm with such a name.'
        return _WHAT_IT_READS

    def _column(self, reading: Step) -> Iterable[Cell]:
        """What a step reads of each item. Refuses what is sealed, which no item could meet."""
        cohort = self._table.cohort
        if reading.operation == "item":
            if cohort.items.state.is_sealed:
                raise self._still_sealed("items")
            return (cell_text(item.fields.get(reading.column)) for item in self._items())
        if reading.operation == "key":
            if cohort.definition.key is None:
                raise self._still_sealed("key")
            return (cell_text(_first_answer(item)) for item in self._items())
        if evaluator_of(cohort).awaits_reveal(cohort):
            raise self._still_sealed("scored outcomes")
        return self._outcomes.outcomes(reading.arms[0], reading.name)

    def _still_sealed(self, what: str) -> InputError:
        return InputError(
            f"--where cannot read the {what} of {self._table.cohort.id} while it is sealed. "
            "Leave that part out until `append reveal`."
        )


def _first_answer(item: TableItem) -> str | None:
    return item.key[0] if isinstance(item.key, list) else item.key
