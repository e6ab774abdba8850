"""Arguments that may be given once or several times."""

import os
from collections.abc import Sequence
from typing import TypeVar

T = TypeVar("T", bound="str | os.PathLike[str]")


def several(given: Sequence[T] | T) -> list[T]:
    """One text is one value, never a sequence of its letters."""
    if isinstance(given, str | os.PathLike):
        return [given]
    return list(given)
