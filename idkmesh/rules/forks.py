"""The rule for `fork`: another branch of this ledger is kept whole, and improves no claim.

Its entries are judged here as their signers wrote them. One that the rules now refuse stays on the
record, and leaves its cohort contested. Its anchors, which attest another tree, count for nothing.
"""

from collections.abc import Iterator

from idkmesh_ledger import schemas
from idkmesh_ledger.ledger.chain import Chain
from idkmesh_ledger.ledger.entry import Entry, is_signed, parse_entry
from idkmesh_ledger.ledger.findings import UNSUPPORTED, RefusedError, refuse
from idkmesh_ledger.ledger.holdings import ATTACHED, NEEDED
from idkmesh_ledger.ledger.pages import HashTable
from idkmesh_ledger.ledger.segments import unframe
from idkmesh_ledger.rules.outcomes import is_same, slot_of
from idkmesh_ledger.rules.state import Cohort, find_cohort

_MAX_NESTING = 32
_CONTESTING = ("cohort", "freeze", "run", "outcome", "reveal", "verdict", "disclosure")
_ACTIVITY = ("run", "outcome")


def _absorbed(chain: Chain) -> HashTable:
    return HashTable(chain.pages, "absorbed", 32, 8)


def is_known(chain: Chain, entry: Entry) -> bool:
    return chain.holds(entry.seq, entry.raw) or bool(_absorbed(chain).find(entry.digest))


def _left_at(chain: Chain, shared: Entry) -> int:
    """The first seq of this chain that a branch growing from `shared` never saw."""
    found = _absorbed(chain).find(shared.digest)
    return int.from_bytes(found[0]) if found else shared.seq + 1


def _branch(chain: Chain, digest: str, seq: int, depth: int = 0) -> Iterator[tuple[Entry, int]]:
    """The branch's new entries, with those of the branches that it had itself kept."""
    chain.holdings.hold(digest, NEEDED, seq)
    entries = map(parse_entry, unframe(chain.holdings.source.stream(digest)))
    try:
        before = next(entries)
        # Else an entry signed for another ledger could be replayed into this one.
        if depth > _MAX_NESTING or not is_known(chain, before):
            raise refuse("broken-link", "the branch that it keeps does not grow from this ledger")
        left_at = _left_at(chain, before)
        for entry in entries:
            if (entry.prev, entry.seq) != (before.digest, before.seq + 1):
                raise refuse("broken-link", f"entry {entry.seq} of the kept branch is out of place")
            if not is_signed(entry.signer, entry.raw):
                raise refuse("bad-signature", f"entry {entry.seq} of the kept branch is forged")
            if not is_known(chain, entry):
                yield entry, left_at
                if entry.kind == "fork" and not schemas.problem("entries#fork", entry.body):
                    yield from _branch(chain, entry.body["entries"], seq, depth + 1)
            before = entry
    except EOFError:
        raise refuse("malformed", "the branch that it keeps is cut short") from None


def fork(chain: Chain, entry: Entry) -> None:
    for digest in chain.holdings.manifest(entry.body["holdings"], "digests"):
        chain.holdings.hold(digest, ATTACHED, entry.seq)
    kept, conflicts = 0, []
    for side, left_at in _branch(chain, entry.body["entries"], entry.seq):
        _absorbed(chain).add(side.digest, left_at.to_bytes(8))
        kept += 1
        refusal = _absorb(chain, side._replace(seq=entry.seq))
        name = side.body.get("id" if side.kind == "cohort" else "cohort")
        cohort = find_cohort(chain, name) if isinstance(name, str) else None
        if cohort and side.kind in _ACTIVITY:
            _note_activity(cohort, side, left_at)
        if refusal and not (cohort and _repeats(cohort, side, refusal)):
            conflicts.append({"entry": side.id, "kind": side.kind, "code": refusal})
            if cohort and side.kind in _CONTESTING:
                cohort.edit()["conflicts"] += 1
    chain.pages.edit("forks", list).append({"seq": entry.seq, "kept": kept, "conflicts": conflicts})


def _absorb(chain: Chain, side: Entry) -> str | None:
    """The code under which the entry is refused here, if it is."""
    if side.kind == "genesis":
        return "malformed"
    if side.kind in ("anchor", "fork"):
        return None
    try:
        with chain.pages.atomically():
            chain.judge(side)
    except RefusedError as error:
        if error.code == UNSUPPORTED:
            raise
        return error.code
    return None


def _note_activity(cohort: Cohort, side: Entry, left_at: int) -> None:
    """Nobody can tell when after the split it happened, so it counts as at once."""
    record, tally = cohort.edit(), cohort.edit_tally()
    record["forked_at"] = min(record["forked_at"] or left_at, left_at)
    tally["first"] = min(tally["first"] or left_at, left_at)
    if record["freeze"] is None or record["freeze"]["id"] != side.body.get("freeze"):
        cohort.downgrade("another branch recorded results for it under another freeze")


def _repeats(cohort: Cohort, side: Entry, refusal: str) -> bool:
    """Whether the refused entry only says what this branch says too."""
    body = side.body
    if refusal not in ("closed", "duplicate-outcome", "already-frozen"):
        return False
    if side.kind == "cohort":
        return body == cohort.definition["body"]
    if side.kind == "verdict":
        here = cohort.record["verdict"] or {}
        return (here.get("verdict"), here.get("values")) == (body["verdict"], body["values"])
    if side.kind != "outcome":
        return side.kind == "burn"
    try:
        tries = cohort.slots.tries(slot_of(cohort, body["item"], body["arm"], body["repeat"]))
    except RefusedError:
        return False
    return any(is_same(cohort, recorded, body) for recorded in tries)
