"""Files that a command writes for its user."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO, NamedTuple

from idkmesh_ledger.store.durable import Content, replace_file
from idkmesh_ledger.store.errors import InputError, UnavailableError
from idkmesh_ledger.user.places import StrPath, require_outside


class OutputKind(NamedTuple):
    """A kind of file that a command writes. A command may replace only a file of its own kind."""

    name: str
    recognises: Callable[[BinaryIO], bool]


def _is_replaceable(path: Path, kind: OutputKind) -> bool:
    try:
        with path.open("rb") as file:
            return not file.peek(1) or kind.recognises(file)  # mktemp leaves an empty file
    except OSError as error:
        raise InputError(f"{path} exists and cannot be read: {error.strerror}") from None


def check_output(file: StrPath, place: str, kind: OutputKind) -> Path:
    """The path to write to. Refuses one in the ledger at `place`, or a file of another kind."""
    path = Path(file)
    require_outside(path, place, str(path))
    if not os.path.exists(path):  # Path.exists raises OSError for a name that is too long
        return path
    is_the_ledger = os.path.exists(place) and path.samefile(place)
    if is_the_ledger or not path.is_file():
        raise InputError(f"{path} is the ledger itself, or no plain file; name another")
    if not _is_replaceable(path, kind):
        raise InputError(f"{path} exists and is not {kind.name}; name another file, or remove it")
    return path


def write_output(file: StrPath, data: Content, place: str, kind: OutputKind) -> None:
    """Write a file whole or not at all, after `check_output`."""
    try:
        replace_file(check_output(file, place, kind), data)
    except OSError as error:
        raise UnavailableError(f"cannot write {file}: {error.strerror}") from None
