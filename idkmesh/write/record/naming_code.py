"""Which files a command names, and so whether a run is of the cohort's runner."""

import os
import re
import traceback
from collections.abc import Iterator, Sequence
from pathlib import Path

# These part a path from what stands beside it: `sh -c "x.py>log"`, `x.py@task`, `x.py::test`.
_SEPARATORS = re.compile(r"""[\s"'=@;&|<>()]+|::""")
SCRIPT_ENDING = re.compile(r"\.(py|sh|bash|[cm]?js|ts|rb|pl|php|lua|jl|[Rr]|awk|jar)\Z")


def names_file(command: Sequence[str], file: Path) -> bool:
    """Whether the command names this very file, or the file is the program that calls us."""
    callers = (frame.f_code.co_filename for frame, _ in traceback.walk_stack(None))
    paths = {*callers, *paths_in(command)}
    return any(os.path.isfile(path) and file.samefile(path) for path in paths)


def paths_in(command: Sequence[str]) -> Iterator[str]:
    """All that could be the path of a file in a command."""
    yield from command
    parts = [part for word in command for part in _SEPARATORS.split(word)]
    for before, part in zip(["", *parts], parts, strict=False):
        if before == "-m":
            module = part.replace(".", "/")
            yield from (f"{module}.py", f"{module}/__main__.py")
        else:
            yield part
