"""Evaluates the expressions of a compiled criterion."""

from functools import partial, reduce
from typing import cast

from idkmesh_ledger.core.criteria import spans
from idkmesh_ledger.core.criteria.criterion import Criterion
from idkmesh_ledger.core.criteria.measures import Measures
from idkmesh_ledger.core.criteria.results import Results
from idkmesh_ledger.core.criteria.spans import Number, Truth
from idkmesh_ledger.core.criteria.syntax import (
    COMPARISONS,
    Chain,
    Constant,
    Name,
    Node,
    Operation,
    Statistic,
)


class Evaluation:
    """Compilation has checked the types, which is what the casts rely on."""

    def __init__(self, criterion: Criterion, results: Results, *, fill_gaps: bool) -> None:
        self._measures = Measures(results, criterion.errors, fill_gaps=fill_gaps)
        self.lets: dict[str, Number | Truth] = {}
        for name, node in criterion.lets.items():
            self.lets[name] = self._value(node)

    def truth(self, node: Node) -> Truth:
        return cast(Truth, self._value(node))

    def _number(self, node: Node) -> Number:
        return cast(Number, self._value(node))

    def _value(self, node: Node) -> Number | Truth:
        match node:
            case Constant():
                return spans.point(node.value)
            case Name():
                return self.lets[node.name]
            case Statistic():
                arguments = (argument.text for argument in node.arguments)
                group = None if node.group is None else node.group.text
                return self._measures.get(node.function, *arguments, group=group)
            case Operation():
                return self._operation(node)
            case Chain():
                return self._chain(node)

    def _operation(self, node: Operation) -> Number | Truth:
        match node.operator:
            case "and":
                return reduce(spans.both, map(self.truth, node.operands))
            case "or":
                return reduce(spans.either, map(self.truth, node.operands))
            case "not":
                return spans.negate(self.truth(node.operands[0]))
            case "abs":
                return spans.absolute(self._number(node.operands[0]))
            case "min" | "max":
                numbers = map(self._number, node.operands)
                return reduce(partial(spans.combine, node.operator), numbers)
            case sign:
                return spans.combine(sign, spans.point(0), self._number(node.operands[0]))

    def _chain(self, node: Chain) -> Number | Truth:
        numbers = [self._number(operand) for operand in node.operands]
        if node.operators[0] in COMPARISONS:
            return reduce(spans.both, map(spans.compare, node.operators, numbers, numbers[1:]))
        result = numbers[0]
        for symbol, number in zip(node.operators, numbers[1:], strict=True):
            result = spans.combine(symbol, result, number)
        return result
