"""What `append outcome` checks and asks before it writes."""

import os
import pty
import subprocess
import unicodedata
from datetime import UTC, datetime, timedelta

import pytest

from idkmesh_ledger.write.session import default_key
from support.experiments import arm_figures, backdate
from support.lab import ANSWERS, PROGRAM, files_of, rows

TOKEN = "sk-" + "a1B2c3D4" * 4
HOME_PATH = "/".join(["", "home", "ada", "runs"])


def suite_dated(lab, moment):
    lab.write("tests.txt", "t::a\n")
    plan = {"evaluator": "reported@1"}
    lab.ok("freeze", lab.write("c.json", {"id": "quiz", "items": "tests.txt", "plan": plan}))
    case = '<testcase classname="t" name="a"/>'
    return lab.write("r.xml", f'<testsuite timestamp="{moment()}">{case}</testsuite>')


def test_a_log_dated_before_the_freeze_is_pointed_out_first(lab):
    log = suite_dated(lab, lambda: (datetime.now(UTC) - timedelta(minutes=1)).isoformat())
    rehearsal = lab.cli("append", "outcome", "quiz", log, "--dry-run")
    assert "retrospective" in rehearsal.err
    assert lab.claim()["order"] == "chain-order"
    lab.ok("append", "outcome", "quiz", log)
    assert lab.claim()["order"] == "retrospective"


@pytest.mark.parametrize(
    "moment",
    [
        lambda: datetime.now(UTC).isoformat(timespec="seconds"),
        lambda: (datetime.now(UTC) - timedelta(hours=8)).replace(tzinfo=None).isoformat(),
    ],
    ids=["whole seconds", "local time"],
)
def test_an_honest_quick_run_is_not_marked(lab, moment):
    receipt = lab.ok("append", "outcome", "quiz", suite_dated(lab, moment))
    assert (receipt["order"], receipt["warnings"]) == ("chain-order", [])


def test_a_table_last_written_before_the_freeze_makes_the_claim_retrospective(lab):
    lab.freeze()
    old = backdate(lab.write("old.jsonl", rows("A")))
    assert lab.ok("append", "outcome", "quiz", old)["order"] == "retrospective"


def test_one_bad_row_in_100_000_is_named_and_nothing_is_written(lab):
    ids = [f"i{n}" for n in range(100_000)]
    lab.write("ids.txt", "\n".join(ids))
    plan = {"evaluator": "reported@1"}
    lab.ok("freeze", lab.write("c.json", {"id": "quiz", "items": "ids.txt", "plan": plan}))
    lines = ["item,score", *(f"{each},1" for each in ids)]
    for bad, number, exit_code in (("i99997,high", 99_999, 2), ("stranger,1", 5_000, 1)):
        file = lab.write("r.csv", "\n".join([*lines[: number - 1], bad, *lines[number:]]))
        finding = lab.refused("append", "outcome", "quiz", file, exit_code=exit_code)
        assert f"r.csv, line {number}" in finding["detail"]


@pytest.mark.parametrize(("text", "what"), [(TOKEN, "an API key"), (HOME_PATH, "a home path")])
def test_a_credential_or_home_path_is_warned_of_without_repeating_it(lab, text, what):
    lab.write("quiz/notes.md", text)
    freezing = lab.cli("freeze", lab.cohort_file(files="notes.md"))
    results = lab.write("r.jsonl", [{**rows("A")[0], "note": text}])
    for done in freezing, lab.cli("append", "outcome", "quiz", results, "--dry-run"):
        assert (done.code, what in done.err, text in done.err) == (0, True, False)


def test_rows_from_memory_get_the_same_warning(lab):
    lab.freeze()
    with lab.open() as ledger:
        receipt = ledger.record("quiz", [{"item": "q1", "arm": "A", "error": f"bad key {TOKEN}"}])
    assert any("an API key" in warning for warning in receipt.warnings)


def test_a_private_key_is_never_stored(lab):
    lab.write("quiz/id", default_key().read_bytes())
    assert (
        "private key" in lab.refused("freeze", lab.cohort_file(files="id"), exit_code=2)["detail"]
    )


@pytest.mark.parametrize(("reply", "code"), [(b"\n", 130), (b"y\n", 0)])
def test_on_a_terminal_the_user_is_asked_before_the_write(lab, reply, code):
    lab.freeze()
    file = backdate(lab.write("r.jsonl", [{**rows("A")[0], "note": TOKEN}]))
    before, shown = files_of(lab.place), b""
    ours, theirs = pty.openpty()
    command = [*PROGRAM, "append", "outcome", "quiz", file]
    with subprocess.Popen(command, cwd=lab.folder, stdin=theirs, stderr=theirs) as process:
        os.close(theirs)
        while b"[y/N]" not in shown:
            shown += os.read(ours, 4096)
        meanwhile = files_of(lab.place)
        os.write(ours, reply)
    os.close(ours)
    assert (b"API key" in shown, b"retrospective" in shown, meanwhile) == (True, True, before)
    assert (process.returncode, files_of(lab.place) == before) == (code, code != 0)


def test_only_an_error_earns_another_try_and_only_as_often_as_frozen(lab):
    lab.freeze(retries=1)
    first, second = ({"item": item, "arm": "A"} for item in ("q1", "q2"))
    lab.record([{**first, "error": "timeout"}, {**second, "error": "timeout"}])
    lab.record([{**first, "answer": "wrong"}, {**second, "error": "overloaded"}])
    for slot in first, second:
        again = lab.write("again.jsonl", [{**slot, "answer": ANSWERS[slot["item"]]}])
        assert lab.refused("append", "outcome", "quiz", again)["code"] == "duplicate-outcome"
    coverage = lab.claim()["coverage"]
    assert (coverage["recorded"], coverage["errored"], coverage["missing"]) == (4, 1, 6)


def test_an_items_score_is_the_mean_of_its_repeats(lab):
    lab.freeze(arms=["A"], repeats=2, criterion={})
    both = rows("A") + rows("A", wrong=["q1"])
    assert lab.record(both)["missing"] == 0
    assert (lab.record(both)["written"], lab.record(both)["repeated"]) == (0, 8)
    third = lab.write("r.jsonl", both + rows("A"))
    assert lab.refused("append", "outcome", "quiz", third)["code"] == "unknown-slot"
    assert arm_figures(lab.ok("verdict", "quiz")["result"], "correct") == [(3.5,)]


def test_an_answer_in_decomposed_letters_is_not_counted_wrong_in_silence(lab):
    lab.freeze(answers={**ANSWERS, "q1": "Köln"})
    told = lab.record([{"item": "q1", "arm": "A", "answer": unicodedata.normalize("NFD", "Köln")}])
    assert told["warnings"] or lab.claim()["result"]["arms"][0]["correct"] == 1
