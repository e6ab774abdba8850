"""Each guide, followed as it is written.

These have more: tests/examples/test_judge.py, tests/experiments/test_recipes.py for each harness,
and tests/living/test_pull_requests.py for the gate on a git remote.
"""

import csv
import json
import os
import re
import shutil
import subprocess
import sys
import time
from contextlib import chdir, contextmanager
from pathlib import Path

import pytest

import idkmesh_ledger
from idkmesh_ledger.ledger.anchors.public import ADDRESSES
from support import tsa
from support.corpus import REPOSITORY
from support.lab import PROGRAM, Lab, files_of
from support.pages import blocks, follow, pin_in, words_of

PAPER, NOTEBOOK, HARNESS, GATE, CONTEST, REVIEW = (
    f"docs/guides/{job}.md" for job in ("paper", "notebook", "harness", "gate", "contest", "review")
)
MODEL = """\
import os, re
def ask(question):
    if os.environ.get("OUTAGE", "never") in question:
        raise ConnectionError
    with open("asked.log", "a") as log:
        print(question, file=log)
    return sum(map(int, re.findall("[0-9]+", question)))
"""


@pytest.fixture
def lab(tmp_path):
    """With the quiz's files and no ledger, since a guide starts its own."""
    lab = Lab(tmp_path / "lab", init=False)
    for name in ("items.csv", "experiment.py"):
        shutil.copy(REPOSITORY / "examples" / "quiz" / name, lab.folder)
    return lab


@pytest.fixture
def stamps(tmp_path, monkeypatch):
    """An authority on loopback as `sigstore`. Gives the words that trust it."""
    authority = tsa.Authority(tmp_path / "authority")
    with tsa.serve(authority) as url:
        monkeypatch.setitem(ADDRESSES, "sigstore", url)
        yield {"--trust": "--tsa-cert", "public": authority.root_pem}


def mentioned(page, start):
    """The command in a page's prose that starts so, as a line of a script."""
    text = (REPOSITORY / page).read_text("utf-8")
    return "idkmesh-ledger " + re.search(rf"`(?:idkmesh-ledger )?({start}[^`]*)`", text)[1] + "\n"


@pytest.fixture
def paper(lab):
    lab.write("cohort.toml", blocks(PAPER, "toml")[0])
    lab.write("PREREG.md", "We expect B to be better.\n")
    return lab


def test_a_paper(paper, stamps):
    said = follow(paper, *blocks(PAPER, "sh"), **stamps)
    assert "study/v1: PASS" in said and "[preregistered, anchored]" in said
    assert "PASS" in (paper.folder / "claim.tex").read_text("utf-8")


def test_each_rule_that_a_paper_is_offered_can_be_frozen(paper):
    text = (REPOSITORY / PAPER).read_text("utf-8")
    rules = re.findall(r"(?m)^\| B.* \| `(.*)` \|$", text)
    assert len(rules) == 4
    paper.ok("init")
    for rule in rules:
        paper.write("cohort.toml", blocks(PAPER, "toml")[0].replace(rules[0], rule))
        assert paper.ok("freeze", "cohort.toml", "--dry-run")["state"] == "frozen"


def test_a_papers_remedies(paper, stamps):
    freeze, conclude, publish = blocks(PAPER, "sh")
    follow(paper, freeze)
    paper.write("cohort.toml", blocks(PAPER, "toml")[0].replace("> 0", "> 0.1"))
    follow(paper, mentioned(PAPER, "append amendment"), conclude)
    paper.write("PREREG.md", "We expect B to be better.\nWe ran it a day late.\n")
    follow(paper, mentioned(PAPER, "append amendment"), mentioned(PAPER, "append disclosure"))
    follow(paper, publish, **stamps)
    amendments = paper.claim("study/v1")["amendments"]
    assert [each["before_outcomes"] for each in amendments] == [True, False]


def test_a_notebook_runs_a_second_time_and_writes_nothing(lab, capsys):
    notebook = "".join(blocks(NOTEBOOK, "python"))
    with chdir(lab.folder):
        exec(notebook, {})
        first, before = capsys.readouterr().out, files_of(lab.place)
        exec(notebook, {})
    assert "\nPASS\n" in first and re.search(r"A +0\.5\nB +1\.0", first)
    assert (capsys.readouterr().out, files_of(lab.place)) == (first, before)


def test_each_cell_of_a_notebook_can_run_twice_and_a_successor_follow(lab):
    names = {}
    with chdir(lab.folder):
        for cell in blocks(NOTEBOOK, "python"):
            exec(cell, names)
            exec(cell, names)
    assert [claim.verdict for claim in names["checked"].cohorts] == ["PASS"]
    with lab.open() as ledger:
        successor = {**names["cohort"], "id": "sums/v2"}
        assert ledger.freeze(successor, seen="all", supersedes="sums/v1").state == "frozen"


def test_a_harness_from_its_settings_to_its_verdict(lab, monkeypatch):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    lab.write("tests/test_sum.py", "def test_sum():\n    assert 1 + 1 == 2\n")
    lab.write("tests.txt", "tests/test_sum.py::test_sum\n")
    lab.write("cohort.toml", "".join(blocks(HARNESS, "toml")[-2:]))
    said = follow(lab, *blocks(HARNESS, "sh")[-2:])
    assert "suite/v1: PASS" in said and "[asserted]" in said


def test_a_gate_goes_on_after_an_outage_and_asks_only_what_is_open(lab, monkeypatch):
    lab.write("cohort.toml", blocks(GATE, "toml")[0])
    lab.write("evaluate.py", blocks(GATE, "python")[0])
    lab.write("model.py", MODEL)
    set_up, job = blocks(GATE, "sh")
    follow(lab, set_up.partition("\n")[2])  # in a folder, and not on a branch
    job = job.replace("$(git rev-parse --short=12 HEAD)", "1").replace("\\\n", "")
    (lab.folder / "asked.log").unlink()
    monkeypatch.setenv("IDKMESH_KEY", str(lab.folder.parent / "ci.key"))
    monkeypatch.setenv("OUTAGE", "is 1")
    assert lab.cli(*words_of(job, {})[1:]).code == 3
    monkeypatch.delenv("OUTAGE")
    assert "PASS" in follow(lab, job)
    assert len((lab.folder / "asked.log").read_text().splitlines()) == 30
    afterwards = mentioned(GATE, "leaderboard"), mentioned(GATE, "outcomes")
    assert "30 rows" in follow(lab, *afterwards, NAME="pr-1")


@contextmanager
def serving(lab, line):
    command = [*PROGRAM, *words_of(line, {})[1:], "--port", "0", "--json"]
    with subprocess.Popen(command, cwd=lab.folder, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield json.loads(server.stdout.readline())["url"]
        finally:
            server.terminate()


def test_a_contest(lab, tmp_path, monkeypatch):
    freeze, serve, make_key, fetch, submit, reveal, check = blocks(CONTEST, "sh")
    lab.write("items.csv", "id,question\nq1,17 + 26\nq2,24 + 29\n")
    lab.write("key.csv", blocks(CONTEST, "csv")[0])
    later_year = time.gmtime().tm_year + 2
    settings, changed = re.subn(r"(?<=closes = )\d{4}", str(later_year), blocks(CONTEST, "toml")[0])
    assert changed == 1
    lab.write("cohort.toml", settings)
    pin = pin_in(follow(lab, freeze))
    entrant = Lab(tmp_path / "entrant", init=False)

    def as_entrant(*scripts, **yours):
        with monkeypatch.context() as patch:
            patch.setenv("HOME", str(entrant.folder))
            return follow(entrant, *scripts, **yours)

    as_entrant(make_key)
    lab.write("entrants.txt", (entrant.folder / "ours.key.pub").read_bytes())
    entrant.write("answers.csv", "id,answer\nq1,0\nq2,53\n")
    with serving(lab, serve) as url:
        assert "ours/1" in as_entrant(fetch, submit, URL=url, PIN=pin)
    assert "17 + 26" in (entrant.folder / "items.csv").read_text()
    assert (entrant.folder / "ours.submission.tlog-proof").exists()
    past_the_deadline = time.time_ns() + 3 * 366 * 86_400 * 10**9
    monkeypatch.setattr(time, "time_ns", lambda: past_the_deadline)
    follow(lab, reveal, check, PIN=pin)
    lab.write("key.csv", blocks(CONTEST, "csv")[0].replace("53", "54"))
    follow(lab, mentioned(CONTEST, "append amendment"))
    (row,) = idkmesh_ledger.leaderboard(lab.place).arms
    assert (row.arm, row.score, row.public_score, row.blind) == ("ours/1", 1, 0, True)


def test_a_review(lab, tmp_path):
    lab.ok("new", "items.csv", "--arm", "A,B")
    pin = lab.ok("freeze", "cohort.toml")["freeze"]
    lab.ok("run", "items/v1", "--collect", "results.csv", "--", sys.executable, "experiment.py")
    lab.ok("verdict", "items/v1")
    reviewer = Lab(tmp_path / "reviewer", init=False)
    lab.ok("export", reviewer.folder / "claim.zip")
    verify, look, reproduce = blocks(REVIEW, "sh")
    assert "[preregistered, chain-order]" in follow(reviewer, verify, look, PIN=pin)
    assert reviewer.cli(*words_of(verify.replace("--pin PIN", ""), {})[1:]).code == 1
    with open(reviewer.folder / "differences.csv", encoding="utf-8-sig", newline="") as file:
        assert len(list(csv.DictReader(file))) == 2 * 22
    assert "reproduction: agrees" in follow(reviewer, reproduce)
