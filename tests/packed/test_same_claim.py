"""One random story, told to a packed cohort and a plain one, goes the same way in both."""

import json
import os
import random
import re
import shutil

import pytest

from idkmesh_ledger.store.errors import LedgerError
from support.forgery import Forger
from support.lab import ANSWERS, Lab

EFFORT = int(os.environ.get("FAULTS_EFFORT", 1))
SCRIPT = """import json, sys
for line in sys.stdin:
    answer = json.loads(line)["candidate"]["answer"]
    print(json.dumps({"score": answer == "yes", **MORE}), flush=True)
"""
KEYED = {"key": "key.json"}
SCRIPTED = {"command": "python score.py", "examples": "examples.csv"}
GATE = {"pass_if": "mean(B.score - A.score) > 0"}
DESIGNS = {
    "answer-key@1": {"plan": KEYED},
    "answer-key@2": {"plan": {**KEYED, "match": "text", "extract": {"after": "e"}}},
    "reported@1": {},
    "measured@1": {
        "values": {"answer": "text", "level": "number"},
        "criterion": {"pass_if": "mean(B.level - A.level) > 0"},
    },
    "command@1": {"plan": SCRIPTED},
    "command@2": {"plan": SCRIPTED, "values": {"size": "number"}},
}
# What must differ: where entries stand, and what they hash to.
POSITIONS = {"seq", "freeze_seq", "head", "size", "entries", "entry", "written", "kept", "packed"}
POSITIONS |= {"examples"}  # sealed ones are salted


def comparable(value):
    if isinstance(value, dict):
        return {k: comparable(v) for k, v in value.items() if k not in POSITIONS}
    if isinstance(value, list):
        return list(map(comparable, value))
    placed = r"b3:\w+|entry \d+|\d{4}-\d\d-\d\d\S+|/(packed|plain)\b|\w+\.sqlite"
    return re.sub(placed, "", value) if isinstance(value, str) else value


class Story:
    def __init__(self, folder, evaluator, seed, packed):
        self.lab, self.dice, self.told = (
            Lab(folder / "lab"),
            random.Random(f"{evaluator} {seed}"),
            [],
        )
        self.evaluator, self.packed, self.arms = evaluator, packed, ["A", "B"]
        self.repeats, self.is_sealed = self.dice.choice([1, 2]), seed % 2 and evaluator[0] in "ac"
        self.retries, self.truth = self.dice.choice([0, 1, 2]), {}

    def do(self, *words, lab=None):
        done = (lab or self.lab).cli("--json", *words)
        self.told.append((words[0], done.code))
        return done.json

    def write_cohort(self, **changes):
        design = DESIGNS[self.evaluator]
        more = {"note": "as asked", "values": {"size": 3}} if "values" in design else {}
        self.lab.write("quiz/score.py", SCRIPT.replace("MORE", repr(more)))
        self.lab.write("quiz/examples.csv", "item,expect,answer\nq1,accept,yes\nq1,reject,no\n")
        settings = {"criterion": GATE, **design, "metrics": ["cost"], **changes}
        settings["plan"] = {"evaluator": self.evaluator, **design.get("plan", {})}
        if self.is_sealed:
            settings["sealed"] = ["key.json" if self.evaluator[0] == "a" else "score.py"]
        return self.lab.cohort_file(
            packed=self.packed, repeats=self.repeats, retries=self.retries, **settings
        )

    def row(self, item, arm, repeat):
        dice, slot = self.dice, {"item": item, "arm": arm, "repeat": repeat}
        if dice.random() < 0.15:
            return {**slot, "error": dice.choice(["timeout", "refused"]), "cost": 1}
        fresh = {"answer": dice.choice(["yes", "no"]), "score": dice.choice([0, 0.5, 1])}
        said = self.truth.setdefault((item, arm, repeat), fresh)
        return {
            **slot,
            **(fresh if dice.random() < 0.04 else said),
            "cost": 2,
            "level": len(said["answer"]),
            "why": "so",
        }

    def record(self, lab):
        dice = self.dice
        slots = [(i, a, r + 1) for i in ANSWERS for a in self.arms for r in range(self.repeats)]
        rows = [self.row(*slot) for slot in dice.choices(slots, k=dice.choice([2, 5, 9]))]
        file = lab.write("rows.jsonl", rows)
        options = dice.choice([[], [], ["--detach"], ["--only-missing"], ["--only-missing"]])
        if dice.random() < 0.25 and len(self.arms) == 2:
            try:
                with lab.open() as ledger, ledger.run("quiz") as run:
                    run.record(rows)
            except LedgerError as error:
                self.told.append(comparable(str(error)))
        else:
            receipt = self.do("append", "outcome", "quiz", file, "--as-is", *options, lab=lab)
            # Each later arm has its own pack, so of several faults another may be found first.
            self.told.append(comparable(receipt) if receipt["ok"] or len(self.arms) == 2 else None)

    def fork(self):
        other = Lab(self.lab.folder.with_name("other"), init=False)
        shutil.copytree(self.lab.folder, other.folder, dirs_exist_ok=True)
        for lab in (self.lab, other, self.lab, other):
            self.record(lab)
        if self.dice.random() < 0.3:
            self.do("verdict", "quiz", "--incomplete", "too soon")
        self.do("append", "disclosure", "quiz", "--text", "here")
        self.do("append", "disclosure", "quiz", "--text", "there", lab=other)
        conflicts = self.do("rejoin", other.place)["conflicts"]
        self.told.append({each["code"] for each in conflicts})

    def tell(self):
        self.lab.ok("freeze", self.write_cohort())
        self.record(self.lab)
        self.record(self.lab)
        if self.dice.random() < 0.5:
            self.do("append", "arm", "quiz", "C")
            self.arms.append("C")
        self.fork()
        self.record(self.lab)
        if self.is_sealed:
            self.do("append", "reveal", "quiz")
        elif self.evaluator[0] == "a":
            self.write_cohort(answers={**ANSWERS, "q2": "yes"})
            self.do("append", "amendment", "quiz", "--reason", "a wrong key")
        self.do("verdict", "quiz", "--incomplete", "enough")
        self.record(self.lab)
        reproduced = self.lab.cli("--json", "reproduce", "--allow-exec").json
        assert reproduced["integrity"]
        listed = self.lab.ok("log", "--kind", "outcome", "-n", 0)["entries"]
        return {
            "told": self.told,
            "claims": comparable(reproduced["cohorts"]),
            "reproduced": (reproduced["ok"], reproduced["reproduced"]),
            "status": comparable(self.lab.ok("status")["cohorts"]),
            "log": sorted(json.dumps(comparable(e["body"]), sort_keys=True) for e in listed),
        }


@pytest.mark.parametrize(
    ("evaluator", "seed"),
    [(name, seed) for name in DESIGNS for seed in range(2 * EFFORT)],
)
def test_both_forms_give_the_same_claim(tmp_path, evaluator, seed):
    plain = Story(tmp_path / "plain", evaluator, seed, packed=False)
    packed = Story(tmp_path / "packed", evaluator, seed, packed=True)
    told = plain.tell()
    for name, part in packed.tell().items():
        assert part == told[name], name
    kinds = [{each.kind for each in Forger(story.lab.place).entries()} for story in (plain, packed)]
    assert "pack" not in kinds[0] and "outcome" not in kinds[1]
