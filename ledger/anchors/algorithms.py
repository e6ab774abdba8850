"""Which keys and signature schemes count, in a timestamp token and in a certificate."""

from typing import Any, NamedTuple

from asn1crypto import algos

from idkmesh_ledger.ledger.anchors.primitives import ecdsa_holds, rsa_holds

HASHES = ("sha256", "sha384", "sha512")
NIST_CURVES = ("secp256r1", "secp384r1", "secp521r1")
CURVES = (*NIST_CURVES, "secp256k1", "brainpoolp256r1", "brainpoolp384r1", "brainpoolp512r1")
MIN_RSA_BITS = 2048
MAX_RSA_BITS = 16384
MAX_EXPONENT_BITS = 64

_EC_PUBLIC_KEY = "1.2.840.10045.2.1"


class RsaKey(NamedTuple):
    modulus: int
    exponent: int


class CurveKey(NamedTuple):
    curve: str
    point: bytes


class Pss(NamedTuple):
    hash_name: str
    mask_hash_name: str
    salt_length: int


Key = RsaKey | CurveKey
Scheme = str | Pss


def read_key(info: Any) -> Key | None:
    """The key in asn1crypto's PublicKeyInfo. None if it is weak, unreadable or of another kind."""
    try:
        kind, parameters = info["algorithm"]["algorithm"].native, info["algorithm"]["parameters"]
        if kind == "ec" and parameters.name == "named" and parameters.native in CURVES:
            return CurveKey(parameters.native, bytes(info["public_key"]))
        if kind not in ("rsa", "rsassa_pss"):
            return None
        numbers = info["public_key"].parsed
        modulus, exponent = numbers["modulus"].native, numbers["public_exponent"].native
    except Exception:  # asn1crypto parses lazily, and raises many types on odd input
        return None
    sized = 1 << MIN_RSA_BITS - 1 < modulus < 1 << MAX_RSA_BITS
    usable = sized and 1 < exponent < 1 << MAX_EXPONENT_BITS and modulus & exponent & 1
    return RsaKey(modulus, exponent) if usable else None


def read_scheme(algorithm: Any) -> Scheme:
    """The scheme that asn1crypto's SignedDigestAlgorithm names. Its errors pass through."""
    name: str = algorithm["algorithm"].native
    if name != "rsassa_pss":
        return name
    parameters = algorithm["parameters"].native
    mask = parameters["mask_gen_algorithm"]
    if mask["algorithm"] != "mgf1":
        return name
    return Pss(
        parameters["hash_algorithm"]["algorithm"],
        mask["parameters"]["algorithm"],
        parameters["salt_length"],
    )


def holds(
    key: Key | None, scheme: Scheme, hash_name: str, message: bytes, signature: bytes
) -> bool | None:
    """Whether the key signed the message. None if that cannot be checked."""
    if key is None or hash_name not in HASHES:
        return None
    if isinstance(key, RsaKey):
        return _rsa_holds(key, scheme, hash_name, message, signature)
    # Some authorities name only the key's algorithm, as RSA signers do.
    if scheme not in (f"{hash_name}_ecdsa", _EC_PUBLIC_KEY):
        return None
    return ecdsa_holds(key.curve, key.point, message, *_ecdsa_numbers(signature), hash_name)


def _rsa_holds(
    key: RsaKey, scheme: Scheme, hash_name: str, message: bytes, signature: bytes
) -> bool | None:
    bits, pss = key.modulus.bit_length(), None
    if isinstance(scheme, Pss):
        if scheme.hash_name != hash_name or scheme.mask_hash_name not in HASHES:
            return None
        if not 0 <= scheme.salt_length < bits // 8:
            return None
        pss = scheme.mask_hash_name, scheme.salt_length
    elif scheme not in ("rsassa_pkcs1v15", f"{hash_name}_rsa"):
        return None
    # Libraries differ on a signature that lacks its leading zeros.
    return len(signature) == (bits + 7) // 8 and rsa_holds(*key, message, signature, hash_name, pss)


def _ecdsa_numbers(signature: bytes) -> tuple[int, int]:
    """The signature's r and s. Zeros, which no key accepts, unless both are positive, in DER."""
    try:
        numbers = algos.DSASignature.load(signature, strict=True)
        r, s = numbers["r"].native, numbers["s"].native
        canonical = algos.DSASignature({"r": r, "s": s}).dump() == signature
    except Exception:
        return 0, 0
    return (r, s) if canonical and r > 0 and s > 0 else (0, 0)
