"""Where an arm stands by its cohort's frozen `rank_by`, and whether two can be told apart."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from math import inf
from typing import NamedTuple

from idkmesh_ledger.core.criteria.arithmetic.spans import Unbounded
from idkmesh_ledger.core.criteria.evaluation import Evaluation, end_of
from idkmesh_ledger.core.criteria.language import later, reads
from idkmesh_ledger.core.criteria.language.criterion import Criterion, Rule, Ruling
from idkmesh_ledger.core.criteria.language.vocabulary import USUAL_LEVEL
from idkmesh_ledger.core.criteria.resampling import Resampled, Undrawn, drawn
from idkmesh_ledger.core.criteria.shape import SCORE
from idkmesh_ledger.core.criteria.verdict import as_reported, reported
from idkmesh_ledger.core.evaluators.registry import evaluator_of
from idkmesh_ledger.core.model import charges
from idkmesh_ledger.core.model.cohort import Cohort
from idkmesh_ledger.core.model.track import FROZEN, frozen_track, track_with
from idkmesh_ledger.core.verdicts.columns import OutcomeColumns, TrackArm
from idkmesh_ledger.core.verdicts.compiling import charge_for_compiling, shape_of
from idkmesh_ledger.core.verdicts.scenarios import (
    ALL_RIGHT,
    ALL_WRONG,
    Doubt,
    Scenario,
    errored_slots,
)
from idkmesh_ledger.core.verdicts.what_if import can_be_made_up

_MEAN_SCORE = ("mean(new.score)", 'accuracy("new")', "accuracy('new')")


class Standing(NamedTuple):
    """An arm's score and its 95% interval.

    Each is None where the outcomes so far do not fix it, so withholding one buys no rank.
    """

    score: float | None = None
    low: float | None = None
    high: float | None = None


class Spread(NamedTuple):
    """What resampling says of an arm. Each is None where there is no interval."""

    low: float | None = None  # the ends of its own 95% interval
    high: float | None = None
    is_apart: bool | None = None  # whether the interval of its lead over another arm leaves out 0


class Ranker:
    """Scores and ranks a cohort's arms. It is valid until the cohort next changes.

    In each method, `without` has the positions of the items to leave out, such as voided ones.
    """

    def __init__(self, cohort: Cohort) -> None:
        self._cohort = cohort
        charge_for_compiling(cohort)
        self.by = later.ranking_of(cohort.definition.criterion, shape_of(cohort))
        read = later.arms_read(self.by.program, [self.by.score]) if self.by else []
        self._compared = [arm for arm in read if arm != later.NEW]

    @property
    def reads_frozen_arms(self) -> bool:
        """Whether a later arm's score rests on outcomes of the frozen ones too."""
        return bool(self._compared)

    def is_settled(self, arm: str) -> bool:
        """Whether no further outcome can move the arm."""
        tracks = [track_with(self._cohort, arm)]
        if self._compared or "against" in self._cohort.plan:
            tracks.append(frozen_track(self._cohort))
        open_tracks = (track for track in tracks if track.stage == FROZEN)
        return not any(track.missing or track.tally.retries_left for track in open_tracks)

    def basis(self) -> str:
        """Whether the rules computed all that a score reads ("recomputed") or not ("asserted")."""
        trusted = reads.names_trusted(self._as_criterion()) if self.by else set()
        if evaluator_of(self._cohort).is_built_in(self._cohort):
            trusted -= {SCORE}
        return "asserted" if trusted else "recomputed"

    def _as_criterion(self) -> Criterion:
        """`rank_by` as if it were a rule, to ask what it reads."""
        assert self.by
        ruling = Ruling((Rule("", "", self.by.score),), None)
        return Criterion(self.by.program, {}, ruling, {})

    def standing(self, arm: str, without: frozenset[int]) -> Standing:
        """An arm's score, and the ends of its 95% interval."""
        if self.by is None:
            return Standing()
        cohort = self._cohort
        state = (
            len(cohort.amendments.read()),
            cohort.awaits_draw,
            cohort.state.revealed,
            track_with(cohort, arm).tally.outcomes,
            frozen_track(cohort).tally.outcomes,
        )
        key = "standing", cohort, arm, state, without
        return cohort.chain.pages.remembered(key, lambda: self._standing(arm, without))

    def _standing(self, arm: str, without: frozenset[int]) -> Standing:
        assert self.by
        evaluation = self._evaluation(self.by, {later.NEW: arm}, Scenario(without))
        (score,) = reported(evaluation, self.by.score)
        resample = None if score is None else self.by.resample
        ends = () if resample is None else _ends(evaluation.resampled(resample))
        return Standing(score, *ends)

    def score(self, arm: str, without: frozenset[int], doubt: Doubt | None = None) -> float | None:
        """An arm's score alone. With a doubt, its score with those outcomes changed."""
        if self.by is None:
            return None
        doubts = {later.NEW: doubt} if doubt else {}
        evaluation = self._evaluation(self.by, {later.NEW: arm}, Scenario(without, doubts))
        return reported(evaluation, self.by.score)[0]

    def scores(self, arms: Sequence[str], without: frozenset[int]) -> Iterator[float | None]:
        """The score of each of these arms."""
        return (self.score(arm, without) for arm in arms)

    def ranks(self, scores: Mapping[str, float | None]) -> dict[str, int]:
        """The rank of each arm that has a score, from 1. Equal scores share a rank."""
        sign = 1 if self.by and self.by.lower_is_better else -1
        signed = {arm: sign * score for arm, score in scores.items() if score is not None}
        in_order = sorted(signed.values())
        return {arm: bisect_left(in_order, score) + 1 for arm, score in signed.items()}

    def range_over_errors(self, arm: str, without: frozenset[int]) -> tuple[float, float]:
        """The least and the most that an arm would score, had its errors been answered."""
        scores: list[float | None] = [None]
        if can_be_made_up(self._cohort, self._as_criterion()):
            doubts = (Doubt(errored_slots, fill) for fill in (ALL_WRONG, ALL_RIGHT))
            scores = [self.score(arm, without, doubt) for doubt in doubts]
        known = [score for score in scores if score is not None]
        return (min(known), max(known)) if known == scores else (-inf, inf)

    @property
    def is_by_mean_score(self) -> bool:
        """Whether an arm ranks by nothing but the mean of its scores on all items."""
        return self.by is not None and "".join(self.by.text.split()) in _MEAN_SCORE

    def spreads(
        self, pairs: Sequence[tuple[str, str | None]], without: frozenset[int]
    ) -> Iterator[Spread]:
        """The Spread of each pair: an arm that has a score, and any arm to compare it with."""
        by = self.by
        if by is None or by.resample is None:
            yield from (Spread() for _ in pairs)
            return
        own = by.resample
        beside_other = by._replace(program=by.program.copy())
        lead = later.lead_over_other(beside_other.program, own)

        def bootstraps() -> Iterator[Undrawn | Resampled]:
            """For each pair, the bootstrap of the arm's score and then that of its lead."""
            for arm, other in pairs:
                ranked = {later.NEW: arm} | ({later.OTHER: other} if other else {})
                evaluation = self._evaluation(
                    beside_other if other else by, ranked, Scenario(without)
                )
                yield evaluation.bootstrap(own)
                yield evaluation.bootstrap(lead) if other else Unbounded.UNDEFINED

        ends = map(_ends, drawn(bootstraps()))
        for own_ends, (low, high) in zip(ends, ends, strict=True):  # two at a time
            is_apart = None if low is None or high is None else low > 0 or high < 0
            yield Spread(*own_ends, is_apart)

    def _evaluation(
        self, by: later.Ranking, ranked: dict[str, str], scenario: Scenario
    ) -> Evaluation:
        cohort, allowance = self._cohort, self._cohort.chain.allowance
        names = {arm: arm for arm in self._compared} | ranked
        arms = {name: TrackArm(track_with(cohort, arm), arm) for name, arm in names.items()}
        columns = OutcomeColumns(cohort, arms, scenario)
        allowance.spend(charges.DECISION + columns.work_of_a_pass)
        return Evaluation(by.program, columns, allowance, fill_gaps=True)


def _ends(values: Resampled) -> tuple[float | None, float | None]:
    low, high = (as_reported(end_of(values, end, USUAL_LEVEL)) for end in ("low", "high"))
    return low, high
