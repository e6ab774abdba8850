"""Shorthand for tests of what is claimed of a sketch."""

from idkmesh_ledger.core.claims.claim import as_own_claim, claims_of
from idkmesh_ledger.core.claims.reader import Reader
from idkmesh_ledger.core.criteria.language.frozen_form import normalize
from idkmesh_ledger.core.verdicts.deciding import decision_of
from idkmesh_ledger.ledger.anchors.evidence import Attested
from idkmesh_ledger.ledger.format.times import moment
from idkmesh_ledger.ledger.verify.anchor_entries import Anchor
from support.sketch import Sketch

FOUR = ("q1", "q2", "q3", "q4")
TWO_ARMS = [{"name": "A"}, {"name": "B"}]
NOON = moment(2 * 10**15)  # later than any entry of a sketch
_SAID = {
    "1": {},
    "0": {"candidate": {"answer": "no"}, "score": 0.0},
    "b": {"candidate": {"answer": ""}, "score": 0.0},
    "e": {"error": "timeout"},
}


def frozen(**settings):
    """A ledger of rules 3, in which `quiz` has four items."""
    sketch = Sketch(rules=3)
    sketch.frozen(**{"ids": FOUR, **settings})
    return sketch


def answer(sketch, id="quiz", **marks_by_arm):
    """A mark for each item: 1 is right, 0 wrong, b blank, e an error, and - has no outcome."""
    for arm, marks in marks_by_arm.items():
        for number, mark in enumerate(marks, 1):
            if mark != "-":
                sketch.outcome(id, f"q{number}", arm=arm, **_SAID[mark])


def join(sketch, id="quiz", **marks_by_arm):
    """Announce each later arm, and record it."""
    for arm, marks in marks_by_arm.items():
        sketch.about("arm", id, arm=arm)
        answer(sketch, id, **{arm: marks})


def amend(sketch, **changes):
    """None takes a term out."""
    if "criterion" in changes:
        changes["criterion"] = normalize(changes["criterion"])
    terms = sketch.cohort().definition.terms | {"source": sketch.put(b"edited"), "reason": "a slip"}
    return sketch.about("amendment", **terms | changes)


def disclose(sketch, item, void=None):
    return sketch.add("disclosure", cohort="quiz", text="unclear", item=item, void=void)


def conclude(sketch, id="quiz", arm=None):
    decision = decision_of(sketch.track(id, arm))
    stated = {"verdict": decision.verdict, "values": decision.values}
    return sketch.about("verdict", id, arm=arm, hypotheses=decision.hypotheses or None, **stated)


def anchor(seq, size, time=NOON, *, is_trusted=True, kind="timestamp"):
    """As a verifier hands one over: entered at `seq`, it covers the first `size` entries."""
    attested = Attested(by=("ann",), time=time) if is_trusted else Attested(by=(), time=None)
    return Anchor(seq, size, 0, kind, attested)


def claim_in(sketch, id="quiz", arm=None, **reader):
    """The cohort's claim, or a later arm's with what it inherits."""
    (claim,) = claims_of([sketch.cohort(id)], Reader(**reader), arm)
    return as_own_claim(claim, claim.later_arms[0]) if arm else claim


def said(code, sketch, **whose):
    """The sentences of one caution. Those that are not grave begin with "note: "."""
    return [
        each["detail"] if each["grave"] else f"note: {each['detail']}"
        for each in claim_in(sketch, **whose).cautions
        if each["code"] == code
    ]
