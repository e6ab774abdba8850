"""Adds steps to a program. It checks nothing: `checking` has done so."""

from fractions import Fraction
from typing import Any

from idkmesh_ledger.core.criteria.operations import Value
from idkmesh_ledger.core.criteria.program import (
    COHORT,
    CONDITION,
    CONSTANT,
    ITEM,
    Program,
    Step,
)
from idkmesh_ledger.core.criteria.results import NUMBER, TEXT
from idkmesh_ledger.core.criteria.spans import point
from idkmesh_ledger.core.state.answers import answer_fingerprint


class Builder:
    """Each method gives the number of its step."""

    def __init__(self, program: Program) -> None:
        self._program = program

    def _constant(self, value: Value, type: str) -> int:
        return self._program.add(Step("constant", (), (value,), type, CONSTANT))

    def number(self, value: Fraction | int) -> int:
        return self._constant(point(value), NUMBER)

    def text(self, text: str) -> int:
        return self._constant(answer_fingerprint(text.encode(errors="replace").decode()), TEXT)

    def read(self, operation: str, type: str, *detail: Any) -> int:
        return self._program.add(Step(operation, (), detail, type, ITEM))

    def apply(self, operation: str, *inputs: int, type: str = NUMBER) -> int:
        level = max(self._program.steps[each].level for each in inputs)
        return self._program.add(Step(operation, inputs, (), type, level))

    def over(self, function: str, where: int, *inputs: int, q: Fraction | None = None) -> int:
        return self._program.add(Step("aggregate", (where, *inputs), (function, q), NUMBER, COHORT))

    def where(self, group: str | None, condition: int | None = None) -> int:
        if group is not None:
            # A group's name is compared as it is written, unlike other text.
            own = self.read("group", CONDITION, group)
            both = own if condition is None else self.apply("and", own, condition, type=CONDITION)
            return self.apply("indicator", both)
        return self.number(1) if condition is None else self.apply("indicator", condition)

    def ones(self, number: int) -> int:
        """1 for each item that has this number."""
        return self.apply("+", self.apply("*", self.number(0), number), self.number(1))

    def as_aggregates(self, function: str, group: str | None, *arms: str) -> int:
        """A statistic of version 1, in a form that can be resampled."""
        where, x = self.where(group), [self.read("outcome", NUMBER, a, "score") for a in arms]

        def wins(a: int, b: int) -> int:
            won = self.apply(">", a, b, type=CONDITION)
            return self.over("sum", where, self.apply("indicator", won))

        match function:
            case "n":
                return self.over("sum", where, self.number(1))
            case "wins":
                return wins(*x)
            case "mcnemar_p":
                return self.apply("sign_p", wins(*x), wins(*reversed(x)))
            case "paired_stderr":
                return self.over("se", where, self.apply("-", *x))
            case "wilson_low" | "wilson_high":
                sums = (self.over("sum", where, each) for each in (*x, self.ones(*x)))
                return self.apply(function, *sums)
        return self.over({"correct": "sum", "accuracy": "mean"}.get(function, "se"), where, *x)
