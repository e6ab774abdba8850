"""How often the rules charge each price, for work that a few bytes can ask for again."""

from math import inf

import pytest

from idkmesh_ledger.core.history import examples, exposure, lineage
from idkmesh_ledger.core.model import charges
from idkmesh_ledger.core.model.draw import Draw
from idkmesh_ledger.ledger.format.encoding import encode
from support.packs import chunk_of
from support.sketch import Sketch, example

DEAR = 10**15  # beside it, all other prices round to nothing
RIGHT = {"candidate": {"answer": "yes"}, "score": 1.0}
CHUNK = chunk_of([["q1", "A", 1, 1, RIGHT], ["q2", "A", 1, 1, RIGHT]])
THREE = ["q1", "q2", "q3"]


@pytest.fixture
def sketch():
    return Sketch(rules=3)


@pytest.fixture
def times(sketch, monkeypatch):
    def charged(price, action):
        sketch.chain.allowance.patience = inf
        sketch.chain.allowance.renew()
        with monkeypatch.context() as patch:
            patch.setattr(charges, price, DEAR)
            action()
        return sketch.chain.allowance.spent // DEAR

    return charged


def pack(sketch):
    return sketch.about("pack", chunks=sketch.put([sketch.put(CHUNK)]), count=2)


def amend(sketch, **changes):
    terms = sketch.cohort().definition.terms | {"source": sketch.put(b"edited"), "reason": "x"}
    return sketch.about("amendment", **terms | changes)


def with_successor(sketch):
    sketch.frozen(repeats=4)
    sketch.outcome()
    sketch.draft("next", THREE)
    sketch.supersede("quiz", "next")
    return sketch.cohort("next")


def test_items_are_charged_when_they_are_new(sketch, times):
    assert [times("NEW_ITEM", lambda: sketch.draft(ids=THREE)) for _ in range(2)] == [3, 0]


def test_a_key_is_read_once(sketch):
    del sketch.objects[sketch.draft().body["key"]]
    sketch.add("cohort", **sketch.cohort().definition.body | {"id": "twin"})
    assert sketch.cohort("twin").definition.key == sketch.cohort().definition.key


def test_a_draw_is_charged_for_every_item(sketch, times):
    sketch.draft(ids=THREE, draw={"items": 1})
    sketch.freeze(uncalibrated="a test", round=7)
    assert times("ITEM", lambda: sketch.cohort().take_draw(Draw(9, bytes(32)))) == 3


def test_examples_are_charged_when_judged_and_when_looked_up(sketch, times):
    sketch.draft()
    assert times("LISTED_ROW", lambda: sketch.calibrate(examples=[example(), example("q2")])) == 2
    assert times("ITEM", lambda: examples.live_examples(sketch.cohort())) == 1 + 2


def test_a_key_that_governs_is_charged_for_each_example(sketch, times):
    sketch.draft()
    sketch.calibrate(examples=[example()])
    sketch.freeze()
    assert times("LISTED_ROW", lambda: amend(sketch, key=sketch.put("yes", "no"))) == 1


@pytest.mark.parametrize(("price", "expected"), [("SCORE", 4), ("LISTED_ROW", 1)])
def test_a_late_key_is_charged_for_the_changed_slots_and_answers(sketch, times, price, expected):
    sketch.frozen(repeats=4)
    sketch.outcome()
    key, answers = sketch.put("no", "yes"), sketch.put([{"candidate": {"answer": "yes"}}])
    assert times(price, lambda: amend(sketch, key=key, answers=answers)) == expected


@pytest.mark.parametrize(
    ("price", "expected"), [("PACKED_ROW", 2), ("CHUNK_BYTE", len(encode(CHUNK)))]
)
def test_a_pack_is_charged_for_its_rows_and_bytes(sketch, times, price, expected):
    sketch.frozen(packed=True)
    assert times(price, lambda: pack(sketch)) == expected


def test_a_kept_pack_that_is_taken_is_checked_and_judged_once(sketch, times):
    sketch.frozen(packed=True)
    pack(other := sketch.branch())
    assert times("KEPT_ENTRY", lambda: sketch.keep(other)) == 2


def test_lineage_is_charged_for_its_cohorts_and_their_items(sketch, times):
    new = with_successor(sketch)
    assert times("TRACK", lambda: lineage.family(new)) == 2
    assert times("ITEM", lambda: lineage.kept_semantics(new, sketch.cohort())) == 3 + 2


@pytest.mark.parametrize(("price", "expected"), [("SLOT", 3), ("ITEM", 3), ("TRY", 2 * 4)])
def test_exposure_is_charged_for_each_item_and_each_shared_slot(sketch, times, price, expected):
    new = with_successor(sketch)
    assert times(price, lambda: exposure.exposed(new, sketch.chain.size)) == expected
