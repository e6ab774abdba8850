"""The keeper takes a box in. Nothing here reads the key or the split, or runs a script.

So whether a box is taken, and what is said of it, tells its sender nothing of those.
"""

from typing import NamedTuple

from idkmesh_ledger.audit.browsing import entry_at
from idkmesh_ledger.audit.submission_file import SubmissionFile
from idkmesh_ledger.core.claims.blind import is_blind
from idkmesh_ledger.core.claims.contest import breach_of_policy
from idkmesh_ledger.core.claims.subject import LedgerFacts
from idkmesh_ledger.core.model.boxes import box_secret
from idkmesh_ledger.core.model.cohort import get_cohort
from idkmesh_ledger.core.model.track import Track, find_later_track
from idkmesh_ledger.core.rules.reveal import require_frozen_box_key
from idkmesh_ledger.ledger.format import merkle
from idkmesh_ledger.ledger.format.entry import Entry, parse_entry
from idkmesh_ledger.ledger.format.findings import RefusedError, refuse, well_formed
from idkmesh_ledger.ledger.format.proof import Proof
from idkmesh_ledger.ledger.format.public_keys import fingerprint
from idkmesh_ledger.ledger.format.segments import Walk
from idkmesh_ledger.ledger.verify.chain import Chain
from idkmesh_ledger.ledger.verify.replay import read_checkpoint, stated_size
from idkmesh_ledger.ledger.write.batch import Batch
from idkmesh_ledger.store.base import Store
from idkmesh_ledger.store.errors import UnavailableError
from idkmesh_ledger.user.arm_names import require_arm_names
from idkmesh_ledger.user.places import StrPath
from idkmesh_ledger.write.contest.trials import tried_content
from idkmesh_ledger.write.receipts import SubmissionReceipt
from idkmesh_ledger.write.secrets import opening_of, secret_for
from idkmesh_ledger.write.session import Session


class Intake(NamedTuple):
    """The keeper's terms for taking boxes."""

    secret: bytes  # the key that opens the boxes
    waives_policy: bool = False  # whether to ignore the deadline and the daily quota


def secret_of_boxes(chain: Chain, cohort_id: str, secret_file: StrPath | None) -> bytes:
    """The key that opens a contest's boxes. Refuses a wrong secret: every box would seem bad."""
    cohort = get_cohort(chain, cohort_id)
    secret = secret_for(chain.id, cohort_id, secret_file)
    opening_of(cohort, secret)
    require_frozen_box_key(cohort, secret.salt)
    return box_secret(secret.salt)


def admit(batch: Batch, submission: SubmissionFile, waives_policy: bool = False) -> Track:
    """Add the entry, unless the ledger has it. This can be tried before the box has come."""
    submission.require_for(batch.chain)
    if known := submission.arm_in(batch.chain):
        return known
    with well_formed():
        require_arm_names(submission.body["arm"], submission.body.get("model"))
    require_free_counter(batch.chain, submission)
    batch.add("submission", submission.body)
    track = submission.arm_in(batch.chain)
    assert track
    if not waives_policy and (breach := breach_of_policy(track)):
        raise RefusedError([breach])
    return track


def require_free_counter(chain: Chain, submission: SubmissionFile) -> None:
    """Refuse an arm that is taken, as the rule would, but with the remedy that suits a contest."""
    body = submission.body
    taken = find_later_track(get_cohort(chain, body["cohort"]), body["arm"])
    if taken and taken.submitter == submission.submitter:
        raise refuse(
            "duplicate-arm",
            f"{body['arm']} is another submission of this key. Submit to a newer copy of the "
            "ledger, or pick a higher number with --arm NAME/NUMBER",
        )
    if taken and taken.submitter:
        detail = f"the name in {body['arm']} belongs to key {fingerprint(taken.submitter)}"
        raise refuse("name-taken", f"{detail}. Sign with that key, or choose another name")


def take_box(session: Session, submission: SubmissionFile, intake: Intake) -> SubmissionReceipt:
    """Record a submission whose box is good. Given one that is recorded, name its entry again."""
    assert submission.box is not None
    box = submission.box
    session.leaks.pass_over(submission.body["box"])  # it is noise, and `submit` searched its rows

    def build(batch: Batch) -> SubmissionReceipt:
        batch.put(box)
        track = admit(batch, submission, intake.waives_policy)
        assert track.joining
        receipt = SubmissionReceipt(
            entry=track.joining.id,
            seq=track.joining.seq,
            cohort=track.cohort.id,
            arm=submission.body["arm"],
            submitter=fingerprint(submission.submitter),
            outcomes=track.expected,
            blind=is_blind(track, LedgerFacts(batch.chain).siblings),
        )
        if batch.count:
            tried_content(track, intake.secret)
        return receipt

    return session.commit(build)


def proof_of(session: Session, receipt: SubmissionReceipt) -> Proof:
    """The proof that a recorded submission is under the checkpoint which the store now has."""
    seq, store = receipt.seq or 0, session.log.store
    session.log.flush()
    note = read_checkpoint(store)  # before the chain, which then has all that it covers
    if note is None or stated_size(note) <= seq:
        raise UnavailableError(f"entry {seq} is recorded, but no checkpoint covers it yet")

    def prove(chain: Chain) -> Proof:
        try:
            chain.check_note(note)
        except ValueError as error:
            raise UnavailableError(f"the ledger's checkpoint is wrong: {error}") from None
        entry = _entry_at(store, chain, seq)
        if entry.id != receipt.entry:
            raise refuse("duplicate-arm", f"it is in a branch that entry {seq} keeps")
        hashes = merkle.inclusion_proof(chain.tree.subtree, seq, stated_size(note))
        return Proof(seq, hashes, note, entry.raw)

    return session.read(prove)


def _entry_at(store: Store, chain: Chain, seq: int) -> Entry:
    """The entry with this seq, without walking the log if it starts a segment.

    A submission does, unless the ledger was copied since.
    """
    first = next(iter(Walk(store, seq)), b"")
    return parse_entry(first) if chain.holds(seq, first) else entry_at(store, chain, seq)
