"""Arms that join after the freeze."""

from bench import vector
from invalid import forge

from support.lab import ANSWERS, GATE, rows

CRITERION = {**GATE, "later_arms": {"pass_if": "mean(new.score - A.score) > 0"}}


def _joined(lab, wrong=()):
    lab.conclude(criterion=CRITERION)
    lab.ok("append", "arm", "quiz", "C", "--model", "third")
    lab.record(rows("C", wrong))
    return {"cohort": "quiz", "freeze": lab.claim()["freeze"]}


@vector(also="rules cautions later_arms")
def later_arms(lab):
    """After the verdict, one arm joins and fails, and another is announced and abandoned."""
    _joined(lab, ANSWERS)
    lab.ok("verdict", "quiz", "--arm", "C")
    lab.ok("append", "arm", "quiz", "D", "--file", lab.write("quiz/prompt.txt", "Answer."))
    return {"quiz": ("concluded", "chain-order", "PASS")}, {}


@vector("wrong-verdict")
def false_verdict_of_an_arm(lab):
    """A later arm that got nothing right is said to pass."""
    return forge(lab, "verdict", **_joined(lab, ANSWERS), arm="C", verdict="PASS", values={})


@vector("duplicate-arm")
def arm_announced_twice(lab):
    """A second start for an arm that has outcomes."""
    return forge(lab, "arm", **_joined(lab), arm="C")
