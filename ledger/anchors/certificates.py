"""X.509 for timestamp authorities: reading certificates, and the path to a reader's root.

The path rules are a part of RFC 5280, section 6: docs/spec/format.md lists them. They are written
here so that the command line and the reviewer's page run the same ones. A path that needs more
leads nowhere. Any certificate policy will do, and revocation is not checked, as verification is
offline.
"""

import hashlib
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from operator import attrgetter
from typing import Any, NamedTuple

from asn1crypto import parser, x509

from idkmesh_ledger.ledger.anchors.algorithms import (
    HASHES,
    NIST_CURVES,
    CurveKey,
    Key,
    Pss,
    Scheme,
    holds,
    read_key,
    read_scheme,
)
from idkmesh_ledger.ledger.anchors.names import (
    Constraints,
    Name,
    implied_hosts,
    mailboxes_in,
    read_constraints,
    read_directory_name,
    read_name,
)
from idkmesh_ledger.ledger.format.textfields import from_base64
from idkmesh_ledger.messages import visible
from idkmesh_ledger.store.text import to_text

MAX_ROOTS_BYTES = 4 * 1024 * 1024
MAX_INTERMEDIATES = 4
MAX_NAME_CHARACTERS = 200
MAX_NAME_COMPARISONS = 10_000
SEQUENCE, SET = 16, 17

_PEM_BLOCK = re.compile(r"-----BEGIN CERTIFICATE-----([^-]*)-----END CERTIFICATE-----")
_SERIAL_NUMBERS = range(1 << 167)  # 21 bytes
# The extensions that a rule reads, each with what makes a value of it.
_READ: dict[str, Callable[[Any], object]] = {
    "basic_constraints": attrgetter("native"),
    "key_usage": attrgetter("native"),
    "extended_key_usage": attrgetter("native"),
    "key_identifier": attrgetter("native"),
    "name_constraints": read_constraints,
    "subject_alt_name": lambda names: tuple(map(read_name, names)),
}
_MAY_BE_CRITICAL = {
    *_READ,
    "authority_information_access",
    "authority_key_identifier",
    "certificate_policies",  # a reader asks for no policy, so each will do
}
# The schemes that may sign a certificate, each with its hash: those of the Web PKI.
_ISSUING_SCHEMES: dict[Scheme, str] = {
    scheme: name
    for name in HASHES
    for scheme in (f"{name}_rsa", f"{name}_ecdsa", Pss(name, name, hashlib.new(name).digest_size))
}


class Extension(NamedTuple):
    critical: bool
    value: Any  # None unless a rule reads it


@dataclass(frozen=True)
class Certificate:
    der: bytes = field(repr=False)
    name: str  # safe to print
    subject: bytes
    issuer: bytes
    names: tuple[Name, ...] = field(repr=False)  # its subject, its mailboxes, its alternative names
    issuer_name: Name = field(repr=False)
    serial_number: int
    not_before: datetime
    not_after: datetime
    key: Key | None
    extensions: dict[str, Extension] = field(hash=False)
    conforms: bool  # version 3, with a lawful serial number, issuer and algorithm
    signed_part: bytes = field(repr=False)
    scheme: Scheme
    signature: bytes = field(repr=False)

    def extension(self, name: str) -> Any:
        return self.extensions[name].value if name in self.extensions else None

    def fingerprint(self, hash_name: str = "sha256") -> bytes:
        return hashlib.new(hash_name, self.der).digest()


Path = list[Certificate]


def original_bytes(value: Any, tag: int = SEQUENCE) -> bytes:
    """A value's bytes as they were signed. asn1crypto's `dump` may encode them anew."""
    return bytes(parser.emit(0, 1, tag, value.contents))


def read_certificate(der: bytes) -> Certificate | None:
    """Parse a certificate in DER. None if any part that we use is unreadable."""
    try:
        return _read_certificate(der)
    except Exception:  # asn1crypto parses lazily, and raises many types on odd input
        return None


def load_roots(data: bytes) -> list[Certificate]:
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


def printable_name(name: str) -> str:
    return visible(name[:MAX_NAME_CHARACTERS]) or "an unnamed authority"


def check_may_timestamp(certificate: Certificate, time: datetime) -> None:
    """Raises ValueError unless the certificate, by its own terms, could stamp at this time."""
    # RFC 3161, section 2.3.
    if certificate.extensions.get("extended_key_usage") != Extension(True, ["time_stamping"]):
        raise ValueError("the signer's only, critical, extended key usage is not timeStamping")
    if not _allows(certificate, "key_usage", "digital_signature", "non_repudiation"):
        raise ValueError("the signer's key usage does not allow signing")
    if not certificate.not_before <= time <= certificate.not_after:
        raise ValueError("the signer's certificate was not valid at the token's time")


def root_of(
    signer: Certificate,
    intermediates: Sequence[Certificate],
    roots: Sequence[Certificate],
    time: datetime,
) -> Certificate | None:
    """The nearest of `roots` that the signer leads to, which may be its own certificate."""
    if not roots or not _is_usable(signer, time):
        return None
    unreached = [*roots, *intermediates]
    paths = [[signer]]  # each from the signer upwards
    # Level by level and each certificate once, so that a token cannot make the search long.
    for _ in range(MAX_INTERMEDIATES + 1):
        if any(path[-1] in roots for path in paths):
            break
        extended = (_first_extended(paths, issuer, time) for issuer in unreached)
        paths = [path for path in extended if path]
        reached = [path[-1] for path in paths]
        unreached = [each for each in unreached if each not in reached]
    return next((path[-1] for path in paths if path[-1] in roots), None)


def _first_extended(paths: Sequence[Path], issuer: Certificate, time: datetime) -> Path | None:
    """The first of these paths that the issuer can continue, with the issuer added."""
    for path in paths:
        is_issuer = _may_issue(issuer, path, time) and _issued(issuer, path[-1])
        if is_issuer and _allows_names(issuer, path):
            return [*path, issuer]
    return None


def _is_usable(certificate: Certificate, time: datetime) -> bool:
    critical = {name for name, each in certificate.extensions.items() if each.critical}
    return (
        certificate.conforms
        and certificate.not_before <= time <= certificate.not_after
        and critical <= _MAY_BE_CRITICAL
    )


def _intermediates_in(path: Path) -> list[Certificate]:
    """The certificates above the signer, less self-issued ones, which only renew a key."""
    return [each for each in path[1:] if each.subject != each.issuer]


def _allows_names(issuer: Certificate, path: Path) -> bool:
    """Whether the issuer's name constraints allow every name in the path below it."""
    constraints: Constraints | None = issuer.extension("name_constraints")
    if constraints is None:
        return True
    signer = path[0]
    names = [*signer.names, *implied_hosts(signer.names)]
    names += [name for each in _intermediates_in(path) for name in each.names]
    comparisons = len(names) * (len(constraints.permitted) + len(constraints.excluded))
    return comparisons <= MAX_NAME_COMPARISONS and all(map(constraints.allow, names))


def _may_issue(issuer: Certificate, path: Path, time: datetime) -> bool:
    """Whether the issuer is a certificate authority that may stand above this path."""
    constraints = issuer.extension("basic_constraints")
    if not (constraints and constraints["ca"] and _is_usable(issuer, time)):
        return False
    longest = constraints["path_len_constraint"]
    return (
        (longest is None or len(_intermediates_in(path)) <= longest)
        and _allows(issuer, "key_usage", "key_cert_sign")
        and _allows(issuer, "extended_key_usage", "time_stamping", "any_extended_key_usage")
        and not (isinstance(issuer.key, CurveKey) and issuer.key.curve not in NIST_CURVES)
    )


def _issued(issuer: Certificate, child: Certificate) -> bool:
    hash_name = _ISSUING_SCHEMES.get(child.scheme)
    if child.issuer != issuer.subject or hash_name is None:
        return False
    return bool(holds(issuer.key, child.scheme, hash_name, child.signed_part, child.signature))


def _allows(certificate: Certificate, extension: str, *uses: str) -> bool:
    """Whether the extension allows any of these uses. A certificate without it allows all."""
    allowed = certificate.extension(extension)
    return allowed is None or any(use in allowed for use in uses)


def _read_pem_body(body: str) -> Certificate | None:
    try:
        return read_certificate(from_base64("".join(body.split()), "the certificate"))
    except ValueError:
        return None


def _read_certificate(der: bytes) -> Certificate:
    whole = x509.Certificate.load(der, strict=True)
    part = whole["tbs_certificate"]
    # Taken before anything is parsed further, which could change how they are encoded.
    signed_part = original_bytes(part)
    subject, issuer = (original_bytes(part[name].chosen) for name in ("subject", "issuer"))
    algorithm = whole["signature_algorithm"]
    conforms = (
        original_bytes(algorithm) == original_bytes(part["signature"])
        and part["version"].native == "v3"
        and part["serial_number"].native in _SERIAL_NUMBERS
        and len(part["issuer"].chosen) > 0
    )
    not_before, not_after = (part["validity"][end].native for end in ("not_before", "not_after"))
    if not all(isinstance(each, datetime) and each.tzinfo for each in (not_before, not_after)):
        raise ValueError("its validity is not in UTC")
    extensions = _read_extensions(part["extensions"])
    names = (read_directory_name(part["subject"]), *mailboxes_in(part["subject"]))
    if "subject_alt_name" in extensions:
        names += extensions["subject_alt_name"].value
    return Certificate(
        der=der,
        name=printable_name(_subject_name(part["subject"])),
        subject=subject,
        issuer=issuer,
        names=names,
        issuer_name=read_directory_name(part["issuer"]),
        serial_number=part["serial_number"].native,
        not_before=not_before,
        not_after=not_after,
        key=read_key(part["subject_public_key_info"]),
        extensions=extensions,
        conforms=conforms,
        signed_part=signed_part,
        scheme=read_scheme(algorithm),
        signature=whole["signature_value"].native,
    )


def _read_extensions(extensions: Any) -> dict[str, Extension]:
    found = {}
    for each in extensions:
        name = each["extn_id"].native
        value = _READ[name](each["extn_value"].parsed) if name in _READ else None
        if name in found or (name in _READ and value is None):
            raise ValueError("an extension is empty, or appears twice")
        found[name] = Extension(bool(each["critical"].native), value)
    return found


def _subject_name(subject: Any) -> str:
    common = subject.native.get("common_name")
    return str((common[-1] if isinstance(common, list) else common) or subject.human_friendly)
