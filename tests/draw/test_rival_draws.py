"""Whose draws count against a track, on a chain in memory."""

import pytest

from support.beacon import SIGNATURES
from support.sketch import NOTHING, Sketch
from support.sketch_claims import answer, claim_in, conclude, join, said

WORDED = [2, ["q1", "", {"q": 1}], ["q2", "", {"q": 2}]]
ANOTHER = "the better of several draws could have been kept: rival named round 8"


def name_round(sketch, id, round_number, **settings):
    sketch.draft(id, **{"draw": {}, "items": sketch.put(*WORDED), **settings})
    sketch.freeze(id, uncalibrated="a test", round=round_number, seen_all=True)


def drawn(**settings):
    name_round(sketch := Sketch(rules=3), "quiz", 1000, **settings)
    sketch.about("draw", signature=SIGNATURES[1000])
    return sketch


@pytest.mark.parametrize(("is_bare", "expected"), [(False, [ANOTHER]), (True, [])])
def test_another_key_sets_a_branch_s_draw_apart_only_if_the_ids_are_bare(is_bare, expected):
    sketch = Sketch(rules=3)
    items = sketch.items(["q1", "q2"]) if is_bare else sketch.put(*WORDED)
    name_round(sketch, "quiz", 1000, items=items)
    sketch.draft("rival", items=items, answer="no", draw={})
    of_other_terms = sketch.sign("freeze", cohort="rival", definition=NOTHING, round=8)
    assert [kind for kind, _ in sketch.keep([sketch.entries[-1], of_other_terms])] == ["freeze"]
    assert said("redrawn", sketch) == expected


@pytest.mark.parametrize("was_concluded", [False, True])
def test_a_later_arm_lists_a_rival_itself_just_if_the_frozen_arms_do_not(was_concluded):
    answer(sketch := drawn(), A="11")
    if was_concluded:
        conclude(sketch)
    name_round(sketch, "rival", 8)
    join(sketch, B="")
    claim = claim_in(sketch)
    listed = [
        [each["detail"] for each in track.cautions if each["code"] == "redrawn"]
        for track in (claim, claim.later_arms[0])
    ]
    assert listed == ([[], [ANOTHER]] if was_concluded else [[ANOTHER], []])
    assert said("redrawn", sketch, arm="B") == [ANOTHER]


@pytest.mark.parametrize(("draw", "what"), [({}, "randomness"), ({"items": 1}, "sample")])
def test_a_later_arm_says_what_was_public_when_it_joined(draw, what):
    join(sketch := drawn(draw=draw), B="")
    expected = f"note: the drawn {what} was public before this arm joined"
    assert said("sample-public", sketch, arm="B") == [expected]
