"""Small signed Merkle trees held in memory, and damaged copies of bytes."""

from functools import cache

from idkmesh_ledger.ledger.format import merkle
from idkmesh_ledger.ledger.format.checkpoint import Checkpoint
from idkmesh_ledger.ledger.format.note import ED25519, VerifierKey, sign_note
from idkmesh_ledger.ledger.write.signers import generate_private, load_signer


def new_signer():
    return load_signer(generate_private().decode())


def flipped_bits(data):
    """Every copy of `data` that differs from it in one bit."""
    for position in range(len(data)):
        for bit in range(8):
            yield data[:position] + bytes([data[position] ^ 1 << bit]) + data[position + 1 :]


def subtrees(label="leaf"):
    """The subtree callback of an endless tree whose leaves are `label 0`, `label 1` and so on."""

    @cache
    def subtree(height, index):
        if height == 0:
            return merkle.leaf_hash(f"{label} {index}".encode())
        return merkle.node_hash(subtree(height - 1, 2 * index), subtree(height - 1, 2 * index + 1))

    return subtree


class SignedTree:
    def __init__(self, origin="log.example/a", signer=None, label="leaf"):
        self.origin = origin
        self.signer = signer or new_signer()
        self.key = VerifierKey(origin, ED25519, self.signer.public)
        self.subtree = subtrees(label)

    def note(self, size):
        checkpoint = Checkpoint(self.origin, size, merkle.root_hash(self.subtree, size))
        return sign_note(checkpoint.text, self.origin, self.signer)

    def consistency(self, size):
        return lambda old: merkle.consistency_proof(self.subtree, old, size)
