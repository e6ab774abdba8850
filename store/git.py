"""A ledger on a branch of a git remote. A push is the commit, and none is ever forced."""

import random
import shutil
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from io import SEEK_END, BytesIO
from pathlib import Path
from typing import IO

from idkmesh_ledger.store import waiting
from idkmesh_ledger.store.errors import DamagedError, UnavailableError
from idkmesh_ledger.store.git_address import parse_git_address
from idkmesh_ledger.store.git_branch import Branch
from idkmesh_ledger.store.lock import FolderLock
from idkmesh_ledger.store.names import CHECKPOINT, OBJECTS, folder_prefix, is_temporary, split_name
from idkmesh_ledger.store.reading import CHUNK_SIZE, MAX_UPDATED_SIZE, read_file


class GitReader:
    """A read-only store of the branch, as it stands when it is first read."""

    def __init__(self, place: str) -> None:
        address = parse_git_address(place)
        self._place = address.place
        self._branch = Branch(address)
        self._threads = threading.RLock()
        self._is_fetched = False

    @property
    def place(self) -> str:
        return self._place

    def stream(self, name: str, start: int = 0) -> Iterator[bytes] | None:
        split_name(name)
        self._look(name)
        file = self._branch.head.files.get(name)
        if file is None:
            return None
        if not file.is_plain:
            raise DamagedError(
                f"{name!r} in {self.place} is not a plain file. A ledger holds no symlinks or "
                "submodules; put the real file there."
            )
        return self._chunks(file.blob, start)

    def names(self, folder: str) -> list[str]:
        prefix = folder_prefix(folder)
        self._look(None)
        files = self._branch.head.files
        return [name for name in files if name.startswith(prefix) and not is_temporary(name)]

    def close(self) -> None:
        self._branch.git.close()

    def doubt_absence(self, name: str) -> None:
        """Raise UnavailableError if there is no such branch: a typo is no loss of entries."""
        if self._branch.head.commit is None:
            raise UnavailableError(
                f"{self.place} holds no ledger: the repository has no such branch. "
                "Check the name after the #, or `init` a ledger there."
            )

    def _look(self, name: str | None) -> None:
        """Fetch, if what we know of this file or of the listing may be out of date."""
        with self._threads:
            if not self._is_fetched or self._may_have_changed(name):
                self._branch.fetch()
                self._is_fetched = True

    def _may_have_changed(self, name: str | None) -> bool:
        return False

    def _chunks(self, blob: str, start: int) -> Iterator[bytes]:
        git = self._branch.git
        with git.locally(), tempfile.SpooledTemporaryFile(CHUNK_SIZE) as content:
            git.copy_blob(blob, content)
            content.seek(start)
            while chunk := content.read(CHUNK_SIZE):
                yield chunk


class GitStore(GitReader):
    """Follows the branch, and writes to it."""

    def __init__(self, place: str) -> None:
        super().__init__(place)
        self._lock = FolderLock(str(self._branch.folder))
        self._is_pinned = False  # a push is to follow, which fails if what we read was out of date
        self._held_folders: tuple[str, ...] = ()
        self._held_names: set[str] = set()
        self._held: IO[bytes] = BytesIO()  # the changes that add them

    def _may_have_changed(self, name: str | None) -> bool:
        is_settled = name in self._branch.head.files and name != CHECKPOINT
        return not (is_settled or self._is_pinned)

    def create(self, name: str, content: bytes | Path) -> bool:
        split_name(name)
        with self._threads:
            if not name.startswith(self._held_folders):
                return self._write(name, lambda: None if self._has(name) else content)
            if self._has(name):
                return False
            with self._branch.git.locally():
                _add_change(self._held, name, content)
            self._held_names.add(name)
            return True

    def update(self, name: str, change: Callable[[bytes | None], bytes | None]) -> None:
        """Replace the file by `change(current)`, which runs again after a lost race."""
        split_name(name)
        self._write(name, lambda: change(read_file(self, name, MAX_UPDATED_SIZE)))

    def delete(self, name: str) -> None:
        split_name(name)
        self._write(name, lambda: _Removal() if self._has(name) else None)

    def settle(self, name: str) -> None:
        """Nothing to do: what the remote shows is as durable as the remote makes it."""

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Queue behind this machine's other writers. Those on other machines race."""
        with self._threads, ExitStack() as stack:
            self._branch.make_copy()
            with suppress(OSError):  # no locks here, or a long wait: race instead
                stack.enter_context(self._lock.hold())
            stack.enter_context(self._pinned())
            yield

    @contextmanager
    def holding_back(self, folders: tuple[str, ...]) -> Iterator[None]:
        """New files in these folders go out with the next other write, or else at the end.

        Until then they cannot be read. If a `create` loses its race, they are dropped with it.
        """
        with self._threads, self._pinned(), ExitStack() as stack:
            with self._branch.git.locally():
                self._held = stack.enter_context(tempfile.TemporaryFile())
            self._held_folders = folders
            try:
                yield
                if self._held_names:
                    self._write(None, lambda: b"")
            finally:
                self._held_folders, self._held_names, self._held = (), set(), BytesIO()

    @contextmanager
    def _pinned(self) -> Iterator[None]:
        self._look(None)
        before, self._is_pinned = self._is_pinned, True
        try:
            yield
        finally:
            self._is_pinned = before

    def _has(self, name: str) -> bool:
        return name in self._branch.head.files

    def _write(self, name: str | None, decide: Callable[[], "_Content | None"]) -> bool:
        """Push what `decide` gives for the file, with any held files. False if it gives None."""
        with self.turn():
            started = time.monotonic()
            while (content := decide()) is not None:
                if self._push(name, content):
                    return True
                if time.monotonic() - started > waiting.MAX_TURN_SECONDS:
                    raise UnavailableError(f"cannot write to {self.place}: it keeps changing.")
                time.sleep(random.uniform(0, 0.1))  # to part writers that move in step
            if name != CHECKPOINT:
                self._drop_held()
            return False

    def _push(self, name: str | None, content: "_Content") -> bool:
        # Whoever else writes an object's name writes the same bytes.
        if any(self._has(held) and not held.startswith(OBJECTS) for held in self._held_names):
            raise UnavailableError(f"{self.place} was appended to meanwhile; run this again.")
        with self._branch.git.locally(), tempfile.TemporaryFile() as changes:
            self._held.seek(0)
            shutil.copyfileobj(self._held, changes)
            if name is not None:
                _add_change(changes, name, content)
            verb = "Remove" if isinstance(content, _Removal) else "Write"
            has_won = self._branch.commit(changes, f"{verb} {name or 'files'}")
        if has_won:
            self._drop_held()
        return has_won

    def _drop_held(self) -> None:
        self._held_names.clear()
        self._held.seek(0)
        self._held.truncate()


class _Removal:
    """In place of a file's content: the file is to go."""


_Content = bytes | Path | _Removal


def _add_change(changes: IO[bytes], name: str, content: _Content) -> None:
    """Append a command of git-fast-import(1)."""
    path = b'"%s"' % b"".join(b"\\%03o" % byte for byte in name.encode())
    if isinstance(content, _Removal):
        changes.write(b"D %s\n" % path)
        return
    with BytesIO(content) if isinstance(content, bytes) else content.open("rb") as source:
        changes.write(b"M 100644 inline %s\ndata %d\n" % (path, source.seek(0, SEEK_END)))
        source.seek(0)
        shutil.copyfileobj(source, changes)
    changes.write(b"\n")
