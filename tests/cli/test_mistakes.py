"""A newcomer's slips lose nothing, and the answer says what to do."""

import io
import os
import shlex
import shutil
import subprocess
import zipfile

import pytest

import idkmesh_ledger
from idkmesh_ledger.cli.output import Terminal
from idkmesh_ledger.ledger.anchors.public import ADDRESSES
from support import tsa
from support.lab import PROGRAM, files_of, rows
from support.mesh import EXAMPLE

SCRIPT = """
import json, sys
for line in sys.stdin:
    print(json.dumps({"score": {"yes": 1, "no": 0}[json.loads(line)["candidate"]["answer"]]}))
"""
WRITERS = [
    ("report -o", "out.html"),
    ("report -o", "out.htm"),
    ("report -o", "out.md"),
    ("prove quiz -o", "out.csv"),
    ("anchor --request", "out.csv"),
    ("cosign -o", "out.csv"),
    ("export", "out.zip"),
    ("clone idkmesh.ledger", "out.zip"),
]


def bad_input(lab, *arguments):
    finding = lab.refused(*arguments, exit_code=2)
    assert finding["code"] == "bad-input"
    return finding["detail"]


def suggested(done):
    assert done.code == 0, done.err
    return shlex.split(done.out.rpartition("next: idkmesh-ledger ")[2])


def scripted(lab, command="python chk.py"):
    lab.write("quiz/chk.py", SCRIPT)
    return lab.cohort_file(plan={"evaluator": "command@1", "command": command})


def unrelated(name):
    if not name.endswith(".zip"):
        return b"<!doctype html>\nid,answer\nq1,yes\n"
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        archive.writestr("thesis.tex", "years of work")
    return data.getvalue()


@pytest.mark.parametrize(("command", "name"), WRITERS)
def test_an_output_replaces_only_an_empty_file_or_its_own_kind(lab, command, name):
    lab.freeze()
    path = lab.write(name, content := unrelated(name))
    assert f"{name} exists and is not" in bad_input(lab, *command.split(), name)
    assert path.read_bytes() == content

    path.write_bytes(b"")
    lab.ok(*command.split(), name)
    lab.ok(*command.split(), name)
    assert path.read_bytes()


def test_a_pin_and_a_paper_that_quotes_a_report_are_not_replaced(lab):
    lab.freeze()
    lab.write("pin", (lab.place / "checkpoint").read_bytes())
    assert "exists" in bad_input(lab, "cosign", "-o", "pin")
    lab.ok("report", "-o", "claim.md")
    lab.write("paper.md", b"# Our paper\n\n" + (lab.folder / "claim.md").read_bytes())
    assert "exists" in bad_input(lab, "report", "-o", "paper.md")


def test_a_report_is_a_page_or_markdown(lab):
    assert ".html, .htm or .md" in bad_input(lab, "report", "-o", "cohort.toml")
    assert not (lab.folder / "cohort.toml").exists()


@pytest.mark.parametrize(("field", "warned"), [("idd", True), ("n", False), (None, False)])
def test_an_id_field_that_the_items_lack_is_warned_of(lab, field, warned):
    lab.write("items.csv", "n,question\n0,one?\n1,two?\n")
    settings = {"id": "c", "items": "items.csv", "plan": {"evaluator": "reported@1"}}
    file = lab.write("c.json", {**settings, "id_field": field} if field else settings)
    said = [each for each in lab.ok("append", "cohort", file)["warnings"] if "id_field" in each]
    assert ["question" in each for each in said] == [True] * warned


@pytest.mark.parametrize("header", ["id", "task_id", "topic"])
def test_a_new_cohort_file_raises_no_warning_about_its_ids(lab, header):
    lab.ok("new", lab.write("items.csv", f"{header},question\na,one?\nb,two?\n"))
    assert lab.ok("append", "cohort", "cohort.toml")["warnings"] == []


@pytest.mark.parametrize(
    "command", ["python gone.py", "./gone", "bin/gone", "sh gone.sh", "python chk.py in/gone.json"]
)
def test_a_command_that_names_a_missing_file_cannot_be_frozen(lab, command):
    assert "gone" in bad_input(lab, "freeze", scripted(lab, command), "--uncalibrated", "later")


@pytest.mark.parametrize(
    "command", ["python ./chk.py", "python -m judge.py", "python chk.py --model org/model-4.1"]
)
def test_other_words_of_a_command_are_left_alone(lab, command):
    assert lab.ok("freeze", scripted(lab, command), "--uncalibrated", "later")["state"] == "frozen"


def test_only_a_draft_is_told_to_fix_its_script(lab):
    lab.ok("append", "cohort", scripted(lab))
    examples = lab.write("examples.csv", "item,expect,answer\nq1,reject,maybe\n")
    assert "Fix it" in bad_input(lab, "calibrate", "quiz", examples)

    lab.ok("freeze", "quiz", "--uncalibrated", "later")
    results = lab.write("r.jsonl", rows("A", wrong=["q1"]))
    said = bad_input(lab, "append", "outcome", "quiz", results)
    assert "Fix it" not in said and "as an error" in said and "append burn quiz" in said
    assert lab.record([{"item": "q1", "arm": "A", "error": "unscorable"}])["errors"] == 1


def test_a_backward_supersession_is_warned_of_and_can_be_declined(lab, monkeypatch):
    lab.freeze("v1")
    lab.freeze("v2", topic="other")
    monkeypatch.setattr(Terminal, "confirm", lambda self, question: False)
    before = files_of(lab.place)
    done = lab.cli("append", "supersession", "v2", "v1", "--reason", "harder")
    assert (done.code, files_of(lab.place)) == (130, before)
    assert "v1 was frozen before v2" in done.err and "error" not in done.err
    assert lab.ok("append", "supersession", "v1", "v2", "--reason", "harder")["warnings"] == []


@pytest.mark.parametrize(
    ("command", "unbuffered"),
    [("verify-chain --json", "1"), ("status", ""), ("status typo --json", "1"), ("--help", "")],
)
def test_a_closed_pipe_is_no_refusal(lab, command, unbuffered):
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing, "wb") as pipe:
        done = subprocess.run(
            [*PROGRAM, *command.split()],
            cwd=lab.folder,
            env={**os.environ, "PYTHONUNBUFFERED": unbuffered},
            stdout=pipe,
            stderr=subprocess.PIPE,
        )
    assert (done.returncode, done.stderr) == (141, b"")


@pytest.mark.parametrize(
    "command", ["status qz", "log --cohort qz", "check qz", "cat qz key.json", "cat qz", "show qz"]
)
def test_looking_at_a_mistyped_cohort_lists_the_known_ones(lab, command):
    lab.freeze()
    said = bad_input(lab, *command.split())
    assert "known cohorts: quiz" in said and "--ledger" not in said


def test_misplaced_arguments_are_put_right(lab):
    lab.freeze()
    lab.write("r.jsonl", rows("A"))
    assert "--ledger c.zip" in bad_input(lab, "status", "c.zip")
    assert "swapped" in bad_input(lab, "append", "outcome", "r.jsonl", "quiz")
    assert "swapped" in bad_input(lab, "calibrate", "r.jsonl", "quiz")


def test_a_draft_with_no_examples_is_sent_to_calibrate_and_a_waiver_shows(lab):
    wanted = ["calibrate", "quiz", "EXAMPLES"]
    assert suggested(lab.cli("append", "cohort", scripted(lab))) == wanted
    assert suggested(lab.cli("status")) == wanted
    lab.ok("freeze", "quiz", "--uncalibrated", "later")
    status = lab.ok("status")["cohorts"][0]
    assert status["calibration"] == lab.claim()["calibration"]["status"] == "waived"


def test_an_idkmesh_cohort_is_no_plan_and_needs_calibrating(lab):
    shutil.copytree(EXAMPLE, lab.folder / "mesh")
    assert "`append cohort`" in bad_input(lab, "append", "plan", "mesh/v1/cohort.json")
    done = lab.cli("append", "cohort", "mesh/v1/cohort.json", "--root", "mesh")
    assert suggested(done)[0] == "calibrate"


@pytest.fixture
def sigstore(tmp_path, monkeypatch):
    """An authority on loopback stands in for the service."""
    authority = tsa.Authority(tmp_path / "authority")
    with tsa.serve(authority) as url:
        monkeypatch.setitem(ADDRESSES, "sigstore", url)
        yield authority


@pytest.mark.parametrize("header", ["id,answer", "id,question"])
def test_the_hints_of_new_and_freeze_work_as_printed_and_anchor(lab, sigstore, header):
    own = ("--ledger", "my ledger", "--key", lab.ok("key", "new", "mine")["file"])
    done = lab.cli("new", lab.write("items.csv", f"{header}\nq1,yes\nq2,no\n"), *own)
    for verb in ("freeze", "anchor"):
        assert suggested(done)[0] == verb
        done = lab.cli(*suggested(done))
    assert suggested(done) == ["append", "outcome", "items/v1", "RESULTS", *own]
    checked = lab.ok("verify-chain", "my ledger", "--tsa-cert", sigstore.root_pem)
    assert checked["cohorts"][0]["order"] == "anchored"


def test_an_anchor_is_suggested_only_while_it_would_count(lab, sigstore, monkeypatch):
    def step(id):
        return lab.ok("status", id)["cohorts"][0]["next"]

    lab.freeze()
    assert step("quiz") == ["anchor", "--tsa", "sigstore"]
    lab.record(rows("A"))
    lab.ok("freeze", lab.cohort_file("old", topic="old"), "--retrospective")
    assert step("quiz")[:2] == step("old")[:2] == ["append", "outcome"]
    lab.ok("anchor", "--tsa", "sigstore")
    monkeypatch.setattr(sigstore, "reply", lambda request: b"out of order")
    assert lab.freeze("new", topic="new")["anchor"] is None
    assert step("new") == ["anchor"]


def test_following_the_suggestions_concludes_a_sealed_cohort(lab, sigstore):
    done = lab.cli("append", "cohort", lab.cohort_file(sealed=["key.json"]))
    lab.write(
        "RESULTS", "item,arm,answer\n" + "".join(f"q{n},{a},no\n" for n in "1234" for a in "AB")
    )
    for _ in ("freeze", "anchor", "outcome", "reveal", "verdict"):
        done = lab.cli(*suggested(done))
    assert suggested(done) == ["verify-chain"]


def test_a_reveal_with_a_gap_suggests_an_incomplete_verdict(lab):
    lab.freeze(sealed=["key.json"])
    lab.record(rows("A") + rows("B")[1:])
    done = lab.cli("append", "reveal", "quiz")
    assert "lacks 1 outcome," in done.err
    assert suggested(done) == suggested(lab.cli("status"))
    assert lab.ok(*suggested(done))["missing"] == 1


def test_new_tells_an_answer_key_from_a_signing_key(lab):
    items = lab.write("items.txt", "q1\nq2\n")
    key = lab.write("key.json", {"q1": "yes", "q2": "no"})
    assert "--answers" in bad_input(lab, "new", items, "--key", key)
    lab.ok("new", items, "--answers", key, "--key", lab.ok("key", "new", "mine")["file"])


def test_new_suggests_copying_items_from_elsewhere(lab):
    assert "Copy it here" in bad_input(lab, "new", lab.write("../items.txt", "q1\nq2\n"))


def test_record_takes_one_row(lab):
    lab.freeze()
    with lab.open() as ledger:
        assert ledger.record("quiz", rows("A")[0]).recorded == 1
        assert ledger.record("quiz", iter(rows("B"))).recorded == 4


@pytest.mark.parametrize(
    ("name", "call"),
    [
        ("incomplete", lambda ledger: ledger.verdict("quiz", incomplete=True)),
        ("cohort", lambda ledger: ledger.status(idkmesh_ledger.Receipt())),
        ("rows", lambda ledger: ledger.record("quiz", None)),
        ("files", lambda ledger: ledger.append_outcome("quiz", rows("A"))),
        ("columns", lambda ledger: ledger.append_outcome("quiz", "r", columns={"item": 1})),
        ("repeat", lambda ledger: ledger.append_outcome("quiz", "r", repeat=True)),
        ("void", lambda ledger: ledger.append_disclosure("quiz", "text", void="no")),
        ("place", idkmesh_ledger.verify_chain),
        ("place", idkmesh_ledger.Ledger),
    ],
)
def test_an_argument_of_the_wrong_type_is_bad_input(lab, name, call):
    with lab.open() as ledger, pytest.raises(idkmesh_ledger.InputError, match=f"`{name}` must be"):
        call(ledger)


def test_a_request_is_told_from_its_response(lab):
    lab.ok("anchor", "--request", "f.tsq")
    assert "is the request" in bad_input(lab, "anchor", "--response", "f.tsq")


def test_a_dry_run_says_what_would_happen(lab):
    assert "quiz would be frozen" in lab.cli("freeze", lab.cohort_file(), "--dry-run").out
    lab.freeze()
    lab.write("r.jsonl", rows("A"))
    for command, wording in {
        "append outcome quiz r.jsonl": "would record 4 outcomes",
        "append burn quiz --cause other --reason easy": "would burn quiz",
        "verdict quiz --incomplete early": "quiz: would be",
        "anchor --request f.tsq": "would write the request",
        "new quiz/items.jsonl": "would write cohort.toml",
        "clone idkmesh.ledger copy": "would copy",
    }.items():
        said = lab.cli(*command.split(), "--dry-run").out
        assert wording in said and "next:" not in said


@pytest.mark.parametrize("target", ["copy", "copy.zip"])
def test_a_dry_clone_writes_nothing_and_foretells_the_real_one(lab, target):
    for change in (lambda: None, lab.freeze, lambda: None):
        change()
        before = files_of(lab.folder), os.listdir(lab.folder)
        dry = lab.ok("clone", lab.place, target, "--dry-run")
        assert (files_of(lab.folder), os.listdir(lab.folder)) == before
        assert dry == {**lab.ok("clone", lab.place, target), "dry_run": True}
