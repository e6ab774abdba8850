"""The wheel in a Windows Python under Wine: the tests that tests/systems.txt lists."""

import os
import subprocess
import sys

import pytest
from test_installation import copy_sources, pip

from idkmesh_ledger import reproduce
from support.corpus import REPOSITORY

pytestmark = pytest.mark.wine

WINDOWS = REPOSITORY / ".tools" / "windows"
PYTHON = WINDOWS / "python" / "python.exe"


def on_z(path):
    return "Z:" + str(path).replace("/", "\\")


def test_windows_passes_them_and_its_ledger_reproduces_here(tmp_path):
    site, work = tmp_path / "site", tmp_path / "work"
    pip("wheel", "--wheel-dir", tmp_path, copy_sources(tmp_path / "checkout"))
    environment = {
        **{name: os.environ[name] for name in ("PATH", "HOME")},
        "LANG": "C.UTF-8",
        "WINEPREFIX": str((WINDOWS / "prefix").resolve()),
        "WINEDEBUG": "-all",
        # A crash must not wait in a debugger, and numpy needs the C library that came with Python.
        "WINEDLLOVERRIDES": "mscoree,mshtml,winedbg.exe=;ucrtbase=n,b",
        "WINEPATH": on_z(PYTHON.parent / "Library" / "bin"),
        "PYTHONPATH": on_z(site),
    }

    def wine(*words):
        # Python under Wine cannot start with a stream that is a Unix file or terminal.
        done = subprocess.run(
            ["wine", *words], input=b"", capture_output=True, cwd=REPOSITORY, env=environment
        )
        said = (done.stdout + done.stderr).decode(errors="replace")
        assert done.returncode == 0, said
        return said

    wheel = on_z(next(tmp_path.glob("*.whl")))
    offline = ("--no-deps", "--no-index", "--no-compile", "--disable-pip-version-check")
    wine(PYTHON, "-m", "pip", "install", *offline, "--target", on_z(site), wheel)
    assert "verify-chain" in wine(site / "bin" / "idkmesh-ledger.exe", "--help")
    options = ("-q", "--tb=short", "-p", "no:cacheprovider", f"--basetemp={on_z(work)}")
    print(wine(PYTHON, "-m", "pytest", *options, "@tests/systems.txt"), file=sys.stderr)

    written = [*work.glob("test_every_command*0/claim.zip"), *work.glob("test_a_script*0/lab")]
    assert [reproduce(place, allow_exec=True).complete for place in written] == [True, True]
