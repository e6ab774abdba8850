"""Percentile intervals and p-values, from the values that an expression took in the resamples.

docs/spec/criteria.md, "The bootstrap". A list of those values is in rising order. The resamples
that it lacks were undefined, and count against whatever is being shown. With `noise`, a result
spans what another stream of draws would likely have given.
"""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from fractions import Fraction
from itertools import chain
from math import isqrt
from typing import NamedTuple

from idkmesh_ledger.core.criteria.arithmetic.spans import Number, Span, Unbounded

RESAMPLES = 10_000


class Between(NamedTuple):
    """The resamples' values with the gaps at their lowest and highest. With no gap, both agree."""

    least: list[Fraction]
    most: list[Fraction]


def in_order(values: list[Fraction]) -> list[Fraction]:
    """The values, from the smallest."""
    # Fractions are slow to hash and to compare, and a list of resamples repeats a few objects.
    objects = dict(zip(map(id, values), values, strict=True))
    equal_values = defaultdict[tuple[int, int], list[Fraction]](list)
    for identity, times in Counter(map(id, values)).items():
        equal_values[objects[identity].as_integer_ratio()] += [objects[identity]] * times
    ratios = sorted(equal_values, key=lambda r: ((r[0] << 64) // r[1], equal_values[r][0]))
    return list(chain.from_iterable(map(equal_values.__getitem__, ratios)))


def percentile_end(values: Between, level: Fraction, *, upper: bool, noise: bool) -> Number:
    """The low or the high end of the interval at this level: the jth smallest or jth largest."""
    least, most = values
    undefined = RESAMPLES - len(least)
    j = (RESAMPLES + 1) * (1 - level) // 2
    least_j, most_j = _likely_range(j) if noise else (j, j)
    # Places among the defined values, counted from 0 at the side of this end.
    outer = least_j - 1 - undefined
    inner = most_j - 1 - undefined
    if inner < 0:
        return Unbounded.UNDEFINED
    if outer < 0:
        return Unbounded.ANYTHING
    if upper:
        return Span(least[-1 - inner], most[-1 - outer])
    return Span(least[outer], most[inner])


def p_value(values: Between, *, noise: bool) -> Span:
    """The two-sided p-value against 0, which is boot_p."""
    least_tail = _tail(below=values.most, above=values.least)
    most_tail = _tail(below=values.least, above=values.most)
    if noise:
        least_tail, most_tail = _likely_range(least_tail)[0], _likely_range(most_tail)[1]
    return Span(_p_of_tail(least_tail), _p_of_tail(most_tail))


def _tail(below: list[Fraction], above: list[Fraction]) -> int:
    """How many resamples are undefined or on the rarer side of 0. Each side has its own list."""
    undefined = RESAMPLES - len(below)
    at_most_zero = bisect_right(below, 0)
    at_least_zero = len(above) - bisect_left(above, 0)
    return undefined + min(at_most_zero, at_least_zero)


def _p_of_tail(resamples: int) -> Fraction:
    return min(Fraction(2 * (resamples + 1), RESAMPLES + 1), Fraction(1))


def _likely_range(count: int) -> tuple[int, int]:
    """Two standard deviations either side of a count of resamples."""
    reach = isqrt(4 * count * (RESAMPLES - count) // RESAMPLES)
    return max(0, count - reach), count + reach
