"""How large a program's numbers can get, whatever the outcomes. Only its cost rests on this."""

from fractions import Fraction
from math import inf

from idkmesh_ledger.core.criteria.arithmetic.functions import MAX_COUNT, OF_COUNTS
from idkmesh_ledger.core.criteria.arithmetic.operations import Value, apply
from idkmesh_ledger.core.criteria.arithmetic.spans import Span, combine
from idkmesh_ledger.core.criteria.language.program import CONDITION, Program, Step
from idkmesh_ledger.core.criteria.language.vocabulary import takes_metric
from idkmesh_ledger.core.criteria.shape import NUMBER, SCORE
from idkmesh_ledger.ledger.verify.allowance import Allowance

_ANY_NUMBER = Span(Fraction(-(10**400)), Fraction(10**400), False)  # past every float64
_SHARE = Span(Fraction(0), Fraction(1), False)
_SIGNED_SHARE = Span(Fraction(-1), Fraction(1), False)


def largest_counts(program: Program, items: int, *, at_worst: bool) -> dict[Step, int]:
    """For each call such as sign_p(b, c), the largest total that its counts can have.

    A number that nothing bounds is taken to be anything `at_worst`, and else from 0 to 1.
    """
    unbounded = _ANY_NUMBER if at_worst else _SHARE
    calls = [at for at, step in enumerate(program.steps) if step.operation in OF_COUNTS]
    ranges: dict[int, Value] = {}
    for at in program.needed(calls):
        step = program.steps[at]
        if step.type == CONDITION:
            ranges[at] = frozenset({True, False})
        else:
            found = _range(step, [ranges[source] for source in step.inputs], items)
            is_bounded = isinstance(found, Span) and found is not _ANY_NUMBER
            ranges[at] = found if is_bounded else unbounded
    return {
        step: _total(step, [ranges[source] for source in step.inputs])
        for step in (program.steps[at] for at in calls)
    }


def _total(call: Step, arguments: list[Value]) -> int:
    highs = [argument.high for argument in arguments if isinstance(argument, Span)]
    counts = [min(max(int(high), 0), MAX_COUNT) for high in highs]  # others are undefined
    return sum(counts) if call.operation in ("sign_p", "fisher_p") else counts[1]


def _range(step: Step, inputs: list[Value], items: int) -> Value:
    some_items = Span(Fraction(0), Fraction(items), False)
    if step.range:
        return step.range
    if step.is_reading or step.operation == "given" or step.type != NUMBER:
        return _SHARE if step.name == SCORE else _ANY_NUMBER
    match step.operation, step.function:
        case "constant", _:
            return step.value
        case "statistic", "n" | "correct" | "wins":
            return some_items
        case "statistic", function:
            return _ANY_NUMBER if takes_metric(function) else _SIGNED_SHARE
        case "aggregate", "sum":
            assert isinstance(inputs[1], Span)
            return combine("*", inputs[1], some_items)
        case "aggregate", "mean" | "quantile":
            return inputs[1]
        case "aggregate", function:
            return _ANY_NUMBER if function in ("sd", "se", "rmse", "mae") else _SIGNED_SHARE
        case "resample" | "low" | "high", _:
            return inputs[0]
    if step.operation in (*OF_COUNTS, "boot_p", "holm"):
        return _SHARE
    return apply(step.operation, inputs, Allowance(inf))
