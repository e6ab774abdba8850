"""Whatever a ledger can make slow is charged to the allowance, and nothing is computed twice.

Each floor leaves out the small charges, so that only the loss of a large one breaks it.
"""

from fractions import Fraction
from math import inf

import numpy as np
import pytest

from idkmesh_ledger.core.criteria import work
from idkmesh_ledger.core.criteria.arithmetic.operations import ZERO, apply
from idkmesh_ledger.core.criteria.arithmetic.spans import point
from idkmesh_ledger.core.criteria.evaluation import Evaluation
from idkmesh_ledger.core.criteria.per_item import members_of
from idkmesh_ledger.core.criteria.reliability.review import unreliable
from idkmesh_ledger.core.criteria.results import MISSING
from idkmesh_ledger.core.criteria.statistics import intervals, ranks
from idkmesh_ledger.core.criteria.statistics.members import whole_numbers
from idkmesh_ledger.core.criteria.statistics.sums import ranges_of
from idkmesh_ledger.core.criteria.statistics.weights import WeightedSums
from idkmesh_ledger.core.criteria.verdict import decide
from idkmesh_ledger.ledger.verify.allowance import Allowance
from support.columns import Listed, numbers

RESAMPLES = 200
TWO_ITEMS = Listed({"A": numbers(1, 2), "B": numbers(2, 4)})


@pytest.fixture(autouse=True)
def fewer_resamples(monkeypatch):
    monkeypatch.setattr(intervals, "RESAMPLES", RESAMPLES)


@pytest.fixture
def allowance():
    return Allowance(inf)


def evaluation_of(listed, allowance, **let):
    criterion = listed.compiled(let=let, version=3)
    return Evaluation(criterion.program, listed, allowance), criterion.lets


def cost_of(text, listed):
    allowance = Allowance(inf)
    evaluation, lets = evaluation_of(listed, allowance, value=text)
    evaluation.number(lets["value"])
    return allowance.spent


@pytest.mark.parametrize(
    ("text", "floor"),
    [
        ("sign_p(100, 0)", work.of_function("sign_p", 100)),
        ("fisher_p(500, 0, 500, 0)", work.of_function("fisher_p", 1000)),
        ("diff_low('B', 'A')", work.of_function("diff_low", 0)),
    ],
)
def test_a_function_is_charged_for_all_of_its_counts(text, floor):
    assert cost_of(text, TWO_ITEMS) >= floor


@pytest.mark.parametrize(("bits", "units"), [(1024, 0), (2048, work.of_length(2048))])
def test_only_a_long_result_adds_to_an_operation(allowance, bits, units):
    apply("+", [point(2 ** (bits - 2)), ZERO], allowance)  # its denominator is one of the bits
    assert allowance.spent == units


@pytest.mark.parametrize(
    ("outcomes", "floor"),
    [
        (numbers(*[1] * 1000), 1000 * work.CELL),
        (numbers(*range(100)), 100 * work.OPERATION),
        ([numbers(*[x] * 11) for x in range(10)], 10 * 10 * work.OPERATION),
    ],
    ids=["cells", "different values", "further repeats"],
)
def test_an_aggregate_is_charged_for_what_it_reads(outcomes, floor):
    assert cost_of("mean(A.x)", Listed({"A": outcomes})) >= floor


DRAWING, WEIGHING = work.of_drawing(2, 2), work.of_weighing("sum", 2)
TWENTY_CLASSES = [{"said": f"class {n}"} for n in range(20)]


@pytest.mark.parametrize(
    ("estimate", "listed", "floor"),
    [
        ("sum(A.x)", TWO_ITEMS, DRAWING + WEIGHING),
        ("sum(A.x) - sum(B.x)", TWO_ITEMS, DRAWING + 2 * WEIGHING + work.OPERATION),
        ("sum(A.x)", Listed({"A": numbers(*(2**n for n in range(20)))}), work.NEW_VALUE),
        ("kappa(A.said, A.said)", Listed({"A": TWENTY_CLASSES}), 10 * work.OPERATION),
    ],
    ids=["a sum", "a difference", "sums that all differ", "many classes"],
)
def test_each_resample_is_charged(estimate, listed, floor):
    assert cost_of(f"low({estimate})", listed) >= RESAMPLES * floor


@pytest.mark.parametrize("fractions", [[Fraction(2**4096), Fraction(0)], [Fraction(1, 2**4096)]])
def test_a_common_denominator_is_charged_by_length(allowance, fractions):
    whole_numbers(fractions, allowance)
    assert allowance.spent >= 2 * work.of_length(4096)


def test_long_sums_are_charged_for_each_piece_and_each_line(allowance):
    sums = WeightedSums([[2**640] * 10], 10, allowance)
    assert allowance.spent >= 10 * (640 // 64) * work.CELL
    allowance.renew()
    assert list(sums.by_line(np.ones((3, 10), np.int64))) == [(10, 10 * 2**640)] * 3
    assert allowance.spent >= 3 * work.of_length(640)


def test_a_quantile_is_charged_for_its_longest_value_in_each_line(allowance):
    estimate = ranks.quantile([0, 2**640], 1, Fraction(1, 2), allowance)
    assert list(estimate(np.ones((3, 2), np.int64))) == [2**639] * 3
    assert allowance.spent >= 3 * work.of_length(640)


def test_with_a_gap_each_settled_row_is_charged_again(allowance):
    listed = Listed({"A": numbers(MISSING, *(n / 100 for n in range(100)), name="score")})
    criterion = listed.compiled(let={"value": "mean(A.score)"})
    step = criterion.lets["value"]
    members = members_of(criterion.program, step, listed, Allowance(inf), fill_gaps=True)
    ranges_of(members, allowance)
    assert allowance.spent >= 100 * work.CELL


def test_both_ends_and_other_draws_take_one_bootstrap(allowance):
    let = {"a": "low(mae(A.x, 0))", "b": "high(mae(A.x, 0))"}
    evaluation, lets = evaluation_of(TWO_ITEMS, allowance, **let)
    assert evaluation.number(lets["a"]) == point(1)
    allowance.renew()
    assert evaluation.number(lets["b"]) == evaluation.with_noise().number(lets["b"]) == point(2)
    assert allowance.spent == 0


def test_a_decision_keeps_its_ends_so_that_a_view_computes_none(allowance):
    criterion = TWO_ITEMS.compiled(let={"end": "low(mean(A.x))"}, pass_if="end < mean(B.x)")
    ends = decide(criterion, TWO_ITEMS.results(["A", "B"]), TWO_ITEMS).ends
    assert ends == {criterion.lets["end"]: point(1)}
    view = Evaluation(criterion.program, TWO_ITEMS, allowance, known=ends)
    assert (view.number(criterion.lets["end"]), allowance.spent) == (point(1), 0)


def test_labels_alone_take_nothing_that_no_rule_needs(allowance):
    criterion = TWO_ITEMS.compiled(let={"end": "low(mean(A.x))"}, pass_if="n() == 2")
    results = TWO_ITEMS.results(["A", "B"])
    decision = decide(criterion, results, TWO_ITEMS, allowance, only_labels=True)
    assert (decision.verdict, decision.values, allowance.spent) == ("PASS", {}, 0)


def test_without_clusters_a_test_of_counts_is_not_computed_again_for_review(allowance):
    criterion = TWO_ITEMS.compiled(pass_if="sign_p(count(B.x > A.x), 0) < 0.6")
    decision = decide(criterion, TWO_ITEMS.results(["A", "B"]), TWO_ITEMS)
    assert (decision.verdict, decision.ends) == ("PASS", {})
    assert (unreliable(criterion, decision, TWO_ITEMS, allowance), allowance.spent) == ([], 0)
