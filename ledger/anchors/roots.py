"""The roots that a reader trusts, and which of them a timestamp leads to."""

import base64
import json
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, NamedTuple

from idkmesh_ledger.ledger.anchors import public
from idkmesh_ledger.ledger.anchors.algorithms import HASHES
from idkmesh_ledger.ledger.anchors.certificates import MAX_ROOTS_BYTES, Certificate
from idkmesh_ledger.ledger.anchors.timestamp import Token, check_token, load_roots
from idkmesh_ledger.store.text import to_text

TRUST_PUBLIC, TSA_CERT = "--trust public", "--tsa-cert"


class Root(NamedTuple):
    certificate: Certificate
    # The period that its publisher vouches for.
    start: datetime = datetime.min.replace(tzinfo=UTC)
    end: datetime = datetime.max.replace(tzinfo=UTC)

    def describe(self) -> dict[str, str | None]:
        """The root's name, its fingerprint (a name can be copied), and any name it ships as."""
        sha256 = self.certificate.fingerprint().hex()
        shipped = next((name for name, pin in public.FINGERPRINTS.items() if pin == sha256), None)
        return {"name": self.certificate.name, "sha256": sha256, "public": shipped}


def read_roots(data: bytes) -> list[Root]:
    """Certificates in PEM or DER, or the timestamp authorities of Sigstore's trusted root."""
    if len(data) > MAX_ROOTS_BYTES or not to_text(data, "replace").lstrip().startswith("{"):
        return list(map(Root, load_roots(data)))
    try:
        roots = list(_sigstore_roots(json.loads(data)))
    except json.JSONDecodeError as error:
        raise ValueError(f"it is not valid JSON: {error}") from None
    except (ValueError, KeyError, TypeError, AttributeError, OverflowError, RecursionError):
        roots = []
    if not roots:
        raise ValueError("it is no Sigstore trusted root with a readable timestamp authority")
    return roots


def _sigstore_roots(trusted_root: Any) -> Iterator[Root]:
    """The timestamp authorities' certificates alone: the other CAs issue to anyone who logs in."""
    for authority in trusted_root["timestampAuthorities"]:
        period = {
            bound: datetime.fromisoformat(time).astimezone(UTC)
            for bound, time in authority["validFor"].items()
            if time is not None
        }
        for each in reversed(authority["certChain"]["certificates"]):  # the root is last
            yield Root(load_roots(base64.b64decode(each["rawBytes"]))[0], **period)


def public_roots() -> list[Root]:
    return [root for name in public.FINGERPRINTS for root in read_roots(public.shipped_root(name))]


def trusted_signer(token: Token, roots: Sequence[Root]) -> tuple[str, Root] | None:
    """The authority's name, as `check_token` gives it, and the first root that it leads to."""
    roots = [root for root in roots if root.start <= token.time <= root.end]

    def signer_under(count: int) -> str | None:
        return check_token(token, [root.certificate for root in roots[:count]])

    if (signer := signer_under(len(roots))) is None:
        return None
    # By halves, since a system's bundle has a hundred roots or more.
    needed = bisect_left(range(len(roots)), True, lo=1, key=lambda n: bool(signer_under(n)))
    return signer, roots[needed - 1]


def option_that_checks(token: Token) -> str | None:
    """What a reader must give for this token to count. None if nothing would do."""
    with suppress(ValueError):  # false evidence matters only to a reader who trusts these
        if trusted_signer(token, public_roots()):
            return TRUST_PUBLIC
    envelope = token.envelope
    if envelope.claimed_signers(envelope.certificates):
        return TSA_CERT if check_token(token, envelope.certificates) else None
    return TSA_CERT if envelope.hash_name in HASHES else None
