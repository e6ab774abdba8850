"""The recipes of docs/harnesses.md, as they are written there."""

import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from support.corpus import REPOSITORY, corpus
from support.experiments import arm_figures

TASK = """\
from inspect_ai import Task, task
from inspect_ai.dataset import json_dataset
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from inspect_ai.scorer import match

def reply(*_):
    output = ModelOutput.from_content("mockllm/model", "Paris")
    output.usage = ModelUsage(input_tokens=1, output_tokens=1, total_tokens=2)  # no tokenizer
    return output

@task
def capitals():
    model = get_model("mockllm/model", custom_outputs=reply)
    return Task(dataset=json_dataset("capitals.jsonl"), scorer=match(), model=model)
"""
SUITE = """\
import pytest

@pytest.mark.parametrize("word", ["a.b", "東京", "x::y", "two words", "a,b"])
def test_word(word):
    assert word != "x::y"

class TestGroup:
    def test_skipped(self):
        pytest.skip()
"""


def recipe(lab, heading, rule=None):
    """Freezes the recipe's cohort file. Gives the cohort's id and the recipe's command."""
    page = (REPOSITORY / "docs/harnesses.md").read_text(encoding="utf-8")
    section = page.split(f"\n## {heading}\n")[1].replace("\\\n", "")
    settings = section.split("```toml\n")[1].split("```")[0]
    lab.write("cohort.toml", settings + (f'[criterion]\npass_if = "{rule}"' if rule else ""))
    command = re.search(r"^    idkmesh-ledger (.*)", section, re.MULTILINE)[1]
    return lab.ok("freeze", "cohort.toml")["cohort"], shlex.split(command)


def stand_in(lab, monkeypatch, program, pattern, folder):
    """In place of a harness: a program that writes that harness's real files."""
    files = [str(path) for path in corpus("harnesses").glob(pattern)]
    code = (
        f"#!{sys.executable}\nimport os, shutil\nos.makedirs({folder!r}, exist_ok=True)\n"
        f"for file in {files!r}: shutil.copyfile(file, {folder!r} + '/' + os.path.basename(file))"
    )
    lab.write(f"bin/{program}", code).chmod(0o755)
    monkeypatch.setenv("PATH", str(lab.folder / "bin"), prepend=os.pathsep)


def figures(lab, cohort, command):
    lab.ok(*command)
    lab.ok("verdict", cohort)
    (claim,) = lab.ok("reproduce")["cohorts"]
    return claim, arm_figures(claim["result"], "correct", "scored")


@pytest.mark.interop
def test_real_inspect(lab):
    targets = {"France": "Paris", "Japan": "東京", "Peru": "Lima"}
    lab.write("capitals.jsonl", [{"input": f"{k}?", "target": v} for k, v in targets.items()])
    lab.write("task.py", TASK)
    cohort, command = recipe(lab, "Inspect", "accuracy('A') > 0.3")
    claim, found = figures(lab, cohort, command)
    assert (claim["verdict"], claim["order"], found) == ("PASS", "chain-order", [(1, 3)])
    assert (claim["flags"], claim["coverage"]["without_run"]) == ([], 0)


@pytest.mark.interop
def test_real_pytest(lab, monkeypatch):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    lab.write("tests/test_words.py", SUITE)
    listing = "pytest --collect-only -q | grep :: > tests.txt"
    assert listing in (REPOSITORY / "docs/harnesses.md").read_text(encoding="utf-8")
    subprocess.run(listing, shell=True, cwd=lab.folder, check=True)
    cohort, command = recipe(lab, "JUnit XML", "accuracy('main') == 1")
    claim, found = figures(lab, cohort, command)
    assert (claim["verdict"], claim["order"], found) == ("FAIL", "chain-order", [(4, 6)])
    assert claim["disclosures"] == []


def test_lm_eval(lab, monkeypatch):
    lab.write("mc.jsonl", corpus("harnesses/lm-eval/mc.jsonl").read_bytes())
    stand_in(lab, monkeypatch, "lm_eval", "lm-eval/*[cs]_2026*", "out/model")
    assert figures(lab, *recipe(lab, "lm-evaluation-harness"))[1] == [(3, 8)]


def test_promptfoo(lab, monkeypatch):
    lab.write("tests.csv", "id,answer\nfr,Paris\njp,東京\nau,Sydney\nca,Ottawa\n")
    stand_in(lab, monkeypatch, "promptfoo", "promptfoo/results.json", ".")
    assert figures(lab, *recipe(lab, "promptfoo"))[1] == [(2, 4), (3, 4)]


def test_swe_bench(lab):
    report = corpus("harnesses/swe-bench/ra-aid/ra-aid-model.ra_aid_eval.json").read_bytes()
    lab.write("instances.txt", "\n".join(json.loads(report)["submitted_ids"]))
    cohort, command = recipe(lab, "SWE-bench")
    lab.write(command[-1], report)
    assert figures(lab, cohort, command)[1] == [(10, 17)]
