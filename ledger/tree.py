"""The log's Merkle tree, kept as tiles so that any root or proof costs a few hundred hashes."""

from idkmesh_ledger.ledger import merkle
from idkmesh_ledger.ledger.pages import Pages

_HASH = 32
_TILE_HEIGHT = 8
_TILE = 2**_TILE_HEIGHT


def _fold(row: bytes) -> bytes:
    hashes = [row[at : at + _HASH] for at in range(0, len(row), _HASH)]
    while len(hashes) > 1:
        hashes = list(map(merkle.node_hash, hashes[::2], hashes[1::2]))
    return hashes[0]


class Tree:
    def __init__(self, pages: Pages) -> None:
        self._pages = pages

    def append(self, index: int, raw: bytes) -> None:
        self.append_leaf(index, merkle.leaf_hash(raw))

    def append_leaf(self, index: int, node: bytes) -> None:
        level = 0
        while True:
            index //= _TILE
            tile = self._pages.edit(f"tile/{level}/{index}", bytearray)
            tile += node
            if len(tile) < _TILE * _HASH:
                return
            level, node = level + 1, _fold(bytes(tile))

    def subtree(self, height: int, index: int) -> bytes:
        level, rest = divmod(height, _TILE_HEIGHT)
        number, start = divmod(index << rest, _TILE)
        tile = self._pages.get(f"tile/{level}/{number}")
        return _fold(bytes(tile[start * _HASH : (start + (1 << rest)) * _HASH]))

    def leaf(self, index: int) -> bytes:
        return self.subtree(0, index)

    def root(self, size: int) -> bytes:
        return merkle.root_hash(self.subtree, size)
