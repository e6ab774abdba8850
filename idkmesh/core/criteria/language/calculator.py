"""Runs the operators and scalar functions of a program, again and again on other operands."""

from collections.abc import Sequence

from idkmesh_ledger.core.criteria import work
from idkmesh_ledger.core.criteria.arithmetic.operations import Value, apply
from idkmesh_ledger.core.criteria.language.program import Program
from idkmesh_ledger.ledger.verify.allowance import Allowance


class Calculator:
    """Computes the `wanted` steps from the `given` ones: for one item, or for one resample.

    `given` must have every reading and every aggregate that the wanted steps rest on.
    """

    def __init__(
        self, program: Program, wanted: Sequence[int], given: Sequence[int], allowance: Allowance
    ) -> None:
        self._wanted = wanted
        self._given = given
        self._allowance = allowance
        self._values: dict[int, Value] = {}
        self._to_compute: list[tuple[int, str, tuple[int, ...]]] = []
        given_steps = set(given)
        for at in program.needed(wanted, stop_at="aggregate"):
            step = program.steps[at]
            if step.operation == "constant":
                self._values[at] = step.value
            elif at not in given_steps:
                self._to_compute.append((at, step.operation, step.inputs))
        self._cost = work.OPERATION * (len(self._to_compute) + len(given))

    def calculate(self, given_values: Sequence[Value]) -> list[Value]:
        """The value of each wanted step, when the given steps have these values."""
        self._allowance.spend(self._cost)
        values = self._values
        values.update(zip(self._given, given_values, strict=True))
        for at, operation, inputs in self._to_compute:
            operands = [values[source] for source in inputs]
            values[at] = apply(operation, operands, self._allowance)
        return [values[at] for at in self._wanted]
