"""Accuracy, cost and declared values by arm, for reports. Gaps are left out."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import chain
from typing import NamedTuple, cast

from idkmesh_ledger.core.criteria.arithmetic.exact import decimal_sum, root, wilson
from idkmesh_ledger.core.criteria.arithmetic.quantiles import normal_quantile, student_quantile
from idkmesh_ledger.core.criteria.arithmetic.spans import Number, as_float, combine, point
from idkmesh_ledger.core.criteria.columns import Columns
from idkmesh_ledger.core.criteria.figures import ArmSummary, CostSummary, Summary, ValueSummary
from idkmesh_ledger.core.criteria.language.vocabulary import USUAL_LEVEL
from idkmesh_ledger.core.criteria.reliability.sample import Sample
from idkmesh_ledger.core.criteria.reliability.widening import FEWEST_UNITS
from idkmesh_ledger.core.criteria.results import Repeats, Results
from idkmesh_ledger.core.criteria.shape import NUMBER, SCORE
from idkmesh_ledger.core.criteria.statistics.measures import Measures
from idkmesh_ledger.core.criteria.statistics.samples import item_scores
from idkmesh_ledger.core.model.criterion_terms import ErrorPolicy


class _Cost(NamedTuple):
    """One metric of one arm."""

    total: Number
    median: Number


def summarize(parts: Iterable[Results], errors: ErrorPolicy) -> Summary:
    """The accuracy of each arm, and its total and median of each metric.

    The parts have the same items, and different arms. Only one is held at a time.
    """
    items, arms = 0, []
    costs = defaultdict[str, dict[str, _Cost]](dict)  # by metric and arm
    for results in parts:
        items = sum(count for _, count in results.items())
        measures = Measures(results, errors, fill_gaps=False)
        for arm in results.shape.arms:
            arms.append(_arm_summary(measures, arm))
            for metric in results.shape.metrics:
                total = measures.get("total", arm, metric)
                costs[metric][arm] = _Cost(total, measures.get("median", arm, metric))
    by_metric = (_cost_summaries(metric, by_arm) for metric, by_arm in costs.items())
    return Summary(n=items, arms=arms, costs=list(chain.from_iterable(by_metric)))


def summarize_values(
    columns: Columns, arms: Sequence[str], values: Mapping[str, str]
) -> list[ValueSummary]:
    """The mean and range of each declared number, for each arm that recorded it."""
    names = [name for name in values if values[name] == NUMBER]
    summaries = []
    for name in names:
        for arm in arms:
            by_item = columns.outcomes(arm, name)
            numbers = [cell for repeats in by_item for cell in repeats if type(cell) is float]
            if numbers:
                summaries.append(_value_summary(name, arm, numbers))
    return summaries


def _arm_summary(measures: Measures, arm: str) -> ArmSummary:
    return ArmSummary(
        arm=arm,
        scored=measures.scored(arm),
        correct=as_float(measures.get("correct", arm)),
        accuracy=as_float(measures.get("accuracy", arm)),
        stderr=as_float(measures.get("stderr", arm)),
        low=as_float(measures.get("wilson_low", arm)),
        high=as_float(measures.get("wilson_high", arm)),
        clusters=None,
    )


def by_cluster(
    summary: ArmSummary, columns: Columns, cluster: str, errors: ErrorPolicy
) -> ArmSummary:
    """The summary with a standard error and an interval that allow for clusters, or with none.

    The interval is Korn and Graubard's: Wilson's, for as many items as the clusters are worth.
    """
    summary = {**summary, "stderr": None, "low": None, "high": None, "clusters": 0}
    clusters = columns.item(cluster)
    if clusters is None or not summary["scored"]:
        return summary
    by_item = cast("Sequence[Repeats]", columns.outcomes(summary["arm"], SCORE))
    scores, scale = item_scores(set(by_item), errors, fill_gaps=False)
    values = [scores[repeats].low if repeats in scores else None for repeats in by_item]
    sample = Sample(values, scale, clusters)
    summary["clusters"] = sample.units
    if sample.units > 1:
        summary["stderr"] = float(root(sample.variance))
    if sample.effective_units >= FEWEST_UNITS:
        n = _items_worth(sample)
        summary["low"] = float(wilson(sample.mean * n, n, upper=False))
        summary["high"] = float(wilson(sample.mean * n, n, upper=True))
    return summary


def _items_worth(sample: Sample) -> int:
    """How many independent items would tell as much about the mean as these clusters do."""
    if sample.units == sample.items or not sample.variance:
        return sample.effective_units
    t = student_quantile(USUAL_LEVEL, sample.effective_units - 1)
    worth: Fraction = sample.mean * (1 - sample.mean) / sample.variance
    return max(1, min(sample.items, round(worth * (normal_quantile(USUAL_LEVEL) / t) ** 2)))


def _cost_summaries(metric: str, by_arm: dict[str, _Cost]) -> Iterator[CostSummary]:
    first = next(iter(by_arm.values()))
    for arm, (total, median) in by_arm.items():
        yield CostSummary(
            metric=metric,
            arm=arm,
            total=as_float(total),
            total_ratio=as_float(combine("/", total, first.total)),
            median=as_float(median),
            median_ratio=as_float(combine("/", median, first.median)),
        )


def _value_summary(name: str, arm: str, numbers: list[float]) -> ValueSummary:
    mean = decimal_sum(numbers) / len(numbers)
    return ValueSummary(
        value=name,
        arm=arm,
        outcomes=len(numbers),
        mean=as_float(point(mean)),
        least=min(numbers),
        most=max(numbers),
    )
