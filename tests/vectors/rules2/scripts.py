"""command@2: its plan, its notes, and its place in a line of succession."""

import shutil

from bench import vector
from invalid import forge, forge_freeze, outcome
from valid import BOTH_ARMS, JUDGE, command_cohort

from support.packs import forge_pack

NOTING = JUDGE.replace('"maybe")}', '"maybe"), "note": f"It says {answer}."}')


def cohort(lab, script=NOTING, id="quiz", settings=None, **terms):
    examples = [{"item": "q1", "answer": "yes", "expect": "accept"}]
    examples += [{"item": "q1", "answer": "maybe", "expect": "reject"}]
    lab.write(f"{id}/judge.py", script)
    lab.write(f"{id}/examples.jsonl", examples)
    plan = {"evaluator": "command@2", "command": ["python3", "judge.py"], **terms}
    return lab.cohort_file(id, plan={**plan, "examples": "examples.jsonl"}, **(settings or {}))


@vector()
def command_2(lab):
    """A script with every new setting, and a note on each outcome."""
    lab.ok("freeze", cohort(lab, env=["PATH"], network=True, agreement=0.9, batch=8))
    lab.record(BOTH_ARMS)
    lab.ok("verdict", "quiz")
    return {"quiz": ("concluded", "chain-order", "PASS")}


@vector()
def command_2_sealed(lab):
    """A sealed script, whose scores and notes come with the reveal."""
    lab.ok("freeze", cohort(lab, settings={"sealed": ["judge.py"]}))
    lab.record(BOTH_ARMS)
    lab.ok("append", "reveal", "quiz")
    lab.ok("verdict", "quiz")
    return {"quiz": ("concluded", "chain-order", "PASS")}


@vector("malformed")
def note_by_command_1(lab):
    """A note on an outcome of command@1."""
    lab.ok("freeze", command_cohort(lab))
    return forge(lab, "outcome", **outcome(lab, note="It says yes."))


@vector("malformed")
def note_on_an_error(lab):
    """A note where the script gave no score."""
    lab.ok("freeze", cohort(lab))
    body = outcome(lab, note="It says nothing.", error="timed out")
    return forge(lab, "outcome", **{name: body[name] for name in body.keys() - {"score"}})


@vector("malformed")
def network_in_command_1(lab):
    """A plan of command@1 with a setting of command@2."""
    plan = {"evaluator": "command@1", "command": ["true"], "timeout": 60}
    return forge(lab, "plan", cohort="quiz", **plan, network=True)


@vector("stale-semantics")
def command_2_with_the_burned_script(lab):
    """A successor that changes only command@1 to command@2."""
    lab.ok("freeze", command_cohort(lab))
    lab.ok("append", "burn", "quiz", "--cause", "evaluator-defect", "--reason", "It is lax.")
    return forge_freeze(lab, cohort(lab, JUDGE, "next", {"supersedes": ["quiz"]}))()


VALUING = JUDGE.replace('"maybe")}', '"maybe"), "values": {"length": len(answer)}}')
MEASURES = {
    "values": {"length": "number"},
    "criterion": {"let": {"d": "mean(A.length - B.length)"}, "pass_if": "d > 1"},
}


def sealed_values(lab):
    lab.ok("freeze", cohort(lab, VALUING, settings={**MEASURES, "sealed": ["judge.py"]}))


@vector()
def command_2_values(lab):
    """A script's values decide the verdict: in the outcomes, and under a seal in the reveal."""
    sealed_values(lab)
    lab.ok("freeze", cohort(lab, VALUING + "\n# Open.\n", "open", {**MEASURES, "topic": "open"}))
    for id in ("quiz", "open"):
        lab.record(BOTH_ARMS, id)
    lab.ok("append", "reveal", "quiz")
    for id in ("quiz", "open"):
        lab.ok("verdict", id)
    return dict.fromkeys(("quiz", "open"), ("concluded", "chain-order", "PASS"))


@vector("malformed")
def values_of_a_sealed_script(lab):
    """An outcome with values, while the script that gives them is sealed."""
    sealed_values(lab)
    body = outcome(lab, values={"length": 3})
    return forge(lab, "outcome", **{name: body[name] for name in body.keys() - {"score"}})


@vector("malformed")
def reveal_without_the_values(lab):
    """A reveal that has the script's scores, and leaves out its values."""
    sealed_values(lab)
    lab.record(BOTH_ARMS)
    branch = lab.branch()
    branch.ok("append", "reveal", "quiz")
    shutil.copytree(branch.place / "objects", lab.place / "objects", dirs_exist_ok=True)
    body = branch.forger.last("reveal").body
    return forge(lab, "reveal", **{name: body[name] for name in body.keys() - {"values"}})


def _packed_script(lab):
    script = VALUING.replace('"values"', '"note": f"It says {answer}.", "values"')
    settings = {**MEASURES, "packed": True, "metrics": ["tokens"]}
    lab.ok("freeze", cohort(lab, script, settings=settings))


@vector()
def command_2_packed(lab):
    """A pack's rows have a script's notes and values, and a metric."""
    _packed_script(lab)
    lab.record([{**row, "tokens": 7} for row in BOTH_ARMS])
    lab.ok("verdict", "quiz")
    return {"quiz": ("concluded", "chain-order", "PASS")}


@vector("malformed")
def packed_row_without_its_metric(lab):
    """A signed row has its score, note and value, and lacks the frozen metric."""
    _packed_script(lab)
    said = {"candidate": {"answer": "yes"}, "score": 1.0, "note": "Yes.", "values": {"length": 3}}
    return forge_pack(lab, [["q1", "A", 1, 1, said]])
