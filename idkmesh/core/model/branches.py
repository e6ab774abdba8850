"""What the rules remember of the other branches that `fork` entries keep."""

import struct
from typing import NamedTuple, TypedDict

from idkmesh_ledger.ledger.verify.chain import Chain
from idkmesh_ledger.ledger.verify.pages import HashTable, Page

_BRANCH = struct.Struct(">QH")


class Conflict(TypedDict):
    """An entry of a kept branch that this chain contradicts."""

    entry: str
    kind: str
    code: str  # under which the rules refuse it here


class Fork(TypedDict):
    seq: int
    kept: int  # how many entries it brought
    conflicts: list[Conflict]


class Branch(NamedTuple):
    """Where a kept branch stands in relation to this chain."""

    split: int  # the first seq of this chain that the branch never saw
    rules: int  # the version in force on the branch


def forks(chain: Chain) -> Page[list[Fork]]:
    """Every fork entry so far, in order."""
    return Page(chain.pages, "forks", list)


def _kept_entries(chain: Chain) -> HashTable:
    return HashTable(chain.pages, "kept", 32, _BRANCH.size)


def note_kept(chain: Chain, entry_digest: bytes, branch: Branch) -> None:
    """Note that an entry has been kept, and where its branch stood after it."""
    _kept_entries(chain).add(entry_digest, _BRANCH.pack(*branch))


def branch_after(chain: Chain, entry_digest: bytes) -> Branch | None:
    """The split and rules version of a kept entry's branch. None if no fork kept the entry."""
    found = _kept_entries(chain).find(entry_digest)
    return Branch(*_BRANCH.unpack(found[0])) if found else None


def item_sets_on_branches(chain: Chain) -> Page[dict[str, list[int]]]:
    """By cohort id, the item sets that a forked branch may have given the cohort instead."""
    return Page(chain.pages, "branch-items", dict)


def tried_on_branches(chain: Chain) -> Page[dict[int, int]]:
    """The item sets that a branch ran under a freeze which this chain lacks, and since when."""
    return Page(chain.pages, "branch-tried", dict)
