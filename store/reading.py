"""Reading a whole file from any store, within a limit, and what its absence proves."""

from collections.abc import Generator, Iterator

from idkmesh_ledger.store.base import DoubtingStore, Store
from idkmesh_ledger.store.errors import DamagedError

CHUNK_SIZE = 1 << 20
MAX_UPDATED_SIZE = 1 << 20  # `update` holds the file in memory


def read_file(store: Store, name: str, limit: int) -> bytes | None:
    """The file's bytes, or None if it is absent. DamagedError if it has more than `limit`."""
    chunks = store.stream(name)
    if chunks is None:
        return None
    content = join_within(chunks, limit)
    if content is None:
        raise DamagedError(f"{name} in {store.place} is larger than its limit of {limit:,} bytes.")
    return content


def doubt_absence(store: Store, name: str) -> None:
    """Raise UnavailableError if this file's absence proves nothing. Call before reporting it."""
    if isinstance(store, DoubtingStore):
        store.doubt_absence(name)


def join_within(chunks: Iterator[bytes], limit: int) -> bytes | None:
    """All the chunks, or None as soon as they pass `limit`."""
    kept = []
    for chunk in chunks:
        limit -= len(chunk)
        if limit < 0:
            if isinstance(chunks, Generator):
                chunks.close()
            return None
        kept.append(chunk)
    return b"".join(kept)
