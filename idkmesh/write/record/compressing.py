"""Compressed objects on their way into a commit. None needs to fit in memory."""

import threading
from collections.abc import Iterable
from contextlib import ExitStack
from itertools import chain, takewhile
from pathlib import Path

from idkmesh_ledger.ledger.format.compression import compress_stream
from idkmesh_ledger.store.errors import UnavailableError
from idkmesh_ledger.store.objects import MAX_BUFFERED_SIZE, Blob
from idkmesh_ledger.store.waiting import Background

MIN_COMPRESSED_BYTES = 64 << 10  # a result file up to this size is stored as it is
_WORTHWHILE = 0.9  # compression must shrink a file below this share of its size


def compressed(pieces: Iterable[bytes], closing: ExitStack) -> Blob:
    """The object for this content. A large one is in a temporary file until `closing` ends."""
    frames, held = compress_stream(pieces), bytearray()
    for frame in frames:
        held += frame
        if len(held) > MAX_BUFFERED_SIZE:
            return in_temporary_file(chain([bytes(held)], frames), closing)
    return Blob.of_bytes(bytes(held))


def in_temporary_file(frames: Iterable[bytes], closing: ExitStack) -> Blob:
    """The object with these bytes, which waits on disk until `closing` ends."""
    import tempfile

    try:
        path = Path(closing.enter_context(tempfile.TemporaryDirectory()), "object")
        with path.open("wb") as file:
            file.writelines(frames)
    except OSError as error:
        raise UnavailableError(
            f"cannot set an object aside: {error.strerror}. Set TMPDIR to a folder with room"
        ) from None
    return Blob.of_file(path)


class FileCompression:
    """Compresses a result file on another core, while its rows are read. Close it afterwards."""

    def __init__(self, file: Blob) -> None:
        self._file, self._closing, self._is_unwanted = file, ExitStack(), threading.Event()
        self._work = Background(self._compress)

    def _compress(self) -> Blob:
        pieces = takewhile(lambda _: not self._is_unwanted.is_set(), self._file.unchanged())
        return compressed(pieces, self._closing)

    def result(self) -> Blob | None:
        """The compressed object. None if it would be hardly smaller than the file."""
        blob = self._work.result()
        return blob if blob.size < _WORTHWHILE * self._file.size else None

    def close(self) -> None:
        """Stop the work, and remove what it has written."""
        self._is_unwanted.set()
        self._work.ends_within()
        self._closing.close()
