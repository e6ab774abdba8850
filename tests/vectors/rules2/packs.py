"""Packed outcomes."""

from bench import vector

from idkmesh_ledger.ledger.format.encoding import encode
from support.lab import rows
from support.packs import chunk_files, chunk_of, forge_pack, right_rows, rows_in

WON = rows("A", ("q1", "q2")) + rows("B")


@vector()
def packed(lab):
    """One pack, in which an error is followed by its retry."""
    lab.freeze(packed=True, retries=1)
    lab.record([{"item": "q1", "arm": "B", "error": "timeout"}, *WON])
    lab.ok("verdict", "quiz")
    return {"quiz": ("concluded", "chain-order", "PASS")}


@vector()
def packed_sealed(lab):
    """Rows with detached candidates, scored at the reveal."""
    lab.freeze(packed=True, sealed=["key.json"])
    lab.ok("append", "outcome", "quiz", lab.write("results.jsonl", WON), "--detach")
    lab.ok("append", "reveal", "quiz")
    lab.ok("verdict", "quiz")
    return {"quiz": ("concluded", "chain-order", "PASS")}


@vector()
def packed_on_two_branches(lab):
    """A kept pack repeats one row and brings three, which count."""
    lab.freeze(packed=True)
    other = lab.branch()
    lab.record(WON[:5])
    other.record(WON[4:])
    lab.ok("rejoin", other.place)
    lab.ok("verdict", "quiz")
    return {"quiz": ("concluded", "chain-order", "PASS")}


def damage(lab, change):
    lab.freeze(packed=True)
    seq = lab.record(WON)["seq"]
    (chunk,) = chunk_files(lab)
    data = chunk.read_bytes()
    chunk.unlink()
    chunk.write_bytes(change(data))
    return seq


@vector("corrupt-object")
def pack_flipped_byte(lab):
    """One bit of a chunk is flipped."""
    return damage(lab, lambda data: data[:-1] + bytes([data[-1] ^ 1]))


@vector("corrupt-object")
def pack_dropped_row(lab):
    """A row is taken out of a chunk."""
    return damage(lab, lambda data: encode(chunk_of(rows_in(data)[1:])))


@vector("malformed")
def pack_short_of_its_count(lab):
    """A signed pack has a row fewer than it states."""
    lab.freeze(packed=True)
    return forge_pack(lab, right_rows()[1:], count=4)


@vector("malformed")
def pack_beyond_its_count(lab):
    """A signed pack has a row more than it states."""
    lab.freeze(packed=True)
    return forge_pack(lab, right_rows(), count=3)


@vector("duplicate-outcome")
def pack_duplicate_row(lab):
    """A signed pack has the same row in two chunks."""
    lab.freeze(packed=True)
    return forge_pack(lab, right_rows(), right_rows()[:1])


@vector("wrong-score")
def pack_wrong_score(lab):
    """A signed row says what was right for another item, with that score."""
    lab.freeze(packed=True)
    first, second, *_ = right_rows()
    return forge_pack(lab, [first, [*second[:4], first[4]]])


@vector("malformed")
def pack_of_a_plain_cohort(lab):
    """A pack for a cohort that was not frozen as packed."""
    lab.freeze()
    return forge_pack(lab, right_rows())
