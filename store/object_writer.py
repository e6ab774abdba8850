"""Storing objects under their digests."""

from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from idkmesh_ledger.store.base import WritableStore
from idkmesh_ledger.store.directory import DirectoryStore
from idkmesh_ledger.store.errors import UnavailableError
from idkmesh_ledger.store.objects import (
    MAX_BUFFERED_SIZE,
    Blob,
    MissingObjectError,
    check_object,
    in_parallel,
    object_name,
)


def put_objects(store: WritableStore, blobs: Iterable[Blob]) -> None:
    """Make each blob durable under its digest. One that is there already is checked instead."""
    distinct = {blob.digest: blob for blob in blobs}
    deque(in_parallel(store, lambda blob: _put(store, blob), distinct.values()), maxlen=0)


def _put(store: WritableStore, blob: Blob) -> None:
    name = object_name(blob.digest)
    if blob.size > MAX_BUFFERED_SIZE:
        with suppress(MissingObjectError):  # looking first may save a long copy
            check_object(store, blob.digest)
            store.settle(name)
            return
    if isinstance(blob.content, bytes):
        created = store.create(name, blob.content)
    elif isinstance(store, DirectoryStore):
        created = store.create(name, blob.unchanged())
    elif blob.size <= MAX_BUFFERED_SIZE:
        created = store.create(name, b"".join(blob.unchanged()))
    else:
        created = _create_from_copy(store, name, blob.unchanged())
    if not created:
        check_object(store, blob.digest)


def _create_from_copy(store: WritableStore, name: str, chunks: Iterable[bytes]) -> bool:
    """An upload may read its file many times, so it gets a copy that nobody else can change."""
    import tempfile

    try:
        with tempfile.TemporaryDirectory() as folder:
            copy = Path(folder, "object")
            with copy.open("wb") as file:
                file.writelines(chunks)
            return store.create(name, copy)
    except OSError as error:
        raise UnavailableError(
            f"cannot stage {name} for upload: {error.strerror}. Set TMPDIR to a folder with room."
        ) from error
