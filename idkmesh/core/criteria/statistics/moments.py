"""The aggregates that are a formula of a few sums. docs/reference/criteria.md, "Aggregates".

Each function takes the columns of its arguments, as whole numbers that are `scale` times the real
ones. A condition's column holds 1 or 0, so its scale is 1.
"""

from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple

from idkmesh_ledger.core.criteria.statistics.weights import correlation, ratio, root_of_ratio

Column = list[int]


class Formula(NamedTuple):
    """What to sum over the rows, and how to finish from the number of rows and those sums."""

    summed: list[Column]
    finish: Callable[..., Fraction | None]


def _sum(scale: int, x: Column) -> Formula:
    return Formula([x], lambda m, total: Fraction(total, scale))


def _mean(scale: int, x: Column) -> Formula:
    return Formula([x], lambda m, total: ratio(total, m * scale))


def _difference_of_means(scale: int, x: Column, y: Column) -> Formula:
    """mean(x) - mean(y) over the same items, which takes one sum in place of two."""
    return _mean(scale, [a - b for a, b in zip(x, y, strict=True)])


def _sd(scale: int, x: Column) -> Formula:
    def finish(m: int, total: int, squares: int) -> Fraction | None:
        return root_of_ratio(m * squares - total * total, m * (m - 1) * scale**2)

    return Formula([x, _products(x, x)], finish)


def _se(scale: int, x: Column) -> Formula:
    def finish(m: int, total: int, squares: int) -> Fraction | None:
        return root_of_ratio(m * squares - total * total, m * m * (m - 1) * scale**2)

    return Formula([x, _products(x, x)], finish)


def _precision(scale: int, true: Column, predicted: Column) -> Formula:
    return Formula([_products(true, predicted), predicted], lambda m, both, p: ratio(both, p))


def _recall(scale: int, true: Column, predicted: Column) -> Formula:
    return Formula([_products(true, predicted), true], lambda m, both, t: ratio(both, t))


def _f1(scale: int, true: Column, predicted: Column) -> Formula:
    summed = [_products(true, predicted), true, predicted]
    return Formula(summed, lambda m, both, t, p: ratio(2 * both, t + p))


def _mae(scale: int, x: Column, y: Column) -> Formula:
    return _mean(scale, _distances(x, y))


def _rmse(scale: int, x: Column, y: Column) -> Formula:
    distances = _distances(x, y)
    summed = [_products(distances, distances)]
    return Formula(summed, lambda m, squares: root_of_ratio(squares, m * scale**2))


def _pearson(scale: int, x: Column, y: Column) -> Formula:
    def finish(m: int, sum_x: int, sum_y: int, xy: int, xx: int, yy: int) -> Fraction | None:
        return correlation(m * xy - sum_x * sum_y, m * xx - sum_x * sum_x, m * yy - sum_y * sum_y)

    return Formula([x, y, _products(x, y), _products(x, x), _products(y, y)], finish)


def _products(left: Column, right: Column) -> Column:
    return [a * b for a, b in zip(left, right, strict=True)]


def _distances(left: Column, right: Column) -> Column:
    return [abs(a - b) for a, b in zip(left, right, strict=True)]


FORMULAS: dict[str, Callable[..., Formula]] = {
    "sum": _sum,
    "mean": _mean,
    "difference of means": _difference_of_means,
    "sd": _sd,
    "se": _se,
    "precision": _precision,
    "recall": _recall,
    "f1": _f1,
    "mae": _mae,
    "rmse": _rmse,
    "pearson": _pearson,
}
