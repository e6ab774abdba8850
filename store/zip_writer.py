"""Writing a ledger as a zip, with the same bytes each time."""

import os
import stat
import zipfile
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import BinaryIO

from idkmesh_ledger.store import durable
from idkmesh_ledger.store.errors import InputError, UnavailableError
from idkmesh_ledger.store.names import split_name

TOP_FOLDER = "idkmesh.ledger/"

_UNIX = 3
_MAX_PLAIN_MEMBER = 8 << 20


def write_zip(path: str | os.PathLike[str], files: Iterable[tuple[str, Iterable[bytes]]]) -> None:
    """Write the files, in the given order, below TOP_FOLDER. Replaces `path` only when complete."""

    def write(target: BinaryIO) -> None:
        taken = set()
        with zipfile.ZipFile(target, "w") as archive:
            for name, chunks in files:
                split_name(name)
                if name.casefold() in taken:
                    raise InputError(f"cannot write {path}: two files are named {name!r}.")
                taken.add(name.casefold())
                _add(archive, TOP_FOLDER + name, iter(chunks))

    try:
        durable.replace_file(path, write)
    except OSError as error:
        raise UnavailableError(f"cannot write {path}: {error.strerror or error}.") from error


def _add(archive: zipfile.ZipFile, name: str, chunks: Iterator[bytes]) -> None:
    # Stored, never deflated: zlib builds differ in their output, and no export can then be
    # mistaken for a zip bomb.
    member = zipfile.ZipInfo(name, date_time=(1980, 1, 1, 0, 0, 0))
    member.create_system = _UNIX
    member.external_attr = (stat.S_IFREG | 0o644) << 16
    # The header comes first and must leave room for a 64-bit size, unless the end is in sight.
    head, size = [], 0
    while size <= _MAX_PLAIN_MEMBER and (chunk := next(chunks, None)) is not None:
        head.append(chunk)
        size += len(chunk)
    with archive.open(member, "w", force_zip64=size > _MAX_PLAIN_MEMBER) as file:
        file.writelines(chain(head, chunks))
