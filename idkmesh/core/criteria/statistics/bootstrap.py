"""Computes aggregates in each resample.

This is step 6 of "The bootstrap" in docs/spec/criteria.md. Equal units lie side by side, and
such a *run* is weighed as one.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import chain, groupby, repeat
from typing import NamedTuple

import numpy as np

from idkmesh_ledger.core.criteria import work
from idkmesh_ledger.core.criteria.statistics import intervals
from idkmesh_ledger.core.criteria.statistics.aggregates import estimator
from idkmesh_ledger.core.criteria.statistics.draws import Runs, shared_weights
from idkmesh_ledger.core.criteria.statistics.members import Aggregate, Members, Row
from idkmesh_ledger.core.criteria.statistics.units import (
    NO_ROW,
    RankedRows,
    Stratum,
    Unit,
    rank_rows,
    sorted_strata,
)
from idkmesh_ledger.core.criteria.statistics.weights import Estimator, Weights
from idkmesh_ledger.ledger.verify.allowance import Allowance

Line = tuple[Fraction | None, ...]  # each aggregate's value in one resample; None is undefined


class Design(NamedTuple):
    """Everything that a bootstrap needs, except its draws."""

    stratum_sizes: tuple[int, ...]
    runs: Runs
    estimators: list[Estimator]  # of each aggregate, from the weights of the runs
    varies: bool  # if not, every resample equals the recorded sample

    def lines(self, weights: Weights) -> Iterator[Line]:
        """The aggregates' values in each resample, given how often it drew from each run."""
        return zip(*(estimate(weights) for estimate in self.estimators), strict=True)


def resampled(designs: Sequence[Design]) -> Iterator[tuple[int, Iterator[Line]]]:
    """The lines of every design, in batches. Each batch comes with its design's place.

    No outcome has a say in the draws, so designs whose strata have the same sizes share them.
    """
    places_by_sizes = defaultdict[tuple[int, ...], list[int]](list)
    for place, design in enumerate(designs):
        if design.varies:
            places_by_sizes[design.stratum_sizes].append(place)
        else:
            (as_recorded,) = design.lines(np.array([design.runs.lengths], np.int64))
            yield place, repeat(as_recorded, intervals.RESAMPLES)
    for sizes, places in places_by_sizes.items():
        for at, weights in shared_weights(sizes, [designs[place].runs for place in places]):
            yield places[at], designs[places[at]].lines(weights)


def design_of(
    aggregates: Sequence[tuple[Aggregate, Members]],
    clusters: Sequence[str] | None,
    strata: Sequence[str] | None,
    allowance: Allowance,
) -> Design | None:
    """The bootstrap of these aggregates. None if no stratum has two units to choose from."""
    ranked = [rank_rows(members) for _, members in aggregates]
    units_by_stratum = sorted_strata(ranked, clusters, strata)
    functions = [aggregate for aggregate, _ in aggregates]
    return _of_units(functions, ranked, units_by_stratum, allowance)


def resampled_in_place(
    aggregate: Aggregate, lists: Sequence[Sequence[int | None]], scale: int, allowance: Allowance
) -> list[list[Fraction]]:
    """For each list, the defined values of its sum or mean in the resamples, items unsorted.

    A number is in parts of 1 / `scale`, and None is no row. The lists have one length, so one set
    of draws serves them all.
    """
    ranked = [_as_rows(values, scale) for values in lists]
    by_item = zip(*(each.rank_of_item for each in ranked), strict=True)
    units: Stratum = [(ranks,) for ranks in by_item]
    design = _of_units([aggregate] * len(lists), ranked, [units], allowance)
    if design is None:
        return [[] for _ in lists]
    by_list = zip(*chain.from_iterable(lines for _, lines in resampled([design])), strict=True)
    return [[value for value in values if value is not None] for values in by_list]


def _as_rows(values: Sequence[int | None], scale: int) -> RankedRows:
    """A row for each run of equal values."""
    ranked = RankedRows([], [], scale)
    for value, equal_values in groupby(values):
        rank = NO_ROW if value is None else len(ranked.rows)
        ranked.rank_of_item.extend([rank] * len(list(equal_values)))
        if value is not None:
            ranked.rows.append((value,))
    return ranked


def _of_units(
    aggregates: list[Aggregate],
    ranked: list[RankedRows],
    units_by_stratum: list[Stratum],
    allowance: Allowance,
) -> Design | None:
    stratum_sizes = tuple(map(len, units_by_stratum))
    if all(size < 2 for size in stratum_sizes):
        return None
    units = list(chain.from_iterable(units_by_stratum))
    runs, run_lengths = _runs(units)
    allowance.spend(intervals.RESAMPLES * work.of_drawing(len(units), len(runs)))

    most_items = len(units) * max(map(len, runs))  # that one resample can have
    estimators = []
    for at, aggregate in enumerate(aggregates):
        rows, run_of_row = _rows_in_runs(runs, at, ranked[at].rows)
        allowance.spend(intervals.RESAMPLES * work.of_weighing(aggregate.function, len(rows)))
        of_rows = estimator(aggregate, rows, ranked[at].scale, most_items, allowance)
        estimators.append(_taking_weights_of_runs(of_rows, run_of_row, len(runs)))

    varies = any(stratum.count(stratum[0]) < len(stratum) for stratum in units_by_stratum)
    return Design(stratum_sizes, Runs(run_lengths, sum(map(len, runs))), estimators, varies)


def _runs(units: list[Unit]) -> tuple[list[Unit], list[int]]:
    """One unit for each run of equal ones, and the length of each run."""
    runs = []
    lengths = []
    for unit, equal_units in groupby(units):
        runs.append(unit)
        lengths.append(len(list(equal_units)))
    return runs, lengths


def _rows_in_runs(
    runs: list[Unit], aggregate: int, rows_by_rank: list[Row]
) -> tuple[list[Row], list[int]]:
    """The rows that the items of the runs have in one aggregate, and the run of each row."""
    rows = []
    run_of_row = []
    for run, unit in enumerate(runs):
        for item in unit:
            if item[aggregate] != NO_ROW:
                rows.append(rows_by_rank[item[aggregate]])
                run_of_row.append(run)
    return rows, run_of_row


def _taking_weights_of_runs(of_rows: Estimator, run_of_row: list[int], runs: int) -> Estimator:
    """The same estimator, for weights that say how often each run was drawn."""
    if run_of_row == list(range(runs)):
        return of_rows
    places = np.array(run_of_row, np.intp)
    return lambda weights: of_rows(weights.take(places, axis=1))
