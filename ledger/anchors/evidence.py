"""Whom a reader trusts, and whether a checkpoint's evidence leads to them.

The libraries for each kind of evidence are loaded only for a ledger that holds some.
"""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any, NamedTuple

from idkmesh_ledger.ledger.format.note import Note

if TYPE_CHECKING:
    from idkmesh_ledger.ledger.anchors.policy import Policy
    from idkmesh_ledger.ledger.anchors.timestamp import Token


class Trust(NamedTuple):
    roots: Sequence[Any] = ()  # certificates of timestamp authorities
    policy: "Policy | None" = None


def public_roots() -> list[Any]:
    from idkmesh_ledger.ledger.anchors import public
    from idkmesh_ledger.ledger.anchors.timestamp import load_roots

    return [load_roots(public.shipped_root(name))[0] for name in public.FINGERPRINTS]


def token_over(der: bytes, note: Note) -> "Token":
    from idkmesh_ledger.ledger.anchors.timestamp import parse_response

    token = parse_response(der)
    if not token.covers(note.text.encode()):
        raise ValueError("the timestamp is over another ledger or checkpoint")
    return token


def attest(note: Note, der: bytes | None, trust: Trust) -> tuple[tuple[str, ...], datetime | None]:
    """Which trusted parties vouch for the note, and for when. ValueError on false evidence."""
    if der is not None:
        from idkmesh_ledger.ledger.anchors.timestamp import check_token

        token = token_over(der, note)
        authority = check_token(token, list(trust.roots))
        return ((authority,), token.time) if authority else ((), None)
    if trust.policy is not None:
        from idkmesh_ledger.ledger.anchors.policy import attestation

        if found := attestation(trust.policy, note):
            return tuple(found.witnesses), datetime.fromtimestamp(found.time, UTC)
    return (), None
