"""Each figure of a leaderboard's row, on four items."""

import pytest

from idkmesh_ledger.core.claims.leaderboard import rows_of
from idkmesh_ledger.core.criteria.statistics import intervals
from idkmesh_ledger.core.verdicts.ranking import Ranker
from support.sketch import REPORTED, Sketch
from support.sketch_claims import FOUR, TWO_ARMS, amend, answer, claim_in, conclude, frozen, join

EXCLUDING = {"errors": "exclude"}


@pytest.fixture(autouse=True)
def fewer_resamples(monkeypatch):
    monkeypatch.setattr(intervals, "RESAMPLES", 400)


def board(sketch, *fields):
    rows = rows_of(sketch.cohort(), claim_in(sketch), Ranker(sketch.cohort()))
    return [tuple(getattr(row, name) for name in fields) for row in rows]


@pytest.mark.parametrize(
    ("lower_is_better", "expected"),
    [
        (False, [("C", 1), ("D", 1), ("B", 3), ("A", None)]),
        (True, [("B", 1), ("C", 2), ("D", 2), ("A", None)]),
    ],
)
def test_equal_scores_share_a_rank_and_an_open_one_has_none(lower_is_better, expected):
    sketch = frozen(criterion={"later_arms": {"lower_is_better": lower_is_better}})
    join(sketch, B="1000", C="1110", D="0111")
    assert board(sketch, "arm", "rank") == expected


@pytest.mark.parametrize(
    ("criterion", "of_a", "of_b", "ranks"),
    [
        (EXCLUDING, "1100", "111e", [("B", 1), ("A", 2)]),  # B has 0.75 to 1
        (EXCLUDING, "1110", "111e", [("A", 1), ("B", None)]),
        (EXCLUDING, "1100", "100e", [("A", 1), ("B", None)]),  # B has 0.25 to 0.5
        (EXCLUDING, "1110", "100e", [("A", 1), ("B", 2)]),
        (EXCLUDING, "11--", "100e", [("B", 1), ("A", None)]),
        (EXCLUDING, "1e--", "1100", [("B", 1), ("A", None)]),
        ({}, "1100", "100e", [("A", 1), ("B", 2)]),
    ],
)
def test_excluded_errors_cost_a_rank_that_they_could_change(criterion, of_a, of_b, ranks):
    answer(sketch := frozen(arms=TWO_ARMS, criterion=criterion), A=of_a, B=of_b)
    assert board(sketch, "arm", "rank") == ranks


def test_an_arm_with_a_score_and_no_rank_precedes_one_with_neither():
    join(sketch := frozen(criterion=EXCLUDING), B="111e", C="1110")
    codes = [
        (arm, "errors-decide" in [each["code"] for each in cautions])
        for arm, cautions in board(sketch, "arm", "cautions")
    ]
    assert codes == [("C", False), ("B", True), ("A", False)]


@pytest.mark.parametrize(("criterion", "items"), [({}, 3), (EXCLUDING, 2)])
def test_a_row_counts_its_outcomes(criterion, items):
    answer(sketch := frozen(arms=TWO_ARMS, criterion=criterion), A="1111", B="10e-")
    whole, broken = board(sketch, "outcomes", "missing", "errors", "items", "cautions")
    assert whole == (4, 0, 0, 4, [])
    assert broken[:4] == (3, 1, 1, items)
    assert [each["detail"] for each in broken[4]] == ["1 outcome missing", "1 outcome errored"]


def test_a_later_arm_s_row_has_its_own_verdict_and_baseline():
    rule = {"pass_if": "mean(new.score - base.score) > 0"}
    sketch = frozen(criterion={"version": 3, "later_arms": rule})
    answer(sketch, A="1000")
    join(sketch, B="1110", C="1100")
    conclude(sketch, arm="B")
    assert board(sketch, "arm", "later", "verdict", "baseline") == [
        ("B", True, "PASS", "A"),
        ("C", True, None, None),
        ("A", False, None, None),
    ]


def test_each_arm_has_its_own_wilson_interval():
    answer(sketch := frozen(arms=TWO_ARMS), A="0000", B="1111")
    end = 4 / (4 + 1.959964**2)  # the lower one, for 4 of 4
    best, worst = board(sketch, "wilson_low", "wilson_high")
    assert (*best, *worst) == pytest.approx((end, 1, 0, 1 - end), abs=1e-5)


@pytest.mark.parametrize(("repeats", "score"), [(2, 1.0), (1, 0.5)])
def test_repeats_and_partial_credit_have_no_wilson_interval(repeats, score):
    sketch = frozen(ids=["q1"], plan=REPORTED, repeats=repeats)
    for repeat in range(1, repeats + 1):
        sketch.outcome(repeat=repeat, score=score)
    assert board(sketch, "score", "wilson_low", "wilson_high") == [(score, None, None)]


def test_each_ranked_arm_is_compared_with_the_next():
    join(sketch := frozen(), B="1111", C="0000", D="0000")
    assert board(sketch, "arm", "apart_from_next") == [
        ("B", True),
        ("C", False),
        ("D", None),
        ("A", None),
    ]


def test_only_another_key_gives_corrected_figures():
    join(sketch := frozen(), B="1000", C="0111")
    amend(sketch, title="Quiz")
    assert board(sketch, "corrected") == [(None,)] * 3
    amend(sketch, key=sketch.put("yes", "no", "no", "no"))
    assert board(sketch, "arm", "corrected")[:2] == [
        ("C", {"score": 0, "rank": 2}),
        ("B", {"score": 1, "rank": 1}),
    ]


@pytest.mark.parametrize(
    ("of_a", "of_b", "are_apart"),
    [
        ((0.6, 0.9), (0.1, 0.5), True),
        ((0.5, 0.9), (0.1, 0.5), False),
        ((0.1, 0.2), (0.3, 0.4), True),
        ((0.1, 0.3), (0.3, 0.4), False),
        ((None, 0.9), (0.1, 0.5), None),
        ((0.6, None), (0.1, 0.5), None),
        ((0.6, 0.9), (None, 0.5), None),
        ((0.6, 0.9), (0.1, None), None),
    ],
)
def test_a_keeper_s_figures_are_apart_if_their_intervals_do_not_meet(of_a, of_b, are_apart):
    sketch = frozen(ids=["q1"], arms=TWO_ARMS, hide=["key.csv"])
    stated = []
    for arm, score, (low, high) in [("A", 0.75, of_a), ("B", 0.25, of_b)]:
        sketch.outcome(arm=arm, score=None)
        stated.append({"arm": arm, "high": high, "low": low, "score": score})
    sketch.about("standings", arms=stated)
    assert board(sketch, "basis", "rank", "missing", "wilson_low", "apart_from_next") == [
        ("keeper", 1, 0, None, are_apart),
        ("keeper", 2, 0, None, None),
    ]


def test_errors_that_cannot_move_a_score_leave_a_tie_standing():
    criterion = {**EXCLUDING, "later_arms": {"rank_by": "median(new.score)"}}
    answer(sketch := frozen(arms=TWO_ARMS, criterion=criterion), A="1111", B="111e")
    assert board(sketch, "arm", "rank") == [("A", 1), ("B", 1)]


def test_an_error_could_have_had_any_metric_and_so_any_rank():
    criterion = {**EXCLUDING, "later_arms": {"rank_by": "mean(new.seconds)"}}
    sketch = frozen(ids=["q1", "q2"], arms=TWO_ARMS, metrics=["seconds"], criterion=criterion)
    for item, arm, seconds in [("q1", "A", 9.0), ("q2", "A", 9.0), ("q1", "B", 1.0)]:
        sketch.outcome(item=item, arm=arm, metrics={"seconds": seconds})
    answer(sketch, B="-e")
    assert board(sketch, "arm", "score", "rank") == [("A", 9, 1), ("B", 1, None)]


@pytest.mark.parametrize(("is_contest", "expected"), [(True, (None, None)), (False, (0.75, 4))])
def test_a_sealed_contest_shows_no_score_even_of_open_outcomes(is_contest, expected):
    (sketch := Sketch(rules=3)).draft(
        ids=FOUR,
        plan=REPORTED,
        hide=["key.csv"],
        contest={"final": "last"} if is_contest else None,
    )
    sketch.freeze(box_key="09" + "00" * 31 if is_contest else None)
    answer(sketch, A="1110")
    assert board(sketch, "score", "items") == [expected]
