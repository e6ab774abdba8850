"""Each step of "Bounds on expressions" in docs/spec/criteria.md, on ranges that are written out."""

import operator
from fractions import Fraction
from itertools import combinations_with_replacement, product
from math import inf

import pytest

from idkmesh_ledger.core.criteria.arithmetic.operations import Unanswered, apply
from idkmesh_ledger.core.criteria.arithmetic.spans import Span, Unbounded
from idkmesh_ledger.ledger.verify.allowance import Allowance

UNDEFINED, ANYTHING = Unbounded.UNDEFINED, Unbounded.ANYTHING
NO_ANSWER, ANY_ANSWER = Unanswered.NO_ANSWER, Unanswered.ANY_ANSWER
LAST_PLACE = Fraction(1, 10**40)


def span(low, high=None):
    return Span(Fraction(low), Fraction(low if high is None else high))


def or_undefined(low, high=None):
    return span(low, high)._replace(may_be_undefined=True)


def could_be(*truths):
    return frozenset(truths)


def result(operation, *operands):
    return apply(operation, operands, Allowance(inf))


EITHER = could_be(True, False)
RANGES = [span(*ends) for ends in combinations_with_replacement((-5, -2, 0, 3, 7), 2)]
ARITHMETIC = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "min": min,
    "max": max,
}


@pytest.mark.parametrize("symbol", ARITHMETIC)
def test_arithmetic_gives_the_smallest_range_that_holds_every_corner(symbol):
    for left, right in product(RANGES, RANGES):
        if symbol == "/" and right.low <= 0 <= right.high:
            expected = UNDEFINED if right == span(0) else ANYTHING
        else:
            corners = [ARITHMETIC[symbol](*corner) for corner in product(left[:2], right[:2])]
            expected = span(min(corners), max(corners))
        assert result(symbol, left, right) == expected, (left, right)


def test_an_absolute_value_spans_those_of_all_the_numbers_in_the_range():
    for each in RANGES:
        sizes = [abs(number) for number in range(int(each.low), int(each.high) + 1)]
        assert result("abs", each) == span(min(sizes), max(sizes))


@pytest.mark.parametrize(
    ("operation", "operands", "expected"),
    [
        ("+", [UNDEFINED, span(1)], UNDEFINED),
        ("+", [ANYTHING, UNDEFINED], UNDEFINED),
        ("/", [span(1), ANYTHING], ANYTHING),
        ("+", [or_undefined(1), span(1)], or_undefined(2)),
        ("+", [span(1), or_undefined(1)], or_undefined(2)),
        ("abs", [UNDEFINED], UNDEFINED),
        ("abs", [ANYTHING], ANYTHING),
        ("<", [or_undefined(1), span(2)], could_be(True, None)),
        ("<", [span(1), or_undefined(2)], could_be(True, None)),
        ("and", [could_be(None), could_be(True)], could_be(None)),
        ("and", [could_be(None), could_be(False)], could_be(False)),
        ("or", [could_be(None), could_be(False)], could_be(None)),
        ("sqrt", [ANYTHING], ANYTHING),
        ("sqrt", [span(-4, -1)], UNDEFINED),
        ("sqrt", [span(0)], span(0)),
        ("sqrt", [span("1/9")], span("1/3")),
        ("sqrt", [span(1, 4)], span(1, 2 + LAST_PLACE)),
        ("sqrt", [span(0, 4)], span(0, 2 + LAST_PLACE)),
        ("sqrt", [span(-1, 4)], or_undefined(0, 2 + LAST_PLACE)),
        ("sqrt", [or_undefined(4)], or_undefined(2, 2 + LAST_PLACE)),
        ("holm", [span("0.01", "0.02"), span("0.5")], span("0.02", "0.04")),
        ("holm", [span("0.01"), or_undefined("0.5")], or_undefined("0.02")),
        ("holm", [span("0.01"), span(-2, -1)], UNDEFINED),
        ("holm", [span("0.01"), span(2, 3)], UNDEFINED),
        ("holm", [span("0.01"), span(-1, 1)], ANYTHING),
        ("holm", [span("0.01"), span(0, 2)], ANYTHING),
        ("sign_p", [span(5), span(0)], span("1/16")),
        ("sign_p", [span(5), UNDEFINED], UNDEFINED),
        ("sign_p", [span(5), span(0, 1)], ANYTHING),
        ("sign_p", [span(5), or_undefined(0)], ANYTHING),
        ("wilson_low", [span(0), span(0)], UNDEFINED),
        ("exact_high", [span(0), span(0)], UNDEFINED),
        ("exact_low", [span(1), span(1)], span("0.025")),
        ("rounded /", [span(1), span(3)], span("0." + "3" * 40)),
        ("rounded /", [span(1, 2), span(3)], span("0." + "3" * 40, "0." + "6" * 39 + "7")),
        ("indicator", [EITHER], span(0, 1)),
        ("indicator", [could_be(True, None)], or_undefined(1)),
        ("indicator", [could_be(False, None)], or_undefined(0)),
        ("text ==", [b"a", UNDEFINED], could_be(None)),
        ("text ==", [b"a", ANYTHING], could_be(True, False, None)),
        ("text ==", [b"a", ANY_ANSWER], EITHER),
        ("text ==", [NO_ANSWER, ANY_ANSWER], could_be(False)),
        ("if", [EITHER, span(1, 2), span(4, 8)], span(1, 8)),
        ("if", [EITHER, or_undefined(1), span(4)], or_undefined(1, 4)),
        ("if", [EITHER, span(1), or_undefined(4)], or_undefined(1, 4)),
        ("if", [EITHER, span(1), UNDEFINED], ANYTHING),
        ("if", [could_be(True, None), span(1), span(4)], ANYTHING),
        ("if", [EITHER, could_be(True), could_be(False)], EITHER),
        ("if", [could_be(None), could_be(True), could_be(False)], could_be(None)),
        ("if", [EITHER, b"a", b"a"], b"a"),
        ("if", [EITHER, b"a", b"b"], ANY_ANSWER),
    ],
)
def test_what_is_open_or_undefined_carries_through(operation, operands, expected):
    assert result(operation, *operands) == expected
