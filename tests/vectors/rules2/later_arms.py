"""Arms that join after the freeze."""

from bench import vector
from invalid import forge

from support.lab import ANSWERS, GATE, rows
from support.packs import forge_pack, right_rows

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


def _packed_in_a_run(lab):
    lab.conclude(criterion=CRITERION, packed=True)
    lab.ok("append", "arm", "quiz", "C")
    with lab.open() as ledger, ledger.run("quiz", arm="C", command=["solve"]) as run:
        run.record(rows("C")[:2])


@vector(also="rules later_arms")
def later_arm_packed_in_a_run(lab):
    """The start, a pack and the end of a run name a later arm, and so does a disclosure."""
    _packed_in_a_run(lab)
    lab.record(rows("C")[2:])
    forge(lab, "disclosure", cohort="quiz", arm="C", text="Half of it ran apart.")
    lab.ok("verdict", "quiz", "--arm", "C")
    return {"quiz": ("concluded", "chain-order", "PASS")}


@vector("unknown-slot")
def pack_with_a_row_of_another_arm(lab):
    """A pack names a later arm, and its row is for a frozen one."""
    _packed_in_a_run(lab)
    return forge_pack(lab, right_rows("A")[3:], arm="C")


@vector("malformed")
def run_of_an_arm_ended_for_the_cohort(lab):
    """The end of a later arm's run does not name the arm."""
    about = _joined(lab)
    run = lab.forger.append("run", {**about, "arm": "C", "command": []}).id
    return forge(lab, "run", **about, ends=run, status="succeeded")


@vector("malformed")
def item_disclosed_for_one_arm(lab):
    """A disclosure names both an item and a later arm."""
    _joined(lab)
    return forge(lab, "disclosure", cohort="quiz", arm="C", item="q1", text="It is ambiguous.")
