"""The very ends that docs/spec/criteria.md gives a statistic, an aggregate and an interval."""

from fractions import Fraction

import numpy as np
import pytest

from idkmesh_ledger.core.criteria.arithmetic.spans import Span, Unbounded
from idkmesh_ledger.core.criteria.evaluation import Evaluation
from idkmesh_ledger.core.criteria.results import ERROR, MISSING
from idkmesh_ledger.core.criteria.statistics import intervals
from idkmesh_ledger.core.criteria.statistics.intervals import Between, p_value, percentile_end
from idkmesh_ledger.core.criteria.statistics.weights import sums_of_products
from idkmesh_ledger.core.criteria.summary import summarize_values
from support.columns import VALUES, Listed, numbers

UNDEFINED, ANYTHING = Unbounded.UNDEFINED, Unbounded.ANYTHING
GAP = MISSING


def bounds(text, a, b, **settings):
    """The low end, the high end and whether it may be undefined, for these scores of A and B."""
    arms = {"A": numbers(*a, name="score"), "B": numbers(*b or [0] * len(a), name="score")}
    columns = Listed(arms, [{"n": n} for n in range(len(a))])
    criterion = columns.compiled(let={"value": text}, version=3, **settings)
    found = Evaluation(criterion.program, columns, fill_gaps=True).number(criterion.lets["value"])
    return found if isinstance(found, Unbounded) else (*map(float, found[:2]), found[2])


@pytest.mark.parametrize(
    ("text", "a", "b", "expected"),
    [
        ("sum(A.score - 2)", [1, GAP], [], (-3, -2, False)),
        ("sum(B.score - 0.5, where=A.score > 0)", [1, GAP, GAP], [1, 0.25, 1], (0.25, 1, False)),
        ("sum(B.score, where=A.score > 0)", [1, GAP], [1, 0.25], (1, 1.25, False)),
        ("sum(B.score, where=A.score > 0)", [GAP], [1], (0, 1, False)),
        ("mean(B.score, where=A.score > 0)", [1, GAP, GAP], [0.5, 0.25, 1], (0.375, 0.75, False)),
        ("mean(B.score, where=A.score > 0)", [GAP, GAP], [0.25, 1], (0.25, 1, True)),
        ("sum(A.score, where=item.n > 5)", [1, 1], [], (0, 0, False)),
        ("sum(sqrt(2 * A.score - 1))", [1, GAP], [], (1, 2, True)),
        ("sum(1, where=sqrt(2 * A.score - 1) < 5)", [1, GAP], [], (2, 2, True)),
        ("sum(1, where=1 / A.score > 0)", [1, GAP], [], (1, 2, True)),
        ("sum(1, where=1 / A.score > 0)", [1, 0], [], UNDEFINED),
        ("sd(A.score, where=item.n > 5)", [1, 0], [], UNDEFINED),
        ("sd(A.score)", [1], [], UNDEFINED),
        ("pearson(A.score, B.score)", [0, 1], [1, 0], (-1, -1, False)),
        ("pearson(A.score, B.score)", [0, 1], [1, 1], UNDEFINED),
        # L is 1/2, with the gap at the mean. H is 3/4, with each score 1/2 from the centre.
        ("stderr('A')", [0, 1, GAP], [], ((1 / 12) ** 0.5, (1 / 8) ** 0.5, False)),
        # L is 0. The midpoints' mean is 5/6, so H is 27/36.
        ("stderr('A')", [1, 1, GAP], [], (0, (1 / 8) ** 0.5, False)),
        ("stderr('A')", [0, 0, GAP], [], (0, (1 / 8) ** 0.5, False)),
        # The differences are 1, 1 and from -1 to 0. L is 2/3, and H is 11/4.
        ("paired_stderr('A', 'B')", [1, 1, 0], [0, 0, GAP], (1 / 3, (11 / 24) ** 0.5, False)),
        # Five wins and no loss, or six and none, or five and one.
        ("mcnemar_p('A', 'B')", [1] * 5 + [GAP], [0] * 5 + [0.5], (1 / 32, 7 / 32, False)),
        ("mcnemar_p('B', 'A')", [1] * 5 + [GAP], [0] * 5 + [0.5], (1 / 32, 7 / 32, False)),
    ],
)
def test_where_an_error_is_incorrect(text, a, b, expected):
    assert bounds(text, a, b) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("text", "a", "b", "expected"),
    [
        ("mean(A.score)", [0.5, GAP], [], (0.25, 0.75, False)),
        ("mean(A.score)", [GAP, GAP], [], (0, 1, True)),
        ("sum(1, where=1 / B.score > A.score)", [GAP], [0], ANYTHING),
        ("stderr('A')", [0, 1, GAP], [], ((1 / 12) ** 0.5, (3 / 8) ** 0.5, False)),
        ("stderr('A')", [1, GAP], [], (0, (5 / 16) ** 0.5, True)),
        ("stderr('A')", [GAP, GAP], [], (0, 0.5, True)),
        ("paired_stderr('A', 'B')", [1, GAP], [0, 0], (0, (5 / 16) ** 0.5, True)),
        ("paired_stderr('B', 'A')", [1, GAP], [0, 0], (0, (5 / 16) ** 0.5, True)),
        ("paired_stderr('A', 'B')", [1, 1, 0], [0, 0, GAP], (0, (11 / 8) ** 0.5, False)),
        ("diff_low('B', 'A')", [0, GAP], [1, 0.5], ANYTHING),
    ],
)
def test_where_an_error_is_excluded(text, a, b, expected):
    assert bounds(text, a, b, errors="exclude") == pytest.approx(expected)


@pytest.mark.parametrize(
    ("text", "a", "b", "expected"),
    [
        ("low(sum(A.score, where=item.n > 5) + mean(A.score) * 0)", [0, 1], [], (0, 0, False)),
        ("low(mean(1 / A.score))", [0, 1], [], UNDEFINED),
        ("low(mean(sqrt(2 * A.score - 1)))", [1, 1, GAP], [], ANYTHING),
        ("low(mean(A.score))", [GAP, GAP], [], ANYTHING),
        ("low(mean(A.score, where=item.n == 0) - mean(B.score))", [1, 0], [0, 1], UNDEFINED),
    ],
)
def test_a_bootstrap_of_what_is_empty_open_or_undefined(text, a, b, expected, monkeypatch):
    monkeypatch.setattr(intervals, "RESAMPLES", 200)
    assert bounds(text, a, b) == expected


@pytest.mark.parametrize("resample", [{"cluster": "all"}, {"strata": "n"}])
def test_equal_items_have_no_interval_unless_a_stratum_has_two_units(resample):
    columns = Listed({"A": numbers(1, 1)}, [{"n": n, "all": "one"} for n in range(2)])
    assert columns.value("low(mean(A.x))") == 1
    assert columns.value("low(mean(A.x))", resample=resample) is None


def test_a_stratum_of_one_leaves_the_others_their_spread(monkeypatch):
    monkeypatch.setattr(intervals, "RESAMPLES", 200)
    columns = Listed({"A": numbers(10, 0, 1)}, [{"part": part} for part in "abb"])
    let = {"low": "low(sum(A.x))", "high": "high(sum(A.x))"}
    assert columns.decided(let=let, resample={"strata": "part"}).values == {"low": 10, "high": 12}


def test_a_large_cluster_of_large_numbers_is_summed_exactly(monkeypatch):
    monkeypatch.setattr(intervals, "RESAMPLES", 200)
    columns = Listed({"A": numbers(*[10**18 + 128] * 21)}, [{"is_big": n > 0} for n in range(21)])
    twice_the_large_one = pytest.approx(40e18)
    assert columns.value("high(sum(A.x))", resample={"cluster": "is_big"}) == twice_the_large_one


def test_products_past_64_bits_are_exact():
    weights = np.array([[2**40, 2**23]], np.int64)
    assert sums_of_products(weights, weights) == [2**80 + 2**46]


@pytest.mark.parametrize(("last", "verdict"), [(1, "PASS"), (GAP, "INCOMPLETE")])
def test_one_gap_leaves_the_number_of_an_analysis_open(last, verdict):
    columns = Listed({"A": numbers(1, last)})
    columns.shape, columns.given = columns.shape._replace(given=("p",)), lambda: {"p": 0.01}
    assert columns.decided(pass_if="p < 0.05", version=3).verdict == verdict


def test_a_recorded_difference_leaves_a_gap_out():
    columns = Listed({"A": numbers(0, 0, GAP, name="score"), "B": numbers(1, 0, 0, name="score")})
    (interval,) = columns.decided(pass_if="diff_low('B', 'A') > 0").intervals
    assert (interval["of"], interval["value"]) == ("B - A", 0.5)


def test_two_errors_do_not_agree():
    said = numbers("a", "b", ERROR, name="said")
    # Two of three agree, and two ninths would by chance.
    assert Listed({"A": said, "B": said}).value("kappa(A.said, B.said)") == 4 / 7
    assert Listed({"A": [ERROR], "B": [ERROR]}).value("macro_f1(A.said, B.said)") is None


def test_a_declared_number_is_summarised_without_its_errors():
    (found,) = summarize_values(Listed({"A": numbers(2, 7, ERROR, -3)}), ["A"], VALUES)
    assert found == {"value": "x", "arm": "A", "outcomes": 3, "mean": 2, "least": -3, "most": 7}


def rising(first, undefined=0):
    values = range(first, first + 10_000 - undefined)
    return Between(values, values)


@pytest.mark.parametrize(
    ("level", "undefined", "upper", "noise", "expected"),
    [
        ("0.95", 0, False, False, Span(250, 250)),
        ("0.95", 0, True, False, Span(9751, 9751)),
        ("0.950004", 0, False, False, Span(250, 250)),  # 10,001 times the tail is just over 250
        ("0.95", 249, False, False, Span(1, 1)),
        ("0.95", 250, False, False, UNDEFINED),
        ("0.95", 0, False, True, Span(219, 281)),  # two standard deviations are 31
        ("0.95", 218, False, True, Span(1, 63)),
        ("0.95", 219, False, True, ANYTHING),
        ("0.95", 281, False, True, UNDEFINED),
    ],
)
def test_an_end_is_the_jth_value_and_undefined_ones_come_first(
    level, undefined, upper, noise, expected
):
    values = rising(1, undefined)
    assert percentile_end(values, Fraction(level), upper=upper, noise=noise) == expected


@pytest.mark.parametrize(
    ("values", "noise", "tails"),
    [
        (rising(1), False, (0, 0)),
        (rising(-99), False, (100, 100)),
        (rising(-9900), False, (100, 100)),
        (rising(1, undefined=7), False, (7, 7)),
        (rising(-99), True, (81, 119)),
        (rising(-1), True, (0, 4)),
    ],
)
def test_boot_p_doubles_the_rarer_side_with_one_added(values, noise, tails):
    expected = [Fraction(2 * (tail + 1), 10_001) for tail in tails]
    assert p_value(values, noise=noise) == Span(*expected)


def test_boot_p_is_at_most_one():
    assert p_value(Between([0] * 10_000, [0] * 10_000), noise=False) == Span(1, 1)


@pytest.mark.parametrize(("room", "within_noise"), [(1e-9, [""]), (50, [])])
def test_a_bar_at_the_very_end_is_within_the_noise(room, within_noise, monkeypatch):
    monkeypatch.setattr(intervals, "RESAMPLES", 400)
    columns = Listed({"A": numbers(*(n**1.5 for n in range(12)))})
    bar = columns.value("low(mean(A.x))") - room
    decision = columns.decided(pass_if=f"low(mean(A.x)) > {bar}")
    assert (decision.verdict, decision.within_noise) == ("PASS", within_noise)
