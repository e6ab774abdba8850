"""What a track says of itself: whether it has run, what its slots hold, and how to go on."""

import pytest

from idkmesh_ledger.core.criteria.language.frozen_form import normalize
from idkmesh_ledger.core.model.boxes import BAD_BOX
from idkmesh_ledger.core.model.contest import PRIVATE, PUBLIC, items_outside, split_of
from idkmesh_ledger.core.model.draw import Draw
from idkmesh_ledger.core.model.slots import Slot
from idkmesh_ledger.core.model.track import disclosed_items, has_run, tracks_resting_on
from idkmesh_ledger.core.rules.submission import signed_message
from idkmesh_ledger.core.verdicts.deciding import decision_of
from idkmesh_ledger.ledger.format.findings import RefusedError
from support.sketch import NOTHING, Sketch, refused

NO = {"candidate": {"answer": "no"}, "score": 0.0}


@pytest.fixture
def sketch():
    return Sketch(rules=3)


def refusal(action, **body):
    with pytest.raises(RefusedError) as caught:
        action(**body)
    return caught.value.findings[0].detail


def test_a_cohort_has_run_once_it_has_an_answer_and_not_for_errors(sketch):
    sketch.frozen(retries=1)
    sketch.outcome(error="timeout")
    sketch.outcome(attempt=2, error="timeout")
    assert not has_run(sketch.cohort())
    sketch.outcome(item="q2")
    assert has_run(sketch.cohort())


def test_a_cohort_with_a_later_arm_has_run(sketch):
    sketch.frozen()
    sketch.about("arm", arm="B")
    assert (has_run(sketch.cohort()), sketch.track().has_run) == (True, False)


def test_a_retrospective_track_has_run_with_no_outcome(sketch):
    sketch.frozen()
    sketch.track().make_retrospective("its results were known")
    assert sketch.track().has_run


def test_any_run_that_is_open_or_recorded_nothing_may_have_shown_results(sketch):
    sketch.frozen()
    first = sketch.run().id
    sketch.outcome(run=first, error="timeout")
    assert sketch.track().has_run
    sketch.about("run", ends=first, status="failed")
    assert not sketch.track().has_run
    sketch.about("run", ends=sketch.run().id, status="failed")
    assert sketch.track().has_run


def test_a_conflict_contests_every_hypothesis(sketch):
    sketch.frozen(criterion={"hypotheses": {"good": {"pass_if": 'accuracy("A") > 0.5'}}})
    branch = sketch.branch()
    branch.outcome(**NO)
    for item in ("q1", "q2"):
        sketch.outcome(item=item)
    assert sketch.track().hypotheses == {}
    decision = decision_of(sketch.track())
    stated = {"verdict": decision.verdict, "values": decision.values}
    sketch.about("verdict", hypotheses={"good": "PASS"}, **stated)
    assert sketch.track().hypotheses == {"good": "PASS"}
    sketch.keep(branch)
    assert sketch.track().hypotheses == {"good": "CONTESTED"}


def test_a_conflict_of_the_frozen_arms_leaves_a_later_arm_with_scores_of_its_own(sketch):
    sketch.frozen()
    sketch.about("arm", arm="B")
    branch = sketch.branch()
    branch.outcome(**NO)
    sketch.outcome()
    sketch.keep(branch)
    assert (sketch.track().conflicts, sketch.track(arm="B").conflicts) == (1, 0)


def test_a_submission_is_its_submitters_and_starts_at_the_freeze(sketch):
    freeze = sketch.frozen()
    rows = [{"item": item, "repeat": 1, "candidate": {"answer": "yes"}} for item in ("q1", "q2")]
    body = {"arm": "B", "answers": sketch.put(rows), "key": sketch.key("guest")}
    body |= {"cohort": "quiz", "freeze": freeze.id}
    guest = sketch.signers["guest"]
    signature = guest.sign(signed_message(sketch.chain.id, body))
    sketch.add("submission", signature=signature.hex(), **body)
    track = sketch.track(arm="B")
    assert (track.joining.signer, track.start.seq) == (guest.public, freeze.seq)


def test_a_split_counts_once_it_is_known_though_it_was_asked_for_before(sketch):
    sketch.frozen()
    assert items_outside(sketch.cohort(), PRIVATE) == set()
    split_of(sketch.cohort()).write([PUBLIC, PRIVATE])
    assert items_outside(sketch.cohort(), PRIVATE) == {0}


def test_the_frozen_arms_list_each_disclosure_once(sketch):
    sketch.frozen()
    sketch.add("disclosure", cohort="quiz", text="of an item", item="q1")
    assert [each.text for each in sketch.track().disclosures] == ["of an item"]


def test_a_disclosed_item_counts_only_if_it_was_drawn(sketch):
    sketch.draft(draw={"items": 1})
    freeze = sketch.freeze(uncalibrated="a test", round=1000)
    cohort = sketch.cohort()
    cohort.take_draw(Draw(freeze.seq, bytes(32)))
    for item in ("q1", "q2"):
        sketch.add("disclosure", cohort="quiz", text="ambiguous", item=item)
    (drawn,) = cohort.counted
    assert disclosed_items(cohort, only_voided=False) == {drawn}


def test_twenty_distinct_cautions_of_a_code_are_kept_and_crowd_out_no_other_code(sketch):
    sketch.frozen()
    track = sketch.track()
    for number in [0, *range(25)]:
        track.note_caution("common", str(number))
    assert not track.has_bad_box
    track.note_caution(BAD_BOX, "0")
    noted = [(each["code"], each["detail"]) for each in track.state.cautions]
    assert noted == [*(("common", str(number)) for number in range(20)), (BAD_BOX, "0")]
    assert track.has_bad_box


def test_a_track_rests_on_an_object_once(sketch):
    sketch.frozen()
    for _ in range(2):
        sketch.track().note_evidence(NOTHING)
    assert tracks_resting_on(sketch.chain, NOTHING) == [sketch.track().number]


@pytest.mark.parametrize(
    ("title", "is_of_protocol"), [("", True), ("Another title", False)], ids=["alone", "and more"]
)
def test_an_amendment_is_of_the_protocol_only_if_it_changes_nothing_else(
    sketch, title, is_of_protocol
):
    sketch.frozen()
    protocol = {"path": "protocol.md", "object": sketch.put(b"a protocol")}
    changes = {"protocol": protocol, "title": title, "source": sketch.put(b"edited")}
    sketch.about("amendment", reason="a note", **sketch.cohort().definition.terms | changes)
    assert sketch.cohort().amendments.read()[0].is_of_protocol == is_of_protocol


# Slots.


def test_slots_are_numbered_by_item_then_arm_then_repeat(sketch):
    sketch.frozen(arms=[{"name": "A"}, {"name": "B"}], repeats=2)
    slots = sketch.track().slots
    in_order = [Slot(item, arm, repeat) for item in (0, 1) for arm in (0, 1) for repeat in (1, 2)]
    assert list(map(slots.numbered, range(8))) == in_order
    assert list(map(slots.number, in_order)) == list(range(8))


def test_the_filled_slots_of_one_arm_leave_out_the_other(sketch):
    sketch.frozen(arms=[{"name": "A"}, {"name": "B"}])
    sketch.outcome()
    sketch.outcome(arm="B", item="q2")
    filled = [[slot for slot, _ in sketch.track().slots.filled(arm)] for arm in (0, 1, None)]
    assert filled == [[(0, 0, 1)], [(1, 1, 1)], [(0, 0, 1), (1, 1, 1)]]


def test_an_items_first_outcome_is_an_error_only_if_errors_count(sketch):
    sketch.frozen(retries=1)
    slots, error = sketch.track().slots, sketch.outcome(error="timeout")
    assert slots.first_outcome(0, errors=False) is None
    answer = sketch.outcome(attempt=2)
    assert (slots.first_outcome(0), slots.first_outcome(0, errors=False)) == (error.seq, answer.seq)


@pytest.mark.parametrize(
    ("name", "value", "is_held"),
    [
        ("size", 2, True),
        ("size", 2.5, False),
        ("size", "2", False),
        ("label", "2", True),
        ("label", "3", False),
        ("label", 2, False),
        ("undeclared", 2, False),
    ],
)
def test_a_slot_holds_only_the_value_and_the_type_that_it_was_given(sketch, name, value, is_held):
    key, values = sketch.put("1", "2"), {"size": "number", "label": "text"}
    sketch.frozen(plan={"evaluator": "measured@1"}, key=key, values=values)
    sketch.outcome(score=None, values={"size": 2, "label": "2"})
    assert sketch.track().slots.has_value(Slot(0, 0, 1), name, value) == is_held


def test_a_drafts_slots_follow_its_latest_definition(sketch):
    sketch.draft()
    assert sketch.track().slots.arms == {"A": 0}
    sketch.frozen(arms=[{"name": "B"}])
    assert sketch.track().slots.arms == {"B": 0}


# Refusals name only a way on that is open.

SUPERSEDE = "Freeze a new cohort with --supersedes quiz"


@pytest.mark.parametrize(
    ("rules", "more"), [(1, ""), (3, ", or add a model with `append arm` and give --arm")]
)
def test_a_closed_cohort_offers_a_later_arm_only_if_it_takes_one(rules, more):
    (sketch := Sketch(rules)).frozen()
    sketch.verdict()
    assert refusal(sketch.run) == f"quiz is concluded and takes no run. {SUPERSEDE}{more}"
    sketch.burn()
    assert refusal(sketch.run) == f"quiz is burned and takes no run. {SUPERSEDE}"


def test_a_closed_later_arm_offers_another_until_the_burn(sketch):
    sketch.frozen(hide=["key.csv"])
    sketch.about("arm", arm="B")
    sketch.reveal()
    assert refusal(sketch.run, arm="B") == (
        "arm 'B' of quiz is revealed and takes no run. Add another with `append arm`"
    )
    sketch.burn()
    assert refusal(sketch.run, arm="B") == "arm 'B' of quiz is burned and takes no run"


def test_an_entry_that_names_another_freeze_is_told_of_an_amendment(sketch):
    freeze = sketch.frozen()
    run = {"kind": "run", "cohort": "quiz", "command": []}
    assert refusal(sketch.add, freeze=NOTHING, **run).endswith("is not the freeze of quiz")
    changes = {"criterion": normalize({"pass_if": "1 > 0"}), "source": sketch.put(b"edited")}
    sketch.about("amendment", reason="a slip", **sketch.cohort().definition.terms | changes)
    with refused("not-frozen", "amended since"):
        sketch.add(freeze=freeze.id, **run)
