"""Ed25519 public keys, as OpenSSH writes them."""

import hashlib
from typing import Protocol

from idkmesh_ledger.ledger.format.signatures import is_valid_key
from idkmesh_ledger.ledger.format.sshwire import pack_ed25519, unpack_ed25519
from idkmesh_ledger.ledger.format.textfields import from_base64, to_base64


class Signer(Protocol):
    @property
    def public(self) -> bytes: ...

    def sign(self, message: bytes) -> bytes: ...


def format_public(public: bytes) -> str:
    return f"ssh-ed25519 {to_base64(pack_ed25519(public))}"


def parse_public(text: str) -> bytes:
    """Reads one line of a .pub file. Errors never quote it: it may be a private key by mistake."""
    if "PRIVATE KEY-----" in text:
        raise ValueError("this is a private key; give its .pub file instead")
    lines = text.removeprefix("\ufeff").strip().splitlines()
    if len(lines) > 1:
        raise ValueError("there are several lines; give exactly one public key")
    fields = lines[0].split() if lines else []
    if len(fields) < 2 or fields[0] != "ssh-ed25519":
        raise ValueError("this is not an Ed25519 public key, which reads `ssh-ed25519 AAAA...`")
    blob = from_base64(fields[1], "the public key")
    try:
        public = unpack_ed25519(blob)
    except ValueError as error:
        raise ValueError(f"the public key is damaged: {error}") from None
    if not is_valid_key(public):
        raise ValueError("the public key is damaged or weak: it is no point of prime order")
    return public


def fingerprint(public: bytes) -> str:
    """The key's SHA-256 fingerprint, as `ssh-keygen -l` prints it."""
    return "SHA256:" + to_base64(hashlib.sha256(pack_ed25519(public)).digest()).rstrip("=")
