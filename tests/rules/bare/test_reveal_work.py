"""What submissions and their reveal score, report and charge for."""

import pytest

from idkmesh_ledger.core.model import charges
from idkmesh_ledger.core.rules.reveal import waiting_slots
from support.sketch import SCRIPT, Sketch, refused
from support.sketch_claims import TWO_ARMS
from support.sketch_contests import contest, enter, submit


def sealed():
    (sketch := Sketch(rules=3)).frozen(hide=["key.csv"])
    return sketch


def submitted():
    submit(sketch := sealed())
    return sketch


def revealed():
    (sketch := submitted()).reveal()
    return sketch


def opened_box():
    enter(sketch := contest(), "ann/1")
    sketch.reveal()
    return sketch


def revealed_on_a_branch():
    (other := (sketch := submitted()).branch()).reveal()
    sketch.keep(other)
    return sketch


@pytest.mark.parametrize(
    ("price", "build"),
    [
        ("LISTED_ROW", submitted),
        ("LISTED_ROW", opened_box),
        ("SCORE", revealed),
        ("TRY", revealed_on_a_branch),
    ],
)
def test_each_of_a_submission_s_two_rows_is_charged_for(monkeypatch, price, build):
    usual = build().chain.allowance.spent
    monkeypatch.setattr(charges, price, getattr(charges, price) + 1)
    assert build().chain.allowance.spent - usual == 2


def test_progress_is_told_of_each_row_of_a_box():
    enter(sketch := contest(), "ann/1")
    told = []
    sketch.chain.on_row = told.append
    sketch.reveal()
    assert told == [0, 0]


def test_an_observer_hears_an_open_submission_s_rows_once_and_with_no_score_under_a_seal():
    sketch, heard = sealed(), []
    sketch.chain.observer = heard.append
    submit(sketch)
    sketch.reveal()
    rows = [entry.body for entry in heard if entry.kind == "outcome"]
    assert [(row["item"], "score" in row) for row in rows] == [("q1", False), ("q2", False)]


def test_the_slots_that_wait_can_be_asked_of_some_tracks_alone():
    (sketch := submitted()).outcome(score=None)
    of_all = waiting_slots(sketch.cohort())
    of_one = waiting_slots(sketch.cohort(), [sketch.track(arm="B")])
    assert [track.later_arm for track, _ in of_all] == [None, "B", "B"]
    assert [track.later_arm for track, _ in of_one] == ["B", "B"]


def test_a_reveal_gives_the_baseline_no_note_since_no_script_judged_it():
    plan = {**SCRIPT, "evaluator": "command@3", "fields": ["answer"], "against": "A"}
    (sketch := Sketch(rules=3)).frozen(plan=plan, arms=TWO_ARMS, hide=["key.csv"])
    for arm in ("A", "B"):
        sketch.outcome(arm=arm, score=None)
    scores = sketch.put([0.5, 1.0])
    with refused("wrong-score", "unasked"):
        sketch.reveal(scores=scores, notes=sketch.put(["a tie", "better"]))
    sketch.reveal(scores=scores, notes=sketch.put(["", "better"]))
    assert sketch.track().tally.asserted == 2
