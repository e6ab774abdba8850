"""What a sealed script said of an arm's public part, kept in the ledger beside its standing.

A judge may answer otherwise when it is asked again, and the reveal must bear the standing out. So
the reveal takes these from their box, and asks only about the other items.
"""

from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from idkmesh_ledger.core.model.cohort import Cohort
from idkmesh_ledger.ledger.format.boxes import unseal
from idkmesh_ledger.ledger.format.encoding import encode, unpack_records
from idkmesh_ledger.scripts.answers import Answer
from idkmesh_ledger.write.contest.sealing import sealed


class SlotName(NamedTuple):
    """A slot, in terms that need no chain."""

    arm: str
    item: str
    repeat: int


Judged = Mapping[SlotName, Answer | None]  # None where the script gave no score


def box_of(cohort: Cohort, judged: Judged) -> bytes:
    """A box for the `scores` of a `standings` entry."""
    rows = [[*slot, list(answer) if answer else None] for slot, answer in judged.items()]
    return sealed(cohort, encode(rows))


def kept_for(cohort: Cohort, arm: str, secret: bytes) -> Judged:
    """The script's answers that were kept with an arm's standing. This branch's are preferred."""
    standings = sorted(cohort.standings_of(arm).read(), key=lambda standing: standing.is_kept)
    for digest in filter(None, (standing.scores for standing in standings)):
        content = unseal(secret, cohort.chain.holdings.read(digest))
        with suppress(ValueError, TypeError, StopIteration):  # no rule has read it
            rows = next(unpack_records([content or b""]))
            judged = {SlotName(*slot): Answer(*said) if said else None for *slot, said in rows}
            return {slot: answer for slot, answer in judged.items() if slot.arm == arm}
    return {}
