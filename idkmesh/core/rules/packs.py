"""The rule for `pack`: many outcomes under one signature, each judged as an `outcome` would be."""

from collections.abc import Iterator

from idkmesh_ledger.core.rules.outcomes import SHARED, fill_slots, origin_of
from idkmesh_ledger.core.rules.rows import Chunk, RowRefusedError, at_row
from idkmesh_ledger.core.state.cohort import frozen_cohort
from idkmesh_ledger.core.state.later_arms import get_part
from idkmesh_ledger.ledger.format.encoding import decoded, pack, unpack
from idkmesh_ledger.ledger.format.entry import Entry
from idkmesh_ledger.ledger.format.findings import refuse
from idkmesh_ledger.ledger.verify.chain import Chain
from idkmesh_ledger.ledger.verify.holdings import ATTACHED, NEEDED
from idkmesh_ledger.ledger.verify.shapes import require_shape

MAX_CHUNK_BYTES = 2**20
MAX_SAID_BYTES = 65_000  # about what an entry holds
_TYPES = [{str}, {str}, {int}, {int}, {int}, {dict}]


def _chunk(data: bytes, rules: int | None) -> Chunk:
    if len(data) > MAX_CHUNK_BYTES:
        raise ValueError(f"it is over {MAX_CHUNK_BYTES:,} bytes long")
    lists = unpack(data)
    is_lists = type(lists) is list and set(map(type, lists)) == {list}
    if not is_lists or [set(map(type, each)) for each in lists] != _TYPES:
        raise ValueError("it does not list items, arms, repeats, tries, says and what is said")
    chunk = Chunk(*lists)
    if len(set(map(len, lists[:-1]))) > 1 or set(chunk.says) != set(range(len(chunk.said))):
        raise ValueError("its lists do not fit each other")
    sizes = list(map(len, map(pack, chunk.said)))
    if max(sizes) > MAX_SAID_BYTES or sum(map(sizes.__getitem__, chunk.says)) > MAX_CHUNK_BYTES:
        raise ValueError(f"a row says over {MAX_SAID_BYTES:,} bytes, or all rows too much")
    require_shape("entries#said", decoded(chunk.said), rules, "what a row says")
    return chunk


def _chunks(chain: Chain, entry: Entry, rules: int | None = None) -> Iterator[Chunk]:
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
    for *columns, said in _chunks(chain, entry):
        for item, arm, repeat, attempt, says in zip(*columns, strict=True):
            body = {**shared, "item": item, "arm": arm, "repeat": repeat, "try": attempt}
            body.update(said[says])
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
        for body in chunk.said:
            if "detached" in body:
                chain.holdings.hold(body["detached"], ATTACHED, entry.seq)
        try:
            fill_slots(origin, chunk, [entry] * len(chunk.said))
        except RowRefusedError as error:
            raise at_row(error.cause, done + error.row, f"row {done + error.row}: ") from None
        done += len(chunk.items)
