"""Every operator and scalar function, by name, for an item, a resample and the cohort alike."""

from collections.abc import Callable, Sequence
from enum import Enum
from fractions import Fraction
from functools import partial
from typing import cast

from idkmesh_ledger.core.criteria import work
from idkmesh_ledger.core.criteria.arithmetic import exact, functions, spans
from idkmesh_ledger.core.criteria.arithmetic.spans import (
    Number,
    Span,
    Truth,
    Unbounded,
    is_point,
    point,
)
from idkmesh_ledger.ledger.verify.allowance import Allowance

ZERO = point(0)
ONE = point(1)


class Unanswered(Enum):
    """What stands for the text of an outcome that has none."""

    NO_ANSWER = "the text of an errored outcome, which equals nothing"
    ANY_ANSWER = "the text of a missing outcome"


TextValue = bytes | Unanswered | Unbounded  # text is known by its fingerprint
Value = Number | Truth | TextValue


def apply(operation: str, operands: Sequence[Value], allowance: Allowance) -> Value:
    """All that the operation could give. Compiling has made sure of the operands' types."""
    if operation in functions.OF_COUNTS:
        return functions.of_counts(operation, cast("Sequence[Number]", operands), allowance)
    result = _OPERATIONS[operation](*operands)
    if type(result) is Span:
        bits = result.high.numerator.bit_length() + result.low.denominator.bit_length()
        if bits > work.SHORT_BITS:
            allowance.spend(work.of_length(bits))
    return result


def _indicator(truth: Truth) -> Number:
    """A condition as the number 1 or 0."""
    if len(truth) == 1:
        if None in truth:
            return Unbounded.UNDEFINED
        return ONE if True in truth else ZERO
    low = Fraction(0 if False in truth else 1)
    high = Fraction(1 if True in truth else 0)
    return Span(low, high, may_be_undefined=None in truth)


def _same_text(left: TextValue, right: TextValue) -> Truth:
    pair = (left, right)
    if Unbounded.UNDEFINED in pair:
        return frozenset({None})
    if Unbounded.ANYTHING in pair:
        return frozenset({True, False, None})
    if Unanswered.NO_ANSWER in pair:
        return frozenset({False})
    if Unanswered.ANY_ANSWER in pair:
        return frozenset({True, False})
    return frozenset({left == right})


def _different_text(left: TextValue, right: TextValue) -> Truth:
    return spans.negate(_same_text(left, right))


def _if(condition: Truth, then: Value, otherwise: Value) -> Value:
    """The narrowest value that covers if(condition, then, otherwise), however gaps are filled."""
    if isinstance(then, frozenset) and isinstance(otherwise, frozenset):
        truths = {True: then, False: otherwise, None: frozenset({None})}
        return frozenset(truth for branch in condition for truth in truths[branch])

    branches = {True: then, False: otherwise, None: Unbounded.UNDEFINED}
    results = {branches[branch] for branch in condition}
    if len(results) == 1:
        return results.pop()
    if any(isinstance(result, Unbounded) for result in results):
        return Unbounded.ANYTHING
    if isinstance(then, Span) and isinstance(otherwise, Span):
        return Span(
            min(then.low, otherwise.low),
            max(then.high, otherwise.high),
            then.may_be_undefined or otherwise.may_be_undefined,
        )
    return Unanswered.ANY_ANSWER  # one of two different texts


def _rounded_quotient(left: Number, right: Number) -> Number:
    """A quotient to PRECISION decimal places, with ties to even."""
    quotient = spans.combine("/", left, right)
    if isinstance(quotient, Unbounded):
        return quotient
    low = round(quotient.low, exact.PRECISION)
    if is_point(quotient):
        return point(low)
    return Span(low, round(quotient.high, exact.PRECISION), quotient.may_be_undefined)


_OPERATIONS: dict[str, Callable[..., Value]] = {
    **{symbol: partial(spans.combine, symbol) for symbol in ("+", "-", "*", "/", "min", "max")},
    **{symbol: partial(spans.compare, symbol) for symbol in ("<", "<=", ">", ">=", "==", "!=")},
    "and": spans.both,
    "or": spans.either,
    "not": spans.negate,
    "abs": spans.absolute,
    "text ==": _same_text,
    "text !=": _different_text,
    "rounded /": _rounded_quotient,
    "indicator": _indicator,
    "if": _if,
    "sqrt": functions.square_root,
    "holm": functions.holm,
}
