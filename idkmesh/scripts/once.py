"""Runs a frozen command once, for what it prints. For a script that scores, see `scoring.py`."""

import os
import tempfile

from idkmesh_ledger.scripts.script import Script, ScriptError, TooSlowError
from idkmesh_ledger.scripts.workspace import Files, ending_of, failure_of, workspace_of

MAX_OUTPUT_BYTES = 1 << 20
_STDERR_TAIL_BYTES = 1 << 16


def run_once(script: Script, files: Files) -> bytes:
    """What the command prints, in a folder of these files and with nothing on its input.

    ScriptError if it fails, outlasts its timeout or prints too much. OtherPlatformError if its
    wheels are for another system. For what the sandbox denied it, see `denials.denied_to`.
    """
    with (
        workspace_of(script, files) as workspace,
        tempfile.TemporaryFile(dir=workspace.root) as stdin,
        # Files, not pipes: a child that holds one open cannot make us wait.
        tempfile.TemporaryFile(dir=workspace.root) as stdout,
        tempfile.TemporaryFile(dir=workspace.root) as stderr,
    ):
        process = workspace.start(stdin, (stdout, stderr))
        status = workspace.finish(process, script.timeout)
        stdout.seek(0)
        printed = stdout.read(MAX_OUTPUT_BYTES + 1)
        stderr.seek(max(stderr.seek(0, os.SEEK_END) - _STDERR_TAIL_BYTES, 0))
        said = stderr.read(_STDERR_TAIL_BYTES)
    if status is None:
        cause = f"did not end within {script.timeout:g} seconds (its `timeout`), and was stopped."
        raise TooSlowError(failure_of(script, cause, said))
    if status != 0:
        raise ScriptError(failure_of(script, ending_of(status), said))
    if len(printed) > MAX_OUTPUT_BYTES:
        raise ScriptError(failure_of(script, f"printed over {MAX_OUTPUT_BYTES:,} bytes.", said))
    return printed
