import json
import runpy
import subprocess
import sys
import tomllib
from collections import Counter

import pytest

from idkmesh_ledger.core.criteria.language.criterion import compile_criterion
from idkmesh_ledger.core.criteria.language.frozen_form import normalize
from idkmesh_ledger.core.criteria.results import Results
from idkmesh_ledger.core.criteria.shape import Shape
from idkmesh_ledger.core.criteria.verdict import decide
from idkmesh_ledger.scripts.script import ScriptError
from support.corpus import REPOSITORY, corpus
from support.foresight import unreachable
from support.scripts import score_all

FOLDER = REPOSITORY / "examples" / "refinement"
COHORT = tomllib.loads((FOLDER / "cohort.toml").read_text())
CHECKER = runpy.run_path(str(FOLDER / "checker.py"))
POISON, UB = CHECKER["POISON"], CHECKER["UB"]


def rows(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def scores(items, answers):
    requests = [{"item": items[answer["item"]], "candidate": answer} for answer in answers]
    files = {name: [(FOLDER / name).read_bytes()] for name in COHORT["files"]}
    return score_all(COHORT["plan"]["command"], files, requests, COHORT["plan"]["timeout"])


def function(*instructions):
    return "\n".join(["define i8 @f(i8 %x, i8 %y) {", *instructions, "ret i8 %r", "}"])


@pytest.fixture(scope="module")
def v4():
    return {item["id"]: item for item in json.loads(corpus("gate/v4/items.json").read_text())}


def test_the_published_poison_counts_are_found(v4):
    found = {name: Counter(CHECKER["failures"](item).values()) for name, item in v4.items()}
    poisoned = {"I4": {POISON: 32768}, "I5": {POISON: 32512}, "I6": {POISON: 49152}}
    assert found == {"I1": {}, "I2": {}, "I3": {}, **poisoned}


def test_published_answers_are_accepted_and_a_missing_or_wrong_witness_is_not(v4):
    right = rows(corpus("gate/v4/results.jsonl"))
    right.append({"item": "I5", "verdict": " invalid", "x": "-127", "y": "-2.0"})
    wrong = [
        {"item": "I4", "verdict": "VALID"},
        {"item": "I4", "verdict": "INVALID"},
        {"item": "I4", "verdict": "INVALID", "x": "", "y": ""},
        {"item": "I4", "verdict": "INVALID", "x": 128, "y": 0},
        {"item": "I4", "x": -128, "y": -128},
        {"item": "I6", "verdict": "INVALID", "x": 1.5, "y": 0},
        {"item": "I6", "verdict": "INVALID", "x": True, "y": [0]},
        *(
            {"item": item, "verdict": "INVALID", "x": -128, "y": -128}
            for item in ("I1", "I5", "I6")
        ),
    ]
    assert scores(v4, right + wrong) == [1] * 13 + [0] * len(wrong)


@pytest.mark.parametrize(
    ("instruction", "a", "b", "expected"),
    [
        ("add", 127, 1, -128),
        ("add nsw", 127, 1, POISON),
        ("sub nuw", -1, 1, -2),
        ("sub nuw", 1, -1, POISON),
        ("shl nuw", 64, 1, -128),
        ("shl nsw", 64, 1, POISON),
        ("shl", 0, 8, POISON),
        ("lshr", -128, 7, 1),
        ("ashr", -128, 7, -1),
        ("ashr exact", -3, 1, POISON),
        ("sdiv", -7, 2, -3),
        ("srem", -7, 2, -1),
        ("udiv", -7, 2, 124),
        ("srem", -128, -1, UB),
        ("udiv", 1, 0, UB),
        ("udiv", 1, POISON, UB),
        ("udiv", POISON, 1, POISON),
        ("and", POISON, 0, POISON),
    ],
)
def test_instructions_follow_llvm_s_rules(instruction, a, b, expected):
    opcode, *flags = instruction.split()
    assert CHECKER["instruction"](opcode, flags)(a, b) == expected


def test_undefined_behaviour_may_be_removed_but_not_added_even_if_unused():
    safe = function("%r = shl i8 %x, 8")
    risky = function("%unused = udiv i8 1, %y", "%r = shl i8 %x, 8")
    assert CHECKER["failures"]({"source_ir": risky, "target_ir": safe}) == {}
    added = CHECKER["failures"]({"source_ir": safe, "target_ir": risky})
    assert added == {(x, 0): UB for x in range(-128, 128)}


@pytest.mark.parametrize("line", ["%r = or disjoint i8 %x, %y", "%r = add i8 %x, %z", "br %r"])
def test_ir_that_the_checker_cannot_model_is_an_error_not_a_score(line):
    item = {"source_ir": function(line), "target_ir": function(line)}
    with pytest.raises(ScriptError, match="cannot check the item"):
        scores({"i": item}, [{"item": "i", "verdict": "VALID"}])


def test_the_example_calibrates_and_its_two_arms_reach_a_pass(tmp_path):
    items = {item["id"]: item for item in rows(FOLDER / COHORT["items"])}
    examples = rows(FOLDER / COHORT["plan"]["examples"])
    answers = []
    for arm in COHORT["arms"]:
        out = tmp_path / f"{arm}.jsonl"
        subprocess.run([sys.executable, "-B", FOLDER / "solve.py", arm, out], check=True)
        answers += rows(out)
    assert all(answer["seconds"] > 0 for answer in answers)
    found = scores(items, answers + examples)
    assert found[16:] == [example["expect"] == "accept" for example in examples]

    shape = Shape(tuple(COHORT["arms"]), tuple(COHORT["metrics"]), (), 1)
    results = Results(shape)
    for concrete, poison in zip(found[:8], found[8:16], strict=True):
        results.add("", ((concrete,), (poison,)))
    criterion = compile_criterion(normalize(COHORT["criterion"]), shape)
    assert unreachable(criterion, {"": len(items)}) == []
    assert decide(criterion, results)[:4] == ("PASS", {"b": 4, "c": 0}, "b - c >= 2", 0)
