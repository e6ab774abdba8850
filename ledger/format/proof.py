"""A proof file (c2sp.org/tlog-proof): a leaf's index, its inclusion proof and a checkpoint."""

from dataclasses import dataclass

from idkmesh_ledger.ledger.format.checkpoint import parse_checkpoint
from idkmesh_ledger.ledger.format.note import MAX_NOTE_BYTES, Note, parse_note
from idkmesh_ledger.ledger.format.textfields import (
    decode_utf8,
    from_base64,
    parse_decimal,
    parse_hash,
    to_base64,
)

MAX_PROOF_BYTES = 2 * MAX_NOTE_BYTES
MAX_HASHES = 64  # the height of the largest tree

_HEADER = "c2sp.org/tlog-proof@v1"


@dataclass(frozen=True)
class Proof:
    """`hashes` run from the leaf's sibling upward. Nothing here authenticates `extra`."""

    index: int
    hashes: list[bytes]
    note: Note
    extra: bytes | None = None

    def encode(self) -> bytes:
        lines = [_HEADER]
        if self.extra is not None:
            lines.append(f"extra {to_base64(self.extra)}")
        lines += [f"index {self.index}", *map(to_base64, self.hashes)]
        return "\n".join(lines).encode() + b"\n\n" + self.note.encode()


def parse_proof(data: bytes) -> Proof:
    """Parse a proof file. Only its form is checked: not the inclusion, nor any signature."""
    if len(data) > MAX_PROOF_BYTES:
        raise ValueError(f"the proof is longer than {MAX_PROOF_BYTES} bytes")
    if data.startswith(f"{_HEADER}\r".encode()):
        raise ValueError("the proof's line ends were changed to CRLF; they must be LF")
    head, gap, signed = data.partition(b"\n\n")
    header, *lines = decode_utf8(head, "the proof").split("\n")
    if header != _HEADER:
        raise ValueError(f"the proof does not start with the line {_HEADER}")
    if not gap:
        raise ValueError("the proof has no empty line before its checkpoint")
    extra = None
    if lines and lines[0].startswith("extra "):
        extra = from_base64(lines.pop(0).removeprefix("extra "), "the proof's extra data")
    if not lines or not lines[0].startswith("index "):
        raise ValueError("the proof has no `index` line")
    index = parse_decimal(lines.pop(0).removeprefix("index "), "the proof's index")
    if len(lines) > MAX_HASHES:
        raise ValueError(f"the proof has more than {MAX_HASHES} hashes")
    hashes = [parse_hash(line, f"the proof's hash {n}") for n, line in enumerate(lines, 1)]
    note = parse_note(signed)
    parse_checkpoint(note.text)
    return Proof(index, hashes, note, extra)
