"""Which rules judge an entry, and what is said of anything newer."""

import json
import shutil
from hashlib import sha256

import pytest

from idkmesh_ledger import schemas
from idkmesh_ledger.core.model.versions import NEWEST
from idkmesh_ledger.core.rules.kinds import KINDS
from support.forgery import Forger
from support.lab import Lab, rows

LATEST = NEWEST.number


@pytest.fixture
def old(tmp_path):
    return Lab(tmp_path / "old", rules=1)


def rules_of(lab):
    return {claim["id"]: claim["rules"] for claim in lab.ok("verify-chain")["cohorts"]}


def test_a_new_ledger_needs_no_upgrade(lab):
    assert (lab.ok("status")["rules"], lab.ok("append", "upgrade")["written"]) == (LATEST, 0)


def test_only_an_admin_upgrades_and_only_once(old):
    old.ok("key", "new", "ann.key")
    old.ok("key", "add", "ann.key.pub", "--role", "author")
    assert old.refused("append", "upgrade", "--key", "ann.key")["code"] == "unauthorized"
    assert [old.ok("append", "upgrade")["written"] for _ in range(2)] == [1, 0]
    assert old.ok("status")["rules"] == LATEST


@pytest.mark.parametrize("rules", range(1, LATEST + 1))
def test_a_ledger_cannot_move_to_rules_that_are_not_newer(lab, rules):
    Forger(lab.place).append("upgrade", {"rules": rules})
    assert lab.findings() == [("malformed", 1)]


def test_a_cohort_keeps_the_rules_of_its_freeze(old):
    old.freeze("before", topic="a")
    old.ok("append", "cohort", old.cohort_file("draft", topic="b"))
    old.ok("append", "upgrade")
    old.record(rows("A") + rows("B"), "before")
    old.ok("freeze", "draft")
    assert rules_of(old) == {"before": 1, "draft": LATEST}


@pytest.mark.parametrize(("ours", "theirs"), [(1, 1), (1, LATEST), (LATEST, 1), (LATEST, LATEST)])
def test_a_kept_branch_is_judged_by_its_own_rules(old, tmp_path, ours, theirs):
    other = Lab(shutil.copytree(old.folder, tmp_path / "other"), init=False)
    for lab, name, rules in ((old, "ours", ours), (other, "theirs", theirs)):
        if rules == LATEST:
            lab.ok("append", "upgrade")
        lab.conclude(name, topic=name)
    assert old.ok("rejoin", other.place)["conflicts"] == []
    assert rules_of(old) == {"ours": ours, "theirs": theirs}
    assert old.ok("status")["rules"] == max(ours, theirs)


def test_an_upgrade_that_was_refused_lifts_no_branch(old, tmp_path):
    old.ok("key", "new", "ann.key")
    old.ok("key", "add", "ann.key.pub", "--role", "admin", "--name", "ann")
    other = Lab(shutil.copytree(old.folder, tmp_path / "other"), init=False)
    old.ok("key", "revoke", "ann")
    other.ok("append", "upgrade", "--key", "ann.key")
    other.freeze()
    assert [each["code"] for each in old.ok("rejoin", other.place)["conflicts"]] == ["unauthorized"]
    assert (old.ok("status")["rules"], rules_of(old)) == (1, {"quiz": 1})


def newer(forger, what, version):
    cohort = forger.last("cohort").body
    criterion = {**cohort["criterion"], "version": version, "prior": "flat"}
    return {
        "criterion": ("cohort", {**cohort, "criterion": criterion}),
        "evaluator": ("plan", {"evaluator": f"answer-key@{version}", "field": "a", "depth": 2}),
        "rules": ("upgrade", {"rules": version, "notes": "new"}),
        "kind": ("appeal" if version > 1 else "burn", {"cohort": "quiz", "grounds": []}),
    }[what]


@pytest.mark.parametrize("what", ["criterion", "evaluator", "rules", "kind"])
@pytest.mark.parametrize(
    ("version", "code", "exit_code"), [(99, "unsupported-version", 3), (1, "malformed", 1)]
)
def test_unknown_fields_are_no_fault_in_what_is_newer(lab, what, version, code, exit_code):
    lab.ok("append", "cohort", lab.cohort_file())
    forger = Forger(lab.place)
    seq = forger.append(*newer(forger, what, version)).seq
    assert (lab.findings(), lab.cli("verify-chain").code) == ([(code, seq)], exit_code)


def test_a_later_kind_is_refused_by_earlier_rules_with_the_way_out(old, monkeypatch):
    old.freeze("before", topic="a")
    monkeypatch.setitem(KINDS, "disclosure", KINDS["disclosure"]._replace(since=2))
    refusal = old.refused("append", "disclosure", "before", "--text", "x")
    assert refusal["code"] == "needs-upgrade" and "append upgrade" in refusal["detail"]
    old.ok("append", "upgrade")
    assert old.refused("append", "disclosure", "before", "--text", "x")["code"] == "needs-upgrade"
    old.freeze("after", topic="b")
    assert old.ok("append", "disclosure", "after", "--text", "x")["written"] == 1


@pytest.mark.parametrize("rules", [1, 2])
def test_a_cohort_with_no_arm_is_refused_before_rules_3(tmp_path, rules):
    lab = Lab(tmp_path / "old", rules=rules)
    lab.ok("append", "cohort", lab.cohort_file())
    forger = Forger(lab.place)
    seq = forger.append("cohort", {**forger.last("cohort").body, "arms": []}).seq
    assert lab.findings() == [("needs-upgrade", seq)]


def _arms_in(schema):
    (arms,) = (
        part["properties"]["arms"]
        for part in schema.values()
        if isinstance(part, dict) and "arms" in part.get("properties", ())
    )
    return arms


def _without_prose(part):
    if isinstance(part, dict):
        return {k: _without_prose(v) for k, v in part.items() if k != "description"}
    return list(map(_without_prose, part)) if isinstance(part, list) else part


@pytest.mark.parametrize(
    ("name", "digest"),
    [
        ("entries", "7595981fd29b5dfcdb7592c9dccf748c"),
        ("manifests", "e429b46fc2786bde2532e1ceb6c137e4"),
    ],
)
def test_the_schemas_of_rules_1_are_those_that_were_released(name, digest):
    definitions = _without_prose(schemas.as_of(schemas.load(name), 1)["$defs"])
    if name == "entries":  # a rule now checks this, since rules 3 allows a cohort with no arm
        _arms_in(definitions["cohort"])["minItems"] = 1
    else:  # it is about a field that rules 1 refuse anyway
        assert definitions["source"].pop("dependentRequired") == {"compressed": ["file"]}
    assert sha256(json.dumps(definitions, sort_keys=True).encode()).hexdigest()[:32] == digest


@pytest.mark.parametrize(
    ("name", "digest"),
    [
        ("entries", "9ea790ead81616ed9fca8157128d61c6"),
        ("manifests", "e33bdd6d3e509d5c3aca1da5e4a14d0a"),
    ],
)
def test_the_schemas_of_rules_3_never_change(name, digest):
    definitions = _without_prose(schemas.as_of(schemas.load(name), 3)["$defs"])
    assert sha256(json.dumps(definitions, sort_keys=True).encode()).hexdigest()[:32] == digest
