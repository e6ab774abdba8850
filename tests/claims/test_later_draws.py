"""Whose caution a second draw is: the frozen arms', or only a later arm's."""

import pytest

from idkmesh_ledger.core.model.draw import Draw
from support.sketch import Sketch
from support.sketch_claims import FOUR, answer, conclude, join, said

REDRAWN = "the better of several draws could have been kept: other named round 2000"


def freeze_with_draw(sketch, id, round):
    sketch.draft(id, FOUR, draw={})
    return sketch.freeze(id, uncalibrated="a test", round=round)


@pytest.mark.parametrize("is_concluded_first", [False, True])
def test_a_later_arm_has_its_own_caution_only_for_a_draw_since_the_verdict(is_concluded_first):
    freeze = freeze_with_draw(sketch := Sketch(rules=3), "quiz", 1000)
    sketch.cohort().take_draw(Draw(freeze.seq, bytes(32)))
    answer(sketch, A="1111")
    if is_concluded_first:
        conclude(sketch)
    freeze_with_draw(sketch, "other", 2000)
    join(sketch, C="1111")
    (later,) = sketch.claim().later_arms
    assert ("redrawn" in [each["code"] for each in later.cautions]) == is_concluded_first
    assert said("redrawn", sketch) == ([] if is_concluded_first else [REDRAWN])
    assert said("redrawn", sketch, arm="C") == [REDRAWN]
