"""Fields and choices that rules 1 has too, and that no vector of index.json uses."""

import shutil

from bench import vector
from invalid import about_quiz, forge
from valid import BOTH_ARMS, EXAMPLE, JUDGE

from support import mesh
from support.lab import GATE

CAUSES = ("contamination", "no-headroom", "no-positive-class", "other")


@vector(rules=1)
def named_genesis(lab):
    """The first key has a name."""
    lab.forger.rewrite(lambda entry: {**entry.body, "name": "author"})
    return {}


@vector(rules=1)
def burned_for_each_other_cause(lab):
    """One cohort is burned for each cause but an evaluator's defect."""
    lab.freeze(plan={"evaluator": "reported@1", "scorer": "match"})
    for cause in CAUSES:
        lab.ok("append", "burn", "quiz", "--cause", cause, "--reason", "It cannot be used.")
    return {"quiz": ("burned", "chain-order", None)}


@vector(rules=1)
def all_items_seen(lab):
    """Two cohorts reuse the items of a first. One says so in its definition, one in its freeze."""
    lab.conclude()
    lab.freeze("second", seen="all")
    lab.ok("append", "cohort", lab.cohort_file("third"))
    lab.ok("freeze", "third", "--seen", "all")
    return {"quiz": ("concluded", "chain-order", "PASS")} | dict.fromkeys(
        ("second", "third"), ("frozen", "chain-order", None)
    )


@vector(rules=1)
def item_voided(lab):
    """The criterion allows voids, and one takes away a win. Each outcome has a metric."""
    lab.freeze(criterion={**GATE, "voids": True}, metrics=["tokens"])
    lab.record([{**row, "tokens": 7} for row in BOTH_ARMS])
    lab.ok("append", "disclosure", "quiz", "--item", "q1", "--void", "--text", "It is ambiguous.")
    lab.ok("verdict", "quiz")
    return {"quiz": ("concluded", "chain-order", "FAIL")}


@vector("already-frozen", rules=1)
def void_not_allowed(lab):
    """A void, under a criterion that allows none."""
    lab.freeze()
    return forge(lab, "disclosure", cohort="quiz", item="q1", void=True, text="It is ambiguous.")


@vector(rules=1)
def runs_that_went_wrong(lab):
    """One run fails and leaves a file, and another is interrupted."""
    lab.freeze()
    about, put = about_quiz(lab), lab.forger.put
    failed = {"exit_code": 1, "detail": "It crashed.", "files": put({"out.csv": put(b"item\n")})}
    for status, more in (("failed", failed), ("interrupted", {})):
        run = lab.forger.append("run", {**about, "command": ["solve"]}).id
        forge(lab, "run", **about, ends=run, status=status, **more)
    return {"quiz": ("frozen", "chain-order", None)}


@vector(rules=1)
def example_retracted(lab):
    """A script misjudges two examples of four. Less one that is retracted, it agrees enough."""
    said = {"yes": "accept", "maybe": "reject", "no": "reject", "perhaps": "reject"}
    lab.write("quiz/judge.py", JUDGE)
    plan = {"evaluator": "command@1", "command": ["python3", "judge.py"], "min_agreement": 0.6}
    lab.ok("append", "cohort", lab.cohort_file(plan=plan))
    examples = [{"item": "q1", "answer": answer, "expect": said[answer]} for answer in said]
    lab.ok("calibrate", "quiz", lab.write("examples.jsonl", examples))
    retracted = {**examples[-1], "retract": "It is ambiguous."}
    lab.ok("calibrate", "quiz", lab.write("examples.jsonl", [retracted]))
    lab.ok("freeze", "quiz")
    return {"quiz": ("frozen", "chain-order", None)}


@vector(rules=1)
def idkmesh_attempt(lab):
    """An attempt comes with its ResultManifest, logs and VerificationResult."""
    shutil.copytree(EXAMPLE, lab.folder, dirs_exist_ok=True)
    lab.ok("freeze", "v4/cohort.json", "--root", ".", "--uncalibrated", "No examples yet.")
    task = mesh.read_json(EXAMPLE / "v4" / "cohort.json")["tasks"][0]
    unit = mesh.read_json(EXAMPLE / task["work_unit"]["path"])
    patch = (EXAMPLE / "patches" / "1-fix.patch").read_bytes()
    times = dict.fromkeys(("started_at", "finished_at"), "2026-01-01T00:02:30Z")
    arm = task["declared_structural_signatures"][0]
    manifest = mesh.write_manifest(lab.folder / "attempt", unit, patch, arm, **times)
    result = mesh.write_result(manifest, mesh.read_json(EXAMPLE / task["evaluator"]["plan_path"]))
    lab.write("attempt/result-manifest.json", manifest.read_bytes())  # dates it by the lab's clock
    lab.ok("append", "outcome", "tally/v4", manifest, result)
    return {"tally/v4": ("frozen", "chain-order", None)}
