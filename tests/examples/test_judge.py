"""The recipe for a model as judge, against a stand-in on loopback."""

import csv
import json
import os
import shutil
import subprocess
import sys

from support.corpus import REPOSITORY
from support.experiments import every_byte
from support.lab import Lab
from support.loopback import serve_posts
from support.pages import blocks, follow

GUIDE = "docs/guides/judge.md"
FOLDER = REPOSITORY / "examples" / "judge"
KEY = "made-up-key-4711"


def stand_in(path, headers, body):
    if headers["Authorization"] != f"Bearer {KEY}":
        return 401, {}, b""
    case = json.loads(json.loads(body)["messages"][1]["content"])
    agrees = case["reference"] in case["answer"]
    said = "It names the reference.\nCORRECT" if agrees else "It does not.\n\nINCORRECT"
    return 200, {}, json.dumps({"choices": [{"message": {"content": said}}]}).encode()


def test_the_guide_shows_the_examples_own_files():
    assert blocks(GUIDE, "toml") == [(FOLDER / "cohort.toml").read_text()]
    examples = (FOLDER / "examples.jsonl").read_text().splitlines()
    assert set(blocks(GUIDE, "json")[-1].splitlines()) <= set(examples)


def test_the_recipe_runs_as_the_guide_gives_it(tmp_path, monkeypatch):
    lab = Lab(tmp_path / "lab", init=False)
    shutil.copytree(FOLDER, lab.folder, dirs_exist_ok=True, copy_function=shutil.copyfile)
    with serve_posts(stand_in, hinting=True) as url:
        monkeypatch.setenv("JUDGE_URL", f"{url}/v1/chat/completions")
        monkeypatch.setenv("JUDGE_KEY", KEY)
        said = follow(lab, *blocks(GUIDE, "sh"))
    graded = csv.DictReader((lab.folder / "graded.csv").read_text("utf-8-sig").splitlines())
    assert {row["note"] for row in graded} == {"It does not.", "It names the reference."}
    assert "judged/v1: PASS" in said and "reproduction: agrees" in said
    assert lab.claim("judged/v1")["order"] == "retrospective"
    assert KEY.encode() not in every_byte(lab)
    assert b"127.0.0.1" not in every_byte(lab)


def test_a_reply_with_no_text_is_an_error_and_no_score():
    refusal = json.dumps({"choices": [{"message": {"content": None}}]}).encode()
    request = {"item": {"question": "Why?", "reference": "So."}, "candidate": {"answer": "So."}}
    with serve_posts(lambda *_: (200, {}, refusal)) as url:
        printed = subprocess.check_output(
            [sys.executable, FOLDER / "judge.py"],
            input=json.dumps(request).encode(),
            env={**os.environ, "JUDGE_URL": url, "JUDGE_KEY": KEY},
        )
    assert json.loads(printed) == {"error": "the judge gave no grade: "}
