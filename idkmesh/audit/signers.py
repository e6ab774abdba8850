"""`--signers`: the files in which a reader says whose keys are whose."""

from functools import lru_cache
from pathlib import Path

from idkmesh_ledger.ledger.format.allowed_signers import Signers, parse_signers
from idkmesh_ledger.store.errors import InputError
from idkmesh_ledger.store.files import read_bytes
from idkmesh_ledger.store.text import to_text
from idkmesh_ledger.user.places import StrPath

MAX_SIGNERS_BYTES = 4 << 20


def read_signers(*files: StrPath) -> Signers:
    """The signers that these files list, in order. The caller must show their `warnings`."""
    lists = [_parsed(read_bytes(Path(file)), Path(file)) for file in files]
    return Signers(
        (listing for each in lists for listing in each.listings),
        (warning for each in lists for warning in each.warnings),
    )


@lru_cache(maxsize=1)  # a server reads its list again for each submission
def _parsed(data: bytes, file: Path) -> Signers:
    if len(data) > MAX_SIGNERS_BYTES:
        limit = f"{MAX_SIGNERS_BYTES >> 20} MiB, the limit for a list of signers"
        raise InputError(f"{file} is larger than {limit}. Keep the lines that you need")
    try:
        # ssh-keygen takes any bytes in a name or a comment. The folder is left out of the name,
        # since names and warnings go into reports.
        return parse_signers(to_text(data, "backslashreplace"), file.name)
    except ValueError as error:
        raise InputError(f"{file}: {error}") from None
