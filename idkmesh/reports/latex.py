"""Text for LaTeX and BibTeX, and files of it that `-o` may replace."""

import re
from typing import BinaryIO
from zlib import crc32

from idkmesh_ledger.messages import visible

_MAX_BYTES = 1 << 26
# BibTeX counts a brace even after a backslash, so those go by name too.
_NAMED = {
    "\\": "backslash",
    "{": "braceleft",
    "}": "braceright",
    "^": "asciicircum",
    "~": "asciitilde",
    "`": "asciigrave",
    "<": "less",
    ">": "greater",
    "|": "bar",
}
_ESCAPES = str.maketrans(
    {
        **{character: f"\\text{name}{{}}" for character, name in _NAMED.items()},
        **{character: f"\\{character}" for character in "#$%&_"},
        '"': r"\texttt{\char34}",  # the default encoding has it in no other font
    }
)
_LIGATURE = re.compile(r"([-',])(?=\1)")
_LONG_ID = re.compile(r"(?:/|[0-9a-f]{8})(?=[0-9a-f]{8})")


def escaped(text: str) -> str:
    """The text as LaTeX that needs no package. What is not ASCII is left to the engine."""
    safe = _LIGATURE.sub(r"\1{}", visible(text).translate(_ESCAPES))
    return _LONG_ID.sub(r"\g<0>\\allowbreak{}", safe)


def _first_line(rest: bytes) -> str:
    checksum = crc32(b" ".join(rest.split()))
    return f"% Written by idkmesh-ledger: a view, not a proof. Checksum {checksum:08x}."


def marked(text: str) -> str:
    return f"{_first_line(text.encode())}\n{text}"


def is_unedited(file: BinaryIO) -> bool:
    """Whether the file is still as `marked` wrote it. People's own additions must not be lost."""
    first, _, rest = file.read(_MAX_BYTES).partition(b"\n")
    return first.rstrip() == _first_line(rest).encode()
