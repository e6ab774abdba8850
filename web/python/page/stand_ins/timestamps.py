"""For ledger/anchors/primitives.py, which needs the cryptography package."""

import hashlib

import host
from pyodide.ffi import to_js


def rsa_holds(
    modulus: int,
    exponent: int,
    message: bytes,
    signature: bytes,
    hash_name: str,
    pss: tuple[str, int] | None,
) -> bool:
    signed = to_js(message), to_js(signature)
    return host.rsaHolds(modulus, exponent, *signed, hash_name, *(pss or ())) is True


def ecdsa_holds(
    curve: str, point: bytes, message: bytes, r: int, s: int, hash_name: str
) -> bool | None:
    if not host.isOnCurve(curve, to_js(point)):
        return None
    digest = hashlib.new(hash_name, message).digest()
    return host.ecdsaHolds(curve, to_js(point), to_js(digest), r, s) is True
