"""What a number is while something is sealed, absent or missing, and when it has no value."""

from fractions import Fraction

import pytest

from idkmesh_ledger.core.criteria.arithmetic.spans import LARGEST_RECORDED, Span, Unbounded, point
from idkmesh_ledger.core.criteria.evaluation import Evaluation
from idkmesh_ledger.core.criteria.results import MISSING, Results
from idkmesh_ledger.core.criteria.shape import Shape
from idkmesh_ledger.core.criteria.statistics import intervals
from idkmesh_ledger.core.criteria.statistics.measures import Measures
from idkmesh_ledger.core.criteria.verdict import as_reported
from support.columns import Listed, numbers

ANYTHING, UNDEFINED = Unbounded.ANYTHING, Unbounded.UNDEFINED


@pytest.fixture(autouse=True)
def fewer_resamples(monkeypatch):
    monkeypatch.setattr(intervals, "RESAMPLES", 200)


class Sealed(Listed):
    def item(self, column):
        return None


def number(text, listed, fill_gaps=False, **settings):
    criterion = listed.compiled(let={"value": text}, **settings)
    evaluation = Evaluation(criterion.program, listed, fill_gaps=fill_gaps)
    return evaluation.number(criterion.lets["value"])


@pytest.mark.parametrize("text", ["mean(A.x)", "low(if(1 < 2, 1, mean(A.x)))", "analysed"])
def test_without_outcomes_a_number_could_be_anything(text):
    listed = Listed({"A": numbers(1, 2)})
    listed.shape = listed.shape._replace(given=("analysed",))
    criterion = listed.compiled(let={"value": text})
    assert Evaluation(criterion.program, None).number(criterion.lets["value"]) is ANYTHING


@pytest.mark.parametrize(("resamples", "low"), [(True, point(1)), (False, ANYTHING)])
def test_without_resamples_an_interval_could_be_anything(resamples, low):
    listed = Listed({"A": numbers(1, 2)})
    criterion = listed.compiled(let={"value": "low(mean(A.x))"})
    evaluation = Evaluation(criterion.program, listed, resamples=resamples)
    assert evaluation.number(criterion.lets["value"]) == low


@pytest.mark.parametrize(
    ("text", "resample"),
    [
        ("low(mean(A.x))", {"cluster": "n"}),
        ("low(mean(A.x))", {"strata": "kind"}),
        ("low(if(count() > 0, mean(A.x), mean(item.n)))", {}),
    ],
)
def test_a_bootstrap_could_be_anything_while_a_column_that_sorts_it_is_sealed(text, resample):
    outcomes, items = {"A": numbers(1, 2)}, [{"n": n, "kind": "k"} for n in range(2)]
    assert number(text, Listed(outcomes, items), resample=resample) == point(1)
    assert number(text, Sealed(outcomes, items), resample=resample) is ANYTHING


@pytest.mark.parametrize(("cell", "total"), [("2", point(3)), ("two", UNDEFINED)])
def test_a_cell_that_was_sealed_at_the_freeze_and_is_no_number_is_undefined(cell, total):
    listed = Listed({"A": numbers(1, 2)}, [{"n": "1"}, {"n": cell}])
    listed.shape = listed.shape._replace(columns=None)
    assert number("sum(item.n)", listed) == total


@pytest.mark.parametrize(("first", "low"), [(1, point(1)), (0, UNDEFINED)])
def test_an_undefined_item_leaves_a_bootstrap_undefined_though_its_branch_is_not_taken(first, low):
    text = "low(if(count() < 0, mean(1 / A.x), mean(A.x)))"
    assert number(text, Listed({"A": numbers(first, 2)})) == low


@pytest.mark.parametrize(("function", "low"), [("sum", point(0)), ("mean", UNDEFINED)])
def test_in_a_resample_too_only_a_sum_of_no_items_has_a_value(function, low):
    text = f"low(if(sum(A.x) == 3, 1, {function}(A.x, where=A.x > 9)))"
    assert number(text, Listed({"A": numbers(1, 2)})) == low


def test_what_is_undefined_in_every_resample_has_no_p_value():
    powers = [2**n for n in range(20)]  # only one of each gives their sum
    listed, estimate = Listed({"A": numbers(*powers)}), f"sqrt(-abs(sum(A.x) - {sum(powers)}))"
    assert number(estimate, listed) == point(0)
    assert number(f"boot_p({estimate})", listed) is UNDEFINED


def test_a_mean_over_some_items_less_one_over_all_is_not_paired():
    listed = Listed({"A": numbers(0, 0, 0, 0, *[1] * 12)})
    high = number("high(mean(A.x, where=A.x > 0) - mean(A.x))", listed)
    assert high == number("high(1 - mean(A.x))", listed)  # the items sort alike in both
    assert high.low > Fraction(4, 16)


def test_the_bounds_on_a_resampled_mean_move_with_its_values():
    listed = Listed({"A": numbers(MISSING, *[0.5, 1] * 5, name="score")})
    settings = {"fill_gaps": True, "version": 3, "errors": "exclude"}
    plain = number("low(mean(A.score))", listed, **settings)
    moved = number("low(mean(A.score + 5))", listed, **settings)
    assert moved == Span(plain.low + 5, plain.high + 5)


@pytest.mark.parametrize(
    ("recorded", "median"),
    [
        ([], Span(-LARGEST_RECORDED, LARGEST_RECORDED, may_be_undefined=True)),
        ([3], Span((3 - LARGEST_RECORDED) / 2, (3 + LARGEST_RECORDED) / 2)),
        ([3, 5], Span(3, 5)),
    ],
)
def test_a_gap_in_a_median_lies_at_either_extreme(recorded, median):
    results = Results(Shape(("A",), ("tokens",), (), 1))
    results.add("", ((MISSING,),))
    results.add("", ((1.0,),), len(recorded))
    results.add_metric("A", "tokens", "", recorded)
    assert Measures(results, "incorrect", fill_gaps=True).get("median", "A", "tokens") == median


@pytest.mark.parametrize(
    ("truth", "figure"), [({True}, 1), ({False}, 0), ({None}, None), ({True, False}, None)]
)
def test_only_a_settled_condition_is_reported(truth, figure):
    assert as_reported(frozenset(truth)) == figure
