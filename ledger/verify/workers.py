"""Child processes that compute pure functions for the process that runs the rules.

A function is named by its module, and its arguments and result travel as msgpack, so they must be
plain data, and a tuple arrives as a list. A call that fails in a worker is made again here. So a
caller gets the same results and the same errors, in the same order, with workers or without.

Threads would not do: they starve while the rules hold the GIL. A worker is a fresh interpreter,
which inherits no thread and never loads the user's script.
"""

import gc
import os
import signal
import subprocess
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from importlib import import_module
from typing import IO, Any

import msgpack

from idkmesh_ledger.store.errors import UnavailableError

WORTH_WORKERS = 200_000  # microseconds of work. Less is done before a worker has started
_MAX_WORKERS = 2  # they keep up with the process that has the state. Each takes 45 MB
_TASKS_AHEAD = 4
_PIPE_BYTES = 2**20
_LENGTH_BYTES = 8
_FAILED = b""
# A worker's first line. One that found another copy of this package might compute other things.
_READY = os.fsencode(os.path.realpath(__file__)).hex().encode() + b"\n"

Function = Callable[..., Any]


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def worth_workers(microseconds: int) -> bool:
    return microseconds >= WORTH_WORKERS and cores() > 1 and _is_run_by_python()


def _is_run_by_python() -> bool:
    """Whether `sys.executable` is Python, and not a program that embeds or bundles it."""
    name = os.path.basename(sys.executable or "").lower()
    return name.startswith("python") and not getattr(sys, "frozen", False)


def _environment() -> dict[str, str]:
    """A worker's environment: ours, with only the parts of PYTHONPATH that we import from.

    An empty or relative part would mean the present working folder, which may be a stranger's.
    """
    parts = os.environ.get("PYTHONPATH", "").split(os.pathsep)
    in_use = [part for part in parts if os.path.isabs(part) and os.path.normpath(part) in sys.path]
    return {**os.environ, "PYTHONPATH": os.pathsep.join(in_use)}


class Call:
    """One call of a function. Unless a worker answers it, it is made here, when it is asked for."""

    def __init__(self, function: Function, arguments: Sequence[object]) -> None:
        self.function, self.arguments = function, arguments
        self.worker: Worker | None = None  # the one that still owes the answer
        self.answer = _FAILED

    def result(self) -> Any:
        while self.worker:
            self.worker.collect()
        if self.answer == _FAILED:
            return self.function(*self.arguments)
        return msgpack.unpackb(self.answer)


class Worker:
    """One process. It takes further calls while it is busy, and answers them in their order."""

    def __init__(self) -> None:
        # -P: a module in the working folder must not stand in for one of ours.
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=_environment(),
        )
        assert self.process.stdin and self.process.stdout
        self._input: IO[bytes] = self.process.stdin
        self._output: IO[bytes] = self.process.stdout
        self._owed = deque[Call]()
        with suppress(ImportError, AttributeError, OSError):
            import fcntl

            for pipe in (self._input, self._output):
                fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)

    def started(self) -> bool:
        """Wait for the worker's first line. False if it cannot run this very package."""
        return self._output.readline() == _READY

    def give(self, call: Call) -> None:
        function = call.function
        try:
            request = msgpack.packb([function.__module__, function.__name__, call.arguments])
        except (ValueError, OverflowError):  # such as half a surrogate pair, which cannot travel
            return
        self._owed.append(call)
        call.worker = self
        with suppress(OSError):  # a dead worker shows in `collect`
            _send(self._input, request)

    def collect(self) -> None:
        """Wait for the worker's next answer. UnavailableError if the worker has died."""
        answer = _receive(self._output)
        if answer is None:
            raise UnavailableError("a process that shared the work died; run this again")
        call = self._owed.popleft()
        call.answer, call.worker = answer, None

    def stop(self) -> None:
        self.process.kill()
        with suppress(OSError):
            self._input.close()
        self._output.close()
        self.process.wait()


class Workers:
    """Up to `most` workers, once there is enough to do. Whoever makes this must close it."""

    def __init__(self, most: int = _MAX_WORKERS) -> None:
        self._most = most
        self._workers = deque[Worker]()  # the next in turn is the first
        self._may_start = True

    def __len__(self) -> int:
        return len(self._workers)

    def expect(self, microseconds: int) -> bool:
        """Start the workers if this much work is worth it. Gives whether they will share it."""
        if not worth_workers(microseconds):
            return False
        if self._may_start:
            self._may_start = False
            with suppress(OSError):
                for _ in range(min(cores(), self._most)):
                    self._workers.append(Worker())
            if not all(worker.started() for worker in self._workers):
                self.close()
        return bool(self._workers)

    def submit(self, function: Function, *arguments: object) -> Call:
        call = Call(function, arguments)
        if self._workers:
            self._workers[0].give(call)
            self._workers.rotate(-1)
        return call

    def map(
        self, function: Function, tasks: Iterable[Sequence[object]], microseconds: int
    ) -> Iterator[Any]:
        """As `starmap`, but it draws a few tasks ahead of the results.

        It does so even with no workers, since making a task may have effects, such as a charge.
        """
        is_shared, waiting = self.expect(microseconds), deque[Call]()
        for call in self._calls(function, tasks, is_shared):
            waiting.append(call)
            if len(waiting) > _TASKS_AHEAD:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()

    def _calls(
        self, function: Function, tasks: Iterable[Sequence[object]], is_shared: bool
    ) -> Iterator[Call]:
        try:
            for arguments in tasks:
                yield self.submit(function, *arguments) if is_shared else Call(function, arguments)
        except Exception as error:  # it waits its turn, since an earlier task's fault comes first
            yield Call(_raise, [error])

    def close(self) -> None:
        self._may_start = False
        while self._workers:
            self._workers.pop().stop()


def _raise(error: Exception) -> None:
    raise error


def _send(pipe: IO[bytes], message: bytes) -> None:
    pipe.write(len(message).to_bytes(_LENGTH_BYTES) + message)
    pipe.flush()


def _receive(pipe: IO[bytes]) -> bytes | None:
    """The next message. None if the other side has gone before it was whole."""
    head = pipe.read(_LENGTH_BYTES)
    length = int.from_bytes(head)
    message = pipe.read(length) if len(head) == _LENGTH_BYTES else None
    return message if message is not None and len(message) == length else None


def _read_ahead(requests: IO[bytes]) -> Iterator[bytes]:
    """A thread takes each request as it comes, so the two sides never both wait to write."""
    from queue import SimpleQueue
    from threading import Thread

    taken = SimpleQueue[bytes]()

    def take() -> None:
        try:
            while request := _receive(requests):
                taken.put(request)
        finally:
            taken.put(b"")

    Thread(target=take, daemon=True).start()
    return iter(taken.get, b"")


def serve(requests: IO[bytes], answers: IO[bytes]) -> None:
    """The worker's loop: answer each request until the pipe closes."""
    answers.write(_READY)
    answers.flush()
    for request in _read_ahead(requests):
        module, name, arguments = msgpack.unpackb(request)
        try:
            answer = msgpack.packb(getattr(import_module(module), name)(*arguments))
        except Exception:
            answer = _FAILED
        _send(answers, answer)


if __name__ == "__main__":
    gc.set_threshold(200_000)  # it makes many objects and few cycles
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # what Ctrl-C stops is up to the first process
    to_parent, sys.stdout = sys.stdout, sys.stderr  # a stray print must not pass for an answer
    # Not `sys.stdin`: Python aborts if it ends while a thread is reading that.
    serve(os.fdopen(sys.stdin.fileno(), "rb", closefd=False), to_parent.buffer)
