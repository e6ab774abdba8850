"""Outcomes on their way into a batch: as entries of their own, or as the rows of one `pack`."""

from array import array
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from idkmesh_ledger.core.rules.packs import MAX_CHUNK_BYTES, MAX_SAID_BYTES, Chunk, RowRefusedError
from idkmesh_ledger.ledger.format.encoding import in_order, pack
from idkmesh_ledger.ledger.format.findings import RefusedError
from idkmesh_ledger.ledger.write.batch import Batch
from idkmesh_ledger.store.errors import InputError
from idkmesh_ledger.write.record.sources import at_place

Body = dict[str, Any]
Outcome = tuple[int, str, str, int, int, Body]  # its row's number, item, arm, repeat, try, the rest
Place = Callable[[int], str]  # where the row of that number is

_CHUNK_BYTES = MAX_CHUNK_BYTES * 3 // 4


def add_entries(batch: Batch, shared: Body, outcomes: Iterable[Outcome], place: Place) -> None:
    for number, item, arm, repeat, attempt, said in outcomes:
        body = {**shared, **said, "item": item, "arm": arm, "repeat": repeat, "try": attempt}
        try:
            batch.add("outcome", {name: body[name] for name in sorted(body)})
        except (RefusedError, InputError) as error:
            raise at_place(error, place(number)) from None


def _chunks(outcomes: Iterable[Outcome], numbers: "array[int]", place: Place) -> Iterator[bytes]:
    left = iter(outcomes)
    while True:
        chunk, known, size = Chunk([], [], [], [], [], []), dict[bytes, int](), 0
        items, arms, repeats, tries, says, said = chunk
        for number, item, arm, repeat, attempt, body in left:
            try:
                if (at := known.get(packed := pack(body))) is None:
                    if len(packed) > MAX_SAID_BYTES:
                        raise ValueError(f"it takes over {MAX_SAID_BYTES:,} bytes, a row's limit")
                    at = known[packed] = len(said)
                    said.append(in_order(body, 2))
            except ValueError as error:
                raise InputError(f"{place(number)}: this cannot be recorded: {error}") from None
            numbers.append(number)
            items.append(item)
            arms.append(arm)
            repeats.append(repeat)
            tries.append(attempt)
            says.append(at)
            # A character takes at most four bytes, and this leaves room for one more row.
            if (size := size + len(packed) + 4 * (len(item) + len(arm) + 4)) > _CHUNK_BYTES:
                break
        if not items:
            return
        yield pack(list(chunk))


def add_pack(batch: Batch, shared: Body, outcomes: Iterable[Outcome], place: Place) -> None:
    numbers = array("Q")  # of the rows that it takes
    chunks = list(map(batch.put, _chunks(outcomes, numbers, place)))
    if not chunks:
        return
    try:
        batch.add("pack", {**shared, "chunks": batch.put_manifest(chunks), "count": len(numbers)})
    except RowRefusedError as error:
        raise at_place(error.cause, place(numbers[error.row])) from None
    except RefusedError as error:
        raise at_place(error, place(numbers[0])) from None
