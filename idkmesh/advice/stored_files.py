"""A look at what is about to be stored, since a ledger is made to be published."""

import json
import re
from collections.abc import Iterable

from idkmesh_ledger.advice.leaks import find_leaks, leaks_by_kind
from idkmesh_ledger.advice.variables import refuse_values
from idkmesh_ledger.store.errors import InputError
from idkmesh_ledger.store.objects import Blob

_SCANNED_BYTES = 64 * 2**20  # of a file too large to hold in memory
_PART_BYTES, _OVERLAP_BYTES = 4 * 2**20, 2**16
_SECRET_FILE = re.compile(rb"\s*(-----BEGIN [A-Z ]*PRIVATE KEY|idkmesh-ledger secret v)")


def leaks_in(blob: Blob, name: str, variables: Iterable[str] = ()) -> list[str]:
    """`variables` are the `env` of the cohort's plan."""
    if isinstance(blob.content, bytes):
        data = blob.content
    else:
        with blob.content.open("rb") as file:
            data = file.read(_SCANNED_BYTES)
    _refuse_secrets(data, name, variables)
    return find_leaks(data, name)


def leaks_throughout(
    chunks: Iterable[bytes], name: str, variables: Iterable[str] = ()
) -> list[str]:
    """As `leaks_in`, but to a file's end. Text in UTF-8 is searched some lines at a time."""
    found, data, lines = dict[str, str](), bytearray(), 0

    def search(part: bytes) -> None:
        _refuse_secrets(part, name, variables)
        for what, warning in leaks_by_kind(part, name, lines).items():
            found.setdefault(what, warning)

    for chunk in chunks:
        if len(data) > _PART_BYTES and (end := _end_of_lines(data)):
            search(bytes(data))
            lines += data.count(b"\n", 0, end)
            del data[:end]
        data += chunk
    search(bytes(data))
    return list(found.values())


def _end_of_lines(data: bytearray) -> int:
    """Short of the end, since a private key has several lines. 0 for what must stay whole."""
    is_text = not data.startswith(b"PK") and json.detect_encoding(bytes(data[:4]))[:5] == "utf-8"
    return data.rfind(b"\n", 0, -_OVERLAP_BYTES) + 1 if is_text else 0


def _refuse_secrets(data: bytes, name: str, variables: Iterable[str]) -> None:
    if _SECRET_FILE.match(data):
        raise InputError(
            f"{name} is a private key or a secret, which no ledger takes; move it away"
        )
    refuse_values(data, name, variables)
