"""Packs that a modified client could sign."""

from idkmesh_ledger.ledger.format.encoding import decode, encode
from support.forgery import Forger
from support.lab import ANSWERS


def right_rows(arm="A"):
    said = ({"candidate": {"answer": answer}, "score": 1.0} for answer in ANSWERS.values())
    return [[item, arm, 1, 1, each] for item, each in zip(ANSWERS, said, strict=True)]


def forge_pack(lab, *chunks, **changes):
    """Each chunk is rows, or its very bytes. Gives the entry's seq."""
    forger = Forger(lab.place)
    digests = [forger.put(each if isinstance(each, bytes) else encode(each)) for each in chunks]
    count = sum(len(each) for each in chunks if isinstance(each, list)) or 1
    body = {"cohort": "quiz", "freeze": forger.last("freeze").id, "chunks": forger.put(digests)}
    return forger.append("pack", {**body, "count": count, **changes}).seq


def object_file(lab, digest):
    return lab.place / "objects" / digest[3:5] / digest[5:]


def chunk_files(lab):
    listed = object_file(lab, Forger(lab.place).last("pack").body["chunks"])
    return [object_file(lab, digest) for digest in decode(listed.read_bytes())]
