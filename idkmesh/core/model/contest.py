"""What the rules remember of a contest: who has which name, and which part each item is in."""

import re
from typing import Final, NamedTuple

from idkmesh_ledger.core.model.cohort import Cohort
from idkmesh_ledger.ledger.verify.pages import Page

# The parts of a split. Standings rest on the first; verdicts and the final ranking on the second.
PUBLIC: Final = "public"
PRIVATE: Final = "private"
PARTS: Final = (PUBLIC, PRIVATE, "ignored")

# ASCII alone, so that nobody can imitate a name with letters of another alphabet.
NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,63}")
_ARM = re.compile(rf"({NAME.pattern})/([1-9][0-9]{{0,5}})")


class Numbered(NamedTuple):
    """The arm of a submission to a contest."""

    name: str  # the entrant's
    counter: int  # from 1. The entrant picks it, so the keeper cannot say which entry is the last

    @property
    def arm(self) -> str:
        """The arm's name as an entry spells it: NAME/COUNTER."""
        return f"{self.name}/{self.counter}"


def numbered(arm: str) -> Numbered | None:
    """The name and the counter of an arm that reads NAME/COUNTER. None for any other."""
    match = _ARM.fullmatch(arm)
    return Numbered(match[1], int(match[2])) if match else None


def owner_of(cohort: Cohort, name: str) -> Page[bytes]:
    """The first key that used this name, in upper or lower case. Empty if none has."""
    return Page(cohort.chain.pages, f"entrant/{cohort.number}/{name.lower()}", bytes)


def name_of(cohort: Cohort, key: bytes) -> Page[str]:
    """The name under which this key has entered. Empty if it has not."""
    return Page(cohort.chain.pages, f"entrant-name/{cohort.number}/{key.hex()}", str)


def split_of(cohort: Cohort) -> Page[list[str]]:
    """The part of each item, in order. Empty until the reveal, and for a cohort with no split."""
    return Page(cohort.chain.pages, f"split/{cohort.number}", list)


def items_outside(cohort: Cohort, part: str) -> frozenset[int]:
    """The positions of the items that a revealed split puts in another part than this one."""
    split = split_of(cohort).read()
    if not split:
        return frozenset()
    outside = (position for position, its in enumerate(split) if its != part)
    key = "outside", cohort.number, part
    return cohort.chain.pages.remembered(key, lambda: frozenset(outside))
