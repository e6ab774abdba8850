"""Outcomes on their way into a batch: as entries of their own, or as the rows of one `pack`."""

from array import array
from collections.abc import Callable, Iterable
from typing import Any

from idkmesh_ledger.core.rules.packs import MAX_CHUNK_BYTES, MAX_SAID_BYTES, RowRefusedError
from idkmesh_ledger.ledger.format.encoding import in_order, pack
from idkmesh_ledger.ledger.format.findings import RefusedError
from idkmesh_ledger.ledger.write.batch import Batch
from idkmesh_ledger.store.errors import InputError
from idkmesh_ledger.write.record.sources import at_place

Body = dict[str, Any]
Outcome = tuple[int, str, str, int, int, Body]  # its row's number, item, arm, repeat, try, the rest
Place = Callable[[int], str]  # where the row of that number is


def add_entries(batch: Batch, shared: Body, outcomes: Iterable[Outcome], place: Place) -> None:
    for number, item, arm, repeat, attempt, said in outcomes:
        body = {**shared, **said, "item": item, "arm": arm, "repeat": repeat, "try": attempt}
        try:
            batch.add("outcome", {name: body[name] for name in sorted(body)})
        except (RefusedError, InputError) as error:
            raise at_place(error, place(number)) from None


def add_pack(batch: Batch, shared: Body, outcomes: Iterable[Outcome], place: Place) -> None:
    chunks, numbers, rows, size = list[str](), array("Q"), list[Any](), 0
    for number, *row in outcomes:
        try:
            row[-1] = in_order(row[-1], 2)
            if (length := len(pack(row))) > MAX_SAID_BYTES:
                raise ValueError(f"it takes {length:,} bytes, and a row holds {MAX_SAID_BYTES:,}")
        except ValueError as error:
            raise InputError(f"{place(number)}: this outcome cannot be recorded: {error}") from None
        rows.append(row)
        numbers.append(number)
        if (size := size + length) > MAX_CHUNK_BYTES // 2:
            chunks.append(batch.put(pack(rows)))
            rows, size = [], 0
    if rows:
        chunks.append(batch.put(pack(rows)))
    if not chunks:
        return
    try:
        batch.add("pack", {**shared, "chunks": batch.put_manifest(chunks), "count": len(numbers)})
    except RowRefusedError as error:
        raise at_place(error.cause, place(numbers[error.row])) from None
    except RefusedError as error:
        raise at_place(error, place(numbers[0])) from None
