"""The analyses to copy run as their README gives them, and get the numbers of their methods."""

import json
import shutil
import subprocess
import sys
from math import log

import pytest

from support.corpus import REPOSITORY

FOLDER = REPOSITORY / "examples" / "analyses"


def follow_readme(lab, name):
    """By its verb, the output of each command that the README gives for this folder."""
    shutil.copytree(FOLDER / name, lab.folder, dirs_exist_ok=True, copy_function=shutil.copyfile)
    block = (FOLDER / "README.md").read_text().partition(f"copy of `{name}`")[2].split("```")[1]
    results = {}
    for _, *words in (line.split("#")[0].split() for line in block.splitlines()[2:]):
        results[words[0]] = lab.ok(*(sys.executable if w == "python" else w for w in words))
    assert results["freeze"]["warnings"] == []
    assert results["reproduce"]["cohorts"][0]["analysis"]["status"] == "recomputed"
    grave = [each["code"] for each in results["verdict"]["cautions"] if each["grave"]]
    assert grave == (["exposure-unknown"] if "--retrospective" in block else [])
    return results["verdict"]


def test_the_permutation_test(lab):
    verdict = follow_readme(lab, "permutation")
    a, b = (arm["correct"] for arm in verdict["result"]["arms"])
    assert (verdict["verdict"], b) == ("PASS", 24)
    assert verdict["values"]["gain"] == pytest.approx((b - a) / 24)
    # B wins every item on which they differ, so two of all the ways to flip those are as extreme.
    assert verdict["values"]["p"] == pytest.approx(2 / 2 ** (b - a), abs=0.003)


def test_bradley_terry(lab):
    verdict = follow_readme(lab, "bradley-terry")
    values = verdict["values"]
    assert verdict["verdict"] == "PASS"
    assert 0 < values["beta_low"] < values["beta"] < values["beta_high"]


def printed(tmp_path, name, rows, *arguments):
    (tmp_path / "outcomes.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    command = [sys.executable, FOLDER / name / "analysis.py", *arguments]
    return json.loads(subprocess.check_output(command, cwd=tmp_path, env={"IDKMESH_SEED": "1"}))


def test_with_scores_of_0_and_1_the_permutation_test_is_the_sign_test(tmp_path):
    pairs = [(0, 1)] * 7 + [(1, 0)] * 3 + [(1, 1)] * 5
    rows = [
        {"item": str(n), "arm": arm, "score": score}
        for n, pair in enumerate(pairs)
        for arm, score in zip("AB", pair, strict=True)
    ]
    exact = 2 * (1 + 10 + 45 + 120) / 2**10
    assert printed(tmp_path, "permutation", rows)["p"] == pytest.approx(exact, abs=0.015)


def test_bradley_terry_recovers_strengths_that_fit_exactly(tmp_path):
    # With half a win added to each side, these are odds of 3, 3 and 9: strengths of 9, 3 and 1.
    games = {"ab": 1, "bc": 1, "ac": 4}
    matches = [pair for pair, times in games.items() for _ in range(times)]
    rows = [
        {"item": str(n), "arm": arm, "repeat": 1, "status": "scored", "value.rank": rank}
        for n, pair in enumerate(matches)
        for rank, arm in enumerate(pair, 1)
    ]
    assert printed(tmp_path, "bradley-terry", rows, "a", "c")["beta"] == pytest.approx(log(9))
