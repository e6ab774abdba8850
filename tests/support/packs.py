"""Packs that a modified client could sign."""

from idkmesh_ledger.ledger.format.compression import decompress_stream
from idkmesh_ledger.ledger.format.encoding import decode, encode
from support.forgery import Forger
from support.frames import MAGIC
from support.lab import ANSWERS


def right_rows(arm="A"):
    said = ({"candidate": {"answer": answer}, "score": 1.0} for answer in ANSWERS.values())
    return [[item, arm, 1, 1, each] for item, each in zip(ANSWERS, said, strict=True)]


def chunk_of(rows):
    """From rows of item, arm, repeat, try and what it says."""
    distinct = {encode(row[-1]): row[-1] for row in rows}
    says = [list(distinct).index(encode(row[-1])) for row in rows]
    return [*map(list, zip(*(row[:-1] for row in rows), strict=True)), says, [*distinct.values()]]


def unpacked(data):
    """An object's content, whether or not it is stored compressed."""
    return b"".join(decompress_stream([data])) if data.startswith(MAGIC) else data


def rows_in(data):
    *columns, said = decode(unpacked(data))
    return [[*row, said[at]] for *row, at in zip(*columns, strict=True)]


def forge_pack(lab, *chunks, **changes):
    """Each chunk is rows, or its very bytes. Gives the entry's seq."""
    forger = Forger(lab.place)
    digests = [forger.put(each if isinstance(each, bytes) else chunk_of(each)) for each in chunks]
    count = sum(len(each) for each in chunks if isinstance(each, list)) or 1
    body = {"cohort": "quiz", "freeze": forger.last("freeze").id, "chunks": forger.put(digests)}
    return forger.append("pack", {**body, "count": count, **changes}).seq


def object_file(lab, digest):
    return lab.place / "objects" / digest[3:5] / digest[5:]


def chunk_files(lab):
    listed = object_file(lab, Forger(lab.place).last("pack").body["chunks"])
    return [object_file(lab, digest) for digest in decode(listed.read_bytes())]
