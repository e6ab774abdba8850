"""What a round's randomness picks: a sample of a cohort's items, and a seed."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from heapq import heappush, heappushpop

from blake3 import blake3

from idkmesh_ledger.core.model.answers import answer_text
from idkmesh_ledger.core.model.bodies import DrawTerms
from idkmesh_ledger.core.model.items import Item, identity_of
from idkmesh_ledger.ledger.verify.pages import stored

_OF_AN_ITEM = b"idkmesh-ledger/draw/item/v1\n"
_OF_A_STRATUM = b"idkmesh-ledger/draw/stratum/v1\n"
_OF_THE_OFFSET = b"idkmesh-ledger/draw/offset/v1\n"
_OF_A_SEED = b"idkmesh-ledger/draw/seed/v1\n"


@stored
@dataclass(frozen=True)
class Draw:
    """The `draw` entry of a cohort."""

    seq: int
    randomness: bytes


@stored
@dataclass(frozen=True)
class OtherRound:
    """A beacon's round that replaced terms, or a forked branch, named for a cohort."""

    round: int
    replaced_at: int | None  # the seq of the next amendment. None if a forked branch named it


def sample_of(pool: Callable[[], Iterable[Item]], terms: DrawTerms, randomness: bytes) -> list[int]:
    """The positions of the drawn items, in order: in each stratum, those with the lowest hashes.

    `pool` lists the frozen items. Nothing depends on their order.
    """
    column = terms.get("strata")
    sizes = Counter(stratum_of(item, column) for item in pool())
    shares = shares_of(sizes, int(terms["items"]), randomness)
    lowest = defaultdict[str, list[tuple[int, int]]](list)  # heaps, the highest hash on top
    for position, item in enumerate(pool()):
        stratum = stratum_of(item, column)
        digest = blake3(_OF_AN_ITEM + randomness + identity_of(item) + item.id.encode()).digest()
        keep = heappush if len(lowest[stratum]) < shares[stratum] else heappushpop
        keep(lowest[stratum], (-int.from_bytes(digest), position))
    return sorted(position for heap in lowest.values() for _, position in heap)


def stratum_of(item: Item, column: str | None) -> str:
    """The text of the item's cell in this column. Empty if there is none."""
    cell = None if column is None else (item.row or {}).get(column)
    return "" if cell is None else answer_text(cell)


def shares_of(sizes: Mapping[str, int], drawn: int, randomness: bytes) -> dict[str, int]:
    """How many items each stratum gets: its proportion, rounded up or down by lot.

    That gives every item the same chance. Under a fixed rule, such as largest remainder, authors
    could size the strata so that only the items of their choice are ever drawn.
    """

    def place_in_line(stratum: str) -> bytes:
        return blake3(_OF_A_STRATUM + randomness + stratum.encode()).digest()

    total, shares = sum(sizes.values()), {}
    carried = int.from_bytes(blake3(_OF_THE_OFFSET + randomness).digest()) % total
    for stratum in sorted(sizes, key=place_in_line):
        shares[stratum], carried = divmod(carried + drawn * sizes[stratum], total)
    return shares


def seed_of(randomness: bytes) -> int:
    """The seed of every run of the frozen arms, in 31 bits.

    An arm's name is no part of it, since authors could pick among names, or give none.
    """
    return int.from_bytes(blake3(_OF_A_SEED + randomness).digest(4)) >> 1
