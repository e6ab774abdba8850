"""When a draw is anchored, and when its authors had more than one to choose from."""

import shutil
import time

import pytest

from idkmesh_ledger.ledger.anchors.beacon import due_at
from support import tsa
from support.beacon import POOL, answers, conclude, draw, freeze_pool, stamp
from support.forgery import Forger
from support.lab import Lab


@pytest.fixture
def authority(tmp_path):
    return tsa.Authority(tmp_path / "authority")


def grave(lab, authority, id="quiz"):
    claim = lab.claim(id, "--tsa-cert", authority.root_pem)
    return [caution["code"] for caution in claim["cautions"] if caution["grave"]]


def amend(lab, draw=None, **settings):
    lab.cohort_file(answers=POOL, draw={"items": 10, **(draw or {"round": 1000})}, **settings)
    return lab.ok("append", "amendment", "quiz", "--reason", "on second thoughts")


@pytest.mark.parametrize(
    ("before", "anchored"), [(600, True), (300, True), (299, False), (-60, False)]
)
def test_a_draw_is_anchored_by_a_timestamp_five_minutes_before_its_round(
    lab, authority, before, anchored
):
    freeze_pool(lab)
    stamp(lab, authority, 1000, before)
    assert lab.ok("status")["cohorts"][0]["next"] == ["append", "draw", "quiz", "--relay", "drand"]
    conclude(lab, draw(lab))
    trust = "--tsa-cert", authority.root_pem
    found = lab.claim("quiz", *trust)["draw"]
    assert (
        found.items()
        >= {"round": 1000, "time": "2023-08-23T15:59:24Z", "anchored": anchored}.items()
    )
    assert grave(lab, authority) == ([] if anchored else ["draw-not-anchored"])
    done = lab.cli("verify-chain", *trust, "--require", "sound")
    assert done.code == (0 if anchored else 1)
    said = " ".join(done.out.split())
    assert "round 1000 of the public beacon drand picked 10 of the 30 items" in said
    assert ("after an outside party had attested" in said) == anchored
    lab.ok("report", "-o", "report.md")
    paragraph = (lab.folder / "report.md").read_text().partition("For a paper")[2]
    assert "From a frozen pool of 30 items, 10 were drawn by round 1000" in paragraph


def test_neither_a_pin_nor_an_authority_that_the_reader_does_not_trust_anchors_it(lab, authority):
    pin = freeze_pool(lab)["freeze"]
    stamp(lab, authority, 1000, 600)
    conclude(lab, draw(lab))
    claim = lab.claim("quiz", "--pin", pin)
    assert (claim["assurance"], claim["draw"]["anchored"]) == ("preregistered", False)


@pytest.mark.parametrize(("before", "anchored"), [(600, True), (0, False)])
def test_a_witness_anchors_it_too(lab, tmp_path, monkeypatch, before, anchored):
    freeze_pool(lab)
    key = tmp_path / "colleague"
    lab.ok("key", "new", key)
    monkeypatch.setattr(time, "time", lambda: due_at(1000).timestamp() - before)
    done = lab.ok("cosign", "--key", key, "--name", "example.org/colleague")
    lab.ok("anchor", "--cosignature", done["file"])
    policy = lab.write("policy.txt", f"witness one {done['verifier_key']}\nquorum one\n")
    assert lab.claim("quiz", "--policy", policy)["draw"]["anchored"] == anchored


def test_an_anchor_from_before_the_governing_terms_does_not_count(lab, authority):
    freeze_pool(lab)
    stamp(lab, authority, 1000, 900)
    assert amend(lab, title="Now that I know the sample")["before_outcomes"]
    assert grave(lab, authority) == ["draw-not-anchored"]
    stamp(lab, authority, 1000, 600)
    assert grave(lab, authority) == []


def test_no_amendment_governs_after_the_draw_or_changes_what_is_drawn(lab, authority):
    freeze_pool(lab)
    stamp(lab, authority, 1000, 600)
    draw(lab)
    assert not amend(lab, title="Too late")["before_outcomes"]
    assert grave(lab, authority) == []
    for other in {"items": 10, "round": 123}, {"items": 9, "round": 1000}:
        lab.cohort_file(answers=POOL, draw=other)
        assert (
            lab.refused("append", "amendment", "quiz", "--reason", "x")["code"] == "already-frozen"
        )


@pytest.mark.parametrize(("before", "expected"), [(600, []), (-60, ["redrawn"])])
def test_earlier_terms_must_be_replaced_before_their_round(lab, authority, before, expected):
    freeze_pool(lab, round=123)
    receipt = amend(lab)
    assert (receipt["changed"], receipt["draw"]["round"]) == (["round"], 1000)
    assert any(warning.startswith("redrawn") for warning in receipt["warnings"])
    stamp(lab, authority, 123, before)
    conclude(lab, draw(lab))
    assert grave(lab, authority) == expected
    (amendment,) = lab.claim()["amendments"]
    assert (amendment["old"], amendment["new"]) == ({"round": 123}, {"round": 1000})
    assert lab.ok("reproduce")["complete"]


def test_an_amendment_waits_anew(lab, monkeypatch):
    monkeypatch.setattr(time, "time", lambda: due_at(990).timestamp() - 600)
    lab.freeze(answers=POOL, draw={"items": 10, "wait": "10m"})
    monkeypatch.setattr(time, "time", lambda: due_at(1000).timestamp() - 600)
    receipt = amend(lab, {"wait": "10m"}, title="A title")
    assert (receipt["draw"]["round"], receipt["warnings"]) == (1000, [])
    assert amend(lab, {"wait": "10m"}, title="A title")["written"] == 0


def test_two_cohorts_that_each_named_a_round_are_redrawn_though_one_recorded_none(lab, authority):
    freeze_pool(lab, "first", 123)
    freeze_pool(lab)
    stamp(lab, authority, 123, 600)
    conclude(lab, draw(lab))
    assert grave(lab, authority) == ["redrawn"]
    assert "redrawn" in grave(lab, authority, "first")


@pytest.mark.parametrize(
    ("other", "expected"),
    [
        ({"round": 123, "topic": "other items"}, []),
        ({"round": 1000}, []),
        ({"round": 1000, "answers": dict(reversed(POOL.items()))}, []),
        ({"round": 1000, "answers": {**POOL, "q31": "yes"}}, ["redrawn"]),
        ({"round": 1000, "items": None}, ["redrawn"]),
        ({"round": 1000, "items": 9}, ["redrawn"]),
    ],
)
def test_only_another_draw_from_the_same_items_is_a_rival(lab, authority, other, expected):
    freeze_pool(lab, "other", **other)
    freeze_pool(lab)
    stamp(lab, authority, 123, 600)
    assert grave(lab, authority) == expected


def test_a_replication_is_redrawn_and_leaves_the_concluded_study_alone(lab, authority):
    def conclude_arm(arm):
        lab.ok("append", "arm", "quiz", arm)
        lab.record(answers(arm, drawn))
        lab.ok("verdict", "quiz", "--arm", arm)

    rule = {"pass_if": 'wins("B", "A") >= 2', "later_arms": {"pass_if": 'wins("new", "A") >= 2'}}
    freeze_pool(lab, round=123, criterion=rule)
    stamp(lab, authority, 123, 600)
    drawn = draw(lab, round=123)
    conclude(lab, drawn)
    conclude_arm("early")
    freeze_pool(lab, "again", seen=drawn)
    stamp(lab, authority, 1000, 600)
    conclude(lab, draw(lab, "again"), "again")
    conclude_arm("late")  # whose author could pick the cohort with the kinder sample
    assert grave(lab, authority) == []
    assert "redrawn" in grave(lab, authority, "again")
    check = "verify-chain", "--cohort", "quiz", "--tsa-cert", authority.root_pem, "--require"
    assert lab.cli(*check, "sound", "--arm", "early").code == 0
    assert lab.cli(*check, "sound", "--arm", "late").code == 1
    assert lab.cli(*check, "sound", "--arm", "late", "--allow", "redrawn").code == 0


@pytest.mark.parametrize(
    ("ids", "keys", "expected"),
    [
        (list(POOL), None, ["redrawn"]),
        (list(reversed(POOL)), None, ["redrawn"]),
        ([f"other {item}" for item in POOL], None, []),
        (list(POOL), dict.fromkeys(POOL, "no") | {"q1": "yes"}, []),
    ],
)
def test_seeds_for_the_same_bare_ids_are_rivals_unless_their_keys_differ(
    lab, authority, ids, keys, expected
):
    plan = {} if keys else {"plan": {"evaluator": "reported@1"}}
    for name, number, own, key in ("other", 123, ids, keys or POOL), ("quiz", 1000, POOL, POOL):
        file = lab.cohort_file(name, answers=key, draw={"round": number}, **plan)
        lab.write(f"{name}/items.jsonl", [{"id": item} for item in own])
        lab.ok("freeze", file)
    stamp(lab, authority, 123, 600)
    assert grave(lab, authority) == expected


@pytest.mark.parametrize(("before", "expected"), [(600, []), (0, ["draw-not-anchored"])])
def test_the_verdict_tells_its_author_of_an_unanchored_draw_only_if_it_is_so(
    lab, authority, before, expected
):
    freeze_pool(lab)
    stamp(lab, authority, 1000, before)
    cautions = conclude(lab, draw(lab))["cautions"]
    assert [caution["code"] for caution in cautions if caution["grave"]] == expected


@pytest.mark.parametrize("topic", ["quiz", "other items"])
@pytest.mark.parametrize(("before", "expected"), [(600, []), (299, ["redrawn"])])
def test_a_predecessor_must_be_superseded_before_its_round(lab, authority, topic, before, expected):
    freeze_pool(lab, "old", 123, topic=topic)
    stamp(lab, authority, 123, 900)
    freeze_pool(lab, supersedes=["old"])
    stamp(lab, authority, 123, before)
    assert grave(lab, authority) == expected


def test_a_later_arm_says_that_the_sample_was_public_and_inherits_the_doubt(lab, authority):
    freeze_pool(lab)
    stamp(lab, authority, 1000, 600)
    drawn = draw(lab)
    conclude(lab, drawn)
    lab.ok("append", "arm", "quiz", "C")
    lab.record(answers("C", drawn))
    (arm,) = lab.claim()["later_arms"]
    assert [(each["code"], each["grave"]) for each in arm["cautions"]] == [("sample-public", False)]
    check = "verify-chain", "--arm", "C", "--require", "sound"
    assert lab.cli(*check).code == 1
    done = lab.cli(*check, "--tsa-cert", authority.root_pem)
    assert (done.code, "sample was public" in " ".join(done.out.split())) == (0, True)


def branch_of(lab, tmp_path):
    branch = Lab(tmp_path / "branch", init=False)
    shutil.copytree(lab.folder, branch.folder, dirs_exist_ok=True)
    return branch


def test_two_machines_that_draw_the_same_round_do_not_conflict(lab, tmp_path):
    freeze_pool(lab)
    branch = branch_of(lab, tmp_path)
    drawn = draw(lab)
    branch.record(answers("A", draw(branch), wrong=drawn))
    lab.record(answers("B", drawn))
    assert lab.ok("rejoin", branch.place)["conflicts"] == []
    assert lab.ok("verdict", "quiz")["verdict"] == "PASS"


def test_like_amendments_of_one_branch_each_show_their_own_round(lab, tmp_path):
    freeze_pool(lab)
    branch = branch_of(lab, tmp_path)
    amend(branch, {"round": 999})
    forger = Forger(branch.place)
    for number in (1001, 1002):
        last = forger.last("amendment")
        forger.append("amendment", {**last.body, "freeze": last.id, "round": number})
    lab.ok("append", "disclosure", "quiz", "--text", "meanwhile")
    lab.ok("rejoin", branch.place)
    assert [each["new"]["round"] for each in lab.claim()["amendments"]] == [999, 1001, 1002]


@pytest.mark.parametrize("was_drawn", [False, True])
def test_a_round_that_a_forked_branch_named_counts(lab, tmp_path, authority, was_drawn):
    freeze_pool(lab)
    stamp(lab, authority, 123, 600)
    branch = branch_of(lab, tmp_path)
    amend(branch, {"round": 123})
    if was_drawn:
        draw(branch, round=123)
    conclude(lab, draw(lab))
    lab.ok("rejoin", branch.place)
    assert grave(lab, authority) == ["contested"] * was_drawn + ["redrawn"]


@pytest.mark.parametrize("seen", [[], list(POOL)], ids=["refused", "accepted"])
@pytest.mark.parametrize("split_first", [True, False])
def test_a_cohort_that_a_branch_froze_counts_from_the_split(
    lab, tmp_path, authority, seen, split_first
):
    freeze_pool(lab)
    stamp(lab, authority, 123, 600)
    branch = branch_of(lab, tmp_path) if split_first else None
    conclude(lab, draw(lab))
    branch = branch or branch_of(lab, tmp_path)
    freeze_pool(branch, "other", 123, seen=seen if split_first else list(POOL))
    lab.ok("append", "disclosure", "quiz", "--text", "meanwhile")
    assert bool(lab.ok("rejoin", branch.place)["conflicts"]) == (split_first and not seen)
    assert grave(lab, authority) == ["redrawn"] * split_first


def test_reproduce_finds_a_round_that_is_not_the_cohort_files(lab):
    freeze_pool(lab)
    other = {"round": 123}
    Forger(lab.place).rewrite(lambda entry: entry.body | (other if entry.kind == "freeze" else {}))
    assert lab.cli("reproduce", "--json").codes == ["source-mismatch"]
