"""Outcomes on their way into a batch: as entries of their own, or as the rows of one `pack`."""

from array import array
from collections.abc import Callable, Iterable, Iterator
from itertools import islice

from idkmesh_ledger.advice.leak_check import LeakCheck
from idkmesh_ledger.core.model.bodies import Delivery, OutcomeBody
from idkmesh_ledger.core.model.chunks import MAX_CHUNK_BYTES, MAX_PAYLOAD_BYTES, chunk_of
from idkmesh_ledger.core.model.outcome import Outcome, SlotAndTry, body_of, payload_of
from idkmesh_ledger.core.model.track import Track
from idkmesh_ledger.core.rules.pack import RowRefusedError
from idkmesh_ledger.ledger.format.compression import compress, decompress, stated_size
from idkmesh_ledger.ledger.format.encoding import in_order, pack
from idkmesh_ledger.ledger.format.findings import RefusedError
from idkmesh_ledger.ledger.write.batch import Batch
from idkmesh_ledger.store.errors import InputError
from idkmesh_ledger.write.affording import may_compress
from idkmesh_ledger.write.record.compressing import in_temporary_file
from idkmesh_ledger.write.record.imported import Imported
from idkmesh_ledger.write.record.sifting import NumberedOutcome
from idkmesh_ledger.write.record.sources import at_place

PlaceOf = Callable[[int], str]  # where the user's file has the row with this number

_CHUNK_BYTES = MAX_CHUNK_BYTES
_HELD_CHUNKS = 8  # further ones wait on disk, since memory peaks while the rules read them
_MICROSECONDS_A_ROW = 10  # to search a row for secrets
_LIST_HEADS = 40  # bytes, at most, that a chunk's lists take apart from their members
_INDEX = 5  # bytes, at most, of a row's index


def add_entries(
    batch: Batch, delivery: Delivery, outcomes: Iterable[NumberedOutcome], imported: Imported
) -> None:
    """Add an `outcome` entry for each outcome. A refusal names its place in the user's file."""
    row_numbers, before = array("Q"), batch.count

    def bodies() -> Iterator[OutcomeBody]:
        for row_number, outcome in outcomes:
            row_numbers.append(row_number)
            yield body_of(outcome, delivery)

    try:
        batch.add_all("outcome", bodies(), len(imported.outcomes))
    except (RefusedError, InputError) as error:
        at_fault = batch.count - before
        if at_fault == len(row_numbers):  # it came from `outcomes`, and names its place already
            raise
        raise at_place(error, imported.place_of(row_numbers[at_fault])) from None


def add_pack(
    batch: Batch,
    track: Track,
    delivery: Delivery,
    outcomes: Iterable[NumberedOutcome],
    imported: Imported,
    leaks: LeakCheck,
) -> None:
    """Add one `pack` entry for all the outcomes, if there are any."""
    row_numbers, place_of = array("I"), imported.place_of
    chunks = _chunks(outcomes, row_numbers, place_of)
    if track.cohort.version.has_compression:
        chunks = map(compress, chunks)  # here, since a whole chunk would fill a worker's pipe
    # Other cores search each chunk while this one fills the next.
    microseconds = len(imported.outcomes) * _MICROSECONDS_A_ROW
    chunks = leaks.searching_chunks(chunks, batch.chain.map, microseconds)
    digests = [batch.put(chunk) for chunk in islice(chunks, _HELD_CHUNKS)]
    digests += [batch.put(in_temporary_file([chunk], batch.closing)) for chunk in chunks]
    if not digests:
        return
    stated = {**_stored(batch, track, digests, len(row_numbers)), "count": len(row_numbers)}
    try:
        batch.add("pack", {**delivery, **track.naming, **stated})
    except RowRefusedError as error:
        raise at_place(error.cause, place_of(row_numbers[error.row])) from None
    except RefusedError as error:
        raise at_place(error, place_of(row_numbers[0])) from None


def _chunks(
    outcomes: Iterable[NumberedOutcome], row_numbers: "array[int]", place_of: PlaceOf
) -> Iterator[bytes]:
    """The chunks that hold these outcomes, whose numbers it adds to `row_numbers`."""
    slots, payloads, size = list[SlotAndTry](), list[bytes](), _LIST_HEADS
    for row_number, outcome in outcomes:
        slot = outcome.item, outcome.arm, outcome.repeat, outcome.attempt
        try:
            payload = _packed_payload(outcome)
            row_size = len(pack(slot)) + _INDEX + len(payload)
        except ValueError as error:
            raise InputError(f"{place_of(row_number)}: this cannot be recorded: {error}") from None
        if slots and size + row_size > _CHUNK_BYTES:
            yield chunk_of(slots, payloads)
            slots, payloads, size = [], [], _LIST_HEADS
        slots.append(slot)
        payloads.append(payload)
        size += row_size
        row_numbers.append(row_number)
    if slots:
        yield chunk_of(slots, payloads)


def _stored(batch: Batch, track: Track, chunks: list[str], rows: int) -> dict[str, str]:
    """The fields by which a pack names its chunks.

    The chunks stay compressed only if their bytes still pay for a verifier's work.
    """
    if not track.cohort.version.has_compression:
        return {"chunks": batch.put_manifest(chunks)}

    def frames() -> Iterator[bytes]:
        return (b"".join(batch.staged[digest].chunks()) for digest in chunks)

    unheld = (digest for digest in set(chunks) if not batch.chain.holdings.state(digest))
    new_bytes = sum(batch.staged[digest].size for digest in unheld)
    if may_compress(track, rows, sum(map(stated_size, frames())), new_bytes):
        return {"chunks": batch.put_manifest(chunks), "compression": "zstd"}
    return {"chunks": batch.put_manifest([batch.put(decompress(each)) for each in frames()])}


def _packed_payload(outcome: Outcome) -> bytes:
    """An outcome's payload, encoded. Only the maps from a user or a script may need sorting."""
    payload = payload_of(outcome)
    if outcome.candidate:
        payload["candidate"] = in_order(outcome.candidate, 3)
    if outcome.values:
        payload["values"] = in_order(outcome.values, 3)
    packed = pack(payload)
    if len(packed) > MAX_PAYLOAD_BYTES:
        raise ValueError(f"it takes over {MAX_PAYLOAD_BYTES:,} bytes, a row's limit")
    return packed
