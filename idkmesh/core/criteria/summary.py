"""Accuracy and cost per arm, for reports. Gaps are left out."""

from typing import Any

from idkmesh_ledger.core.criteria.measures import Measures
from idkmesh_ledger.core.criteria.results import Results
from idkmesh_ledger.core.criteria.spans import as_float, combine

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
