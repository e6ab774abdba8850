"""A temporary folder with a frozen command's files and libraries, and the way to start it there."""

import math
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import IO

from idkmesh_ledger.advice.variables import hide
from idkmesh_ledger.core.paths import is_safe_relative
from idkmesh_ledger.messages import shown, visible
from idkmesh_ledger.scripts import sandbox
from idkmesh_ledger.scripts.processes import Family, find_program
from idkmesh_ledger.scripts.script import Script, ScriptError
from idkmesh_ledger.store.errors import InputError, UnavailableError

_STDERR_TAIL_CHARACTERS = 2000
# Some builds of Python do not start without the second, and little on Windows without the rest.
_INHERITED = ("PATH", "LD_LIBRARY_PATH", "SYSTEMROOT", "COMSPEC", "PATHEXT")
_HOMES = ("HOME", "TMPDIR", *(("USERPROFILE", "TEMP", "TMP") if os.name == "nt" else ()))
_FIXED = {
    "LANG": "C.UTF-8",
    "TZ": "UTC",
    "PYTHONHASHSEED": "0",
    "PYTHONUNBUFFERED": "1",
    "PYTHONUTF8": "1",
}

Files = Mapping[str, Iterable[bytes]]  # by path, each one's content in chunks


class Workspace:
    """Starts a script among its files, one process at a time. Get one from `workspace_of`."""

    def __init__(self, root: Path, family: Family, script: Script, files: Files) -> None:
        self.script, self.root, self.family = script, root, family
        self._folder, home = root / "files", root / "home"
        self._folder.mkdir()
        home.mkdir()
        self._environment = {
            **{name: os.environ[name] for name in _INHERITED if name in os.environ},
            **_FIXED,
            **dict.fromkeys(_HOMES, str(home)),
            **(sandbox.VARIABLES if script.is_confined else {}),
            **script.constants,
            **script.variables,
        }
        self._python, self._programs = sys.executable, list[Path]()
        if script.wheels is not None:
            files = self._unpack_wheels(script.wheels, files)
        _write_files(self._folder, files)
        first, *rest = script.command
        program = self._program(files)
        self._command = [program, *rest]
        if script.is_confined:
            # A program on PATH is the user's choice, and any other path the ledger's.
            is_users = "/" not in first and not Path(program).is_relative_to(root)
            also = [program] if is_users else []
            self._command = sandbox.confined(script, self._command, root, self._folder, also)

    def _unpack_wheels(self, folder: str, files: Files) -> Files:
        """Make the wheels in this folder the script's only libraries. Gives the other files."""
        from idkmesh_ledger.scripts.wheels import Libraries, read_wheels  # slow to load

        packed = {path: b"".join(files[path]) for path in files if path.startswith(folder + "/")}
        libraries = Libraries(self.root / "libraries", read_wheels(folder, packed))
        self._python, self._programs = libraries.python, [libraries.programs]
        elsewhere = self._environment.get("PATH", os.defpath)
        self._environment["PATH"] = f"{libraries.programs}{os.pathsep}{elsewhere}"
        return {path: chunks for path, chunks in files.items() if path not in packed}

    def _program(self, files: Files) -> str:
        """The whole path of the program that the command's first word names."""
        first, *rest = self.script.command
        if first in ("python", "python3"):
            return self._python
        if first.removeprefix("./") in files:
            places = [str(self._folder / first)]
            os.chmod(places[0], 0o700)
        elif "/" in first:
            places = [str(self._folder / first)]
        else:
            places = [*(str(folder / first) for folder in self._programs), first]
        for place in places:
            if program := find_program([place, *rest]):
                return os.path.abspath(program)
        raise self._cannot_start("there is no such program")

    def _cannot_start(self, cause: str | None) -> ScriptError:
        return ScriptError(
            f"cannot start {shown(self.script.command[0])}: {cause}. The first word must be "
            "python, a program on PATH, or a frozen file with a #! line and LF line ends. No "
            "shell splits the words."
        )

    def start(
        self,
        stdin: IO[bytes],
        output: tuple[IO[bytes] | int, IO[bytes] | int] = (subprocess.PIPE, subprocess.PIPE),
        under: Sequence[str] = (),
        descriptors: Sequence[int] = (),
    ) -> subprocess.Popen[bytes]:
        """Start the script. `under` is a program of ours to start it with, given `descriptors`.

        Hand it no /dev/null: a descriptor from outside the sandbox lets root change that file.
        """
        try:
            return self.family.start(
                [*under, *self._command],
                cwd="/" if self.script.is_confined else self._folder,
                env=self._environment,
                stdin=stdin,
                stdout=output[0],
                stderr=output[1],
                pass_fds=descriptors,
                bufsize=0,
            )
        except OSError as error:
            raise self._cannot_start(error.strerror) from None
        except ValueError:
            raise self._cannot_start("a word is not plain text") from None

    def finish(self, process: subprocess.Popen[bytes], seconds: float) -> int | None:
        """Wait for a process, and end its descendants. Gives its status, or None if it is late."""
        try:
            return process.wait(seconds)
        except subprocess.TimeoutExpired:
            return None
        finally:
            self.family.kill()
            process.wait()


@contextmanager
def workspace_of(script: Script, files: Files) -> Iterator[Workspace]:
    """A workspace that lasts for the block. OtherPlatformError if the wheels do not fit here."""
    command = script.command
    is_list = command and not isinstance(command, str)
    if not is_list or not all(isinstance(word, str) for word in command):
        raise InputError('command must be a list of words, such as ["python", "score.py"].')
    if not 0 < script.timeout < math.inf:
        raise InputError("timeout must be a number of seconds above 0.")
    try:
        with ExitStack() as stack:
            temporary = tempfile.TemporaryDirectory(prefix="idkmesh-", ignore_cleanup_errors=True)
            root = Path(stack.enter_context(temporary))
            stack.callback(_unlock_folders, root)
            yield Workspace(root, stack.enter_context(closing(Family(root))), script, files)
    except OSError as error:
        raise UnavailableError(
            f"cannot run the script in a temporary folder: {error.strerror}. Check TMPDIR."
        ) from None
    except RecursionError:
        raise ScriptError(f"the script nested folders too deep to remove. Delete {root}") from None


def _unlock_folders(root: Path) -> None:
    """Makes every folder removable.

    Faced with a locked one, `tempfile` before 3.11.8 changes the mode of a link's target.
    """
    with suppress(OSError):
        root.chmod(0o700)
    for parent, names, _ in os.walk(root):
        for folder in (Path(parent, name) for name in names):
            with suppress(OSError):
                if not folder.is_symlink():
                    folder.chmod(0o700)


def _write_files(folder: Path, files: Files) -> None:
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


def ending_of(status: int) -> str:
    """How a process that failed came to its end, in words."""
    return f"exited with status {status}." if status > 0 else f"died of signal {-status}."


def failure_of(script: Script, cause: str, stderr: bytes) -> str:
    """The message for a script that failed. It holds none of the script's variables."""
    message = f"the script {shown(' '.join(script.command))} {cause}"
    said = hide(stderr.decode(errors="replace"), script.variables)
    if lines := said[-_STDERR_TAIL_CHARACTERS:].strip().splitlines():
        message += " Its stderr ends:\n  " + "\n  ".join(map(visible, lines))
    if script.wheels is not None:
        message += f"\nIts only libraries are the wheels in {shown(script.wheels)}."
    if script.is_confined:
        offline = "" if script.network else " and no network"
        message += f"\nIt ran in the sandbox, with none of your files{offline}."
    return message
