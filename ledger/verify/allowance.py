"""The work that a verifier gives a ledger unasked: a fixed amount, and more for each stored byte.

An entry or an object earns once, however often it is named. Whatever can cost more than its own
bytes is charged. A unit is about 5 ns, but no clock is read, so every machine gives up at one
point. This is a reader's policy, and no rule: it decides no verdict, and leads to no finding.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from math import inf

from idkmesh_ledger.store.errors import InputError, UnavailableError

FOR_A_LEDGER = 5_000_000_000
FOR_A_BYTE = 7000
PATIENCE = "IDKMESH_PATIENCE"


class OutOfPatienceError(UnavailableError):
    """The allowance is spent, which says nothing about the ledger."""

    CAUSE = (
        "this ledger asks for more computing than a verifier gives one of its size, so nothing is "
        "known of it"
    )


def allowed_for(stored_bytes: int) -> int:
    """The units of work that a ledger of this size is given."""
    return FOR_A_LEDGER + FOR_A_BYTE * stored_bytes


class Allowance:
    """What one reader has read of a ledger, and the work that it has done."""

    def __init__(self, patience: float = 1) -> None:
        self.patience = patience  # multiplies the work that is allowed
        self.spent = 0
        self._entry_bytes = self._object_bytes = self._checked_bytes = 0
        self._read: dict[str, int] = {}  # by digest, how many bytes of the object were read

    @property
    def stored_bytes(self) -> int:
        """How many distinct bytes have been read."""
        return self._entry_bytes + max(self._object_bytes, self._checked_bytes)

    @contextmanager
    def judging(self, entry_bytes: int) -> Iterator[None]:
        """Raise the allowance for new entries of this size, which are judged inside the block."""
        self._entry_bytes += entry_bytes
        yield

    def note_read(self, digest: str, size: int) -> None:
        """Raise the allowance for any of an object's first `size` bytes that are newly read."""
        if (more := size - self._read.get(digest, 0)) > 0:
            self._read[digest] = size
            self._object_bytes += more

    def note_checked(self, size: int) -> None:
        """Count an object in the final check of all objects, even if a rule has read it."""
        self._checked_bytes += size

    def spend(self, units: int) -> None:
        """Charge for work, usually before it is done. OutOfPatienceError past the allowance."""
        self.spent += units
        if self.spent > self.patience * allowed_for(self.stored_bytes):
            remedy = f"To allow ten times as much, set {PATIENCE}={10 * self.patience:.0f}"
            raise OutOfPatienceError(f"{OutOfPatienceError.CAUSE}. {remedy}")

    def renew(self) -> None:
        """Forget the work spent, so that the reader's next question has a whole allowance."""
        self.spent = 0

    @contextmanager
    def waived(self) -> Iterator[None]:
        """The work inside has no limit, and is not counted."""
        before = self.patience, self.spent
        self.patience = inf
        try:
            yield
        finally:
            self.patience, self.spent = before


def readers_patience() -> int:
    """How many times the usual work the reader's environment allows."""
    given = os.environ.get(PATIENCE) or "1"
    if not (given.isascii() and given.isdigit() and len(given) < 10 and int(given)):
        raise InputError(f"{PATIENCE} multiplies the computing allowed. Set it to 1, 2, 3 or more")
    return int(given)
