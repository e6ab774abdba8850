"""RSA and ECDSA verification: all that timestamps ask of a cryptography library.

The reviewer's page swaps this file for one that calls JavaScript, so no rule belongs here.
"""

from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, padding, rsa
from cryptography.hazmat.primitives.asymmetric.utils import encode_dss_signature

_HASHES = {"sha256": hashes.SHA256(), "sha384": hashes.SHA384(), "sha512": hashes.SHA512()}
_CURVES = {
    "secp256r1": ec.SECP256R1(),
    "secp384r1": ec.SECP384R1(),
    "secp521r1": ec.SECP521R1(),
    "secp256k1": ec.SECP256K1(),
    "brainpoolp256r1": ec.BrainpoolP256R1(),
    "brainpoolp384r1": ec.BrainpoolP384R1(),
    "brainpoolp512r1": ec.BrainpoolP512R1(),
}


def rsa_holds(
    modulus: int,
    exponent: int,
    message: bytes,
    signature: bytes,
    hash_name: str,
    pss: tuple[str, int] | None,
) -> bool:
    """Whether the signature holds. `pss` is (mask's hash, salt's length); None is PKCS #1 v1.5."""
    scheme = padding.PSS(padding.MGF1(_HASHES[pss[0]]), pss[1]) if pss else padding.PKCS1v15()
    key = rsa.RSAPublicNumbers(exponent, modulus).public_key()
    try:
        key.verify(signature, message, scheme, _HASHES[hash_name])
    except InvalidSignature:
        return False
    return True


def ecdsa_holds(
    curve: str, point: bytes, message: bytes, r: int, s: int, hash_name: str
) -> bool | None:
    """Whether the signature holds. None if `point` is no key on a curve that the library has."""
    try:
        key = ec.EllipticCurvePublicKey.from_encoded_point(_CURVES[curve], point)
    except (UnsupportedAlgorithm, ValueError):
        return None
    try:
        key.verify(encode_dss_signature(r, s), message, ec.ECDSA(_HASHES[hash_name]))
    except InvalidSignature:
        return False
    return True
