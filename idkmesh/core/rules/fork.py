"""`fork`: another branch of this ledger is kept whole, so that nothing it recorded is lost.

Two copies of a ledger that both took entries have *split*. A `fork` entry names an object that
holds the last entry that they share, and then the other copy's own entries. Each of those goes
through the rule of its kind, with its own signer and body, as if it arrived at the `fork` entry's
seq. One that is accepted changes the state as any entry does.

The `fork` entry is refused only if the branch is not genuine. An entry of the branch that a rule
refuses stays on the record as a conflict. Each kind then notes what the branch may have seen, so
that keeping it cannot make a result look better ordered: see `on_branch` in that kind's file.
"""

from collections.abc import Iterator

from idkmesh_ledger import schemas
from idkmesh_ledger.core.model import charges
from idkmesh_ledger.core.model.bodies import ForkBody, Signed
from idkmesh_ledger.core.model.branches import (
    Branch,
    Conflict,
    Fork,
    branch_after,
    forks,
    note_kept,
)
from idkmesh_ledger.core.model.manifests import DIGESTS
from idkmesh_ledger.core.rules.kept import BranchEntry, apply_or_refuse, list_if_refused
from idkmesh_ledger.ledger.format.entry import Entry, is_signed, parse_entry
from idkmesh_ledger.ledger.format.findings import refuse
from idkmesh_ledger.ledger.format.segments import unframe
from idkmesh_ledger.ledger.verify.chain import Chain
from idkmesh_ledger.ledger.verify.holdings import ATTACHED, NEEDED

_MAX_NESTING = 32  # of branches that keep branches
_LONGEST_KIND = 40  # a stranger's entry may call its kind anything


def rule(chain: Chain, entry: Signed[ForkBody]) -> None:
    """Judge the entries of the other branch, and list those that conflict with this one."""
    # The objects that only the other branch names must be in the ledger too. One that is ATTACHED
    # may be redacted later. One that is NEEDED is read by a rule, and so may not.
    for digest in DIGESTS.read(chain, entry.body["holdings"]):
        chain.holdings.hold(digest, ATTACHED, entry.seq)
    fork = Fork(seq=entry.seq, kept=0, conflicts=[])
    _keep_branch(chain, entry.body["entries"], fork, depth=0)
    forks(chain).edit().append(fork)


def _keep_branch(chain: Chain, digest: str, fork: Fork, depth: int) -> int:
    """Keep each new entry of the branch in this object. Gives the rules version at its end."""
    chain.holdings.hold(digest, NEEDED, fork["seq"])
    entries = _genuine_entries(chain, digest, depth)
    last_shared = next(entries)
    split, rules = _branch_from(chain, last_shared)
    for entry in entries:
        # An entry that is in this chain, or that an earlier fork kept, does not count twice.
        if is_known(chain, entry):
            rules = _branch_from(chain, entry).rules
            continue
        # The branch has a rules version of its own, which may be older or newer than ours.
        with chain.under_rules(rules):
            refusal = _keep_entry(chain, entry, fork, split)
        if entry.kind == "upgrade" and not refusal:
            rules = int(entry.body["rules"])
        elif _is_well_formed_fork(chain, entry):  # it kept another branch, which we keep as well
            inner_rules = _keep_branch(chain, entry.body["entries"], fork, depth + 1)
            rules = max(rules, inner_rules)  # an upgrade in there held for the outer branch too
        note_kept(chain, entry.digest, Branch(split, rules))
    return rules


def _genuine_entries(chain: Chain, digest: str, depth: int) -> Iterator[Entry]:
    """The last shared entry, and then the branch's own. A refusal here refuses the `fork`."""
    entries = map(parse_entry, unframe(chain.holdings.source.stream(digest)))
    try:
        previous = next(entries)
        # 1. The branch grows from an entry that this ledger has. Else an entry that was signed
        #    for another ledger could be replayed into this one.
        if depth > _MAX_NESTING:
            raise refuse("broken-link", f"its branches are nested more than {_MAX_NESTING} deep")
        if not is_known(chain, previous):
            raise refuse("broken-link", "the branch that it keeps does not grow from this ledger")
        yield previous
        for entry in entries:
            # 2. Each entry follows the one before it.
            if (entry.prev, entry.seq) != (previous.digest, previous.seq + 1):
                raise refuse("broken-link", f"entry {entry.seq} of the kept branch is out of place")
            # 3. Each entry is signed by the key that it names.
            chain.allowance.spend(charges.KEPT_ENTRY)
            if not is_signed(entry.signer, entry.raw):
                raise refuse("bad-signature", f"entry {entry.seq} of the kept branch is forged")
            yield entry
            previous = entry
    except EOFError:
        raise refuse("malformed", "the branch that it keeps is cut short") from None


def _keep_entry(chain: Chain, written: Entry, fork: Fork, split: int) -> str | None:
    """Judge one entry of the branch, and list its conflicts. Gives its refusal, if it has one."""
    fork["kept"] += 1
    # An anchor attests the other branch's tree, and so counts for nothing here. A fork says nothing
    # of its own: `_keep_branch` judges its entries if it is well formed, and else it has none.
    if written.kind in ("anchor", "fork"):
        return None
    entry = written._replace(seq=fork["seq"], is_kept=True)
    refusal = "malformed" if entry.kind == "genesis" else apply_or_refuse(chain, entry)
    kept = BranchEntry(chain, entry, refusal, split)
    # Nothing can be learnt from a body that does not fit its schema.
    is_readable = refusal is None or fits_its_schema(chain, entry)
    on_branch = chain.kinds[entry.kind].on_branch if is_readable else None
    (on_branch or list_if_refused)(kept)
    for code in kept.conflicts:
        conflict = Conflict(entry=entry.id, kind=entry.kind[:_LONGEST_KIND], code=code)
        fork["conflicts"].append(conflict)
    return refusal


def fits_its_schema(chain: Chain, entry: Entry) -> bool:
    """Whether the entry is of a kind within the chain's horizon, and has that kind's shape."""
    kind = chain.kinds.get(entry.kind)
    if kind is None or kind.since > chain.horizon:
        return False
    return not schemas.problem(f"entries#{entry.kind}", entry.body, chain.horizon)


def _is_well_formed_fork(chain: Chain, entry: Entry) -> bool:
    return entry.kind == "fork" and fits_its_schema(chain, entry)


def is_known(chain: Chain, entry: Entry) -> bool:
    """Whether the entry is in this chain, or in a branch that it has kept."""
    return chain.holds(entry.seq, entry.raw) or branch_after(chain, entry.digest) is not None


def _branch_from(chain: Chain, known: Entry) -> Branch:
    """The split and the rules version of a branch that grows from this known entry."""
    kept_before = branch_after(chain, known.digest)
    return kept_before or Branch(split=known.seq + 1, rules=chain.rules_after(known.seq))


def kept_entries(chain: Chain, digest: str) -> Iterator[Entry]:
    """For listing: the entries that an accepted `fork` brought, and that this chain lacks."""
    waiting, listed = [digest], set[bytes]()
    while waiting:
        _, *entries = map(parse_entry, unframe([chain.holdings.read(waiting.pop())]))
        for entry in entries:
            if entry.digest in listed or chain.holds(entry.seq, entry.raw):
                continue
            listed.add(entry.digest)
            yield entry
            if _is_well_formed_fork(chain, entry):
                waiting.append(entry.body["entries"])
