import decimal
import json
import math
import statistics
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from idkmesh_ledger.core.criteria.arithmetic.exact import root, sign_test, wilson
from idkmesh_ledger.core.criteria.language.criterion import compile_criterion
from idkmesh_ledger.core.criteria.language.frozen_form import normalize
from idkmesh_ledger.core.criteria.results import ERROR, MISSING, Results
from idkmesh_ledger.core.criteria.shape import Shape
from idkmesh_ledger.core.criteria.summary import summarize
from idkmesh_ledger.core.criteria.verdict import decide
from idkmesh_ledger.store.errors import InputError
from support.corpus import corpus

PAIRS = Shape(("A", "B"), ("cost",), ("g", "h"), 1)


def value(text, results, errors="incorrect"):
    frozen = normalize({"let": {"x": text}, "errors": errors})
    return decide(compile_criterion(frozen, results.shape), results).values["x"]


def one_arm(items):
    results = Results(Shape(("A",), (), (), len(items[0])))
    for repeats in items:
        results.add("", (tuple(repeats),))
    return results


def near(expected):
    return pytest.approx(expected, abs=1e-12)


SCORES = st.sampled_from([0.0, 1.0]) | st.floats(0, 1)


@pytest.mark.filterwarnings("ignore:Precision loss")
@given(st.lists(st.tuples(SCORES, SCORES), min_size=2, max_size=30))
def test_means_and_standard_errors_agree_with_scipy(pairs):
    results = Results(PAIRS)
    for a, b in pairs:
        results.add("g", ((a,), (b,)))
    results.add("h", ((1.0,), (0.0,)))
    first = [a for a, _ in pairs]
    for text, expected in {
        "correct('A', group='g')": math.fsum(first),
        "accuracy('A', group='g')": statistics.fmean(first),
        "stderr('A', group='g')": stats.sem(first),
        "paired_stderr('A', 'B', group='g')": stats.sem([a - b for a, b in pairs]),
        "wins('A', 'B')": sum(a > b for a, b in pairs) + 1,
    }.items():
        assert value(text, results) == near(expected)


@pytest.mark.parametrize("n", [1, 2, 6, 13, 500, 1_000_000])
def test_wilson_bounds_agree_with_scipy(n):
    for k in {0, 1, n // 3, n - 1, n}:
        results = Results(PAIRS)
        results.add("g", ((1.0,), (0.0,)), k)
        results.add("g", ((0.0,), (0.0,)), n - k)
        low, high = stats.binomtest(k, n).proportion_ci(method="wilson")
        assert value("wilson_low('A')", results) == near(low)
        assert value("wilson_high('A')", results) == near(high)
    assert wilson(Fraction(0), n, upper=False) == 0
    assert wilson(Fraction(n), n, upper=True) == 1


@pytest.mark.parametrize(("b", "c"), [(6, 0), (3, 9), (7, 7), (40, 900), (150_000, 151_200)])
def test_mcnemar_agrees_with_scipy(b, c):
    results = Results(PAIRS)
    results.add("g", ((0.0,), (1.0,)), b)
    results.add("g", ((1.0,), (0.0,)), c)
    results.add("g", ((1.0,), (1.0,)), 50)
    expected = stats.binomtest(b, b + c).pvalue
    assert value("mcnemar_p('A', 'B')", results) == pytest.approx(expected, rel=1e-9, abs=0)


def test_mcnemar_is_the_exact_sum_rounded_to_40_digits():
    for n in [*range(70), 500]:
        for b in range(n // 2 + 1):
            tails = 2 * sum(math.comb(n, k) for k in range(b + 1))
            expected = min(1, Fraction(decimal.Context(prec=40).divide(tails, 2**n)))
            assert sign_test(b, n - b) == sign_test(n - b, b) == expected
    assert sign_test(1_000_000, 0) == Fraction(1, 10**300)


def test_irrational_values_are_rounded_down_at_40_places():
    assert root(Fraction(2)) == Fraction("1.4142135623730950488016887242096980785696")
    with decimal.localcontext(prec=90):
        z = decimal.Decimal("1.959963984540054")
        for k in range(1, 13):
            radius = z * (decimal.Decimal(k * (13 - k)) / 13 + z * z / 4).sqrt()
            for sign in (-1, 1):
                exact = (k + z * z / 2 + sign * radius) / (13 + z * z)
                assert wilson(Fraction(k), 13, upper=sign > 0) * 10**40 == int(exact.scaleb(40))


def test_a_rational_root_is_exact_so_a_tie_is_a_tie():
    assert value("stderr('A') == accuracy('A') == 1 / 6", one_arm([[1.0]] + [[0.0]] * 5)) == 1


def test_the_host_program_s_decimal_settings_change_nothing(monkeypatch):
    results = Results(PAIRS)
    results.add("g", ((0.123456,), (1.0,)), 77)
    results.add_metric("A", "cost", "g", [1e300, 0.123456, -1e300])
    text = "total('A', 'cost') == accuracy('A') and 1.3e-23 < mcnemar_p('A', 'B') < 1.33e-23"
    sign_test.cache_clear()
    monkeypatch.setitem(decimal.DefaultContext.traps, decimal.Inexact, True)
    with decimal.localcontext(prec=1, Emax=1, Emin=-1, traps=[decimal.Inexact]):
        assert value(text, results) == 1


def test_inspect_s_accuracy_and_stderr_are_reproduced():
    log = json.loads(corpus("harnesses/inspect/capitals_a_rerun.json").read_text())
    items = {}
    for sample in log["samples"]:
        cell = ERROR if sample.get("error") else float(sample["scores"]["match"]["value"] == "C")
        items.setdefault(sample["id"], []).append(cell)
    results = one_arm(list(items.values()))
    assert value("accuracy('A')", results, "exclude") == near(0.5833333333333334)
    assert value("stderr('A')", results, "exclude") == near(0.20069324297987162)
    assert value("accuracy('A')", results, "incorrect") == 0.5


@pytest.mark.parametrize(
    ("task", "metric", "chosen"),
    [
        ("tiny_mc", "acc", "none"),
        ("tiny_mc", "acc_norm", "none"),
        ("tiny_gen", "exact_match", "as-is"),
        ("tiny_gen", "exact_match", "upper"),
    ],
)
def test_lm_eval_s_accuracy_and_stderr_are_reproduced(task, metric, chosen):
    folder = corpus("harnesses/lm-eval")
    reported = json.loads(next(folder.glob("results_*")).read_text())["results"][task]
    rows = map(json.loads, next(folder.glob(f"samples_{task}_*")).read_text().splitlines())
    results = one_arm([[row[metric]] for row in rows if row["filter"] == chosen])
    (arm,) = summarize([results], "incorrect")["arms"]
    assert arm["accuracy"] == near(reported[f"{metric},{chosen}"])
    assert arm["stderr"] == near(reported[f"{metric}_stderr,{chosen}"])


def test_an_item_with_only_excluded_errors_leaves_its_arm_and_its_pairs():
    results = Results(PAIRS)
    results.add("g", ((ERROR,), (1.0,)))
    results.add("g", ((1.0,), (1.0,)))
    texts = ["n()", "accuracy('A')", "correct('B')", "wins('B', 'A')", "paired_stderr('A', 'B')"]
    assert [value(text, results, "incorrect") for text in texts] == [2, 0.5, 2, 1, 0.5]
    assert [value(text, results, "exclude") for text in texts] == [2, 1, 2, 0, None]


def test_metrics_are_read_as_decimals_by_group():
    results = Results(PAIRS)
    results.add_metric("A", "cost", "g", [0.1])
    results.add_metric("A", "cost", "g", iter([0.2]))
    results.add_metric("A", "cost", "h", [9])
    assert value("total('A', 'cost', group='g') == 0.3", results) == 1
    assert value("median('A', 'cost', group='g')", results) == 0.15
    assert value("median('A', 'cost')", results) == 0.2
    assert value("mean('A', 'cost')", results) == 3.1
    assert value("mean('B', 'cost')", results) is None


def test_a_summary_has_none_for_whatever_is_undefined():
    results = Results(PAIRS)
    results.add("g", ((1.0,), (MISSING,)))
    results.add_metric("A", "cost", "g", [0])
    results.add_metric("B", "cost", "g", [1.5e308, 1.5e308])
    summary = json.loads(json.dumps(summarize([results], "incorrect"), allow_nan=False))
    nothing = dict.fromkeys(["accuracy", "stderr", "low", "high"])
    assert summary["arms"][1] == {
        "arm": "B",
        "scored": 0,
        "correct": 0,
        "clusters": None,
        **nothing,
    }
    assert (summary["arms"][0]["accuracy"], summary["arms"][0]["stderr"]) == (1, None)
    nothing = dict.fromkeys(["total", "total_ratio", "median_ratio"])
    assert summary["costs"][1] == {"metric": "cost", "arm": "B", "median": 1.5e308, **nothing}


@pytest.mark.parametrize("repeats", [(1.5,), (-0.1,), (math.nan,), ("1",), (None,), (), (1.0, 1.0)])
def test_what_is_not_a_score_is_refused(repeats):
    with pytest.raises(InputError):
        Results(PAIRS).add("g", ((1.0,), repeats))


@pytest.mark.parametrize("bad", [math.inf, math.nan, "1", 10**400], ids=lambda bad: str(bad)[:5])
def test_a_metric_that_is_not_finite_is_refused(bad):
    with pytest.raises(InputError, match="finite"):
        Results(PAIRS).add_metric("A", "cost", "g", [1, bad])
