"""Whom a reader trusts, and whether a checkpoint's evidence leads to them.

The libraries for each kind of evidence are loaded only for a ledger that holds some.
"""

from collections.abc import Sequence
from datetime import datetime
from typing import TYPE_CHECKING, NamedTuple

from idkmesh_ledger.ledger.format.checkpoint import parse_checkpoint
from idkmesh_ledger.ledger.format.note import Note
from idkmesh_ledger.ledger.format.times import moment

if TYPE_CHECKING:
    from idkmesh_ledger.ledger.anchors.policy import Policy
    from idkmesh_ledger.ledger.anchors.roots import Root
    from idkmesh_ledger.ledger.anchors.timestamp import Token


class Trust(NamedTuple):
    roots: "Sequence[Root]" = ()  # of timestamp authorities
    policy: "Policy | None" = None


class Attested(NamedTuple):
    by: tuple[str, ...] = ()  # the trusted parties; none if the evidence is unchecked
    time: datetime | None = None  # as they attest it
    root: dict[str, str | None] | None = None  # that a trusted timestamp leads to
    claimed_by: tuple[str, ...] = ()  # the names in unchecked evidence, which anyone can write
    check_with: str | None = None  # the option that would check it, if one can


def token_over(der: bytes, note: Note) -> "Token":
    from idkmesh_ledger.ledger.anchors.timestamp import parse_response

    token = parse_response(der)
    if not token.covers(note.text.encode()):
        raise ValueError("the timestamp is over another ledger or checkpoint")
    return token


def attest(note: Note, der: bytes | None, trust: Trust) -> Attested:
    """Which trusted parties vouch for the note, and for when. ValueError on false evidence."""
    if der is not None:
        from idkmesh_ledger.ledger.anchors.roots import option_that_checks, trusted_signer

        token = token_over(der, note)
        if trusted := trusted_signer(token, trust.roots):
            signer, root = trusted
            return Attested((signer,), token.time, root.describe())
        return Attested(claimed_by=(token.signer_name,), check_with=option_that_checks(token))
    if trust.policy is not None:
        from idkmesh_ledger.ledger.anchors.policy import attestation

        if found := attestation(trust.policy, note):
            return Attested(tuple(found.witnesses), moment(found.time * 1_000_000))
    names = {each.name for each in note.signatures} - {parse_checkpoint(note.text).origin}
    return Attested(claimed_by=tuple(sorted(names)), check_with="--policy")
