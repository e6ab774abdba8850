"""Which figures a board's row has, and which it withholds: for boxes, gaps and a keeper's word."""

import pytest

from idkmesh_ledger.core.claims.leaderboard import rows_of
from idkmesh_ledger.core.criteria.statistics import intervals
from idkmesh_ledger.core.verdicts.ranking import Ranker
from support.sketch import REPORTED
from support.sketch_claims import FOUR, TWO_ARMS, answer, claim_in, frozen
from support.sketch_contests import contest, enter


@pytest.fixture(autouse=True)
def fewer_resamples(monkeypatch):
    monkeypatch.setattr(intervals, "RESAMPLES", 400)


def board(sketch, *fields):
    rows = rows_of(sketch.cohort(), claim_in(sketch), Ranker(sketch.cohort()))
    return [tuple(getattr(row, name) for name in fields) for row in rows]


def standing(arm, score, low, high):
    return {"arm": arm, "high": high, "low": low, "score": score}


def test_a_shut_box_lacks_nothing_and_a_bad_one_everything():
    sketch = contest(criterion={"later_arms": {"rank_by": "0 * mean(new.score)"}})
    enter(sketch, "ann/1")
    enter(sketch, "eve/1", "")
    assert board(sketch, "outcomes", "missing", "score") == [(2, 0, None)] * 2
    sketch.reveal()
    assert board(sketch, "outcomes", "missing", "score", "rank") == [
        (2, 0, 0, 1),
        (0, 2, None, None),
    ]


def test_a_sealed_contest_has_only_its_keeper_s_figures_even_for_open_scores():
    answer(sketch := contest(plan=REPORTED, arms=[{"name": "A"}]), A="10")
    figures = "score", "low", "high", "wilson_low"
    assert board(sketch, *figures) == [(None,) * 4]
    sketch.about("standings", arms=[standing("A", 0.5, 0.25, 0.75)])
    assert board(sketch, *figures) == [(0.5, 0.25, 0.75, None)]


def test_a_keeper_s_word_counts_for_nothing_after_the_reveal():
    sketch = frozen(hide=["key.csv"])
    about = {"cohort": "quiz", "freeze": sketch.cohort().freeze.id}
    stated = sketch.sign("standings", **about, arms=[standing("A", 0.5, 0.25, 0.75)])
    assert sketch.keep([sketch.entries[-1], stated]) == []
    assert board(sketch, "score", "basis") == [(0.5, "keeper")]
    sketch.reveal()
    assert board(sketch, "score", "basis") == [(None, None)]


def test_a_computed_score_is_held_against_a_keeper_s_by_their_intervals():
    lowest_first = {"later_arms": {"lower_is_better": True}}
    sketch = frozen(ids=["q1", "q2"], arms=TWO_ARMS, hide=["key.csv"], criterion=lowest_first)
    answer(sketch, A="ee")
    for item in ("q1", "q2"):
        sketch.outcome(item=item, arm="B", score=None)
    sketch.about("standings", arms=[standing("B", 0.5, 0.25, 0.75)])
    assert board(sketch, "score", "low", "high", "apart_from_next") == [
        (0, 0, 0, True),
        (0.5, 0.25, 0.75, None),
    ]


def test_a_steady_lead_is_apart_though_the_intervals_overlap():
    sketch = frozen(plan=REPORTED, arms=TWO_ARMS)
    for item, score in zip(FOUR, (0.0, 0.25, 0.5, 0.75), strict=True):
        sketch.outcome(item=item, arm="A", score=score + 0.125)
        sketch.outcome(item=item, arm="B", score=score)
    (low, _, is_apart), (_, high, _) = board(sketch, "low", "high", "apart_from_next")
    assert low < high and is_apart is True


def test_the_last_ranked_arm_is_not_compared_with_one_that_has_no_rank():
    answer(sketch := frozen(arms=TWO_ARMS, criterion={"errors": "exclude"}), A="1110", B="111e")
    assert board(sketch, "rank", "apart_from_next") == [(1, None), (None, None)]


def test_wilson_s_interval_is_for_a_score_that_the_outcomes_fix():
    answer(sketch := frozen(arms=TWO_ARMS), A="1100", B="11--")
    half = 1.959964 / (2 * (4 + 1.959964**2) ** 0.5)  # of its width, for 2 of 4
    whole, begun = board(sketch, "wilson_low", "wilson_high")
    assert (whole, begun) == (pytest.approx((0.5 - half, 0.5 + half), abs=1e-5), (None, None))


def test_nothing_is_corrected_without_an_amendment():
    answer(sketch := frozen(), A="1100")
    assert board(sketch, "corrected") == [(None,)]
