"""What a confined script may read, and whether and how this system can confine one.

`confine.py` is the sandbox. Where the system allows user namespaces, `private_view.py` first gives
the script a tree of files of its own, in which more is safe to allow. Elsewhere it is *narrow*.
"""

import os
import platform
import site
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from functools import cache
from glob import glob
from pathlib import Path

from idkmesh_ledger.scripts import confine, private_view
from idkmesh_ledger.scripts.script import Script

# Not all of /usr or of a Python's prefix: people keep their projects there.
_PREFIXES = ("/", "/usr", "/usr/local", sys.prefix, sys.base_prefix)
_INSTALLED = ("bin", "sbin", "lib", "lib64", "libexec", "include", "pyvenv.cfg")
_SYSTEM = (
    *("/usr/share", "/nix/store", "/etc/ld.so.cache", "/etc/mime.types", "/etc/ssl/openssl.cnf"),
    *("/etc/alternatives", "/etc/locale.alias"),
    *("/dev/null", "/dev/zero", "/dev/random", "/dev/urandom"),
    *("/proc/cpuinfo", "/proc/meminfo", "/proc/filesystems", "/sys/devices/system/cpu"),
)
# Debian keeps parts of these programs in /etc. Not Java's `management`, which may hold passwords.
_PARTS_OF_PROGRAMS = (
    *("/etc/java*/*.cfg", "/etc/java*/logging.properties", "/etc/java*/security"),
    "/etc/python3*/sitecustomize.py",
)
_FOR_NETWORK = (
    *("/etc/hosts", "/etc/resolv.conf", "/etc/nsswitch.conf", "/etc/gai.conf", "/etc/services"),
    *("/etc/host.conf", "/etc/ssl/certs", "/etc/ssl/cert.pem", "/etc/ca-certificates"),
    *("/etc/crypto-policies", "/etc/pki/tls/certs", "/etc/pki/ca-trust"),
    os.path.join(sys.base_prefix, "ssl"),
)
# Without these, getpass and git stop at the files in /etc that they may not read.
VARIABLES = {
    "USER": private_view.USER,
    "LOGNAME": private_view.USER,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_ATTR_NOSYSTEM": "1",
}
NARROW = (
    "This system allows no user namespaces, so the sandbox has no /tmp, /dev/shm, Unix socket, "
    "chmod or new process group. multiprocessing fails there, as does a program that gcc has built"
)


def _readable(network: bool) -> list[str]:
    installed = [os.path.join(prefix, part) for prefix in _PREFIXES for part in _INSTALLED]
    libraries = [path for path in sys.path if os.path.basename(path) == "site-packages"]
    libraries = [path for path in libraries if path != site.USER_SITE]  # the script has no home
    parts = [path for pattern in _PARTS_OF_PROGRAMS for path in glob(pattern)]
    python = [sys.executable, getattr(sys, "_base_executable", sys.executable)]
    return [*installed, *libraries, *python, *parts, *_SYSTEM, *(_FOR_NETWORK if network else ())]


def _command(
    command: Sequence[str],
    scratch: Path,
    folder: Path,
    readable: list[str],
    *,
    network: bool,
    narrow: bool,
) -> list[str]:
    python = [sys.executable, "-I", "-S"]
    reach = "online" if network else "offline"
    writable = [str(scratch), *(() if narrow else private_view.WRITABLE)]
    terms = [str(folder), reach, "narrow" if narrow else "private", *writable, "--", *readable]
    if narrow:
        return [*python, confine.__file__, *terms, "--", *command]
    inner = [*python, confine.__file__, *terms, *private_view.ACCOUNTS, "--", *command]
    view = [str(scratch), reach, confine.__file__, *readable]
    return [*python, private_view.__file__, *view, "--", *inner]


def confined(
    script: Script, command: Sequence[str], scratch: Path, folder: Path, also: Sequence[str] = ()
) -> list[str]:
    """The command that runs `command` in `folder`, able to read `also` and to write `scratch`.

    Start it elsewhere: until it is confined, it must load no library from the frozen files.
    """
    readable = [*_readable(script.network), *also]
    narrow = is_narrow(script)
    return _command(command, scratch, folder, readable, network=script.network, narrow=narrow)


@cache
def _why_python_fails(*, narrow: bool) -> str | None:
    with tempfile.TemporaryDirectory(prefix="idkmesh-") as name:
        python, scratch = [sys.executable, "-I", "-S", "-c", ""], Path(name)
        trial = _command(python, scratch, scratch, _readable(False), network=False, narrow=narrow)
        process = subprocess.run(trial, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    cause = process.stderr[-200:].decode(errors="replace").strip()
    return f"Python does not start in it ({cause})" if process.returncode else None


def why_absent() -> str | None:
    """Why this system has no sandbox. None once Python has been seen to run in it."""
    if sys.platform != "linux" or platform.machine() not in confine.MACHINES:
        return "it needs Linux on x86-64 or ARM64"
    if confine.landlock_abi() < confine.OLDEST_ABI:
        return "it needs Linux 6.2 or later, with Landlock turned on"
    return None if has_namespaces() else _why_python_fails(narrow=True)


def has_namespaces() -> bool:
    """Whether this system lets a script have a private view."""
    return _why_python_fails(narrow=False) is None


def is_narrow(script: Script) -> bool:
    """Whether a confined script runs without a private view."""
    return script.is_narrow or not has_namespaces()


def enforced(script: Script) -> list[str]:
    """The limits that this system really puts on a confined script, in words."""
    abi, narrow = confine.landlock_abi(), is_narrow(script)
    by = "seccomp" if narrow else "namespaces"
    limits = [
        f"no file but the frozen ones, installed programs and a scratch folder (Landlock {abi})"
    ]
    if not narrow:
        limits.append("no sight of any other file or program (namespaces)")
    if script.network:
        limits.append(f"no Unix socket to another program, but the network is open ({by})")
    else:
        limits.append(f"no TCP, UDP or Unix socket to another program ({by})")
    limits.append(f"no process that outlives the script ({by})")
    if abi >= confine.SIGNALS_ABI:
        limits.append("no signal to another program (Landlock)")
    return limits
