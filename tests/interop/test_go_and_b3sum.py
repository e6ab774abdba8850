import json
import os
import subprocess
from base64 import b64encode
from dataclasses import replace
from pathlib import Path

import pytest

from idkmesh_ledger.ledger.format import merkle
from idkmesh_ledger.ledger.format.note import Note
from idkmesh_ledger.ledger.format.proof import parse_proof
from idkmesh_ledger.ledger.verify.pages import Pages
from idkmesh_ledger.ledger.verify.tree import Tree
from support.forgery import Forger
from support.lab import rows

pytestmark = pytest.mark.interop

DEBIAN_GOPATH = "/usr/share/gocode"  # golang-golang-x-mod-dev


@pytest.fixture(scope="module")
def go_accepts(tmp_path_factory):
    folder = tmp_path_factory.mktemp("go")
    environment = {
        "GOPATH": DEBIAN_GOPATH,
        **os.environ,
        "GO111MODULE": "off",
        "GOCACHE": str(folder / "cache"),
    }
    source = Path(__file__).with_name("check.go")
    subprocess.run(["go", "build", "-o", folder / "check", source], env=environment, check=True)

    def accepts(lab, cases):
        key = lab.ok("key", "list")["keys"][0]["verifier_key"]
        lines = [
            json.dumps({"Key": key, **c}, default=lambda b: b64encode(b).decode()) for c in cases
        ]
        answers = subprocess.check_output([folder / "check"], input="\n".join(lines), text=True)
        return [answer == "ok" for answer in answers.splitlines()]

    return accepts


def flipped(data):
    return bytes([data[0] ^ 1]) + data[1:]


def checkpoint(lab):
    return (lab.place / "checkpoint").read_text()


def test_go_accepts_our_checkpoints_and_their_growth(lab, go_accepts):
    notes = [checkpoint(lab)]
    lab.freeze()
    for row in rows("A") + rows("B"):
        notes.append(checkpoint(lab))
        lab.record([row])
    raws, tree, last = [e.raw for e in Forger(lab.place).entries()], Tree(Pages()), checkpoint(lab)
    for index, raw in enumerate(raws):
        tree.append(index, raw)
    good, bad = [], []
    for note in notes:
        size = int(note.split("\n")[1])
        hashes = merkle.consistency_proof(tree.subtree, size, len(raws))
        good += [
            {"Checkpoint": note, "Entries": raws[:size]},
            {"Checkpoint": last, "Older": note, "Hashes": hashes},
        ]
        bad += [
            {"Checkpoint": note, "Entries": [flipped(raws[0]), *raws[1:size]]},
            {"Checkpoint": note.replace(f"\n{size}\n", f"\n{size}0\n"), "Entries": raws[:size]},
            {"Checkpoint": last, "Older": note, "Hashes": [flipped(hashes[0]), *hashes[1:]]},
        ]
    assert go_accepts(lab, good + bad) == [True] * len(good) + [False] * len(bad)


def test_go_accepts_the_proof_of_every_entry_cosigned_or_not(lab, go_accepts):
    lab.freeze()
    lab.ok("cosign")
    lab.ok("anchor", "--cosignature", "cosigned.checkpoint")
    size = lab.record(rows("A") + rows("B"))["size"]
    good, bad = [], []
    for seq in range(size):
        good.append((lab.folder / lab.ok("prove", seq)["file"]).read_bytes())
        proof = parse_proof(good[-1])
        first, *others = proof.note.signatures
        forged = Note(proof.note.text, (first._replace(value=flipped(first.value)), *others))
        for change in (
            {"extra": flipped(proof.extra)},
            {"index": seq ^ 1},
            {"hashes": [flipped(proof.hashes[0]), *proof.hashes[1:]]},
            {"note": forged},
        ):
            bad.append(replace(proof, **change).encode())
    cases = [{"Proof": file.decode()} for file in good + bad]
    assert go_accepts(lab, cases) == [True] * len(good) + [False] * len(bad)


def test_b3sum_agrees_with_every_object_name_and_entry_id(lab):
    lab.write("quiz/large.bin", bytes(range(256)) * 40_000)
    lab.write("quiz/empty.bin", b"")
    lab.conclude(files=["large.bin", "empty.bin"])
    sums = {path: path.parent.name + path.name for path in lab.place.glob("objects/*/*")}
    assert len(sums) > 8
    sums |= {lab.write(f"{e.seq}.entry", e.raw): e.id[3:] for e in Forger(lab.place).entries()}
    listing = "".join(f"{digest}  {path}\n" for path, digest in sums.items())

    def b3sum():
        return subprocess.run(["b3sum", "--check"], input=listing, text=True).returncode

    assert b3sum() == 0
    damaged = next(iter(sums))
    damaged.unlink()
    damaged.write_bytes(b"other")
    assert b3sum() == 1
