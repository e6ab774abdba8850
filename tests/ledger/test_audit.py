"""What the audit says of damage around the entries, and how it shares out the signatures."""

import sys

import pytest

from idkmesh_ledger.core.rules.kinds import KINDS
from idkmesh_ledger.ledger.format.segments import frame, segment_name
from idkmesh_ledger.ledger.verify import audit, replay, signature_pool, workers
from idkmesh_ledger.store.directory import DirectoryStore
from support.forgery import Forger
from support.sketch import Sketch


def findings(lab, **options):
    found = audit.audit_store(DirectoryStore(lab.place), KINDS, **options).findings
    return [finding.code for finding in found]


def test_a_file_in_the_log_that_is_no_segment_is_ignored(lab):
    (lab.place / segment_name(0)).with_name(".DS_Store").touch()
    assert findings(lab) == []


def test_a_checkpoint_that_cannot_be_read_is_bad(lab):
    (lab.place / "checkpoint").write_text("not a note")
    assert findings(lab) == ["bad-checkpoint"]


def test_an_oversized_file_is_malformed(lab):
    (lab.place / "checkpoint").write_bytes(bytes(replay.MAX_CHECKPOINT_BYTES + 1))
    assert findings(lab) == ["malformed"]


def test_findings_on_objects_are_capped(lab, monkeypatch):
    forger = Forger(lab.place)
    absent = [f"b3:{number:064}" for number in range(3)]
    kept = forger.put(frame([forger.last("genesis").raw]))
    forger.append("fork", {"entries": kept, "holdings": forger.put(absent)})
    monkeypatch.setattr(audit, "_MAX_OBJECT_FINDINGS", 2)
    assert findings(lab) == ["missing-object"] * 2


@pytest.mark.parametrize("checkpoint", ["behind", "absent", "of-another-branch"])
def test_a_newer_entry_is_doubted_only_if_the_checkpoint_contradicts_it(lab, checkpoint):
    forger, file = Forger(lab.place), lab.place / "checkpoint"
    forger.append("never-a-kind", {})
    covering = file.read_bytes()
    if checkpoint == "of-another-branch":
        (lab.place / segment_name(1)).unlink()
    forger.append("never-a-kind", {"more": 1})
    file.unlink() if checkpoint == "absent" else file.write_bytes(covering)
    doubts = ["bad-checkpoint"] * (checkpoint == "of-another-branch")
    assert findings(lab) == ["unsupported-version", *doubts]


def test_progress_is_told_at_each_step(lab, monkeypatch):
    forger, told = Forger(lab.place), []
    for _ in range(3):
        forger.append("key", {"key": Sketch().key("new"), "roles": ["runner"]})
    monkeypatch.setattr(replay, "PROGRESS_STEP", 2)
    assert findings(lab, progress=lambda *step: told.append(step)) == []
    assert told == [("checking entries", 2, 4), ("checking entries", 4, 4)]


@pytest.fixture
def signed():
    """Three entries, of which the second is forged."""
    entry = Sketch().entries[0]
    raws = [entry.raw, entry.raw[:-64] + bytes(64), entry.raw]
    return [(seq, entry.signer, raw) for seq, raw in enumerate(raws)]


def test_a_worker_counts_every_signature_and_keeps_the_first_bad_one(signed):
    assert signature_pool._check(iter([each] for each in signed)) == [(3, 1)]


def test_where_workers_cannot_start_the_signatures_are_checked_here(signed, monkeypatch):
    monkeypatch.setattr(workers, "cores", lambda: 2)
    monkeypatch.setattr(sys, "executable", "true")
    pool = signature_pool.SignaturePool(workers.WORTH_WORKERS)
    for each in signed:
        pool.add(*each)
    assert pool.first_bad() == 1


@pytest.mark.parametrize(
    ("short", "cores", "is_frozen", "is_worth"),
    [(0, 2, False, True), (1, 2, False, False), (0, 1, False, False), (0, 2, True, False)],
)
def test_workers_need_enough_work_a_second_core_and_an_interpreter(
    monkeypatch, short, cores, is_frozen, is_worth
):
    monkeypatch.setattr(workers, "cores", lambda: cores)
    monkeypatch.setattr(sys, "frozen", is_frozen, raising=False)
    assert workers.worth_workers(workers.WORTH_WORKERS - short) == is_worth


@pytest.mark.parametrize(("counted", "cores"), [(4, 4), (None, 1)])
def test_cores_are_counted_where_there_is_no_affinity(monkeypatch, counted, cores):
    monkeypatch.delattr("os.sched_getaffinity", raising=False)
    monkeypatch.setattr("os.cpu_count", lambda: counted)
    assert workers.cores() == cores
