"""Any aggregate of rows that no gap affects: as they were recorded, or as a resample drew them.

The two are one computation, in which a weight says how often each row counts.
"""

from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache
from itertools import repeat, starmap

import numpy as np

from idkmesh_ledger.core.criteria import work
from idkmesh_ledger.core.criteria.statistics import classes, moments, ranks
from idkmesh_ledger.core.criteria.statistics.members import (
    Aggregate,
    Members,
    Row,
    number_columns,
    text_columns,
)
from idkmesh_ledger.core.criteria.statistics.weights import Estimator, WeightedSums
from idkmesh_ledger.ledger.verify.allowance import Allowance

_SUMS_REMEMBERED = 1024  # scores of 0 and 1 give only a few hundred different sums


def as_recorded(aggregate: Aggregate, members: Members, allowance: Allowance) -> Fraction | None:
    """The aggregate's value when each item counts once. None if it is undefined."""
    items = members.items_by_kind()
    weights = [items[kind] for kind in members.rows]
    rows = list(members.rows.values())
    estimate = estimator(aggregate, rows, members.scale, sum(weights), allowance)
    return next(estimate(np.array([weights], np.int64)))


def estimator(
    aggregate: Aggregate, rows: Sequence[Row], scale: int, most_rows: int, allowance: Allowance
) -> Estimator:
    """A function that gives the aggregate of these rows, for each line of weights that it is given.

    Their numbers are in parts of 1 / `scale`. No line of weights sums to more than `most_rows`.
    """
    function = aggregate.function
    if not rows:
        of_nothing = Fraction(0) if function == "sum" else None
        return lambda weights: repeat(of_nothing, len(weights))
    if function in ("macro_f1", "kappa"):
        true, predicted = text_columns(rows)
        return classes.agreement(function, true, predicted, allowance)

    columns = number_columns(rows)
    if aggregate.q is not None:
        return ranks.quantile(columns[0], scale, aggregate.q, allowance)
    if function == "auc":
        return ranks.auc(*columns)
    if function == "spearman":
        return ranks.spearman(*columns)

    # Taken apart, so that the estimator does not keep the columns in memory.
    summed, from_sums = moments.FORMULAS[function](scale, *columns)
    sums = WeightedSums(summed, most_rows, allowance)

    @lru_cache(_SUMS_REMEMBERED)
    def finish(*of_columns: int) -> Fraction | None:
        allowance.spend(work.NEW_VALUE)
        return from_sums(*of_columns)

    return lambda weights: starmap(finish, sums.by_line(weights))
