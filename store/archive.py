"""A ledger in a zip file: reading one from anybody, and writing one reproducibly."""

import os
import stat
import struct
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain
from typing import BinaryIO

from idkmesh_ledger.store import durable
from idkmesh_ledger.store.errors import DamagedError, InputError, UnavailableError
from idkmesh_ledger.store.names import CHECKPOINT, folder_prefix, is_temporary, split_name
from idkmesh_ledger.store.reading import CHUNK_SIZE
from idkmesh_ledger.store.text import shown

TOP_FOLDER = "idkmesh.ledger/"

# A zip may unpack to this many bytes, or to this many times its own size if that is more.
MAX_FREE_EXPANSION = 256 << 20
MAX_EXPANSION_RATIO = 100

_LOCAL_HEADER = struct.Struct("<26xHH")  # ends with the lengths of the name and the extra field
_ENCRYPTED = 0x41  # flag bits 0 and 6
_UNIX = 3
_MAX_PLAIN_MEMBER = 8 << 20
_BROKEN = (
    zipfile.BadZipFile,
    zlib.error,
    struct.error,
    EOFError,
    NotImplementedError,
    OverflowError,
    ValueError,
)


class ZipStore:
    """Read-only. The zip's whole structure is judged on opening, and nothing is extracted."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._path = os.fspath(path)
        if not os.path.isfile(self._path):
            raise UnavailableError(f"cannot read {self._path}: there is no such zip file.")
        with self._reading(), ExitStack() as stack:
            file = stack.enter_context(open(self._path, "rb"))
            self._zip = stack.enter_context(zipfile.ZipFile(file))
            _check_layout(file, self._zip)
            self._members = _ledger_members(_files(self._zip))
            self._opened = stack.pop_all()

    @property
    def place(self) -> str:
        return self._path

    def stream(self, name: str, start: int = 0) -> Iterator[bytes] | None:
        split_name(name)
        member = self._members.get(name)
        return None if member is None else self._chunks(member, start)

    def names(self, folder: str) -> list[str]:
        prefix = folder_prefix(folder)
        return [
            name for name in self._members if name.startswith(prefix) and not is_temporary(name)
        ]

    def close(self) -> None:
        self._opened.close()

    def _chunks(self, member: zipfile.ZipInfo, start: int) -> Iterator[bytes]:
        with self._reading(), self._zip.open(member) as file:
            file.seek(start)
            while chunk := file.read(CHUNK_SIZE):
                yield chunk

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except _BROKEN as error:
            cause = str(error)[:300] or "it is cut short"
            raise DamagedError(
                f"{self._path} is not a usable zip of a ledger: {cause}. Get a fresh export."
            ) from error
        except OSError as error:
            raise UnavailableError(f"cannot read {self._path}: {error.strerror}.") from error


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


def _check_layout(file: BinaryIO, archive: zipfile.ZipFile) -> None:
    """Bound the work of reading by the zip's own size."""
    size = os.fstat(file.fileno()).st_size
    unpacked = sum(member.file_size for member in archive.infolist())
    if unpacked > max(MAX_FREE_EXPANSION, MAX_EXPANSION_RATIO * size):
        raise zipfile.BadZipFile(f"its {size:,} bytes would expand to {unpacked:,}")
    end = 0
    for member in sorted(archive.infolist(), key=lambda member: member.header_offset):
        if not end <= member.header_offset < size:
            raise _refusal(member, "overlaps another member or lies outside the file")
        file.seek(member.header_offset)
        variable = sum(_LOCAL_HEADER.unpack(file.read(_LOCAL_HEADER.size)))
        end = member.header_offset + _LOCAL_HEADER.size + variable + member.compress_size
        if end > archive.start_dir:
            raise _refusal(member, "overlaps the zip's index")


def _files(archive: zipfile.ZipFile) -> dict[str, zipfile.ZipInfo]:
    files = {}
    taken = set()
    for member in archive.infolist():
        # Windows PowerShell writes backslashes, and bsdtar a leading "./".
        name = member.orig_filename.replace("\\", "/").removeprefix("./")
        if not name:
            continue
        try:
            parts = split_name(name.removesuffix("/"))
        except DamagedError:
            raise _refusal(member, "is a path that could escape the ledger") from None
        if stat.S_IFMT(member.external_attr >> 16) not in (0, stat.S_IFREG, stat.S_IFDIR):
            raise _refusal(member, "is a symlink or a special file")
        if name.endswith("/") or parts[0] == "__MACOSX" or parts[-1] == ".DS_Store":
            continue
        if member.flag_bits & _ENCRYPTED:
            raise _refusal(member, "is encrypted")
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise _refusal(member, "uses a compression method other than deflate")
        # Unzipped on macOS or Windows, names that differ only in case overwrite each other.
        if name.casefold() in taken:
            raise _refusal(member, "appears twice")
        taken.add(name.casefold())
        files[name] = member
    return files


def _ledger_members(files: dict[str, zipfile.ZipInfo]) -> dict[str, zipfile.ZipInfo]:
    top = _find_top(files)
    return {name[len(top) :]: member for name, member in files.items() if name.startswith(top)}


def _find_top(files: dict[str, zipfile.ZipInfo]) -> str:
    folders = {name[: name.find("/") + 1] for name in files}  # "" for a file at the top
    ledgers = [folder for folder in folders if folder + CHECKPOINT in files]
    if len(ledgers) > 1:
        raise zipfile.BadZipFile("it holds more than one ledger")
    if ledgers:
        return ledgers[0]
    # The checkpoint is lost, and the reader should still be told what else is there.
    wrappers = folders - {"log/", "objects/"}
    return wrappers.pop() if len(wrappers) == len(folders) == 1 else ""


def _refusal(member: zipfile.ZipInfo, cause: str) -> zipfile.BadZipFile:
    return zipfile.BadZipFile(f"{shown(member.orig_filename, 120)} {cause}")
