"""Outcomes on their way into a batch: as entries of their own, or as the rows of one `pack`."""

from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from idkmesh_ledger.core.rules.packs import MAX_CHUNK_BYTES, MAX_SAID_BYTES
from idkmesh_ledger.core.rules.rows import Chunk, RowRefusedError
from idkmesh_ledger.core.state.answers import numbered
from idkmesh_ledger.ledger.format.encoding import in_order, pack
from idkmesh_ledger.ledger.format.findings import RefusedError
from idkmesh_ledger.ledger.write.batch import Batch
from idkmesh_ledger.store.errors import InputError
from idkmesh_ledger.write.record.sources import at_place

Body = dict[str, Any]
Block = tuple[Sequence[int], Chunk]  # with the number of each row in its source
Place = Callable[[int], str]  # where the row of that number is

_CHUNK_BYTES = MAX_CHUNK_BYTES


def only(block: Block, rows: Sequence[int]) -> Block:
    numbers, chunk = block
    columns: list[Sequence[Any]] = [numbers, *chunk[:-1]]
    numbers, *kept = ([each[row] for row in rows] for each in columns)
    says, used = numbered(kept.pop())
    return numbers, Chunk._make([*kept, says, [chunk.said[at] for at in used]])


def add_entries(batch: Batch, shared: Body, blocks: Iterable[Block], place: Place) -> None:
    for numbers, (*columns, said) in blocks:
        before, bodies = (
            batch.count,
            (
                {**shared, **said[at], "item": item, "arm": arm, "repeat": repeat, "try": attempt}
                for item, arm, repeat, attempt, at in zip(*columns, strict=True)
            ),
        )
        try:
            batch.add_all("outcome", (dict(sorted(body.items())) for body in bodies))
        except (RefusedError, InputError) as error:
            raise at_place(error, place(numbers[batch.count - before])) from None


def _canonical(block: Block, place: Place) -> Block:
    """With each thing that is said in order, and listed once."""
    numbers, chunk = block
    packed, bodies = list[bytes](), dict[bytes, Body]()
    for at, body in enumerate(chunk.said):
        try:
            packed.append(pack(ordered := in_order(body, 2)))
            if len(packed[-1]) > MAX_SAID_BYTES:
                raise ValueError(f"it takes over {MAX_SAID_BYTES:,} bytes, a row's limit")
        except ValueError as error:
            where = place(numbers[chunk.says.index(at)])
            raise InputError(f"{where}: this cannot be recorded: {error}") from None
        bodies[packed[-1]] = ordered
    if len(bodies) == len(packed):
        return numbers, chunk._replace(said=list(bodies.values()))
    says, used = numbered(map(packed.__getitem__, chunk.says))
    return numbers, chunk._replace(says=says, said=[bodies[each] for each in used])


def _encoded(block: Block) -> Iterator[bytes]:
    numbers, chunk = block
    sizes = list(map(len, map(pack, chunk.said)))
    is_short = len(numbers) == 1 or sum(map(sizes.__getitem__, chunk.says)) <= _CHUNK_BYTES
    if is_short and (len(data := pack(list(chunk))) <= _CHUNK_BYTES or len(numbers) == 1):
        yield data
        return
    half = len(numbers) // 2
    for rows in (range(half), range(half, len(numbers))):
        yield from _encoded(only(block, rows))


def add_pack(batch: Batch, shared: Body, blocks: Iterable[Block], place: Place) -> None:
    numbers, chunks = array("Q"), list[str]()  # of the rows that it takes
    for block in blocks:
        numbers.extend(block[0])
        chunks += map(batch.put, _encoded(_canonical(block, place)))
    if not chunks:
        return
    try:
        batch.add("pack", {**shared, "chunks": batch.put_manifest(chunks), "count": len(numbers)})
    except RowRefusedError as error:
        raise at_place(error.cause, place(numbers[error.row])) from None
    except RefusedError as error:
        raise at_place(error, place(numbers[0])) from None
