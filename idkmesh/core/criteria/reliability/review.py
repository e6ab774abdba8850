"""Decides again, with each doubtful interval or test anywhere from its value to a safer one.

A number only ever moves to the cautious side: an end outward, a p-value or a standard error up. So
a verdict that an interval failed to earn stands, and so does one that it earned with room to spare.
"""

from collections import Counter
from copy import copy
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

from idkmesh_ledger.core.criteria.arithmetic import functions
from idkmesh_ledger.core.criteria.arithmetic.exact import root
from idkmesh_ledger.core.criteria.arithmetic.quantiles import normal_quantile
from idkmesh_ledger.core.criteria.arithmetic.spans import (
    LARGEST_RECORDED,
    Number,
    Span,
    as_float,
    point,
)
from idkmesh_ledger.core.criteria.columns import Columns
from idkmesh_ledger.core.criteria.evaluation import Evaluation
from idkmesh_ledger.core.criteria.language.building import Builder
from idkmesh_ledger.core.criteria.language.criterion import Criterion
from idkmesh_ledger.core.criteria.language.labels import INCOMPLETE
from idkmesh_ledger.core.criteria.language.program import COHORT, Program
from idkmesh_ledger.core.criteria.language.reads import OF_COUNTED_ITEMS, inferences, kind_of
from idkmesh_ledger.core.criteria.language.vocabulary import COMPARISONS, DIFFERENCES, RESAMPLED
from idkmesh_ledger.core.criteria.per_item import RecentMembers
from idkmesh_ledger.core.criteria.reliability import widening
from idkmesh_ledger.core.criteria.reliability.estimates import Estimates, SaferAt
from idkmesh_ledger.core.criteria.reliability.widening import Safer, Spread
from idkmesh_ledger.core.criteria.statistics.paired import PairBounds
from idkmesh_ledger.core.criteria.verdict import Decision, possible_verdicts
from idkmesh_ledger.ledger.verify.allowance import Allowance
from idkmesh_ledger.messages import count

# A safer p-value is the first of these at whose level the safer interval leaves out 0. Each lies
# just under a usual cut-off: 0.1, 0.01, and 0.05 shared among several tests.
_P_VALUES = [Fraction(99, 100 * parts) for parts in (990, 400, 200, 100, 80, 60, 40, 20, 10)]


class Unreliable(NamedTuple):
    """An interval or a test that decides, and cannot keep its level."""

    call: str  # as it is written
    cause: str


class _Doubt(NamedTuple):
    """How far one number could be off."""

    safer: Fraction
    cause: str


def unreliable(
    criterion: Criterion, decision: Decision, columns: Columns, allowance: Allowance
) -> list[Unreliable]:
    """Those on which the verdict or a hypothesis rests. Gaps are left out."""
    program = criterion.program
    labels = {"": decision.verdict, **decision.hypotheses}
    rulings = [ruling for name, ruling in criterion.rulings.items() if labels[name] != INCOMPLETE]
    conditions = [rule.condition for ruling in rulings for rule in ruling.rules]
    steps = inferences(program, conditions) + _deviations_in_errors(program, conditions)
    if "cluster" not in program.resample:  # then a test of counts keeps its level
        steps = [at for at in steps if kind_of(program.steps[at]) not in OF_COUNTED_ITEMS]
    if not steps:
        return []

    # 1. Find the numbers that could be off.
    review = _Review(criterion, decision, columns, allowance)
    spans: dict[int, Number] = {}
    causes = {}
    for at in steps:
        value = review.recorded.number(at)
        if not isinstance(value, Span):
            continue
        doubt = review.doubt_of(at, value.low)
        is_low_end = kind_of(program.steps[at]).endswith("low")
        if doubt and (doubt.safer < value.low if is_low_end else doubt.safer > value.low):
            spans[at] = Span(min(doubt.safer, value.low), max(doubt.safer, value.low))
            causes[at] = doubt.cause
    if not spans:
        return []

    # 2. Keep those of the rulings that could then end otherwise.
    widened = review.recorded.supposing({**decision.ends, **spans})
    deciding: set[int] = set()
    for ruling in rulings:
        if possible_verdicts(ruling, widened) != possible_verdicts(ruling, review.recorded):
            deciding.update(program.needed(rule.condition for rule in ruling.rules))
    return [Unreliable(program.written[at], causes[at]) for at in causes if at in deciding]


def _deviations_in_errors(program: Program, conditions: list[int]) -> list[int]:
    """Each `sd` in a comparison that takes the root of a count too, as sd(x) / sqrt(n()) does."""

    def under(roots: list[int], *kinds: str) -> list[int]:
        needed = program.needed(roots, stop_at="resample")
        steps = ((at, program.steps[at]) for at in needed)
        return [at for at, step in steps if step.level == COHORT and kind_of(step) in kinds]

    found: set[int] = set()
    for comparison in under(conditions, *COMPARISONS):
        if under(under([comparison], "sqrt"), "n", "sum"):
            found.update(under([comparison], "sd"))
    return sorted(found)


class _Review:
    def __init__(
        self, criterion: Criterion, decision: Decision, columns: Columns, allowance: Allowance
    ) -> None:
        self._program = program = criterion.program.copy()  # a review adds steps
        self._intervals = {(found["of"], found["level"]): found for found in decision.intervals}
        self._columns = columns
        self._allowance = allowance
        members = RecentMembers(program, columns, allowance, fill_gaps=False)
        self.recorded = Evaluation(
            program, columns, allowance, resamples=False, known=decision.ends
        )
        self._estimates = Estimates(members, self.recorded.number, allowance)

    def doubt_of(self, at: int, value: Fraction) -> _Doubt | None:
        """The safer value of the interval's end, p-value or standard error at this step."""
        step = self._program.steps[at]
        kind = kind_of(step)
        if kind in DIFFERENCES:
            pairs = self.recorded.pairs(step)
            assert isinstance(pairs, PairBounds)
            return _end(kind, widening.of_pairs(pairs.worst, step.confidence))
        if kind in RESAMPLED:
            safer_at = self._safer_intervals(step.inputs[0], step.confidence)
            if kind == "boot_p":
                return _p_value(safer_at)
            return _end(kind, safer_at(step.confidence))
        if kind == "sd":
            return self._deviation(*step.inputs)
        if step.operation == "statistic":
            at = Builder(self._program).as_aggregates(step)
        if self._largest_cluster > 1:
            return self._by_cluster(at, value)
        return self._standard_error(at) if self._program.steps[at].function == "se" else None

    def _safer_intervals(self, resample: int, level: Fraction) -> SaferAt:
        (estimate,) = self._program.steps[resample].inputs
        if safer_at := self._estimates.as_mean(estimate):
            return safer_at
        sample = self._estimates.sizes_of(estimate)
        if sample is None:
            return lambda level: None
        spread = self._spread(resample, level, ignoring_strata=widening.has_small_stratum(sample))
        return self._estimates.as_other(estimate, spread, sample)

    def _spread(self, resample: int, level: Fraction, *, ignoring_strata: bool) -> Spread | None:
        interval = self._intervals[self._program.written[resample], float(level)]
        figures = [interval["value"], interval["low"], interval["high"]]
        if ignoring_strata:
            ends = (self._without_strata.end(end, resample, level) for end in ("low", "high"))
            figures[1:] = map(as_float, ends)
        known = [Fraction(figure) for figure in figures if figure is not None]
        if len(known) < len(figures):
            return None
        value, low, high = known
        z = normal_quantile(level)
        return Spread(value, (value - low) / z, (high - value) / z)

    @cached_property
    def _without_strata(self) -> Evaluation:
        program = copy(self._program)
        program.resample = program.resample.copy()
        del program.resample["strata"]
        return Evaluation(program, self._columns, self._allowance)

    def _standard_error(self, aggregate: int) -> _Doubt | None:
        found = self._estimates.standard_error(aggregate)
        return found and _Doubt(*found)

    def _deviation(self, selection: int, argument: int) -> _Doubt | None:
        """The `sd` that would give the safer standard error."""
        build = Builder(self._program)
        error = build.aggregate("se", selection, argument)
        counted = build.aggregate("sum", selection, build.one_if_present(argument))
        value, items = map(self.recorded.number, (error, counted))
        assert isinstance(value, Span)
        assert isinstance(items, Span)
        doubt = self.doubt_of(error, value.low)
        return doubt and _Doubt(doubt.safer * root(items.low), doubt.cause)

    @cached_property
    def _cluster_sizes(self) -> Counter[str]:
        return Counter(self._estimates.clusters or ())

    @property
    def _largest_cluster(self) -> int:
        return max(self._cluster_sizes.values(), default=1)

    def _by_cluster(self, at: int, value: Fraction) -> _Doubt | None:
        """The value if the items of a cluster were copies, and each cluster the largest."""
        step, size = self._program.steps[at], self._largest_cluster
        clusters = len(self._cluster_sizes)
        cause = f"it ignores that the items come in {count(clusters, 'cluster')}"
        if step.function == "se":
            if clusters < widening.FEWEST_UNITS:
                return _Doubt(LARGEST_RECORDED, cause)
            doubt = self._standard_error(at)
            return _Doubt(max(value * root(Fraction(size)), doubt.safer if doubt else value), cause)

        numbers = map(self.recorded.number, step.inputs)
        counts = [number.low for number in numbers if isinstance(number, Span)]
        fewer: list[Fraction | int] = [round(whole / size) for whole in counts]
        if not step.operation.endswith("_p"):  # k of n
            n = max(1, counts[1] // size)
            k = counts[0] * n / counts[1]
            fewer = [k if step.operation.startswith("wilson") else round(k), n]
        safer = functions.of_counts(step.operation, list(map(point, fewer)), self._allowance)
        return _Doubt(safer.low, cause) if isinstance(safer, Span) else None


def _end(kind: str, safer: Safer | None) -> _Doubt | None:
    return safer and _Doubt(safer.low if kind.endswith("low") else safer.high, safer.cause)


def _p_value(safer_at: SaferAt) -> _Doubt | None:
    for p in _P_VALUES:
        safer = safer_at(1 - p)
        if safer is None:
            return None
        if safer.low > 0 or safer.high < 0:
            # Below the first of them, the recorded p-value stands.
            return None if p == _P_VALUES[0] else _Doubt(p, safer.cause)
    return safer and _Doubt(Fraction(1), safer.cause)
