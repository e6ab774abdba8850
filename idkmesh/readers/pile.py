"""A list that may be too long to hold: its members stay encoded, and on disk if they are many."""

import weakref
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice, pairwise
from typing import Any, TypeVar

import msgpack

from idkmesh_ledger.store.errors import UnavailableError

T = TypeVar("T", bound=tuple[Any, ...])

_IN_MEMORY_BYTES = 8 << 20
_BLOCK = 1024


def recurring(hashes: Iterable[int]) -> set[int]:
    """Those that come more than once, found in less memory than a set of all would take."""
    return {one for one, other in pairwise(sorted(hashes)) if one == other}


class Pile(Sequence[T]):
    """Named tuples of plain data. They are for reading, which is quickest in order."""

    def __init__(self, of: type[T], members: Iterable[T] = ()) -> None:
        from tempfile import SpooledTemporaryFile  # slow to load, and few commands need a pile

        self._make = partial(tuple.__new__, of)
        self._file = SpooledTemporaryFile(_IN_MEMORY_BYTES)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._offsets = [0]  # of each block, and of the next
        self._last: tuple[int, list[T]] = -1, []
        self._loose: list[T] = []  # those after the last block
        self.extend(members)

    def append(self, member: T) -> None:
        self._loose.append(member)
        if len(self._loose) == _BLOCK:
            self._set_aside()

    def extend(self, members: Iterable[T]) -> None:
        left = iter(members)
        while more := list(islice(left, _BLOCK - len(self._loose))):
            self._loose += more
            if len(self._loose) == _BLOCK:
                self._set_aside()

    def _set_aside(self) -> None:
        try:
            self._file.seek(self._offsets[-1])
            self._file.write(msgpack.packb(self._loose))
            self._file.flush()
        except OSError as error:
            raise UnavailableError(
                f"cannot set rows aside: {error.strerror}. Set TMPDIR to a folder with room"
            ) from None
        self._offsets.append(self._file.tell())
        self._loose = []

    def _block(self, number: int) -> list[T]:
        start, end = self._offsets[number : number + 2]
        self._file.seek(start)
        return list(map(self._make, msgpack.unpackb(self._file.read(end - start))))

    def __len__(self) -> int:
        return (len(self._offsets) - 1) * _BLOCK + len(self._loose)

    def __iter__(self) -> Iterator[T]:
        blocks = map(self._block, range(len(self._offsets) - 1))
        return chain(chain.from_iterable(blocks), self._loose)

    def __getitem__(self, index: Any) -> Any:
        at = range(len(self))[index]
        if isinstance(at, range):
            return [self[each] for each in at]
        if (number := at // _BLOCK) == len(self._offsets) - 1:
            return self._loose[at % _BLOCK]
        if number != self._last[0]:
            self._last = number, self._block(number)
        return self._last[1][at % _BLOCK]
