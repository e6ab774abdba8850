"""The text of a checkpoint (c2sp.org/tlog-checkpoint): origin, size and root, one a line."""

from typing import NamedTuple

from idkmesh_ledger.ledger.format.textfields import parse_decimal, parse_hash, to_base64


class Checkpoint(NamedTuple):
    origin: str
    size: int
    root: bytes

    @property
    def text(self) -> str:
        return f"{self.origin}\n{self.size}\n{to_base64(self.root)}\n"


def parse_checkpoint(text: str) -> Checkpoint:
    """Parse a checkpoint's text. Refuses extension lines, whose meaning we could not vouch for."""
    *lines, rest = text.split("\n", 3)
    if len(lines) != 3 or rest:
        raise ValueError("a checkpoint is exactly three lines: origin, size and root")
    origin, size, root = lines
    if not origin:
        raise ValueError("the checkpoint's origin is empty")
    return Checkpoint(
        origin,
        parse_decimal(size, "the checkpoint's size"),
        parse_hash(root, "the checkpoint's root"),
    )
