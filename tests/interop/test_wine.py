"""The wheel in a Windows Python under Wine: the tests that tests/systems.txt lists."""

import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from test_installation import copy_sources, pip

from idkmesh_ledger import reproduce
from support.corpus import REPOSITORY

SYSTEM = Path("/etc/os-release")
IS_DEBIAN = SYSTEM.is_file() and "ID=debian" in SYSTEM.read_text().splitlines()
pytestmark = [
    pytest.mark.interop,
    pytest.mark.skipif(
        not IS_DEBIAN or platform.machine() != "x86_64",
        reason="install-wine.sh installs Wine only for Debian on x86-64",
    ),
]

PYTHON = REPOSITORY / ".tools" / "windows" / "python" / "python.exe"
MAX_SECONDS = 600  # for one command


def on_z(path):
    return "Z:" + str(path).replace("/", "\\")


class Wine:
    """A Windows of its own, so that ending it ends nobody else's programs."""

    def __init__(self, folder):
        self.prefix, self.site = folder / "prefix", folder / "site"
        self._environment = {
            **{name: os.environ[name] for name in ("PATH", "HOME")},
            "LANG": "C.UTF-8",
            "WINEPREFIX": str(self.prefix),
            "WINEDEBUG": "-all",
            # No offer to download .NET or a browser, and no debugger for a crash to wait in.
            # numpy needs the C library that came with Python.
            "WINEDLLOVERRIDES": "mscoree,mshtml,winedbg.exe=;ucrtbase=n,b",
            "WINEPATH": on_z(PYTHON.parent / "Library" / "bin"),
            "PYTHONPATH": on_z(self.site),
        }

    def run(self, *words, seconds=MAX_SECONDS):
        # Python under Wine cannot start with a stream that is a Unix file or terminal.
        pipes = {"input": b"", "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        try:
            done = subprocess.run(
                ["wine", *words], cwd=REPOSITORY, env=self._environment, timeout=seconds, **pipes
            )
        except subprocess.TimeoutExpired as late:
            self.end()
            said = (late.output or b"").decode(errors="replace")
            command = " ".join(map(str, words))
            pytest.fail(f"Wine was ended after {seconds} s of `{command}`. It had said:\n{said}")
        said = done.stdout.decode(errors="replace")
        assert done.returncode == 0, said
        return said

    def end(self):
        """Its server ends each of its programs first. Exits 1 if there was none."""
        subprocess.run(["wineserver", "--kill"], env=self._environment, timeout=60)


@pytest.fixture(scope="module")
def wine(tmp_path_factory):
    wine = Wine(tmp_path_factory.mktemp("wine"))
    try:
        wine.run("winecfg", "-v", "win10")
        yield wine
    finally:
        wine.end()
        shutil.rmtree(wine.prefix, ignore_errors=True)  # 700 MB


def test_windows_passes_them_and_its_ledger_reproduces_here(wine, tmp_path):
    pip("wheel", "--wheel-dir", tmp_path, copy_sources(tmp_path / "checkout"))
    wheel, work = on_z(next(tmp_path.glob("*.whl"))), tmp_path / "work"
    offline = ("--no-deps", "--no-index", "--no-compile", "--disable-pip-version-check")
    wine.run(PYTHON, "-m", "pip", "install", *offline, "--target", on_z(wine.site), wheel)
    assert "verify-chain" in wine.run(wine.site / "bin" / "idkmesh-ledger.exe", "--help")
    options = ("-q", "--tb=short", "-p", "no:cacheprovider", f"--basetemp={on_z(work)}")
    print(wine.run(PYTHON, "-m", "pytest", *options, "@tests/systems.txt"), file=sys.stderr)

    written = [*work.glob("test_every_command*0/claim.zip"), *work.glob("test_a_script*0/lab")]
    assert [reproduce(place, allow_exec=True).complete for place in written] == [True, True]


def test_a_program_that_hangs_fails_its_test_and_leaves_nothing_running(wine, tmp_path):
    def running():
        return [p for p in psutil.process_iter(["cmdline"]) if mark in (p.info["cmdline"] or ())]

    mark = on_z(tmp_path)
    parent = "import subprocess, sys; subprocess.run([sys.executable, *sys.argv[1:]])"
    with pytest.raises(pytest.fail.Exception, match="Wine was ended after 10 s"):
        wine.run(PYTHON, "-c", parent, "-c", "import time; time.sleep(999)", mark, seconds=10)
    psutil.wait_procs(running(), timeout=30)
    assert running() == []
