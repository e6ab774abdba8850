"""The bootstrap: as the reference page spells it out, and with nothing for an author to steer."""

import random
import struct
from fractions import Fraction

import numpy as np
import pytest
from blake3 import blake3
from scipy import stats

from idkmesh_ledger.core.criteria import resampling
from idkmesh_ledger.core.criteria.evaluation import Evaluation
from idkmesh_ledger.core.criteria.results import ERROR, MISSING
from idkmesh_ledger.core.criteria.statistics import intervals
from idkmesh_ledger.core.criteria.statistics.draws import (
    MOST_UNITS_TALLIED,
    Runs,
    shared_weights,
    weights_of_runs,
)
from support.columns import Listed, numbers


def draws(strata, number):
    """One resample, as docs/spec/criteria.md describes it."""
    places = [stratum for stratum in sorted(map(sorted, strata)) for _ in stratum]
    stream = blake3(struct.pack("<I", number)).digest(4 * len(places))
    words = struct.unpack(f"<{len(places)}I", stream)
    return [stratum[word * len(stratum) >> 32] for word, stratum in zip(words, places, strict=True)]


def sample(size, seed=1):
    choose = random.Random(seed)
    return [
        {
            "x": round(choose.gauss(0.3, 1), choose.choice([0, 15])),
            "y": choose.randrange(5),
            "score": choose.choice([0, 1, 1]),
            "said": choose.choice("abc"),
            "key": choose.choice("abc"),
            "passage": f"p{at // choose.choice([2, 3])}",
            "kind": f"k{at * 2 // size}",
        }
        for at in range(size)
    ]


@pytest.mark.parametrize("resample", [{}, {"cluster": "passage", "strata": "kind"}])
def test_a_plain_reading_of_the_reference_gives_the_same_digits(resample):
    rows, units, strata = sample(14), {}, {}
    for at, row in enumerate(rows):
        units.setdefault(row["passage"] if resample else at, []).append(row)
    for unit in units.values():
        name = frozenset(row["kind"] for row in unit) if resample else None
        scaled = sorted(int(Fraction(repr(row["x"])) * 10**15) for row in unit)
        strata.setdefault(name, []).append(scaled)
    drawn = ([x for unit in draws(strata.values(), n) for x in unit] for n in range(10_000))
    means = sorted(Fraction(sum(xs), len(xs) * 10**15) for xs in drawn)
    tail = min(sum(mean <= 0 for mean in means), sum(mean >= 0 for mean in means))
    let = {"a": "low(m)", "b": "high(m)", "c": "low(m, 0.9)", "p": "boot_p(m)", "m": "mean(A.x)"}
    values = Listed({"A": rows}, rows).decided(let=let, resample=resample).values
    wanted = means[249], means[-250], means[499], Fraction(2 * (tail + 1), 10_001)
    assert [values[name] for name in "abcp"] == list(map(float, wanted))


@pytest.mark.parametrize("size", [3, MOST_UNITS_TALLIED // 2, MOST_UNITS_TALLIED + 1, 4096])
@pytest.mark.parametrize("strata", [1, 2])
@pytest.mark.parametrize("runs", [2, 3, 50])
def test_each_way_to_count_the_draws_agrees_with_the_reference(size, strata, runs, monkeypatch):
    monkeypatch.setattr(intervals, "RESAMPLES", 20)
    units = size * strata
    starts = [0, *sorted(random.Random(runs).sample(range(1, units), min(runs, units) - 1))]
    lengths = np.diff([*starts, units]).tolist()
    layers = [range(first, first + size) for first in range(0, units, size)]
    drawn = (np.searchsorted(starts, draws(layers, number), "right") - 1 for number in range(20))
    wanted = [np.bincount(each, minlength=len(starts)).tolist() for each in drawn]
    found = weights_of_runs([size] * strata, lengths, rows=5000)
    assert np.concatenate(list(found)).tolist() == wanted


@pytest.mark.parametrize("sizes", [[60], [MOST_UNITS_TALLIED + 1], [1500, 2500]])
@pytest.mark.parametrize("run_counts", [(2, 3), (2, 1, 50), (7, 10_000)])
def test_shared_draws_give_each_bootstrap_what_it_gets_alone(sizes, run_counts, monkeypatch):
    monkeypatch.setattr(intervals, "RESAMPLES", 45)
    units, divisions = sum(sizes), []
    for runs in run_counts:
        cuts = sorted(random.Random(runs).sample(range(1, units), min(runs, units) - 1))
        divisions.append(Runs(np.diff([0, *cuts, units]).tolist(), rows=min(runs, units)))
    found = [[] for _ in divisions]
    for place, weights in shared_weights(sizes, divisions):
        found[place] += weights.tolist()
    alone = [np.concatenate(list(weights_of_runs(sizes, *runs))).tolist() for runs in divisions]
    assert found == alone


@pytest.mark.parametrize("resample", [{}, {"strata": "kind"}, {"cluster": "passage"}])
def test_intervals_that_are_drawn_together_are_as_each_alone(resample, monkeypatch):
    monkeypatch.setattr("idkmesh_ledger.core.criteria.statistics.draws.MOST_UNITS_TALLIED", 0)
    monkeypatch.setattr("idkmesh_ledger.core.criteria.resampling._MOST_DRAWN_TOGETHER", 3)
    monkeypatch.setattr("idkmesh_ledger.core.criteria.resampling._VALUES_AT_ONCE", 4000)
    listed = Listed({"A": (rows := sample(14))}, rows)
    let = {
        "a": "low(mean(A.x))",
        "b": "low(mean(A.x > 0) - mean(A.x))",
        "c": "high(mean(1) + count())",
        "d": "high(sum(A.x < 0) * mean(A.x))",
    }
    alone = {name: listed.value(text, resample=resample) for name, text in let.items()}
    assert listed.decided(let=let, resample=resample).values == alone
    assert None not in alone.values()


@pytest.mark.parametrize("resample", [{}, {"cluster": "passage", "strata": "kind"}])
@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("mean(A.x)", "mean(A.x, where=A.x > 0)"),
        ("mean(item.y / 3)", "mean(A.x)"),  # the same items, with ties in the first
        ("mean(A.x, where=item.y > 2)", "mean(A.score, where=item.y > 2)"),
        ("sum(A.x)", "mean(A.score)"),
    ],
)
def test_a_difference_of_two_aggregates_is_as_the_same_sum_written_otherwise(
    one, other, resample, monkeypatch
):
    monkeypatch.setattr(intervals, "RESAMPLES", 200)
    plain = resampled(sample(14), f"{one} - {other}", resample=resample)
    assert len(set(plain)) > 20
    assert plain == resampled(sample(14), f"{one} + (0 - {other})", resample=resample)


@pytest.mark.parametrize("errors", ["incorrect", "exclude"])
def test_a_bare_reading_is_as_one_that_is_computed(errors, monkeypatch):
    monkeypatch.setattr(intervals, "RESAMPLES", 200)
    scores = numbers(0.1, 1 / 3, ERROR, 5e-324, 0, 0.1, MISSING, 1, name="score")
    listed = Listed({"A": scores})
    for text in ("mean({})", "sd({})", "low(median({}), 0.5)", "high(sum({}), 0.5)"):
        bare = listed.value(text.format("A.score"), errors=errors)
        assert bare is not None
        assert bare == listed.value(text.format("A.score * 1"), errors=errors)


@pytest.mark.parametrize(("items", "wanted"), [(1, None), (2, 1.5), (40, 1.5)])
def test_items_that_are_all_alike_give_their_own_value_if_there_are_two(items, wanted):
    assert Listed({"A": [{"x": 0.5}] * items}).value("low(mean(A.x) + 1)") == wanted


@pytest.mark.parametrize("at_once", [1, 701, 10**6])
def test_each_resample_counts_once_however_many_are_held(at_once, monkeypatch):
    monkeypatch.setattr(resampling, "_VALUES_AT_ONCE", at_once)
    columns = Listed({"A": numbers(-1, 0, 0, 1, 1, 1, 2)})
    assert columns.value("boot_p(sum(A.x) / count())") == columns.value("boot_p(mean(A.x))")


def test_the_resamples_of_many_aggregates_are_not_all_held_at_once():
    listed = Listed({"A": (rows := sample(14))}, rows)
    terms = " + ".join(f"mean(A.x * {factor})" for factor in range(1, 21))
    criterion = listed.compiled(let={"end": f"low({terms})"})
    (step,) = criterion.program.steps[criterion.lets["end"]].inputs
    undrawn = Evaluation(criterion.program, listed).bootstrap(step)
    undrawn.take(iter([(Fraction(1),) * 20] * 10_000))
    assert len(undrawn._waiting) < 4000
    assert undrawn.values() == [20] * 10_000


def test_values_sort_exactly_whether_they_are_one_object_or_equal_or_nearly():
    third = Fraction(1, 3)
    values = [third + Fraction(1, 2**80), third, Fraction(-1), Fraction(2, 6), third, -third]
    assert intervals.in_order(values) == sorted(values)


EXPRESSIONS = [
    "sd(A.x) - se(A.x) + quantile(A.x, 0.3) + sum(A.x, where=item.y > 1)",
    "auc(key == 'a', A.x) + spearman(item.y, A.x) + pearson(item.y, A.x) + rmse(item.y, A.x)",
    "macro_f1(key, A.said) + kappa(key, A.said) + f1(key == 'a', A.said == 'a') + mae(item.y, A.x)",
    "accuracy('A') + stderr('A') + wilson_low('A') + correct('A') / n()",
    "wins('A', 'B') + mcnemar_p('A', 'B') + paired_stderr('A', 'B')",
]


def resampled(rows, text, **table):
    listed = Listed({"A": rows, "B": [{"score": row["y"] / 4} for row in rows]}, rows)
    criterion = listed.compiled(let={"value": f"low({text})"}, **table)
    (step,) = criterion.program.find("resample", criterion.lets.values())
    return Evaluation(criterion.program, listed).resampled(step)


@pytest.mark.parametrize("text", EXPRESSIONS)
def test_a_resample_has_the_value_of_the_items_that_it_drew(text, monkeypatch):
    monkeypatch.setattr(intervals, "RESAMPLES", 20)
    rows = sorted(sample(30), key=lambda row: row["x"] + row["y"] / 1e6)
    rows = [{**row, "at": at} for at, row in enumerate(rows)]
    text = f"0 * sum(item.at) + {text}"  # which puts the units in a known order
    wanted = []
    for number in range(20):
        drawn = [rows[at] for at in draws([range(30)], number)]
        arms = {"A": drawn, "B": [{"score": row["y"] / 4} for row in drawn]}
        wanted.append(Listed(arms, drawn).value(text))
    assert list(map(float, resampled(rows, text))) == sorted(wanted)


@pytest.mark.parametrize("text", EXPRESSIONS)
@pytest.mark.parametrize("resample", [{}, {"cluster": "passage", "strata": "kind"}])
def test_order_and_the_names_of_clusters_and_strata_change_nothing(text, resample, monkeypatch):
    monkeypatch.setattr(intervals, "RESAMPLES", 50)
    rows = sample(40)
    renamed = [
        {**r, "passage": r["passage"][::-1], "kind": str(9 - int(r["kind"][1]))} for r in rows
    ]
    random.Random(2).shuffle(renamed)
    assert resampled(renamed, text, resample=resample) == resampled(rows, text, resample=resample)


def test_the_order_of_units_depends_on_the_expression_alone(monkeypatch):
    monkeypatch.setattr(intervals, "RESAMPLES", 50)
    rows, text = sample(20), "mean(A.x) - mean(item.y)"
    alone = Listed({"A": rows}, rows).compiled(let={"value": f"low({text})"})
    beside = Listed({"A": rows}, rows).compiled(let={"a": "mean(item.y)", "value": f"low({text})"})
    found = [
        Evaluation(each.program, Listed({"A": rows}, rows)).resampled(
            *each.program.find("resample", each.lets.values())
        )
        for each in (alone, beside)
    ]
    assert found[0] == found[1]


def test_an_interval_agrees_with_scipy_to_within_resampling_noise():
    rows = sample(200)
    xs = np.array([row["x"] for row in rows])
    wanted = stats.bootstrap((xs,), np.mean, method="percentile", rng=1).confidence_interval
    (found,) = Listed({"A": rows}).decided(pass_if="low(mean(A.x)) > 0").intervals
    assert [found["low"], found["high"]] == pytest.approx(list(wanted), abs=0.15 * stats.sem(xs))


@pytest.mark.parametrize(
    ("xs", "text", "verdict"),
    [
        ((1, 2, 3, 4), "mean(A.x)", "PASS"),
        ((1,), "mean(A.x)", "UNDEFINED"),  # every resample would be the sample
        ((1, 2, *[0] * 8), "mean(A.x, where=A.x > 0)", "UNDEFINED"),  # one in ten is empty
        ((1, 2, 3, 0), "mean(1 / A.x)", "UNDEFINED"),
        ((1, 2, 3, MISSING), "mean(A.x)", "INCOMPLETE"),
    ],
)
def test_too_little_to_resample_gives_no_pass(xs, text, verdict):
    assert Listed({"A": numbers(*xs)}).decided(pass_if=f"low({text}) > 0").verdict == verdict


def test_an_end_that_lies_within_noise_of_its_cut_off_is_named():
    listed = Listed({"A": sample(40)})
    low = listed.value("low(mean(A.x))")
    near, far = ({"pass_if": f"low(mean(A.x)) > {low - by}"} for by in (1e-6, 0.1))
    found = listed.decided(**far, hypotheses={"near": near, "far": far})
    assert (found.verdict, found.hypotheses) == ("PASS", {"far": "PASS", "near": "PASS"})
    assert found.within_noise == ["near"]
