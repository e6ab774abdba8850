"""Ledgers that release 1 wrote give the answers that release 1 gave."""

import json
import shutil

import pytest
from released.answers import LEDGERS, changes

from support.lab import Lab

NAMES = sorted(path.stem for path in LEDGERS.glob("*.zip"))
FORGED = [name for name in NAMES if name.startswith("forged-")]


def recorded(name):
    return {each["ask"]: each for each in json.loads((LEDGERS / f"{name}.json").read_bytes())}


def ask(question, place):
    return Lab(LEDGERS, init=False).cli(*question.split(), "--json", "--ledger", place)


def unpacked(name, folder):
    shutil.unpack_archive(LEDGERS / f"{name}.zip", folder)
    return next(folder.rglob("checkpoint")).parent


def test_no_ledger_has_gone():
    assert sorted(path.stem for path in LEDGERS.glob("*.json")) == NAMES
    assert len(NAMES) >= 41


@pytest.mark.parametrize("name", NAMES)
def test_the_answers_are_those_of_release_1(name):
    for question, then in recorded(name).items():
        now = ask(question, f"{name}.zip")
        assert (changes(then["answer"], now.json), now.code) == ([], then["exit"]), question


@pytest.mark.parametrize("name", NAMES)
def test_all_verify_and_only_the_forged_fail_to_reproduce(name):
    answers = recorded(name)
    assert answers["verify-chain"]["exit"] == 0
    assert answers["reproduce --allow-exec"]["exit"] == (1 if name in FORGED else 0)


@pytest.mark.parametrize("name", FORGED)
def test_each_cohort_of_a_forged_ledger_was_caught(name):
    answer = recorded(name)["reproduce --allow-exec"]["answer"]
    caught = {finding["detail"].partition(":")[0] for finding in answer["findings"]}
    assert caught == {claim["id"] for claim in answer["cohorts"]}


def test_every_kind_of_entry_and_every_evaluator_is_kept():
    kinds, evaluators = set(), set()
    for name in NAMES:
        if name.startswith(("entries-", "evaluator-")):
            log = ask("log --last 1000", f"{name}.zip").json["entries"]
            kinds.update(entry["kind"] for entry in log)
            for claim in recorded(name)["verify-chain"]["answer"]["cohorts"]:
                evaluators.update(claim["evaluators"])
    assert kinds == {
        *("genesis", "key", "redaction", "anchor", "plan", "cohort", "calibration", "freeze"),
        *("run", "outcome", "reveal", "verdict", "burn", "supersession", "disclosure", "fork"),
    }
    assert evaluators == {
        *("answer-key@1", "command@1", "reported@1"),
        *(f"deterministic-patch-verifier@{each}" for each in ("0.1.1", "0.2.0", "0.3.0")),
    }


@pytest.mark.parametrize("part", ["log", "objects"])
@pytest.mark.parametrize("name", {name.partition("-")[0]: name for name in NAMES}.values())
def test_a_twin_with_one_bit_changed_fails(name, part, tmp_path):
    place = unpacked(name, tmp_path)
    assert ask("verify-chain", place).code == 0
    files = [path for path in sorted((place / part).rglob("*")) if path.is_file()]
    largest = max(files, key=lambda path: path.stat().st_size)
    data = bytearray(largest.read_bytes())
    data[-2] ^= 1
    largest.write_bytes(data)
    for question in ("verify-chain", "reproduce --allow-exec"):
        done = ask(question, place)
        assert (done.code, done.json["ok"]) == (1, False)
