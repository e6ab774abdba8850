"""Child processes that take signature work off the process that runs the rules.

Threads would do, as PyNaCl releases the GIL, but each must win it back after every signature and
starves while the rules hold it. A worker reads msgpack values up to a nil, then answers.
"""

import gc
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import IO, Any

import msgpack

from idkmesh_ledger.store.errors import UnavailableError

WORTH_WORKERS = 4000  # fewer signatures than this take less time than starting a worker
BATCH = 256
_PIPE_BYTES = 2**20
_READY = b"ready\n"


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def worth_workers(signatures: int) -> bool:
    return signatures >= WORTH_WORKERS and cores() > 1 and not getattr(sys, "frozen", False)


class Worker:
    def __init__(self, module: str) -> None:
        # -P: a module in the working folder must not stand in for one of ours.
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", module],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        assert self.process.stdin and self.process.stdout
        self._input: IO[bytes] = self.process.stdin
        self._output: IO[bytes] = self.process.stdout
        with suppress(ImportError, AttributeError, OSError):
            import fcntl

            for pipe in (self._input, self._output):
                fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)

    def started(self) -> bool:
        """False where this interpreter cannot run our modules; the caller then works alone."""
        return self._output.readline() == _READY

    def send(self, value: object) -> None:
        with suppress(OSError):  # a dead worker shows in `answers`
            self._input.write(msgpack.packb(value))

    def end_input(self) -> None:
        if not self._input.closed:
            self.send(None)  # closing is not enough: a forked child may hold the pipe open
        with suppress(OSError):
            self._input.close()

    def answers(self) -> Iterator[Any]:
        self.end_input()
        yield from msgpack.Unpacker(self._output, read_size=2**18)
        if self.process.wait() != 0:
            raise died()

    def stop(self) -> None:
        self.process.kill()
        self.end_input()
        self._output.close()
        self.process.wait()


def died() -> UnavailableError:
    return UnavailableError("a process that worked on signatures died; run this again")


def serve(work: Callable[[Iterator[Any]], list[Any]]) -> None:
    """The worker's side."""
    gc.disable()  # it makes no cycles
    output = sys.stdout.buffer
    output.write(_READY)
    output.flush()
    with open(sys.stdin.fileno(), "rb", buffering=0) as pipe:
        values = iter(msgpack.Unpacker(pipe, read_size=2**17).__next__, None)
        output.writelines(map(msgpack.packb, work(values)))
    output.flush()
    os._exit(0)  # the parent is waiting, and there is nothing to tidy
