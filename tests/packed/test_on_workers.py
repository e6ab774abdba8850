"""A pack's chunks on other cores: the same state, and the same first fault, as on one."""

import pytest

from idkmesh_ledger.core.rules import pack
from idkmesh_ledger.core.rules.kinds import KINDS
from idkmesh_ledger.ledger.verify import workers
from idkmesh_ledger.ledger.verify.audit import audit_store
from idkmesh_ledger.ledger.verify.holdings import NEEDED
from idkmesh_ledger.write.record import packing
from support.forgery import Forger
from support.lab import rows
from support.packs import chunk_files, chunk_of, forge_pack, right_rows
from support.sketch import Sketch

A, B = right_rows("A"), right_rows("B")
NOTED = {"candidate": {"answer": "yes"}, "note": "why", "score": 1.0}
WRONG = {"candidate": {"answer": "never"}, "score": 1.0}
SEALED = {"candidate": {"answer": "yes"}}


@pytest.fixture
def given(monkeypatch):
    """Every pack goes to two workers. Lists the calls that they are given."""
    calls, give = [], workers.Worker.give
    monkeypatch.setattr(workers, "cores", lambda: 2)
    monkeypatch.setattr(pack, "_MICROSECONDS_A_ROW", workers.WORTH_WORKERS)
    monkeypatch.setattr(workers.Worker, "give", lambda *a: calls.append(a[1]) or give(*a))
    return calls


def audits(lab, monkeypatch):
    """With workers, and without."""
    shared = audit_store(Forger(lab.place).store, KINDS)
    monkeypatch.setattr(workers, "cores", lambda: 1)
    return shared, audit_store(Forger(lab.place).store, KINDS)


def test_a_sound_pack_gives_the_same_pages(lab, given, monkeypatch):
    lab.freeze(packed=True, retries=1, metrics=["tokens"])
    monkeypatch.setattr(packing, "_CHUNK_BYTES", 200)
    results = [{**row, "tokens": 7, "trace": "é"} for row in rows("A", ("q1",)) + rows("B")]
    results[1]["answer"] = " "
    lab.record([{"item": "q1", "arm": "A", "error": "timeout"}, *results])
    assert len(given) > 2  # the writer's
    shared, alone = audits(lab, monkeypatch)
    assert all(call.answer for call in given)
    assert shared.findings == alone.findings == []
    assert shared.chain.allowance.spent == alone.chain.allowance.spent
    assert dict(shared.chain.pages.changes()) == dict(alone.chain.pages.changes())


@pytest.mark.parametrize(
    ("chunks", "lost", "code", "words"),
    [
        ([A, [["q9", "B", 1, 1, NOTED]]], None, "unknown-slot", "row 4: "),
        ([A, [["q1", "B", 1, 1, NOTED]]], None, "malformed", "row 4: a note"),
        ([A, [["q1", "B", 1, 1, WRONG], ["q2", "B", 1, 1, NOTED]]], None, "wrong-score", "row 4: "),
        ([A, A[:1], b"\xc1"], None, "duplicate-outcome", "row 4: "),
        ([A, b"\xc1", B], 2, "malformed", "not valid msgpack"),
        ([[["q1", "B", 1, 1, SEALED]], A], 1, "wrong-score", "row 0: "),
        ([A, B], 1, "missing-object", ""),
    ],
)
def test_the_first_fault_is_the_same(lab, given, monkeypatch, chunks, lost, code, words):
    lab.freeze(packed=True)
    forge_pack(lab, *chunks)
    if lost is not None:
        chunk_files(lab)[lost].unlink()
    shared, alone = audits(lab, monkeypatch)
    assert given and shared.findings == alone.findings
    assert shared.chain.allowance.spent == alone.chain.allowance.spent
    (found,) = shared.findings
    assert found.code == code and words in found.detail


def test_a_worker_that_dies_is_could_not_tell_and_a_writer_writes_nothing(lab, given, monkeypatch):
    lab.freeze(packed=True)
    lab.record(rows("A"))
    size = lab.ok("verify-chain")["size"]
    with monkeypatch.context() as patch:
        give = workers.Worker.give
        patch.setattr(workers.Worker, "give", lambda *a: a[0].process.kill() or give(*a))
        file = lab.write("more.jsonl", rows("B"))
        for command in (["verify-chain"], ["append", "outcome", "quiz", file]):
            done = lab.cli(*command, "--json")
            assert (done.code, done.codes) == (3, ["unavailable"])
    assert lab.ok("verify-chain")["size"] == size


def test_a_small_pack_starts_no_worker(lab, monkeypatch):
    monkeypatch.setattr(workers, "cores", lambda: 2)
    monkeypatch.setattr(workers, "Worker", None)
    lab.freeze(packed=True)
    lab.record(rows("A"))
    assert lab.findings() == []


def test_no_chunk_of_a_kept_pack_is_read_ahead(given):
    (sketch := Sketch(rules=2)).frozen(packed=True)
    branch = sketch.branch()
    listed = branch.put([branch.put(chunk_of(A[:1]))])
    branch.about("pack", chunks=listed, count=1)
    with sketch.chain.with_workers():
        assert sketch.keep(branch) == []
    assert not given and sketch.chain.holdings.state(listed) == NEEDED
