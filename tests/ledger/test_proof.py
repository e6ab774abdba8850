from contextlib import suppress

import pytest

from idkmesh_ledger.ledger.format import merkle
from idkmesh_ledger.ledger.format.checkpoint import parse_checkpoint
from idkmesh_ledger.ledger.format.note import is_signed_by, sign_note
from idkmesh_ledger.ledger.format.proof import MAX_HASHES, Proof, parse_proof
from support.trees import SignedTree, flipped_bits

LOG = SignedTree()
PROOF = Proof(2, merkle.inclusion_proof(LOG.subtree, 2, 5), LOG.note(5))


def proves_leaf_two(data):
    proof = parse_proof(data)
    _, size, root = parse_checkpoint(proof.note.text)
    included = merkle.verify_inclusion(LOG.subtree(0, 2), proof.index, size, proof.hashes, root)
    return included and is_signed_by(proof.note, LOG.key)


@pytest.mark.parametrize(
    ("extra", "line"), [(None, b""), (b"", b"extra \n"), (b"hi", b"extra aGk=\n")]
)
def test_a_proof_reads_back_as_written(extra, line):
    proof = Proof(0, [], LOG.note(1), extra)
    head = b"c2sp.org/tlog-proof@v1\n" + line + b"index 0\n\n"
    assert proof.encode() == head + LOG.note(1).encode()
    assert parse_proof(proof.encode()) == proof


def test_every_flipped_bit_fails():
    assert proves_leaf_two(PROOF.encode())
    for data in flipped_bits(PROOF.encode()):
        with suppress(ValueError):
            assert not proves_leaf_two(data), data


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "does not start"),
        (PROOF.encode().replace(b"\n", b"\r\n"), "CRLF"),
        (PROOF.encode().replace(b"index 2\n", b""), "index"),
        (PROOF.encode().replace(b"index 2", b"index 02"), "index"),
        (PROOF.encode().partition(b"\n\n")[0], "empty line"),
        (Proof(0, [bytes(32)] * (MAX_HASHES + 1), PROOF.note).encode(), "more than"),
        (Proof(0, [], sign_note("hi\n", "a", LOG.signer)).encode(), "checkpoint"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_malformed_proof_names_the_cause(data, cause):
    with pytest.raises(ValueError, match=cause):
        parse_proof(data)
