"""Writing to a ledger in a local folder."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress

from idkmesh_ledger.store import durable
from idkmesh_ledger.store.errors import UnavailableError
from idkmesh_ledger.store.folder import FolderReader
from idkmesh_ledger.store.lock import FolderLock
from idkmesh_ledger.store.reading import MAX_UPDATED_SIZE, read_file


class DirectoryStore(FolderReader):
    def __init__(self, path: str | os.PathLike[str]) -> None:
        super().__init__(path)
        self._lock = FolderLock(self._root)

    def create(self, name: str, content: durable.Content) -> bool:
        try:
            self._exists(name)
            return durable.create_file(self._locate(name), content)
        except OSError as error:
            raise self.failure("write", name, error) from error

    def update(self, name: str, change: Callable[[bytes | None], bytes | None]) -> None:
        with ExitStack() as stack:
            try:
                durable.make_folders(self._root)
                self._take_lock(stack)
            except OSError as error:
                raise self.failure("lock", name, error) from error
            content = change(read_file(self, name, MAX_UPDATED_SIZE))
            if content is None:
                return
            try:
                durable.replace_file(self._locate(name), content)
            except OSError as error:
                raise self.failure("write", name, error) from error

    def delete(self, name: str) -> None:
        try:
            self._exists(name)
            durable.delete_file(self._locate(name))
        except OSError as error:
            raise self.failure("delete", name, error) from error

    def settle(self, name: str) -> None:
        try:
            if self._exists(name):
                durable.settle_file(self._locate(name))
        except OSError as error:
            raise self.failure("sync", name, error) from error

    def _take_lock(self, stack: ExitStack) -> None:
        try:
            stack.enter_context(self._lock.hold())
        except TimeoutError as error:
            raise UnavailableError(
                f"{error}. If it is suspended (as by Ctrl-Z), resume or end it; then try again."
            ) from None

    @contextmanager
    def turn(self) -> Iterator[None]:
        with ExitStack() as stack:
            with suppress(OSError):  # no folder yet, or no locks here: race instead of queueing
                self._take_lock(stack)
            yield
