"""A result file as its user had it, whether or not the ledger stores it compressed."""

from collections.abc import Iterator

from blake3 import blake3

from idkmesh_ledger.core.model.manifests import Source
from idkmesh_ledger.ledger.format.compression import decompress_stream
from idkmesh_ledger.ledger.format.findings import refuse
from idkmesh_ledger.ledger.verify.chain import Chain
from idkmesh_ledger.store.objects import final_digest


def stored_file(source: Source) -> str | None:
    """The object that holds a manifest's result file. None if it names no file."""
    return source.get("compressed", source.get("file"))


def file_content(chain: Chain, source: Source) -> Iterator[bytes]:
    """The bytes of the manifest's `file`. They are not to be trusted until the last has come."""
    if "compressed" not in source:
        yield from chain.holdings.source.stream(source["file"])
        return
    hasher, stored = blake3(), source["compressed"]
    try:
        for piece in unpacked_object(chain, stored):
            hasher.update(piece)
            yield piece
    except ValueError as error:
        raise refuse("source-mismatch", f"{stored} cannot be unpacked: {error}") from None
    if final_digest(hasher) != source["file"]:
        raise refuse("source-mismatch", f"{stored} does not unpack to the file {source['file']}")


def unpacked_object(chain: Chain, digest: str) -> Iterator[bytes]:
    """A compressed object's content. Raises ValueError if it was written outside the format."""
    try:
        yield from decompress_stream(chain.holdings.source.stream(digest))
    except ValueError:
        chain.holdings.check(digest)  # damage since then is the truer finding
        raise
