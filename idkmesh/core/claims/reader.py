"""What the reader of a claim brings to the ledger."""

from collections.abc import Mapping, Sequence, Set
from datetime import date, datetime
from types import MappingProxyType
from typing import NamedTuple

from idkmesh_ledger.core.model.slots import Slot
from idkmesh_ledger.ledger.format.allowed_signers import Signers
from idkmesh_ledger.ledger.verify.anchor_entries import Anchor


class Reader(NamedTuple):
    """The reader's own evidence and trust. By default there is none."""

    anchors: Sequence[Anchor] = ()  # the ledger's, each with whether the reader trusts it
    pins: Sequence[int] = ()  # for each of the reader's pins, the seq of the last entry it fixes
    rerun: Set[int] = frozenset()  # the tracks whose scores the reader reran and confirmed
    now: datetime | None = None  # by the reader's clock, in UTC
    reanalysed: Set[int] = frozenset()  # the tracks whose analysis the reader's run confirmed
    signers: Signers = Signers()  # whose keys are whose
    # By track and slot, the score that the reader's run of the script gave, where it differed.
    other_scores: Mapping[int, Mapping[Slot, float]] = MappingProxyType({})

    @property
    def today(self) -> date | None:
        """The date by the reader's clock."""
        return self.now.date() if self.now else None
