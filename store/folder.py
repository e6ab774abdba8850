"""Reading a ledger in a local folder."""

import os
import stat
from collections.abc import Iterator
from contextlib import suppress
from io import FileIO
from pathlib import Path

from idkmesh_ledger.store.errors import DamagedError, UnavailableError
from idkmesh_ledger.store.names import folder_prefix, is_temporary, split_name
from idkmesh_ledger.store.reading import CHUNK_SIZE
from idkmesh_ledger.store.sharing import when_free

# The last two cover a file that is swapped for a link or a FIFO just after it was inspected.
_READ = sum(getattr(os, flag, 0) for flag in ("O_RDONLY", "O_BINARY", "O_NOFOLLOW", "O_NONBLOCK"))


class FolderReader:
    """A read-only store. The folder may be a symlink, or missing; no link in it is followed."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)
        self._root = os.fspath(self.path.absolute())
        if ".." in self.path.parts:  # after a symlink, ".." cannot be cancelled as text
            self._root = os.path.realpath(self._root)

    @property
    def place(self) -> str:
        return os.fspath(self.path)

    def open(self, name: str) -> FileIO | None:
        """The file, for the caller to close. None if it is absent."""
        try:
            if not self._exists(name):
                return None
            return FileIO(when_free(os.open, self._locate(name), _READ))
        except FileNotFoundError:
            return None
        except OSError as error:
            raise self.failure("read", name, error) from error

    def stream(self, name: str, start: int = 0) -> Iterator[bytes] | None:
        file = self.open(name)
        if file is None:
            return None
        chunks = self._chunks(name, file, start)
        next(chunks)
        return chunks

    def names(self, folder: str) -> Iterator[str]:
        prefix = folder_prefix(folder)
        try:
            pending = [prefix] if not prefix or self._exists(prefix[:-1], folder=True) else []
            while pending:
                prefix = pending.pop()
                with suppress(FileNotFoundError), os.scandir(self._locate(prefix)) as entries:
                    for entry in entries:
                        if entry.is_dir(follow_symlinks=False):
                            pending.append(f"{prefix}{entry.name}/")
                        elif not is_temporary(entry.name):
                            yield prefix + entry.name  # a link is refused only if it is used
        except OSError as error:
            raise self.failure("list", prefix or "the files", error) from error

    def close(self) -> None:
        """Nothing stays open between calls."""

    def failure(self, verb: str, name: str, error: OSError) -> UnavailableError:
        """The error to raise when the system refuses an operation on one of our files."""
        return UnavailableError(f"cannot {verb} {name} in {self.place}: {error.strerror or error}.")

    def _locate(self, name: str) -> str:
        return f"{self._root}{os.sep}{name}"

    def _exists(self, name: str, *, folder: bool = False) -> bool:
        """Whether the name is taken. DamagedError if a step on the way is of the wrong kind."""
        parts = split_name(name)
        path = self._root
        for depth, part in enumerate(parts, 1):
            path = f"{path}{os.sep}{part}"
            try:
                mode = os.lstat(path).st_mode
            except FileNotFoundError:
                return False
            if folder or depth < len(parts):
                if not stat.S_ISDIR(mode):
                    raise self._not_plain("/".join(parts[:depth]), "folder")
            elif not stat.S_ISREG(mode):
                raise self._not_plain(name, "file")
        return True

    def _chunks(self, name: str, file: FileIO, start: int) -> Iterator[bytes]:
        try:
            with file:
                yield b""  # `stream` takes this, so that dropping the rest unread closes the file
                if start:
                    file.seek(start)
                # A buffer no larger than the file keeps a walk over many small ones cheap.
                size = min(os.fstat(file.fileno()).st_size + 1, CHUNK_SIZE)
                while chunk := file.read(size):
                    yield chunk
        except OSError as error:
            raise self.failure("read", name, error) from error

    def _not_plain(self, name: str, kind: str) -> DamagedError:
        return DamagedError(
            f"{name!r} in {self.place} is not a plain {kind}. A ledger holds no symlinks, pipes or "
            f"devices; put the real {kind} there, or get a fresh copy."
        )
