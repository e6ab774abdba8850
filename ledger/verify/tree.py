"""The log's Merkle tree, kept as tiles so that any root or proof costs a few hundred hashes."""

from idkmesh_ledger.ledger.format import merkle
from idkmesh_ledger.ledger.verify.pages import Pages

HASH_BYTES = 32
_TILE_HEIGHT = 8
_TILE = 2**_TILE_HEIGHT


def _fold(row: bytes) -> bytes:
    hashes = [row[at : at + HASH_BYTES] for at in range(0, len(row), HASH_BYTES)]
    while len(hashes) > 1:
        hashes = list(map(merkle.node_hash, hashes[::2], hashes[1::2]))
    return hashes[0]


class Tree:
    def __init__(self, pages: Pages) -> None:
        self._pages = pages

    def append(self, index: int, raw: bytes) -> None:
        self.extend(index, merkle.leaf_hash(raw))

    def extend(self, index: int, hashes: bytes, level: int = 0) -> None:
        """Add leaf hashes, given back to back, from `index` on."""
        number = index // _TILE
        while hashes:
            tile = self._pages.edit(f"tile/{level}/{number}", bytearray)
            room = _TILE * HASH_BYTES - len(tile)
            tile += hashes[:room]
            if len(hashes) < room:
                return
            self.extend(number, _fold(bytes(tile)), level + 1)
            number, hashes = number + 1, hashes[room:]

    def subtree(self, height: int, index: int) -> bytes:
        level, rest = divmod(height, _TILE_HEIGHT)
        number, start = divmod(index << rest, _TILE)
        tile = self._pages.get(f"tile/{level}/{number}")
        return _fold(bytes(tile[start * HASH_BYTES : (start + (1 << rest)) * HASH_BYTES]))

    def leaf(self, index: int) -> bytes:
        return self.subtree(0, index)

    def root(self, size: int) -> bytes:
        return merkle.root_hash(self.subtree, size)
