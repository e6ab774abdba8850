"""A branch's submission that gets no track here has still shown its answers to somebody."""

import pytest

from support.sketch import NOTHING, Sketch
from support.sketch_contests import BOX_KEY, enter, submit

OWN_ITEMS = [2, ["q1", "", {"q": 1}], ["q2", "", {"q": 2}]]
OTHER_ITEMS = [2, ["q1", "", {"q": 3}], ["q2", "", {"q": 4}]]


def frozen_on_both(sketch, is_contest=False):
    """Each side freezes the one draft in the same words, so nothing is contested."""
    terms = {"hide": ["key.csv"], "contest": {"final": "last"}} if is_contest else {}
    sketch.draft(items=sketch.put(*OWN_ITEMS), **terms)
    other = sketch.branch()
    for side in (sketch, other):
        side.freeze(uncalibrated="a test", box_key=BOX_KEY.hex() if is_contest else None)
    return other


def exposure_of_a_later_cohort(sketch, items=OWN_ITEMS):
    sketch.frozen("later", items=sketch.put(*items))
    return sketch.claim("later").exposure.status


@pytest.mark.parametrize("is_contest", [False, True])
def test_one_under_another_freeze_counts_as_a_run_of_the_frozen_arms(is_contest):
    other = frozen_on_both(sketch := Sketch(rules=3), is_contest)
    enter(other, "ann/1") if is_contest else submit(other)
    assert sketch.keep(other) == [("submission", "not-frozen")]
    assert (sketch.claim().order, sketch.claim().conflicts) == ("retrospective", 0)
    assert exposure_of_a_later_cohort(sketch) == "exposed"


def test_another_freeze_with_no_submission_exposes_nothing():
    other = frozen_on_both(sketch := Sketch(rules=3))
    assert sketch.keep(other) == []
    assert (sketch.claim().order, exposure_of_a_later_cohort(sketch)) == ("chain-order", "fresh")


def test_the_items_that_only_the_branch_froze_are_no_longer_fresh():
    other = (sketch := Sketch(rules=3)).branch()
    sketch.frozen(items=sketch.put(*OWN_ITEMS))
    other.frozen(items=sketch.put(*OTHER_ITEMS))
    submit(other)
    sketch.keep(other)
    assert exposure_of_a_later_cohort(sketch, OTHER_ITEMS) == "unknown"


@pytest.mark.parametrize(
    ("is_upgraded", "expected"),
    [(False, ("chain-order", "fresh")), (True, ("retrospective", "exposed"))],
)
def test_it_counts_just_if_the_ledger_that_keeps_it_has_rules_3(is_upgraded, expected):
    submit(other := frozen_on_both(sketch := Sketch(rules=2)))
    if is_upgraded:
        sketch.add("upgrade", rules=3)
    sketch.keep(other)
    assert (sketch.claim().order, exposure_of_a_later_cohort(sketch)) == expected


@pytest.mark.parametrize("rules", [2, 3])
def test_one_that_gets_a_track_dates_that_and_leaves_the_frozen_arms_alone(rules):
    (sketch := Sketch(rules=rules)).frozen()
    split = submit(other := sketch.branch()).seq
    sketch.add("disclosure", cohort="quiz", text="meanwhile")
    assert sketch.keep(other) == []
    tracks = sketch.track(arm="B"), sketch.track()
    dates = [(track.tally.first, track.state.forked_at) for track in tracks]
    assert dates == [(split, split), (None, None)]


def test_one_for_a_cohort_that_this_chain_lacks_is_only_a_conflict():
    sketch = Sketch(rules=3)
    body = {"cohort": "absent", "freeze": NOTHING, "arm": "B", "answers": sketch.put([])}
    kept = sketch.sign("submission", key=sketch.key("ann"), signature="00" * 64, **body)
    assert sketch.keep([sketch.entries[-1], kept]) == [("submission", "bad-signature")]
