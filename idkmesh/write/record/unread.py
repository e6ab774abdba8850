"""Sets aside the fields that nothing reads, in one object for all the outcomes of a delivery."""

from array import array
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from typing import NamedTuple

from idkmesh_ledger.core.evaluators.sameness import unread_part
from idkmesh_ledger.core.model.outcome import Outcome
from idkmesh_ledger.ledger.format.encoding import encode
from idkmesh_ledger.readers.spool import SpooledRows
from idkmesh_ledger.store.errors import InputError
from idkmesh_ledger.store.objects import Blob
from idkmesh_ledger.write.record.compressing import compressed
from idkmesh_ledger.write.record.imported import Imported
from idkmesh_ledger.write.record.sifting import NumberedOutcome


class SetAside(NamedTuple):
    outcomes: Iterable[NumberedOutcome]  # those that were given
    unread: Blob | None  # None if none of their rows has such a field


def set_aside(
    outcomes: Iterable[NumberedOutcome], imported: Imported, needed: list[str], closing: ExitStack
) -> SetAside:
    """Gather the outcomes' unread fields in one object.

    Each entry names the object, so the outcomes wait until it is whole.
    """
    row_numbers, waiting, has_records = array("Q"), SpooledRows(Outcome), False

    def records() -> Iterator[bytes]:
        nonlocal has_records
        for row_number, outcome in outcomes:
            fields = unread_part(imported.outcomes[row_number].candidate, needed)
            try:
                if fields and not outcome.detached:  # a detached candidate has every field
                    has_records = True
                    slot_and_try = outcome.item, outcome.arm, outcome.repeat, outcome.attempt
                    yield encode([*slot_and_try, fields])
                waiting.append(outcome)
            except ValueError as error:
                place = imported.place_of(row_number)
                raise InputError(f"{place}: this cannot be recorded: {error}") from None
            row_numbers.append(row_number)

    unread = compressed(records(), closing)
    return SetAside(zip(row_numbers, waiting, strict=True), unread if has_records else None)
