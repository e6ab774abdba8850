"""Bytes and rows that may be too many to hold in memory, and then wait in a temporary file."""

import io
import marshal
import weakref
from array import array
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, chain, islice, pairwise, repeat, starmap
from operator import attrgetter
from typing import IO, Any, TypeVar, overload

from idkmesh_ledger.store.errors import UnavailableError

RowT = TypeVar("RowT", bound=tuple[Any, ...])

IN_MEMORY_BYTES = 8 << 20
BLOCK_ROWS = 256


class Spool:
    """Bytes that are appended once, and read back from any offset."""

    def __init__(self, held: bytes | None = None) -> None:
        """Starts empty, or wraps bytes that are `held` in memory already."""
        self._file: IO[bytes] = _temporary_file() if held is None else io.BytesIO(held)
        self.size = len(held or b"")
        weakref.finalize(self, self._file.close)

    @classmethod
    def of(cls, data: bytes | Iterable[bytes]) -> "Spool":
        """A spool of these bytes, which are given whole or in chunks."""
        if isinstance(data, bytes):
            return cls(data)
        spool = cls()
        for chunk in data:
            spool.append(chunk)
        return spool

    def append(self, data: bytes) -> None:
        """Adds bytes at the end."""
        try:
            self._file.seek(self.size)
            self._file.write(data)
            self._file.flush()
        except OSError as error:
            raise UnavailableError(
                f"cannot set rows aside: {error.strerror}. Set TMPDIR to a folder with room"
            ) from None
        self.size += len(data)

    def read(self, start: int = 0, size: int = -1) -> bytes:
        """Up to `size` bytes from the offset `start`; by default, all of them."""
        self._file.seek(start)
        return self._file.read(size)

    def chunks(self, size: int) -> Iterator[bytes]:
        """All the bytes, `size` at a time."""
        return (self.read(start, size) for start in range(0, self.size, size))


def _temporary_file() -> IO[bytes]:
    from tempfile import SpooledTemporaryFile  # slow to load, and few commands need it

    return SpooledTemporaryFile(IN_MEMORY_BYTES)


class SpooledRows(Sequence[RowT]):
    """A sequence of rows that waits on disk when it is long. It is quickest read in order.

    The rows are tuples of one length, or named tuples, of plain data. Do not change one that you
    have read: it may be the sequence's own, or a copy.
    """

    def __init__(self, row_type: type[RowT], rows: Iterable[RowT] = ()) -> None:
        self._row_type = row_type
        self._spool: Spool | None = None  # the full blocks, of BLOCK_ROWS each, a column at a time
        self._offsets: list[array[int]] = []  # for each block, where its columns start and end
        self._tail: list[RowT] = []  # the rows after the last full block
        self._last_read: tuple[int, list[RowT]] = -1, []  # a block's number, and its rows
        self.extend(rows)

    def append(self, row: RowT) -> None:
        """Adds a row at the end."""
        self._tail.append(row)
        if len(self._tail) == BLOCK_ROWS:
            self._store_tail()

    def extend(self, rows: Iterable[RowT]) -> None:
        """Adds rows at the end."""
        remaining = iter(rows)
        while True:
            self._tail += islice(remaining, BLOCK_ROWS - len(self._tail))
            if len(self._tail) < BLOCK_ROWS:
                return
            self._store_tail()

    def _store_tail(self) -> None:
        if self._spool is None:
            self._spool = Spool()
        columns = list(map(marshal.dumps, zip(*self._tail, strict=True)))
        self._offsets.append(array("Q", accumulate(map(len, columns), initial=self._spool.size)))
        self._spool.append(b"".join(columns))
        self._tail = []

    def _load(self, start: int, end: int) -> tuple[Any, ...]:
        assert self._spool
        column: tuple[Any, ...] = marshal.loads(self._spool.read(start, end - start))
        return column

    def _block(self, number: int) -> list[RowT]:
        if number == len(self._offsets):
            return self._tail
        columns = starmap(self._load, pairwise(self._offsets[number]))
        return list(map(tuple.__new__, repeat(self._row_type), zip(*columns, strict=True)))

    def column(self, name: str) -> Iterator[Any]:
        """One field of each named tuple. The other fields are not loaded."""
        at = getattr(self._row_type, "_fields", ()).index(name)
        stored = (self._load(offsets[at], offsets[at + 1]) for offsets in self._offsets)
        return chain(chain.from_iterable(stored), map(attrgetter(name), self._tail))

    def __len__(self) -> int:
        return len(self._offsets) * BLOCK_ROWS + len(self._tail)

    def __iter__(self) -> Iterator[RowT]:
        return chain.from_iterable(map(self._block, range(len(self._offsets) + 1)))

    @overload
    def __getitem__(self, index: int) -> RowT: ...

    @overload
    def __getitem__(self, index: slice) -> list[RowT]: ...

    def __getitem__(self, index: int | slice) -> RowT | list[RowT]:
        positions = range(len(self))
        if isinstance(index, slice):
            return [self[position] for position in positions[index]]
        number, within = divmod(positions[index], BLOCK_ROWS)
        if number != self._last_read[0]:
            self._last_read = number, self._block(number)
        return self._last_read[1][within]

    def __eq__(self, other: object) -> bool:
        """Equal to a list, or to other spooled rows, that has the same rows."""
        if not isinstance(other, list | SpooledRows):
            return NotImplemented
        return len(self) == len(other) and all(a == b for a, b in zip(self, other, strict=True))


def column_of(rows: Iterable[tuple[Any, ...]], name: str) -> Iterator[Any]:
    """One field of each of these named tuples, whether or not they are spooled."""
    return rows.column(name) if isinstance(rows, SpooledRows) else map(attrgetter(name), rows)
