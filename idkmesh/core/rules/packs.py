"""The rule for `pack`: many outcomes under one signature, each judged as an `outcome` would be."""

from collections.abc import Iterator
from operator import length_hint
from typing import Any, NamedTuple

from idkmesh_ledger.core.rules.outcomes import Body, fill_slots, origin_of
from idkmesh_ledger.core.state.cohort import frozen_cohort
from idkmesh_ledger.core.state.later_arms import get_part
from idkmesh_ledger.ledger.format.encoding import decoded, pack, unpack
from idkmesh_ledger.ledger.format.entry import Entry
from idkmesh_ledger.ledger.format.findings import RefusedError, refuse
from idkmesh_ledger.ledger.verify.chain import Chain
from idkmesh_ledger.ledger.verify.holdings import ATTACHED, NEEDED
from idkmesh_ledger.ledger.verify.shapes import require_shape

MAX_CHUNK_BYTES = 2**20
MAX_SAID_BYTES = 65_000  # about what an entry holds
SHARED = ("cohort", "freeze", "run", "source")
_TYPES = [{str}, {str}, {int}, {int}, {dict}]


class RowRefusedError(RefusedError):
    """A refusal of one row, which a writer traces back to the user's file."""

    row: int  # from 0
    cause: RefusedError


class _Chunk(NamedTuple):
    items: tuple[str, ...]
    arms: tuple[str, ...]
    repeats: tuple[int, ...]
    tries: tuple[int, ...]
    says: list[bytes]  # what each row says, encoded: rows often say the same
    bodies: dict[bytes, Body]


def _chunk(data: bytes, rules: int | None) -> _Chunk:
    if len(data) > MAX_CHUNK_BYTES:
        raise ValueError(f"it is over {MAX_CHUNK_BYTES:,} bytes long")
    rows = unpack(data)
    is_table = type(rows) is list and set(map(type, rows)) == {list}
    columns: list[Any] = list(zip(*rows, strict=True)) if is_table else []
    if [set(map(type, column)) for column in columns] != _TYPES:
        raise ValueError("it is not a list of rows [item, arm, repeat, try, said]")
    items, arms, repeats, tries, bodies = columns
    says = list(map(pack, bodies))
    distinct = dict(zip(says, bodies, strict=True))
    if max(map(len, distinct)) > MAX_SAID_BYTES:
        raise ValueError(f"a row says more than {MAX_SAID_BYTES:,} bytes")
    require_shape("entries#said", decoded(list(distinct.values())), rules, "a row")
    return _Chunk(items, arms, repeats, tries, says, distinct)


def _chunks(chain: Chain, entry: Entry, rules: int | None = None) -> Iterator[_Chunk]:
    holdings, count = chain.holdings, 0
    holdings.hold(entry.body["chunks"], NEEDED, entry.seq)
    for digest in holdings.manifest(entry.body["chunks"], "digests"):
        holdings.hold(digest, NEEDED, entry.seq)
        try:
            chunk = _chunk(holdings.read(digest), rules)
        except ValueError as error:
            raise refuse("malformed", f"chunk {digest}: {error}") from None
        if (count := count + len(chunk.items)) > entry.body["count"]:
            break
        yield chunk
    if count != entry.body["count"]:
        raise refuse("malformed", f"it does not have the {entry.body['count']} rows that it states")


def rows(chain: Chain, entry: Entry) -> Iterator[Entry]:
    """Each row as the `outcome` entry that it stands for, under the pack's own seq and id."""
    shared = {name: entry.body[name] for name in SHARED if name in entry.body}
    objects_of, number = chain.kinds["outcome"].objects, 0
    objects, envelope = objects_of(shared), entry[3:-2]
    for *columns, bodies in _chunks(chain, entry):
        for item, arm, repeat, attempt, says in zip(*columns, strict=True):
            body = {**shared, "item": item, "arm": arm, "repeat": repeat, "try": attempt}
            body.update(bodies[says])
            named = objects_of(body) if "detached" in body else objects
            yield Entry(body, "outcome", named, *envelope, number, entry.is_kept)
            number += 1


def pack_rule(chain: Chain, entry: Entry) -> None:
    cohort = frozen_cohort(chain, entry)
    if not cohort.definition["body"].get("packed"):
        raise refuse("malformed", f"{cohort.id} was not frozen as packed")
    get_part(cohort, entry.body.get("arm"))
    origin, done = origin_of(chain, entry), 0
    for chunk in _chunks(chain, entry, cohort.rules):
        for body in chunk.bodies.values():
            if "detached" in body:
                chain.holdings.hold(body["detached"], ATTACHED, entry.seq)
        left = iter(chunk.items)
        columns = zip(left, chunk.arms, chunk.repeats, chunk.tries, chunk.says, strict=True)
        try:
            fill_slots(origin, entry, columns, chunk.bodies)
        except RefusedError as cause:
            raise _at_row(cause, done + len(chunk.items) - length_hint(left) - 1) from None
        done += len(chunk.items)


def _at_row(cause: RefusedError, row: int) -> RowRefusedError:
    error = RowRefusedError(f._replace(detail=f"row {row}: {f.detail}") for f in cause.findings)
    error.row, error.cause = row, cause
    return error
