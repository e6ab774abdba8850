"""Each cohort of examples/graders, with its answers made after its freeze."""

import json
import re
import shutil
import subprocess
from importlib.util import find_spec

import pytest

from idkmesh_ledger.scripts.sandbox import has_namespaces
from support.corpus import REPOSITORY, corpus
from support.lab import PROGRAM
from support.loopback import serve_posts
from support.scripts import needs_sandbox
from support.wheels import real_wheels

FOLDER = REPOSITORY / "examples" / "graders"
KEY = "made-up-key-4711"


def copy(lab, name, *, wheels=False):
    shutil.copytree(FOLDER / name, lab.folder, dirs_exist_ok=True)
    if wheels:
        shutil.copytree(real_wheels(name), lab.folder / "wheels")


def edit(lab, name, line, replacement):
    text, count = re.subn(rf"(?m)^{line}", replacement, (lab.folder / name).read_text())
    assert count == 1
    lab.write(name, text)


def record(lab, name):
    (answers,) = lab.folder.glob("answers.*")
    answers.touch()
    return lab.ok("append", "outcome", f"{name}/v1", answers)


def column(lab, name, field="score"):
    """Those of the old arm, and then those of the new one."""
    rows = lab.ok("outcomes", f"{name}/v1")["rows"]
    return [row[field] for arm in ("old", "new") for row in rows if row["arm"] == arm]


def passes_and_reproduces(lab, name, *flags):
    verdict = lab.ok("verdict", f"{name}/v1")
    is_complete = lab.ok("reproduce", "--allow-exec", *flags)["complete"]
    return (verdict["verdict"], verdict["order"], is_complete) == ("PASS", "chain-order", True)


def test_the_readmes_commands_do_not_pass_old_answers_off_as_new(lab):
    copy(lab, "squad")
    block = (FOLDER / "README.md").read_text().split("```")[1]
    lines = block.replace("NAME", "squad").replace("*", "jsonl").splitlines()[2:]
    *_, verdict = (lab.ok(*line.split("#")[0].split()[1:]) for line in lines[:-1])
    assert (verdict["verdict"], verdict["order"]) == ("PASS", "retrospective")


def test_squad(lab):
    copy(lab, "squad")
    lab.ok("freeze", "cohort.toml")
    record(lab, "squad")
    assert column(lab, "squad") == pytest.approx([1 / 2, 2 / 5, 0, 1, 4 / 5, 1])
    assert column(lab, "squad", "value.exact") == [0, 0, 0, 1, 0, 1]
    assert passes_and_reproduces(lab, "squad")


def test_unit_tests(lab):
    copy(lab, "unit-tests")
    lab.ok("freeze", "cohort.toml")
    record(lab, "unit-tests")
    assert column(lab, "unit-tests") == [1, 0, 1, 1]
    assert column(lab, "unit-tests", "note")[1] == "IndexError"
    assert passes_and_reproduces(lab, "unit-tests")


def test_a_candidate_that_never_ends_fails_its_tests(lab):
    copy(lab, "unit-tests")
    edit(lab, "grade.py", r"SECONDS = \d+", "SECONDS = 2")
    edit(lab, "cohort.toml", "examples = .*", "")  # on a busy machine they might take longer too
    lab.ok("freeze", "cohort.toml", "--uncalibrated", "a test")
    lab.write(
        "answers.jsonl", [{"item": "double", "arm": "old", "answer": "import time; time.sleep(99)"}]
    )
    record(lab, "unit-tests")
    assert column(lab, "unit-tests", "note")[0] == "took over 2 seconds"


def test_human_ratings(lab):
    copy(lab, "human-ratings")
    lab.ok("freeze", "cohort.toml")
    assert record(lab, "human-ratings")["errors"] == 1
    verdict = lab.ok("verdict", "human-ratings/v1")
    assert (verdict["verdict"], verdict["values"]["gain"]) == ("PASS", pytest.approx(7 / 6))
    assert lab.claim("human-ratings/v1")["scores"] == "asserted"


def test_pairwise(lab, monkeypatch):
    asked, busy_with = [], {"Why does ice float?"}

    def stand_in(path, headers, body):
        """It likes a reason, and otherwise whatever it is shown first."""
        case = json.loads(json.loads(body)["messages"][1]["content"])
        if headers["Authorization"] != f"Bearer {KEY}" or case["question"] in busy_with:
            return 429, {}, b""
        asked.append((case["first"], case["second"]))
        said = "It says why.\nSECOND" if "because" in case["second"] else "It is fine.\nFIRST"
        return 200, {}, json.dumps({"choices": [{"message": {"content": said}}]}).encode()

    copy(lab, "pairwise")
    with serve_posts(stand_in, hinting=True) as url:
        monkeypatch.setenv("JUDGE_URL", url)
        monkeypatch.setenv("JUDGE_KEY", KEY)
        lab.ok("freeze", "cohort.toml")
        asked.clear()
        first = record(lab, "pairwise")
        assert (first["left_open"], "429" in first["warnings"][0]) == (1, True)
        busy_with.clear()
        assert record(lab, "pairwise")["recorded"] == 1
        assert (len(asked), {pair[::-1] for pair in asked}) == (6, set(asked))
        assert column(lab, "pairwise") == [0.5, 0.5, 0.5, 1, 1, 0.5]
        assert passes_and_reproduces(lab, "pairwise", "--env", "JUDGE_URL", "--env", "JUDGE_KEY")


@pytest.mark.interop
def test_bleu(lab):
    copy(lab, "bleu", wheels=True)
    warnings = lab.ok("freeze", "cohort.toml")["warnings"]
    assert warnings[-1].startswith("native wheels")
    record(lab, "bleu")
    # Of nine words, 9 of 9, 5 of 8, 3 of 7 and 1 of 6 n-grams are the reference's.
    assert column(lab, "bleu")[2:] == pytest.approx([1, (5 / 8 * 3 / 7 * 1 / 6) ** 0.25])
    assert passes_and_reproduces(lab, "bleu")


@pytest.mark.interop
def test_math_verify_and_its_timeout_is_no_score(lab):
    copy(lab, "math-verify", wheels=True)
    assert lab.ok("freeze", "cohort.toml")["warnings"] == []
    rows = list(map(json.loads, (lab.folder / "answers.jsonl").read_text().splitlines()))
    rows[2]["answer"] = r"$\boxed{(x + y + z + 1)^{900} - (x + y + 1)^{800} \sin(x)}$"
    lab.write("answers.jsonl", rows)
    assert "ran out of time" in record(lab, "math-verify")["warnings"][0]
    assert column(lab, "math-verify") == [1, 0, None, 1, 1, 1]


@pytest.mark.interop
@needs_sandbox
def test_math_verify_reproduces_real_replies_from_the_ledger_alone(lab, tmp_path):
    assert find_spec("math_verify") is None
    lines = corpus("math/math_cot_100.jsonl").read_text().splitlines()
    problems = list(map(json.loads, lines))
    copy(lab, "math-verify", wheels=True)
    items = [{"id": p["idx"], "question": p["question"], "gold": p["gt"]} for p in problems]
    lab.write("items.jsonl", items)
    examples = [("accept", r"$\boxed{420}$"), ("reject", r"$\boxed{42}$")]
    lab.write("examples.jsonl", [{"item": 0, "expect": e, "answer": a} for e, a in examples])
    plan = {"evaluator": "command@3", "command": "python grade.py", "wheels": "wheels"}
    settings = {"id": "math", "items": "items.jsonl", "repeats": 8}
    lab.ok(
        "freeze", lab.write("c.json", {**settings, "plan": {**plan, "examples": "examples.jsonl"}})
    )
    replies = [
        {"item": problem["idx"], "repeat": repeat, "answer": reply}
        for problem in problems
        for repeat, reply in enumerate(problem["code"], 1)
    ]
    assert lab.record(replies, "math")["recorded"] == 800
    scores = [row["score"] for row in lab.ok("outcomes", "math")["rows"]]
    published = [score for problem in problems for score in problem["score"]]
    agreeing = sum(ours == theirs for ours, theirs in zip(scores, published, strict=True))
    lab.ok("export", tmp_path / "claim.zip")

    shutil.rmtree(lab.folder)
    lab.folder.mkdir()
    offline = ["unshare", "--user", "--map-current-user", "--net"] if has_namespaces() else []
    command = [*offline, *PROGRAM, "reproduce", tmp_path / "claim.zip", "--sandbox", "--json"]
    done = json.loads(subprocess.check_output(command, cwd=lab.folder))
    (rerun,) = done["reproduced"]
    assert (done["complete"], rerun["scores"]) == (True, 800)
    assert any(limit.startswith("no TCP, UDP") for limit in rerun["sandbox"])
    assert (sum(scores), agreeing) == (729, 799)
