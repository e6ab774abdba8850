"""The Merkle tree of RFC 6962, section 2.1: roots, and proofs of inclusion and of consistency."""

from collections.abc import Callable, Sequence
from hashlib import sha256

Subtree = Callable[[int, int], bytes]
"""(height, index) gives the hash over the 2**height leaves that start at index * 2**height."""

EMPTY_ROOT = sha256().digest()
_HASH_BYTES = len(EMPTY_ROOT)


def leaf_hash(data: bytes) -> bytes:
    return sha256(b"\x00" + data).digest()


def node_hash(left: bytes, right: bytes) -> bytes:
    return sha256(b"\x01" + left + right).digest()


def root_hash(subtree: Subtree, size: int) -> bytes:
    return _span_hash(subtree, 0, size) if size else EMPTY_ROOT


def inclusion_proof(subtree: Subtree, index: int, size: int) -> list[bytes]:
    """The hashes from the leaf's sibling upward."""
    if not 0 <= index < size:
        raise ValueError(f"a tree of size {size} has no leaf {index}")
    return [_span_hash(subtree, *span) for span in _siblings(index, index + 1, size)]


def consistency_proof(subtree: Subtree, old: int, size: int) -> list[bytes]:
    """Shows that the first `old` leaves are unchanged. Empty from size 0, as witnesses expect."""
    if not 0 <= old <= size:
        raise ValueError(f"a tree of size {size} does not extend one of size {old}")
    if old in (0, size):
        return []
    start = _last_subtree_start(old)
    # A subtree that starts at 0 is the whole old tree, whose root the verifier already has.
    spans = [(start, old)] if start else []
    return [_span_hash(subtree, *span) for span in spans + _siblings(start, old, size)]


def verify_inclusion(
    leaf: bytes, index: int, size: int, proof: Sequence[bytes], root: bytes
) -> bool:
    """Whether the proof ties the leaf to the root. `leaf` is the leaf's hash, not its data."""
    if not 0 <= index < size or not _are_hashes(leaf, *proof):
        return False
    spans = _siblings(index, index + 1, size)
    if len(spans) != len(proof):
        return False
    node = leaf
    for (start, _), sibling in zip(spans, proof, strict=True):
        node = node_hash(sibling, node) if start < index else node_hash(node, sibling)
    return node == root


def verify_consistency(
    old: int, size: int, proof: Sequence[bytes], old_root: bytes, root: bytes
) -> bool:
    """Whether the proof shows that the tree extends the old one. False if that was empty.

    Every tree extends the empty one, so such a proof would show nothing.
    """
    if not 0 < old <= size:
        return False
    if old == size:
        return not proof and old_root == root
    start = _last_subtree_start(old)
    hashes = list(proof) if start else [old_root, *proof]
    spans = _siblings(start, old, size)
    if len(hashes) != len(spans) + 1 or not _are_hashes(*hashes):
        return False
    old_node = node = hashes[0]
    for (sibling_start, _), sibling in zip(spans, hashes[1:], strict=True):
        if sibling_start < start:
            old_node, node = node_hash(sibling, old_node), node_hash(sibling, node)
        else:
            node = node_hash(node, sibling)
    return old_node == old_root and node == root


def _are_hashes(*values: bytes) -> bool:
    return all(len(value) == _HASH_BYTES for value in values)


def _split(start: int, end: int) -> int:
    """Where a node divides: its left side takes the largest power of two below its width."""
    return start + (1 << (end - start - 1).bit_length() - 1)


def _last_subtree_start(size: int) -> int:
    """The first leaf of the last complete subtree of a tree of this size."""
    return size & (size - 1)


def _siblings(start: int, end: int, size: int) -> list[tuple[int, int]]:
    """The spans of leaves beside the path from the node over [start, end) up to the root."""
    low, high = 0, size
    spans = []
    while (low, high) != (start, end):
        middle = _split(low, high)
        if start < middle:
            spans.append((middle, high))
            high = middle
        else:
            spans.append((low, middle))
            low = middle
    return spans[::-1]


def _span_hash(subtree: Subtree, start: int, end: int) -> bytes:
    width = end - start
    if width.bit_count() == 1:
        return subtree(width.bit_length() - 1, start // width)
    middle = _split(start, end)
    return node_hash(_span_hash(subtree, start, middle), _span_hash(subtree, middle, end))
