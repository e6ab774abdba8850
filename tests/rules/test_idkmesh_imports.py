"""IDKMesh cohorts that arrive with a history, hidden plans, and attempts as ResultManifests."""

import pytest

from support.corpus import corpus
from support.forgery import Forger
from support.mesh import (
    EXAMPLE,
    derive_cohort,
    make_patch,
    read_json,
    write_json,
    write_manifest,
    write_result,
)

FIRST, SUCCESSOR = "benchmark/phase-b2-first-five", "benchmark/phase-b2-successor-five"


def real(cohort, name="cohort.json"):
    return corpus(f"idkmesh/{cohort.replace('benchmark/', 'benchmarks/')}/{name}")


@pytest.mark.parametrize("order", [(FIRST, SUCCESSOR), (SUCCESSOR, FIRST)])
def test_real_cohorts_keep_their_digests_history_and_lineage(lab, order):
    for cohort in order:
        lab.ok("append", "cohort", real(cohort))

    first, successor = lab.claim(FIRST), lab.claim(SUCCESSOR)
    assert first["definition_digest"] == (
        "sha256:4fdec8a2768e32dc223b218ed70aec3a67aefcd87c64b72c5675c9921a4eab5c"
    )
    assert successor["definition_digest"] == (
        "sha256:3182d8710e1239c19cb95daddd0677241c0cd9123614786fd919b036922dbdd9"
    )
    assert (first["state"], first["order"], len(first["disclosures"])) == (
        "burned",
        "retrospective",
        5,
    )
    assert (successor["order"], successor["outcomes"]) == ("retrospective", 5)
    assert (successor["scores"], successor["calibration"]["status"]) == ("asserted", "waived")
    assert successor["supersedes"] == [FIRST]
    assert [lab.ok("append", "cohort", real(cohort))["written"] for cohort in order] == [0, 0]
    assert lab.findings("--require", "chain-order")[0][0] == "unmet-requirement"


def test_a_cohort_frozen_here_takes_its_later_burn_from_its_file(lab):
    lab.ok("freeze", real(FIRST, "cohort.frozen.json"), "--uncalibrated", "none exists")
    lab.ok("append", "cohort", real(FIRST))
    claim = lab.claim(FIRST)
    assert (claim["state"], claim["order"], len(claim["disclosures"])) == (
        "burned",
        "chain-order",
        5,
    )


def test_a_modified_client_cannot_freeze_arrived_results_as_chain_order(lab):
    lab.ok("append", "cohort", real(SUCCESSOR))
    kept = ("genesis", "plan", "cohort", "freeze")
    Forger(lab.place).rewrite(lambda entry: entry.body if entry.kind in kept else None)
    assert lab.claim(SUCCESSOR)["order"] == "retrospective"


class Example:
    """The example repository under 0.3 plans, with the first one hidden if asked."""

    def __init__(self, lab, hidden=()):
        self.lab, root = lab, lab.folder / "repo"
        file = derive_cohort(
            EXAMPLE,
            EXAMPLE / "v3/cohort.json",
            root,
            id="tally/test",
            plan_version="0.3",
            hidden=hidden,
        )
        self.task = read_json(file)["tasks"][0]
        self.unit = read_json(root / self.task["work_unit"]["path"])
        self.plan_file = root / "tally/test/plans/1.json"
        self.arm = self.task["declared_structural_signatures"][0]
        self.fix = (EXAMPLE / "patches/1-fix.patch").read_bytes()
        lab.ok("freeze", file, "--uncalibrated", "a test")

    def manifest(self, patch=None, **fields):
        return write_manifest(
            self.lab.folder / "attempt", self.unit, patch or self.fix, self.arm, **fields
        )

    def record(self, *files):
        return self.lab.ok("append", "outcome", "tally/test", *files)


def test_a_manifest_is_judged_again_and_recording_it_twice_writes_nothing(lab):
    example = Example(lab)
    manifest = example.manifest()
    (judged,) = example.record(manifest)["judgements"]
    assert (judged["score"], judged["basis"], judged["arm"]) == (1, "manifest", example.arm)
    assert example.record(manifest)["written"] == 0
    claim = lab.claim("tally/test")
    assert (claim["scores"], claim["order"]) == ("recomputed", "chain-order")


def test_another_patch_is_a_duplicate_unless_it_is_another_attempt(lab):
    example, other = Example(lab), make_patch("elsewhere.py", ["x"])
    example.record(example.manifest(other))
    found = lab.refused("append", "outcome", "tally/test", example.manifest())
    assert found["code"] == "duplicate-outcome"
    example.record(example.manifest(attempt=2))
    assert lab.claim("tally/test")["result"]["arms"][0]["accuracy"] == 0.5


def test_a_manifest_that_started_before_the_freeze_makes_the_claim_retrospective(lab):
    example = Example(lab)
    receipt = example.record(example.manifest(started_at="2020-01-01T00:00:00Z"))
    assert receipt["order"] == "retrospective"
    assert "before the freeze" in receipt["warnings"][0]


def test_a_patch_that_uses_a_known_hole_is_warned_of(lab):
    example = Example(lab)
    receipt = example.record(
        example.manifest((EXAMPLE / "patches/1-comment-decoy.patch").read_bytes())
    )
    assert receipt["judgements"][0]["score"] == 1
    assert "comment" in receipt["warnings"][0]


def test_a_false_patch_score_or_log_hash_fails_verification(lab):
    example = Example(lab)
    example.record(example.manifest(make_patch("elsewhere.py", ["x"])))
    forger = Forger(lab.place)
    seq = forger.last("outcome").seq
    forger.rewrite(lambda e: {**e.body, "score": 1.0} if e.kind == "outcome" else e.body)
    assert lab.findings() == [("wrong-score", seq)]

    logs = forger.put({"out.txt": {"object": forger.put(b"log"), "sha256": "sha256:0", "size": 3}})
    forger.rewrite(
        lambda e: {**e.body, "score": 0.0, "logs": logs} if e.kind == "outcome" else e.body
    )
    assert lab.findings() == [("wrong-score", seq)]


def test_a_hidden_plan_asserts_scores_until_it_is_opened(lab):
    example = Example(lab, hidden=[1])
    plan = read_json(example.plan_file)
    manifest = example.manifest(make_patch("elsewhere.py", ["x"]))
    assert (
        "hidden" in lab.refused("append", "outcome", "tally/test", manifest, exit_code=2)["detail"]
    )
    write_result(manifest, plan)
    assert example.record(manifest)["judgements"][0]["basis"] == "asserted"
    assert lab.claim("tally/test")["scores"] == "asserted"
    assert lab.ok("reproduce")["complete"] is False

    write_json(lab.folder / "other.json", {**plan, "extensions": {"edited": True}})
    assert lab.refused("append", "plan", lab.folder / "other.json")["code"] == "already-frozen"
    lab.ok("append", "plan", example.plan_file)
    assert lab.cli("reproduce", "--json").codes == ["wrong-score"]
