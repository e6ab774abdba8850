"""X.509 for timestamp authorities: reading certificates, and the path to a reader's root.

Revocation is not checked, since verification is offline.
"""

import re
import warnings
from collections.abc import Sequence
from datetime import datetime

from cryptography import x509
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID
from cryptography.x509.verification import (
    Criticality,
    ExtensionPolicy,
    Policy,
    PolicyBuilder,
    Store,
    VerificationError,
)

from idkmesh_ledger.ledger.format.textfields import from_base64
from idkmesh_ledger.store.text import to_text, visible

MAX_ROOTS_BYTES = 4 * 1024 * 1024
MAX_INTERMEDIATES = 4
MAX_NAME_CHARACTERS = 200

_PEM_BLOCK = re.compile(r"-----BEGIN CERTIFICATE-----([^-]*)-----END CERTIFICATE-----")


def read_certificate(der: bytes) -> x509.Certificate | None:
    """None if any part that we use is unreadable, so that no later access can fail."""
    try:
        with warnings.catch_warnings(action="ignore"):  # about oddities in other people's files
            certificate = x509.load_der_x509_certificate(der)
            _ = certificate.subject, certificate.issuer, certificate.extensions
            _ = certificate.not_valid_before_utc, certificate.not_valid_after_utc
    except Exception:  # the lazy parsers raise half a dozen unrelated types
        return None
    return certificate


def load_roots(data: bytes) -> list[x509.Certificate]:
    """The certificates of a PEM bundle or of one DER file. Every one of them becomes trusted."""
    if len(data) > MAX_ROOTS_BYTES:
        raise ValueError(f"the certificate file is longer than {MAX_ROOTS_BYTES} bytes")
    if certificate := read_certificate(data):
        return [certificate]
    text = to_text(data, "replace")
    # System bundles hold some old roots that no longer parse; those trust nobody.
    roots = [root for body in _PEM_BLOCK.findall(text) if (root := _read_pem_body(body))]
    if not roots:
        raise ValueError("it holds no readable certificate in PEM or DER form")
    return roots


def subject_name(certificate: x509.Certificate) -> str:
    common = certificate.subject.get_attributes_for_oid(NameOID.COMMON_NAME)
    return printable_name(str(common[-1].value) if common else certificate.subject.rfc4514_string())


def printable_name(name: str) -> str:
    return visible(name[:MAX_NAME_CHARACTERS]) or "an unnamed authority"


def check_may_timestamp(certificate: x509.Certificate, time: datetime) -> None:
    """Raises ValueError unless the certificate, by its own terms, could stamp at this time."""
    extensions = {type(each.value): each for each in certificate.extensions}
    purpose = extensions.get(x509.ExtendedKeyUsage)
    # RFC 3161, section 2.3.
    if not (
        purpose and purpose.critical and list(purpose.value) == [ExtendedKeyUsageOID.TIME_STAMPING]
    ):
        raise ValueError("the signer's only, critical, extended key usage is not timeStamping")
    usage = extensions.get(x509.KeyUsage)
    if usage and not (usage.value.digital_signature or usage.value.content_commitment):
        raise ValueError("the signer's key usage does not allow signing")
    if not certificate.not_valid_before_utc <= time <= certificate.not_valid_after_utc:
        raise ValueError("the signer's certificate was not valid at the token's time")


def leads_to_root(
    signer: x509.Certificate,
    intermediates: Sequence[x509.Certificate],
    roots: Sequence[x509.Certificate],
    time: datetime,
) -> bool:
    """RFC 5280 path validation. The signer's own certificate may be one of the roots."""
    if not roots:
        return False
    # The library's default policies are those of TLS, which demand another key usage.
    issuers = (
        ExtensionPolicy.permit_all()
        .require_present(x509.BasicConstraints, Criticality.AGNOSTIC, _is_authority)
        .may_be_present(x509.KeyUsage, Criticality.AGNOSTIC, _may_issue)
        .may_be_present(x509.ExtendedKeyUsage, Criticality.AGNOSTIC, _may_delegate_timestamping)
    )
    verifier = (
        PolicyBuilder()
        .store(Store(list(roots)))
        .time(time)
        .max_chain_depth(MAX_INTERMEDIATES)
        .extension_policies(ca_policy=issuers, ee_policy=ExtensionPolicy.permit_all())
        .build_client_verifier()
    )
    # A self-issued certificate that is not a root adds nothing, and many could stall the search.
    useful = [each for each in intermediates if each.subject != each.issuer]
    try:
        verifier.verify(signer, useful)
    except (VerificationError, x509.UnsupportedGeneralNameType, ValueError):
        return False
    return True


def _read_pem_body(body: str) -> x509.Certificate | None:
    try:
        return read_certificate(from_base64("".join(body.split()), "the certificate"))
    except ValueError:
        return None


def _is_authority(_: Policy, __: x509.Certificate, constraints: x509.BasicConstraints) -> None:
    if not constraints.ca:
        raise ValueError("the issuer is no certificate authority")


def _may_issue(_: Policy, __: x509.Certificate, usage: x509.KeyUsage | None) -> None:
    if usage is not None and not usage.key_cert_sign:
        raise ValueError("the issuer may not sign certificates")


def _may_delegate_timestamping(
    _: Policy, __: x509.Certificate, purposes: x509.ExtendedKeyUsage | None
) -> None:
    allowed = {ExtendedKeyUsageOID.TIME_STAMPING, ExtendedKeyUsageOID.ANY_EXTENDED_KEY_USAGE}
    if purposes is not None and allowed.isdisjoint(purposes):
        raise ValueError("the issuer is restricted to other purposes")
