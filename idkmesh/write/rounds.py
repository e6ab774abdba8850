"""Which round of the beacon a freeze or an amendment names, and what its author must hear."""

import time

from idkmesh_ledger.core.claims.draw import MARGIN
from idkmesh_ledger.core.model.cohort import Cohort
from idkmesh_ledger.ledger.anchors.beacon import due_at, first_round_from
from idkmesh_ledger.ledger.anchors.evidence import Attested
from idkmesh_ledger.ledger.format.times import iso_time, moment
from idkmesh_ledger.ledger.verify.anchor_entries import Anchor, anchor_records
from idkmesh_ledger.readers.draw_settings import Timing, stored_timing
from idkmesh_ledger.write.session import Session


def recorded_timing(cohort: Cohort) -> Timing:
    """The timing of the cohort's draw, from the stored file of its draft or its governing terms."""
    source = cohort.definition.body.get("source")
    return stored_timing(cohort.chain.holdings.read(source) if source else b"")


def is_too_near(round_number: int) -> bool:
    """Whether an anchor that is made now comes too late for this round."""
    return time.time() > (due_at(round_number) - MARGIN).timestamp()


def anchors_at_face_value(cohort: Cohort) -> list[Anchor]:
    """The ledger's anchors, each taken as trusted. Empty if the cohort has no draw.

    An author gives no certificate, and must not hear that a draw is unanchored for want of one.
    """
    if cohort.round is None:
        return []
    from idkmesh_ledger.ledger.anchors.timestamp import parse_response  # slow to load

    anchors = []
    for record in anchor_records(cohort.chain).read():
        kind, when = "cosignature", moment(record["written"])
        if "timestamp" in record:
            token = parse_response(cohort.chain.holdings.read(record["timestamp"]))
            kind, when = "timestamp", token.time
        attested = Attested(by=("unchecked",), time=when)
        anchors.append(Anchor(record["seq"], record["size"], record["written"], kind, attested))
    return anchors


def name_round(session: Session, cohort: Cohort, timing: Timing) -> int:
    """The round for terms that come to govern now. Warns of what would weaken the claim."""
    round_number = timing.round or first_round_from(time.time() + timing.wait)
    warnings = []
    if timing.round and is_too_near(timing.round):
        due = due_at(timing.round)
        when = "was" if due.timestamp() < time.time() else "is"
        warnings.append(
            f"draw-not-anchored: round {timing.round} {when} due at {iso_time(due)}, and an anchor "
            "counts only five minutes or more before that. Name a later round, or give a `wait`"
        )
    elif not timing.round and timing.wait <= MARGIN.total_seconds():
        warnings.append(
            "draw-not-anchored: an anchor counts only five minutes or more before the round, so "
            'this `wait` leaves no time for one. Give a longer one, such as "10m"'
        )
    if cohort.round not in (None, round_number) and is_too_near(cohort.round or 0):
        warnings.append(
            f"redrawn: these terms name another round, and it is too late to give up round "
            f"{cohort.round} unseen. To keep it, `append draw {cohort.id}` comes first; no "
            "amendment then governs"
        )
    session.caution(warnings)
    return round_number
