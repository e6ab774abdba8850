"""Which items stand behind a number, when its reliability or its size is judged."""

from math import inf

import pytest

from idkmesh_ledger.core.criteria.ranges import largest_counts
from idkmesh_ledger.core.criteria.reliability.review import unreliable
from idkmesh_ledger.core.criteria.results import ERROR
from idkmesh_ledger.core.criteria.statistics import intervals
from idkmesh_ledger.core.criteria.verdict import decide
from idkmesh_ledger.ledger.verify.allowance import Allowance
from support.columns import Listed, numbers


@pytest.fixture(autouse=True)
def fewer_resamples(monkeypatch):
    monkeypatch.setattr(intervals, "RESAMPLES", 1000)


def evenly(items):
    """Scores from 0 to 1, each also the unbounded value x."""
    shares = [round(at / (items - 1), 3) for at in range(items)]
    return Listed({"B": [{"score": share, "x": share} for share in shares]})


def causes_if_barely_passed(columns, number, sign, **settings):
    bar = columns.value(number, **settings) + (-1e-9 if sign == ">" else 1e-9)
    criterion = columns.compiled(pass_if=f"{number} {sign} {bar}", **settings)
    decision = decide(criterion, columns.results(list(columns.arms)), columns)
    assert decision.verdict == "PASS"
    return [found.cause for found in unreliable(criterion, decision, columns, Allowance(inf))]


@pytest.mark.parametrize(
    "estimate",
    [
        "sqrt(sum(B.score, where=B.score > 0.5))",  # the outcomes pick among all the items
        "count(1 / B.x > 1.2, where=B.x > 0) / n()",  # the filter keeps out a division by 0
    ],
)
def test_a_sum_that_outcomes_filter_rests_on_all_the_items(estimate):
    (cause,) = causes_if_barely_passed(evenly(12), f"low({estimate})", ">")
    assert "only 12 items" in cause


@pytest.mark.parametrize(("items", "doubts"), [(10, 1), (300, 0)])
def test_a_standard_error_written_out_is_doubted_only_for_few_items(items, doubts):
    assert len(causes_if_barely_passed(evenly(items), "sd(B.score) / sqrt(count())", "<")) == doubts


@pytest.mark.parametrize(("name", "most"), [("score", 100), ("x", 10**9)])
def test_a_sum_of_scores_is_at_most_the_count_of_items(name, most):
    program = evenly(2).compiled(let={"p": f"sign_p(sum(B.{name}), 0)"}).program
    assert list(largest_counts(program, 100, at_worst=True).values()) == [most]


def test_an_item_that_drops_out_of_a_ratio_may_be_undefined():
    columns = Listed({"A": numbers(ERROR, *[1] * 11), "B": numbers(*range(12))})
    number = "low(sum(0 * A.x + 1 / B.x) / count())"
    (cause,) = causes_if_barely_passed(columns, number, ">", errors="exclude")
    assert "only 11 items" in cause
