"""The units of work that scoring rows and reading outcomes cost a verifier."""

from collections.abc import Iterable

from idkmesh_ledger.core.evaluators.registry import evaluator_of
from idkmesh_ledger.core.model import charges
from idkmesh_ledger.core.model.bodies import PackBody
from idkmesh_ledger.core.model.cohort import Cohort, find_cohort
from idkmesh_ledger.core.model.slots import SLOTS_AT_ONCE
from idkmesh_ledger.core.model.track import Track, frozen_track
from idkmesh_ledger.ledger.format.compression import stated_size
from idkmesh_ledger.ledger.format.encoding import pack
from idkmesh_ledger.ledger.verify.chain import Chain


def of_a_byte(cohort: Cohort) -> int:
    """The work for the cohort's evaluator to read one byte of a candidate or of its key."""
    return evaluator_of(cohort).work_for_a_byte(cohort.plan)


def of_chunks(cohort: Cohort | None, size: int) -> int:
    """The work of reading so many bytes of chunks. A branch may name an unknown cohort: None."""
    return size * (charges.CHUNK_BYTE + (of_a_byte(cohort) if cohort else 0))


def charge_for_chunk(chain: Chain, pack: PackBody, stored: bytes) -> None:
    """Charge for one of a pack's chunks, apart from its rows."""
    size = stated_size(stored) if "compression" in pack else len(stored)
    chain.allowance.spend(of_chunks(find_cohort(chain, pack["cohort"]), size))


def charge_for_listed(cohort: Cohort, rows: Iterable[object]) -> None:
    """Charge for judging the rows of a manifest or a box, and for reading their texts."""
    sizes = [len(pack(row)) for row in rows]
    reading = of_a_byte(cohort) * sum(sizes)
    cohort.chain.allowance.spend(charges.LISTED_ROW * len(sizes) + reading)


def of_reading_an_arm(track: Track, *, if_full: bool = False) -> int:
    """The work of one pass over an arm's outcomes: those it has or, `if_full`, all it will have."""
    cohort, tally, arms = track.cohort, track.tally, max(1, len(track.arms))
    definition, items = cohort.definition, cohort.items.state
    slots = cohort.item_count * (definition.repeats + definition.spare_repeats)
    stretches = len(items.groups) + slots * arms // SLOTS_AT_ONCE
    stretches += cohort.item_count if cohort.has_sample else 0
    # One outcome is enough to have its whole stretch decoded.
    outcomes = 0 if track.is_boxed else tally.outcomes
    decoded = slots if if_full else min(slots, outcomes * SLOTS_AT_ONCE)
    fields = 1 + len(definition.metrics) + len(definition.values)
    asserted = slots if if_full else tally.asserted // arms
    return (
        charges.STRETCH * stretches
        + charges.PASSED_ITEM * items.count
        + charges.EMPTY_SLOT * slots
        + charges.SLOT * decoded * fields
        + charges.ASSERTED_SCORE * asserted
        + charges.TRY * (tally.errored + tally.retried)
    )


def of_reading(track: Track) -> int:
    """The work of one pass over the outcomes of all the track's arms."""
    return len(track.arms) * of_reading_an_arm(track)


def of_a_claim(track: Track) -> int:
    """The work of a claim: its figures, and its searches in the track's and the frozen outcomes."""
    frozen = frozen_track(track.cohort)
    compared = min(2, len(frozen.arms)) * of_reading_an_arm(frozen) if track.joining else 0
    return charges.CLAIM + charges.PASSES_FOR_A_CLAIM * (of_reading(track) + compared)
