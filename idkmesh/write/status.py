"""`status`: where each cohort stands, from the index. It is no verification."""

from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import islice
from typing import NotRequired, TypedDict

from idkmesh_ledger.audit.browsing import named_cohort
from idkmesh_ledger.core.claims.contest import has_closed
from idkmesh_ledger.core.claims.draw import MARGIN
from idkmesh_ledger.core.history.examples import (
    can_be_calibrated,
    current_calibration,
    has_examples,
)
from idkmesh_ledger.core.model.cohort import Cohort, all_cohorts
from idkmesh_ledger.core.model.examples import GREEN, MISSING, RED
from idkmesh_ledger.core.model.slots import Slot
from idkmesh_ledger.core.model.track import (
    DRAFT,
    FROZEN,
    Track,
    frozen_track,
    later_tracks,
    tracks_of,
)
from idkmesh_ledger.ledger.anchors.beacon import due_at
from idkmesh_ledger.ledger.format.times import iso_time
from idkmesh_ledger.ledger.verify.anchor_entries import anchor_records
from idkmesh_ledger.ledger.verify.chain import Chain
from idkmesh_ledger.write import home
from idkmesh_ledger.write.receipts import DrawStatus

MAX_LISTED_SLOTS = 100_000

OpenSlot = TypedDict("OpenSlot", {"item": str, "arm": str, "repeat": int, "try": int})


class LaterArmStatus(TypedDict):
    """Where an arm stands that joined after the freeze."""

    arm: str | None
    state: str
    order: str
    outcomes: int
    missing: int
    verdict: str | None


class CohortStatus(TypedDict):
    """Where a cohort stands. The counts and the verdict are those of its frozen arms."""

    id: str
    title: str
    state: str
    definition_digest: str
    freeze: str | None
    order: str
    items: int
    arms: list[str]
    later_arms: list[LaterArmStatus]
    calibration: str
    sealed: bool
    draw: DrawStatus | None
    outcomes: int
    errored: int
    missing: int
    unfinished_runs: int
    verdict: str | None
    supersedes: list[str]
    superseded_by: list[str]
    next: list[str]  # the words of a command
    open_slots: NotRequired[list[OpenSlot]]


class Status(TypedDict):
    """The output of `status`."""

    origin: str
    size: int
    head: str
    rules: int
    cohorts: list[CohortStatus]


def _draft_step(cohort: Cohort) -> list[str]:
    if cohort.definition.unfreezable:
        return ["append", "cohort", "FILE"]
    calibration = current_calibration(cohort)
    if calibration:
        is_ready = calibration.status == GREEN
    else:  # `freeze` runs whatever examples there are
        is_ready = not can_be_calibrated(cohort) or has_examples(cohort)
    return ["freeze", cohort.id] if is_ready else ["calibrate", cohort.id, "EXAMPLES"]


def _awaits_anchor(track: Track) -> bool:
    """Whether the track lacks an anchor, and one would still count: no run or outcome has come."""
    sizes = (anchor["size"] for anchor in anchor_records(track.chain).read())
    is_covered = max(sizes, default=0) > track.start.seq
    is_about_later_arms = track.cohort.is_contest or not track.arms
    judged = tracks_of(track.cohort) if is_about_later_arms else [track]
    has_begun = any(each.tally.first is not None for each in judged)
    return track.order == "chain-order" and not has_begun and not is_covered


def _next_step(track: Track) -> list[str]:
    """The words of a command that the cohort can take now. Capitals are the user's to fill in."""
    cohort = track.cohort
    if track.stage == DRAFT:
        return _draft_step(cohort)
    if track.stage != FROZEN:
        return ["verify-chain"]
    if _awaits_anchor(track):
        is_named = {"tsa", "policy"} & home.read_settings(cohort.chain.id).keys()
        return ["anchor"] if is_named else ["anchor", "--tsa", "sigstore"]
    if cohort.awaits_draw:
        return ["append", "draw", cohort.id, "--relay", "drand"]
    if cohort.is_contest and cohort.is_sealed and not track.missing:
        is_over = has_closed(cohort, datetime.now(UTC))
        return ["append", "reveal", cohort.id] if is_over else ["serve", "--signers", "FILE"]
    if not track.arms and not cohort.is_sealed:
        return ["leaderboard", "--cohort", cohort.id]
    if not track.missing:
        return ["append", "reveal", cohort.id] if cohort.is_sealed else ["verdict", cohort.id]
    if cohort.state.revealed is None and "runner" in cohort.definition.body:
        return ["run", cohort.id, "--collect", "RESULTS", "--", "COMMAND"]
    if cohort.state.revealed is None:
        return ["append", "outcome", cohort.id, "RESULTS"]
    return ["verdict", cohort.id, "--incomplete", "REASON"]


def _calibration_status(cohort: Cohort) -> str:
    if not can_be_calibrated(cohort):
        return "not-applicable"
    freeze = cohort.state.freeze
    latest = cohort.state.calibration if freeze else current_calibration(cohort)
    status = latest.status if latest else MISSING
    was_green = freeze and freeze.calibration and freeze.calibration.status == GREEN
    return "waived" if freeze and not was_green and status != RED else status


def draw_status(cohort: Cohort) -> DrawStatus | None:
    """Where the cohort's draw stands. None for a draft, and for a cohort that has no draw."""
    if cohort.round is None:
        return None
    due, draw = due_at(cohort.round), cohort.state.draw
    return DrawStatus(
        round=cohort.round,
        time=iso_time(due),
        anchor_by=iso_time(due - MARGIN),
        items=cohort.item_count if cohort.has_sample else None,
        randomness=draw.randomness.hex() if draw else None,
    )


def _cohort_status(cohort: Cohort) -> CohortStatus:
    track = frozen_track(cohort)
    return {
        "id": cohort.id,
        "title": cohort.definition.title,
        "state": track.stage,
        "definition_digest": cohort.definition.digest,
        "freeze": cohort.freeze.first_id if cohort.is_frozen else None,
        "order": track.order,
        "items": cohort.items.count,
        "arms": list(track.arms),
        "later_arms": [
            {
                "arm": later.later_arm,
                "state": later.stage,
                "order": later.order,
                "outcomes": later.tally.outcomes,
                "missing": later.missing,
                "verdict": later.verdict,
            }
            for later in later_tracks(cohort)
        ],
        "calibration": _calibration_status(cohort),
        "sealed": cohort.is_sealed,
        "draw": draw_status(cohort),
        "outcomes": track.tally.outcomes,
        "errored": track.tally.errored,
        "missing": track.missing,
        "unfinished_runs": sum(run.status is None for run in track.runs.read().values()),
        "verdict": track.verdict,
        "supersedes": list(cohort.state.supersedes),
        "superseded_by": list(cohort.state.superseded_by),
        "next": _next_step(track),
    }


def open_slots(track: Track) -> Iterator[OpenSlot]:
    """The track's slots that can take an outcome: empty, or with an error and a try left."""
    cohort, definition = track.cohort, track.cohort.definition
    if track.stage != FROZEN or track.is_closed_by_reveal or cohort.awaits_draw:
        return
    for position, item in enumerate(cohort.item_ids()):
        if position not in cohort.counted:
            continue
        arms = definition.tasks[item].arms if cohort.is_mesh else track.arms
        for arm in arms:
            for repeat in range(1, definition.repeats + 1):
                tries = track.slots.tries(Slot(position, track.arm_number(arm), repeat))
                if track.takes_another(tries):
                    yield {"item": item, "arm": arm, "repeat": repeat, "try": len(tries) + 1}


def status(chain: Chain, cohort_id: str | None, missing: bool = False) -> Status:
    """Where one cohort stands, or all of them. `missing` lists their open slots too."""
    cohorts = [named_cohort(chain, cohort_id)] if cohort_id else all_cohorts(chain)
    statuses = []
    for cohort in cohorts:
        cohort_status = _cohort_status(cohort)
        if missing:
            slots = open_slots(frozen_track(cohort))
            cohort_status["open_slots"] = list(islice(slots, MAX_LISTED_SLOTS))
        statuses.append(cohort_status)
    return Status(
        origin=chain.origin, size=chain.size, head=chain.head, rules=chain.rules, cohorts=statuses
    )
