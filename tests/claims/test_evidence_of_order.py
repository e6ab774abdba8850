"""Exactly which entries an anchor or a pin vouches for."""

from datetime import timedelta

import pytest

from idkmesh_ledger.core.claims.draw import is_shown_before
from idkmesh_ledger.core.claims.reader import Reader
from idkmesh_ledger.core.claims.signing import signature_of
from idkmesh_ledger.ledger.anchors.beacon import due_at
from support.sketch import Sketch
from support.sketch_claims import (
    NOON,
    amend,
    anchor,
    answer,
    claim_in,
    conclude,
    frozen,
    join,
    said,
)

# In a sketch the genesis, the plan and the draft come first.
FREEZE = 3
HOUR = timedelta(hours=1)
UNCHECKED = "its anchor is unchecked: you gave no certificate or policy that accepts it"
TOO_LATE = "its anchors came after its first run or outcome"


def pause(sketch):
    """An entry that decides nothing, whose seq an anchor can take."""
    return sketch.add("disclosure", cohort="quiz", text="a pause").seq


def order(claim):
    return claim.order, claim.assurance, claim.order_note


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (anchor(4, FREEZE + 1), ("anchored", "preregistered", None)),
        (anchor(4, FREEZE), ("chain-order", "ordered", None)),
        (anchor(4, FREEZE + 1, is_trusted=False), ("chain-order", "ordered", UNCHECKED)),
        (anchor(6, FREEZE + 1), ("chain-order", "ordered", TOO_LATE)),
    ],
)
def test_an_anchor_must_be_trusted_cover_the_freeze_and_precede_the_results(given, expected):
    sketch = frozen()
    assert (sketch.cohort().freeze.seq, pause(sketch), sketch.run().seq) == (FREEZE, 4, 5)
    assert order(claim_in(sketch, anchors=[given])) == expected


@pytest.mark.parametrize(
    ("pin", "assurance"), [(2, "ordered"), (3, "preregistered"), (4, "ordered")]
)
def test_a_pin_must_cover_the_freeze_and_no_result(pin, assurance):
    answer(sketch := frozen(), A="1")
    assert claim_in(sketch, pins=[pin]).assurance == assurance


@pytest.mark.parametrize(("minutes", "counts"), [(5, True), (6, False)])
def test_a_result_file_may_be_older_than_the_anchor_by_five_minutes_at_most(minutes, counts):
    sketch = frozen()
    sketch.track().edit().earliest_date = 2 * 10**15  # NOON
    claim = claim_in(sketch, anchors=[anchor(4, 4, NOON + timedelta(minutes=minutes))])
    too_old = "chain-order", "ordered", "a result file dates from before its anchor"
    assert order(claim) == (("anchored", "preregistered", None) if counts else too_old)


def test_an_anchor_of_the_freeze_covers_no_amendment_and_no_later_arm():
    sketch = frozen()
    seq = pause(sketch)
    amend(sketch, title="Quiz")
    join(sketch, B="")
    notes = [
        claim_in(sketch, arm=arm, anchors=[anchor(seq, seq)]).order_note for arm in (None, "B")
    ]
    assert notes == [
        "its anchors came before the amendment that governs it",
        "its anchors came before it was announced",
    ]


def test_a_cohort_with_no_results_of_its_own_is_ordered_by_its_first_later_arm():
    sketch = frozen()
    before = pause(sketch)
    join(sketch, B="1")
    between = sketch.about("arm", arm="C").seq
    assert claim_in(sketch, arm="C", pins=[between]).assurance == "preregistered"
    answer(sketch, C="1")
    assurances = [claim_in(sketch, pins=[pin]).assurance for pin in (before, between)]
    assert assurances == ["preregistered", "ordered"]
    answer(sketch, A="1")
    assert claim_in(sketch, pins=[between]).assurance == "preregistered"


@pytest.mark.parametrize(
    ("kind", "is_trusted", "short_by", "is_witnessed"),
    [
        ("cosignature", True, 0, True),
        ("cosignature", True, 1, False),
        ("cosignature", False, 0, False),
        ("timestamp", True, 0, False),
    ],
)
def test_trusted_witnesses_must_cover_the_verdict_too(kind, is_trusted, short_by, is_witnessed):
    sketch = frozen()
    first = anchor(pause(sketch), FREEZE + 1, kind="cosignature")
    answer(sketch, A="1111")
    size = conclude(sketch).seq + 1
    second = anchor(size, size - short_by, kind=kind, is_trusted=is_trusted)
    assert claim_in(sketch, anchors=[first, second]).witnessed is is_witnessed


def test_the_latest_pin_says_what_is_pinned():
    answer(sketch := frozen(), A="111")  # at entries 4, 5 and 6
    claims = [claim_in(sketch, pins=[pin, 0]) for pin in range(2, 7)]
    assert [claim.freeze_pinned for claim in claims] == [False, True, True, True, True]
    assert [claim.outcomes_beyond_pin for claim in claims] == [3, 3, 2, 1, 0]


@pytest.mark.parametrize(
    ("size", "seconds", "is_trusted", "is_shown"),
    [(8, 300, True, True), (7, 300, True, False), (8, 299, True, False), (8, 300, False, False)],
)
def test_an_entry_is_shown_five_minutes_before_a_round(size, seconds, is_trusted, is_shown):
    given = anchor(9, size, due_at(1000) - timedelta(seconds=seconds), is_trusted=is_trusted)
    assert is_shown_before(7, 1000, [given]) is is_shown


@pytest.mark.parametrize(
    ("anchors", "seen"),
    [
        ([], NOON + 2 * HOUR),
        ([anchor(4, FREEZE)], NOON + 2 * HOUR),
        ([anchor(4, FREEZE + 1, is_trusted=False)], NOON + 2 * HOUR),
        ([anchor(4, FREEZE + 1), anchor(5, 5, NOON + HOUR)], NOON),
    ],
)
def test_a_signature_was_first_seen_by_the_first_anchor_that_covers_it(anchors, seen):
    reader = Reader(anchors=anchors, now=NOON + 2 * HOUR)
    assert signature_of(frozen().track(), reader).seen == seen


def test_an_anchor_of_the_freeze_has_not_seen_a_later_arm_s_signature():
    join(sketch := frozen(), B="")
    reader = Reader(anchors=[anchor(5, FREEZE + 1)], now=NOON + HOUR)
    assert signature_of(sketch.track(arm="B"), reader).seen == NOON + HOUR


def test_what_a_freeze_declares_seen_is_exposed():
    (sketch := Sketch(rules=3)).draft()
    sketch.freeze(uncalibrated="a test", seen=sketch.put(["q2"]))
    assert claim_in(sketch).exposure.items == ["q2"]


def test_declaring_items_seen_does_not_hide_that_results_came_first():
    (sketch := Sketch(rules=3)).draft()
    sketch.freeze(uncalibrated="a test", seen_all=True, retrospective=True)
    assert claim_in(sketch).exposure.status == "exposed"
    assert said("exposure-unknown", sketch) == [
        "exposure unknown: results existed before the freeze"
    ]
