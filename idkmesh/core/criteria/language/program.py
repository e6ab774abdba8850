"""Compiled expressions: a list of steps, each computed from earlier ones, and none listed twice.

A step is known by its place in that list. Wherever a step is an `int`, that is its place.
"""

from collections.abc import Iterable
from copy import copy
from fractions import Fraction
from typing import Final, NamedTuple

from idkmesh_ledger.core.criteria.arithmetic.operations import Value
from idkmesh_ledger.core.criteria.arithmetic.spans import Span, Unbounded
from idkmesh_ledger.core.criteria.shape import Shape
from idkmesh_ledger.core.model.criterion_terms import ErrorPolicy, ResampleTerms

# A step's type is NUMBER, TEXT or one of these.
CONDITION: Final = "condition"
CELL: Final = "cell"  # of the items or the key: text, until it is used as a number

# A step's level says what it has one value for. An operation has the highest of its operands'.
CONSTANT: Final = 0
ITEM: Final = 1
COHORT: Final = 2


class Step(NamedTuple):
    """One operation: an operator or scalar function of its `inputs`, or one of these.

    constant            `value`
    given               the number called `given` that the analysis makes of what `arms` recorded
    statistic           criterion 1's `function` of what `arms` recorded as `name`, in `group`;
                        or diff_low or diff_high, at `confidence`
    item, key           an item's cell in `column`; its answer in the key
    group               whether an item is in `group`
    outcome             what the one arm in `arms` recorded for an item as `name`, within `range`
    pass_at, pass_all   an item's term, for the one arm in `arms` and `k` repeats
    aggregate           `function` of the later inputs, over the items for which the first is 1
    resample            the values that its input takes in the resamples
    low, high, boot_p   an end at `confidence`, or the p-value, from the resample that is its input
    """

    operation: str
    type: str
    level: int
    inputs: tuple[int, ...] = ()

    # Each operation leaves alone the fields that it does not use.
    value: Value = Unbounded.UNDEFINED
    function: str = ""
    arms: tuple[str, ...] = ()
    name: str = ""  # SCORE, a metric or a declared value
    column: str = ""
    decimal_comma: bool = False  # a cell that is read as a number may have one
    group: str | None = None
    k: int = 0
    q: Fraction | None = None  # of the aggregate `quantile`
    confidence: Fraction = Fraction(0)
    range: Span | None = None
    given: str = ""

    @property
    def is_reading(self) -> bool:
        """Whether the step reads something of an item, and so is not computed from others."""
        return self.level == ITEM and not self.inputs


class Program:
    """The steps of a criterion's expressions, and the settings under which they are evaluated."""

    def __init__(
        self, shape: Shape, errors: ErrorPolicy, resample: ResampleTerms, version: int
    ) -> None:
        self.bounds_resamples = version >= 3  # whether a gap can leave a bootstrap bounded
        self.shape = shape
        self.errors = errors
        self.resample = resample
        self.steps: list[Step] = []
        self.written: dict[int, str] = {}  # the text of each call that gives the cohort a number
        self._places: dict[Step, int] = {}

    def copy(self) -> "Program":
        """The same program, to which steps can be added without changing this one."""
        other = copy(self)
        other.steps, other.written = self.steps.copy(), self.written.copy()
        other._places = self._places.copy()
        return other

    def add(self, step: Step) -> int:
        """Add the step, unless an equal one is there already, and return its place."""
        if step not in self._places:
            self._places[step] = len(self.steps)
            self.steps.append(step)
        return self._places[step]

    def needed(self, roots: Iterable[int], *, stop_at: str = "") -> list[int]:
        """These steps and all that they rest on, in an order in which they can be computed.

        The inputs of a step whose operation is `stop_at` are not followed.
        """
        found: set[int] = set()
        waiting = list(roots)
        while waiting:
            at = waiting.pop()
            if at in found:
                continue
            found.add(at)
            if self.steps[at].operation != stop_at:
                waiting += self.steps[at].inputs
        return sorted(found)

    def find(self, operation: str, roots: Iterable[int]) -> list[int]:
        """The steps of one operation that `roots` rest on, from left to right as written."""
        visited: dict[int, Step] = {}
        waiting = list(roots)[::-1]
        while waiting:
            at = waiting.pop()
            if at not in visited:
                visited[at] = self.steps[at]
                waiting += reversed(self.steps[at].inputs)
        return [at for at, step in visited.items() if step.operation == operation]
