"""Compiled expressions: a list of steps, each computed from earlier ones, and none listed twice."""

from collections.abc import Iterable, Mapping
from typing import Any, Final, NamedTuple

from idkmesh_ledger.core.criteria.results import Shape

# A step's type is one of these, NUMBER or TEXT.
CONDITION: Final = "condition"
CELL: Final = "cell"  # of the items or the key: text, until it is used as a number

# A step has one value for good, one for each item, or one for the cohort.
CONSTANT, ITEM, COHORT = range(3)


class Step(NamedTuple):
    """`operation` is an operator, a scalar function, or one of these, with its `detail`:

    constant (value); statistic (function, group, arguments); item (column); key; group;
    outcome (arm, name); pass_at and pass_all (arm, k); aggregate (function, q), whose first input
    is 1 for the items that count; resample; low and high (level); boot_p.
    """

    operation: str
    inputs: tuple[int, ...]
    detail: tuple[Any, ...]
    type: str
    level: int

    @property
    def is_reading(self) -> bool:
        return self.level == ITEM and not self.inputs


class Program:
    def __init__(self, shape: Shape, errors: str, resample: Mapping[str, str]) -> None:
        self.shape, self.errors, self.resample = shape, errors, resample
        self.steps: list[Step] = []
        self.written: dict[int, str] = {}  # the text of each call that gives the cohort a number
        self._numbers: dict[Step, int] = {}

    def add(self, step: Step) -> int:
        number = self._numbers.setdefault(step, len(self.steps))
        if number == len(self.steps):
            self.steps.append(step)
        return number

    def needed(self, roots: Iterable[int], *, stop_at: str = "") -> list[int]:
        """These steps and all that they rest on, in order. Not the inputs of `stop_at` steps."""
        found, waiting = set[int](), list(roots)
        while waiting:
            if (number := waiting.pop()) not in found:
                found.add(number)
                step = self.steps[number]
                waiting += step.inputs if step.operation != stop_at else ()
        return sorted(found)

    def find(self, operation: str, roots: Iterable[int]) -> list[int]:
        """The steps of one operation that `roots` need, in the order in which they are written."""
        found, waiting = dict[int, None](), list(roots)[::-1]
        while waiting:
            if (number := waiting.pop()) not in found:
                found[number] = None
                waiting += reversed(self.steps[number].inputs)
        return [number for number in found if self.steps[number].operation == operation]
