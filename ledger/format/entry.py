"""An entry: a msgpack payload, then a 64-byte Ed25519 signature over DOMAIN + payload."""

from typing import Any, NamedTuple

from blake3 import blake3

from idkmesh_ledger.ledger.format.encoding import decoded, pack, unpack
from idkmesh_ledger.ledger.format.findings import needs_newer_release, refuse
from idkmesh_ledger.ledger.format.public_keys import Signer
from idkmesh_ledger.ledger.format.signatures import verify_signature
from idkmesh_ledger.ledger.format.times import END_OF_TIME

FORMAT_VERSION = 1
DOMAIN = b"idkmesh-ledger/entry/v1\n"
MAX_ENTRY_BYTES = 65_535
SIGNATURE_BYTES = 64
NO_PREDECESSOR = bytes(32)

_FIELDS = ("body", "kind", "objects", "prev", "seq", "signer", "time", "v")
_TYPES = (dict, str, list, bytes, int, bytes, int, int)


class Entry(NamedTuple):
    body: dict[str, Any]
    kind: str
    objects: list[bytes]
    prev: bytes
    seq: int
    signer: bytes
    time: int  # microseconds, UTC; the signer's claim, never evidence
    raw: bytes
    digest: bytes
    row: int | None = None  # if it stands for one row of the entry that was signed
    is_kept: bool = False  # from another branch, and judged at the `seq` of the entry that keeps it

    @property
    def id(self) -> str:
        return "b3:" + self.digest.hex()

    def as_row(self, row: int, kind: str, body: dict[str, Any], objects: list[bytes]) -> "Entry":
        """The entry that one row of this entry stands for, such as an outcome of a pack."""
        _, _, _, prev, seq, signer, time, raw, digest, _, is_kept = self
        return Entry(body, kind, objects, prev, seq, signer, time, raw, digest, row, is_kept)


def check_size(size: int) -> None:
    if size > MAX_ENTRY_BYTES:
        raise ValueError(f"it takes {size:,} bytes, and an entry holds {MAX_ENTRY_BYTES:,}")


def entry_payload(
    public: bytes,
    kind: str,
    body: dict[str, Any],
    objects: list[bytes],
    prev: bytes,
    seq: int,
    time: int,
) -> bytes:
    """The payload to sign, for a body that has passed `in_order`. ValueError if it cannot fit."""
    payload = pack(
        {
            "body": body,
            "kind": kind,
            "objects": objects,
            "prev": prev,
            "seq": seq,
            "signer": public,
            "time": time,
            "v": FORMAT_VERSION,
        }
    )
    check_size(len(payload) + SIGNATURE_BYTES)
    return payload


def sign_entry(
    signer: Signer,
    kind: str,
    body: dict[str, Any],
    objects: list[bytes],
    prev: bytes,
    seq: int,
    time: int,
) -> Entry:
    """Build and sign an entry. The arguments are as for `entry_payload`."""
    public = signer.public
    payload = entry_payload(public, kind, body, objects, prev, seq, time)
    raw, digest = sign_payload(signer, payload)
    return Entry(body, kind, objects, prev, seq, public, time, raw, digest)


def sign_payload(signer: Signer, payload: bytes) -> tuple[bytes, bytes]:
    """The bytes and the digest of the entry with this payload."""
    raw = payload + signer.sign(DOMAIN + payload)
    return raw, blake3(raw).digest()


def parse_entry(raw: bytes) -> Entry:
    """Decode an entry. Its signature is left for `is_signed`, which can run on other cores."""
    try:
        payload = unpack(raw[:-SIGNATURE_BYTES])
        if type(payload) is not dict:
            raise ValueError("its payload is not a map")
        version = payload.get("v")
        if type(version) is int and version > FORMAT_VERSION:
            raise needs_newer_release(f"format version {version}")
        if tuple(payload) != _FIELDS or tuple(map(type, payload.values())) != _TYPES:
            raise ValueError("its payload does not have the fields of an entry")
        body, kind, objects, prev, seq, signer, time, _ = payload.values()
        if version != FORMAT_VERSION or len(signer) != 32 or not 0 <= time < END_OF_TIME:
            raise ValueError("its version, signer or time is out of range")
        decoded(body, 2)
    except ValueError as error:
        raise refuse("malformed", str(error)) from None
    return Entry(body, kind, objects, prev, seq, signer, time, raw, blake3(raw).digest())


def is_signed(signer: bytes, raw: bytes) -> bool:
    return verify_signature(signer, DOMAIN + raw[:-SIGNATURE_BYTES], raw[-SIGNATURE_BYTES:])
