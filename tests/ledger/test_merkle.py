import json
from base64 import b64decode
from hashlib import sha256

import pytest

from idkmesh_ledger.ledger.format import merkle
from support.corpus import corpus
from support.trees import subtrees

TREE = subtrees()
SIZES = range(1, 35)


def cases(name):
    found = [json.loads(line) for line in corpus(f"merkle/{name}.jsonl").read_text().splitlines()]
    assert len(found) == 98
    return [(case, [b64decode(node) for node in case["proof"] or []]) for case in found]


def damaged(proof):
    yield [*proof, bytes(32)]
    for at, node in enumerate(proof):
        yield proof[:at] + proof[at + 1 :]
        yield [*proof[:at], bytes([node[0] ^ 1]) + node[1:], *proof[at + 1 :]]


def test_outside_inclusion_cases_get_their_answers():
    for case, proof in cases("inclusion"):
        leaf, root = b64decode(case["leafHash"]), b64decode(case["root"])
        accepted = merkle.verify_inclusion(leaf, case["leafIdx"], case["treeSize"], proof, root)
        assert accepted != case["wantErr"], case


def test_outside_consistency_cases_get_their_answers():
    for case, proof in cases("consistency"):
        roots = b64decode(case["root1"]), b64decode(case["root2"])
        accepted = merkle.verify_consistency(case["size1"], case["size2"], proof, *roots)
        assert accepted != case["wantErr"], case


def test_roots_equal_those_of_hashing_level_by_level():
    assert merkle.root_hash(TREE, 0) == sha256(b"").digest()
    for size in SIZES:
        level = [sha256(f"\0leaf {index}".encode()).digest() for index in range(size)]
        while len(level) > 1:
            pairs = zip(level[::2], level[1::2], strict=False)
            unpaired = level[len(level) // 2 * 2 :]
            level = [sha256(b"\1" + left + right).digest() for left, right in pairs] + unpaired
        assert merkle.root_hash(TREE, size) == level[0]


def test_every_inclusion_proof_holds_and_no_damaged_one_does():
    for size in SIZES:
        root = merkle.root_hash(TREE, size)
        for index in range(size):
            leaf, proof = TREE(0, index), merkle.inclusion_proof(TREE, index, size)
            assert merkle.verify_inclusion(leaf, index, size, proof, root)
            assert not merkle.verify_inclusion(leaf, index + 1, size, proof, root)
            for bad in damaged(proof):
                assert not merkle.verify_inclusion(leaf, index, size, bad, root)


def test_every_consistency_proof_holds_and_no_damaged_one_does():
    for size in SIZES:
        root = merkle.root_hash(TREE, size)
        for old in range(1, size + 1):
            old_root, proof = merkle.root_hash(TREE, old), merkle.consistency_proof(TREE, old, size)
            assert merkle.verify_consistency(old, size, proof, old_root, root)
            assert not merkle.verify_consistency(old, size, proof, bytes(32), root)
            assert not merkle.verify_consistency(old, size, proof, old_root, bytes(32))
            for bad in damaged(proof):
                assert not merkle.verify_consistency(old, size, bad, old_root, root)


def test_the_proof_from_the_empty_tree_is_empty():
    assert merkle.consistency_proof(TREE, 0, 5) == []


@pytest.mark.parametrize("prove", [merkle.inclusion_proof, merkle.consistency_proof])
@pytest.mark.parametrize("position", [-1, 6])
def test_there_is_no_proof_outside_the_tree(prove, position):
    with pytest.raises(ValueError, match="size 5"):
        prove(TREE, position, 5)
