"""`append redaction`. What a result file says may be in several objects, which all go together."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from idkmesh_ledger.audit.browsing import StoredImport, stored_imports
from idkmesh_ledger.core.model.bodies import RedactionBody
from idkmesh_ledger.ledger.format.findings import refuse
from idkmesh_ledger.ledger.verify.administration import redactions
from idkmesh_ledger.ledger.verify.chain import Chain
from idkmesh_ledger.ledger.verify.holdings import ATTACHED, NEEDED, REDACTED
from idkmesh_ledger.ledger.write.batch import Batch
from idkmesh_ledger.ledger.write.log import writable
from idkmesh_ledger.messages import count, shown
from idkmesh_ledger.store.base import Store
from idkmesh_ledger.store.objects import object_name
from idkmesh_ledger.write.close.remains import Remains, remains_of, remains_of_candidates
from idkmesh_ledger.write.receipts import Receipt
from idkmesh_ledger.write.session import Session, naming, required_text


@dataclass
class _Removal:
    """What else goes with the named object, and what its user is told."""

    others: list[str] = field(default_factory=list)  # digests. Some may be redacted already
    notes: list[str] = field(default_factory=list)  # messages about what goes
    warnings: list[str] = field(default_factory=list)  # messages about what stays


def redact(session: Session, digest: str, reason: str, with_detached: bool = False) -> Receipt:
    """Record why an object is removed, then delete it from the store. So too for its copies."""
    object_name(digest)  # refuses what is no digest
    required_text(reason, "the reason")
    store = session.log.store
    removal = _Removal()

    def build(batch: Batch) -> Receipt:
        nonlocal removal
        with batch.chain.allowance.waived():  # a secret must come out, however large the ledger
            removal = _removal_of(store, batch.chain, digest, with_detached)
        entry = None
        # The named object comes last, so that its entry is the receipt's, and the ledger's head.
        for each in (*removal.others, digest):
            if batch.chain.holdings.state(each) != REDACTED:
                entry = batch.add("redaction", RedactionBody(object=each, reason=reason))
        return naming(Receipt(), entry)

    receipt = session.commit(build)
    # The entries first: the other order could leave an object missing without a reason.
    for each in () if session.dry_run else (digest, *removal.others):
        writable(store).delete(object_name(each))
    for note in removal.notes:
        session.console.note(f"along with it: {note}")
    session.warn("copies and git history that hold the object keep it; revoke whatever leaked")
    for warning in removal.warnings:
        session.warn(warning)
    return receipt


def _removal_of(store: Store, chain: Chain, digest: str, with_detached: bool) -> _Removal:
    removal, state = _Removal(), chain.holdings.state
    related = _related(digest, stored_imports(store, chain))
    if not state(digest) and not related:
        cause = "is not an object of this ledger; `show` lists those of an entry"
        raise refuse("bad-redaction", f"{digest} {cause}")
    for other, what in related.items():
        if state(other) == NEEDED:
            removal.warnings.append(f"{what} stays, as {other}: it is frozen, or read by a rule")
            continue
        removal.others.append(other)
        if state(other) != REDACTED:
            removal.notes.append(f"{what}, {other}")

    gone = {digest, *related}
    remains = remains_of(store, chain, gone)
    if remains == Remains():  # no import's object, but it may be a row's detached candidate
        remains = remains_of_candidates(store, chain, {digest})
    if with_detached and (detached := {d for d in remains.detached if state(d) == ATTACHED}):
        remains.detached -= detached
        sharing = remains_of_candidates(store, chain, detached).files
        remains.files |= {file: name for file, name in sharing.items() if file not in gone}
        removal.others += sorted(detached)
        removal.notes.append(count(len(detached), "detached candidate"))
    removal.warnings += remains.in_words()
    return removal


def _related(digest: str, imports: list[StoredImport]) -> dict[str, str]:
    """The other objects that hold the same result file as `digest`, each with a description."""
    files = {each.source["file"] for each in imports if digest in each.copies} | {digest}
    related = {}
    for each in imports:
        if each.source["file"] in files:
            name = shown(each.source["name"])
            related[each.source["file"]] = f"the file {name}"
            for copy in each.copies:
                what = "the unread fields" if copy == each.unread else "the stored form"
                related[copy] = f"{what} of {name}"
    related.pop(digest, None)
    return related


def owed_redactions(chain: Chain, imports: Iterable[StoredImport]) -> list[RedactionBody]:
    """A redaction for each held copy of a redacted file. Another branch may have made one."""
    reasons = {redaction["object"]: redaction["reason"] for redaction in redactions(chain).read()}
    owed = {
        copy: RedactionBody(object=copy, reason=reasons[each.source["file"]])
        for each in imports
        for copy in each.copies
        if each.source["file"] in reasons and chain.holdings.state(copy) == ATTACHED
    }
    return list(owed.values())


def candidates_brought_back(store: Store, chain: Chain, since: int) -> list[str]:
    """A warning, if entries from this seq on brought detached candidates of a redacted file."""
    gone = {redaction["object"] for redaction in redactions(chain).read()}
    with chain.allowance.waived():
        detached = remains_of(store, chain, gone).detached if gone else set()
    new = {digest for digest in detached if (chain.holdings.first_seq(digest) or 0) >= since}
    words = Remains(detached=new).in_words()
    return [f"the other copy recorded from a file that is redacted, so {each}" for each in words]
