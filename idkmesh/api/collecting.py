"""Which result files a run wrote, as opposed to those that were lying there."""

import glob
import os
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from idkmesh_ledger.api.sources import ResultFile, modified_by, read_result_file
from idkmesh_ledger.inputs.paths import read_bytes
from idkmesh_ledger.store.objects import digest_of


class _Before(NamedTuple):
    identity: tuple[int, ...]
    modified: int
    size: int
    digest: str | None  # of a file older than the freeze that has rows in it


def _identity(status: os.stat_result) -> tuple[int, ...]:
    return status.st_ino, status.st_size, status.st_mtime_ns


class Collector:
    def __init__(self, patterns: Sequence[str], frozen_at: int, ledger: Path | None) -> None:
        self.patterns, self._ledger = patterns, ledger
        self._started = time.time_ns() // 1000
        self._before = {path: self._note(path, frozen_at) for path in self._matches()}

    def _matches(self) -> list[Path]:
        found: dict[str, Path] = {}
        for pattern in self.patterns:
            names = [pattern] if os.path.isfile(pattern) else glob.glob(pattern, recursive=True)
            found.update({os.path.realpath(n): Path(n) for n in names if os.path.isfile(n)})
        ours = self._ledger
        return sorted(
            p for real, p in found.items() if not (ours and Path(real).is_relative_to(ours))
        )

    @staticmethod
    def _note(path: Path, frozen_at: int) -> _Before:
        status = path.stat()
        data = read_bytes(path) if modified_by(status) < frozen_at else b""
        has_rows = data.strip().count(b"\n") > 0 or data.lstrip().startswith((b"{", b"<", b"PK"))
        digest = digest_of(data) if has_rows else None
        return _Before(_identity(status), modified_by(status), status.st_size, digest)

    def written(self) -> tuple[list[ResultFile], list[Path]]:
        """The files that the run wrote, and the matching ones that it did not."""
        fresh, stale = [], []
        for path in self._matches():
            status, before = path.stat(), self._before.get(path)
            # A file that was only moved into place keeps its old date.
            if (before and before.identity == _identity(status)) or modified_by(
                status
            ) < self._started:
                stale.append(path)
                continue
            file = read_result_file(path)
            if before and before.digest == digest_of(file.data[: before.size]):
                file = file._replace(modified=before.modified)  # it still holds its old results
            fresh.append(file)
        return fresh, stale
