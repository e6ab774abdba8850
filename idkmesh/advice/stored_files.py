"""A look at what is about to be stored, since a ledger is made to be published."""

import re
from collections.abc import Iterable

from idkmesh_ledger.advice.leaks import find_leaks
from idkmesh_ledger.advice.variables import refuse_values
from idkmesh_ledger.store.errors import InputError
from idkmesh_ledger.store.objects import Blob

_SCANNED_BYTES = 64 * 2**20  # of a file too large to hold in memory
_SECRET_FILE = re.compile(rb"\s*(-----BEGIN [A-Z ]*PRIVATE KEY|idkmesh-ledger secret v)")


def leaks_in(blob: Blob, name: str, variables: Iterable[str] = ()) -> list[str]:
    """`variables` are the `env` of the cohort's plan."""
    if isinstance(blob.content, bytes):
        data = blob.content
    else:
        with blob.content.open("rb") as file:
            data = file.read(_SCANNED_BYTES)
    if _SECRET_FILE.match(data):
        raise InputError(
            f"{name} is a private key or a secret, which no ledger takes; move it away"
        )
    refuse_values(data, name, variables)
    return find_leaks(data, name)
