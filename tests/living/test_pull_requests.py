"""The pull-request recipe of docs/living.md, pasted as it stands into a real git repository."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import idkmesh_ledger
from support.corpus import REPOSITORY

pytestmark = pytest.mark.interop

EVALUATE = """import csv, re
with open("results.csv", "w") as results:
    print("id,answer", file=results)
    for item in csv.DictReader(open("items.csv")):
        a, b = map(int, re.findall("[0-9]+", item["question"]))
        print(item["id"], {answer}, sep=",", file=results)
"""


def blocks(language):
    page = (REPOSITORY / "docs" / "living.md").read_text(encoding="utf-8")
    return re.findall(rf"```{language}\n(.*?)```", page, re.DOTALL)


def shell(folder, script, code=0):
    done = subprocess.run(["sh", "-c", script], cwd=folder, capture_output=True, text=True)
    assert done.returncode == code, done.stdout + done.stderr
    return done.stdout.strip()


def test_one_pull_request_fails_and_the_next_passes(tmp_path, home, monkeypatch):
    for name in [name for name in os.environ if name.startswith("GIT_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    (home / ".gitconfig").write_text("[user]\nname = Test\nemail = test@example.org\n")
    (cohort_file,), (once, gate), work = blocks("toml"), blocks("sh"), tmp_path / "work"

    shell(tmp_path, "git init --bare -b main origin && git clone origin work")
    shutil.copy(REPOSITORY / "examples" / "quiz" / "items.csv", work)
    (work / "cohort.toml").write_text(cohort_file)
    (work / ".gitignore").write_text("idkmesh.ledger/\n")
    (work / "evaluate.py").write_text(EVALUATE.format(answer="a + b"))
    shell(work, "git add . && git commit -m start && git branch -M main && git push origin main")
    shell(work, f"set -e\n{once}")

    expected = {}
    for branch, answer, verdict, code in [("bad", "a - b", "FAIL", 1), ("ok", "b + a", "PASS", 0)]:
        shell(work, f"git switch -c {branch} main")
        (work / "evaluate.py").write_text(EVALUATE.format(answer=answer))
        shell(work, f"git commit -am change && git push origin {branch}")
        shell(tmp_path, f"git clone --branch {branch} origin {branch}")
        shell(tmp_path / branch, gate, code)
        expected["pr-" + shell(work, "git rev-parse --short HEAD")] = verdict, "chain-order"

    shell(tmp_path, "git clone --branch ok origin again")
    shell(tmp_path / "again", gate, 1)  # a commit gets one verdict

    shell(tmp_path, "git clone --branch ledger origin published")
    result = idkmesh_ledger.verify_chain(tmp_path / "published")
    assert result.ok, result.findings
    (claim,) = result.cohorts
    assert {arm.arm: (arm.verdict, arm.order) for arm in claim.later_arms} == expected
