"""`append redaction`. What a result file says may be in several objects, which all go together."""

from collections.abc import Iterable

from idkmesh_ledger.audit.browsing import StoredImport, stored_imports
from idkmesh_ledger.core.model.bodies import RedactionBody
from idkmesh_ledger.ledger.format.findings import refuse
from idkmesh_ledger.ledger.verify.administration import redactions
from idkmesh_ledger.ledger.verify.chain import Chain
from idkmesh_ledger.ledger.verify.holdings import ATTACHED, NEEDED, REDACTED
from idkmesh_ledger.ledger.write.batch import Batch
from idkmesh_ledger.ledger.write.log import writable
from idkmesh_ledger.messages import shown
from idkmesh_ledger.store.objects import object_name
from idkmesh_ledger.write.receipts import Receipt
from idkmesh_ledger.write.session import Session, naming, required_text


def redact(session: Session, digest: str, reason: str) -> Receipt:
    """Record why an object is removed, then delete it from the store. So too for its copies."""
    object_name(digest)  # refuses what is no digest
    required_text(reason, "the reason")
    store = session.log.store
    related: dict[str, str] = {}  # by digest, what each is
    states: dict[str, int] = {}

    def build(batch: Batch) -> Receipt:
        chain, receipt = batch.chain, Receipt()
        related.update(_related(digest, stored_imports(store, chain)))
        states.update({each: chain.holdings.state(each) for each in (digest, *related)})
        if not states[digest] and not related:
            cause = "is not an object of this ledger; `show` lists those of an entry"
            raise refuse("bad-redaction", f"{digest} {cause}")
        if states[digest] != REDACTED:
            naming(receipt, batch.add("redaction", RedactionBody(object=digest, reason=reason)))
        for other in related:
            if states[other] not in (NEEDED, REDACTED):
                batch.add("redaction", RedactionBody(object=other, reason=reason))
        return receipt

    receipt = session.commit(build)
    gone = [other for other in related if states[other] != NEEDED]
    # The entries first: the other order could leave an object missing without a reason.
    for each in () if session.dry_run else (digest, *gone):
        writable(store).delete(object_name(each))
    for other in gone:
        if states[other] != REDACTED:
            session.console.note(f"along with it: {related[other]}, {other}")
    for other in related.keys() - gone:
        session.warn(f"{related[other]} stays, as {other}: it is also frozen, or read by a rule")
    session.warn("copies and git history that hold the object keep it; revoke whatever leaked")
    return receipt


def _related(digest: str, imports: list[StoredImport]) -> dict[str, str]:
    """The other objects of each result file that this one is, or is made from, each in words."""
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
    """For each copy that is still held of a redacted file, as another branch may have made."""
    reasons = {redaction["object"]: redaction["reason"] for redaction in redactions(chain).read()}
    owed = {
        copy: RedactionBody(object=copy, reason=reasons[each.source["file"]])
        for each in imports
        for copy in each.copies
        if each.source["file"] in reasons and chain.holdings.state(copy) == ATTACHED
    }
    return list(owed.values())
