"""Result files on disk, and what their dates mean for a claim."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from idkmesh_ledger.audit.console import StoppedError
from idkmesh_ledger.audit.places import StrPath
from idkmesh_ledger.core.state.cohort import Cohort
from idkmesh_ledger.ledger.format.findings import RefusedError
from idkmesh_ledger.ledger.format.times import iso_time, moment
from idkmesh_ledger.store.errors import InputError, LedgerError
from idkmesh_ledger.store.files import read_bytes

# File systems stamp with a clock that lags, and some keep only every second second.
_FINE_SLACK, _COARSE_SLACK = 20_000, 2_000_000
_NO_DATE = 631_152_000_000_000  # 1990: reproducible builds and zips use 1970 or 1980 for "unknown"


class ResultFile(NamedTuple):
    path: Path
    data: bytes
    modified: int  # the latest moment at which it can have been last written, in microseconds


def modified_by(status: os.stat_result) -> int:
    stamp = status.st_mtime_ns // 1000
    if stamp < _NO_DATE:
        return time.time_ns() // 1000
    return stamp + (_FINE_SLACK if stamp % 1_000_000 else _COARSE_SLACK)


def read_result_file(file: StrPath) -> ResultFile:
    path = Path(file)
    data = read_bytes(path)
    return ResultFile(path, data, modified_by(path.stat()))


def early_warning(cohort: Cohort, name: str, started: int | None) -> list[str]:
    if started is None or started >= cohort.freeze["time"] or cohort.record["retrospective"]:
        return []
    return [
        f"{name} dates from {iso_time(moment(started))}, before the freeze at "
        f"{iso_time(moment(cohort.freeze['time']))}. Recording it makes {cohort.id} retrospective "
        "for good: the claim will prove nothing about order"
    ]


def at_place(error: LedgerError, place: str) -> LedgerError:
    if isinstance(error, RefusedError):
        return RefusedError(f._replace(detail=f"{place}: {f.detail}") for f in error.findings)
    if isinstance(error, StoppedError):
        return error
    return error if str(error).startswith(place) else InputError(f"{place}: {error}")


@contextmanager
def located(place: str) -> Iterator[None]:
    """Name the user's file in any refusal."""
    try:
        yield
    except (RefusedError, InputError) as error:
        raise at_place(error, place) from None
