"""Content-addressed objects: raw bytes, named by their BLAKE3."""

import mmap
import os
import re
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from io import FileIO
from pathlib import Path
from typing import Self, TypeVar

from blake3 import blake3

from idkmesh_ledger.messages import shown
from idkmesh_ledger.store.base import Store
from idkmesh_ledger.store.errors import DamagedError, InputError, UnavailableError
from idkmesh_ledger.store.folder import FolderReader
from idkmesh_ledger.store.lfs import PointerError, doubt_damage
from idkmesh_ledger.store.names import OBJECTS
from idkmesh_ledger.store.reading import CHUNK_SIZE
from idkmesh_ledger.store.waiting import Background

_DIGEST = re.compile("b3:[0-9a-f]{64}")
MAX_BUFFERED_SIZE = 8 << 20
_MAP_WINDOW = 32 << 20

_Job = TypeVar("_Job")
_Result = TypeVar("_Result")


class ObjectError(DamagedError):
    """An object cannot be what its digest says."""

    def __init__(self, digest: str, message: str) -> None:
        super().__init__(digest, message)
        self.digest = digest

    def __str__(self) -> str:
        return str(self.args[1])


class MissingObjectError(ObjectError):
    """The object's file is absent."""


class CorruptObjectError(ObjectError):
    """The object's file holds other bytes."""


@dataclass(frozen=True)
class Blob:
    """Content that has been hashed and may be stored."""

    digest: str
    size: int
    content: bytes | Path

    @classmethod
    def of_bytes(cls, data: bytes) -> Self:
        return cls(digest_of(data), len(data), data)

    @classmethod
    def of_file(cls, path: str | os.PathLike[str]) -> Self:
        hasher, size = blake3(), 0
        for chunk in _source_chunks(Path(path)):
            hasher.update(chunk)
            size += len(chunk)
        return cls(final_digest(hasher), size, Path(path).absolute())

    def chunks(self) -> Iterator[bytes]:
        content = self.content
        return iter([content]) if isinstance(content, bytes) else _source_chunks(content)

    def unchanged(self) -> Iterator[bytes]:
        """As `chunks`, but raises at the end if a file no longer has what was hashed."""
        hasher, size = blake3(), 0
        for chunk in self.chunks():
            hasher.update(chunk)
            size += len(chunk)
            if size > self.size:
                break
            yield chunk
        if final_digest(hasher) != self.digest:
            raise InputError(
                f"{self.content!s} changed while it was being recorded, and was not stored. "
                "Wait until nothing is writing to it, then try again."
            )


def digest_of(data: bytes) -> str:
    return final_digest(blake3(data))


def digest_of_all(pieces: Iterable[bytes]) -> str:
    hasher = blake3()
    for piece in pieces:
        hasher.update(piece)
    return final_digest(hasher)


def object_name(digest: str) -> str:
    if not _DIGEST.fullmatch(digest):
        raise InputError(f"{shown(digest, 80)} is not a digest: b3: and 64 lower-case hex digits.")
    return f"{OBJECTS}{digest[3:5]}/{digest[5:]}"


def stream_object(store: Store, digest: str) -> Iterator[bytes]:
    """The object's bytes. They are not to be trusted until the stream has ended without error."""
    chunks = store.stream(object_name(digest))
    if chunks is None:
        raise _missing(store, digest)
    return _verified(store, digest, chunks)


def check_object(store: Store, digest: str) -> int:
    """Raise ObjectError unless the object is there and has this digest. Gives its size."""
    if not isinstance(store, FolderReader):
        return sum(map(len, stream_object(store, digest)))
    name = object_name(digest)
    file = store.open(name)
    if file is None:
        raise _missing(store, digest)
    try:
        with file:
            size = os.fstat(file.fileno()).st_size
            found = _hash_local(file, size)
    except OSError as error:
        raise store.failure("read", name, error) from error
    if found != digest:
        raise _corrupt(store, digest, found)
    return size


def check_objects(
    store: Store, digests: Iterable[str], on_sound: Callable[[int], None] = lambda size: None
) -> Iterator[ObjectError]:
    """An error for each faulty object, in order. With none, an LFS pointer raises PointerError."""

    def size_or_problem(digest: str) -> int | ObjectError | PointerError:
        try:
            return check_object(store, digest)
        except (ObjectError, PointerError) as error:
            return error
        except DamagedError as error:  # a symlink, say, or a broken member of a zip
            return CorruptObjectError(digest, str(error))

    pointer, faulty = None, False
    for found in in_parallel(store, size_or_problem, digests):
        if isinstance(found, int):
            on_sound(found)
        elif isinstance(found, ObjectError):
            faulty = True
            yield found
        elif pointer is None:
            pointer = found
    if pointer and not faulty:
        raise pointer


def _source_chunks(path: Path) -> Iterator[bytes]:
    try:
        if path.exists() and not path.is_file():
            raise InputError(f"{path} is not a plain file. Name a file that is saved on disk.")
        with path.open("rb") as file:
            while chunk := file.read(CHUNK_SIZE):
                yield chunk
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}.") from error


def _verified(store: Store, digest: str, chunks: Iterator[bytes]) -> Iterator[bytes]:
    hasher = blake3()
    for chunk in chunks:
        hasher.update(chunk)
        yield chunk
    if final_digest(hasher) != digest:
        raise _corrupt(store, digest, final_digest(hasher))


def _hash_local(file: FileIO, size: int) -> str:
    if size > MAX_BUFFERED_SIZE:
        with suppress(OSError):  # not every file system can map a file
            return _hash_mapped(file, size)
    hasher = blake3()
    while chunk := file.read(min(size + 1, CHUNK_SIZE)):
        hasher.update(chunk)
    return final_digest(hasher)


def _hash_mapped(file: FileIO, size: int) -> str:
    """The file's digest, hashed on all cores, a mapped window at a time to bound memory."""
    hasher = blake3(max_threads=os.cpu_count() or 1)
    for offset in range(0, size, _MAP_WINDOW):
        length = min(_MAP_WINDOW, size - offset)
        with mmap.mmap(file.fileno(), length, access=mmap.ACCESS_READ, offset=offset) as window:
            hasher.update(window)
    return final_digest(hasher)


def in_parallel(
    store: Store, work: Callable[[_Job], _Result], jobs: Iterable[_Job]
) -> Iterator[_Result]:
    """`work` for each job, in order, with up to the store's `parallel_requests` at once."""
    width = getattr(store, "parallel_requests", 1)
    if width == 1:
        yield from map(work, jobs)
        return
    slots, unwanted = threading.Semaphore(width), threading.Event()

    def in_a_slot(job: _Job) -> _Result:
        with slots:
            if unwanted.is_set():
                raise UnavailableError("nobody waits for this request any more")
            return work(job)

    # Not a thread pool, whose requests Ctrl-C and even exit would wait for.
    started: deque[Background[_Result]] = deque()
    try:
        for job in jobs:
            started.append(Background(partial(in_a_slot, job)))
            if len(started) > 4 * width:
                yield started.popleft().result()
        while started:
            yield started.popleft().result()
    except Exception:
        unwanted.set()
        for each in started:  # so that no write lands after its failure was reported
            each.ends_within()
        raise
    finally:
        unwanted.set()


def final_digest(hasher: blake3) -> str:
    return "b3:" + hasher.hexdigest()


def _missing(store: Store, digest: str) -> MissingObjectError:
    where = f"{object_name(digest)} is missing from {store.place}"
    return MissingObjectError(digest, f"{where}. Restore it from another copy.")


def _corrupt(store: Store, digest: str, found: str) -> CorruptObjectError:
    doubt_damage(store, object_name(digest))
    where = f"{object_name(digest)} in {store.place}"
    return CorruptObjectError(
        digest, f"{where} has changed: it now hashes to {found}. Restore it from another copy."
    )
