"""Entries that a worker signs are those, and fail as those, that are signed one by one."""

from itertools import pairwise

import pytest

from idkmesh_ledger.ledger.verify import workers
from idkmesh_ledger.ledger.write import signing
from idkmesh_ledger.ledger.write.signers import SeedSigner
from idkmesh_ledger.write import session
from support.forgery import Forger
from support.lab import rows

TOO_LARGE = {"item": "q4", "arm": "B", "answer": "x" * 70_000}
SECOND_ANSWER = {"item": "q1", "arm": "A", "answer": "another"}


@pytest.fixture
def share(lab, monkeypatch):
    """Call it with the bytes of a block. It gives a list of what this process goes on to sign."""
    lab.freeze(packed=False)

    def from_now_on(block_bytes):
        sign, signed_here = SeedSigner.sign, []

        def noting(signer, message):
            signed_here.append(message)
            return sign(signer, message)

        monkeypatch.setattr(workers, "cores", lambda: 2)
        monkeypatch.setattr(signing, "_MICROSECONDS_A_SIGNATURE", workers.WORTH_WORKERS)
        monkeypatch.setattr(signing, "RUN_BYTES", block_bytes)
        monkeypatch.setattr(SeedSigner, "sign", noting)
        return signed_here

    return from_now_on


def outcomes_among(messages):
    return sum(b"outcome" in message for message in messages)


@pytest.mark.parametrize("block_bytes", [1, 700, 10_000])
def test_a_worker_signs_the_same_entries(lab, share, block_bytes):
    signed_here = share(block_bytes)
    receipt = lab.record(rows("A") + rows("B"))
    assert (receipt["recorded"], outcomes_among(signed_here)) == (8, 0)

    forger = Forger(lab.place)
    entries = forger.entries()[-9:]
    for before, entry in pairwise(entries):
        assert forger.sign("outcome", entry.body, before, entry.time).raw == entry.raw
    assert (receipt["entry"], lab.findings()) == (entries[-1].id, [])


@pytest.mark.parametrize("block_bytes", [1, 10_000])
@pytest.mark.parametrize(
    ("faulty", "cause"),
    [([TOO_LARGE, SECOND_ANSWER], "an entry holds"), ([SECOND_ANSWER, TOO_LARGE], "given twice")],
)
def test_the_first_row_at_fault_is_named(lab, share, block_bytes, faulty, cause):
    file = lab.write("r.jsonl", [*rows("A"), *faulty, *rows("B")[:2]])
    size = len(Forger(lab.place).entries())
    alone = lab.cli("append", "outcome", "quiz", file, "--json")
    share(block_bytes)
    shared = lab.cli("append", "outcome", "quiz", file, "--json")
    assert (shared.code, shared.json) == (alone.code, alone.json)
    assert "line 5" in str(shared.json) and cause in str(shared.json)
    assert len(Forger(lab.place).entries()) == size


def test_a_worker_that_dies_leaves_nothing(lab, share, monkeypatch):
    def end_at_once(worker):
        assert has_started(worker)
        worker.process.kill()
        worker.process.wait()
        return True

    share(700)
    has_started = workers.Worker.started
    monkeypatch.setattr(workers.Worker, "started", end_at_once)
    file = lab.write("r.jsonl", rows("A") + rows("B"))
    assert lab.refused("append", "outcome", "quiz", file, exit_code=3)["code"] == "unavailable"
    assert lab.claim()["outcomes"] == 0


def test_a_signer_that_keeps_its_key_signs_here(lab, share, monkeypatch):
    class Keeper:
        def __init__(self, *arguments):
            signer = load_signer(*arguments)
            self.public, self.sign = signer.public, signer.sign

    signed_here, load_signer = share(700), session.load_signer
    monkeypatch.setattr(session, "load_signer", Keeper)
    assert lab.record(rows("A"))["recorded"] == outcomes_among(signed_here) == 4
    assert lab.findings() == []
