"""Amendments before and after the first outcome."""

from bench import vector
from invalid import forge

from support.lab import ANSWERS, GATE, rows

STRICT = {**GATE, "pass_if": "b - c >= 3"}
WON = rows("A", ("q1", "q2")) + rows("B")


def amend(lab, **settings):
    lab.cohort_file(**settings)
    lab.ok("append", "amendment", "quiz", "--reason", "a slip")


@vector()
def amended_in_time(lab):
    """The criterion is eased before any outcome, and governs."""
    lab.freeze(criterion=STRICT)
    amend(lab)
    lab.record(WON)
    lab.ok("verdict", "quiz")
    return {"quiz": ("concluded", "chain-order", "PASS")}


@vector()
def amended_too_late(lab):
    """Two answers of the key are corrected after the outcomes, and the frozen verdict stands."""
    lab.freeze(answers={**ANSWERS, "q1": "maybe", "q2": "maybe"})
    lab.record(WON)
    amend(lab)
    lab.ok("verdict", "quiz")
    return {"quiz": ("concluded", "chain-order", "FAIL")}


@vector("wrong-verdict")
def verdict_of_a_late_amendment(lab):
    """The verdict is the one that a criterion amended after the outcomes would give."""
    freeze = lab.freeze(criterion=STRICT)["freeze"]
    lab.record(WON)
    amend(lab)
    values = {"b": 2.0, "c": 0.0}
    return forge(lab, "verdict", cohort="quiz", freeze=freeze, verdict="PASS", values=values)
