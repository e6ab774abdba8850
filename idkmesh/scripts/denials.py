"""Finds what the sandbox kept from a script. Scripts seldom say, so one is rerun and watched."""

import json
import os
import platform
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace

from idkmesh_ledger.advice.variables import hide
from idkmesh_ledger.messages import shown, some
from idkmesh_ledger.scripts import confine, sandbox
from idkmesh_ledger.scripts.script import Script, ScriptError
from idkmesh_ledger.scripts.workspace import Files, Workspace, workspace_of

_WATCHER = os.path.join(os.path.dirname(__file__), "watch.py")  # it loads only on Linux
_SLOWDOWN = 2  # a watched script gets so many times its timeout
_FAKED = ("chmod", "fchmod", "fchmodat", *confine.UNSUPPORTED)  # in the narrow sandbox
_SYSTEM = ("/etc/", "/proc/", "/sys/", "/usr/")
_BARE_PYTHON = ("python", "-c", "pass")
_MOST_NAMED = 6


@dataclass(frozen=True)
class Denials:
    """What the sandbox denied a script. Falsy only if that is known to be nothing."""

    things: Sequence[str] = ()
    is_whole: bool = True  # the script was watched to its end
    is_narrow: bool = False

    def __bool__(self) -> bool:
        return bool(self.things) or not self.is_whole

    def __str__(self) -> str:
        if not self.things:
            return "What the sandbox denied it could not be seen"
        named = f"The sandbox denied it {some(self.things, _MOST_NAMED)}"
        return f"{named}. {sandbox.NARROW}" if self.is_narrow else named


def denied_to(script: Script, files: Files, inputs: Sequence[bytes] = (b"",)) -> Denials:
    """Run a script once on each of these inputs, and see what the sandbox denies it."""
    if not script.is_confined:
        return Denials()
    column = list(confine.MACHINES).index(platform.machine())
    numbers = {name: by_machine[column] for name, by_machine in confine.CALLS.items()}
    is_narrow = sandbox.is_narrow(script)
    faked = [numbers[name] for name in _FAKED if is_narrow]
    faked_calls = list(filter(None, faked))
    try:
        with workspace_of(script, files) as workspace:
            watches = [_watch(workspace, given, faked_calls) for given in inputs]
        # Python asks for some things as it starts, whatever the script needs.
        with workspace_of(replace(script, command=_BARE_PYTHON, wheels=None), {}) as workspace:
            at_any_start, _ = _watch(workspace, b"", faked_calls)
    except ScriptError:  # it cannot be started, in the sandbox or outside
        return Denials()
    listed = [denial for denials, _ in watches for denial in denials if denial not in at_any_start]
    names = {number: name for name, number in numbers.items()}
    calls = [names.get(denial, denial) for denial in listed if isinstance(denial, int)]
    # An ioctl only asks whether /dev/null is a terminal.
    things = [_call_named(call) for call in calls if call != "ioctl"]
    # Python also looks into each folder of its path, at any import.
    paths = [os.path.normpath(denial) for denial in listed if isinstance(denial, str)]
    paths = [path for path in paths if path not in sys.path]
    paths.sort(key=lambda path: path.startswith(_SYSTEM))  # programs try many of those in passing
    things += [shown(hide(path, script.variables), 200) for path in paths]
    is_whole = all(has_ended for _, has_ended in watches)
    return Denials(list(dict.fromkeys(things)), is_whole, is_narrow)


def _watch(workspace: Workspace, given: bytes, faked: list[int]) -> tuple[list[object], bool]:
    """The lines that `watch.py` wrote of one process, and whether it saw that process end."""
    with (
        tempfile.TemporaryFile(dir=workspace.root) as stdin,
        tempfile.TemporaryFile(dir=workspace.root) as output,
        tempfile.TemporaryFile() as log,  # out of the script's reach
    ):
        stdin.write(given)
        stdin.seek(0)
        watcher = [sys.executable, "-I", "-S", _WATCHER, *map(str, [log.fileno(), *faked]), "--"]
        process = workspace.start(stdin, (output, output), watcher, [log.fileno()])
        status = workspace.finish(process, _SLOWDOWN * workspace.script.timeout)
        log.seek(0)
        lines = [json.loads(line) for line in log if line.endswith(b"\n")]
    return lines, bool(lines) and status == 0


def _call_named(call: str | int) -> str:
    return "a socket" if call == "socket" else f"the system call {call}"
