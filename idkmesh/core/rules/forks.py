"""The rule for `fork`: another branch of this ledger is kept whole, and improves no claim.

Its entries are judged here as their signers wrote them. One that the rules now refuse stays on the
record, and leaves its cohort contested. Its anchors, which attest another tree, count for nothing.
"""

import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from idkmesh_ledger import schemas
from idkmesh_ledger.core.evaluators.registry import evaluator_of
from idkmesh_ledger.core.rules import conclusion, definitions, joining, outcomes
from idkmesh_ledger.core.rules.calibration import is_misjudged
from idkmesh_ledger.core.rules.outcomes import is_same
from idkmesh_ledger.core.rules.rows import slot_of
from idkmesh_ledger.core.state.cohort import Cohort, find_cohort, get_cohort
from idkmesh_ledger.core.state.items import table_items
from idkmesh_ledger.core.state.later_arms import LaterArm, later_arms, new_later_arm, part_of
from idkmesh_ledger.ledger.format.entry import Entry, is_signed, parse_entry
from idkmesh_ledger.ledger.format.findings import UNSUPPORTED, RefusedError, refuse
from idkmesh_ledger.ledger.format.segments import unframe
from idkmesh_ledger.ledger.verify.chain import Chain
from idkmesh_ledger.ledger.verify.holdings import ATTACHED, NEEDED, REDACTED, Source
from idkmesh_ledger.ledger.verify.pages import HashTable
from idkmesh_ledger.ledger.verify.roster import public_key

_MAX_NESTING = 32
_ABSORBED = struct.Struct(">QH")
_ACTIVITY = ("run", "outcome", "pack", "reveal")
_CONTESTING = (*_ACTIVITY, "cohort", "freeze", "verdict", "burn", "disclosure")


def _absorbed(chain: Chain) -> HashTable:
    """For each kept entry: where its branch left this chain, and the rules in force after it."""
    return HashTable(chain.pages, "absorbed", 32, _ABSORBED.size)


def is_known(chain: Chain, entry: Entry) -> bool:
    return chain.holds(entry.seq, entry.raw) or bool(_absorbed(chain).find(entry.digest))


def tried_on_a_branch(cohort: Cohort, before: int) -> bool:
    """Whether a branch ran some of its items under a freeze that this chain could not take."""
    tried = cohort.pages.get("branch-tried")
    return bool(tried) and any(
        tried.get(str(items.number), before + 1) <= before for items in cohort.items.related()
    )


def kept_entries(chain: Chain, digest: str) -> Iterator[Entry]:
    """The entries of an accepted branch, and of those that it keeps, that this chain lacks."""
    waiting, seen = [digest], set[bytes]()
    while waiting:
        _, *entries = map(parse_entry, unframe([chain.holdings.read(waiting.pop())]))
        for entry in entries:
            if entry.digest not in seen and not chain.holds(entry.seq, entry.raw):
                seen.add(entry.digest)
                yield entry
                if _is_fork(entry):
                    waiting.append(entry.body["entries"])


def _is_fork(entry: Entry) -> bool:
    return entry.kind == "fork" and not schemas.problem("entries#fork", entry.body)


def _standing(chain: Chain, known: Entry) -> tuple[int, int]:
    """For a branch growing from this entry: the first seq here that it never saw, and its rules."""
    found = _absorbed(chain).find(known.digest)
    return _ABSORBED.unpack(found[0]) if found else (known.seq + 1, chain.rules_after(known.seq))


def _linked(chain: Chain, digest: str, depth: int) -> Iterator[Entry]:
    """The last shared entry, then the branch's own."""
    entries = map(parse_entry, unframe(chain.holdings.source.stream(digest)))
    try:
        before = next(entries)
        # Else an entry signed for another ledger could be replayed into this one.
        if depth > _MAX_NESTING or not is_known(chain, before):
            raise refuse("broken-link", "the branch that it keeps does not grow from this ledger")
        yield before
        for entry in entries:
            if (entry.prev, entry.seq) != (before.digest, before.seq + 1):
                raise refuse("broken-link", f"entry {entry.seq} of the kept branch is out of place")
            if not is_signed(entry.signer, entry.raw):
                raise refuse("bad-signature", f"entry {entry.seq} of the kept branch is forged")
            yield (before := entry)
    except EOFError:
        raise refuse("malformed", "the branch that it keeps is cut short") from None


class _Watched:
    def __init__(self, source: Source) -> None:
        self._source = source
        self.read: dict[str, None] = {}

    def stream(self, digest: str) -> Iterator[bytes]:
        self.read[digest] = None
        return self._source.stream(digest)


@contextmanager
def _attempt(chain: Chain, seq: int) -> Iterator[None]:
    """A refusal undoes everything inside, except that the objects read are needed for good."""
    source = chain.holdings.source
    watched = chain.holdings.source = _Watched(source)
    try:
        with chain.pages.atomically():
            yield
    except RefusedError:
        # Were one of them redacted, nobody could reach the same refusal again.
        for digest in watched.read:
            chain.holdings.hold(digest, NEEDED, seq)
        raise
    finally:
        chain.holdings.source = source


def _needed(chain: Chain, side: Entry, field: str) -> str:
    digest = str(side.body[field])
    chain.holdings.hold(digest, NEEDED, side.seq)
    return digest


def fork(chain: Chain, entry: Entry) -> None:
    for digest in chain.holdings.manifest(entry.body["holdings"], "digests"):
        chain.holdings.hold(digest, ATTACHED, entry.seq)
    record = {"seq": entry.seq, "kept": 0, "conflicts": []}
    _keep(chain, entry.body["entries"], record)
    chain.pages.edit("forks", list).append(record)


def _keep(chain: Chain, digest: str, record: dict[str, Any], depth: int = 0) -> int:
    """Judge a branch's new entries, and those that it had itself kept. Gives its last rules."""
    chain.holdings.hold(digest, NEEDED, record["seq"])
    entries = _linked(chain, digest, depth)
    left_at, rules = _standing(chain, next(entries))
    for written in entries:
        if is_known(chain, written):
            rules = _standing(chain, written)[1]
            continue
        side = written._replace(seq=record["seq"], is_kept=True)
        with chain.under_rules(rules):
            refusal = _absorb(chain, side)
            is_sound = side.kind in chain.kinds and not (refusal and _is_misshapen(side))
            codes = dict.fromkeys(
                _weigh_all(chain, side, refusal, left_at) if is_sound else [refusal]
            )
        record["kept"] += 1
        for code in filter(None, codes):
            record["conflicts"].append({"entry": side.id, "kind": side.kind[:40], "code": code})
        if side.kind == "upgrade" and not refusal:
            rules = int(side.body["rules"])
        elif _is_fork(side):
            rules = max(rules, _keep(chain, side.body["entries"], record, depth + 1))
        _absorbed(chain).add(written.digest, _ABSORBED.pack(left_at, rules))
    return rules


def _is_misshapen(side: Entry) -> bool:
    return bool(schemas.problem("entries#" + side.kind, side.body))


def _absorb(chain: Chain, side: Entry) -> str | None:
    """The code under which the entry is refused here, if it is."""
    if side.kind == "genesis":
        return "malformed"
    if side.kind in ("anchor", "fork"):
        return None
    try:
        with _attempt(chain, side.seq):
            chain.judge(side)
    except RefusedError as error:
        if error.code == UNSUPPORTED:
            raise
        return error.code
    return None


def _weigh_all(
    chain: Chain, side: Entry, refusal: str | None, left_at: int
) -> Iterator[str | None]:
    """A pack that is refused whole counts row by row, as so many entries would."""
    if side.kind != "pack" or (refusal and not _has_rows(chain, side)):
        yield _weigh(chain, side, refusal, left_at)
        return
    codes: dict[str, str | None] = {}  # that of each arm's last row
    for row in chain.unpacked(side):
        arm = row.body["arm"]
        if not (is_again := _is_refused_too(chain, row, codes.get(arm))):
            codes[arm] = refusal and _absorb(chain, row)
        yield _weigh(chain, row, codes[arm], left_at, is_salvaged=is_again)


def _is_refused_too(chain: Chain, row: Entry, code: str | None) -> bool:
    """Whether a row must get the code of the one before it. This spares a slow attempt."""
    if code not in ("closed", "duplicate-outcome") or _is_misshapen(row):
        return False
    body = row.body
    cohort = part_of(get_cohort(chain, body["cohort"]), body["arm"])
    with suppress(RefusedError):
        tries = cohort.slots.tries(slot_of(cohort, body["item"], body["arm"], body["repeat"]))
        return code == "closed" or not outcomes.is_open(cohort, tries)
    return False


def _has_rows(chain: Chain, side: Entry) -> bool:
    with suppress(RefusedError), _attempt(chain, side.seq):
        return sum(1 for _ in chain.unpacked(side)) > 0
    return False


def _weigh(
    chain: Chain, side: Entry, refusal: str | None, left_at: int, *, is_salvaged: bool = False
) -> str | None:
    """Let an entry weaken what it would have weakened here. Gives the code of its conflict."""
    if side.kind in ("anchor", "fork"):
        return None
    name = side.body.get("id" if side.kind == "cohort" else "cohort", "")
    is_red = bool(refusal) and not is_salvaged and _salvage(chain, side, name, refusal)
    whole = find_cohort(chain, name)
    cohort = whole and part_of(whole, side.body.get("arm"))
    if whole and side.kind == "reveal":
        _contest_later_arms(whole, left_at, side.seq)
    if side.kind in _ACTIVITY or (side.kind == "submission" and cohort is not whole):
        _note_activity(chain, cohort, side, left_at)
    if refusal is None:
        if not (cohort and side.kind == "reveal" and _recorded_since(cohort, left_at, side.seq)):
            return None
        refusal = "closed"  # whoever recorded those outcomes may have seen the opened key
    elif _repeats(chain, cohort, side, refusal):
        return None
    if cohort and (is_red or side.kind in _CONTESTING or cohort is not whole):
        cohort.edit()["conflicts"] += 1
    return refusal


def _contest_later_arms(cohort: Cohort, start: int, end: int) -> None:
    """Those that took outcomes as if the key were sealed, when the other branch had opened it."""
    for arm in later_arms(cohort):
        if not arm.joined_after_reveal and _recorded_since(arm, start, end):
            arm.edit()["conflicts"] += 1


def _recorded_since(cohort: Cohort, start: int, end: int) -> bool:
    later = (slot for slot, last in cohort.slots.filled(cohort.items.count) if last[1] >= start)
    return any(start <= each.seq < end for slot in later for each in cohort.slots.tries(slot))


def _salvage(chain: Chain, side: Entry, name: str, refusal: str | None) -> bool:
    """Take the bad news from a refused entry. True for a calibration that misjudged an example."""
    body, holdings = side.body, chain.holdings
    with suppress(RefusedError), _attempt(chain, side.seq):
        cohort = find_cohort(chain, name)
        if side.kind == "calibration":
            examples = holdings.manifest(_needed(chain, side, "examples"), "examples")
            return any(map(is_misjudged, examples))
        if side.kind == "cohort":
            number = _items_of(chain, side)
            chain.pages.edit("branch-items").setdefault(name, []).append(number)
        elif side.kind == "freeze" and refusal in ("malformed", "already-frozen"):
            listed = chain.pages.edit("branch-items")
            if cohort and cohort.definition["digest"] != body["definition"] and name not in listed:
                # It froze a draft that was replaced here since, so its items could be any.
                listed[name] = list(chain.pages.get("item-sets").values())
        elif side.kind in ("arm", "submission") and cohort and _could_join(cohort, side):
            new_later_arm(cohort, side, {})  # so that its entries contest it, and not the cohort
        elif side.kind == "outcome" and "source" in body and cohort and cohort.record["freeze"]:
            cohort = part_of(cohort, body["arm"])
            source = holdings.manifest(_needed(chain, side, "source"), "source")
            if "started" in source:
                cohort.note_start(int(source["started"]), source["name"], body)
    return False


def _could_join(cohort: Cohort, side: Entry) -> bool:
    is_known_key = side.signer.hex() in cohort.chain.roster.members
    takes_arms = cohort.rules >= 2 and not cohort.is_mesh and is_known_key
    is_free = not joining.is_taken(cohort, side.body["arm"])
    return takes_arms and is_free and cohort.freeze["id"] == side.body["freeze"]


def _items_of(chain: Chain, side: Entry) -> int:
    if side.body["format"] != "idkmesh":
        return table_items(chain, _needed(chain, side, "items")).number
    from idkmesh_ledger.core.evaluators import patch

    files = chain.holdings.manifest(_needed(chain, side, "files"), "files")
    _needed(chain, side, "source")
    definitions.hold_files(chain, files, side.seq)
    return patch.definition(chain, side.body, files)[0]["items"]


def _note_activity(chain: Chain, cohort: Cohort | None, side: Entry, left_at: int) -> None:
    """Nobody can tell when after the split it happened, so it counts as at once."""
    freeze = cohort.record["freeze"] if cohort else None
    if freeze is None or freeze["id"] != side.body["freeze"]:
        numbers = (chain.pages.get("branch-items") or {}).get(side.body["cohort"], [])
        tried = chain.pages.edit("branch-tried")
        for number in map(str, numbers + ([cohort.definition["items"]] if cohort else [])):
            tried[number] = min(tried.get(number, left_at), left_at)
        if cohort:
            cohort.downgrade("another branch recorded results for it under another freeze")
    if cohort is None:
        return
    record, tally = cohort.edit(), cohort.edit_tally()
    record["forked_at"] = min(record["forked_at"] or left_at, left_at)
    if side.kind != "reveal":
        tally["first"] = min(tally["first"] or left_at, left_at)
    # Either one exposes every item to the cohorts that were frozen later.
    if side.kind != "outcome":
        tally["first_run"] = min(tally["first_run"] or left_at, left_at)


def _repeats(chain: Chain, cohort: Cohort | None, side: Entry, refusal: str) -> bool:
    """Whether the refused entry only says what this branch says too."""
    body = side.body
    if (side.kind, refusal) == ("redaction", "bad-redaction"):
        return chain.holdings.state(body["object"]) == REDACTED
    if (side.kind, refusal) == ("key", "bad-key"):
        member = chain.roster.members.get(public_key(body["key"]).hex())
        return member is not None and member["roles"] == sorted(body["roles"])
    if isinstance(cohort, LaterArm) and refusal == "duplicate-arm":
        return body == cohort.joining["body"]
    if cohort and cohort.rules >= 2 and _is_second_machine(cohort, side, refusal):
        return True
    if cohort is None or refusal not in ("closed", "duplicate-outcome", "already-frozen"):
        return False
    if side.kind == "cohort":
        return body == cohort.definition["body"]
    if side.kind == "freeze":
        return body == cohort.freeze["body"]
    if side.kind == "verdict":
        here = cohort.record["verdict"] or {}
        return all(here.get(name) == body.get(name) for name in ("verdict", "values", "hypotheses"))
    if side.kind != "outcome":
        return side.kind == "burn"
    try:
        slot = slot_of(cohort, body["item"], body["arm"], body["repeat"])
    except RefusedError:
        return False
    # What a script added is no part of `is_same`, and may differ between the branches.
    values = (cohort.slots.has_value(slot, *each) for each in body.get("values", {}).items())
    return all(values) and any(
        is_same(cohort, recorded, body) and recorded.score == body.get("score", recorded.score)
        for recorded in cohort.slots.tries(slot)
    )


def _is_second_machine(cohort: Cohort, side: Entry, refusal: str) -> bool:
    """Whether it differs from this branch only as a second machine would: in runs and metrics."""
    body = side.body
    with suppress(RefusedError):
        if (side.kind, refusal) == ("run", "closed"):
            outcomes.start_run(cohort, side)  # it still counts, as empty if it recorded nothing
            return True
        if side.kind == "verdict" and refusal in ("closed", "wrong-verdict"):
            return conclusion.says_the_same(cohort, body)
        if side.kind == "outcome" and refusal in ("closed", "duplicate-outcome"):
            slot = slot_of(cohort, body["item"], body["arm"], body["repeat"])
            tries, gist = (
                cohort.slots.tries(slot),
                outcomes.gist(cohort, evaluator_of(cohort), body),
            )
            is_same_answer = tries and cohort.slots.gist(slot) == gist
            if is_same_answer and tries[-1].score == body.get("score", tries[-1].score):
                outcomes.note_recorded(cohort, body)
                return True
    return False
