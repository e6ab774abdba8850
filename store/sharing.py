"""Windows refuses to replace or delete a file that is open, and to open one that is being moved."""

import sys
import time
from collections.abc import Callable
from typing import ParamSpec, TypeVar

MAX_BUSY_SECONDS = 2.0  # a reader or a virus scanner lets go within moments

P = ParamSpec("P")
T = TypeVar("T")


def when_free(call: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    deadline = time.monotonic() + MAX_BUSY_SECONDS
    while True:
        try:
            return call(*args, **kwargs)
        except PermissionError:
            if sys.platform != "win32" or time.monotonic() >= deadline:
                raise
        time.sleep(0.005)
