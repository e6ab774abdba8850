"""Keeps what an audit accepts as it goes by, since the rules keep only hashes of an outcome."""

from array import array
from collections import defaultdict
from typing import NamedTuple, cast

from idkmesh_ledger.audit.table.records import Records
from idkmesh_ledger.core.model.bodies import Candidate, OutcomeBody, RevealBody
from idkmesh_ledger.ledger.format.entry import Entry


class Collected(NamedTuple):
    """An `outcome` entry, or a row of a pack or a submission."""

    entry: str  # the id of the entry that was signed
    body: OutcomeBody
    fetched: Candidate | None = None  # its candidate, once that was read from other objects


class Collector:
    """Keeps the outcomes and reveals of one cohort, or of all. Give `observe` to an audit."""

    def __init__(self, cohort_id: str | None = None) -> None:
        self._cohort_id = cohort_id
        self.outcomes = Records(Collected)
        # By cohort id: the numbers of its outcomes, in the order of recording; and its reveal.
        self.numbers = defaultdict[str, "array[int]"](lambda: array("Q"))
        self.reveals: dict[str, RevealBody] = {}

    def observe(self, entry: Entry) -> None:
        """Take an entry that the rules have accepted, on this branch or from a kept one."""
        if entry.kind not in ("outcome", "reveal"):
            return
        cohort_id = entry.body["cohort"]
        if self._cohort_id not in (None, cohort_id):
            return
        if entry.kind == "reveal":
            self.reveals[cohort_id] = cast(RevealBody, entry.body)
        else:
            number = self.outcomes.add(Collected(entry.id, cast(OutcomeBody, entry.body)))
            self.numbers[cohort_id].append(number)
