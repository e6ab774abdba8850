"""The kinds of number that have a name in words. Each function gives None for any other."""

from typing import NamedTuple

from idkmesh_ledger.reports.plain import percent
from idkmesh_ledger.reports.wording.formulas import (
    Apply,
    Column,
    Key,
    Number,
    Term,
    Text,
    formula,
    parts_of,
)

ACCURACY = "accuracy"
SCORES = (ACCURACY, "mean score")
WINS = "wins"
_SUMMARIES = {"mean": "mean", "median": "median", "sum": "total", "total": "total"}
# Each gives the same whichever of its two arguments comes first.
_AGREEMENTS = {
    "macro_f1": "macro F1",
    "kappa": "kappa",
    "rmse": "root mean squared error",
    "mae": "mean absolute error",
    "pearson": "correlation",
    "spearman": "rank correlation",
}


class Measure(NamedTuple):
    """A statistic of one arm, such as its accuracy."""

    arm: str
    what: str
    scope: str  # the items that it is limited to, in words


class Gap(NamedTuple):
    """One arm's measure less the same of another."""

    first: str
    second: str
    what: str
    scope: str


class Bound(NamedTuple):
    """An end of an interval."""

    end: str  # "low" or "high"
    of: Term
    interval: str  # its level and method


def scope_of(call: Apply) -> str:
    scope = "" if call.group is None else f" in the group “{call.group}”"
    match call.where:
        case None:
            return scope
        case Apply("==", (Column(None, name), Text(text))):
            return f"{scope} on the items whose {name} is “{text}”"
    return f"{scope} on the items where {formula(call.where, within=3)}"


def is_limited(term: Term) -> bool:
    """Whether any part of the term covers only some of the items."""
    return any(isinstance(part, Apply) and scope_of(part) for part in parts_of(term))


def measure_of(term: Term) -> Measure | None:
    match term:
        case Apply("accuracy", (Text(arm),)):
            what = ACCURACY
        case Apply("correct", (Text(arm),)):
            what = "total score"
        case Apply("pass_at", (Text(arm), Number(tries))):
            what = f"pass@{tries}"
        case Apply("pass_all", (Text(arm), Number(tries))):
            what = f"pass^{tries}"
        case Apply(summary, (Text(arm), Text(name)) | (Column(str(arm), name),)) if (
            summary in _SUMMARIES
        ):
            what = f"{_SUMMARIES[summary]} {name}"
        case Apply(
            function,
            (Key() | Column(None, _) as truth, Column(str(arm), name))
            | (Column(str(arm), name), Key() | Column(None, _) as truth),
        ) if function in _AGREEMENTS:
            what = _AGREEMENTS[function] + ("" if name == "answer" else f" of {name}")
            what += f" against {truth.name}" if isinstance(truth, Column) else ""
        case _:
            return None
    return Measure(arm, what, scope_of(term))


def gap_of(term: Term) -> Gap | None:
    match term:
        case Apply("mean", (Apply("-", (Column(str(first), name), Column(str(second), same))),)):
            return Gap(first, second, f"mean {name}", scope_of(term)) if name == same else None
        case Apply("-", (Apply("wins", (Text(first), Text(second))) as wins, losses)):
            are_losses = losses == Apply("wins", wins.operands[::-1], None, wins.group)
            return Gap(first, second, WINS, scope_of(wins)) if are_losses else None
        case Apply("-", (left, right)):
            one, other = measure_of(left), measure_of(right)
            if one and other and (one.what, one.scope) == (other.what, other.scope):
                return Gap(one.arm, other.arm, one.what, one.scope)
    return None


def bound_of(term: Term) -> Bound | None:
    match term:
        case Apply("low" | "high", (of, *level)):
            method = "bootstrap"
        case Apply("diff_low" | "diff_high", (first, second, *level)):
            of = Apply("-", (_accuracy(first, term.group), _accuracy(second, term.group)))
            method = "confidence"  # its name, Tango, tells a newcomer nothing. The figures have it
        case Apply("wilson_low" | "wilson_high", (Text() as arm,)):
            of, level, method = _accuracy(arm, term.group), [], "Wilson"
        case _:
            return None
    match level or [Number("0.95")]:
        case [Number(share)]:
            end = term.function.rpartition("_")[2]
            return Bound(end, of, f"{percent(float(share))} {method} interval")
    return None


def _accuracy(arm: Term, group: str | None) -> Term:
    return Apply("accuracy", (arm,), None, group)


def is_p_value(term: Term) -> bool:
    tests = ("mcnemar_p", "boot_p", "sign_p", "fisher_p", "holm")
    return isinstance(term, Apply) and term.function in tests
