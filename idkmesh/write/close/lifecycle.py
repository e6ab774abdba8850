"""Short verbs: burns, supersessions, disclosures and upgrades."""

from idkmesh_ledger import schemas
from idkmesh_ledger.core.model.bodies import (
    BurnBody,
    DisclosureBody,
    SupersessionBody,
    UpgradeBody,
)
from idkmesh_ledger.core.model.cohort import get_cohort
from idkmesh_ledger.core.model.track import frozen_track
from idkmesh_ledger.core.model.track_state import Disclosure
from idkmesh_ledger.ledger.format.entry import Entry
from idkmesh_ledger.ledger.verify.administration import NEWEST_RULES
from idkmesh_ledger.ledger.verify.chain import Chain
from idkmesh_ledger.ledger.write.batch import Batch
from idkmesh_ledger.store.errors import InputError
from idkmesh_ledger.write.receipts import Receipt
from idkmesh_ledger.write.session import Session, naming, required_text


def burn(session: Session, cohort_id: str, cause: str, reason: str) -> Receipt:
    """Withdraw a frozen cohort for good. The same cause and reason are recorded only once."""
    causes = schemas.load("entries")["$defs"]["burn"]["properties"]["cause"]["enum"]
    if cause not in causes:
        raise InputError(f"{cause!r} is not a cause; choose from {', '.join(causes)}")
    required_text(reason, "the reason")

    def build(batch: Batch) -> Receipt:
        cohort = get_cohort(batch.chain, cohort_id)
        if any(
            (earlier.cause, earlier.reason) == (cause, reason) for earlier in cohort.state.burns
        ):
            return Receipt(cohort=cohort_id)
        body = BurnBody(cohort=cohort_id, freeze=cohort.freeze.id, cause=cause, reason=reason)
        return naming(Receipt(cohort=cohort_id), batch.add("burn", body))

    return session.commit(build)


def add_supersession(batch: Batch, old: str, new: str, reason: str) -> Entry | None:
    """Record that the cohort `new` replaces `old`, unless the ledger says so already."""
    if old in get_cohort(batch.chain, new).state.supersedes:
        return None
    return batch.add("supersession", SupersessionBody(old=old, new=new, reason=reason))


def backwards(chain: Chain, old: str, new: str) -> list[str]:
    """A warning, if the successor was frozen before the cohort that it would supersede."""
    replaced, successor = get_cohort(chain, old), get_cohort(chain, new)
    if not (replaced.is_frozen and successor.is_frozen) or old in successor.state.supersedes:
        return []
    if successor.freeze.seq >= replaced.freeze.seq:
        return []
    return [
        f"{new} was frozen before {old}, yet would supersede it for good. "
        "Are the two swapped? The order is OLD NEW"
    ]


def supersede(session: Session, old: str, new: str, reason: str) -> Receipt:
    """Commit a supersession, after a warning if the two cohorts seem to be swapped."""
    required_text(reason, "the reason")
    session.caution(session.read(lambda chain: backwards(chain, old, new)))
    return session.commit(
        lambda batch: naming(Receipt(cohort=new), add_supersession(batch, old, new, reason))
    )


def add_disclosure(batch: Batch, body: DisclosureBody) -> Entry | None:
    """Add a disclosure of a cohort, unless it has that very one already."""
    for earlier in frozen_track(get_cohort(batch.chain, body["cohort"])).disclosures:
        if earlier == Disclosure(earlier.seq, body["text"], body.get("item"), "void" in body):
            return None
    return batch.add("disclosure", body)


def disclose(session: Session, cohort_id: str, text: str, items: list[str], void: bool) -> Receipt:
    """Add a disclosure about each item, or about the whole cohort if none is given."""
    body = DisclosureBody(cohort=cohort_id, text=required_text(text, "the text"))
    if void:
        if not items:
            raise InputError("a void needs the item to void; give --item")
        body["void"] = True

    def build(batch: Batch) -> Receipt:
        receipt = Receipt(cohort=cohort_id)
        for item in items:
            naming(receipt, add_disclosure(batch, {**body, "item": item}))
        if not items:
            naming(receipt, add_disclosure(batch, body))
        return receipt

    return session.commit(build)


def upgrade(session: Session) -> Receipt:
    """Move the ledger to the newest rules, unless it has them."""

    def build(batch: Batch) -> Receipt:
        if batch.chain.rules == NEWEST_RULES:
            return Receipt()
        return naming(Receipt(), batch.add("upgrade", UpgradeBody(rules=NEWEST_RULES)))

    return session.commit(build)
