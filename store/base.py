"""What every place that can hold a ledger offers.

Names are relative and use "/". Trouble reaching the place raises UnavailableError, never OSError.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Protocol, runtime_checkable


class Store(Protocol):
    """A place that can be read: a folder, S3, a static web host or a zip."""

    @property
    def place(self) -> str:
        """The place as the user would name it, for messages. Never holds a password."""

    def stream(self, name: str, start: int = 0) -> Iterator[bytes] | None:
        """The file from offset `start`, in chunks of bounded size. None if it is absent."""

    def names(self, folder: str) -> Iterable[str] | None:
        """Full names of all files below `folder`, in any order. None if listing is impossible."""

    def close(self) -> None:
        """Release connections and handles."""


@runtime_checkable
class WritableStore(Store, Protocol):
    """A place that can also be appended to."""

    def create(self, name: str, content: bytes | Path) -> bool:
        """Make the file appear whole and durable, unless it exists. False if it did."""

    def update(self, name: str, change: Callable[[bytes | None], bytes | None]) -> None:
        """Atomically replace the file by `change(current)`; leave it when that is None."""

    def delete(self, name: str) -> None:
        """Durably remove the file if it exists."""

    def settle(self, name: str) -> None:
        """Make durable a file that another writer created, and may have died before syncing."""

    def turn(self) -> AbstractContextManager[None]:
        """Queue behind other writers, where the place can. Correctness never depends on it."""


@runtime_checkable
class DoubtingStore(Protocol):
    """What a store adds if a file can be absent from it without being lost. No store has to."""

    def doubt_absence(self, name: str) -> None:
        """Raise UnavailableError if this file's absence proves nothing about the ledger."""


def holding_back(store: WritableStore, *folders: str) -> AbstractContextManager[None]:
    """Let a store whose every write is a push send the files of these folders with the next one."""
    hold = getattr(store, "holding_back", None)
    return hold(folders) if hold else nullcontext()
