"""Rejoining loses no entry and improves no claim."""

import os
import random

import pytest

from idkmesh_ledger import new_key, verify_proof
from idkmesh_ledger.ledger.format.segments import frame
from idkmesh_ledger.store.objects import digest_of
from idkmesh_ledger.write import rejoining
from support import tsa
from support.forgery import Forger
from support.lab import ANSWERS, Lab, files_of, rows

WINNING = rows("A", wrong=("q1", "q2")) + rows("B")


def rejoin(lab, other, *options):
    """Also checks that every entry's bytes are kept, and that writer and verifier agree."""
    raws = [entry.raw for side in (lab, other) for entry in Forger(side.place).entries()]
    receipt = lab.ok("rejoin", other.place, *options)
    stored = b"".join(files_of(lab.place).values())
    assert all(raw in stored for raw in raws)
    fields = ("id", "state", "order", "outcomes", "missing", "verdict")
    views = [lab.ok(command)["cohorts"] for command in ("status", "verify-chain")]
    written, verified = ([[c[name] for name in fields] for c in view] for view in views)
    assert written == verified
    return receipt


def codes(receipt):
    return {(each["kind"], each["code"]) for each in receipt["conflicts"]}


@pytest.fixture
def other(lab, split):
    lab.freeze()
    return split()


def test_outcomes_of_both_sides_count_once_however_often_they_are_rejoined(lab, other):
    lab.record(WINNING[:5])
    other.record(WINNING[4:7])
    before = files_of(lab.place)
    assert lab.ok("rejoin", other.place, "--dry-run")["kept"] == 3
    assert files_of(lab.place) == before

    assert [rejoin(lab, other)[name] for name in ("kept", "conflicts")] == [3, []]
    assert rejoin(lab, other)["written"] == 0
    other.record(WINNING[7:])
    assert rejoin(lab, other)["kept"] == 1

    assert lab.ok("verdict", "quiz")["verdict"] == "PASS"
    assert (lab.claim()["outcomes"], lab.claim()["order"]) == (8, "chain-order")


def test_a_kept_entry_has_no_proof_but_that_of_its_fork(lab, other):
    lab.record(WINNING[:4])
    other.record(WINNING[4:])
    rejoin(lab, other)
    kept = next(entry for entry in lab.ok("log")["entries"] if entry["kept_by"])
    proof = lab.folder / "entry.tlog-proof"
    assert "another branch" in lab.refused("prove", kept["id"], "-o", proof, exit_code=2)["detail"]
    assert not proof.exists()
    lab.ok("prove", str(kept["kept_by"]), "-o", proof)
    assert verify_proof(proof).entry["kind"] == "fork"


def test_a_copy_that_only_continues_needs_no_fork(lab, other):
    other.record(WINNING)
    assert rejoin(other, lab)["kept"] == 0
    assert rejoin(lab, other)["kept"] == 8
    assert files_of(lab.place) == files_of(other.place)


def test_a_copy_is_not_called_kept_when_a_writer_got_in_first(lab, other, monkeypatch):
    other.record(WINNING[1:])
    plan = rejoining._Other.plan

    def overtaken(*arguments):
        build = plan(*arguments)
        lab.record(WINNING[:1])
        return build

    with monkeypatch.context() as patch:
        patch.setattr(rejoining._Other, "plan", overtaken)
        done = lab.cli("--json", "rejoin", other.place)
    assert (done.code, "run this again" in done.out) == (3, True)
    assert (rejoin(lab, other)["kept"], lab.claim()["outcomes"]) == (7, 8)


@pytest.mark.parametrize("seed", range(4))
def test_three_copies_rejoined_in_any_order_agree(lab, other, split, seed):
    chance, labs = random.Random(seed), [lab, other, split("third")]
    contradiction = rows("B", wrong=["q1"], items=["q1"]) * (seed % 2)
    lab.record(WINNING[4:5])
    for row in contradiction:
        other.record([row])
    for row in WINNING[:4] + WINNING[5:]:
        chance.choice(labs).record([row])
        rejoin(*chance.sample(labs, 2))
    for ours, theirs in [(0, 1), (0, 2), (1, 0), (2, 1)]:
        rejoin(labs[ours], labs[theirs])

    claims = [each.claim() for each in labs]
    assert [(c["outcomes"], c["conflicts"] > 0) for c in claims] == [(8, bool(contradiction))] * 3


@pytest.mark.parametrize("winner_stands", [True, False])
def test_conflicting_outcomes_settle_nothing_whichever_side_stands(lab, other, winner_stands):
    lab.record(WINNING)
    other.record(rows("A") + rows("B"))
    assert [side.ok("verdict", "quiz")["verdict"] for side in (lab, other)] == ["PASS", "FAIL"]
    ours, theirs = (lab, other) if winner_stands else (other, lab)
    assert codes(rejoin(ours, theirs)) == {("outcome", "closed"), ("verdict", "closed")}
    assert (ours.claim()["verdict"], ours.claim()["conflicts"]) == ("CONTESTED", 3)


def test_the_same_results_and_verdict_on_both_sides_are_no_conflict(lab, other):
    for side in (lab, other):
        side.record(WINNING)
        side.ok("verdict", "quiz")
    assert (rejoin(lab, other)["conflicts"], lab.claim()["verdict"]) == ([], "PASS")


def test_a_repeated_outcome_still_brings_its_early_date(lab, other):
    lab.record(WINNING)
    os.utime(early := other.write("early.jsonl", WINNING), (1e9, 1e9))
    other.ok("append", "outcome", "quiz", early)
    rejoin(lab, other)
    assert lab.claim()["order"] == "retrospective"


def test_a_whole_experiment_on_the_other_side_keeps_its_claim(lab, other):
    lab.record(WINNING)
    other.conclude("second", topic="second")
    assert rejoin(lab, other)["conflicts"] == []
    claim = lab.claim("second")
    assert (claim["order"], claim["verdict"]) == ("chain-order", "PASS")
    assert claim["exposure"]["status"] == "fresh"
    assert lab.cli("reproduce").code == 0


def test_the_same_freeze_on_both_sides_is_harmless_until_the_other_has_results(lab, split):
    other = split()
    lab.conclude()
    other.freeze()
    assert (rejoin(lab, other)["conflicts"], lab.claim()["verdict"]) == ([], "PASS")
    other.record(WINNING)
    rejoin(lab, other)
    assert (lab.claim()["order"], lab.claim()["verdict"]) == ("retrospective", "CONTESTED")


def test_a_burn_under_the_other_sides_freeze_contests_ours(lab, split):
    other = split()
    lab.conclude()
    other.freeze()
    other.ok("append", "burn", "quiz", "--cause", "evaluator-defect", "--reason", "wrong key")
    rejoin(lab, other)
    assert lab.claim()["verdict"] == "CONTESTED"


@pytest.mark.parametrize("shared_draft", [False, True])
def test_items_run_under_a_refused_freeze_are_never_fresh_again(lab, split, shared_draft):
    if shared_draft:
        lab.ok("append", "cohort", lab.cohort_file(topic="theirs"))
    other = split()
    lab.freeze(topic="ours")
    other.ok("freeze", "quiz" if shared_draft else other.cohort_file(topic="theirs"))
    rejoin(lab, other)
    other.record(WINNING)
    rejoin(lab, other)
    for topic in ("theirs", "new"):
        lab.freeze(topic, topic=topic)
    assert lab.claim("theirs")["exposure"]["status"] == "unknown"
    assert lab.claim("new")["exposure"]["status"] == "fresh"


def test_a_freeze_is_not_fresh_beside_the_other_sides_outcomes_on_its_items(lab, other, split):
    lab.freeze("second")
    other.record(WINNING)
    mirror = split("mirror", other)
    assert ("freeze", "seen-item") in codes(rejoin(mirror, lab))
    rejoin(lab, other)
    assert lab.claim("second")["exposure"]["status"] != "fresh"


def test_a_key_revealed_on_the_other_side_exposes_items_and_contests_our_outcomes(lab, split):
    lab.freeze(sealed=["key.json"])
    other = split()
    other.ok("append", "reveal", "quiz")
    other.freeze("second")
    assert other.claim("second")["exposure"]["status"] == "exposed"
    quiet = split("quiet")
    quiet.ok("append", "disclosure", "quiz", "--text", "nothing ran")
    lab.record(WINNING)

    assert rejoin(quiet, other)["conflicts"] == []
    assert quiet.claim("second")["exposure"]["status"] == "exposed"
    assert ("reveal", "closed") in codes(rejoin(lab, other))
    lab.ok("verdict", "quiz")
    assert lab.claim()["verdict"] == "CONTESTED"


def test_an_anchor_counts_only_if_it_precedes_the_split(lab, other, split, tmp_path):
    authority = tsa.Authority(tmp_path / "tsa")
    with tsa.serve(authority) as url:
        lab.ok("anchor", "--tsa", url)
    lab.ok("anchor", "--forget")
    after, mirror = split("after"), split("mirror", other)

    def order(side):
        return side.claim("quiz", "--tsa-cert", authority.root_pem)["order"]

    lab.record(WINNING[:1])
    after.record(WINNING[1:2])
    rejoin(lab, after)
    assert order(lab) == "anchored"
    other.record(WINNING[2:])
    rejoin(lab, other)
    assert order(lab) == "chain-order"
    mirror.record(WINNING[2:])
    rejoin(mirror, after)
    assert order(mirror) == "chain-order"


def test_kept_outcomes_lie_beyond_an_earlier_pin(lab, other):
    ours, theirs = lab.record(WINNING[:3])["head"], other.record(WINNING[3:])["head"]
    rejoin(lab, other)
    assert lab.claim("quiz", "--pin", ours)["outcomes_beyond_pin"] >= 5
    assert lab.findings("--pin", theirs) == [("pin-mismatch", None)]


def test_a_key_added_on_the_other_side_signs_there_and_here(lab, other, member):
    key = member("ci", "runner", to=other)
    other.ok("append", "outcome", "quiz", other.write("r.jsonl", WINNING[:4]), "--key", key)
    lab.record(WINNING[4:5])
    assert rejoin(lab, other)["conflicts"] == []
    lab.ok("append", "outcome", "quiz", lab.write("r.jsonl", WINNING[5:]), "--key", key)
    assert lab.claim()["coverage"]["by_other_keys"] == 7


def test_a_revoked_key_gets_nothing_in_through_a_branch(lab, member, split):
    key = member("old", "admin", "runner")
    lab.freeze()
    other = split()
    lab.ok("key", "revoke", "old")
    other.ok("append", "outcome", "quiz", other.write("r.jsonl", WINNING), "--key", key)
    other.ok("key", "add", new_key(lab.folder / "friend"), "--role", "admin", "--key", key)
    other.ok("key", "revoke", "old")
    assert codes(rejoin(lab, other)) == {("outcome", "unauthorized"), ("key", "unauthorized")}
    assert (lab.claim()["outcomes"], len(lab.ok("key", "list")["keys"])) == (0, 2)


def test_the_rejoiners_key_may_be_retired_by_the_branch(lab, other):
    new_key(new := lab.folder / "new.key")
    other.ok("key", "rotate", new)
    lab.record(WINNING)
    assert "retired" in rejoin(lab, other)["warnings"][0]
    lab.ok("verdict", "quiz", "--key", new)
    assert lab.ok("verify-chain")["warnings"] == []


@pytest.mark.parametrize("case", ["shared", "theirs", "in-conflict", "by-a-revoked-admin", "ours"])
def test_a_redacted_object_does_not_come_back(lab, member, split, case):
    admin = member("admin", "admin")
    lab.freeze()
    leaky = lab.write("leaky.jsonl", rows("A") + rows("B", items=["q1"]))
    digest = digest_of(leaky.read_bytes())
    if case in ("shared", "ours"):
        lab.ok("append", "outcome", "quiz", leaky)
    other = split()
    other.ok("append", "outcome", "quiz", leaky)
    if case == "in-conflict":
        lab.record(rows("A", wrong=ANSWERS) + rows("B", wrong=ANSWERS))
    if case == "by-a-revoked-admin":
        lab.ok("key", "revoke", "admin")
    redactor = lab if case == "ours" else other
    redactor.ok("append", "redaction", digest, "--reason", "leak", "--key", admin)
    for side in (lab, other):
        side.ok("append", "disclosure", "quiz", "--text", side.folder.name)

    rejoin(lab, other)

    assert [each["object"] for each in lab.ok("verify-chain")["redactions"]] == [digest]
    assert leaky.read_bytes() not in files_of(lab.place).values()


def test_no_redaction_can_take_away_what_a_conflict_was_judged_by(lab, other):
    lab.record(WINNING)
    other.conclude("second")
    before = files_of(lab.place)
    assert ("freeze", "seen-item") in codes(rejoin(lab, other))
    lab.conclude("third", topic="ours")
    other.conclude("third", topic="theirs")
    rejoin(lab, other)
    for name in files_of(lab.place).keys() - before.keys():
        if name.startswith("objects/"):
            digest = "b3:" + name.removeprefix("objects/").replace("/", "")
            lab.cli("append", "redaction", digest, "--reason", "all that can go")
    assert lab.ok("verify-chain")["redactions"]


def test_log_and_show_find_kept_entries(lab, other):
    lab.record(WINNING[:1])
    kept = other.record(WINNING[1:2])["entry"]
    rejoin(lab, other)
    assert kept in lab.cli("log", "--json", "--cohort", "quiz", "--kind", "outcome").out
    assert lab.ok("show", kept)["id"] == kept


def test_another_ledger_a_damaged_copy_and_a_runner_are_refused(lab, member, split, tmp_path):
    runner = member("ci", "runner")
    lab.freeze()
    other = split()
    lab.record(WINNING[:1])
    other.record(WINNING[1:])
    assert lab.refused("rejoin", Lab(tmp_path / "stranger").place)["code"] == "fork"
    assert lab.refused("rejoin", other.place, "--key", runner)["code"] == "unauthorized"
    max(other.place.glob("log/*/*.seg")).unlink()
    assert lab.refused("rejoin", other.place)["code"] == "truncated"


@pytest.mark.parametrize(
    ("flaw", "code"),
    [
        ("none", None),
        ("by-a-runner", "unauthorized"),
        ("of-another-ledger", "broken-link"),
        ("grafted", "broken-link"),
        ("with-a-gap", "broken-link"),
        ("unsigned", "bad-signature"),
        ("cut", "malformed"),
        ("empty", "malformed"),
    ],
)
def test_a_forged_fork_fails_verification(lab, member, split, tmp_path, flaw, code):
    runner = member("ci", "runner")
    lab.freeze()
    other = split()
    with other.open() as ledger:
        ledger.record("quiz", WINNING)
    branch = [entry.raw for entry in Forger(other.place).entries()[-9:]]
    stranger = Lab(tmp_path / "stranger")
    stranger.freeze()
    foreign = [entry.raw for entry in Forger(stranger.place).entries()]
    content = {
        "of-another-ledger": frame(foreign),
        "grafted": frame(branch[:1] + foreign[1:]),
        "with-a-gap": frame(branch[:2] + branch[3:]),
        "unsigned": frame([*branch[:-1], branch[-1][:-64] + bytes(64)]),
        "cut": frame(branch)[:-1],
        "empty": b"",
    }.get(flaw, frame(branch))
    forger = Forger(lab.place, runner if flaw == "by-a-runner" else None)
    forged = forger.append("fork", {"entries": forger.put(content), "holdings": forger.put([])})
    assert lab.findings() == ([(code, forged.seq)] if code else [])


@pytest.mark.parametrize("kind", ["burn", "outcome", "cohort", "key", "fork", "genesis", "novel"])
def test_a_strangers_odd_entry_in_a_branch_changes_nothing(lab, kind):
    lab.conclude()
    new_key(key := lab.folder / "stranger")
    forger = Forger(lab.place)
    shared = forger.entries()[-2]
    odd = Forger(lab.place, key).sign(kind, {"cohort": ["quiz"], "id": 3}, shared)
    entries = forger.put(frame([shared.raw, odd.raw]))
    forger.append("fork", {"entries": entries, "holdings": forger.put([])})
    assert lab.claim()["verdict"] == "PASS"
    assert lab.cli("log").code == 0


@pytest.mark.parametrize(("answer", "verdict"), [("no", "PASS"), ("yes", "CONTESTED")])
def test_a_refused_calibration_contests_the_cohort_only_if_it_was_red(lab, split, answer, verdict):
    lab.ok("append", "cohort", lab.cohort_file())
    other = split()
    for side, item, given in ((lab, "q1", "yes"), (other, "q2", answer)):
        example = {"item": item, "expect": "accept", "answer": given}
        side.cli("calibrate", "quiz", side.write("examples.jsonl", [example]))
    lab.ok("freeze", "quiz")
    lab.record(WINNING)
    lab.ok("verdict", "quiz")
    assert codes(rejoin(lab, other)) == {("calibration", "uncalibrated")}
    assert lab.claim()["verdict"] == verdict
