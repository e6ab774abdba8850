"""OpenSSH Ed25519 private keys, and the ways to sign with one."""

import os
import re
from collections.abc import Callable
from pathlib import Path

from nacl.bindings import crypto_sign, crypto_sign_seed_keypair

from idkmesh_ledger.ledger.format.public_keys import Signer, fingerprint, parse_public
from idkmesh_ledger.ledger.format.signatures import SIGNATURE_BYTES
from idkmesh_ledger.ledger.format.sshwire import take_string, unpack_ed25519
from idkmesh_ledger.ledger.format.textfields import from_base64, to_base64
from idkmesh_ledger.ledger.write.questions import ask
from idkmesh_ledger.messages import shown
from idkmesh_ledger.store.errors import InputError
from idkmesh_ledger.store.text import to_text

MAX_KEY_FILE_BYTES = 64 * 1024
PASSPHRASE_VARIABLE = "IDKMESH_KEY_PASSPHRASE"

_BEGIN = "-----BEGIN OPENSSH PRIVATE KEY-----"
_END = "-----END OPENSSH PRIVATE KEY-----"
_MAGIC = b"openssh-key-v1\0"
_CIPHERS = (b"aes256-ctr", b"aes256-cbc", b"aes256-gcm@openssh.com")  # those of cryptography
_MAKE_ONE = "Make an Ed25519 key with `ssh-keygen -t ed25519`."
# Armour, a line break, the start of an OpenSSH key's body, or other base64.
_KEY_MATERIAL = re.compile(r"-----|PRIVATE KEY|\n|b3BlbnNzaC1rZXk|[A-Za-z0-9+]{40}|=$")


class SeedSigner:
    """Signs with libsodium, which is faster than cryptography and gives the same bytes."""

    def __init__(self, seed: bytes) -> None:
        self.seed = seed
        self.public, self._secret = crypto_sign_seed_keypair(seed)

    def sign(self, message: bytes) -> bytes:
        return crypto_sign(message, self._secret)[:SIGNATURE_BYTES]


def generate_private() -> bytes:
    """The content of a new OpenSSH private key file, without a passphrase."""
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
    from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

    key = Ed25519PrivateKey.generate()
    return key.private_bytes(Encoding.PEM, PrivateFormat.OpenSSH, NoEncryption())


def load_signer(source: str | Path, ask_passphrase: Callable[[], str] | None = None) -> Signer:
    """A signer from a private key file, that file's text, or a .pub file whose key is in ssh-agent.

    An encrypted key is used through the agent if it is there. Otherwise its passphrase comes from
    IDKMESH_KEY_PASSPHRASE or, failing that, from `ask_passphrase`.
    """
    if "-----BEGIN" in str(source) or str(source).startswith("ssh-ed25519 "):
        label, text = "the key given as text", str(source)
    else:
        label, text = f"the key file {source}", _read_key_file(str(source))
    try:
        if "-----BEGIN" in text:
            return _from_private(_unarmour(text), label, ask_passphrase)
        public = parse_public(text)
    except ValueError as error:
        raise InputError(f"cannot use {label}: {error}. {_MAKE_ONE}") from None
    if signer := _from_agent(public):
        return signer
    raise InputError(
        f"{label} is a public key, and no running ssh-agent holds {fingerprint(public)}. "
        "Load it with `ssh-add`, or name the private key file."
    )


def _read_key_file(name: str) -> str:
    try:
        with open(os.path.expanduser(name), "rb") as file:
            data = file.read(MAX_KEY_FILE_BYTES + 1)
    except (OSError, ValueError) as error:
        cause = error.strerror if isinstance(error, OSError) else "not a file name"
        named = "(name withheld: it looks like a key)" if _KEY_MATERIAL.search(name) else name
        raise InputError(
            f"cannot read the key file {named}: {cause}. Name an OpenSSH key file, "
            "or give its whole text with the BEGIN and END lines."
        ) from None
    if len(data) > MAX_KEY_FILE_BYTES:
        raise InputError(f"the key file {name} is too large to be a key. {_MAKE_ONE}")
    return to_text(data, "replace")


def _unarmour(text: str) -> bytes:
    """The bytes between BEGIN and END. CI may turn line ends into spaces or backslash-n."""
    _, begin, rest = text.partition(_BEGIN)
    body, end, _ = rest.partition(_END)
    if not begin:
        raise ValueError("it is not in OpenSSH's private key format")
    if not end:
        raise ValueError("it is cut short before its END line")
    return from_base64(re.sub(r"\s|\\[rn]", "", body), "its body")


def _from_private(data: bytes, label: str, ask_passphrase: Callable[[], str] | None) -> Signer:
    cipher, public, private = _read_header(data)
    if cipher == b"none":
        return _matching(_plain_seed(private), public)
    if signer := _from_agent(public):
        return signer
    if cipher not in _CIPHERS:
        raise InputError(
            f"{label} is encrypted with {shown(cipher.decode('latin-1'))}, which cannot be opened "
            "here. Load it with `ssh-add`, or encrypt it anew with "
            "`ssh-keygen -p -Z aes256-ctr -f FILE`."
        )
    passphrase = os.environ.get(PASSPHRASE_VARIABLE) or (
        ask_passphrase and ask(public, ask_passphrase)
    )
    if not passphrase:
        raise InputError(
            f"{label} needs a passphrase. Load it with `ssh-add`, or set {PASSPHRASE_VARIABLE}."
        )
    try:
        return _decrypt(data, passphrase.encode(errors="surrogateescape"), public)
    except ValueError:
        raise InputError(
            f"cannot open {label}: the passphrase is wrong, or the key is damaged. "
            f"Check {PASSPHRASE_VARIABLE} if it is set, or use `ssh-add`."
        ) from None


def _read_header(data: bytes) -> tuple[bytes, bytes, bytes]:
    """A key file's cipher, its public half, and its private part (OpenSSH PROTOCOL.key)."""
    if not data.startswith(_MAGIC):
        raise ValueError("it is damaged")
    cipher, rest = take_string(data[len(_MAGIC) :])
    _kdf, rest = take_string(rest)
    _kdf_options, rest = take_string(rest)
    blob, rest = take_string(rest[4:])  # after the count of keys
    return cipher, unpack_ed25519(blob), take_string(rest)[0]


def _plain_seed(private: bytes) -> bytes:
    """An unencrypted key's seed. Loading cryptography for it would slow each append by a tenth."""
    _type, rest = take_string(private[8:])  # after two check numbers
    _public, rest = take_string(rest)
    pair, _comment = take_string(rest)
    if len(pair) != 64:
        raise ValueError("it is damaged")
    return pair[:32]


def _matching(seed: bytes, public: bytes) -> Signer:
    signer = SeedSigner(seed)
    if signer.public != public:
        raise ValueError("it is damaged: its two halves do not match")
    return signer


def _decrypt(data: bytes, passphrase: bytes, public: bytes) -> Signer:
    from cryptography.exceptions import InvalidTag, UnsupportedAlgorithm
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
    from cryptography.hazmat.primitives.serialization import load_ssh_private_key

    try:
        key = load_ssh_private_key(f"{_BEGIN}\n{to_base64(data)}\n{_END}\n".encode(), passphrase)
    except (ValueError, TypeError, InvalidTag, UnsupportedAlgorithm):
        raise ValueError("it is damaged") from None
    assert isinstance(key, Ed25519PrivateKey)  # the header said so
    return _matching(key.private_bytes_raw(), public)


def _from_agent(public: bytes) -> Signer | None:
    from idkmesh_ledger.ledger.write.agent import find_in_agent  # spares most commands `socket`

    return find_in_agent(public)
