"""The figures that a standing must state, and when two arms are apart."""

import pytest

from idkmesh_ledger.core.verdicts import ranking
from idkmesh_ledger.core.verdicts.ranking import Ranker
from support.sketch import KEY, REPORTED, Sketch

NO_FIGURES = (None, None, None)
NO_VOIDS = frozenset()


def ranked(rank_by=None, **settings):
    """The frozen arm A and the later arm B, with no outcomes."""
    criterion = {"later_arms": {"rank_by": rank_by}} if rank_by else {}
    (sketch := Sketch(rules=2)).frozen(criterion=criterion, **settings)
    sketch.about("arm", arm="B")
    return sketch


def answer(sketch, arm):
    for item in ("q1", "q2"):
        sketch.outcome(item=item, arm=arm)


def test_an_arm_has_figures_once_it_has_every_outcome():
    answer(sketch := ranked(), "B")
    sketch.outcome()
    ranker = Ranker(sketch.cohort())
    assert [ranker.standing(arm, NO_VOIDS) for arm in "AB"] == [NO_FIGURES, (1, 1, 1)]


def test_an_arm_that_is_ranked_against_a_frozen_one_settles_with_the_cohort():
    answer(sketch := ranked("mean(new.score) - mean(A.score)"), "B")
    assert not Ranker(sketch.cohort()).is_settled("B")
    sketch.verdict()
    assert Ranker(sketch.cohort()).is_settled("B")


def test_a_cohort_without_scores_is_unranked():
    inputs = {"id_field": "id", "items": [{"path": "items.csv", "group": ""}]}
    sketch = ranked(plan={"evaluator": "measured@1"}, values={"x": "number"}, inputs=inputs)
    ranker = Ranker(sketch.cohort())
    assert ranker.standing("B", NO_VOIDS) == NO_FIGURES
    assert list(ranker.spreads([("A", "B")], NO_VOIDS)) == [NO_FIGURES]
    assert ranker.basis() == "recomputed"


def test_a_figure_that_cannot_be_resampled_has_no_interval():
    answer(sketch := ranked("low(mean(new.score))"), "B")
    ranker = Ranker(sketch.cohort())
    assert ranker.standing("B", NO_VOIDS) == (1, None, None)
    assert list(ranker.spreads([("B", "A")], NO_VOIDS)) == [NO_FIGURES]


@pytest.mark.parametrize(("plan", "basis"), [(KEY, "recomputed"), (REPORTED, "asserted")])
def test_a_rank_is_as_well_founded_as_its_scores(plan, basis):
    assert Ranker(ranked(plan=plan).cohort()).basis() == basis


@pytest.mark.parametrize(
    ("ends", "are_apart"),
    [
        ((0.1, 1), True),
        ((-1, -0.1), True),
        ((0, 1), False),
        ((-1, 0), False),
        ((None, 1), None),
        ((-1, None), None),
    ],
)
def test_two_arms_are_apart_if_their_interval_leaves_out_0(monkeypatch, ends, are_apart):
    monkeypatch.setattr(ranking, "_ends", lambda *_: ends)
    (spread,) = Ranker(ranked().cohort()).spreads([("A", "B")], NO_VOIDS)
    assert spread.is_apart is are_apart


def test_a_score_too_large_to_state_has_no_interval():
    sketch = ranked("mean(new.score)" + " * 1e15" * 21)
    sketch.outcome(arm="B")
    sketch.outcome(arm="B", item="q2", error="timeout")
    assert Ranker(sketch.cohort()).standing("B", NO_VOIDS) == NO_FIGURES


@pytest.mark.parametrize("has_gap", [False, True])
def test_a_gap_that_cannot_move_the_score_may_still_leave_its_interval_open(has_gap):
    scores = {f"q{number}": score for number, score in enumerate([0.0, 1.0] * 10 + [0.5])}
    later_arms = {"rank_by": "mean(A.score, where=new.score > 0)"}
    criterion = {"version": 3, "later_arms": later_arms}
    (sketch := Sketch(rules=3)).frozen(ids=tuple(scores), plan=REPORTED, criterion=criterion)
    sketch.about("arm", arm="B")
    for item, score in scores.items():
        sketch.outcome(item=item, score=score)
        if score != 0.5 or not has_gap:
            sketch.outcome(item=item, arm="B")
    score, low, high = Ranker(sketch.cohort()).standing("B", NO_VOIDS)
    assert score == 0.5
    assert (low, high) == (None, None) if has_gap else low < 0.5 < high
