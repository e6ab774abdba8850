"""The caution for a rank that the same record could give otherwise."""

from collections.abc import Iterator
from typing import NamedTuple

from idkmesh_ledger.core.claims.amended import late_amendments
from idkmesh_ledger.core.claims.ranks import is_ranked
from idkmesh_ledger.core.claims.subject import Subject
from idkmesh_ledger.core.model.bodies import AmendedTerms
from idkmesh_ledger.core.model.cohort import Cohort
from idkmesh_ledger.core.model.track import disclosed_items
from idkmesh_ledger.messages import some


class _Reading(NamedTuple):
    """Another way to rank the same outcomes."""

    terms: AmendedTerms
    without: frozenset[int]  # the positions of the items that it leaves out
    in_words: str


def rank_in_doubt(subject: Subject) -> Iterator[str]:
    """A late amendment, a void or a disclosure decides the rank of one of the track's arms."""
    cohort, rankings = subject.cohort, subject.ledger.rankings
    if not is_ranked(subject.track):
        return
    voided = disclosed_items(cohort, only_voided=True)
    for reading in _other_readings(cohort, voided):
        ranks = rankings.under(cohort, cohort.definition.terms, voided)
        others = rankings.under(cohort, reading.terms, reading.without)
        ranked = (arm for arm in subject.track.arms if arm in ranks)
        moved = [arm for arm in ranked if others.get(arm) != ranks[arm]]
        if moved:
            moves = some(_move(arm, ranks[arm], others.get(arm)) for arm in moved)
            yield f"{reading.in_words}, {moves}"


def _other_readings(cohort: Cohort, voided: frozenset[int]) -> Iterator[_Reading]:
    terms = cohort.definition.terms
    of_results = [late for late in late_amendments(cohort) if not late.is_of_protocol]
    if of_results and _may_rank_otherwise(cohort, of_results[-1].terms):
        latest = of_results[-1]
        yield _Reading(latest.terms, voided, f"under the late terms of entry {latest.seq}")
    if voided:
        yield _Reading(terms, frozenset(), "with the voided items left in")
    disclosed = disclosed_items(cohort, only_voided=False)
    if disclosed != voided:
        yield _Reading(terms, disclosed, "without the disclosed items")


def _may_rank_otherwise(cohort: Cohort, terms: AmendedTerms) -> bool:
    frozen, amended = cohort.definition, cohort.definition.under(terms)
    return (amended.key, amended.criterion) != (frozen.key, frozen.criterion)


def _move(arm: str, rank: int, other: int | None) -> str:
    if other is None:
        return f"{arm} would have no rank"
    return f"{arm} would go from rank {rank:,} to {other:,}"
