"""RFC 3161 timestamps: from an authority's address, or through a request and a response file."""

import os
import re
from datetime import UTC, datetime, timedelta
from pathlib import Path

from blake3 import blake3

from idkmesh_ledger.ledger.anchors.evidence import Trust, attest
from idkmesh_ledger.ledger.anchors.public import ADDRESSES
from idkmesh_ledger.ledger.anchors.roots import TSA_CERT
from idkmesh_ledger.ledger.anchors.timestamp import Token, make_request, parse_response
from idkmesh_ledger.ledger.format.checkpoint import parse_checkpoint
from idkmesh_ledger.ledger.format.findings import refuse
from idkmesh_ledger.ledger.format.note import Note
from idkmesh_ledger.ledger.verify.chain import Chain
from idkmesh_ledger.ledger.write.authority import request_timestamp
from idkmesh_ledger.store.errors import InputError, UnavailableError
from idkmesh_ledger.store.files import read_bytes
from idkmesh_ledger.user.outputs import OutputKind, check_output, write_output
from idkmesh_ledger.user.places import StrPath
from idkmesh_ledger.write.anchor.evidence import (
    Evidence,
    record_evidence,
    remember,
    settings_of,
    signed_checkpoint,
)
from idkmesh_ledger.write.receipts import Receipt
from idkmesh_ledger.write.session import Session

_RECENT_SIZES = 2000  # searched for a response whose request was made on another machine
# In DER: a short sequence of the version 1 and a hash with its algorithm. A response starts with
# a sequence, its status.
_REQUEST_START = re.compile(rb"\x30\x81?.\x02\x01\x01\x30.\x30.\x06", re.DOTALL)
_REQUEST = OutputKind("a timestamp request", lambda file: bool(_REQUEST_START.match(file.read(16))))
_CLOCK_TOLERANCE = timedelta(minutes=5)


def _compare_clocks(session: Session, token: Token, asked: datetime | None) -> None:
    """Warn if our clock is wrong: the token should have been made between `asked` and now."""
    behind = token.time - datetime.now(UTC)
    gap = max(behind, asked - token.time) if asked else behind
    if gap > _CLOCK_TOLERANCE:
        session.warn(
            f"this machine's clock is {gap // timedelta(minutes=1):,} minutes "
            f"{'behind' if gap == behind else 'ahead of'} the authority's. Set it right before "
            "any run: a result that seems older than its anchor is not anchored"
        )


def ask_authority(session: Session, url: str, note: Note) -> Evidence:
    """Get a timestamp of the checkpoint from the authority at `url`."""
    nonce = int.from_bytes(os.urandom(8))
    asked = datetime.now(UTC)
    response = request_timestamp(url, make_request(note.text.encode(), nonce))
    try:
        attested = attest(note, response, Trust())
        token = parse_response(response)
        if token.nonce != nonce:
            raise ValueError("it answers another request")
    except ValueError as error:
        raise UnavailableError(f"the authority's reply is unusable: {error}") from None
    _compare_clocks(session, token, asked)
    if url in ADDRESSES.values() and attested.check_with == TSA_CERT:
        session.warn(
            "this timestamp leads to no root that ships with this release, so --trust public will "
            "not accept it. Upgrade idkmesh-ledger, or anchor with another authority as well"
        )
    return note, response


def _offline_nonce(text: str) -> int:
    return int.from_bytes(blake3(text.encode()).digest(8))


def write_request(session: Session, file: StrPath) -> Receipt:
    """Write a request for a timestamp to a file, which the user takes to an authority."""
    check_output(file, session.place, _REQUEST)
    note = signed_checkpoint(session)
    # Remembered first: the response to a forgotten request may be impossible to place.
    sizes = {*settings_of(session).get("requested", ()), parse_checkpoint(note.text).size}
    remember(session, requested=sorted(sizes))
    if not session.dry_run:
        request = make_request(note.text.encode(), _offline_nonce(note.text))
        write_output(file, request, session.place, _REQUEST)
    return record_evidence(session, [])


def add_response(session: Session, file: StrPath) -> Receipt:
    """Record an authority's response to a request that `write_request` wrote."""
    response = read_bytes(Path(file))
    requested = settings_of(session).get("requested", [])
    if _REQUEST_START.match(response):
        raise InputError(
            f"{file} is the request. POST it to an authority, and give --response the reply"
        )
    try:
        token = parse_response(response)
    except ValueError as error:
        raise InputError(f"{file} is not a granted RFC 3161 response: {error}") from None

    def covered_size(chain: Chain) -> int:
        recent = range(chain.size, max(chain.size - _RECENT_SIZES, 0), -1)
        remembered = [size for size in requested if size <= chain.size]
        for size in (*remembered, *recent):
            if token.covers(chain.checkpoint(size).text.encode()):
                return int(size)
        raise refuse("bad-anchor", f"{file} answers a request of another ledger or checkpoint")

    note = signed_checkpoint(session, session.read(covered_size))
    _compare_clocks(session, token, None)
    return record_evidence(session, [(note, response)])
