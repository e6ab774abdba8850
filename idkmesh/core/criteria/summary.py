"""Accuracy and cost per arm, for reports. Gaps are left out."""

from collections.abc import Mapping, Sequence
from typing import Any

from idkmesh_ledger.core.criteria.columns import Columns
from idkmesh_ledger.core.criteria.exact import decimal_sum
from idkmesh_ledger.core.criteria.measures import Measures
from idkmesh_ledger.core.criteria.results import NUMBER, Results
from idkmesh_ledger.core.criteria.spans import as_float, combine, point

_ARM_FIELDS = {
    "correct": "correct",
    "accuracy": "accuracy",
    "stderr": "stderr",
    "low": "wilson_low",
    "high": "wilson_high",
}


def summarize(results: Results, errors: str) -> dict[str, Any]:
    """JSON data, with None for what is undefined. Cost ratios are against the first arm."""
    measures = Measures(results, errors, fill_gaps=False)
    arms = results.shape.arms
    return {
        "n": sum(count for _, count in results.items()),
        "arms": [_arm(measures, arm) for arm in arms],
        "costs": [
            _cost(measures, metric, arm, arms[0])
            for metric in results.shape.metrics
            for arm in arms
        ],
    }


def summarize_values(
    columns: Columns, arms: Sequence[str], values: Mapping[str, str]
) -> list[dict[str, Any]]:
    """Each number's mean and range for each arm, over the outcomes that have it."""
    found = []
    for name in (name for name, type in values.items() if type == NUMBER):
        for arm in arms:
            numbers = [n for item in columns.outcomes(arm, name) for n in item if type(n) is float]
            if numbers:
                mean = as_float(point(decimal_sum(numbers) / len(numbers)))
                figures = {"mean": mean, "least": min(numbers), "most": max(numbers)}
                found.append({"value": name, "arm": arm, "outcomes": len(numbers), **figures})
    return found


def _arm(measures: Measures, arm: str) -> dict[str, Any]:
    figures = {field: as_float(measures.get(name, arm)) for field, name in _ARM_FIELDS.items()}
    return {"arm": arm, "scored": measures.scored(arm), **figures}


def _cost(measures: Measures, metric: str, arm: str, first_arm: str) -> dict[str, Any]:
    cost: dict[str, Any] = {"metric": metric, "arm": arm}
    for function in ("total", "median"):
        own, base = measures.get(function, arm, metric), measures.get(function, first_arm, metric)
        cost[function] = as_float(own)
        cost[f"{function}_ratio"] = as_float(combine("/", own, base))
    return cost
