"""The verdict that a criterion gives on a cohort's results."""

from typing import NamedTuple

from idkmesh_ledger.core.criteria.criterion import DESCRIPTIVE, INCOMPLETE, UNDEFINED, Criterion
from idkmesh_ledger.core.criteria.evaluation import Evaluation
from idkmesh_ledger.core.criteria.results import Results
from idkmesh_ledger.core.criteria.spans import Number, Truth, as_float


class Decision(NamedTuple):
    verdict: str
    values: dict[str, float | None]  # each let, over what was recorded
    rule: str | None  # the `when` of the one rule that gave the verdict or was undefined
    missing: int  # outcomes, over all items, arms and repeats


def decide(criterion: Criterion, results: Results) -> Decision:
    missing = results.missing()
    recorded = Evaluation(criterion, results, fill_gaps=False)
    values = {name: _reported(recorded.lets[name]) for name in sorted(recorded.lets)}
    if criterion.otherwise is None:
        return Decision(DESCRIPTIVE, values, None, missing)
    if not results.has_score():
        return Decision(INCOMPLETE if missing else UNDEFINED, values, None, missing)

    filled = Evaluation(criterion, results, fill_gaps=True) if missing else recorded
    endings: set[tuple[str, str | None]] = set()
    for rule in criterion.rules:
        truth = filled.truth(rule.condition)
        if True in truth:
            endings.add((rule.verdict, rule.when))
        if None in truth:
            endings.add((UNDEFINED, rule.when))
        if False not in truth:
            break
    else:
        endings.add((criterion.otherwise, None))

    verdict, when = endings.pop()
    if any(other != verdict for other, _ in endings):
        return Decision(INCOMPLETE, values, None, missing)
    return Decision(verdict, values, None if endings else when, missing)


def _reported(value: Number | Truth) -> float | None:
    if isinstance(value, frozenset):
        (truth,) = value
        return None if truth is None else float(truth)
    return as_float(value)
