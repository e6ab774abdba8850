"""A list that may be too long to hold: its members stay encoded, and on disk if they are many."""

import marshal
import weakref
from array import array
from bisect import bisect
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice, starmap
from typing import Any, TypeVar

from idkmesh_ledger.store.errors import UnavailableError

T = TypeVar("T", bound=tuple[Any, ...])

_IN_MEMORY_BYTES = 8 << 20
_BLOCK, _LISTED_BLOCK = 1024, 16_384


def recurring(hashes: Sequence[int]) -> set[int]:
    """Those that come more than once, found in less memory than a set of all would take."""
    shares = [array("q") for _ in range(len(hashes) // _LISTED_BLOCK | 1)]
    for each in hashes:
        shares[each % len(shares)].append(each)
    crowded = (share for share in shares if len(set(share)) < len(share))
    return {each for share in crowded for each, count in Counter(share).items() if count > 1}


class Pile(Sequence[T]):
    """Named tuples of plain data, kept as blocks of columns. Reading is quickest in order."""

    def __init__(self, of: type[T], members: Iterable[T] = ()) -> None:
        from tempfile import SpooledTemporaryFile  # slow to load, and few commands need a pile

        self._make = partial(tuple.__new__, of)
        self._file = SpooledTemporaryFile(_IN_MEMORY_BYTES)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._offsets, self._firsts = [0], [0]  # of each block, and of the next
        self._last: tuple[int, list[Any]] = -1, []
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
        if loose := self._loose:
            self._loose = []
            self.add_columns(list(zip(*loose, strict=True)))

    def add_columns(self, columns: Sequence[Any]) -> None:
        self._set_aside()
        try:
            self._file.seek(self._offsets[-1])
            self._file.write(marshal.dumps(list(map(marshal.dumps, columns))))
            self._file.flush()
        except OSError as error:
            raise UnavailableError(
                f"cannot set rows aside: {error.strerror}. Set TMPDIR to a folder with room"
            ) from None
        self._offsets.append(self._file.tell())
        self._firsts.append(self._firsts[-1] + len(columns[0]))

    def _columns(self, block: int, fields: slice = slice(None)) -> list[Any]:
        start, end = self._offsets[block : block + 2]
        self._file.seek(start)
        columns = marshal.loads(self._file.read(end - start))
        return list(map(marshal.loads, columns[fields]))

    def columns(self, fields: slice) -> Iterator[list[Any]]:
        yield from (self._columns(block, fields) for block in range(len(self._offsets) - 1))
        yield from in_columns(self._loose, fields)

    def __len__(self) -> int:
        return self._firsts[-1] + len(self._loose)

    def __iter__(self) -> Iterator[T]:
        return map(self._make, chain.from_iterable(starmap(zip, self.columns(slice(None)))))

    def __getitem__(self, index: Any) -> Any:
        at = range(len(self))[index]
        if isinstance(at, range):
            return [self[each] for each in at]
        block = bisect(self._firsts, at) - 1
        at -= self._firsts[block]
        if block == len(self._offsets) - 1:
            return self._loose[at]
        if block != self._last[0]:
            self._last = block, self._columns(block)
        return self._make([column[at] for column in self._last[1]])


def in_columns(members: Sequence[tuple[Any, ...]], fields: slice) -> Iterator[list[Any]]:
    """Those fields of a pile's members, or of a list's, some at a time."""
    if isinstance(members, Pile):
        return members.columns(fields)
    blocks = (members[at : at + _LISTED_BLOCK] for at in range(0, len(members), _LISTED_BLOCK))
    return (list(zip(*block, strict=True))[fields] for block in blocks)
