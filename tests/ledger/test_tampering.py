"""Whatever is done to the files of a ledger, verification fails."""

import os
from itertools import combinations, pairwise

import msgpack
import pytest

import idkmesh_ledger
from idkmesh_ledger.ledger.format.entry import DOMAIN
from idkmesh_ledger.ledger.format.segments import frame, unframe
from idkmesh_ledger.ledger.verify import signature_pool, workers
from idkmesh_ledger.ledger.verify.strays import GIT_FILES
from idkmesh_ledger.ledger.write.signers import SeedSigner
from idkmesh_ledger.store.errors import UnavailableError
from support.forgery import Forger
from support.lab import Lab, files_of, rows


@pytest.fixture
def small(lab):
    lab.freeze(answers={"q1": "yes"}, criterion={})
    lab.record(rows("A", items=["q1"]) + rows("B", items=["q1"]))
    lab.ok("verdict", "quiz")
    assert idkmesh_ledger.verify_chain(lab.place).ok
    return lab


def fails_with(lab, changes):
    """Whether the ledger fails, and not merely as a newer format, with these files changed."""
    before = {name: (lab.place / name).read_bytes() for name in changes}
    for name, content in changes.items():
        (lab.place / name).unlink() if content is None else (lab.place / name).write_bytes(content)
    result = idkmesh_ledger.verify_chain(lab.place)
    for name, content in before.items():
        (lab.place / name).write_bytes(content)
    codes = {finding.code for finding in result.findings}
    return not result.ok and not result.cohorts and bool(codes - {"unsupported-version"})


@pytest.mark.parametrize("part", ["log", "objects", "checkpoint"])
def test_every_flipped_byte_fails(small, part):
    files = {name: data for name, data in files_of(small.place).items() if name.startswith(part)}
    assert files
    passed = [
        (name, at)
        for name, data in files.items()
        for at in range(len(data))
        if not fails_with(
            small, {name: data[:at] + bytes([data[at] ^ 1 << at % 8]) + data[at + 1 :]}
        )
    ]
    assert passed == []


def test_every_removed_shortened_lengthened_or_swapped_file_fails(small):
    files = {name: data for name, data in files_of(small.place).items() if name not in GIT_FILES}
    for name, data in files.items():
        for content in (None, b"", data[:1], data[: len(data) // 2], data[:-1], data + b"\n"):
            assert content == data or fails_with(small, {name: content}), (name, content)
    for one, other in combinations(files, 2):
        assert fails_with(small, {one: files[other], other: files[one]})


def test_every_dropped_or_reordered_entry_fails(small):
    for name, data in files_of(small.place).items():
        entries = list(unframe([data])) if name.endswith(".seg") else []
        for at in range(len(entries)):
            assert fails_with(small, {name: frame(entries[:at] + entries[at + 1 :])})
        if len(entries) > 1:
            assert fails_with(small, {name: frame(reversed(entries))})


def test_a_failure_names_the_entry_and_its_file(small):
    segment = small.place / "log/000000000/000000000005.seg"
    segment.write_bytes(segment.read_bytes().replace(b"yes", b"yep", 1))
    done = small.cli("verify-chain")
    assert done.code == 1
    assert "bad-signature: entry 5 in log/000000000/000000000005.seg" in done.out


def test_a_segment_off_the_walk_fails(small):
    (small.place / "log/000000000/000000000099.seg").write_bytes(b"stray")
    assert small.findings() == [("broken-link", None)]


def test_an_empty_folder_never_passes(tmp_path):
    lab = Lab(tmp_path, init=False)
    assert lab.cli("verify-chain").code == 2
    lab.place.mkdir()
    assert lab.findings() == [("truncated", 0)]


def test_a_checkpoint_behind_the_log_is_a_warning_that_the_next_append_clears(small):
    earlier = (small.place / "checkpoint").read_bytes()
    small.ok("append", "disclosure", "quiz", "--text", "one")
    (small.place / "checkpoint").write_bytes(earlier)
    assert len(small.ok("verify-chain")["warnings"]) == 1
    small.ok("append", "disclosure", "quiz", "--text", "two")
    assert small.ok("verify-chain")["warnings"] == []


def test_a_history_signed_again_fails_against_a_pin_and_says_so_without_one(small):
    head, checkpoint = small.ok("status")["head"], (small.place / "checkpoint").read_bytes()
    pins = [head, small.write("pinned.checkpoint", checkpoint)]
    assert [small.ok("verify-chain", "--pin", pin)["pinned_through"] for pin in pins] == [7, 7]

    kinder = {"candidate": {"answer": "yes", "note": "edited"}}
    Forger(small.place).rewrite(lambda e: {**e.body, **kinder} if e.kind == "outcome" else e.body)

    assert [small.findings("--pin", pin) for pin in pins] == [[("pin-mismatch", None)]] * 2
    done = small.cli("verify-chain")
    assert done.code == 0
    assert "could have rewritten or shortened" in done.out


def test_a_pin_says_how_many_outcomes_lie_beyond_it(small):
    for seq, beyond in [(3, 2), (4, 2), (5, 1), (6, 0)]:
        claim = small.claim("quiz", "--pin", small.ok("show", seq)["id"])
        assert (claim["outcomes_beyond_pin"], claim["freeze_pinned"]) == (beyond, seq >= 4)


def newer(forger, **changes):
    entry = forger.sign("disclosure", {"cohort": "quiz", "text": "x"}, forger.entries()[-1])
    payload = msgpack.packb({**msgpack.unpackb(entry.raw[:-64]), **changes})
    forger.append_raw(payload + forger.signer.sign(DOMAIN + payload))


@pytest.mark.parametrize(
    "changes", [{"v": 2}, {"kind": "appeal"}, {"kind": "upgrade", "body": {"rules": 99}}]
)
def test_a_newer_format_kind_or_rules_is_never_a_pass(small, changes):
    newer(Forger(small.place), **changes)
    done = small.cli("verify-chain", "--json")
    assert (done.code, done.codes) == (3, ["unsupported-version"])
    assert "needs a newer release" in done.out


@pytest.mark.parametrize(
    "changes",
    [
        {"body": {"text": "x", "cohort": "quiz"}},
        {"body": {"cohort": "quiz", "text": b"x"}},
        {"body": {"cohort": "quiz"}},
        {"objects": [bytes(32)]},
        {"time": -1},
        {"seq": 8.0},
        {"v": 0},
        {"v": True},
        {"w": 1},
    ],
)
def test_a_signed_entry_outside_the_format_is_malformed(small, changes):
    newer(Forger(small.place), **changes)
    assert small.findings() == [("malformed", 8)]


@pytest.fixture
def two_workers(monkeypatch):
    monkeypatch.setattr(workers, "WORTH_WORKERS", 0)
    monkeypatch.setattr(signature_pool, "BATCH", 2)
    monkeypatch.setattr(workers, "cores", lambda: 2)


@pytest.mark.parametrize("seq", [5, 6, 7])
def test_worker_processes_find_a_forged_signature(small, two_workers, seq):
    assert small.findings() == []
    forger = Forger(small.place)
    raws = [entry.raw for entry in forger.entries()][: seq + 1]
    raws[seq] = raws[seq][:-64] + raws[0][-64:]
    for segment in small.place.glob("log/*/*.seg"):
        segment.unlink()
    forger.store.create("log/000000000/000000000000.seg", frame(raws))
    forger.sign_checkpoint()
    assert small.findings() == [("bad-signature", seq)]


@pytest.mark.parametrize("ending", ["kill", "close"])
def test_a_worker_that_dies_or_ends_well_without_checking_is_no_pass(
    small, two_workers, monkeypatch, ending
):
    def end_at_once(worker):
        assert has_started(worker)
        worker.process.kill() if ending == "kill" else os.write(worker._input.fileno(), bytes(8))
        worker.process.wait()
        return True

    has_started = workers.Worker.started
    monkeypatch.setattr(workers.Worker, "started", end_at_once)
    done = small.cli("verify-chain", "--json")
    assert (done.code, done.codes) == (3, ["unavailable"])


@pytest.mark.parametrize("count", [1, 4, 7])
def test_a_batch_holds_the_entries_that_would_be_signed_one_by_one(lab, count):
    lab.freeze()
    receipt = lab.record((rows("A") + rows("B"))[:count])

    forger = Forger(lab.place)
    entries = forger.entries()[-count - 1 :]
    for before, entry in pairwise(entries):
        assert forger.sign("outcome", entry.body, before, entry.time).raw == entry.raw
    assert (receipt["entry"], lab.claim()["outcomes"]) == (entries[-1].id, count)


def test_a_bad_row_or_a_dead_signer_leaves_nothing_of_a_long_batch(lab, monkeypatch):
    lab.freeze()
    huge = lab.write("huge.jsonl", [*rows("A"), {"item": "q1", "arm": "B", "answer": "x" * 70_000}])
    assert "line 5" in lab.refused("append", "outcome", "quiz", huge, exit_code=2)["detail"]
    sign, signed = SeedSigner.sign, []

    def sign_five(self, message):
        if len(signed) == 5:
            raise UnavailableError("the signer went away")
        signed.append(message)
        return sign(self, message)

    monkeypatch.setattr(SeedSigner, "sign", sign_five)
    sound = lab.write("sound.jsonl", rows("A") + rows("B"))
    assert lab.refused("append", "outcome", "quiz", sound, exit_code=3)["code"] == "unavailable"
