"""Signed notes (c2sp.org/signed-note) and their cosignatures (c2sp.org/tlog-cosignature).

A note is lines of text, an empty line, and one line for each signature:

    \u2014 <key name> <base64 of a 4-byte key id and the signature>

Lines of keys that the reader does not know are kept, and never count.
"""

import re
from dataclasses import dataclass
from hashlib import sha256
from typing import NamedTuple, Self

from idkmesh_ledger.ledger.format.public_keys import Signer
from idkmesh_ledger.ledger.format.signatures import is_valid_key, verify_signature
from idkmesh_ledger.ledger.format.textfields import decode_utf8, from_base64, to_base64
from idkmesh_ledger.messages import shown

ED25519 = 0x01
COSIGNATURE = 0x04

MAX_NOTE_BYTES = 1024 * 1024
MAX_SIGNATURES = 100
MAX_TIME = 253_402_300_799  # the last second that a datetime can hold

_DASH = "\u2014"
_KEY_ID_BYTES = 4
_TIME_BYTES = 8
_NOT_IN_TEXT = re.compile(r"[\x00-\x09\x0b-\x1f\ud800-\udfff]")
_NOT_IN_NAME = re.compile(r"[\s+\x00-\x1f\x7f-\x9f\ud800-\udfff]")


def check_name(name: str) -> None:
    """Raises ValueError unless this can name a key, and so be an origin."""
    if not name or _NOT_IN_NAME.search(name):
        raise ValueError(
            f"{shown(name)} cannot name a key: a name is not empty, "
            "and has no space, plus sign or control character"
        )


@dataclass(frozen=True)
class VerifierKey:
    """A named public key for one kind of signature, written `name+id+base64`."""

    name: str
    kind: int
    public: bytes

    def __post_init__(self) -> None:
        check_name(self.name)
        if self.is_checkable and not is_valid_key(self.public):
            raise ValueError(f"the key of {shown(self.name)} is no Ed25519 key of prime order")

    @classmethod
    def parse(cls, text: str) -> Self:
        fields = text.split("+", 2)
        if len(fields) != 3:
            raise ValueError("a verifier key reads name+id+base64")
        name, key_id, encoded = fields
        data = from_base64(encoded, "the verifier key's last part")
        if len(data) < 2:
            raise ValueError("the verifier key's last part is too short")
        key = cls(name, data[0], data[1:])
        # Other kinds derive their ids in other ways.
        if key.is_checkable and key_id != key.key_id.hex():
            raise ValueError(f"the id in the verifier key of {shown(name)} does not match it")
        return key

    @property
    def is_checkable(self) -> bool:
        return self.kind in (ED25519, COSIGNATURE)

    @property
    def key_id(self) -> bytes:
        return sha256(self.name.encode() + b"\n" + self._typed_key).digest()[:_KEY_ID_BYTES]

    @property
    def _typed_key(self) -> bytes:
        return bytes([self.kind]) + self.public

    def __str__(self) -> str:
        return f"{self.name}+{self.key_id.hex()}+{to_base64(self._typed_key)}"


class Signature(NamedTuple):
    name: str
    key_id: bytes
    value: bytes

    def is_from(self, key: VerifierKey) -> bool:
        """Whether the line claims to be from this key. The signature is not checked."""
        return self.name == key.name and self.key_id == key.key_id

    @property
    def line(self) -> str:
        return f"{_DASH} {self.name} {to_base64(self.key_id + self.value)}\n"


@dataclass(frozen=True)
class Note:
    """A text, with its last line feed, and the signatures under it."""

    text: str
    signatures: tuple[Signature, ...]

    def __post_init__(self) -> None:
        _check_text(self.text)
        if not 1 <= len(self.signatures) <= MAX_SIGNATURES:
            raise ValueError(f"a note has from 1 to {MAX_SIGNATURES} signatures")

    def encode(self) -> bytes:
        return f"{self.text}\n{''.join(each.line for each in self.signatures)}".encode()


def parse_note(data: bytes) -> Note:
    """Parse a signed note. Only its form is checked, and no signature."""
    if len(data) > MAX_NOTE_BYTES:
        raise ValueError(f"the note is longer than {MAX_NOTE_BYTES} bytes")
    whole = decode_utf8(data, "the note")
    _check_text(whole)
    text, gap, block = whole.rpartition("\n\n")
    if not gap or not block:
        raise ValueError("the note does not end with an empty line and then signatures")
    return Note(text + "\n", parse_signatures(block))


def parse_signatures(block: str) -> tuple[Signature, ...]:
    *lines, rest = block.split("\n", MAX_SIGNATURES)
    if rest or not lines:
        raise ValueError(f"expected from 1 to {MAX_SIGNATURES} complete signature lines")
    return tuple(_parse_signature(line, number) for number, line in enumerate(lines, 1))


def sign_note(text: str, name: str, signer: Signer) -> Note:
    _check_text(text)
    key = VerifierKey(name, ED25519, signer.public)
    return Note(text, (Signature(name, key.key_id, signer.sign(text.encode())),))


def is_signed_by(note: Note, key: VerifierKey) -> bool:
    """Whether this key signed the note (not cosigned). ValueError if any of its lines is bad."""
    if key.kind != ED25519:
        return False
    values = [each.value for each in note.signatures if each.is_from(key)]
    for value in values:
        if not verify_signature(key.public, note.text.encode(), value):
            raise ValueError(f"the signature of {shown(key.name)} is invalid")
    return bool(values)


def cosign(note: Note, name: str, signer: Signer, time: int) -> Note:
    """The note with one more line, saying that the signer saw it at this Unix time."""
    _check_time(time, name)
    key = VerifierKey(name, COSIGNATURE, signer.public)
    value = time.to_bytes(_TIME_BYTES) + signer.sign(_cosigned_message(note, time))
    return merge(note, Note(note.text, (Signature(name, key.key_id, value),)))


def cosigned_at(note: Note, key: VerifierKey) -> int | None:
    """The earliest Unix time at which this key cosigned; ValueError if any of its lines is bad."""
    if key.kind != COSIGNATURE:
        return None
    times = []
    for each in note.signatures:
        if each.is_from(key):
            time, signature = int.from_bytes(each.value[:_TIME_BYTES]), each.value[_TIME_BYTES:]
            if not verify_signature(key.public, _cosigned_message(note, time), signature):
                raise ValueError(f"the cosignature of {shown(key.name)} is invalid")
            _check_time(time, key.name)
            times.append(time)
    return min(times, default=None)


def merge(note: Note, other: Note) -> Note:
    """The lines of both notes, in order and without repeats."""
    if note.text != other.text:
        raise ValueError("the two notes sign different texts")
    return Note(note.text, tuple(dict.fromkeys(note.signatures + other.signatures)))


def _check_text(text: str) -> None:
    if found := _NOT_IN_TEXT.search(text):
        cause = "; its line ends may have been changed to CRLF" if found[0] == "\r" else ""
        raise ValueError(f"the note holds the forbidden character {shown(found[0])}{cause}")
    if not text.endswith("\n"):
        raise ValueError("the note does not end with a line feed")


def _parse_signature(line: str, number: int) -> Signature:
    fields = line.split(" ")
    if len(fields) != 3 or fields[0] != _DASH:
        raise ValueError(f"signature line {number} is not an em dash, a name and base64")
    check_name(fields[1])
    data = from_base64(fields[2], f"signature {number}")
    if len(data) <= _KEY_ID_BYTES:
        raise ValueError(f"signature {number} is too short")
    return Signature(fields[1], data[:_KEY_ID_BYTES], data[_KEY_ID_BYTES:])


def _check_time(time: int, name: str) -> None:
    # Zero stands for "no time", which must not be read as a very early one.
    if not 0 < time <= MAX_TIME:
        raise ValueError(f"the cosignature of {shown(name)} has the impossible time {time}")


def _cosigned_message(note: Note, time: int) -> bytes:
    return f"cosignature/v1\ntime {time}\n{note.text}".encode()
