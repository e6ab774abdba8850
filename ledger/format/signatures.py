"""Ed25519 verification with one answer for every input.

Libraries disagree on weak keys and non-canonical encodings. We take libsodium's rules and also
require a key of prime order, under which no second message or signer fits a signature.
"""

from functools import lru_cache

from nacl.bindings import crypto_core_ed25519_is_valid_point, crypto_sign_open
from nacl.exceptions import BadSignatureError

KEY_BYTES = 32
SIGNATURE_BYTES = 64
_REMEMBERED_KEYS = 4096


# Cached because it costs about as much as checking a signature, and a ledger has few signers.
@lru_cache(maxsize=_REMEMBERED_KEYS)
def is_valid_key(public: bytes) -> bool:
    """Whether these bytes are the canonical encoding of a point of prime order."""
    return len(public) == KEY_BYTES and crypto_core_ed25519_is_valid_point(public)


def verify_signature(public: bytes, message: bytes, signature: bytes) -> bool:
    # libsodium takes the two joined, so a signature of another length would shift the message.
    if len(signature) != SIGNATURE_BYTES or not is_valid_key(public):
        return False
    try:
        crypto_sign_open(signature + message, public)
    except BadSignatureError:
        return False
    return True
