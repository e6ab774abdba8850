"""Starting a program so that it and its children end when we say, or when we do."""

import os
import re
import shutil
import signal
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from idkmesh_ledger.messages import shown
from idkmesh_ledger.store.errors import InputError

_READ_BY_CMD = re.compile(r'["%!&|<>^\r\n]')
# The watcher's code. Its input ends whenever we do, and the last line names the group to kill.
_WATCH = """\
import os, signal, sys
group = 0
for line in sys.stdin:
    group = int(line)
import contextlib, shutil
if group:
    with contextlib.suppress(Exception):
        os.killpg(group, signal.SIGSTOP)
        sys.path.append(sys.argv[2])
        import psutil
        for child in psutil.Process(group).children(recursive=True):
            with contextlib.suppress(psutil.Error):
                child.kill()
    with contextlib.suppress(OSError):
        os.killpg(group, signal.SIGKILL)
shutil.rmtree(sys.argv[1], ignore_errors=True)
"""


def find_program(command: Sequence[str]) -> str | None:
    """The path of a command's program, since Windows starts a `.cmd` only by its whole name."""
    program = shutil.which(command[0])
    if sys.platform == "win32" and program and program.lower().endswith((".cmd", ".bat")):
        for word in filter(_READ_BY_CMD.search, command[1:]):
            raise InputError(
                f"{command[0]} is a batch file, so Windows would read {shown(word)} as commands. "
                "Put that text in a file, or name the program that the batch file starts"
            )
    return program


if sys.platform == "win32":
    import ctypes
    import struct
    from ctypes.wintypes import HANDLE

    _KERNEL = ctypes.WinDLL("kernel32", use_last_error=True)
    _KERNEL.CreateJobObjectW.restype = HANDLE
    _SUSPENDED, _EXTENDED_LIMITS, _KILL_ON_CLOSE = 0x4, 9, 0x2000
    # JOBOBJECT_EXTENDED_LIMIT_INFORMATION, in which only LimitFlags is set.
    _LIMITS = struct.pack("2qI2NIN2I6Q4N", 0, 0, _KILL_ON_CLOSE, *[0] * 16)

    class Family:
        """One program at a time, with its descendants: a job, which ends with our handle."""

        def __init__(self, scratch: Path) -> None:
            self._job = HANDLE(_KERNEL.CreateJobObjectW(None, None))
            if not _KERNEL.SetInformationJobObject(
                self._job, _EXTENDED_LIMITS, _LIMITS, len(_LIMITS)
            ):
                raise ctypes.WinError(ctypes.get_last_error())

        def start(self, command: list[str], **options: Any) -> subprocess.Popen[bytes]:
            """Start a program in the job. `options` are those of `Popen`."""
            # Suspended, so that it has no child before it is in the job.
            process = subprocess.Popen(command, creationflags=_SUSPENDED, **options)
            handle = HANDLE(vars(process)["_handle"])
            if not _KERNEL.AssignProcessToJobObject(self._job, handle):
                error = ctypes.WinError(ctypes.get_last_error())
                process.kill()
                raise error
            ctypes.WinDLL("ntdll").NtResumeProcess(handle)
            return process

        def kill(self) -> None:
            """End the program and all its descendants."""
            _KERNEL.TerminateJobObject(self._job, 1)

        def close(self) -> None:
            """End whatever still runs, and release the job."""
            _KERNEL.CloseHandle(self._job)

else:

    class Family:
        """One program at a time, with its descendants: a process group, and those that left it.

        A watcher ends it, and removes `scratch`, if we die first. A signal handler could not do
        that for SIGKILL, from a thread, or without taking over the handlers of a library's user.
        """

        def __init__(self, scratch: Path) -> None:
            import psutil  # slow to load, and few commands run a script

            self._group = 0
            packages = Path(psutil.__file__).parents[1]
            self._watcher = subprocess.Popen(
                [sys.executable, "-I", "-S", "-c", _WATCH, scratch, packages],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                bufsize=0,
                start_new_session=True,
            )

        def _watch(self, group: int) -> None:
            assert self._watcher.stdin
            self._group = group
            with suppress(BrokenPipeError):
                self._watcher.stdin.write(b"%d\n" % group)

        def start(self, command: list[str], **options: Any) -> subprocess.Popen[bytes]:
            """Start a program in a group of its own. `options` are those of `Popen`."""
            process = subprocess.Popen(command, start_new_session=True, **options)
            self._watch(process.pid)
            return process

        def kill(self) -> None:
            """End the program and all its descendants."""
            import psutil

            if self._group:
                with suppress(OSError, psutil.Error):
                    os.killpg(self._group, signal.SIGSTOP)  # or it would start the next child
                    for child in psutil.Process(self._group).children(recursive=True):
                        with suppress(psutil.Error):
                            child.kill()
                # macOS answers EPERM for a group of zombies.
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(self._group, signal.SIGKILL)
                self._watch(0)

        def close(self) -> None:
            """End whatever still runs, and the watcher."""
            self.kill()
            with self._watcher:
                self._watcher.kill()
