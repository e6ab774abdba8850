"""Today's code and each real release, taking turns on one ledger with one key and one cache."""

import shutil
import subprocess

import pytest
from released.answers import changes
from released.releases import RELEASES

from idkmesh_ledger.ledger.format.segments import frame
from support.forgery import Forger
from support.lab import ANSWERS, GATE, Done, Lab, files_of, rows

pytestmark = pytest.mark.interop

KEY_2 = {"evaluator": "answer-key@2", "key": "key.json", "match": "text"}
WITH_LATER_ARMS = {**GATE, "later_arms": {"pass_if": "mean(new.score - A.score) > 0"}}
JUDGE = """import json, sys
for line in sys.stdin:
    answer = json.loads(line)["candidate"]["answer"]
    score = int(answer != "maybe")
    print(json.dumps({"score": score, "note": "read", "values": {"length": len(answer)}}))
"""


class OldLab(Lab):
    """A lab whose commands are run by a release."""

    def __init__(self, folder, release):
        super().__init__(folder, init=False)
        self.release = release

    def cli(self, *arguments):
        command = [self.release.program, *map(str, arguments)]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True)
        return Done(done.returncode, done.stdout, done.stderr)


def under_rules(version):
    """For a test of what came with these rules: only the releases that have them."""
    releases = [release for release in RELEASES if version <= release.facts.RULES]
    return pytest.mark.parametrize("release", releases, ids=str)


def before_rules(version):
    """For a test of the releases that lack these rules."""
    releases = [release for release in RELEASES if version > release.facts.RULES]
    return pytest.mark.parametrize("release", releases, ids=str)


@pytest.fixture
def old(release, tmp_path):
    """A ledger that the release started, with one cohort concluded."""
    lab = OldLab(tmp_path / "old", release)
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


@under_rules(1)
def test_a_release_reads_what_today_adds_to_its_ledger(old, new):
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


@under_rules(1)
@pytest.mark.parametrize("order", [("old", "new"), ("new", "old")])
def test_each_finishes_a_sealed_cohort_that_the_other_froze(order, old, new):
    freezer, finisher = ({"old": old, "new": new}[name] for name in order)
    freezer.freeze(sealed=["key.json"])
    freezer.record(rows("A", wrong=("q1", "q2")))
    finisher.record(rows("B"))
    finisher.ok("append", "reveal", "quiz")
    finisher.ok("verdict", "quiz")
    assert agreed_verdicts(old, new) == {"first": "PASS", "quiz": "PASS"}


@under_rules(1)
def test_both_refuse_a_changed_byte_in_a_new_entry(old, new):
    new.ok("append", "disclosure", "first", "--text", "a warm room")
    for segment in new.place.rglob("*.seg"):
        segment.write_bytes(segment.read_bytes().replace(b"a warm room", b"a cold room"))
    for lab in (old, new):
        assert lab.refused("verify-chain")["code"] == "bad-signature"


@under_rules(2)
@pytest.mark.parametrize("order", [("old", "new"), ("new", "old")])
def test_they_take_turns_at_packs_amendments_and_later_arms(order, old, new):
    first, second = ({"old": old, "new": new}[name] for name in order)
    settings = {"plan": KEY_2, "criterion": WITH_LATER_ARMS, "packed": True, "retries": 1}
    first.freeze(**settings)
    second.cohort_file(title="Amended in time", **settings)
    second.ok("append", "amendment", "quiz", "--reason", "It had no title.")
    first.record([{"item": "q1", "arm": "A", "error": "timeout"}, *rows("B")])
    second.record(rows("A", wrong=("q1", "q2")))
    first.write("quiz/key.json", {**ANSWERS, "q1": "maybe"})
    first.ok("append", "amendment", "quiz", "--reason", "One answer was wrong.")
    second.ok("verdict", "quiz")
    second.ok("append", "arm", "quiz", "C")
    first.ok("append", "outcome", "quiz", first.write("c.jsonl", rows("C")), "--arm", "C")
    assert second.ok("verdict", "quiz", "--arm", "C")["verdict"] == "PASS"
    assert agreed_verdicts(old, new) == {"first": "PASS", "quiz": "PASS"}
    assert [each["verdict"] for each in old.claim()["amendments"]] == ["PASS", "FAIL"]


@under_rules(2)
@pytest.mark.parametrize("order", [("old", "new"), ("new", "old")])
def test_one_keeps_the_key_and_the_other_submits_and_reveals(order, old, new):
    keeper, other = ({"old": old, "new": new}[name] for name in order)
    keeper.freeze(plan=KEY_2, criterion=WITH_LATER_ARMS, sealed=["key.json"])
    keeper.record(rows("A", wrong=("q1", "q2")) + rows("B"))
    other.ok("key", "new", "outsider.key")
    answers = other.write("ours.jsonl", rows("ours", wrong=["q3"]))
    other.ok("submit", "quiz", answers, "--arm", "ours", "--key", "outsider.key", "-o", "ours.sub")
    keeper.ok("append", "submission", "ours.sub")
    keeper.ok("append", "standings", "quiz")
    other.ok("prove", "--submission", "ours.sub")
    other.ok("append", "reveal", "quiz")
    other.ok("verdict", "quiz")
    assert agreed_verdicts(old, new) == {"first": "PASS", "quiz": "PASS"}
    board = old.ok("leaderboard", "--cohort", "quiz")
    assert [row["arm"] for row in board["arms"]] == ["B", "ours", "A"]
    assert changes(board, new.ok("leaderboard", "--cohort", "quiz")) == []


@under_rules(2)
def test_a_release_reads_the_values_notes_and_fork_that_today_adds(old, new):
    new.write("judged/judge.py", JUDGE)
    new.write("judged/examples.csv", "item,expect,answer\nq1,accept,yes\nq1,reject,maybe\n")
    plan = {"evaluator": "command@2", "command": "python judge.py", "examples": "examples.csv"}
    new.freeze("judged", topic="judged", plan=plan, values={"length": "number"})
    criterion = {"pass_if": "mean(B.seconds - A.seconds) < 0"}
    measured = {"plan": {"evaluator": "measured@1"}, "values": {"seconds": "number"}}
    new.freeze("timed", topic="timed", criterion=criterion, **measured)
    elsewhere = Lab(shutil.copytree(new.folder, new.folder.with_name("other")), init=False)
    new.record(rows("A", wrong=("q1", "q2")) + rows("B"), "judged")
    for arm, seconds in {"A": 9, "B": 4}.items():
        elsewhere.record([{**row, "seconds": seconds} for row in rows(arm)], "timed")
    new.ok("rejoin", elsewhere.place)
    for id in ("judged", "timed"):
        new.ok("verdict", id)
    assert agreed_verdicts(old, new) == {"first": "PASS", "judged": "PASS", "timed": "PASS"}


def assert_cannot_tell(old, cohort, seq):
    """It exits 3 at the first entry of rules that it lacks, and writes nothing."""
    before = files_of(old.place)
    for command in (
        ["verify-chain"],
        ["verify-chain", "--cohort", cohort],
        ["reproduce"],
        ["status"],
        ["append", "disclosure", cohort, "--text", "x"],
    ):
        assert old.refused(*command, exit_code=3)["code"] == "unsupported-version"
    assert old.findings() == [("unsupported-version", seq)]
    assert files_of(old.place) == before


@before_rules(3)
def test_a_release_cannot_tell_once_its_ledger_is_upgraded(old, new):
    before = old.claim("first")
    seq = new.ok("append", "upgrade")["seq"]
    assert_cannot_tell(old, "first", seq)
    assert changes(before, new.claim("first")) == []
    new.freeze("second", topic="second")
    assert new.claim("second")["rules"] >= 3


@before_rules(3)
def test_a_release_cannot_tell_on_a_new_ledger(release, lab):
    lab.conclude()
    assert lab.claim()["rules"] >= 3
    assert_cannot_tell(OldLab(lab.folder, release), "quiz", 0)


def an_outcome_with_unread_fields(forger):
    body = {**forger.last("outcome").body, "unread": forger.put(b"fields")}
    return "outcome", body


def a_cohort_with_no_arm(forger):
    return "cohort", {**forger.last("cohort").body, "arms": []}


@pytest.mark.parametrize("of_rules_3", [an_outcome_with_unread_fields, a_cohort_with_no_arm])
@pytest.mark.parametrize("release", [r for r in RELEASES if r.facts.RULES == 2], ids=str)
def test_a_forged_branch_that_a_release_rejoined_keeps_its_verdicts(of_rules_3, old, new):
    other = shutil.copytree(old.place, old.folder / "other.ledger")
    forger = Forger(other)
    last_shared = forger.entries()[-1]
    forged = forger.sign(*of_rules_3(forger), last_shared)
    entries = forger.put(frame([last_shared.raw, forged.raw]))
    forger.append("fork", {"entries": entries, "holdings": forger.put([])})
    old.ok("append", "disclosure", "first", "--text", "Meanwhile.")
    old.ok("rejoin", other)
    assert (old.claim("first")["verdict"], new.claim("first")["verdict"]) == ("PASS", "PASS")
    assert changes(old.claim("first"), new.claim("first")) == []
