"""Ed25519 signatures that some libraries accept. Each is made with the author's real secret."""

from hashlib import sha512
from itertools import count
from types import SimpleNamespace

from bench import seed, vector
from invalid import GROUP_ORDER, NEUTRAL_POINT, forge
from nacl.bindings import crypto_core_ed25519_add as add
from nacl.bindings import crypto_scalarmult_ed25519_base_noclamp
from nacl.signing import SigningKey

from idkmesh_ledger.ledger.format.public_keys import format_public

ORDER_TWO = (2**255 - 20).to_bytes(32, "little")  # the point (0, -1)
AUTHOR = SigningKey(seed("author"))
SECRET = int.from_bytes(bytes(AUTHOR.to_curve25519_private_key()), "little")
PUBLIC = bytes(AUTHOR.verify_key)
MIXED_KEY = add(PUBLIC, ORDER_TWO)


def times_base(scalar):
    return crypto_scalarmult_ed25519_base_noclamp(scalar.to_bytes(32, "little"))


def challenge(point, public, message):
    return int.from_bytes(sha512(point + public + message).digest(), "little") % GROUP_ORDER


def signature(nonce, point, public, message):
    scalar = (nonce + challenge(point, public, message) * SECRET) % GROUP_ORDER
    return point + scalar.to_bytes(32, "little")


def signed_with(lab, sign, public=PUBLIC):
    """A second entry, under a sound checkpoint."""
    odd = lab.forger
    odd.signer = SimpleNamespace(public=public, sign=sign)
    body = {"key": lab.key("runner"), "roles": ["runner"]}
    lab.forger.append_raw(odd.sign("key", body, odd.last("genesis")).raw)
    return 1


@vector(rules=1)
def chosen_nonce(lab):
    """R is 7 times the base point. The sound twin of the signatures that follow."""
    signed_with(lab, lambda message: signature(7, times_base(7), PUBLIC, message))
    return {}


@vector("bad-signature", rules=1)
def identity_r(lab):
    """R is the neutral point, under a sound key. The equation holds, with or without cofactor."""
    return signed_with(lab, lambda message: signature(0, NEUTRAL_POINT, PUBLIC, message))


@vector("bad-signature", rules=1)
def mixed_order_r(lab):
    """A point of order 2 was added to R. The equation holds only with the cofactor."""
    point = add(times_base(7), ORDER_TWO)
    return signed_with(lab, lambda message: signature(7, point, PUBLIC, message))


@vector("bad-signature", rules=1)
def mixed_order_signer(lab):
    """A point of order 2 was added to the signer's key. Even libsodium accepts the signature."""

    def sign(message):
        nonce = next(n for n in count(1) if challenge(times_base(n), MIXED_KEY, message) % 2 == 0)
        return signature(nonce, times_base(nonce), MIXED_KEY, message)

    return signed_with(lab, sign, MIXED_KEY)


@vector("malformed", rules=1)
def mixed_order_key(lab):
    """A `key` entry that adds that key."""
    return forge(lab, "key", key=format_public(MIXED_KEY), roles=["runner"])
