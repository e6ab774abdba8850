"""A contest's terms, its boxes and its reveal."""

import pytest
from nacl.bindings import crypto_box_seal

from idkmesh_ledger.core.model.boxes import box_secret
from idkmesh_ledger.core.rules.submission import signed_message
from idkmesh_ledger.ledger.format.boxes import box_key_of
from idkmesh_ledger.ledger.format.encoding import encode
from idkmesh_ledger.ledger.format.segments import frame
from support.sketch import REPORTED, SALT, Sketch, refused

BOX_KEY = box_key_of(box_secret(SALT))
WHOLE = {"final": "last"}
SPLIT = {"final": "last", "split": "usage"}
ROWS = [{"item": item, "repeat": 1, "candidate": {"answer": "yes"}} for item in ("q1", "q2")]
NO_FIGURES = {"high": None, "low": None, "score": None}


@pytest.fixture
def sketch():
    return Sketch(rules=3)


def start(sketch, contest=WHOLE, **changes):
    sketch.draft(hide=["key.csv"], contest=contest, **changes)
    sketch.freeze(uncalibrated="a test", box_key=BOX_KEY.hex())


def enter(sketch, arm, **content):
    """By default with a box of right answers. Each name has a key of its own."""
    name = arm.partition("/")[0]
    header = {"freeze": sketch.cohort().freeze.id, "key": sketch.key(name)}
    box = crypto_box_seal(frame(map(encode, [{"counter": 1, **header}, *ROWS])), BOX_KEY)
    body = {"cohort": "quiz", "arm": arm, **header, **(content or {"box": sketch.put(box)})}
    signature = sketch.signers[name].sign(signed_message(sketch.chain.id, body))
    sketch.add("submission", signature=signature.hex(), **body)


def test_a_contest_seals_its_key_whatever_else_it_seals(sketch):
    with refused("malformed", "must list its key"):
        sketch.draft(contest=WHOLE, hide=["notes.txt"], texts={"notes.txt": "x"})


def test_a_contest_with_no_key_has_no_split(sketch):
    inputs = {"id_field": "id", "items": [{"path": "items.csv", "group": ""}]}
    keyless = {"plan": REPORTED, "inputs": inputs, "hide": ["notes.txt"]}
    with refused("malformed", "has no `key`"):
        sketch.draft(contest=SPLIT, texts={"notes.txt": "x"}, **keyless)
    sketch.draft(contest=WHOLE, texts={"notes.txt": "x"}, **keyless)
    assert sketch.cohort().is_contest


@pytest.mark.parametrize(
    ("contest", "parts"),
    [(SPLIT, None), (SPLIT, ["private"]), (SPLIT, ["private"] * 3), (WHOLE, ["private"] * 2)],
)
def test_the_reveal_gives_each_item_a_part_just_if_there_is_a_split(sketch, contest, parts):
    start(sketch, contest, opening={"split": parts})
    with refused("bad-reveal", "each item a part"):
        sketch.reveal()


def test_an_arm_of_a_contest_has_a_counter(sketch):
    start(sketch)
    with refused("malformed", "NAME/1"):
        enter(sketch, "ann")


def test_a_contest_takes_no_open_answers(sketch):
    start(sketch)
    with refused("malformed", "has a `box`"):
        enter(sketch, "ann/1", answers=sketch.put(ROWS))


def test_no_other_cohort_takes_a_box_or_standings_with_one(sketch):
    sketch.frozen(hide=["key.csv"])
    with refused("malformed", "has a `box`"):
        enter(sketch, "ann/1")
    with refused("malformed", "have `scores`"):
        sketch.about("standings", arms=[{"arm": "A", **NO_FIGURES}], scores=sketch.put(b"a box"))


def test_even_an_empty_standing_for_a_bad_box_stops_the_reveal(sketch):
    start(sketch)
    enter(sketch, "eve/1", box=sketch.put(b"noise"))
    sketch.about("standings", arms=[{"arm": "eve/1", **NO_FIGURES}])
    with refused("wrong-score", "its box is bad"):
        sketch.reveal()


def test_a_false_standing_is_told_the_true_figures(sketch):
    start(sketch)
    enter(sketch, "ann/1")
    sketch.about("standings", arms=[{"arm": "ann/1", **NO_FIGURES}])
    with refused("wrong-score", "what was sealed gives [1"):
        sketch.reveal()


def test_a_branchs_reveal_contests_just_the_boxes_that_came_since_the_split(sketch):
    """Even if that reveal is refused, and the boxes stay shut."""
    start(sketch)
    enter(sketch, "ann/1")
    other = sketch.branch()
    body = other.branch().reveal().body | {"salt": "11" * 32}
    enter(sketch, "eve/1")
    found = sketch.keep([other.entries[-1], other.sign("reveal", **body)])
    assert found == [("reveal", "bad-reveal")]
    assert [sketch.track(arm=arm).conflicts for arm in ("ann/1", "eve/1")] == [0, 1]


def test_an_observer_hears_the_rows_of_good_boxes_alone(sketch):
    start(sketch)
    enter(sketch, "ann/1")
    enter(sketch, "eve/1", box=sketch.put(b"noise"))
    announced = sketch.sign("arm", cohort="quiz", freeze=sketch.cohort().freeze.id, arm="bob/1")
    assert sketch.keep([sketch.entries[-1], announced]) == [("arm", "closed")]
    heard = []
    sketch.chain.observer = heard.append
    sketch.reveal()
    rows = [(entry.body["arm"], entry.body["item"]) for entry in heard if entry.kind == "outcome"]
    assert rows == [("ann/1", "q1"), ("ann/1", "q2")]
