"""The rounds that a cohort's terms name, on this chain and on others."""

import pytest

from idkmesh_ledger.core.model.draw import OtherRound
from support.sketch import NOTHING, Sketch, refused


@pytest.fixture
def sketch():
    return Sketch(rules=3)


def freeze_with_draw(sketch):
    sketch.draft(draw={"items": 1})
    return sketch.freeze(uncalibrated="a test", round=7)


def amendment(sketch, **changes):
    cohort = sketch.cohort()
    terms = cohort.definition.terms | {"source": sketch.put(b"edited"), "reason": "a slip"}
    return sketch.sign(
        "amendment", **terms | {"cohort": "quiz", "freeze": cohort.freeze.id} | changes
    )


def test_a_draw_may_take_every_item_and_no_more(sketch):
    sketch.draft(draw={"items": 2})
    with refused("malformed", "more than the 2 items"):
        sketch.draft(draw={"items": 3})


def test_only_a_cohort_with_a_draw_has_named_a_round(sketch):
    sketch.draft("plain", ["r1"])
    other = sketch.branch()
    for side in (sketch, other):
        side.freeze("plain", uncalibrated="a test")
    sketch.keep(other)
    frozen = freeze_with_draw(sketch)
    named_at = [sketch.cohort(id).state.first_round_at for id in ("plain", "quiz")]
    assert named_at == [None, frozen.seq]


def test_an_amendment_that_governs_replaces_the_round(sketch):
    freeze_with_draw(sketch)
    seq = sketch.take(amendment(sketch, round=8)).seq
    assert (sketch.cohort().round, sketch.cohort().other_rounds.read()) == (8, [OtherRound(7, seq)])


def test_a_branchs_amendment_that_is_taken_names_no_further_round(sketch):
    freeze_with_draw(sketch)
    assert sketch.keep([sketch.entries[-1], amendment(sketch, round=8)]) == []
    assert [each.round for each in sketch.cohort().other_rounds.read()] == [7]


@pytest.mark.parametrize(("cohort", "others"), [("quiz", [OtherRound(8, None)]), ("absent", [])])
def test_a_refused_amendment_contests_nothing_but_its_round_counts(sketch, cohort, others):
    freeze_with_draw(sketch)
    kept = amendment(sketch, cohort=cohort, freeze=NOTHING, round=8)
    assert [kind for kind, _ in sketch.keep([sketch.entries[-1], kept])] == ["amendment"]
    assert (sketch.cohort().other_rounds.read(), sketch.track().conflicts) == (others, 0)


def test_a_cohort_is_retired_by_its_first_supersession(sketch):
    freeze_with_draw(sketch)
    seqs = []
    for id in ("second", "third"):
        sketch.draft(id)
        seqs.append(sketch.supersede("quiz", id).seq)
    assert sketch.cohort().state.superseded_at == seqs[0]


def test_an_amendment_names_a_round_just_if_it_governs_a_draw(sketch):
    freeze_with_draw(sketch)
    with refused("malformed", "name a `round`"):
        sketch.take(amendment(sketch))
    (plain := Sketch(rules=3)).frozen()
    with refused("malformed", "name a `round`"):
        plain.take(amendment(plain, round=8))


def test_a_late_amendment_names_no_round_though_none_is_drawn_yet(sketch):
    sketch.draft(draw={"items": 1}, hide=["notes.txt"], texts={"notes.txt": "x"})
    sketch.freeze(uncalibrated="a test", round=7)
    sketch.reveal()
    with refused("malformed", "name a `round`"):
        sketch.take(amendment(sketch, round=8))
    sketch.take(amendment(sketch))
    assert sketch.cohort().round == 7
