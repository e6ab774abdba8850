"""What belongs to a cohort's claim, what to a later arm's, and what comes from its baseline."""

import pytest

from idkmesh_ledger.core.claims.claim import claim_of
from idkmesh_ledger.core.claims.reader import Reader
from idkmesh_ledger.core.claims.subject import LedgerFacts
from idkmesh_ledger.core.model import charges
from idkmesh_ledger.core.model.boxes import box_secret
from idkmesh_ledger.core.rules.submission import signed_message
from idkmesh_ledger.ledger.format.boxes import box_key_of
from support.sketch import NOTHING, SALT, Sketch
from support.sketch_claims import FOUR, amend, answer, claim_in, conclude, frozen, join, said

BEATS_BASE = {"version": 3, "later_arms": {"pass_if": "mean(new.score - base.score) > 0"}}


def alone(sketch, arm=None):
    """A track's claim, with nothing that it inherits from its cohort."""
    return claim_of(sketch.track(arm=arm), Reader(), LedgerFacts(sketch.chain))


def test_even_a_draft_s_claim_is_charged():
    (sketch := Sketch(rules=3)).draft()
    sketch.chain.allowance.renew()
    assert alone(sketch).terms_entry is None
    assert sketch.chain.allowance.spent >= charges.CLAIM


def test_amendments_and_the_freeze_s_warnings_are_the_frozen_arms_alone():
    sketch = frozen()
    amend(sketch, title="Quiz", warnings=["It has few items."])
    join(sketch, B="")
    assert [(each["changed"], each["diffs"]) for each in alone(sketch).amendments] == [
        (["title"], {})
    ]
    assert said("freeze-warnings", sketch) == ["note: 1 warning at the freeze"]
    assert (alone(sketch, "B").amendments, said("freeze-warnings", sketch, arm="B")) == ([], [])


def test_a_round_that_only_a_branch_named_is_not_one_that_an_amendment_replaced():
    (sketch := Sketch(rules=3)).draft(draw={})
    freeze = sketch.freeze(uncalibrated="a test", round=123)
    on_a_branch = amend(sketch.branch(), round=500).body | {"freeze": NOTHING}
    sketch.keep([freeze, sketch.sign("amendment", **on_a_branch)])
    amend(sketch, round=1000)
    (amendment,) = alone(sketch).amendments
    assert (amendment["old"], amendment["new"]) == ({"round": 123}, {"round": 1000})


def test_a_submission_to_a_contest_has_the_freeze_s_terms_and_a_box():
    (sketch := Sketch(rules=3)).draft(hide=["key.csv"], contest={"final": "last"})
    freeze = sketch.freeze(uncalibrated="a test", box_key=box_key_of(box_secret(SALT)).hex())
    body = {"cohort": "quiz", "freeze": freeze.id, "arm": "ann/1", "key": sketch.key("ann")}
    body["box"] = sketch.put(b"a box")
    signature = sketch.signers["ann"].sign(signed_message(sketch.chain.id, body))
    sketch.add("submission", signature=signature.hex(), **body)
    of_cohort, of_arm = alone(sketch), alone(sketch, "ann/1")
    assert of_cohort.terms_entry == of_arm.terms_entry == freeze.id
    assert (of_cohort.contest["final"], of_arm.contest) == ("last", None)
    assert said("still-sealed", sketch, arm="ann/1") == [
        "note: its answers are in a sealed box, which nobody else can check until the reveal"
    ]


def test_a_claim_has_the_latest_standing_of_each_arm():
    sketch = frozen(hide=["key.csv"])
    for item in FOUR:
        sketch.outcome(item=item, score=None)
    for score in (0.5, 0.75):
        stated = {"arm": "A", "score": score, "low": 0.25, "high": 0.875}
        seq = sketch.about("standings", arms=[stated]).seq
    assert claim_in(sketch).standings == [{"seq": seq, **stated}]


@pytest.mark.parametrize(("marks", "is_unpaired"), [("111e", True), ("1111", False)])
def test_a_later_arm_s_own_errors_unpair_it_from_a_frozen_one(marks, is_unpaired):
    rule = {"pass_if": "mean(new.score) - mean(A.score) > 0"}
    answer(sketch := frozen(criterion={"errors": "exclude", "later_arms": rule}), A="1100")
    join(sketch, B=marks)
    expected = ["a rule compares A, new over different items"] * is_unpaired
    assert said("unpaired-difference", sketch, arm="B") == expected


# Baselines.


def from_file(sketch, arm, **manifest):
    """The arm's right answer to q1, from a file of which the manifest says this."""
    sketch.outcome(
        arm=arm, source=sketch.put({"name": f"{arm}.csv", "format": "table", **manifest})
    )


def own_cautions(sketch, arm):
    return [(each["code"], each["detail"]) for each in alone(sketch, arm).cautions if each["grave"]]


def left_out(arm):
    return (
        f"{arm}.csv filled only the open slots, and 2 of its rows were left out for differing from "
        "the outcomes already recorded"
    )


@pytest.mark.parametrize("has_its_own", [False, True])
def test_an_arm_takes_the_grave_doubts_about_its_baseline_s_outcomes_that_it_lacks(has_its_own):
    answer(sketch := frozen(criterion=BEATS_BASE), A="1b00")
    join(sketch, B="-100")
    from_file(sketch, "B", left_out=2, as_is=True)
    conclude(sketch, arm="B")
    assert said("unanswered-decide", sketch, arm="B") and said("recorded-as-is", sketch, arm="B")

    sketch.about("arm", arm="C", baseline="B")
    from_file(sketch, "C", **{"left_out": 2} if has_its_own else {})
    detail = left_out("C") if has_its_own else f"its baseline B: {left_out('B')}"
    assert own_cautions(sketch, "C") == [("rows-left-out", detail)]
    assert said("recorded-as-is", sketch, arm="C") == []


def test_a_frozen_baseline_s_doubts_come_with_the_cohort_s():
    from_file(sketch := frozen(criterion=BEATS_BASE), "A", left_out=2)
    sketch.about("arm", arm="B", baseline="A")
    assert said("rows-left-out", sketch, arm="B") == [left_out("A")]
