"""What the audit says of damage around the entries, and how it shares out the signatures."""

from unittest.mock import MagicMock

import pytest

from idkmesh_ledger.core.rules.kinds import KINDS
from idkmesh_ledger.ledger.format.segments import frame, segment_name
from idkmesh_ledger.ledger.verify import audit, holdings, meter, replay, signature_pool, workers
from idkmesh_ledger.store.directory import DirectoryStore
from idkmesh_ledger.store.lfs import PointerError
from idkmesh_ledger.store.objects import MissingObjectError, object_name
from support.forgery import Forger
from support.sketch import Sketch

ABSENT = [f"b3:{number:064}" for number in range(3)]


def audited(lab, **options):
    return audit.audit_store(DirectoryStore(lab.place), KINDS, **options)


def findings(lab, **options):
    return [finding.code for finding in audited(lab, **options).findings]


def add_keys(lab, count):
    for _ in range(count):
        Forger(lab.place).append("key", {"key": Sketch().key("new"), "roles": ["runner"]})


def name_objects(lab, digests):
    """With an empty branch, which takes two objects itself."""
    forger = Forger(lab.place)
    kept = forger.put(frame([forger.last("genesis").raw]))
    forger.append("fork", {"entries": kept, "holdings": forger.put(digests)})


def test_a_file_in_the_log_that_is_no_segment_is_ignored(lab):
    (lab.place / segment_name(0)).with_name(".DS_Store").touch()
    assert findings(lab) == []


@pytest.mark.parametrize(("old", "new"), [(b"\n\n", b"\n"), (b"\n1\n", b"\none\n")])
def test_a_checkpoint_that_cannot_be_read_is_bad(lab, old, new):
    (lab.place / "checkpoint").write_bytes(
        (lab.place / "checkpoint").read_bytes().replace(old, new)
    )
    assert findings(lab) == ["bad-checkpoint"]


def test_an_oversized_file_is_malformed(lab):
    (lab.place / "checkpoint").write_bytes(bytes(replay.MAX_CHECKPOINT_BYTES + 1))
    assert findings(lab) == ["malformed"]


def test_findings_on_objects_are_capped(lab, monkeypatch):
    name_objects(lab, ABSENT)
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


def test_a_bare_signature_after_a_newer_entry_is_damage(lab):
    Forger(lab.place).append("never-a-kind", {})
    Forger(lab.place).append_raw(bytes(64))
    assert findings(lab) == ["unsupported-version", "bad-checkpoint"]


@pytest.mark.parametrize(
    "lost", [[], ["checkpoint"], [segment_name(1)], [segment_name(0), "checkpoint"]]
)
def test_the_loss_of_a_segment_or_the_checkpoint_is_doubted_first(lab, monkeypatch, lost):
    add_keys(lab, 1)
    for name in lost:
        (lab.place / name).unlink()
    doubted = []
    monkeypatch.setattr(replay, "doubt_absence", lambda store, name: doubted.append(name))
    assert (bool(findings(lab)), doubted) == (bool(lost), lost[:1])


def test_progress_is_told_at_each_step(lab, monkeypatch):
    add_keys(lab, 2)
    name_objects(lab, [Forger(lab.place).put(b"x")])
    monkeypatch.setattr(meter, "STEP", 2)
    monkeypatch.setattr(audit, "_OBJECTS_A_STEP", 2)
    told = []
    assert findings(lab, progress=lambda *step: told.append(step)) == []
    assert told[:2] == [("checking entries", 2, 4), ("checking entries", 4, 4)]
    assert told[2:] == [("checking objects", 0, 3), ("checking objects", 2, 3)]


@pytest.mark.parametrize(("skip", "skipped"), [(False, 0), (True, 2)])
def test_the_furthest_pin_counts_and_signatures_are_skipped_only_on_request(lab, skip, skipped):
    add_keys(lab, 2)
    plain = audited(lab)
    pinned = audited(lab, pins=[*map(plain.chain.checkpoint, (1, 2))], skip_verified=skip)
    assert (pinned.pinned_through, pinned.skipped_signatures) == (1, skipped)
    assert (plain.pinned_through, plain.warnings) == (None, [])


def test_one_pin_that_fails_leaves_nothing_pinned(lab):
    assert audited(lab, pins=[audited(lab).chain.id, ABSENT[0]]).pinned_through is None


def test_a_forged_entry_before_a_pin_is_found_unless_skipping_was_asked_for(lab):
    forger = Forger(lab.place)
    body = {"key": Sketch().key("new"), "roles": ["runner"]}
    forger.append_raw(forger.sign("key", body, forger.last("genesis")).raw[:-64] + bytes(64))
    assert findings(lab, pins=[forger.last("key").id]) == ["bad-signature"]


@pytest.mark.parametrize(("skip", "skipped"), [(False, 0), (True, 2)])
def test_a_pinned_id_spares_the_signatures_up_to_it_and_none_after(lab, skip, skipped):
    add_keys(lab, 2)
    pinned = audited(lab, pins=[Forger(lab.place).entries()[1].id], skip_verified=skip)
    assert (pinned.pinned_through, pinned.skipped_signatures) == (1, skipped)


def test_a_checkpoint_of_no_entries_pins_none(lab):
    pinned = audited(lab, pins=[audited(lab).chain.checkpoint(0)])
    assert (pinned.findings, pinned.pinned_through) == ([], None)


@pytest.mark.parametrize("at", [3, 66])
def test_a_pin_with_a_slip_at_either_end_is_called_mistyped(lab, at):
    pin = list(audited(lab).chain.id)
    pin[at] = "1" if pin[at] == "0" else "0"
    (finding,) = audited(lab, pins=["".join(pin)]).findings
    assert finding.code == "pin-mismatch" and "almost the id of entry 0" in finding.detail


def test_a_stray_segment_is_a_fault_if_any_of_its_entries_is_not_in_the_chain(lab):
    forger, stray = Forger(lab.place), (lab.place / segment_name(0)).with_name("copy.seg")
    genesis = forger.last("genesis")
    stray.write_bytes(frame([genesis.raw]))
    assert findings(lab) == []
    lost = forger.sign("key", {"key": Sketch().key("new"), "roles": ["runner"]}, genesis)
    stray.write_bytes(frame([genesis.raw, lost.raw]))
    assert findings(lab) == ["broken-link"]


def test_a_stray_segment_that_git_lfs_has_not_fetched_cannot_be_ignored(lab):
    stray = (lab.place / segment_name(0)).with_name("copy.seg")
    stray.write_bytes(b"version https://git-lfs.github.com/spec/v1\n")
    with pytest.raises(PointerError):
        audited(lab)


def test_objects_that_no_rule_reads_are_left_unchecked_only_on_request(lab):
    name_objects(lab, ABSENT[:1])
    assert (findings(lab), findings(lab, checks_objects=False)) == (["missing-object"], [])


def test_a_callers_patience_replaces_that_of_the_environment(lab, monkeypatch):
    monkeypatch.setenv("IDKMESH_PATIENCE", "3")
    assert [audited(lab, patience=given).chain.allowance.patience for given in (None, 7)] == [3, 7]


def test_a_checkpoint_that_is_behind_is_warned_of(lab):
    behind = (lab.place / "checkpoint").read_bytes()
    add_keys(lab, 1)
    (lab.place / "checkpoint").write_bytes(behind)
    assert "covers 1 of 2 entries" in audited(lab).warnings[0]


def test_a_redacted_object_is_warned_of_only_while_it_is_there(lab):
    forger = Forger(lab.place)
    name_objects(lab, [ABSENT[0], present := forger.put(b"x")])
    for digest in (ABSENT[0], present):
        forger.append("redaction", {"object": digest, "reason": "x"})
    assert [object_name(present) in warning for warning in audited(lab).warnings] == [True]


def test_a_fault_is_not_also_called_a_possibly_damaged_entry(lab):
    add_keys(lab, 1)
    checkpoint = (lab.place / "checkpoint").read_bytes()
    (lab.place / segment_name(1)).unlink()
    Forger(lab.place).append("key", {})
    (lab.place / "checkpoint").write_bytes(checkpoint)
    assert findings(lab) == ["malformed"]


@pytest.mark.parametrize("other_fault", [None, "pin-mismatch", "corrupt-object"])
def test_an_absent_object_is_doubted_unless_a_fault_is_certain(lab, monkeypatch, other_fault):
    present, doubted = Forger(lab.place).put(b"x"), []
    name_objects(lab, [ABSENT[0], present])
    if other_fault == "corrupt-object":
        (lab.place / object_name(present)).unlink()
        (lab.place / object_name(present)).write_bytes(b"y")
    monkeypatch.setattr(audit, "doubt_absence", lambda store, name: doubted.append(name))
    found = findings(lab, pins=ABSENT[:1] * (other_fault == "pin-mismatch"))
    assert set(found) == {"missing-object", other_fault} - {None}
    assert doubted == ([] if other_fault else [object_name(ABSENT[0])])


def test_an_absent_object_that_a_rule_reads_is_doubted_too(lab, monkeypatch):
    Forger(lab.place).append("fork", {"entries": ABSENT[0], "holdings": ABSENT[1]})
    doubted = []
    monkeypatch.setattr(holdings, "doubt_absence", lambda store, name: doubted.append(name))
    assert (findings(lab), doubted) == (["missing-object"], [object_name(ABSENT[1])])


def test_an_anchors_object_that_vanishes_midway_is_a_finding(lab, monkeypatch):
    def vanished(chain, trust):
        raise MissingObjectError(ABSENT[0], "gone")

    monkeypatch.setattr(audit, "weigh_anchors", vanished)
    assert findings(lab) == ["missing-object"]


def test_anchors_are_not_weighed_in_a_ledger_that_failed(lab):
    forger = Forger(lab.place)
    forger.append(
        "anchor", {"size": 1, "checkpoint": forger.put((lab.place / "checkpoint").read_bytes())}
    )
    assert [anchor.kind for anchor in audited(lab).anchors] == ["cosignature"]
    assert audited(lab, pins=ABSENT[:1]).anchors == []


@pytest.fixture
def signed():
    """Three entries, of which the second is forged."""
    entry = Sketch().entries[0]
    raws = [entry.raw, entry.raw[:-64] + bytes(64), entry.raw]
    return [(seq, entry.signer, raw) for seq, raw in enumerate(raws)]


@pytest.mark.parametrize("batch", [1, 2, 9])
def test_of_several_forged_signatures_the_first_is_named(signed, monkeypatch, batch):
    monkeypatch.setattr(signature_pool, "BATCH", batch)
    pool = signature_pool.SignaturePool(workers.Workers(), 0)
    for each in [*signed, (3, *signed[1][1:])]:
        pool.add(*each)
    assert pool.first_bad() == pool.first_bad() == 1


def test_a_sound_batch_that_is_still_waiting_does_not_hide_an_earlier_forgery(signed, monkeypatch):
    monkeypatch.setattr(signature_pool, "BATCH", 1)
    monkeypatch.setattr(workers.Workers, "__len__", lambda _: 2)  # so that two batches wait
    pool = signature_pool.SignaturePool(workers.Workers(), 0)
    for each in signed:
        pool.add(*each)
    assert pool.first_bad() == 1


@pytest.mark.parametrize(("signatures", "started"), [(3999, 0), (4000, 2)])
def test_only_a_long_log_starts_workers(monkeypatch, signatures, started):
    monkeypatch.setattr(workers, "cores", lambda: 2)
    monkeypatch.setattr(workers, "Worker", worker := MagicMock())
    signature_pool.SignaturePool(workers.Workers(), signatures)
    assert worker.call_count == started


def test_an_observer_sees_each_entry_and_progress_is_optional(lab, monkeypatch):
    monkeypatch.setattr(meter, "STEP", 1)
    seen = []
    assert findings(lab, observer=seen.append) == []
    assert seen == Forger(lab.place).entries()
