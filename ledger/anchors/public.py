"""Public timestamp authorities: their services, and the roots that ship with the package."""

import base64
import hashlib
import json
from pathlib import Path

from idkmesh_ledger.store.errors import UnavailableError

ADDRESSES = {
    "sigstore": "https://timestamp.sigstore.dev/api/v1/timestamp",
    "digicert": "http://timestamp.digicert.com",  # as DigiCert gives it; tokens are signed
    "freetsa": "https://freetsa.org/tsr",
}
# SHA-256 of each root in DER.
FINGERPRINTS = {
    "sigstore": "2aca8fea5d3ce48b01cc77076293c280e6c23ffe44034757ee7833ca9f45d633",
    "digicert": "552f7bdcf1a7af9e6ce672017f4f12abf77240c78e761ac203d1d9d20ac89988",
    "freetsa": "a6379e7cecc05faa3cbf076013d745e327bbbaa38c0b9af22469d4701d18aabc",
}
ROOTS_FILE = Path(__file__).with_name("public_roots.json")


def shipped_root(name: str) -> bytes:
    der = base64.b64decode(json.loads(ROOTS_FILE.read_bytes())[name]["certificate"])
    if hashlib.sha256(der).hexdigest() != FINGERPRINTS[name]:
        raise UnavailableError(f"the shipped root of {name} has changed; reinstall idkmesh-ledger")
    return der
