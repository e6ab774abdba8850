"""A PASS from a test that cannot keep its level is grave, and its honest twin is sound."""

import numpy as np
import pytest
from scipy import stats

from idkmesh_ledger.core.criteria.statistics import intervals
from support.lab import Lab
from support.studies import SUPERIOR, Study

BOOTSTRAP = "low(mean(B.score - A.score)) > 0"
TANGO = 'diff_low("B", "A") > 0'
BY_ERRORS = "mean(B.score - A.score) > 2 * se(B.score - A.score)"
NO_MEAN = "low(mean(B.score) / mean(A.score)) > 1"
UNRELIABLE, SUBSET = {"interval-unreliable"}, {"subset-by-outcome"}


@pytest.fixture(autouse=True)
def fewer_resamples(monkeypatch):
    monkeypatch.setattr(intervals, "RESAMPLES", 4000)


def duel(lab, rule, wins, losses, *, size=100, part=lambda n: n, **resample):
    """B wins the first items and loses the next. Both get the rest right, but for the last."""
    study = Study(lab, size=size, columns=lambda n: {"part": f"p{part(n)}", "odd": n % 2})
    study.freeze(criterion={"pass_if": rule, "resample": resample})
    study.record("A", range(wins, size - 1))
    study.record("B", {*range(wins), *range(wins + losses, size - 1)})
    return study


def passes_with(study, grave, **reader):
    """Checks that it passes with these grave cautions, and is sound only with none."""
    arm = ["--arm", reader["arm"]] if reader else []
    assert study.verdict(*arm) == "PASS"
    assert study.grave(**reader) == (grave or set())
    assert study.meets("sound", **reader) == (not grave)


def first_two_together(n):
    return max(n, 1)


@pytest.mark.parametrize("rule", [BOOTSTRAP, NO_MEAN, "boot_p(mean(B.score - A.score)) < 0.05"])
@pytest.mark.parametrize(("wins", "losses", "grave"), [(21, 20, UNRELIABLE), (35, 6, None)])
def test_strata_of_one_item(lab, rule, wins, losses, grave):
    study = duel(lab, rule, wins, losses, part=first_two_together, strata="part")
    passes_with(study, grave)
    assert ("strata has only 1 unit" in study.detail("interval-unreliable")) == bool(grave)


@pytest.mark.parametrize("rule", [BOOTSTRAP, NO_MEAN])
@pytest.mark.parametrize(
    ("clusters", "wins", "losses", "grave"), [(2, 22, 20, UNRELIABLE), (50, 35, 6, None)]
)
def test_two_clusters(lab, rule, clusters, wins, losses, grave):
    study = duel(lab, rule, wins, losses, part=lambda n: n % clusters, cluster="part")
    passes_with(study, grave)
    assert ("only 2 clusters" in study.detail("interval-unreliable")) == bool(grave)


def test_one_huge_cluster_among_many_small_ones_counts_as_few(lab):
    study = duel(lab, BOOTSTRAP, 70, 0, part=lambda n: min(n, 40), cluster="part")
    passes_with(study, UNRELIABLE)
    assert "41 uneven clusters are worth only 3" in study.detail("interval-unreliable")


@pytest.mark.parametrize(
    ("rule", "size", "grave"),
    [
        ("low(mean(B.score)) >= 0.99", 10, UNRELIABLE),
        ("low(mean(B.score)) >= 0.7", 10, None),
        ("low(mean(B.score)) >= 0.99", 400, None),
        ("low(median(B.score)) >= 0.99", 10, UNRELIABLE),
        ("mean(B.score) - 2 * se(B.score) >= 0.99", 10, UNRELIABLE),
        ("exact_low(correct('B'), n()) >= 0.6", 10, None),
    ],
)
def test_ten_of_ten(lab, rule, size, grave):
    study = Study(lab, size=size)
    study.freeze(arms=["B"], criterion={"pass_if": rule})
    study.record("B", size)
    passes_with(study, grave)


@pytest.mark.parametrize("rule", [TANGO, BOOTSTRAP, BY_ERRORS, NO_MEAN])
@pytest.mark.parametrize(("wins", "grave"), [(4, UNRELIABLE), (7, None)])
def test_four_wins_to_none(lab, rule, wins, grave):
    passes_with(duel(lab, rule, wins, 0), grave)


@pytest.mark.parametrize("estimate", ["mean(B.cost)", "rmse(B.cost, 0) - 5"])
@pytest.mark.parametrize(("bar", "grave"), [(15.5, UNRELIABLE), (25, None)])
def test_one_arm_s_skewed_costs(lab, estimate, bar, grave):
    study = Study(lab, size=40)
    study.freeze(arms=["B"], metrics=["cost"], criterion={"pass_if": f"high({estimate}) < {bar}"})
    rows = [{**row, "cost": round(1.1**n, 2)} for n, row in enumerate(study.rows("B", 30))]
    lab.record(rows, study.id)
    passes_with(study, grave)


@pytest.mark.parametrize("rules", [1, 2])
def test_the_cohorts_of_earlier_releases_get_the_caution_and_stay_clean(tmp_path, rules):
    rule = (
        BOOTSTRAP if rules == 2 else "accuracy('B') - accuracy('A') > 2 * paired_stderr('A', 'B')"
    )
    study = Study(Lab(tmp_path, rules=rules))
    study.freeze(criterion={"pass_if": rule}, plan={"evaluator": "answer-key@1"})
    study.record("A", 76)
    study.record("B", 80)
    passes_with(study, UNRELIABLE)
    assert study.meets("clean")


@pytest.mark.parametrize(("right", "grave"), [(54, UNRELIABLE), (60, None)])
def test_a_later_arm_s_four_wins_to_none(study, right, grave):
    study.freeze(arms=["A"], criterion={"later_arms": {"pass_if": TANGO.replace("B", "new")}})
    study.record("A", 50)
    study.join("C", right)
    passes_with(study, grave, arm="C")
    assert not study.grave()


def test_a_narrow_interval_that_fails_or_does_not_decide_is_sound(lab):
    study = Study(lab)
    hypotheses = {"H": {"pass_if": f"{BOOTSTRAP} or accuracy('B') > 0.5"}}
    study.freeze(criterion={"pass_if": f"{BOOTSTRAP}.1", "hypotheses": hypotheses})
    study.record("A", 76)
    study.record("B", 80)
    assert (study.verdict(), study.grave()) == ("FAIL", set())


@pytest.mark.parametrize(
    "rule",
    [SUPERIOR["pass_if"], BY_ERRORS, "wilson_low('B') > 0.8", "exact_low(correct('B'), n()) > 0.8"],
)
@pytest.mark.parametrize(("clusters", "grave"), [(5, UNRELIABLE), (99, None)])
def test_a_test_that_ignores_a_declared_cluster(lab, rule, clusters, grave):
    study = duel(lab, rule, 30, 4, part=lambda n: n * clusters // 100, cluster="part")
    passes_with(study, grave)
    assert ("come in 5 clusters" in study.detail("interval-unreliable")) == bool(grave)


def test_the_interval_and_stderr_that_are_shown_allow_for_clusters(lab):
    study = duel(lab, BOOTSTRAP, 35, 6, part=lambda n: n // 5, cluster="part")
    shown = study.claim().result.arms[0]
    by_cluster = np.array([0] * 35 + [1] * 64 + [0]).reshape(20, 5).mean(axis=1)
    assert (shown["clusters"], shown["accuracy"]) == (20, 0.64)
    assert shown["stderr"] == pytest.approx(stats.sem(by_cluster))
    # Nearly each cluster is all right or all wrong, so 100 items are worth about 20.
    assert (shown["low"], shown["high"]) == pytest.approx((0.42, 0.81), abs=0.02)
    assert "95% Wilson by cluster" in lab.cli("verify-chain").out


def test_with_no_cluster_they_are_those_of_independent_items(lab):
    shown = duel(lab, BOOTSTRAP, 35, 6).claim().result.arms[0]
    assert shown["clusters"] is None
    assert (shown["low"], shown["high"]) == pytest.approx(
        tuple(stats.binomtest(64, 100).proportion_ci(method="wilson"))
    )


@pytest.mark.parametrize(
    "rule",
    [
        "low(mean(B.score - A.score, where=A.score == 0)) > 0",
        "mean(B.score, where=A.score == 0) > mean(A.score, where=A.score == 0)",
        "low(mean(B.score - A.score, where=B.score >= A.score)) > 0",
        "low(mean(if(A.score == 0, B.score - A.score, 0))) > 0",
        "low(mean((1 - A.score) * (B.score - A.score))) > 0",
        # A mirror image that plays no part hides nothing.
        "sum(B.score - A.score, where=A.score < 1) > 0 * sum(B.score - A.score, where=B.score < 1)",
    ],
)
def test_items_picked_by_one_arm_s_result(lab, rule):
    passes_with(duel(lab, rule, 20, 20), SUBSET)


@pytest.mark.parametrize(
    "rule",
    [
        "low(mean(B.score - A.score, where=item.odd == 1)) > 0",
        "low(mean(B.score - A.score, where=A.score != B.score)) > 0",
        "low(mean(B.score - A.score, where=A.score == 1 or B.score == 1)) > 0",
        "count(B.score == 1, where=A.score == 0) > count(A.score == 1, where=B.score == 0)",
        "mean(B.score, where=A.score == 0) > 0.5",
    ],
)
def test_items_picked_fairly(lab, rule):
    passes_with(duel(lab, rule, 35, 6), None)


@pytest.mark.parametrize(("bar", "grave"), [(97, UNRELIABLE), (96, None)])
def test_a_later_arm_s_percentage_has_wilson_s_end(study, bar, grave):
    rule = f'low(100 * correct("new") / n()) > {bar}'
    study.freeze(arms=["A"], criterion={"later_arms": {"pass_if": rule}})
    study.record("A", 50)
    study.join("C", range(100))
    passes_with(study, grave, arm="C")


def test_a_later_arm_on_the_items_that_the_baseline_failed(study):
    rule = "mean(new.score - A.score, where=A.score == 0) > 0"
    study.freeze(arms=["A"], criterion={"later_arms": {"pass_if": rule}})
    study.record("A", 50)
    study.join("C", range(25, 75))
    passes_with(study, SUBSET, arm="C")


@pytest.mark.parametrize(
    ("form", "grave"),
    [
        ("sum(X.score, where=X.p > 0.5)", None),
        ("mean(X.score, where=X.p > 0.5)", {"unpaired-difference"}),
        ("sum(X.score, where=X.p > 0.5) / count(where=X.p > 0.5)", {"unpaired-difference"}),
    ],
)
def test_each_arm_s_confident_answers_may_be_summed(study, form, grave):
    rule = f"{form.replace('X', 'B')} - {form.replace('X', 'A')} > 0"
    study.freeze(criterion={"pass_if": rule}, metrics=["p"])
    rows = study.rows("A", 50) + study.rows("B", 80)
    study.lab.record([{**row, "p": n % 3 / 2} for n, row in enumerate(rows)], study.id)
    passes_with(study, grave)
