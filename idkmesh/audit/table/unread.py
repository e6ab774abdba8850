"""Finds each outcome's unread fields, in any order, however many they are."""

from hashlib import sha256
from typing import NamedTuple

from idkmesh_ledger.audit.table.records import Records
from idkmesh_ledger.audit.unread_fields import slot_and_try_of, unread_records
from idkmesh_ledger.core.model.bodies import Candidate, OutcomeBody
from idkmesh_ledger.core.model.cohort import Cohort
from idkmesh_ledger.core.model.outcome import SlotAndTry
from idkmesh_ledger.ledger.format.encoding import pack
from idkmesh_ledger.ledger.verify.holdings import REDACTED
from idkmesh_ledger.ledger.verify.pages import HashTable, Pages

_KEY_BYTES, _NUMBER_BYTES = 16, 5


class _Record(NamedTuple):
    fields: Candidate


class UnreadFields:
    """The unread fields of one cohort's outcomes. Each object is read once, then waits on disk."""

    def __init__(self, cohort: Cohort) -> None:
        self._cohort = cohort
        self._is_present: dict[str, bool] = {}  # by digest, for the objects met so far
        self._records = Records(_Record)
        self._numbers = HashTable(Pages(), "", _KEY_BYTES, _NUMBER_BYTES)

    def of(self, body: OutcomeBody) -> Candidate | None:
        """An outcome's unread fields. None if their object was redacted."""
        if "unread" not in body:
            return {}
        return self.in_object(body["unread"], slot_and_try_of(body))

    def in_object(self, digest: str, slot_and_try: SlotAndTry) -> Candidate | None:
        """The fields that an object has for one try. None if it was redacted."""
        if digest not in self._is_present:
            self._is_present[digest] = self._load(digest)
        if not self._is_present[digest]:
            return None
        number = next(self._numbers.each(_key(digest, slot_and_try)), None)
        return {} if number is None else self._records.get(int.from_bytes(number)).fields

    def _load(self, digest: str) -> bool:
        if self._cohort.chain.holdings.state(digest) == REDACTED:
            return False
        for slot_and_try, fields in unread_records(self._cohort, digest):
            number = self._records.add(_Record(fields))
            self._numbers.add(_key(digest, slot_and_try), number.to_bytes(_NUMBER_BYTES))
        return True


def _key(digest: str, slot_and_try: SlotAndTry) -> bytes:
    return sha256(pack([digest, *slot_and_try])).digest()[:_KEY_BYTES]
