"""Today's code and the real release 1, taking turns on one ledger with one key and one cache."""

import subprocess

import pytest
from released.answers import changes

from support.lab import Done, Lab, rows

pytestmark = pytest.mark.interop


class OldLab(Lab):
    """A lab whose commands are run by release 1."""

    def cli(self, *arguments):
        command = ["idkmesh-ledger-1", *map(str, arguments)]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True)
        return Done(done.returncode, done.stdout, done.stderr)


@pytest.fixture
def old(tmp_path):
    """A ledger that release 1 started, with one cohort concluded."""
    lab = OldLab(tmp_path / "lab", init=False)
    lab.ok("init")
    lab.conclude("first", topic="first")
    return lab


@pytest.fixture
def new(old):
    """The same folder, under today's code."""
    return Lab(old.folder, init=False)


def agreed_verdicts(old, new):
    for question in (["verify-chain"], ["reproduce", "--allow-exec"]):
        answer = old.ok(*question)
        assert changes(answer, new.ok(*question)) == []
    return {claim["id"]: claim["verdict"] for claim in answer["cohorts"]}


def test_release_1_reads_what_today_adds_to_its_ledger(old, new):
    new.ok("key", "new", "ci.key")
    new.ok("key", "add", "ci.key.pub", "--role", "runner", "--name", "ci")
    new.write("second/examples.csv", "item,expect,class,answer\nq1,accept,a,yes\nq1,reject,b,no\n")
    plan = {"evaluator": "answer-key@1", "key": "key.json", "examples": "examples.csv"}
    new.freeze("second", topic="second", plan=plan)
    table = new.write("a.csv", "task;answer\nq1;yes\nq2;no\nq3;yes\nq4;no\n".encode("utf-16"))
    options = ["--arm", "A", "--map", "item=task", "--key", "ci.key"]
    new.ok("append", "outcome", "second", table, *options)
    with new.open() as ledger, ledger.run("second", arm="B", root=new.folder / "second") as run:
        run.record(rows("B", wrong=["q1"]))
    new.ok("append", "disclosure", "second", "--item", "q1", "--text", "It is ambiguous.")
    new.ok("verdict", "second")
    new.ok("key", "revoke", "ci")
    new.ok("append", "supersession", "first", "second", "--reason", "Harder items.")
    new.ok("append", "burn", "first", "--cause", "no-headroom", "--reason", "Too easy.")
    new.ok("key", "new", "ann.key")
    new.ok("cosign", "--name", "example.org/ann", "--key", "ann.key")
    new.ok("anchor", "--cosignature", "cosigned.checkpoint")
    assert agreed_verdicts(old, new) == {"first": "PASS", "second": "FAIL"}
    new.ok("export", "claim.zip")
    assert old.ok("reproduce", "claim.zip")["complete"]


@pytest.mark.parametrize("order", [("old", "new"), ("new", "old")])
def test_each_finishes_a_sealed_cohort_that_the_other_froze(order, old, new):
    freezer, finisher = ({"old": old, "new": new}[name] for name in order)
    freezer.freeze(sealed=["key.json"])
    freezer.record(rows("A", wrong=("q1", "q2")))
    finisher.record(rows("B"))
    finisher.ok("append", "reveal", "quiz")
    finisher.ok("verdict", "quiz")
    assert agreed_verdicts(old, new) == {"first": "PASS", "quiz": "PASS"}


def test_both_refuse_a_changed_byte_in_a_new_entry(old, new):
    new.ok("append", "disclosure", "first", "--text", "a warm room")
    for segment in new.place.rglob("*.seg"):
        segment.write_bytes(segment.read_bytes().replace(b"a warm room", b"a cold room"))
    for lab in (old, new):
        assert lab.refused("verify-chain")["code"] == "bad-signature"


def test_release_1_cannot_tell_once_the_ledger_is_upgraded(old, new):
    before = old.claim("first")
    seq = new.ok("append", "upgrade")["seq"]
    for command in (
        ["verify-chain"],
        ["reproduce"],
        ["append", "disclosure", "first", "--text", "x"],
    ):
        assert old.refused(*command, exit_code=3)["code"] == "unsupported-version"
    assert old.findings() == [("unsupported-version", seq)]
    assert changes(before, new.claim("first")) == []


def test_release_1_cannot_tell_on_a_new_ledger(lab):
    assert OldLab(lab.folder, init=False).findings() == [("unsupported-version", 0)]
