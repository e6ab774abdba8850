"""RFC 3161 timestamps: the request, the response, and whether a reader can rely on its token."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, ClassVar

from asn1crypto import cms, core, tsp

from idkmesh_ledger.ledger.anchors.algorithms import HASHES
from idkmesh_ledger.ledger.anchors.certificates import (
    Certificate,
    check_may_timestamp,
    load_roots,
    printable_name,
    root_of,
)
from idkmesh_ledger.ledger.anchors.cms import (
    Envelope,
    describes_rightly,
    read_envelope,
    verified_signer,
)
from idkmesh_ledger.ledger.anchors.names import Name, read_name
from idkmesh_ledger.messages import shown

__all__ = [
    "MAX_RESPONSE_BYTES",
    "Token",
    "check_token",
    "load_roots",
    "make_request",
    "parse_response",
]

MAX_RESPONSE_BYTES = 64 * 1024


@dataclass(frozen=True)
class Token:
    """What a token claims. None of it is evidence until `check_token` returns a name."""

    time: datetime
    nonce: int | None
    signer_name: str
    authority: Name | None  # its `tsa` field
    imprint_hash: str
    imprint: bytes
    has_critical_extension: bool
    envelope: Envelope = field(repr=False)

    def covers(self, message: bytes) -> bool:
        if self.imprint_hash not in HASHES:
            return False
        return hashlib.new(self.imprint_hash, message).digest() == self.imprint


class _Response(core.Sequence):  # type: ignore[misc]
    """A timestamp response. asn1crypto's own class demands a token, which a refusal lacks."""

    _fields: ClassVar = [
        ("status", tsp.PKIStatusInfo),
        ("token", cms.ContentInfo, {"optional": True}),
    ]


def make_request(message: bytes, nonce: int) -> bytes:
    imprint = {
        "hash_algorithm": {"algorithm": "sha256"},
        "hashed_message": hashlib.sha256(message).digest(),
    }
    request = {"version": "v1", "message_imprint": imprint, "nonce": nonce, "cert_req": True}
    return bytes(tsp.TimeStampReq(request).dump())


def parse_response(der: bytes) -> Token:
    if len(der) > MAX_RESPONSE_BYTES:
        raise ValueError(f"the timestamp response is longer than {MAX_RESPONSE_BYTES} bytes")
    try:
        response = _Response.load(der, strict=True)
        status = response["status"].native
        if status["status"] in ("granted", "granted_with_mods"):
            return _read_token(response["token"])
        reasons = [status["status"], *sorted(map(str, status["fail_info"] or ()))]
        refusal = ", ".join(map(str, [*reasons, *(status["status_string"] or ())]))
    except Exception as error:  # asn1crypto parses lazily, and raises many types on odd input
        cause = shown(str(error).partition("\n")[0], 120)
        raise ValueError(f"this is not a well-formed RFC 3161 response: {cause}") from None
    raise ValueError(f"the authority granted no timestamp: {shown(refusal, 200)}")


def check_token(token: Token, roots: Sequence[Certificate]) -> str | None:
    """The authority's name, if the token leads to one of `roots` as of its own time.

    None if it does not, misnames its signer, or uses something that cannot be checked. ValueError
    if it is bad whoever the reader trusts. What it is about is a separate question: ask `covers`.
    """
    signer = verified_signer(token.envelope, roots)
    if signer is None:
        return None
    check_may_timestamp(signer, token.time)
    if token.has_critical_extension:
        return None
    # Not a ValueError, which would fail the ledgers in which a release has recorded such a token.
    if not _names_its_signer(token, signer):
        return None
    root = root_of(signer, token.envelope.certificates, roots, token.time)
    return signer.name if root else None


def _names_its_signer(token: Token, signer: Certificate) -> bool:
    """Whether the token names its signer truly (RFC 3161, 2.4.2, and RFC 5035, section 4)."""
    own_names = signer.names[0], *(signer.extension("subject_alt_name") or ())
    return token.authority in (None, *own_names) and describes_rightly(token.envelope, signer)


def _read_token(content_info: Any) -> Token:
    if not content_info or content_info["content_type"].native != "signed_data":
        raise ValueError("it holds no signed token")
    envelope = read_envelope(content_info["content"])
    info = tsp.TSTInfo.load(envelope.content, strict=True)
    if info["version"].native != "v1":
        raise ValueError("its version is not 1")
    time = info["gen_time"].native
    if not isinstance(time, datetime) or time.tzinfo is None:
        raise ValueError("its time is not a date in UTC")
    return Token(
        time=time.astimezone(UTC),
        nonce=info["nonce"].native,
        signer_name=_claimed_name(envelope, info["tsa"]),
        authority=_read_authority(info["tsa"]),
        imprint_hash=info["message_imprint"]["hash_algorithm"]["algorithm"].native,
        imprint=info["message_imprint"]["hashed_message"].native,
        has_critical_extension=any(each["critical"].native for each in info["extensions"]),
        envelope=envelope,
    )


def _read_authority(hint: Any) -> Name | None:
    try:
        return None if isinstance(hint, core.Void) else read_name(hint)
    except Exception:  # asn1crypto parses lazily, and raises many types on odd input
        return Name("unreadable")  # which is nobody's


def _claimed_name(envelope: Envelope, hint: Any) -> str:
    if signers := envelope.claimed_signers(envelope.certificates):
        return signers[0].name
    name = hint.native
    return printable_name(str((name.get("common_name") if isinstance(name, dict) else name) or ""))
