"""Tells when two expressions for an item say the same, once arms are renamed."""

from collections.abc import Hashable, Mapping

from idkmesh_ledger.core.criteria.arithmetic.operations import ZERO
from idkmesh_ledger.core.criteria.language.program import Program
from idkmesh_ledger.core.criteria.language.vocabulary import COMPARISONS

_MIRRORED = {">": "<", ">=": "<="}
_ASSOCIATIVE = ("+", "*", "min", "max", "and", "or")
_COMMUTATIVE = (*_ASSOCIATIVE, "==", "!=", "text ==", "text !=", "distance")


class Forms:
    """Gives expressions ids, so that a + b and b + a, or a > b and b - a < 0, share one."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self._numbers: dict[Hashable, int] = {}

    def of(self, root: int, renamed: Mapping[str, str]) -> int:
        """The number of the expression at this step, with these arms under other names."""
        numbers: dict[int, int] = {}
        for at in self._program.needed([root]):
            step = self._program.steps[at]
            form: Hashable
            if step.inputs:
                operation, inputs = self._plainly(at)
                operands = [numbers[source] for source in inputs]
                form = operation, *(sorted(operands) if operation in _COMMUTATIVE else operands)
            else:
                form = step._replace(arms=tuple(renamed.get(arm, arm) for arm in step.arms))
            numbers[at] = self._numbers.setdefault(form, len(self._numbers))
        return numbers[root]

    def _plainly(self, at: int) -> tuple[str, tuple[int, ...]]:
        """The step's operation and inputs in a standard form, as with b < a for a > b."""
        steps = self._program.steps
        operation, inputs = steps[at].operation, steps[at].inputs
        if operation in _ASSOCIATIVE:
            return operation, self._chained(at)
        if operation == "abs" and steps[inputs[0]].operation == "-":
            return "distance", steps[inputs[0]].inputs
        if operation in COMPARISONS:
            left, right = (steps[source] for source in inputs)
            if left.operation == "-" and right.value == ZERO:
                inputs = left.inputs
            elif right.operation == "-" and left.value == ZERO:
                inputs = right.inputs[::-1]
        if operation in _MIRRORED:
            return _MIRRORED[operation], inputs[::-1]
        return operation, inputs

    def _chained(self, at: int) -> tuple[int, ...]:
        """All the operands of a + b + c, however it is bracketed."""
        steps = self._program.steps
        operands = []
        waiting = [at]
        while waiting:
            source = waiting.pop()
            if steps[source].operation == steps[at].operation:
                waiting += steps[source].inputs
            else:
                operands.append(source)
        return tuple(operands)
