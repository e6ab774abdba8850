"""What a claim says of a draw: whether its terms were fixed before anyone could know the round."""

from collections.abc import Sequence
from datetime import timedelta

from idkmesh_ledger.core.claims.fields import DrawClaim
from idkmesh_ledger.core.model.cohort import Cohort
from idkmesh_ledger.core.rules.result_files import CLOCK_SKEW
from idkmesh_ledger.ledger.anchors.beacon import due_at
from idkmesh_ledger.ledger.format.times import iso_time
from idkmesh_ledger.ledger.verify.anchor_entries import Anchor

MARGIN = timedelta(microseconds=CLOCK_SKEW)  # an authority's or a witness's clock may be slow


def draw_of(cohort: Cohort, anchors: Sequence[Anchor]) -> DrawClaim | None:
    """The claim about a cohort's draw. None for a draft, and for a cohort that has no draw."""
    if cohort.round is None:
        return None
    draw = cohort.state.draw
    return DrawClaim(
        round=cohort.round,
        time=iso_time(due_at(cohort.round)),
        anchored=is_shown_before(cohort.freeze.seq, cohort.round, anchors),
        items=cohort.item_count if cohort.has_sample else None,
        pool=cohort.items.count,
        randomness=draw.randomness.hex() if draw else None,
    )


def is_shown_before(seq: int, round_number: int, anchors: Sequence[Anchor]) -> bool:
    """Whether a trusted anchor shows that this entry existed five minutes before the round."""
    latest = due_at(round_number) - MARGIN
    return any(
        anchor.by and anchor.size > seq and anchor.time and anchor.time <= latest
        for anchor in anchors
    )
