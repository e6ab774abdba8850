"""Runs a frozen script over JSON lines. Scores come only from a process that ended cleanly.

This is no sandbox: the script can do whatever its user can.
"""

import json
import math
import os
import selectors
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, cast

from idkmesh_ledger.core.json_text import STRICT
from idkmesh_ledger.core.paths import is_safe_relative
from idkmesh_ledger.readers.content import Content
from idkmesh_ledger.store.errors import InputError, UnavailableError
from idkmesh_ledger.store.text import shown, visible

MAX_LINE_BYTES = 1 << 16
STDERR_TAIL_BYTES = 2000

_SMALLEST_BUFFER = 4096  # a script that has printed less than this, and is still running, flushes
_SHRINK = 8
_POLL_SECONDS = 0.05
_INHERITED = ("PATH", "LD_LIBRARY_PATH")  # some builds of Python do not start without the second
_FIXED = {
    "LANG": "C.UTF-8",
    "TZ": "UTC",
    "PYTHONHASHSEED": "0",
    "PYTHONUNBUFFERED": "1",
    "PYTHONUTF8": "1",
}
_PROTOCOL = (
    'It must print one line such as {"score": 1} for each line that it reads, with a score from '
    "0 to 1, true or false. Anything else belongs on stderr."
)


class ScriptError(InputError):
    """The script gave no usable answer. `index` is the request's position from 0, if known."""

    def __init__(self, message: str, index: int | None = None) -> None:
        super().__init__(message)
        self.index = index


class _TooManyAtOnceError(Exception):
    """The script may be sound, given fewer requests in one process."""

    def __init__(self, *, size: int, suspect: int | None = None) -> None:
        self.size = max(size, 1)
        self.suspect = suspect


def score_all(
    command: Sequence[str],
    files: Mapping[str, Iterable[bytes]],
    requests: Sequence[dict[str, Any]],
    timeout: float,
) -> list[float]:
    """One score for each request. `timeout` is in seconds per request."""
    if isinstance(command, str) or not command or not all(isinstance(w, str) for w in command):
        raise InputError('command must be a list of words, such as ["python", "score.py"].')
    if not 0 < timeout < math.inf:
        raise InputError("timeout must be a number of seconds above 0.")
    if not requests:
        return []
    try:
        with tempfile.TemporaryDirectory(prefix="idkmesh-", ignore_cleanup_errors=True) as root:
            return _score_in(Path(root), command, files, requests, timeout)
    except OSError as error:
        raise UnavailableError(
            f"cannot run the script in a temporary folder: {error.strerror}. Check TMPDIR."
        ) from None


def _score_in(
    root: Path,
    command: Sequence[str],
    files: Mapping[str, Iterable[bytes]],
    requests: Sequence[dict[str, Any]],
    timeout: float,
) -> list[float]:
    folder, home = root / "files", root / "home"
    folder.mkdir()
    home.mkdir()
    _write_files(folder, files)
    program = command[0]
    if program in ("python", "python3"):
        program = sys.executable
    elif program.removeprefix("./") in files:
        program = str(folder / program)
        os.chmod(program, 0o700)
    environment = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    environment |= {**_FIXED, "HOME": str(home), "TMPDIR": str(home)}

    def score(batch: range) -> list[float]:
        # A file, not a pipe: no script can block us by reading late, or not at all.
        with tempfile.TemporaryFile(dir=root) as lines:
            lines.writelines(_line(requests[index], index) for index in batch)
            lines.seek(0)
            process = _start(command, program, folder, environment, lines)
        with process:
            try:
                return _Conversation(process, command, batch, timeout).scores()
            finally:
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(process.pid, signal.SIGKILL)

    scores: list[float] = []
    size = len(requests)
    while len(scores) < len(requests):
        try:
            scores += score(range(len(scores), min(len(scores) + size, len(requests))))
        except _TooManyAtOnceError as retry:
            size = retry.size
            if retry.suspect is not None:
                score(range(retry.suspect, retry.suspect + 1))  # a true hang ends here
    return scores


def _write_files(folder: Path, files: Mapping[str, Iterable[bytes]]) -> None:
    for name in files:
        if not is_safe_relative(name):
            raise InputError(f"the frozen file {shown(name)} is not a plain relative path.")
    for name, chunks in files.items():
        path = folder / name
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("xb") as file:
                file.writelines(chunks)
        except (FileExistsError, NotADirectoryError):
            raise InputError(
                f"the frozen file {shown(name)} clashes with another's name on this system."
            ) from None


def _line(request: dict[str, Any], index: int) -> bytes:
    try:
        # Sorted, so that a script sees the same bytes when its scores are reproduced.
        return json.dumps(request, sort_keys=True, allow_nan=False).encode() + b"\n"
    except (TypeError, ValueError, RecursionError):
        raise ScriptError("the item or candidate holds a value that JSON cannot.", index) from None


def _start(
    command: Sequence[str],
    program: str,
    folder: Path,
    environment: dict[str, str],
    lines: IO[bytes],
) -> subprocess.Popen[bytes]:
    try:
        return subprocess.Popen(
            [program, *command[1:]],
            cwd=folder,
            env=environment,
            stdin=lines,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,
        )
    except (OSError, ValueError) as error:
        cause = error.strerror if isinstance(error, OSError) else "a word is not plain text"
        raise ScriptError(
            f"cannot start {shown(command[0])}: {cause}. The first word must be python, a program "
            "on PATH, or a frozen file with a #! line and LF line ends. No shell splits the words."
        ) from None


class _Conversation:
    """Reads one process's answers to a batch of requests."""

    def __init__(
        self, process: subprocess.Popen[bytes], command: Sequence[str], batch: range, timeout: float
    ) -> None:
        self._process = process
        self._command = command
        self._batch = batch
        self._timeout = timeout
        self._deadline = time.monotonic() + timeout
        self._scores: list[float] = []
        self._printed = 0
        self._unended = b""
        self._stderr = b""

    def scores(self) -> list[float]:
        status = self._listen()
        asked = len(self._batch)
        if status is None:
            flushes = self._scores and self._printed < _SMALLEST_BUFFER
            if asked > 1 and len(self._scores) < asked and not flushes:
                raise _TooManyAtOnceError(size=asked // _SHRINK, suspect=self._index())
            late = "answer" if len(self._scores) < asked else "exit"
            raise self._error(
                f"did not {late} within {self._timeout:g} seconds (the plan's timeout), and was "
                "stopped."
            )
        if status != 0:
            if asked > 1 and not self._printed:  # as when json.load(stdin) meets a second line
                raise _TooManyAtOnceError(size=asked // _SHRINK)
            how = f"exited with status {status}" if status > 0 else f"died of signal {-status}"
            raise self._error(f"{how}.")
        self._answer(self._unended)
        if len(self._scores) == 1 < asked:
            # That answer is not kept: nothing shows which of the requests it was for.
            raise _TooManyAtOnceError(size=1)
        if len(self._scores) < asked:
            raise self._error(f"exited after {len(self._scores)} of {asked} answers. {_PROTOCOL}")
        return self._scores

    def _listen(self) -> int | None:
        """The exit status, or None once the script has gone too long without an answer."""
        stdout, stderr = cast(tuple[IO[bytes], ...], (self._process.stdout, self._process.stderr))
        with selectors.DefaultSelector() as pipes:
            pipes.register(stdout, selectors.EVENT_READ, self._on_stdout)
            pipes.register(stderr, selectors.EVENT_READ, self._on_stderr)
            while pipes.get_map() and time.monotonic() < self._deadline:
                status = self._process.poll()
                ready = pipes.select(_POLL_SECONDS)
                if status is not None and not ready:
                    return status  # a child that it left behind holds the pipes open
                for key, _ in ready:
                    if chunk := os.read(key.fd, MAX_LINE_BYTES):
                        key.data(chunk)
                    else:
                        pipes.unregister(key.fileobj)
            if pipes.get_map():
                return None
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(max(self._deadline - time.monotonic(), 0))
        return self._process.returncode

    def _on_stderr(self, chunk: bytes) -> None:
        self._stderr = (self._stderr + chunk)[-STDERR_TAIL_BYTES:]

    def _on_stdout(self, chunk: bytes) -> None:
        self._printed += len(chunk)
        *lines, self._unended = (self._unended + chunk).split(b"\n")
        for line in lines:
            self._answer(line)
        self._check_length(self._unended)

    def _check_length(self, line: bytes) -> None:
        if len(line) > MAX_LINE_BYTES:
            raise self._error(f"printed a line of over {MAX_LINE_BYTES} bytes. {_PROTOCOL}")

    def _answer(self, line: bytes) -> None:
        self._check_length(line)
        if not line.strip():
            return
        try:
            answer = STRICT.decode(line.decode("utf-8-sig"))
        except (ValueError, RecursionError):
            answer = None
        score = answer.get("score") if isinstance(answer, dict) else None
        if not isinstance(score, int | float) or not 0 <= score <= 1:
            raise self._error(f"printed {shown(line.decode(errors='replace'))}. {_PROTOCOL}")
        if len(self._scores) == len(self._batch):
            raise self._error(f"printed more answers than it had requests. {_PROTOCOL}")
        self._scores.append(abs(float(score)))  # abs, so that -0.0 is not a second way to write 0
        self._deadline = time.monotonic() + self._timeout

    def _index(self) -> int | None:
        if len(self._scores) < len(self._batch):
            return self._batch[len(self._scores)]
        return self._batch[0] if len(self._batch) == 1 else None

    def _error(self, cause: str) -> ScriptError:
        message = f"the script {shown(' '.join(self._command))} {cause}"
        lines = self._stderr.decode(errors="replace").strip().splitlines()
        if lines:
            message += " Its stderr ends:\n  " + "\n  ".join(map(visible, lines))
        return ScriptError(message, self._index())


def run_script(
    content: Content,
    cases: Sequence[tuple[str, dict[str, Any]]],
    places: Sequence[str],
    remedy: str = "",
) -> list[float]:
    """The frozen command's score for each item and candidate."""
    if not cases:
        return []
    rows = {item.id: item.row or {} for item in content.items}
    requests = [
        {"item": {**rows[item], content.inputs["id_field"]: item}, "candidate": candidate}
        for item, candidate in cases
    ]
    files = {path: content.stream(digest) for path, digest in content.files.items()}
    try:
        return score_all(content.plan["command"], files, requests, content.plan["timeout"])
    except ScriptError as error:
        where = "" if error.index is None else f"{places[error.index]}: "
        raise InputError(f"{where}{error}{remedy}") from None
