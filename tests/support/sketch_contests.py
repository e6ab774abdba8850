"""Submissions to a sketch: open ones, and boxes in a contest."""

from nacl.bindings import crypto_box_seal

from idkmesh_ledger.core.model.boxes import box_secret
from idkmesh_ledger.core.rules.submission import signed_message
from idkmesh_ledger.ledger.format.boxes import box_key_of
from idkmesh_ledger.ledger.format.encoding import encode
from idkmesh_ledger.ledger.format.segments import frame
from support.sketch import SALT, Sketch

BOX_KEY = box_key_of(box_secret(SALT))


def contest(terms=(), **settings):
    """A frozen contest on q1 and q2. With a `split`, q1 is public and q2 private."""
    sketch, terms = Sketch(rules=3), {"final": "last", **dict(terms)}
    opening = {"split": ["public", "private"]} if "split" in terms else {}
    sketch.draft(**{"hide": ["key.csv"], "arms": [], **settings}, contest=terms, opening=opening)
    sketch.freeze(uncalibrated="a test", box_key=BOX_KEY.hex())
    return sketch


def _rows(marks):
    """A mark for each item: 1 is right, and 0 wrong."""
    return [
        {"item": f"q{number}", "repeat": 1, "candidate": {"answer": "yes" if mark == "1" else "no"}}
        for number, mark in enumerate(marks, 1)
    ]


def _add_signed(sketch, name, **body):
    body |= {"cohort": "quiz", "freeze": sketch.cohort().freeze.id, "key": sketch.key(name)}
    signature = sketch.signers[name].sign(signed_message(sketch.chain.id, body))
    return sketch.add("submission", signature=signature.hex(), **body)


def submit(sketch, arm="B", marks="11"):
    return _add_signed(sketch, arm, arm=arm, answers=sketch.put(_rows(marks)))


def enter(sketch, arm, marks="11"):
    """Each name has a key of its own. With no marks, the box lacks its rows and is bad."""
    name, counter = arm.split("/")
    header = {"counter": int(counter), "freeze": sketch.cohort().freeze.id, "key": sketch.key(name)}
    box = crypto_box_seal(frame(map(encode, [header, *_rows(marks)])), BOX_KEY)
    return _add_signed(sketch, name, arm=arm, box=sketch.put(box))
