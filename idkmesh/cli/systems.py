"""Where the shells and consoles of Windows differ from the others."""

import errno
import glob
import re
import shlex
import sys
from typing import TextIO

if sys.platform == "win32":
    import ctypes
    import msvcrt
    from contextlib import suppress
    from ctypes.wintypes import DWORD, HANDLE

    _KERNEL = ctypes.WinDLL("kernel32")
    _ESCAPE_SEQUENCES = 0x4
    _PLAIN = re.compile(r"[\w+=:./\\-]+")
    # No quoting keeps these from both cmd and PowerShell.
    _ALWAYS_READ = re.compile(r'["\u201c-\u201e$`%!]|\\\Z')

    def _console(stream: TextIO) -> tuple[HANDLE, int] | None:
        with suppress(OSError, ValueError):
            handle, mode = HANDLE(msvcrt.get_osfhandle(stream.fileno())), DWORD()
            if _KERNEL.GetConsoleMode(handle, ctypes.byref(mode)):
                return handle, mode.value
        return None

    def is_terminal(stream: TextIO) -> bool:
        """`isatty` says so of NUL too, where a question would get no answer."""
        return _console(stream) is not None

    def shows_colour(stream: TextIO) -> bool:
        found = _console(stream)
        return bool(found and _KERNEL.SetConsoleMode(found[0], found[1] | _ESCAPE_SEQUENCES))

    def is_closed_pipe(error: BaseException) -> bool:
        unnamed = isinstance(error, OSError) and error.filename is None
        return unnamed and getattr(error, "errno", None) in (errno.EINVAL, errno.EPIPE)

    def quoted(word: str) -> str:
        if _ALWAYS_READ.search(word):
            return "NAME"
        return word if _PLAIN.fullmatch(word) else f'"{word}"'

    def expanded(word: str) -> list[str]:
        """No file's name holds * or ? here, but it may hold [."""
        found = glob.glob(word.replace("[", "[[]")) if re.search("[*?]", word) else []
        return sorted(found) or [word]

else:

    def is_terminal(stream: TextIO) -> bool:
        return stream.isatty()

    shows_colour = is_terminal
    quoted = shlex.quote

    def is_closed_pipe(error: BaseException) -> bool:
        return isinstance(error, BrokenPipeError)

    def expanded(word: str) -> list[str]:
        return [word]
