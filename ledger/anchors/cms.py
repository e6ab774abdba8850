"""The signed envelope of a timestamp token (RFC 5652 SignedData, with RFC 5035's signer id)."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from asn1crypto import cms, tsp

from idkmesh_ledger.ledger.anchors.algorithms import HASHES, Scheme, holds, read_scheme
from idkmesh_ledger.ledger.anchors.certificates import (
    SET,
    Certificate,
    original_bytes,
    read_certificate,
)
from idkmesh_ledger.ledger.anchors.names import read_name

MAX_CERTIFICATES = 10

_ID_ATTRIBUTES = ("signing_certificate", "signing_certificate_v2")
# SHA-1 only picks among certificates here, and the older attribute allows nothing else.
_ID_HASHES = (*HASHES, "sha1")


class _CertificateId(NamedTuple):
    algorithm: str
    digest: bytes


@dataclass(frozen=True)
class Envelope:
    content: bytes
    certificates: tuple[Certificate, ...]
    hash_name: str
    content_digest: bytes
    signer_id: tuple[bytes, int] | bytes  # issuer and serial number, or a key identifier
    certificate_ids: tuple[_CertificateId, ...]
    signed_attributes: bytes
    scheme: Scheme
    signature: bytes

    def claimed_signers(self, among: Sequence[Certificate]) -> list[Certificate]:
        return [each for each in among if self.signer_id in _identifiers(each)]


def read_envelope(signed_data: Any) -> Envelope:
    """The envelope in asn1crypto's SignedData. That library's errors pass through."""
    wrapped = signed_data["encap_content_info"]
    if wrapped["content_type"].native != "tst_info":
        raise ValueError("its content is not a timestamp")
    if len(signed_data["signer_infos"]) != 1:
        raise ValueError("it must have exactly one signer")
    if len(signed_data["certificates"]) > MAX_CERTIFICATES:
        raise ValueError(f"it has more than {MAX_CERTIFICATES} certificates")
    signer = signed_data["signer_infos"][0]
    signed_attributes = original_bytes(signer["signed_attrs"], SET)
    attributes = _read_attributes(signer["signed_attrs"])
    if attributes["content_type"].native != "tst_info":
        raise ValueError("its signed content type is not a timestamp")
    certificates = (
        read_certificate(original_bytes(each.chosen))
        for each in signed_data["certificates"]
        if each.name == "certificate"
    )
    return Envelope(
        content=bytes(wrapped["content"]),
        certificates=tuple(each for each in certificates if each),
        hash_name=signer["digest_algorithm"]["algorithm"].native,
        content_digest=attributes["message_digest"].native,
        signer_id=_read_signer_id(signer["sid"]),
        certificate_ids=_read_certificate_ids(attributes),
        signed_attributes=signed_attributes,
        scheme=read_scheme(signer["signature_algorithm"]),
        signature=signer["signature"].native,
    )


def verified_signer(envelope: Envelope, known: Sequence[Certificate]) -> Certificate | None:
    """The certificate, embedded or known, whose key signed the content. It is not yet trusted.

    None if it is absent or an algorithm cannot be checked; ValueError if a check fails.
    """
    if envelope.hash_name not in HASHES:
        return None
    if hashlib.new(envelope.hash_name, envelope.content).digest() != envelope.content_digest:
        raise ValueError("the token's content is not what was signed")
    named = envelope.certificate_ids
    if any(each.algorithm not in _ID_HASHES for each in named):
        return None
    for certificate in envelope.claimed_signers([*envelope.certificates, *known]):
        if all(certificate.fingerprint(each.algorithm) == each.digest for each in named):
            return certificate if _check_signature(envelope, certificate) else None
    if envelope.claimed_signers(envelope.certificates):
        raise ValueError("the signer's certificate is not the one that the signature names")
    return None


def describes_rightly(envelope: Envelope, signer: Certificate) -> bool:
    """Whether each signed certificate id states its certificate's true issuer and serial."""
    at_hand = [signer, *envelope.certificates]
    try:
        attributes = _read_attributes(cms.CMSAttributes.load(envelope.signed_attributes))
        lists = (attributes[name]["certs"] for name in _ID_ATTRIBUTES if name in attributes)
        return all(_agrees(each, at_hand) for ids in lists for each in ids)
    except Exception:  # asn1crypto parses lazily, and raises many types on odd input
        return False


def _agrees(signed_id: Any, certificates: Sequence[Certificate]) -> bool:
    stated, (algorithm, digest) = signed_id["issuer_serial"], _read_certificate_id(signed_id)
    if not stated or algorithm not in _ID_HASHES:
        return True
    said = list(map(read_name, stated["issuer"])), stated["serial_number"].native
    meant = (each for each in certificates if each.fingerprint(algorithm) == digest)
    return all(said == ([each.issuer_name], each.serial_number) for each in meant)


def _read_attributes(attributes: Any) -> dict[str, Any]:
    values = {}
    for attribute in attributes:
        name = attribute["type"].native
        if name in ("content_type", "message_digest") or name.startswith("signing_certificate"):
            if name in values or len(attribute["values"]) != 1:
                raise ValueError(f"its signed attribute {name} must have one value")
            values[name] = attribute["values"][0]
    if "content_type" not in values or "message_digest" not in values:
        raise ValueError("its signed attributes lack the content type or the digest")
    return values


def _read_signer_id(choice: Any) -> tuple[bytes, int] | bytes:
    if choice.name == "subject_key_identifier":
        return bytes(choice.chosen)
    issuer = original_bytes(choice.chosen["issuer"].chosen)
    return issuer, choice.chosen["serial_number"].native


def _read_certificate_ids(attributes: dict[str, Any]) -> tuple[_CertificateId, ...]:
    """The signed ids of the signer's certificate: the first in each version of the attribute."""
    firsts = [attributes[name]["certs"][0] for name in _ID_ATTRIBUTES if name in attributes]
    if not firsts:
        raise ValueError("its signed attributes do not name the signer's certificate")
    return tuple(map(_read_certificate_id, firsts))


def _read_certificate_id(signed_id: Any) -> _CertificateId:
    is_older = isinstance(signed_id, tsp.ESSCertID)
    algorithm = "sha1" if is_older else signed_id["hash_algorithm"]["algorithm"].native
    return _CertificateId(algorithm, signed_id["cert_hash"].native)


def _identifiers(certificate: Certificate) -> list[tuple[bytes, int] | bytes | None]:
    issuer_and_serial = certificate.issuer, certificate.serial_number
    return [issuer_and_serial, certificate.extension("key_identifier")]


def _check_signature(envelope: Envelope, certificate: Certificate) -> bool:
    """True if the signature holds, False if it cannot be checked. ValueError if it fails."""
    signed = envelope.signed_attributes, envelope.signature
    answer = holds(certificate.key, envelope.scheme, envelope.hash_name, *signed)
    if answer is False:
        raise ValueError("the token's signature is invalid")
    return bool(answer)
