"""Asks a timestamp authority over HTTP (RFC 3161, section 3.4)."""

from idkmesh_ledger.ledger.anchors.timestamp import MAX_RESPONSE_BYTES
from idkmesh_ledger.ledger.write.post import post
from idkmesh_ledger.store.errors import UnavailableError


def request_timestamp(url: str, request: bytes) -> bytes:
    """The authority's response, unchecked: the caller parses it and compares nonce and imprint."""
    reply = post(url, request, "application/timestamp-query", MAX_RESPONSE_BYTES)
    if reply.status != 200:
        raise UnavailableError(
            f"the timestamp authority at {url} answered with HTTP status {reply.status}. "
            "Check the address, or try again later."
        )
    return reply.body
