"""Reads one process's answers to a batch of requests. They count only if it ends cleanly."""

import queue
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress
from threading import Event, Thread
from typing import IO

from idkmesh_ledger.scripts.answers import PROTOCOL, Reply, read_answer
from idkmesh_ledger.scripts.processes import Family
from idkmesh_ledger.scripts.script import Script, ScriptError, TooSlowError
from idkmesh_ledger.scripts.workspace import ending_of, failure_of

MAX_LINE_BYTES = 1 << 16
_SMALLEST_BUFFER = 4096  # a script that has printed less than this, and is still running, flushes
_SHRINK = 8
_POLL_SECONDS = 0.05
_DRAIN_SECONDS = 2
_QUEUED_CHUNKS = 16

_Listener = Callable[[bytes], None]


class TooManyAtOnceError(Exception):
    """The script may be sound, given only `size` requests in one process.

    `suspect` is the position of the request on which it may have hung.
    """

    def __init__(self, *, size: int, suspect: int | None = None) -> None:
        self.size = max(size, 1)
        self.suspect = suspect


class Conversation:
    """Listens to a script's process that has been given the requests in `batch`."""

    def __init__(
        self, process: subprocess.Popen[bytes], family: Family, script: Script, batch: range
    ) -> None:
        self._process, self._family, self._script, self._batch = process, family, script, batch
        self._deadline = time.monotonic() + script.timeout
        self._answers: list[Reply] = []
        self._bytes_printed = 0
        self._partial_line = b""
        self._stderr = b""
        self._chunks = queue.Queue[tuple[_Listener, bytes]](_QUEUED_CHUNKS)
        self._is_over = Event()

    def answers(self) -> list[Reply]:
        """Wait for every answer, and end the process. Raises ScriptError if the script fails."""
        try:
            status = self._listen()
        finally:
            self._is_over.set()
            self._family.kill()
            self._process.wait()
        asked = len(self._batch)
        if status is None:
            flushes = self._answers and self._bytes_printed < _SMALLEST_BUFFER
            if asked > 1 and len(self._answers) < asked and not flushes:
                raise TooManyAtOnceError(size=asked // _SHRINK, suspect=self._index())
            late = "answer" if len(self._answers) < asked else "exit"
            raise self._error(
                f"did not {late} within {self._script.timeout:g} seconds (the plan's timeout), "
                "and was stopped.",
                TooSlowError,
            )
        if status != 0:
            # As when json.load(stdin) meets a second line.
            if asked > 1 and not self._bytes_printed:
                raise TooManyAtOnceError(size=asked // _SHRINK)
            raise self._error(ending_of(status))
        self._read_line(self._partial_line)
        if len(self._answers) == 1 < asked:
            # That answer is not kept: nothing shows which of the requests it was for.
            raise TooManyAtOnceError(size=1)
        if len(self._answers) < asked:
            raise self._error(f"exited after {len(self._answers)} of {asked} answers. {PROTOCOL}")
        return self._answers

    def _pump(self, pipe: IO[bytes], listener: _Listener) -> None:
        """Queue a pipe's chunks, ending with an empty one. A thread: Windows cannot poll pipes."""
        with pipe:
            chunk = None
            while chunk != b"":
                chunk = pipe.read(MAX_LINE_BYTES)
                while not self._offer(listener, chunk):
                    if self._is_over.is_set():
                        return

    def _offer(self, listener: _Listener, chunk: bytes) -> bool:
        with suppress(queue.Full):
            self._chunks.put((listener, chunk), timeout=_POLL_SECONDS)
            return True
        return False

    def _listen(self) -> int | None:
        """The exit status, or None once the script has gone too long without an answer."""
        process = self._process
        Thread(target=self._pump, args=(process.stdout, self._on_stdout), daemon=True).start()
        Thread(target=self._pump, args=(process.stderr, self._on_stderr), daemon=True).start()
        open_pipes = 2
        patience = _POLL_SECONDS
        while open_pipes and time.monotonic() < self._deadline:
            status = process.poll()
            try:
                listener, chunk = self._chunks.get(timeout=patience)
            except queue.Empty:
                if patience == _DRAIN_SECONDS:
                    return status  # a child that left the family holds the pipes open
                if status is not None:
                    self._family.kill()  # as may one that did not
                    patience = _DRAIN_SECONDS
            else:
                listener(chunk)
                if not chunk:
                    open_pipes -= 1
        if open_pipes:
            return None
        with suppress(subprocess.TimeoutExpired):
            process.wait(max(self._deadline - time.monotonic(), 0))
        return process.returncode

    def _on_stderr(self, chunk: bytes) -> None:
        self._stderr = (self._stderr + chunk)[-MAX_LINE_BYTES:]

    def _on_stdout(self, chunk: bytes) -> None:
        self._bytes_printed += len(chunk)
        *lines, self._partial_line = (self._partial_line + chunk).split(b"\n")
        for line in lines:
            self._read_line(line)
        self._check_length(self._partial_line)

    def _check_length(self, line: bytes) -> None:
        if len(line) > MAX_LINE_BYTES:
            raise self._error(f"printed a line of over {MAX_LINE_BYTES} bytes. {PROTOCOL}")

    def _read_line(self, line: bytes) -> None:
        self._check_length(line)
        if not line.strip():
            return
        try:
            answer = read_answer(line, self._script)
        except ValueError as error:
            raise self._error(str(error)) from None
        if len(self._answers) == len(self._batch):
            raise self._error(f"printed more answers than it had requests. {PROTOCOL}")
        self._answers.append(answer)
        self._deadline = time.monotonic() + self._script.timeout

    def _index(self) -> int | None:
        """The position of the request that the script is at, if that can be told."""
        if len(self._answers) < len(self._batch):
            return self._batch[len(self._answers)]
        return self._batch[0] if len(self._batch) == 1 else None

    def _error(self, cause: str, kind: type[ScriptError] = ScriptError) -> ScriptError:
        return kind(failure_of(self._script, cause, self._stderr), self._index())
