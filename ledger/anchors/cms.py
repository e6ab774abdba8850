"""The signed envelope of a timestamp token (RFC 5652 SignedData, with RFC 5035's signer id)."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from asn1crypto import parser
from cryptography import x509
from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, padding, rsa

from idkmesh_ledger.ledger.anchors.certificates import read_certificate

MAX_CERTIFICATES = 10
MIN_RSA_BITS = 2048
MIN_CURVE_BITS = 256
HASHES: dict[str, hashes.HashAlgorithm] = {
    "sha256": hashes.SHA256(),
    "sha384": hashes.SHA384(),
    "sha512": hashes.SHA512(),
}

_SEQUENCE, _SET = 16, 17


class _CertificateId(NamedTuple):
    algorithm: str
    digest: bytes


class _Pss(NamedTuple):
    hash_name: str
    mask_hash_name: str
    salt_length: int


@dataclass(frozen=True)
class Envelope:
    content: bytes
    certificates: tuple[x509.Certificate, ...]
    hash_name: str
    content_digest: bytes
    signer_id: tuple[bytes, int] | bytes  # issuer and serial number, or a key identifier
    certificate_ids: tuple[_CertificateId, ...]
    signed_attributes: bytes
    scheme: str | _Pss
    signature: bytes

    def claimed_signers(self, among: Sequence[x509.Certificate]) -> list[x509.Certificate]:
        return [each for each in among if self.signer_id in _identifiers(each)]


def read_envelope(signed_data: Any) -> Envelope:
    """Takes asn1crypto's SignedData, and lets its errors through."""
    wrapped = signed_data["encap_content_info"]
    if wrapped["content_type"].native != "tst_info":
        raise ValueError("its content is not a timestamp")
    if len(signed_data["signer_infos"]) != 1:
        raise ValueError("it must have exactly one signer")
    if len(signed_data["certificates"]) > MAX_CERTIFICATES:
        raise ValueError(f"it has more than {MAX_CERTIFICATES} certificates")
    signer = signed_data["signer_infos"][0]
    signed_attributes = _original_bytes(signer["signed_attrs"], _SET)
    attributes = _read_attributes(signer["signed_attrs"])
    if attributes["content_type"].native != "tst_info":
        raise ValueError("its signed content type is not a timestamp")
    certificates = (
        read_certificate(_original_bytes(each.chosen, _SEQUENCE))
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
        scheme=_read_scheme(signer["signature_algorithm"]),
        signature=signer["signature"].native,
    )


def verified_signer(
    envelope: Envelope, known: Sequence[x509.Certificate]
) -> x509.Certificate | None:
    """The certificate, embedded or known, whose key signed the content. It is not yet trusted.

    None if it is absent or an algorithm cannot be checked; ValueError if a check fails.
    """
    if envelope.hash_name not in HASHES:
        return None
    if hashlib.new(envelope.hash_name, envelope.content).digest() != envelope.content_digest:
        raise ValueError("the token's content is not what was signed")
    # SHA-1 only picks among certificates here, and the older attribute allows nothing else.
    if any(each.algorithm not in (*HASHES, "sha1") for each in envelope.certificate_ids):
        return None
    for certificate in envelope.claimed_signers([*envelope.certificates, *known]):
        if all(_is_named(certificate, each) for each in envelope.certificate_ids):
            return certificate if _check_signature(envelope, certificate) else None
    if envelope.claimed_signers(envelope.certificates):
        raise ValueError("the signer's certificate is not the one that the signature names")
    return None


def _original_bytes(value: Any, tag: int) -> bytes:
    """`dump` may encode a value anew, but a signature holds only for the bytes as they came."""
    return bytes(parser.emit(0, 1, tag, value.contents))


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
    issuer = _original_bytes(choice.chosen["issuer"].chosen, _SEQUENCE)
    return issuer, choice.chosen["serial_number"].native


def _read_certificate_ids(attributes: dict[str, Any]) -> tuple[_CertificateId, ...]:
    """In both versions of the attribute, the first id is the signer's."""
    found = []
    if "signing_certificate" in attributes:
        first = attributes["signing_certificate"]["certs"][0]
        found.append(_CertificateId("sha1", first["cert_hash"].native))
    if "signing_certificate_v2" in attributes:
        first = attributes["signing_certificate_v2"]["certs"][0]
        algorithm = first["hash_algorithm"]["algorithm"].native
        found.append(_CertificateId(algorithm, first["cert_hash"].native))
    if not found:
        raise ValueError("its signed attributes do not name the signer's certificate")
    return tuple(found)


def _read_scheme(algorithm: Any) -> str | _Pss:
    name: str = algorithm["algorithm"].native
    if name != "rsassa_pss":
        return name
    parameters = algorithm["parameters"].native
    mask = parameters["mask_gen_algorithm"]
    if mask["algorithm"] != "mgf1":
        return name
    return _Pss(
        parameters["hash_algorithm"]["algorithm"],
        mask["parameters"]["algorithm"],
        parameters["salt_length"],
    )


def _identifiers(certificate: x509.Certificate) -> list[tuple[bytes, int] | bytes]:
    key_ids = [
        each.value.digest
        for each in certificate.extensions
        if isinstance(each.value, x509.SubjectKeyIdentifier)
    ]
    return [(certificate.issuer.public_bytes(), certificate.serial_number), *key_ids]


def _is_named(certificate: x509.Certificate, named: _CertificateId) -> bool:
    return certificate.fingerprint(HASHES.get(named.algorithm, hashes.SHA1())) == named.digest


def _check_signature(envelope: Envelope, certificate: x509.Certificate) -> bool:
    """True if it holds, False if it cannot be checked; ValueError if it fails."""
    name, scheme = envelope.hash_name, envelope.scheme
    signed = envelope.signature, envelope.signed_attributes
    try:
        key = certificate.public_key()
    except (UnsupportedAlgorithm, ValueError):
        return False
    try:
        if isinstance(key, rsa.RSAPublicKey) and key.key_size >= MIN_RSA_BITS:
            if (rsa_padding := _rsa_padding(scheme, name, key.key_size)) is None:
                return False
            key.verify(*signed, rsa_padding, HASHES[name])
        elif isinstance(key, ec.EllipticCurvePublicKey) and key.key_size >= MIN_CURVE_BITS:
            # Some authorities name only the key's algorithm, as RSA signers do.
            if scheme not in (f"{name}_ecdsa", "1.2.840.10045.2.1"):
                return False
            key.verify(*signed, ec.ECDSA(HASHES[name]))
        else:
            return False
    except UnsupportedAlgorithm:
        return False
    except InvalidSignature:
        raise ValueError("the token's signature is invalid") from None
    return True


def _rsa_padding(
    scheme: str | _Pss, hash_name: str, key_bits: int
) -> padding.AsymmetricPadding | None:
    if not isinstance(scheme, _Pss):
        return padding.PKCS1v15() if scheme in ("rsassa_pkcs1v15", f"{hash_name}_rsa") else None
    if scheme.hash_name != hash_name or scheme.mask_hash_name not in HASHES:
        return None
    if not 0 <= scheme.salt_length < key_bits // 8:
        return None
    return padding.PSS(padding.MGF1(HASHES[scheme.mask_hash_name]), scheme.salt_length)
