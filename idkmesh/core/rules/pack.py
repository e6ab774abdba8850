"""`pack`: many outcomes under one signature. Each row is judged as an `outcome` entry would be."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import cast

from idkmesh_ledger import schemas
from idkmesh_ledger.core.model.bodies import OutcomeBody, PackBody, Signed
from idkmesh_ledger.core.model.chunks import Row, rows_in_chunk
from idkmesh_ledger.core.model.cohort import frozen_cohort
from idkmesh_ledger.core.model.manifests import DIGESTS
from idkmesh_ledger.core.model.outcome import outcome_in, outcome_with
from idkmesh_ledger.core.model.track import named_track
from idkmesh_ledger.core.rules import outcome as outcome_rule
from idkmesh_ledger.core.rules.kept import (
    Kept,
    apply_or_refuse,
    note_every_item_exposed,
    note_first_result,
    note_results,
)
from idkmesh_ledger.ledger.format.compression import decompress
from idkmesh_ledger.ledger.format.entry import Entry
from idkmesh_ledger.ledger.format.findings import RefusedError, refuse
from idkmesh_ledger.ledger.verify.chain import Chain
from idkmesh_ledger.ledger.verify.holdings import ATTACHED, NEEDED


class RowRefusedError(RefusedError):
    """The refusal of one row, which a writer traces back to the user's file."""

    row: int  # from 0
    cause: RefusedError


def rule(chain: Chain, entry: Signed[PackBody]) -> None:
    """Record every row's outcome. One that is refused refuses the pack."""
    # 1. It names the freeze of a cohort that was frozen as packed.
    cohort = frozen_cohort(chain, entry.body)
    if "packed" not in cohort.definition.body:
        raise refuse("malformed", f"{cohort.id} was not frozen as packed")
    # 2. It is for the frozen arms, or for one later arm that it names.
    track = named_track(cohort, entry.body.get("arm"))
    # 3. Its delivery passes checks 2 to 5 of an outcome.
    intake = outcome_rule.open_intake(track, entry)
    # 4. Its chunks are sound, and hold as many rows as it states.
    for number, row in enumerate(_rows(chain, entry, cohort.version.number)):
        if "detached" in row.payload:
            chain.holdings.hold(row.payload["detached"], ATTACHED, entry.seq)
        # 5. Each row passes checks 6 to 12 of an outcome.
        try:
            outcome_rule.record_outcome(intake, outcome_with(*row), entry.seq)
        except RefusedError as error:
            raise _at_row(error, number) from None


def _at_row(cause: RefusedError, row: int) -> RowRefusedError:
    findings = (found._replace(detail=f"row {row}: {found.detail}") for found in cause.findings)
    error = RowRefusedError(findings)
    error.row, error.cause = row, cause
    return error


def _rows(chain: Chain, entry: Signed[PackBody], rules: int | None = None) -> Iterator[Row]:
    holdings, stated, counted = chain.holdings, entry.body["count"], 0
    holdings.hold(entry.body["chunks"], NEEDED, entry.seq)
    for digest in DIGESTS.read(chain, entry.body["chunks"]):
        holdings.hold(digest, NEEDED, entry.seq)
        try:
            rows = rows_in_chunk(_chunk(chain, entry.body, digest), rules)
        except ValueError as error:
            raise refuse("malformed", f"chunk {digest}: {error}") from None
        counted += len(rows)
        if counted > stated:
            break
        for row in rows:
            yield row
            if chain.on_row:
                chain.on_row(0.5 if chain.observer else 1)  # an observer has each read again
    if counted != stated:
        raise refuse("malformed", f"it does not have the {stated} rows that it states")


def _chunk(chain: Chain, pack: PackBody, digest: str) -> bytes:
    stored = chain.holdings.read(digest)  # whole, so its digest is checked before it is unpacked
    return decompress(stored) if "compression" in pack else stored


def as_entries(chain: Chain, pack: Entry) -> Iterator[Entry]:
    """Each row as the `outcome` entry that it stands for, under the pack's own seq and id."""
    delivery = {name: pack.body[name] for name in outcome_rule.DELIVERY_FIELDS if name in pack.body}
    for number, row in enumerate(_rows(chain, cast(Signed[PackBody], pack))):
        slot = {"item": row.item, "arm": row.arm, "repeat": row.repeat, "try": row.attempt}
        body = {**delivery, **slot, **row.payload}
        objects = chain.kinds["outcome"].objects(body)
        yield pack._replace(body=body, kind="outcome", objects=objects, row=number)


def on_branch(kept: Kept[PackBody]) -> None:
    """Its rows count as so many `outcome` entries. If it was refused, each is judged by itself."""
    if kept.refusal and not _can_be_read(kept):
        # Nobody knows what it held, so it counts as a run that contests its track.
        track = kept.track(kept.body["cohort"], kept.body.get("arm"))
        note_results(kept, track)
        note_first_result(track, kept.split)
        note_every_item_exposed(track, kept.split)
        kept.conflict(track)
        return
    last_refusals: dict[str, str | None] = {}  # by arm
    for entry in as_entries(kept.chain, cast(Entry, kept.entry)):
        arm = entry.body["arm"]
        # The row shares the pack's list of conflicts.
        row = cast(Kept[OutcomeBody], replace(kept, entry=cast(Signed[PackBody], entry)))
        row.refusal = last_refusals.get(arm)
        if _is_refused_again(row):
            outcome_rule.weigh_on_branch(row)
            continue
        row.refusal = apply_or_refuse(kept.chain, entry) if kept.refusal else None
        last_refusals[arm] = row.refusal
        outcome_rule.on_branch(row)


def _can_be_read(kept: Kept[PackBody]) -> bool:
    with kept.salvaging():
        return sum(1 for _ in _rows(kept.chain, kept.entry)) > 0
    return False


def _is_refused_again(row: Kept[OutcomeBody]) -> bool:
    """Whether a row must get the refusal of its arm's last row. Judging it would be far slower."""
    track = row.track(row.body["cohort"], row.body["arm"])
    if track is None or row.refusal not in ("closed", "duplicate-outcome"):
        return False
    if schemas.problem("entries#outcome", row.body):
        return False
    with suppress(RefusedError):
        tries = track.slots.tries(track.slot_for(outcome_in(row.body)))
        return row.refusal == "closed" or not track.takes_another(tries)
    return False
