"""Anchors: outside evidence that a prefix of the chain existed, and whom the reader believes.

The rule checks only that the evidence is about this chain. Whether it counts depends on the
certificates and the policy that the reader brings, never on anything inside the ledger.
"""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any, NamedTuple

from idkmesh_ledger.ledger.chain import Chain, Kind
from idkmesh_ledger.ledger.entry import Entry
from idkmesh_ledger.ledger.findings import refuse
from idkmesh_ledger.ledger.note import Note, parse_note

if TYPE_CHECKING:
    from idkmesh_ledger.ledger.policy import Policy
    from idkmesh_ledger.ledger.timestamp import Token


class Trust(NamedTuple):
    roots: Sequence[Any] = ()  # certificates of timestamp authorities
    policy: "Policy | None" = None


class Anchor(NamedTuple):
    seq: int
    size: int  # how many entries it covers
    written: int  # the entry's own time
    kind: str  # "timestamp" or "cosignature"
    by: tuple[str, ...]  # the trusted parties; none if the anchor is unchecked
    time: datetime | None  # as they attest it


def _token(der: bytes, note: Note) -> "Token":
    from idkmesh_ledger.ledger.timestamp import parse_response

    token = parse_response(der)
    if not token.covers(note.text.encode()):
        raise ValueError("the timestamp is over another ledger or checkpoint")
    return token


def _anchor(chain: Chain, entry: Entry) -> None:
    body = entry.body
    try:
        note = parse_note(chain.holdings.read(body["checkpoint"]))
        if chain.check_note(note).size != body["size"]:
            raise ValueError("its checkpoint has another size than it states")
        if "timestamp" in body:
            _token(chain.holdings.read(body["timestamp"]), note)
    except ValueError as error:
        raise refuse("bad-anchor", str(error)) from None
    chain.pages.edit("anchors", list).append({**body, "seq": entry.seq, "written": entry.time})


KINDS = {"anchor": Kind(None, _anchor, needs=("checkpoint", "timestamp"))}


def attest(note: Note, der: bytes | None, trust: Trust) -> tuple[tuple[str, ...], datetime | None]:
    """Which trusted parties vouch for the note, and for when. ValueError on false evidence."""
    if der is not None:
        from idkmesh_ledger.ledger.timestamp import check_token

        token = _token(der, note)
        authority = check_token(token, list(trust.roots))
        return ((authority,), token.time) if authority else ((), None)
    if trust.policy is not None:
        from idkmesh_ledger.ledger.policy import attestation

        if found := attestation(trust.policy, note):
            return tuple(found.witnesses), datetime.fromtimestamp(found.time, UTC)
    return (), None


def weigh_anchors(chain: Chain, trust: Trust) -> list[Anchor]:
    anchors = []
    for record in chain.pages.get("anchors") or []:
        note = parse_note(chain.holdings.read(record["checkpoint"]))
        der = chain.holdings.read(record["timestamp"]) if "timestamp" in record else None
        try:
            by, time = attest(note, der, trust)
        except (ValueError, OverflowError, OSError) as error:
            raise refuse("bad-anchor", f"entry {record['seq']}: {error}", record["seq"]) from None
        kind = "cosignature" if der is None else "timestamp"
        size = int(record["size"])
        anchors.append(Anchor(record["seq"], size, record["written"], kind, by, time))
    return anchors
