"""Chunks that are stored as zstd frames."""

from bench import vector

from idkmesh_ledger.ledger.format.encoding import encode
from support.frames import DAMAGED, raw_frame
from support.lab import rows
from support.packs import chunk_of, forge_pack, right_rows

WON = rows("A", ("q1", "q2")) + rows("B")
CHUNK = encode(chunk_of(right_rows()))


def signed_pack(lab, stored):
    lab.freeze(packed=True)
    return forge_pack(lab, stored, count=4, compression="zstd")


@vector()
def compressed_pack(lab):
    """A pack whose chunk is a zstd frame."""
    lab.freeze(packed=True)
    lab.record(WON)
    lab.ok("verdict", "quiz")
    return {"quiz": ("concluded", "chain-order", "PASS")}


@vector()
def frame_of_raw_blocks(lab):
    """A frame need not be the smallest: this one has a raw block, and then an empty one."""
    signed_pack(lab, raw_frame(CHUNK))
    lab.record(rows("B"))
    lab.ok("verdict", "quiz")
    return {"quiz": ("concluded", "chain-order", "FAIL")}


@vector("malformed")
def frame_unannounced(lab):
    """A chunk is a frame, but its pack does not say so."""
    lab.freeze(packed=True)
    return forge_pack(lab, raw_frame(CHUNK), count=4)


@vector("needs-upgrade", rules=2)
def frame_under_rules_2(lab):
    """A pack of rules 2 says that it is compressed."""
    return signed_pack(lab, raw_frame(CHUNK))


def _add_twin(name, fault, store):
    def build(lab):
        return signed_pack(lab, store(CHUNK))

    build.__name__, build.__doc__ = f"frame_{name}", f"A compressed pack's chunk {fault}."
    globals()[build.__name__] = vector("malformed")(build)


for _name, (_fault, _store) in DAMAGED.items():
    _add_twin(_name, _fault, _store)
