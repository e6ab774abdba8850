"""Timing a whole command, and printing a figure."""

import os
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

REPOSITORY = Path(__file__).resolve().parents[1]
PROGRAM = str(Path(sys.executable).with_name("idkmesh-ledger"))
_SECONDS_BETWEEN_LOOKS = 0.2  # each look lists all processes, on a core that the command needs


class Settings(NamedTuple):
    """What every section is given."""

    scratch: Path  # an empty folder, which is deleted afterwards
    items: int
    rounds: int

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch))


class Measured(NamedTuple):
    seconds: float
    cpu_seconds: float  # of all its processes: a command waits for its workers, so theirs count
    megabytes: float  # peak resident memory of all its processes together


class _MemoryWatch(threading.Thread):
    """Adds up the resident memory of a process and its descendants, again and again."""

    def __init__(self, pid: int) -> None:
        super().__init__(daemon=True)
        self._process, self._has_ended = psutil.Process(pid), threading.Event()
        self._peak = 0

    def run(self) -> None:
        while not self._has_ended.wait(_SECONDS_BETWEEN_LOOKS):
            with suppress(psutil.NoSuchProcess):
                family = [self._process, *self._process.children(recursive=True)]
                self._peak = max(self._peak, sum(each.memory_info().rss for each in family))

    def finish(self) -> int:
        """The largest sum, in bytes."""
        self._has_ended.set()
        self.join()
        return self._peak


def measure(*command: object, cwd: Path | None = None, output: Path | None = None) -> Measured:
    """Run one command from start to exit. What it prints goes to `output`, if that is given."""
    os.sync()  # so that it does not pay for what was written before it
    with open(output or os.devnull, "wb") as printed, tempfile.TemporaryFile() as errors:
        started = time.perf_counter()
        child = subprocess.Popen(
            list(map(str, command)),
            cwd=cwd,
            stdin=subprocess.DEVNULL,
            stdout=printed,
            stderr=errors,
        )
        watch = _MemoryWatch(child.pid)
        watch.start()
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - started
        # The system knows the peak of the largest process, which may fall between two looks.
        peak = max(watch.finish(), usage.ru_maxrss * 1024)
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode:
            errors.seek(0)
            raise SystemExit(f"{command} exited with {child.returncode}:\n{errors.read().decode()}")
    return Measured(seconds, usage.ru_utime + usage.ru_stime, peak / 1e6)


def median_of(rounds: Iterable[Measured]) -> Measured:
    """The median of each figure."""
    return Measured(*map(statistics.median, zip(*rounds, strict=True)))


def verify(folder: Path, *options: str) -> Measured:
    return measure(PROGRAM, "verify-chain", *options, cwd=folder)


def show(what: str, value: float, unit: str = "", target: str = "") -> None:
    figure = f"{value:,.0f}" if value >= 100 else f"{value:.2f}"
    print(f"  {what:62}{figure:>10} {unit:4}{target and '  target ' + target}", flush=True)
