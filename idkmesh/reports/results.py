"""A cohort's result as sentences and tables."""

from collections.abc import Mapping, Sequence
from typing import Any

from idkmesh_ledger.reports.plain import figure, ratio

Table = list[list[str]]  # the first row is the header


def verdict_notes(result: Mapping[str, Any], confounds: Sequence[str]) -> list[str]:
    criterion, notes = result["criterion"], []
    if criterion["rules"]:
        rules = "; ".join(f"{rule['verdict']} if {rule['when']}" for rule in criterion["rules"])
        notes.append(f"criterion: {rules}; otherwise {criterion['otherwise']}")
    notes += [
        f"{name} = {criterion['let'][name]} = {figure(value)}"
        for name, value in result["values"].items()
    ]
    size = f"n = {result['n']:,}"
    if result["effective_n"] != result["n"]:
        size += f", effective n = {result['effective_n']:,}"
    notes.append(size + ("; errors are excluded" if criterion["errors"] == "exclude" else ""))
    for name, text in (
        ("without_voids", "the verdict with the voided items left in"),
        ("without_disclosed", "the verdict without the disclosed items"),
        ("incomplete", "concluded with outcomes missing"),
    ):
        notes += [f"{text}: {result[name]}"] if result[name] else []
    return notes + [f"confound: {confound}" for confound in confounds]


def arm_table(result: Mapping[str, Any]) -> Table:
    rows = [
        [
            arm["arm"],
            f"{figure(arm['correct'])}/{arm['scored']:,}",
            figure(arm["accuracy"]),
            f"{figure(arm['low'])} to {figure(arm['high'])}",
            figure(arm["stderr"]),
        ]
        for arm in result["arms"]
        if arm["scored"]
    ]
    return [["arm", "correct", "accuracy", "95% Wilson", "stderr"], *rows] if rows else []


def cost_table(result: Mapping[str, Any]) -> Table:
    """Ratios are against the first arm."""
    rows = [
        [
            cost["metric"],
            cost["arm"],
            figure(cost["total"]),
            ratio(cost["total_ratio"]),
            figure(cost["median"]),
            ratio(cost["median_ratio"]),
        ]
        for cost in result["costs"]
        if cost["median"] is not None
    ]
    return [["cost", "arm", "total", "ratio", "median", "ratio"], *rows] if rows else []
