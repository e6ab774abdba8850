"""How a contest's reveal opens its boxes. The keeper's intake tries each in the same way.

A box is *bad* unless it holds its own signer's valid rows. A keeper can record one all the same,
since no verifier can tell before the reveal. It then fills no slot, and refuses nothing.
"""

from collections.abc import Iterator
from typing import cast

from idkmesh_ledger.core.model import charges
from idkmesh_ledger.core.model.answers import answer_text
from idkmesh_ledger.core.model.bodies import OutcomeBody, SubmissionBody
from idkmesh_ledger.core.model.boxes import (
    BAD_BOX,
    LEAST_NUMBER,
    MOST_NUMBER,
    content_of,
    rows_in,
    slots_of_a_box,
)
from idkmesh_ledger.core.model.cohort import Cohort, get_cohort
from idkmesh_ledger.core.model.manifests import SubmittedRow
from idkmesh_ledger.core.model.track import Track, later_tracks, named_track
from idkmesh_ledger.core.model.unicode_17 import changed_characters
from idkmesh_ledger.core.rules.outcome import Intake
from idkmesh_ledger.core.rules.submission import is_outsider, outcome_of, record_row
from idkmesh_ledger.core.verdicts import charging
from idkmesh_ledger.ledger.format.entry import Entry
from idkmesh_ledger.ledger.format.findings import RefusedError, refuse
from idkmesh_ledger.ledger.verify.chain import Chain
from idkmesh_ledger.ledger.verify.holdings import raw_digest
from idkmesh_ledger.messages import shown

_LONGEST_CAUSE = 300


def open_all(chain: Chain, cohort_id: str, secret: bytes) -> None:
    """Fill the slots of each submission from its box. Views of the cohort are stale afterwards."""
    tracks = later_tracks(get_cohort(chain, cohort_id))
    for arm in [track.later_arm for track in tracks if track.is_boxed]:
        try:
            with chain.pages.atomically():
                open_box(named_track(get_cohort(chain, cohort_id), arm), secret)
        except RefusedError as error:
            track = named_track(get_cohort(chain, cohort_id), arm)
            track.take_out_of_box()
            track.note_caution(BAD_BOX, why_bad(error))


def why_bad(refusal: RefusedError) -> str:
    """A sentence on a box that was refused. It may quote a stranger's row, so it is cut short."""
    return f"its box is bad: {refusal.findings[0].detail[:_LONGEST_CAUSE]}"


def open_box(track: Track, secret: bytes) -> None:
    """Fill the slots of one submission, while its cohort is sealed. Refuses a bad box."""
    # 1. The box is within the size that the cohort's slots allow, and the secret opens it.
    fill_from(track, content_of(track.cohort, submission_of(track), secret))


def fill_from(track: Track, content: bytes) -> None:
    """Fill the slots of one submission from its opened box. Refuses a bad box."""
    assert track.joining
    reading = charging.of_a_byte(track.cohort) * len(content)
    track.chain.allowance.spend(charges.LISTED_ROW * track.expected + reading)
    track.take_out_of_box()
    intake = Intake(track, is_by_other_key=is_outsider(track))
    # 2. It names the submission's key, freeze and counter, and has as many rows as slots.
    for row in rows_of(track, content):
        # 3. Each row fills its slot as that of an open submission would.
        outcome = outcome_of(submission_of(track), row, track.cohort)
        # 4. No answer has one of the few characters that a later Unicode treats anew. They could
        #    stop the reveal, and a box of them takes minutes to read.
        _require_plain_characters(outcome)
        # 5. No number is so long, as an exact fraction, that a verifier would give up.
        _require_short_numbers(outcome)
        record_row(intake, outcome, track.joining.seq)
        if track.chain.on_row:
            track.chain.on_row(0)


def submission_of(track: Track) -> SubmissionBody:
    """The body of the entry that submitted a track."""
    assert track.joining and track.submitter
    return cast(SubmissionBody, track.joining.body)


def rows_of(track: Track, content: bytes) -> Iterator[SubmittedRow]:
    """The rows in the track's opened box. The iterator reads no state, so it may be used later."""
    slots, rules = slots_of_a_box(track.cohort), track.cohort.version.number
    return rows_in(content, submission_of(track), slots, rules)


def _require_plain_characters(outcome: OutcomeBody) -> None:
    for answer in outcome.get("candidate", {}).values():
        if characters := changed_characters(answer_text(answer)):
            cause = f"U+{ord(characters[0]):04X}, which versions of Unicode read differently"
            raise refuse(BAD_BOX, f"the answer to {shown(outcome['item'])} has {cause}")


def _require_short_numbers(outcome: OutcomeBody) -> None:
    for name, value in (*outcome.get("values", {}).items(), *outcome.get("metrics", {}).items()):
        if not isinstance(value, str) and value and not LEAST_NUMBER <= abs(value) <= MOST_NUMBER:
            allowed = f"a contest takes 0, and sizes from {LEAST_NUMBER} to {MOST_NUMBER}"
            found = f"{shown(name)} of {shown(outcome['item'])} is {value}"
            raise refuse(BAD_BOX, f"{found}: {allowed}")


def show_outcomes(cohort: Cohort, secret: bytes, reveal: Entry) -> None:
    """Tell the chain's observer of each row of each good box, as an outcome of its submission."""
    observer = cohort.chain.observer
    if observer is None:
        return
    for track in later_tracks(cohort):
        if track.joining and track.submitter and not track.has_bad_box:
            body, joining = submission_of(track), track.joining
            entry = reveal._replace(
                kind="outcome", seq=joining.seq, time=joining.time, digest=raw_digest(joining.id)
            )
            for row in rows_of(track, content_of(cohort, body, secret)):
                observer(entry._replace(body=dict(outcome_of(body, row, cohort))))
