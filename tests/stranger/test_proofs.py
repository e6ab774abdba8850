import shutil
from dataclasses import replace

import pytest

from idkmesh_ledger import RefusedError, verify_proof
from idkmesh_ledger.ledger.format.checkpoint import parse_checkpoint
from idkmesh_ledger.ledger.format.note import sign_note
from idkmesh_ledger.ledger.format.proof import parse_proof
from support.forgery import Forger
from support.lab import Lab, rows
from support.trees import new_signer


@pytest.fixture
def proved(lab):
    lab.conclude()
    return lab.ok("prove", "quiz", "-o", "freeze.proof")


def test_every_entry_has_a_proof_that_checks_without_the_ledger(lab, proved):
    entries = Forger(lab.place).entries()
    files = [lab.ok("prove", entry.seq)["file"] for entry in entries]
    shutil.rmtree(lab.place)
    for entry, file in zip(entries, files, strict=True):
        checked = lab.ok("prove", "--check", file, "--log-key", proved["log_key"])
        assert (checked["entry"]["id"], len(checked["vouched_by"])) == (entry.id, 1)


def test_no_changed_byte_of_a_proof_passes(lab, proved):
    data = (lab.folder / "freeze.proof").read_bytes()
    for at in range(len(data)):
        file = lab.write("damaged.proof", data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :])
        with pytest.raises(RefusedError):
            verify_proof(file, log_key=proved["log_key"])


def test_a_proof_must_hold_its_own_entry_and_all_its_hashes(lab, proved):
    proof = parse_proof((lab.folder / "freeze.proof").read_bytes())
    for change in (
        {"extra": None},
        {"extra": Forger(lab.place).last("verdict").raw},
        {"hashes": proof.hashes[:-1]},
        {"hashes": [*proof.hashes, bytes(32)]},
        {"index": 2**63 - 1},
    ):
        file = lab.write("damaged.proof", replace(proof, **change).encode())
        assert lab.refused("prove", "--check", file)["code"] == "bad-proof"


def test_a_mailed_proof_checks_like_a_clean_one(lab, proved):
    data = (lab.folder / "freeze.proof").read_bytes().replace(b"\n", b"\r\n")
    for mailed in b"\xef\xbb\xbf" + data + b"\r\n", data.rstrip():
        assert verify_proof(lab.write("mailed.proof", mailed), log_key=proved["log_key"]).vouched_by


def test_a_proof_alone_is_unchecked_and_all_that_the_reader_names_must_fit(lab, proved, tmp_path):
    check = ("prove", "--check", "freeze.proof")
    assert "unchecked" in lab.cli(*check).out
    pin = lab.write("pin", (lab.place / "checkpoint").read_bytes())
    assert lab.ok(*check, "--pin", pin)["vouched_by"] == ["your pin"]
    stranger = Lab(tmp_path / "other").ok("prove", 0)
    assert lab.refused(*check, "--pin", pin, "--log-key", stranger["log_key"])
    wrong = ("--pin", stranger["entry"]["id"], "--log-key", proved["log_key"])
    assert lab.refused(*check, *wrong)["code"] == "pin-mismatch"
    assert lab.refused(*check, "--log-key", "nonsense", exit_code=2)


def test_a_pinned_entry_does_not_vouch_for_the_checkpoint_around_it(lab, proved):
    proof = parse_proof((lab.folder / "freeze.proof").read_bytes())
    text = parse_checkpoint(proof.note.text)._replace(origin="famous.example").text
    note = sign_note(text, "famous.example", new_signer())
    file = lab.write("moved.proof", replace(proof, note=note).encode())
    checked = lab.ok("prove", "--check", file, "--pin", proved["entry"]["id"])
    assert checked["vouched_by"] == ["your pin (the entry, not the log)"]


def test_a_proof_carries_the_cosignatures_that_cover_its_entry(lab):
    lab.freeze()
    lab.ok("key", "new", "ann")
    witness = f"witness ann {lab.ok('cosign', '--key', 'ann')['verifier_key']}\n"
    lab.ok("anchor", "--cosignature", "cosigned.checkpoint")
    late = lab.ok("prove", lab.record(rows("A"))["seq"])
    covered, policy = lab.ok("prove", "quiz")["file"], lab.write("p", f"{witness}quorum ann")
    assert lab.ok("prove", "--check", covered, "--policy", policy)["vouched_by"] == ["ann"]
    assert lab.refused("prove", "--check", late["file"], "--policy", policy)["code"] == "bad-proof"
    assert lab.refused("prove", "--check", covered, "--policy", lab.write("p", "quorum none"))
    by_log = lab.write("p", f"log {late['log_key']}\nquorum none")
    assert lab.ok("prove", "--check", late["file"], "--policy", by_log)["vouched_by"]


@pytest.mark.parametrize(
    "command", [("prove", 0, "-o"), ("cosign", "-o"), ("anchor", "--request"), ("export",)]
)
def test_no_output_lands_in_the_ledger_or_on_a_folder(lab, command):
    (lab.folder / "folder.zip").mkdir()
    for target in "idkmesh.ledger/out.zip", "idkmesh.ledger/checkpoint", "folder.zip":
        assert lab.refused(*command, target, exit_code=2)["code"] == "bad-input"
