"""The entrant's side of a contest: the arm's number, the box, and a file that is made once."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime

from idkmesh_ledger.audit.submission_file import SubmissionFile, read_submission
from idkmesh_ledger.core.claims.contest import has_closed
from idkmesh_ledger.core.model.bodies import SubmissionBody
from idkmesh_ledger.core.model.boxes import LEAST_NUMBER, largest_box, slots_of_a_box
from idkmesh_ledger.core.model.cohort import Cohort
from idkmesh_ledger.core.model.contest import NAME, Numbered, numbered
from idkmesh_ledger.core.model.manifests import SubmittedRow
from idkmesh_ledger.ledger.format.encoding import encode
from idkmesh_ledger.ledger.format.findings import refuse
from idkmesh_ledger.messages import count, shown
from idkmesh_ledger.store.errors import InputError, LedgerError
from idkmesh_ledger.store.objects import digest_of
from idkmesh_ledger.user.places import StrPath
from idkmesh_ledger.write import home
from idkmesh_ledger.write.contest.sealing import content_for, sealed


def name_in(given: str) -> str:
    """The entrant's name in what --arm says: NAME, or NAME/COUNTER."""
    arm = numbered(given)
    if arm is None and not NAME.fullmatch(given):
        raise InputError(
            f"{shown(given)} cannot name an entrant. Use up to 64 ASCII letters, digits, _, - and "
            "dots. NAME/2 also picks the entry's number"
        )
    return arm.name if arm else given


def next_arm(cohort: Cohort, given: str) -> str:
    """The arm as given, if it has a counter. Else the next of that name in the ledger."""
    if numbered(given):
        return given
    arms = filter(None, map(numbered, [*cohort.definition.arms, *cohort.later_arms.read()]))
    highest = max((arm.counter for arm in arms if arm.name == given), default=0)
    arm = Numbered(given, highest + 1).arm
    if numbered(arm) is None:
        raise InputError(f"{given}/{highest} has the highest counter that there is")
    return arm


def zero_tiny_numbers(rows: Sequence[SubmittedRow]) -> list[str]:
    """Put 0 for each number that is too small for a box, as a softmax gives. Gives a warning."""
    zeroed = 0
    for row in rows:
        for numbers in (row.get("values", {}), row.get("metrics", {})):
            for name, value in numbers.items():
                if isinstance(value, float) and 0 < abs(value) < LEAST_NUMBER:
                    numbers[name] = 0.0
                    zeroed += 1
    cause = f"a contest takes no size below {LEAST_NUMBER}"
    return [f"{cause}, so 0 stands for {count(zeroed, 'number')}"] if zeroed else []


def box_up(
    cohort: Cohort, body: SubmissionBody, rows: Sequence[SubmittedRow]
) -> tuple[bytes, bytes]:
    """The submission's box, and its content in the clear, since the entrant cannot open the box."""
    if missing := max(0, slots_of_a_box(cohort) - len(rows)):
        detail = f"the submission lacks {count(missing, 'outcome')}"
        raise refuse("incomplete", f"{detail}. Answer every item, or give an `error` for it")
    content = content_for(cohort, body, rows)
    return sealed(cohort, content, largest_box(cohort)), content


def lateness(cohort: Cohort) -> list[str]:
    """A warning, if the deadline has passed by this machine's clock. The keeper's decides."""
    if not has_closed(cohort, datetime.now(UTC)):
        return []
    return [f"{cohort.id} closed at {cohort.definition.body['contest']['closes']}"]


def _fingerprint(submission: SubmissionFile, rows: Sequence[SubmittedRow]) -> str:
    return digest_of(encode([submission.body, list(rows)]))


def remember(submission: SubmissionFile, rows: Sequence[SubmittedRow]) -> None:
    """Note on this machine what the latest box holds."""
    home.change_settings(submission.ledger, boxed=_fingerprint(submission, rows))


def made_before(
    cohort: Cohort, output: StrPath, wanted: SubmissionBody, rows: Sequence[SubmittedRow]
) -> SubmissionFile | None:
    """The file at `output`, if the latest `submit` made it of just these rows, for this arm.

    No two boxes are alike, so a command that is run again would otherwise use up another entry.
    """
    with suppress(LedgerError):
        earlier = read_submission(output)
        body = earlier.body
        is_latest = home.read_settings(earlier.ledger).get("boxed") == _fingerprint(earlier, rows)
        is_same_arm = wanted["arm"] in (body["arm"], body["arm"].rpartition("/")[0])
        has_same_terms = all(body.get(n) == wanted.get(n) for n in ("freeze", "key", "model"))
        was_overtaken = body["arm"] in cohort.later_arms.read() and not earlier.arm_in(cohort.chain)
        if is_latest and is_same_arm and has_same_terms and not was_overtaken:
            return earlier
    return None
