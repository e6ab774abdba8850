"""Checks entry signatures on every core while the rules run on one.

Threads would do, as PyNaCl releases the GIL, but each must win it back after every signature and
starves while the rules hold it. So the workers are processes: this module, run as a program.
"""

import os
import subprocess
import sys
from contextlib import suppress
from typing import IO

import msgpack

from idkmesh_ledger.ledger.entry import is_signed
from idkmesh_ledger.store.errors import UnavailableError

WORTH_WORKERS = 3000  # fewer signatures than this take less time than starting a worker
_BATCH = 256
_MAX_WORKERS = 8  # more cannot be fed
_PIPE_BYTES = 2**20
_READY = b"ready\n"

_Signed = tuple[int, bytes, bytes]  # seq, signer, entry


def _first_bad(batch: list[_Signed]) -> int | None:
    return next((seq for seq, signer, raw in batch if not is_signed(signer, raw)), None)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class _Worker:
    def __init__(self) -> None:
        # -P: a module in the working folder must not stand in for one of ours.
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        assert self.process.stdin and self.process.stdout
        self._input: IO[bytes] = self.process.stdin
        self._output: IO[bytes] = self.process.stdout
        self._sent = 0
        with suppress(ImportError, AttributeError, OSError):
            import fcntl

            fcntl.fcntl(self._input, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)

    def started(self) -> bool:
        return self._output.readline() == _READY

    def send(self, batch: list[_Signed]) -> None:
        self._sent += len(batch)
        with suppress(OSError):  # a dead worker shows in `first_bad`
            self._input.write(msgpack.packb(batch))

    def end_input(self) -> None:
        with suppress(OSError):
            self._input.close()

    def first_bad(self) -> int | None:
        # Silence is no pass: a worker must account for every signature that it was sent.
        match self._output.read().split():
            case [count, bad] if int(count) == self._sent and self.process.wait() == 0:
                return None if bad == b"None" else int(bad)
        raise UnavailableError("a process that was checking signatures died; run this again")

    def stop(self) -> None:
        self.process.kill()
        self.end_input()
        self._output.close()
        self.process.wait()


class SignaturePool:
    def __init__(self, expected: int) -> None:
        self._batch: list[_Signed] = []
        self._bad: list[int] = []
        self._workers: list[_Worker] = []
        self._turn = 0
        if expected >= WORTH_WORKERS and _cores() > 1 and not getattr(sys, "frozen", False):
            with suppress(OSError):
                for _ in range(min(_cores(), _MAX_WORKERS)):
                    self._workers.append(_Worker())

    def add(self, seq: int, signer: bytes, raw: bytes) -> None:
        self._batch.append((seq, signer, raw))
        if len(self._batch) == _BATCH:
            self._dispatch()

    def _dispatch(self) -> None:
        batch, self._batch = self._batch, []
        if not self._turn and not all(worker.started() for worker in self._workers):
            self.close()
        if self._workers:
            self._workers[self._turn % len(self._workers)].send(batch)
        elif (bad := _first_bad(batch)) is not None:
            self._bad.append(bad)
        self._turn += 1

    def first_bad(self) -> int | None:
        """Wait for every check. The lowest seq whose signature fails."""
        self._dispatch()
        for worker in self._workers:
            worker.end_input()
        answers = [worker.first_bad() for worker in self._workers]
        return min(self._bad + [bad for bad in answers if bad is not None], default=None)

    def close(self) -> None:
        for worker in self._workers:
            worker.stop()
        self._workers = []


def _work() -> None:
    sys.stdout.buffer.write(_READY)
    sys.stdout.buffer.flush()
    count, bad = 0, None
    with open(sys.stdin.fileno(), "rb", buffering=0) as pipe:
        for batch in msgpack.Unpacker(pipe, read_size=2**17):
            count += len(batch)
            if bad is None:
                bad = _first_bad(batch)
    print(count, bad)


if __name__ == "__main__":
    _work()
