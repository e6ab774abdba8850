"""Any aggregate of rows that no gap affects: as they were recorded, or as a resample drew them.

The two are one computation, in which a weight says how often each row counts.
"""

from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache
from itertools import chain, repeat, starmap

import numpy as np

from idkmesh_ledger.core.criteria import work
from idkmesh_ledger.core.criteria.statistics import classes, moments, ranks
from idkmesh_ledger.core.criteria.statistics.members import (
    Aggregate,
    Members,
    Row,
    number_columns,
    text_columns,
    whole_numbers,
)
from idkmesh_ledger.core.criteria.statistics.weights import Estimator, WeightedSums
from idkmesh_ledger.ledger.verify.allowance import Allowance

_SUMS_REMEMBERED = 1024  # scores of 0 and 1 give only a few hundred different sums


def as_recorded(aggregate: Aggregate, members: Members, allowance: Allowance) -> Fraction | None:
    """The aggregate's value when each item counts once. None if it is undefined."""
    items = members.items_by_kind()
    weights = [items[kind] for kind in members.rows]
    estimate = estimator(aggregate, list(members.rows.values()), sum(weights), allowance)
    return next(estimate(np.array([weights], np.int64)))


def estimator(
    aggregate: Aggregate, rows: Sequence[Row], most_rows: int, allowance: Allowance
) -> Estimator:
    """A function that gives the aggregate of these rows, for each line of weights that it is given.

    `most_rows` is a ceiling on the sum of a line of weights.
    """
    function = aggregate.function
    if not rows:
        of_nothing = Fraction(0) if function == "sum" else None
        return lambda weights: repeat(of_nothing, len(weights))
    if function in ("macro_f1", "kappa"):
        true, predicted = text_columns(rows)
        return classes.agreement(function, true, predicted, allowance)

    columns, scale = _on_one_scale(rows, allowance)
    if aggregate.q is not None:
        return ranks.quantile(columns[0], scale, aggregate.q, allowance)
    if function == "auc":
        return ranks.auc(*columns)
    if function == "spearman":
        return ranks.spearman(*columns)

    formula = moments.FORMULAS[function](scale, *columns)
    ones = [1] * len(rows)  # whose sum is the number of rows
    sums = WeightedSums([ones, *formula.summed], most_rows, allowance)

    @lru_cache(_SUMS_REMEMBERED)
    def finish(*of_columns: int) -> Fraction | None:
        allowance.spend(work.NEW_VALUE)
        return formula.finish(*of_columns)

    return lambda weights: starmap(finish, sums.by_line(weights))


def _on_one_scale(rows: Sequence[Row], allowance: Allowance) -> tuple[list[list[int]], int]:
    """The column of each argument as whole numbers, and what all were multiplied by."""
    scaled, scale = whole_numbers(list(chain(*number_columns(rows))), allowance)
    starts = range(0, len(scaled), len(rows))
    return [scaled[start : start + len(rows)] for start in starts], scale
