"""Criterion 1's item scores, as ranges of whole numbers, and their sum and standard error.

docs/spec/criteria.md, "Items" and "Bounds on statistics".
"""

from collections import Counter
from fractions import Fraction
from math import lcm
from typing import NamedTuple

from idkmesh_ledger.core.criteria.arithmetic.exact import (
    LAST_PLACE,
    decimal_ratio,
    root,
    root_rounded_down,
)
from idkmesh_ledger.core.criteria.arithmetic.spans import Number, Span, Unbounded, point
from idkmesh_ledger.core.criteria.results import ERROR, MISSING, Repeats
from idkmesh_ledger.core.model.criterion_terms import ErrorPolicy


class Score(NamedTuple):
    """The range of an item's score, or of a difference of two, in units of 1/scale."""

    low: int
    high: int
    may_drop: bool  # no repeat counts yet, and its gaps might all be excluded errors


Sample = Counter[Score]  # how many items have each score


def item_scores(
    distinct: set[Repeats], errors: ErrorPolicy, *, fill_gaps: bool
) -> tuple[dict[Repeats, Score], int]:
    """The score that each of these tuples of repeats gives its item, if any, and their scale.

    One denominator for all makes the sums whole numbers, many times quicker than fractions.
    """
    excludes_errors = errors == "exclude"
    sizes = {}  # how many of the repeats count
    for repeats in distinct:
        excluded = repeats.count(ERROR) if excludes_errors else 0
        ignored_gaps = 0 if fill_gaps else repeats.count(MISSING)
        if excluded + ignored_gaps < len(repeats):
            sizes[repeats] = len(repeats) - excluded - ignored_gaps

    values = {cell for repeats in distinct for cell in repeats if not isinstance(cell, str)}
    ratios = {value: decimal_ratio(value) for value in values}
    scale = lcm(*{below for _, below in ratios.values()}) * lcm(*set(sizes.values()))

    scores = {}
    for repeats, size in sizes.items():
        share = scale // size  # what one repeat adds if it scores 1
        recorded = (ratios[cell] for cell in repeats if not isinstance(cell, str))
        low = sum(above * (share // below) for above, below in recorded)
        gaps = repeats.count(MISSING) if fill_gaps else 0
        # A gap that turns out an excluded error gives a mean between these two as well.
        high = low + gaps * share
        scores[repeats] = Score(low, high, may_drop=excludes_errors and gaps == size)
    return scores, scale


def sizes_of(sample: Sample) -> tuple[int, int]:
    """The fewest and the most items that the sample can have."""
    return sum(count for score, count in sample.items() if not score.may_drop), sample.total()


def sum_of(sample: Sample, scale: int) -> Span:
    """The least and the most that the sample's scores can sum to."""
    low = sum(score.low * count for score, count in sample.items())
    high = sum(score.high * count for score, count in sample.items())
    return Span(Fraction(low, scale), Fraction(high, scale))


def standard_error(sample: Sample, scale: int) -> Number:
    """Bounds on the standard error of the sample's mean: one point, if no score is open."""
    fewest, most = sizes_of(sample)
    if most < 2:
        return Unbounded.UNDEFINED
    low = _least_squares(sample) / (most * (most - 1) * scale**2)
    if all(score.low == score.high for score in sample):
        return point(root(low))
    divisor = max(fewest, 2)
    high = _most_squares(sample) / (divisor * (divisor - 1) * scale**2)
    return Span(
        root_rounded_down(low), root_rounded_down(high) + LAST_PLACE, may_be_undefined=fewest < 2
    )


def _least_squares(sample: Sample) -> Fraction:
    """The least sum of squared deviations: every open score as near the mean as it can get.

    A trial mean sweeps upward. A range pulls on it with its low end until it is reached, not at
    all while it is crossed, and with its high end after. The sum is least where the pulls balance.
    """
    weight = total = squares = 0
    changes = []  # where the sweep lets go of a range, or takes hold of it again
    for (low, high, may_drop), count in sample.items():
        if not may_drop:
            weight += count
            total += count * low
            squares += count * low * low
            if low != high:
                changes += [(low, -count), (high, count)]
    for end, change in sorted(changes):
        if total <= end * weight:
            break
        weight += change
        total += change * end
        squares += change * end * end
    return squares - Fraction(total * total, weight) if weight else Fraction(0)


def _most_squares(sample: Sample) -> Fraction:
    """A ceiling on the sum of squared deviations: each score at its end farther from a centre.

    Any centre will do, since the sum is least about the true mean. This is the midpoints' mean.
    """
    denominator = 2 * sample.total()  # of the centre
    centre = sum((low + high) * count for (low, high, _), count in sample.items())
    squares = sum(
        count * max(centre - low * denominator, high * denominator - centre) ** 2
        for (low, high, _), count in sample.items()
    )
    return Fraction(squares, denominator * denominator)
