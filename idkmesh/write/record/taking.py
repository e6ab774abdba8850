"""`append submission`: the keeper takes in the files that outsiders signed."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from traceback import clear_frames

from idkmesh_ledger.audit.submission_file import SubmissionFile, parts_of_rows, read_submission
from idkmesh_ledger.core.claims.blind import is_blind
from idkmesh_ledger.core.claims.subject import LedgerFacts
from idkmesh_ledger.core.model.cohort import all_cohorts, get_cohort
from idkmesh_ledger.ledger.format.findings import refuse
from idkmesh_ledger.ledger.format.public_keys import fingerprint
from idkmesh_ledger.ledger.verify.chain import Chain
from idkmesh_ledger.ledger.write.batch import Batch
from idkmesh_ledger.store.errors import LedgerError
from idkmesh_ledger.user.arm_names import require_arm_names
from idkmesh_ledger.user.console import StoppedError
from idkmesh_ledger.user.places import StrPath
from idkmesh_ledger.write.contest.intake import Intake, secret_of_boxes, take_box
from idkmesh_ledger.write.receipts import SubmissionReceipt
from idkmesh_ledger.write.record.sources import located
from idkmesh_ledger.write.record.submitting import answers_blob
from idkmesh_ledger.write.session import Session, naming


@dataclass(frozen=True)
class TakenFile:
    """What became of one of several files: it has a `receipt`, or else an `error`."""

    file: str
    receipt: SubmissionReceipt | None
    error: LedgerError | None


def append_submissions(
    append: Callable[[StrPath], SubmissionReceipt], files: Sequence[StrPath]
) -> Iterator[TakenFile]:
    """`append` each file. Each is a commit of its own, so a refusal stops no other."""
    for file in files:
        try:
            yield TakenFile(str(file), append(file), None)
        except StoppedError:
            raise
        except LedgerError as error:
            clear_frames(error.__traceback__)  # they hold the file's content
            yield TakenFile(str(file), None, error)


def append_submission(
    session: Session, file: StrPath, secret_file: StrPath | None, waives_policy: bool
) -> SubmissionReceipt:
    """Record the file that `submit` wrote, as a later arm with all its outcomes."""
    only_boxed, parts = session.read(_takes_only_boxes), session.read(_most_parts)
    submission = read_submission(file, only_boxed=only_boxed, parts=parts)
    if submission.box is None:
        return _take_rows(session, submission, file)

    def read_secret(chain: Chain) -> bytes:
        submission.require_for(chain)
        cohort = get_cohort(chain, submission.body["cohort"])
        is_running = cohort.is_frozen and cohort.is_contest and cohort.is_sealed
        # Else the rules refuse it, or it is recorded already, and no box is opened.
        return secret_of_boxes(chain, cohort.id, secret_file) if is_running else b""

    with located(str(file)):
        return take_box(session, submission, Intake(session.read(read_secret), waives_policy))


def _takes_only_boxes(chain: Chain) -> bool:
    """Whether every frozen cohort is a contest, so that no large JSON need be parsed."""
    cohorts = [cohort for cohort in all_cohorts(chain) if cohort.is_frozen]
    return bool(cohorts) and all(cohort.is_contest for cohort in cohorts)


def _most_parts(chain: Chain) -> int:
    """The most lists, objects and texts that the rows of a submission with no box could need."""
    cohorts = (each for each in all_cohorts(chain) if each.is_frozen and not each.is_contest)
    return max(map(parts_of_rows, cohorts), default=0)


def _take_rows(session: Session, submission: SubmissionFile, file: StrPath) -> SubmissionReceipt:
    body, answers = submission.body, answers_blob(submission.rows)
    with located(str(file)):
        require_arm_names(body["arm"], body.get("model"))
    session.caution(session.leaks.in_rows(submission.rows, Path(file).name))

    def build(batch: Batch) -> SubmissionReceipt:
        with located(str(file)):
            submission.require_for(batch.chain)
            arm = submission.arm_in(batch.chain)
            if arm and arm.joining:
                raise refuse("duplicate-arm", f"it is in the ledger, at entry {arm.joining.seq}")
            batch.put(answers)
            entry = batch.add("submission", body)
        arm = submission.arm_in(batch.chain)
        assert arm
        receipt = SubmissionReceipt(
            cohort=body["cohort"],
            arm=body["arm"],
            submitter=fingerprint(submission.submitter),
            outcomes=arm.tally.outcomes,
            blind=is_blind(arm, LedgerFacts(batch.chain).siblings),
        )
        return naming(receipt, entry)

    return session.commit(build)
