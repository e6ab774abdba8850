"""Git LFS leaves a short pointer where it has not fetched a file. That is no damage."""

import re
from collections.abc import Iterable

from idkmesh_ledger.store.base import Store
from idkmesh_ledger.store.errors import UnavailableError
from idkmesh_ledger.store.reading import join_within

MAX_POINTER_SIZE = 1024
# A merge of two pointers may start with git's conflict marker.
_POINTER = re.compile(rb"(<{7} .*\n)?version https://git-lfs\.github\.com/spec/v1\r?\n")


class PointerError(UnavailableError):
    """A pointer stands in place of a file, so nothing is known about the file."""


def is_pointer(chunks: Iterable[bytes] | None) -> bool:
    return bool(_POINTER.match(join_within(iter(chunks or ()), MAX_POINTER_SIZE) or b""))


def require_no_pointer(chunks: Iterable[bytes] | None, what: str) -> None:
    if is_pointer(chunks):
        raise PointerError(
            f"{what} is a Git LFS pointer, not the file itself, so it cannot be checked. "
            "Run `git lfs pull` in a clone of the repository, or ask the author for an `export`."
        )


def doubt_damage(store: Store, name: str) -> None:
    """Raise PointerError if the file is an LFS pointer. Call before reporting it as damaged."""
    require_no_pointer(store.stream(name), f"{name} in {store.place}")
