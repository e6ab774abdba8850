"""Exact arithmetic on rows that each count so many times, for many resamples at once.

numpy only adds and multiplies 64-bit integers here, never past their range, so neither a maths
library nor the order of a sum can decide a digit. Every array names its type, because the
default is 32 bits wide on some machines.
"""

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from itertools import accumulate
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from idkmesh_ledger.core.criteria import work
from idkmesh_ledger.core.criteria.arithmetic.exact import root
from idkmesh_ledger.ledger.verify.allowance import Allowance

Weights = NDArray[np.int64]  # a line for each resample, which says how often it has each row
Estimates = Iterator[Fraction | None]  # an aggregate's value for each line; None is undefined
Estimator = Callable[[Weights], Estimates]

_Sortable = TypeVar("_Sortable", int, bytes)


def ratio(above: int, below: int) -> Fraction | None:
    """The quotient, or None if it divides by zero."""
    return Fraction(above, below) if below else None


def root_of_ratio(above: int, below: int) -> Fraction | None:
    """The square root of the quotient, or None if it divides by zero."""
    return root(Fraction(above, below)) if below else None


def correlation(xy: int, xx: int, yy: int) -> Fraction | None:
    """xy / sqrt(xx yy), from sums of products about the means. Taken as one root, with its sign."""
    size = root_of_ratio(xy * xy, xx * yy)
    return -size if size and xy < 0 else size


def sums_of_products(left: Weights, right: Weights) -> list[int]:
    """For each line, the sum of left times right. Python's integers take over past 64 bits."""
    ceiling = int(abs(left).sum(axis=1).max()) * int(abs(right).max())
    products = left * right if ceiling < 2**63 else left.astype(object) * right
    sums: list[int] = products.sum(axis=1).tolist()
    return sums


class WeightedSums:
    """Sums columns of integers of any length, each cut into pieces that cannot overflow 64 bits.

    `most_rows` is a ceiling on the sum of a line of weights.
    """

    def __init__(self, columns: list[list[int]], most_rows: int, allowance: Allowance) -> None:
        self._allowance = allowance
        piece_bits = 62 - most_rows.bit_length()
        column_bits = [max(map(abs, column)).bit_length() for column in columns]
        shifts = [range(0, bits or 1, piece_bits) for bits in column_bits]  # of each one's pieces
        *self._first_pieces, piece_count = accumulate(map(len, shifts), initial=0)
        allowance.spend(work.CELL * piece_count * len(columns[0]))

        mask = (1 << piece_bits) - 1
        self._pieces = np.empty((piece_count, len(columns[0])), np.int64)
        for column, own_shifts, first in zip(columns, shifts, self._first_pieces, strict=True):
            for at, shift in enumerate(own_shifts, first):
                self._pieces[at] = [
                    n >> shift & mask if n >= 0 else -(-n >> shift & mask) for n in column
                ]
        self._shifts = np.array([[shift] for own_shifts in shifts for shift in own_shifts], object)
        self._cost_of_line = self._pieces.size // 16 + work.of_length(2 * sum(column_bits))

    def by_line(self, weights: Weights) -> Iterator[tuple[int, ...]]:
        """For each line of weights, its own sum and then the weighted sum of each column."""
        self._allowance.spend(len(weights) * self._cost_of_line)
        sums = np.einsum("pr,lr->pl", self._pieces, weights)  # piece, row and line
        if len(sums) > len(self._first_pieces):  # some column was cut
            in_place = sums.astype(object) << self._shifts
            sums = np.add.reduceat(in_place, self._first_pieces)
        return zip(weights.sum(axis=1).tolist(), *sums.tolist(), strict=True)


class Ties(Generic[_Sortable]):
    """The rows of one column, gathered by equal value."""

    def __init__(self, column: Sequence[_Sortable]) -> None:
        self.values: list[_Sortable] = sorted(set(column))
        ranks = {value: rank for rank, value in enumerate(self.values)}
        self._rank_of_row = np.array([ranks[value] for value in column], np.intp)
        self._rows_in_order = np.argsort(self._rank_of_row, kind="stable")
        sorted_ranks = self._rank_of_row[self._rows_in_order]
        self._first_of_value = np.searchsorted(sorted_ranks, np.arange(len(ranks)))

    def counts(self, weights: Weights) -> Weights:
        """For each line, how often it has each of `values`."""
        ordered: Weights = weights.take(self._rows_in_order, axis=1)
        has_ties = len(self.values) < len(self._rows_in_order)
        return np.add.reduceat(ordered, self._first_of_value, axis=1) if has_ties else ordered

    def centred_ranks(self, weights: Weights) -> Weights:
        """For each line and row, how many values are below the row's, less how many are above.

        That is twice the distance of its rank from the mean rank, with ties at their mean rank.
        """
        counts = self.counts(weights)
        up_to = counts.cumsum(axis=1)
        total = up_to[:, -1:]
        by_value = 2 * up_to - counts - total
        by_row: Weights = by_value.take(self._rank_of_row, axis=1)
        return by_row
