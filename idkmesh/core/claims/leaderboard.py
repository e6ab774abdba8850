"""Every arm of a verified cohort, best first by its frozen `rank_by`."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import compress, pairwise
from operator import not_
from typing import TypedDict

from idkmesh_ledger.core.claims.amended import late_amendments
from idkmesh_ledger.core.claims.cautions import CONCERNS
from idkmesh_ledger.core.claims.fields import ArmClaim, Claim, ClaimCaution, SignedBy
from idkmesh_ledger.core.model.cohort import Cohort
from idkmesh_ledger.core.model.contest import PRIVATE, PUBLIC, items_outside
from idkmesh_ledger.core.model.slots import EMPTY, ERRORED, UNSCORED
from idkmesh_ledger.core.model.track import all_arms, disclosed_items, track_with
from idkmesh_ledger.core.verdicts.columns import TrackArm
from idkmesh_ledger.core.verdicts.ranking import Ranker, Standing
from idkmesh_ledger.messages import count

KEEPER = "keeper"


class Corrected(TypedDict):
    """An arm's figures under the key of the latest amendment, which came too late to govern."""

    score: float | None
    rank: int | None


@dataclass
class Row:
    arm: str
    score: float | None  # None unless the outcomes fix it, or the keeper has published it
    low: float | None  # the ends of the 95% bootstrap interval
    high: float | None
    basis: str | None  # "recomputed", "asserted" or KEEPER
    outcomes: int
    missing: int
    order: str
    verdict: str | None  # a later arm's own
    blind: bool
    later: bool
    model: str | None
    submitter: str | None
    cautions: list[ClaimCaution]
    items: int | None  # how many the score rests on. None while that is a contest's secret
    errors: int
    wilson_low: float | None  # only for scores of 0 or 1, with one repeat and no cluster
    wilson_high: float | None
    signed_by: SignedBy | None
    rank: int | None = None  # None without a score, or if excluded errors could change it
    apart_from_next: bool | None = None  # None where there is no next, or no interval
    corrected: Corrected | None = None
    withdrawn: bool = False
    baseline: str | None = None  # the arm that its verdict rests on as `base`
    public_score: float | None = None  # once a split is revealed: its score on the public part
    assurance: str = "ordered"  # as in its claim


@dataclass
class _Census:
    """What an arm's slots hold."""

    statuses: Counter[int] = field(default_factory=Counter)
    items: int = 0  # those that are not void, and have an outcome that counts
    has_partial_credit: bool = False


def rows_of(cohort: Cohort, claim: Claim, ranker: Ranker) -> list[Row]:
    """A row for every arm: those with a rank in its order, and then the others.

    A revealed contest has one for each key and each frozen arm, on its private part.
    """
    voids = disclosed_items(cohort, only_voided=True) | items_outside(cohort, PRIVATE)
    left_out = set(claim.contest["passed_over"] if claim.contest else ())
    later = {arm_claim.arm: arm_claim for arm_claim in claim.later_arms}
    arms = [
        TrackArm(track_with(cohort, arm), arm) for arm in all_arms(cohort) if arm not in left_out
    ]
    scored = [arm.name for arm in arms if _can_be_scored(arm)]
    scores = dict(zip(scored, ranker.scores(scored, voids), strict=True))
    rows = [
        _row(ranker, arm, scores.get(arm.name), later.get(arm.name, claim), voids) for arm in arms
    ]
    for row in rows if items_outside(cohort, PUBLIC) else ():
        row.public_score = ranker.score(row.arm, items_outside(cohort, PUBLIC))
    ranks = _ranks(cohort, ranker, rows, {row.arm: row.score for row in rows}, voids)
    for row in rows:
        row.rank = ranks.get(row.arm)
        if row.score is not None and row.rank is None:
            detail = f"its rank could differ had its {count(row.errors, 'error')} been answered"
            row.cautions = [_caution("errors-decide", detail), *_without("errors-decide", row)]
    _add_corrections(cohort, rows, voids)
    rows.sort(key=lambda row: (row.rank is None, row.score is None, row.rank or 0))
    _add_intervals(ranker, rows, voids)
    return rows


def _can_be_scored(arm: TrackArm) -> bool:
    """Whether the arm can have a score: not in a sealed contest, nor with a bad box."""
    cohort = arm.track.cohort
    return not (cohort.is_contest and cohort.is_sealed) and not arm.track.has_bad_box


def _row(
    ranker: Ranker,
    arm: TrackArm,
    score: float | None,
    claim: Claim | ArmClaim,
    voids: frozenset[int],
) -> Row:
    cohort, standing = arm.track.cohort, Standing(score)
    basis = ranker.basis()
    published = cohort.standings_of(arm.name).read()
    if standing.score is None and cohort.is_sealed and published:
        standing, basis = Standing(*published[-1].figures), KEEPER
        voids = frozenset(published[-1].voids)  # it still counts any item that was voided since
    census = _census(arm, voids)
    # What the reveal left unscored is missing for good.
    missing = census.statuses[EMPTY] + (0 if cohort.is_sealed else census.statuses[UNSCORED])
    errors = census.statuses[ERRORED]
    wilson: tuple[float | None, float | None] = None, None
    if standing.score is not None and basis != KEEPER and _is_binomial(cohort, ranker, census):
        summaries = claim.result.arms if claim.result else []
        wilson = next((each["low"], each["high"]) for each in summaries if each["arm"] == arm.name)
    later = claim if isinstance(claim, ArmClaim) else None
    return Row(
        arm.name,
        *standing,
        basis=None if standing.score is None else basis,
        outcomes=census.statuses.total() - missing,
        missing=missing,
        order=claim.order,
        assurance=claim.assurance,
        verdict=later.verdict if later else None,
        blind=later.blind if later else False,
        later=later is not None,
        model=arm.track.arms[arm.name],
        submitter=later.submitter if later else None,
        cautions=later.cautions if later else _own_cautions(missing, errors),
        items=None if cohort.is_contest and cohort.is_sealed else census.items,
        errors=errors,
        wilson_low=wilson[0],
        wilson_high=wilson[1],
        signed_by=claim.signed_by,
        withdrawn=bool(later and later.withdrawn),
        baseline=later.baseline if later and later.verdict else None,
    )


def _census(arm: TrackArm, voids: frozenset[int]) -> _Census:
    census = _Census()
    not_counted = (EMPTY, ERRORED) if _drops_errors(arm.track.cohort) else (EMPTY,)
    for tries in arm.last_tries():
        census.statuses.update(tries.statuses)
        census.has_partial_credit |= not set(tries.scores) <= {0, 1}
        counts = map(not_, tries.have_status(*not_counted))
        census.items += len(set(compress(tries.positions(), counts)) - voids)
    del census.statuses[EMPTY]  # those of undrawn items are not expected
    slots = arm.track.cohort.item_count * arm.track.slots.repeats
    census.statuses[UNSCORED if arm.track.is_boxed else EMPTY] = slots - census.statuses.total()
    return census


def _drops_errors(cohort: Cohort) -> bool:
    return cohort.definition.criterion["errors"] == "exclude"


def _is_binomial(cohort: Cohort, ranker: Ranker, census: _Census) -> bool:
    """Whether the score is a share of independent trials, for which Wilson's interval is made."""
    has_clusters = "cluster" in cohort.definition.criterion.get("resample", {})
    are_independent = cohort.definition.repeats == 1 and not has_clusters
    return ranker.is_by_mean_score and are_independent and not census.has_partial_credit


def _caution(code: str, detail: str) -> ClaimCaution:
    return ClaimCaution(code=code, detail=detail, grave=CONCERNS[code].is_grave)


def _without(code: str, row: Row) -> list[ClaimCaution]:
    return [caution for caution in row.cautions if caution["code"] != code]


def _own_cautions(missing: int, errors: int) -> list[ClaimCaution]:
    """The cautions for one frozen arm's row, since the claim covers all frozen arms together."""
    cautions = []
    if missing:
        cautions.append(_caution("missing-outcomes", f"{count(missing, 'outcome')} missing"))
    if errors:
        cautions.append(_caution("errors", f"{count(errors, 'outcome')} errored"))
    return cautions


def _ranks(
    cohort: Cohort,
    ranker: Ranker,
    rows: list[Row],
    scores: Mapping[str, float | None],
    voids: frozenset[int],
) -> dict[str, int]:
    """The rank of each arm that has one. Equal scores share a rank."""
    known = {arm: score for arm, score in scores.items() if score is not None}
    every_score = sorted(known.values())
    for row in rows:
        if row.arm in known and row.errors and _drops_errors(cohort):
            least, most = ranker.range_over_errors(row.arm, voids)
            if _passes_another(every_score, known[row.arm], least, most):
                del known[row.arm]
    return ranker.ranks(known)


def _passes_another(every_score: list[float], own: float, least: float, most: float) -> bool:
    """Whether a score that may lie anywhere in a range could meet or pass another arm's."""
    least, most = min(least, own), max(most, own)
    in_range = bisect_right(every_score, most) - bisect_left(every_score, least)
    return least < most and in_range > 1


def _add_corrections(cohort: Cohort, rows: list[Row], voids: frozenset[int]) -> None:
    """Score and rank every arm again, if a late amendment has another key than the frozen one."""
    late = late_amendments(cohort)
    key = late[-1].terms.get("key") if late else None
    if key is None or key == cohort.definition.key:
        return
    corrected = cohort.under({**cohort.definition.terms, "key": key})
    ranker = Ranker(corrected)
    scores = {row.arm: ranker.score(row.arm, voids) for row in rows}
    ranks = _ranks(corrected, ranker, rows, scores, voids)
    for row in rows:
        row.corrected = Corrected(score=scores[row.arm], rank=ranks.get(row.arm))


def _add_intervals(ranker: Ranker, rows: list[Row], voids: frozenset[int]) -> None:
    """Give each computed score its interval, and compare each ranked arm with the next."""
    neighbours = list(pairwise(row for row in rows if row.rank is not None))
    # Pairing an arm with one whose score is the keeper's word would need the key.
    paired = {row.arm: below.arm for row, below in neighbours if below.basis != KEEPER}
    computed = [row for row in rows if row.score is not None and row.basis != KEEPER]
    spreads = ranker.spreads([(row.arm, paired.get(row.arm)) for row in computed], voids)
    for row, spread in zip(computed, spreads, strict=True):
        row.low, row.high, row.apart_from_next = spread
    for row, below in neighbours:
        if KEEPER in (row.basis, below.basis):
            row.apart_from_next = _do_not_overlap(row, below)


def _do_not_overlap(one: Row, other: Row) -> bool | None:
    if one.low is None or one.high is None or other.low is None or other.high is None:
        return None
    return one.low > other.high or other.low > one.high
