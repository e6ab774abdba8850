"""Gives up what a script must not have, then becomes that script. Linux only.

    python -I -S confine.py FOLDER online|offline narrow|private WRITABLE... -- READABLE... \\
        -- PROGRAM ARGUMENT...

Landlock closes files and signals (landlock(7)). A seccomp filter closes what Landlock leaves open
(seccomp(2)). Both pass to every child, and cannot be undone. If a step fails, nothing is run.

`private` is only for use inside private_view.py, which makes it safe to allow more.
"""

import ctypes
import errno
import os
import struct
import sys

OLDEST_ABI = 3  # before it, a file that may be read may also be truncated
SIGNALS_ABI = 6
_DEVICES_ABI = 5

# linux/landlock.h
_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_ASK_VERSION = _PATH_BENEATH = 1
_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_DIR = 1 << 0, 1 << 1, 1 << 2, 1 << 3
_TRUNCATE, _IOCTL_DEV = 1 << 14, 1 << 15
_SCOPE_ABSTRACT_UNIX_SOCKET, _SCOPE_SIGNAL = 1 << 0, 1 << 1

# linux/prctl.h, capability.h, seccomp.h, filter.h and audit.h
_SET_SECCOMP, _SET_NO_NEW_PRIVS, _MODE_FILTER, _CAPABILITY_VERSION = 22, 38, 2, 0x20080522
_LOAD, _AND, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x54, 0x15, 0x35, 0x06
_NUMBER, _ARCHITECTURE, _FIRST_ARGUMENT, _SECOND_ARGUMENT, _THIRD_ARGUMENT = 0, 4, 16, 24, 32
_KILL, _ERRNO, _ALLOW = 0x80000000, 0x00050000, 0x7FFF0000
_AF_UNIX, _AF_INET, _AF_INET6, _STREAM, _SEQPACKET, _TYPE_MASK = 1, 2, 10, 1, 5, 0xF
_ACCESS_MODE, _IOCTL_KIND, _OF_TERMINALS, _OF_SOCKETS = 3, 0xFFFFFF00, 0x5400, 0x8900
MACHINES = {"x86_64": 0xC000003E, "aarch64": 0xC00000B7}

# Each system call with its number on each of MACHINES, where it has one.
Calls = dict[str, tuple[int, int | None]]
CHECKED: Calls = {
    "socket": (41, 198),
    "socketpair": (53, 199),
    "prlimit64": (302, 261),
    "open": (2, None),
    "openat": (257, 56),
    "openat2": (437, 437),
    "ioctl": (16, 29),
}
REFUSED: Calls = {
    # It makes system calls that no filter sees.
    "io_uring_setup": (425, 425),
    # Ways to the user's secrets and other programs that open no file.
    "add_key": (248, 217),
    "request_key": (249, 218),
    "keyctl": (250, 219),
    "shmget": (29, 194),
    "shmat": (30, 196),
    "shmctl": (31, 195),
    "semget": (64, 190),
    "semop": (65, 193),
    "semctl": (66, 191),
    "semtimedop": (220, 192),
    "msgget": (68, 186),
    "msgsnd": (69, 189),
    "msgrcv": (70, 188),
    "msgctl": (71, 187),
    "mq_open": (240, 180),
    "mq_unlink": (241, 181),
    "inotify_add_watch": (254, 27),
    "fanotify_init": (300, 262),
    "syslog": (103, 116),
    "perf_event_open": (298, 241),
    "bpf": (321, 280),
}
# The rest are closed only in the narrow sandbox.
# No process leaves its group, so one signal ends them all.
OF_GROUPS: Calls = {"setsid": (112, 157), "setpgid": (109, 154), "kill": (62, 129)}
# Landlock lets these read any file's attributes. Programs expect systems that have none.
UNSUPPORTED: Calls = {
    "getxattr": (191, 8),
    "lgetxattr": (192, 9),
    "listxattr": (194, 11),
    "llistxattr": (195, 12),
}
# Landlock lets these change any file, and a filter cannot tell which. Refusing them would break
# every copy of a file, so they do nothing.
IGNORED: Calls = {
    "chmod": (90, None),
    "fchmod": (91, 52),
    "fchmodat": (268, 53),
    "chown": (92, None),
    "fchown": (93, 55),
    "lchown": (94, None),
    "fchownat": (260, 54),
    "utime": (132, None),
    "utimes": (235, None),
    "futimesat": (261, None),
    "utimensat": (280, 88),
    "setxattr": (188, 5),
    "lsetxattr": (189, 6),
    "fsetxattr": (190, 7),
    "removexattr": (197, 14),
    "lremovexattr": (198, 15),
    "fremovexattr": (199, 16),
}
CALLS = CHECKED | REFUSED | OF_GROUPS | UNSUPPORTED | IGNORED
_FIRST_UNKNOWN = 452  # from fchmodat2 on, and all of x32: callers fall back on older calls


def _call(function: str, *arguments: int | bytes | None) -> int:
    """Call a function of the C library. Raises OSError if it fails."""
    words = [
        ctypes.c_long(argument) if isinstance(argument, int) else argument for argument in arguments
    ]
    result: int = getattr(ctypes.CDLL(None, use_errno=True), function)(*words)
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


def landlock_abi() -> int:
    """The version of Landlock. 0 where the kernel has none, or keeps it from us."""
    try:
        return _call("syscall", _CREATE_RULESET, None, 0, _ASK_VERSION)
    except OSError:
        return 0


def _close_files(writable: list[str], readable: list[str]) -> None:
    """Give up every file, but for reading `readable` and for any use of `writable`."""
    abi = landlock_abi()
    everything = 2 * (_IOCTL_DEV if abi >= _DEVICES_ABI else _TRUNCATE) - 1
    scopes = _SCOPE_ABSTRACT_UNIX_SOCKET | _SCOPE_SIGNAL if abi >= SIGNALS_ABI else 0
    handled = struct.pack("=QQQ", everything, 0, scopes)
    ruleset = _call("syscall", _CREATE_RULESET, handled, len(handled), 0)
    rights = {
        path: _EXECUTE | _READ_FILE | (_READ_DIR if os.path.isdir(path) else 0)
        for path in filter(os.path.exists, readable)
    }
    rights |= dict.fromkeys(writable, everything)
    rights[os.devnull] = _READ_FILE | _WRITE_FILE | _TRUNCATE
    for path, allowed in rights.items():
        rule = struct.pack("=Qi", allowed, os.open(path, os.O_PATH))  # closed by the exec
        _call("syscall", _ADD_RULE, ruleset, _PATH_BENEATH, rule, 0)
    _call("syscall", _RESTRICT_SELF, ruleset, 0)


def _step(code: int, value: int, skip_if_so: int = 0, skip_if_not: int = 0) -> bytes:
    """One instruction of a seccomp filter."""
    return struct.pack("=HBBI", code, skip_if_so, skip_if_not, value)


def _when(value: int, *steps: bytes, test: int = _IF_EQUAL) -> bytes:
    """Steps that end in a return, taken if what was last loaded passes the test."""
    body = b"".join(steps)
    return _step(test, value, 0, len(body) // 8) + body


def _fail(error: int) -> bytes:
    """Return this error without making the call. 0 pretends that it worked."""
    return _step(_RETURN, _ERRNO | error)


_GO_ON, _REFUSE, _IGNORE = _step(_RETURN, _ALLOW), _fail(errno.EPERM), _fail(0)


def _only(*values: int, otherwise: bytes = _REFUSE) -> bytes:
    """Allow the call if what was last loaded is one of these."""
    return b"".join(_when(value, _GO_ON) for value in values) + otherwise


def _opening(flags: int) -> bytes:
    """Steps that refuse an open in access mode 3.

    That mode neither reads nor writes, so Landlock would let it open any file for an ioctl.
    """
    mode = _step(_LOAD, flags) + _step(_AND, _ACCESS_MODE)
    return mode + _when(_ACCESS_MODE, _REFUSE) + _GO_ON


def _answers(is_online: bool, is_narrow: bool) -> dict[str, bytes]:
    """The steps that decide each call which is not simply allowed."""
    first, second, third = (
        _step(_LOAD, at) for at in (_FIRST_ARGUMENT, _SECOND_ARGUMENT, _THIRD_ARGUMENT)
    )
    # A private view has no other program's socket file. Abstract names go with the network.
    has_own_sockets = not is_narrow and (not is_online or landlock_abi() >= SIGNALS_ABI)
    families = [_AF_INET, _AF_INET6] if is_online else []
    families += [_AF_UNIX] if has_own_sockets else []
    # A pair of datagram sockets could still send to any socket's path.
    pair_types = second + _step(_AND, _TYPE_MASK) + _only(_STREAM, _SEQPACKET)
    # A file system's ioctls, such as FS_IOC_SETFLAGS, change a file that is open only for reading.
    ioctls = _only(_OF_TERMINALS, _OF_SOCKETS, otherwise=_fail(errno.ENOTTY))
    answers = {
        "socket": first + _only(*families),
        "socketpair": first + _when(_AF_UNIX, _GO_ON if has_own_sockets else pair_types) + _REFUSE,
        "prlimit64": first + _only(0),  # its own limits, and no other process's
        "open": _opening(_SECOND_ARGUMENT),
        "openat": _opening(_THIRD_ARGUMENT),
        "openat2": _fail(errno.ENOSYS),  # a filter cannot see its flags
        "ioctl": second + _step(_AND, _IOCTL_KIND) + ioctls,
        **dict.fromkeys(REFUSED, _REFUSE),
    }
    if not is_narrow:
        return answers
    # Path.touch sets a path's date to now, and creates the file only if that fails.
    to_now = second + _when(0, _IGNORE) + _REFUSE
    return answers | {
        **dict.fromkeys(OF_GROUPS, _REFUSE),
        # `timeout` signals its group, which it takes for a new one. That would end the script.
        "kill": first + _when(0, _IGNORE) + _GO_ON,
        **dict.fromkeys(UNSUPPORTED, _fail(errno.EOPNOTSUPP)),
        **dict.fromkeys(IGNORED, _IGNORE),
        "utimensat": third + _when(0, to_now) + _IGNORE,
    }


def _filter(answers: dict[str, bytes]) -> bytes:
    """The seccomp filter that gives these answers on this machine."""
    machine = os.uname().machine
    column = list(MACHINES).index(machine)
    numbered = ((CALLS[name][column], steps) for name, steps in answers.items())
    # A jump reaches only 255 steps, so the other architectures are turned away first.
    return b"".join(
        [
            _step(_LOAD, _ARCHITECTURE),
            _step(_IF_EQUAL, MACHINES[machine], skip_if_so=1),
            _step(_RETURN, _KILL),
            _step(_LOAD, _NUMBER),
            _when(_FIRST_UNKNOWN, _fail(errno.ENOSYS), test=_IF_AT_LEAST),
            *(_when(number, steps) for number, steps in numbered if number is not None),
            _GO_ON,
        ]
    )


def _close_calls(steps: bytes) -> None:
    held = ctypes.create_string_buffer(steps)
    program = struct.pack("HP", len(steps) // 8, ctypes.addressof(held))
    _call("prctl", _SET_SECCOMP, _MODE_FILTER, program, 0, 0)


def main(arguments: list[str]) -> str:
    """Confine this process, and become the program. Returns only to say why nothing was run."""
    middle = arguments.index("--")
    end = arguments.index("--", middle + 1)
    folder, network, view, *writable = arguments[:middle]
    readable, command = arguments[middle + 1 : end], arguments[end + 1 :]
    try:
        _call("prctl", _SET_NO_NEW_PRIVS, 1, 0, 0, 0)
        _close_files(writable, readable)
        _call("capset", struct.pack("=Ii", _CAPABILITY_VERSION, 0), bytes(24))  # root's too
        _close_calls(_filter(_answers(network == "online", view != "private")))
        os.chdir(folder)
        # Python ignores SIGPIPE and SIGXFSZ, and the script would inherit that.
        for ignored in (13, 25):
            _call("signal", ignored, None)
        os.execv(command[0], command)
    except OSError as error:
        return f"cannot start {command[0]} in the sandbox: {error.strerror}"


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
