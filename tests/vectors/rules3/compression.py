"""Chunks and result files that are stored as zstd frames."""

from bench import vector
from invalid import forge

from idkmesh_ledger.ledger.format.compression import compress
from idkmesh_ledger.ledger.format.encoding import encode
from idkmesh_ledger.store.objects import digest_of
from support.frames import DAMAGED, packed, raw_frame
from support.lab import rows
from support.packs import chunk_of, forge_pack, object_file, right_rows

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


def long_chunk():
    first, *rest = right_rows()
    payload = {**first[4], "candidate": {"answer": "yes", "why": "so " * 9000}}
    return encode(chunk_of([[*first[:4], payload], *rest]))


@vector()
def frame_with_padding(lab):
    """Empty blocks fill a frame up to a sixteenth of what it unpacks to."""
    signed_pack(lab, compress(long_chunk()))
    lab.record(rows("B"))
    lab.ok("verdict", "quiz")
    return {"quiz": ("concluded", "chain-order", "FAIL")}


@vector("malformed")
def frame_without_padding(lab):
    """The same chunk, in a frame that unpacks to over 16 times its size."""
    return signed_pack(lab, packed(long_chunk()))


def large_file(lab):
    """Records a file that blank lines make large. Gives its digest, and the first outcome's seq."""
    lab.freeze()
    content = lab.write("results.jsonl", WON).read_bytes() + b"\n" * 2**16
    receipt = lab.ok("append", "outcome", "quiz", lab.write("results.jsonl", content))
    return digest_of(content), receipt["seq"] - len(WON) + 1


@vector()
def compressed_file(lab):
    """A result file is stored only compressed, under another digest than its own."""
    large_file(lab)
    lab.ok("verdict", "quiz")
    return {"quiz": ("concluded", "chain-order", "PASS")}


@vector()
def compressed_file_redacted(lab):
    """One redaction names the file's own digest, and another the object that held it."""
    digest, _ = large_file(lab)
    assert lab.ok("append", "redaction", digest, "--reason", "a token")["written"] == 2
    lab.ok("verdict", "quiz")
    return {"quiz": ("concluded", "chain-order", "PASS")}


@vector("missing-object")
def compressed_file_missing(lab):
    """The object is gone, but the only redaction names the file's own digest."""
    digest, seq = large_file(lab)
    forge(lab, "redaction", object=digest, reason="a token")
    source = lab.ok("cat", "--manifest", lab.forger.last("outcome").body["source"])["values"][0]
    object_file(lab, source["compressed"]).unlink()
    return seq


@vector("malformed")
def compressed_without_a_file(lab):
    """A source manifest has `compressed`, and no `file`."""
    lab.freeze(packed=True)
    source = {"name": "r.csv", "format": "table", "compressed": lab.forger.put(compress(b"?"))}
    return forge_pack(lab, right_rows(), source=lab.forger.put(source))


@vector("bad-redaction", rules=2)
def unnamed_redaction_under_rules_2(lab):
    """Before rules 3, a redaction names only an object that an entry has named."""
    return forge(lab, "redaction", object=digest_of(b"never stored"), reason="a token")


def _add_twin(name, fault, store):
    def build(lab):
        return signed_pack(lab, store(CHUNK))

    build.__name__, build.__doc__ = f"frame_{name}", f"A compressed pack's chunk {fault}."
    globals()[build.__name__] = vector("malformed")(build)


for _name, (_fault, _store) in DAMAGED.items():
    _add_twin(_name, _fault, _store)
