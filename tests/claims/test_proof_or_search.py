"""How "could differ" is decided: by the bounds that gaps leave, or else by trying some fills."""

import pytest

from idkmesh_ledger.core.model.slots import Slot
from idkmesh_ledger.core.verdicts.compiling import criterion_of
from idkmesh_ledger.core.verdicts.deciding import decision_of
from idkmesh_ledger.core.verdicts.scenarios import among, errored_slots, every_slot
from idkmesh_ledger.core.verdicts.what_if import can_be_made_up, could_differ
from support.prices import times_charged
from support.sketch import Sketch
from support.sketch_claims import TWO_ARMS, answer, frozen

PROOF = 1  # decision, with the doubtful outcomes as gaps
SEARCH = 3  # decisions, with them right, wrong and half right
EXCLUDE = {"errors": "exclude"}


@pytest.mark.parametrize(
    ("figure", "settings", "decisions"),
    [
        ('accuracy("A")', {}, PROOF),
        ("mean(A.score)", {}, PROOF),
        ("mean(A.score)", EXCLUDE, PROOF),
        ("median(A.score)", {}, SEARCH),
        ("exact_low(sum(A.score), count())", {}, SEARCH),
        ('diff_low("B", "A")', {}, PROOF),
        ('diff_low("B", "A")', EXCLUDE, SEARCH),
        ("low(mean(A.score))", {}, PROOF),
        ("low(mean(A.score))", EXCLUDE, SEARCH),
        ("low(mean(A.score))", {"version": 2}, SEARCH),
        ("low(mean(A.score, where=B.score > 0))", {}, SEARCH),
    ],
)
def test_fills_are_tried_only_where_a_gap_leaves_no_close_bounds(figure, settings, decisions):
    criterion = {"version": 3, "pass_if": f"{figure} > -2", **settings}
    answer(sketch := frozen(arms=TWO_ARMS, criterion=criterion), A="1111", B="1111")
    track, doubtful = sketch.track(), {"A": among([Slot(0, 0, 1)])}
    assert decision_of(track).verdict == "PASS"
    assert times_charged(sketch, "DECISION", lambda: could_differ(track, doubtful)) == decisions
    assert not could_differ(track, doubtful)


def test_bounds_find_a_fill_that_is_neither_all_right_nor_all_wrong_nor_half():
    answer(sketch := frozen(criterion={"pass_if": "sum(A.score) != 1"}), A="0000")
    assert could_differ(sketch.track(), {"A": every_slot})


@pytest.mark.parametrize(("arms", "counts_as_deciding"), [("ABC", False), ("ABCD", True)])
def test_fills_are_tried_for_up_to_three_arms(arms, counts_as_deciding):
    rule = " and ".join(f"median({arm}.score) == 1" for arm in arms)
    sketch = frozen(arms=[{"name": arm} for arm in arms], criterion={"pass_if": rule})
    answer(sketch, **dict.fromkeys(arms, "111e"))
    assert could_differ(sketch.track(), dict.fromkeys(arms, errored_slots)) == counts_as_deciding


@pytest.mark.parametrize(("marks", "differs"), [("1111", True), ("111-", False)])
def test_a_verdict_that_is_still_open_has_nothing_to_differ_from(marks, differs):
    answer(sketch := frozen(criterion={"pass_if": "median(A.score) == 1"}), A=marks)
    assert could_differ(sketch.track(), {"A": every_slot}) == differs


@pytest.mark.parametrize(
    ("figure", "has_key", "has_best_and_worst"),
    [
        ("mean(A.rating)", True, True),
        ("mean(A.rating - A.risk)", True, False),  # nothing says that their ends go together
        ("mean(A.size)", True, False),
        ('count(A.label == "a")', True, True),
        ('count(A.label == "a")', False, False),
    ],
)
def test_what_has_a_best_and_a_worst(figure, has_key, has_best_and_worst):
    sketch = Sketch(rules=3)
    no_key = {"inputs": {"id_field": "id", "items": [{"path": "items.csv", "group": ""}]}}
    sketch.frozen(
        plan={"evaluator": "measured@1"},
        values={"label": "text", "rating": "number", "risk": "number", "size": "number"},
        ranges={name: {"min": 1.0, "max": 5.0} for name in ("rating", "risk")},
        criterion={"pass_if": f"{figure} > 1"},
        **{"key": sketch.put("a", "b")} if has_key else no_key,
    )
    assert can_be_made_up(sketch.cohort(), criterion_of(sketch.track())) == has_best_and_worst
