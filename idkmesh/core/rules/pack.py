"""`pack`: many outcomes under one signature. Each row is judged as an `outcome` entry would be."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import cast

from idkmesh_ledger import schemas
from idkmesh_ledger.core.model import charges
from idkmesh_ledger.core.model.bodies import OutcomeBody, PackBody, Payload, Signed
from idkmesh_ledger.core.model.chunks import Chunk, Said, read_chunk, read_chunk_again
from idkmesh_ledger.core.model.cohort import Cohort, frozen_cohort
from idkmesh_ledger.core.model.manifests import DIGESTS
from idkmesh_ledger.core.model.outcome import outcome_in, outcome_with
from idkmesh_ledger.core.model.track import named_track
from idkmesh_ledger.core.model.unread import note_unread
from idkmesh_ledger.core.rules import outcome as outcome_rule
from idkmesh_ledger.core.rules.kept import (
    BranchEntry,
    apply_or_refuse,
    note_every_item_exposed,
    note_first_result,
    note_results,
)
from idkmesh_ledger.core.rules.summary import Summary, outcome_terms, summarised_chunk
from idkmesh_ledger.core.verdicts import charging
from idkmesh_ledger.ledger.format.entry import Entry
from idkmesh_ledger.ledger.format.findings import RefusedError, refuse
from idkmesh_ledger.ledger.verify.chain import Chain
from idkmesh_ledger.ledger.verify.holdings import ATTACHED, NEEDED

_MICROSECONDS_A_ROW = 20  # about what it takes to read and summarise one


class RowRefusedError(RefusedError):
    """The refusal of one row, which a writer traces back to the user's file."""

    row: int  # from 0
    cause: RefusedError


def rule(chain: Chain, entry: Signed[PackBody]) -> None:
    """Record every row's outcome. If one row is refused, so is the whole pack."""
    # 1. It names the freeze of a cohort that was frozen as packed.
    cohort = frozen_cohort(chain, entry.body)
    if "packed" not in cohort.definition.body:
        raise refuse("malformed", f"{cohort.id} was not frozen as packed")
    # 2. It is for the frozen arms, or for one later arm that it names.
    track = named_track(cohort, entry.body.get("arm"))
    # 3. Its delivery passes checks 2 to 5 of an outcome.
    intake = outcome_rule.open_intake(track, entry)
    note_unread(chain, entry.seq, entry.body)
    # 4. Its chunks are sound, and hold as many rows as it states.
    rows = _counted_rows(chain, entry.body, _summarised_chunks(cohort, entry))
    for number, (item, arm, repeat, attempt, said) in enumerate(rows):
        detached = said.get("detached") if isinstance(said, dict) else said.detached
        if detached:
            chain.holdings.hold(detached, ATTACHED, entry.seq)
        # 5. Each row passes checks 6 to 12 of an outcome. One with a summary has passed 9 to 11.
        try:
            if isinstance(said, Summary):
                slot, earlier = outcome_rule.open_slot(intake, item, arm, repeat, attempt)
                outcome_rule.fill_slot(intake, arm, slot, earlier, said, entry.seq)
            else:
                outcome = outcome_with(item, arm, repeat, attempt, said)
                outcome_rule.record_outcome(intake, outcome, entry.seq)
        except RefusedError as error:
            raise _at_row(error, number) from None


def _at_row(cause: RefusedError, row: int) -> RowRefusedError:
    findings = (found._replace(detail=f"row {row}: {found.detail}") for found in cause.findings)
    error = RowRefusedError(findings)
    error.row, error.cause = row, cause
    return error


def _stored_chunks(chain: Chain, entry: Signed[PackBody]) -> Iterator[tuple[str, bytes, bool]]:
    """Each chunk's digest, its object, and whether that is compressed."""
    holdings = chain.holdings
    holdings.hold(entry.body["chunks"], NEEDED, entry.seq)
    for digest in DIGESTS.read(chain, entry.body["chunks"]):
        holdings.hold(digest, NEEDED, entry.seq)
        # It is read whole, so its digest is checked before it is unpacked.
        stored = holdings.read(digest)
        charging.charge_for_chunk(chain, entry.body, stored)
        yield digest, stored, "compression" in entry.body


def _summarised_chunks(
    cohort: Cohort, entry: Signed[PackBody]
) -> Iterator[Chunk[Summary | Payload]]:
    chain, terms = cohort.chain, outcome_terms(cohort)
    tasks = ((*stored, cohort.version.number, terms) for stored in _stored_chunks(chain, entry))
    work = int(entry.body["count"]) * _MICROSECONDS_A_ROW
    for lists in chain.map(summarised_chunk, tasks, work):
        chunk = Chunk(*lists)
        # From a worker, a summary comes as the list of its fields.
        said = [Summary._make(each) if type(each) is list else each for each in chunk.payloads]
        yield chunk._replace(payloads=said)


def _counted_rows(
    chain: Chain, pack: PackBody, chunks: Iterable[Chunk[Said]]
) -> Iterator[tuple[str, str, int, int, Said]]:
    stated, counted = pack["count"], 0
    for chunk in chunks:
        counted += len(chunk.items)
        chain.allowance.spend(charges.PACKED_ROW * len(chunk.items))
        if counted > stated:
            break
        yield from chain.each_row(chunk.rows())
    if counted != stated:
        raise refuse("malformed", f"it does not have the {stated} rows that it states")


def _rows(
    chain: Chain, entry: Signed[PackBody], is_accepted: bool = False
) -> Iterator[tuple[str, str, int, int, Payload]]:
    chunks = (
        read_chunk_again(stored, is_compressed)
        if is_accepted
        else read_chunk(digest, stored, is_compressed, chain.horizon)
        for digest, stored, is_compressed in _stored_chunks(chain, entry)
    )
    return _counted_rows(chain, entry.body, chunks)


def as_entries(chain: Chain, pack: Entry, is_accepted: bool = False) -> Iterator[Entry]:
    """Each row as the `outcome` entry that it stands for, under the pack's own seq and id."""
    delivery = {name: pack.body[name] for name in outcome_rule.DELIVERY_FIELDS if name in pack.body}
    objects_of = chain.kinds["outcome"].objects
    rows = _rows(chain, cast(Signed[PackBody], pack), is_accepted)
    for number, (item, arm, repeat, attempt, payload) in enumerate(rows):
        body = {**delivery, "item": item, "arm": arm, "repeat": repeat, "try": attempt, **payload}
        yield pack.as_row(number, "outcome", body, objects_of(body))


def on_branch(kept: BranchEntry[PackBody]) -> None:
    """A pack's rows count as `outcome` entries. Those of a refused pack are judged one by one."""
    if kept.refusal and not _can_be_read(kept):
        # Nobody knows what it held, so it counts as a run that contests its track.
        track = kept.track(kept.body["cohort"], kept.body.get("arm"))
        note_results(kept, track)
        note_first_result(track, kept.split)
        note_every_item_exposed(track, kept.split)
        kept.note_conflict(track)
        return
    last_refusals: dict[str, str | None] = {}  # by arm
    for entry in as_entries(kept.chain, cast(Entry, kept.entry)):
        arm = entry.body["arm"]
        # The row shares the pack's list of conflicts.
        row = cast(BranchEntry[OutcomeBody], replace(kept, entry=cast(Signed[PackBody], entry)))
        row.refusal = last_refusals.get(arm)
        if _is_refused_again(row):
            outcome_rule.weigh_on_branch(row)
            continue
        row.refusal = apply_or_refuse(kept.chain, entry) if kept.refusal else None
        last_refusals[arm] = row.refusal
        outcome_rule.on_branch(row)


def _can_be_read(kept: BranchEntry[PackBody]) -> bool:
    with kept.salvaging():
        for _ in _rows(kept.chain, kept.entry):
            pass
        return True
    return False


def _is_refused_again(row: BranchEntry[OutcomeBody]) -> bool:
    """Whether a row must get the refusal of its arm's last row. Judging it would be far slower."""
    track = row.track(row.body["cohort"], row.body["arm"])
    if track is None or row.refusal not in ("closed", "duplicate-outcome"):
        return False
    if schemas.problem("entries#outcome", row.body, row.chain.horizon):
        return False
    with suppress(RefusedError):
        tries = track.slots.tries(track.slot_for(outcome_in(row.body)))
        return row.refusal == "closed" or not track.takes_another(tries)
    return False
