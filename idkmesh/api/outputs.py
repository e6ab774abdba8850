"""Files that a command writes for its user."""

import errno
from pathlib import Path

from idkmesh_ledger.api.places import StrPath, require_outside
from idkmesh_ledger.store.durable import replace_file
from idkmesh_ledger.store.errors import InputError, UnavailableError

DISK_FAULTS = (errno.ENOSPC, errno.EDQUOT, errno.EIO)  # no other file name would help


def check_output(file: StrPath, place: str) -> Path:
    path = Path(file)
    require_outside(path, place, str(path))
    if path.exists() and (not path.is_file() or (Path(place).exists() and path.samefile(place))):
        raise InputError(f"{path} is the ledger itself, or no plain file; name another")
    return path


def write_output(file: StrPath, data: bytes, place: str) -> None:
    try:
        replace_file(check_output(file, place), data)
    except OSError as error:
        failure = UnavailableError if error.errno in DISK_FAULTS else InputError
        raise failure(f"cannot write {file}: {error.strerror}") from None
