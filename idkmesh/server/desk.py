"""A server's work on its ledger. All state is there, so several servers can share one bucket."""

import re
import time
from collections.abc import Iterator
from datetime import UTC, datetime
from threading import Event
from typing import NamedTuple

from idkmesh_ledger.audit.signers import read_signers
from idkmesh_ledger.audit.submission_file import SubmissionFile
from idkmesh_ledger.core.model.boxes import largest_box
from idkmesh_ledger.core.model.cohort import Cohort, all_cohorts, get_cohort
from idkmesh_ledger.core.verdicts.ranking import Ranker
from idkmesh_ledger.ledger.format.findings import refuse
from idkmesh_ledger.ledger.format.public_keys import fingerprint
from idkmesh_ledger.ledger.format.segments import SEGMENT_NAME
from idkmesh_ledger.ledger.verify.chain import Chain
from idkmesh_ledger.ledger.verify.holdings import ATTACHED, NEEDED
from idkmesh_ledger.ledger.verify.roster import AUTHOR
from idkmesh_ledger.ledger.verify.strays import GIT_FILES
from idkmesh_ledger.ledger.write.log import writable
from idkmesh_ledger.messages import some
from idkmesh_ledger.store.errors import InputError
from idkmesh_ledger.store.names import CHECKPOINT
from idkmesh_ledger.user.places import StrPath
from idkmesh_ledger.write.close.publishing import append_standings, due_standings
from idkmesh_ledger.write.contest.intake import Intake, admit, proof_of, secret_of_boxes, take_box
from idkmesh_ledger.write.session import Session

LOOK_SECONDS = 10.0  # between looks for submissions that came another way
RETRY_SECONDS = 600.0  # before an arm that got no standing is tried again

_OBJECT = re.compile(r"objects/([0-9a-f]{2})/([0-9a-f]{62})")


class Taken(NamedTuple):
    """What the sender of a recorded submission is told."""

    arm: str
    entry: str | None
    seq: int | None
    receipt: str  # the text of a .tlog-proof


class Desk:
    """Takes one contest's submissions, and publishes its standings. Any thread may call it."""

    def __init__(
        self,
        session: Session,
        cohort_id: str | None,
        signers: StrPath | None,
        secret: StrPath | None,
    ) -> None:
        self._session, self._signers, self._secret_file = session, signers, secret
        self._retry_at: dict[str, float] = {}  # by arm
        self.has_work = Event()
        writable(session.log.store)
        if signers is not None:
            for warning in read_signers(signers).warnings:
                self.warn(warning)
        keeper = session.signer.public

        def read_terms(chain: Chain) -> tuple[str, int, bytes]:
            chain.roster.require(keeper, AUTHOR, "serve")
            cohort = _contest_in(chain, cohort_id)
            # Once it is revealed, the server only shows it, and gives old receipts again.
            box_secret = secret_of_boxes(chain, cohort.id, secret) if cohort.is_sealed else b""
            return cohort.id, largest_box(cohort), box_secret

        self.cohort_id, self.largest_box, box_secret = session.read(read_terms)
        self._intake = Intake(box_secret)

    def warn(self, message: str) -> None:
        """Tell the keeper, and nobody else."""
        self._session.console.warn(message)

    def file(self, name: str) -> Iterator[bytes] | None:
        """A file of the ledger. None for any other, though the folder or the bucket may have it."""
        if found := _OBJECT.fullmatch(name):
            is_public = self._is_named(f"b3:{found[1]}{found[2]}")
        else:
            is_public = name in (CHECKPOINT, *GIT_FILES) or bool(SEGMENT_NAME.fullmatch(name))
        return self._session.log.store.stream(name) if is_public else None

    def _is_named(self, digest: str) -> bool:
        """Whether an entry names this object, which makes it public.

        A reveal that died before its commit leaves the key among the objects, unnamed.
        """

        def is_named(chain: Chain) -> bool:
            return chain.holdings.state(digest) in (ATTACHED, NEEDED)

        # A no from memory is not final: another writer may have named it since.
        return self._session.log.recall(is_named) or self._session.read(is_named)

    def look_at(self, submission: SubmissionFile) -> None:
        """Refuse all that can be refused before the box has arrived."""
        if submission.body["cohort"] != self.cohort_id:
            raise refuse("not-frozen", f"this server takes submissions to {self.cohort_id} alone")
        if not self._is_listed(submission.submitter):
            is_recorded = self._session.read(lambda chain: bool(submission.arm_in(chain)))
            if not is_recorded:
                key = fingerprint(submission.submitter)
                raise refuse("unlisted", f"key {key} is not on the list. Ask the keeper to add it")
        self._session.begin().rehearse(lambda batch: admit(batch, submission))

    def _is_listed(self, key: bytes) -> bool:
        if self._signers is None:
            return True
        return read_signers(self._signers).name_of(key, datetime.now(UTC)) is not None

    def take(self, submission: SubmissionFile) -> Taken:
        """Record a submission. It is durable, and under a checkpoint, when this returns."""
        verb = self._session.begin()
        receipt = take_box(verb, submission, self._intake)
        proof = proof_of(verb, receipt)
        if receipt.written:
            verb.console.note(f"entry {receipt.seq}: {receipt.arm}, by {receipt.submitter}")
        self.has_work.set()
        return Taken(receipt.arm, receipt.entry, receipt.seq, proof.encode().decode())

    def publish_a_standing(self) -> bool:
        """Try to publish the standing of the first arm that needs one. False if none is due."""
        now = time.monotonic()
        due = self._session.read(self._due_arms)
        arm = next((arm for arm in due if self._retry_at.get(arm, now) <= now), None)
        if arm is None:
            return False
        self._retry_at[arm] = now + RETRY_SECONDS
        verb = self._session.begin()
        try:
            receipt = append_standings(verb, self.cohort_id, self._secret_file, False, [arm])
        except InputError as error:  # such as the script's failure, which the sender never sees
            self.warn(str(error))
            return True
        except Exception:
            self._retry_at[arm] = now + LOOK_SECONDS  # the store may soon be back
            raise
        verb.log.flush()
        if arm not in receipt.waiting:
            del self._retry_at[arm]
        return True

    def _due_arms(self, chain: Chain) -> list[str]:
        cohort = get_cohort(chain, self.cohort_id)
        if not cohort.is_sealed or Ranker(cohort).by is None:
            return []
        return [due.arms[0] for due in due_standings(cohort)]


def _contest_in(chain: Chain, cohort_id: str | None) -> Cohort:
    """The named contest, or else the only one that is running, or else the only one."""
    contests = [cohort for cohort in all_cohorts(chain) if cohort.is_contest and cohort.is_frozen]
    if cohort_id is not None:
        chosen = [cohort for cohort in contests if cohort.id == cohort_id]
    else:
        chosen = [each for each in contests if each.is_sealed and not each.is_burned] or contests
    if len(chosen) == 1:
        return chosen[0]
    if not contests:
        raise InputError("this ledger has no contest. `freeze` a cohort file with [contest] first")
    names = some(cohort.id for cohort in contests)
    raise InputError(f"name one contest with --cohort; this ledger has {names}")
