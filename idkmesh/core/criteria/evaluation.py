"""Evaluates the steps of a program on a cohort's outcomes, each when it is first needed.

Criterion 1's statistics are computed from `Results`. Criterion 2's aggregates and intervals are
computed from `Columns`. The two share only the operators that join their numbers.
"""

from collections.abc import Iterable, Mapping
from copy import copy
from fractions import Fraction
from functools import cached_property
from math import inf
from typing import cast

from idkmesh_ledger.core.criteria import work
from idkmesh_ledger.core.criteria.arithmetic.exact import as_fraction
from idkmesh_ledger.core.criteria.arithmetic.operations import Value, apply
from idkmesh_ledger.core.criteria.arithmetic.spans import (
    Number,
    Truth,
    Unbounded,
    point_or_undefined,
)
from idkmesh_ledger.core.criteria.columns import Columns
from idkmesh_ledger.core.criteria.language.program import Program, Step
from idkmesh_ledger.core.criteria.language.vocabulary import DIFFERENCES, takes_metric
from idkmesh_ledger.core.criteria.per_item import RecentMembers
from idkmesh_ledger.core.criteria.resampling import (
    Resampled,
    Undrawn,
    bootstrap_of,
    drawn,
    is_same_in_every_resample,
)
from idkmesh_ledger.core.criteria.results import Results
from idkmesh_ledger.core.criteria.statistics import intervals
from idkmesh_ledger.core.criteria.statistics.intervals import Between
from idkmesh_ledger.core.criteria.statistics.measures import Measures
from idkmesh_ledger.core.criteria.statistics.members import Aggregate
from idkmesh_ledger.core.criteria.statistics.paired import PairBounds, count_pairs, difference_end
from idkmesh_ledger.core.criteria.statistics.sums import SUM_AND_MEAN, sum_or_mean
from idkmesh_ledger.ledger.verify.allowance import Allowance


class Evaluation:
    """The values of one program's steps, on one set of outcomes. No step is computed twice.

    columns     the outcomes. Without them, an aggregate could be anything
    allowance   pays for the work. Without one, there is no limit
    results     the scores and metrics, to save asking `columns` for them
    fill_gaps   whether a missing outcome could be anything. Otherwise it is left out
    resamples   whether to draw resamples. Otherwise an interval could be anything
    known       values of steps, to save computing them
    """

    def __init__(
        self,
        program: Program,
        columns: Columns | None,
        allowance: Allowance | None = None,
        *,
        results: Results | None = None,
        fill_gaps: bool = False,
        resamples: bool = True,
        known: Mapping[int, Number] | None = None,
    ) -> None:
        self.program = program
        self._columns = columns
        self._allowance = allowance or Allowance(inf)
        self._results = results
        self._fill_gaps = fill_gaps
        self._draws_resamples = resamples
        self._has_noise = False
        self._members = None
        if columns is not None:
            self._members = RecentMembers(program, columns, self._allowance, fill_gaps=fill_gaps)
        self._values: dict[int, Value] = dict(known or {})
        self._resampled: dict[int, Resampled] = {}

    def values(self, steps: Iterable[int]) -> list[Number | Truth]:
        """The value of each of these steps, which are numbers or conditions about the cohort."""
        wanted = list(steps)
        self._compute(wanted)
        return cast("list[Number | Truth]", [self._values[at] for at in wanted])

    def number(self, step: int) -> Number:
        """All that the number at this step could be."""
        return cast("Number", self.values([step])[0])

    def truth(self, condition: int) -> Truth:
        """All that the condition at this step could be: true, false, or None for undefined."""
        return cast("Truth", self.values([condition])[0])

    def resampled(self, resample: int) -> Resampled:
        """The defined values that this `resample` step found, in rising order."""
        self._compute([resample])
        return self._resampled[resample]

    def resample_together(self, roots: Iterable[int]) -> None:
        """Computes every `resample` step that these steps rest on, with one set of draws."""
        needed = self.program.needed(roots, stop_at="aggregate")
        steps = [at for at in needed if self.program.steps[at].operation == "resample"]
        self._resampled.update(zip(steps, drawn(map(self.bootstrap, steps)), strict=True))

    def end(self, function: str, resample: int, level: Fraction) -> Number:
        """What `function`, which is low, high or boot_p, gives for this `resample` step."""
        return end_of(self.resampled(resample), function, level, noise=self._has_noise)

    def bootstrap(self, resample: int) -> Undrawn | Resampled:
        """The bootstrap of this `resample` step, for a caller who draws for several at once."""
        (estimate,) = self.program.steps[resample].inputs
        as_recorded = self.number(estimate)
        if not self._draws_resamples or self._members is None:
            return Unbounded.ANYTHING
        if isinstance(as_recorded, Unbounded):
            return as_recorded
        if is_same_in_every_resample(estimate, self._members):
            return [as_recorded.low] * intervals.RESAMPLES
        return bootstrap_of(estimate, self._members, self._allowance)

    def pairs(self, step: Step) -> PairBounds | Unbounded:
        """The wins and losses behind a step of diff_low or diff_high."""
        errors = self.program.errors
        return count_pairs(self._scores, step.arms, step.group, errors, fill_gaps=self._fill_gaps)

    def with_noise(self) -> "Evaluation":
        """A copy in which each end of an interval spans what other draws would likely give."""
        noisy = self.supposing({})
        noisy._has_noise = True
        return noisy

    def supposing(self, known: Mapping[int, Number]) -> "Evaluation":
        """A copy in which these steps have these values, and all that rests on them follows."""
        other = copy(self)
        # Keep what is slow to compute. None of it rests on an end of an interval.
        other._resampled = dict(self._resampled)
        other._values = {
            at: value
            for at, value in self._values.items()
            if self.program.steps[at].operation in ("statistic", "aggregate")
        }
        other._values.update(known)
        return other

    def _compute(self, steps: list[int]) -> None:
        """Computes these steps and all that they rest on, but for those that are done."""
        to_do = [at for at in steps if not self._is_done(at)]
        for at in self.program.needed(to_do, stop_at="aggregate"):
            if self._is_done(at):
                continue
            step = self.program.steps[at]
            if step.operation == "resample":
                (self._resampled[at],) = drawn([self.bootstrap(at)])
            else:
                self._values[at] = self._value(at, step)

    def _is_done(self, step: int) -> bool:
        return step in self._values or step in self._resampled

    def _value(self, at: int, step: Step) -> Value:
        match step.operation:
            case "constant":
                return step.value
            case "given":
                return self._given(step.given)
            case "statistic":
                return self._statistic(step)
            case "aggregate":
                return self._aggregate(at, Aggregate(step.function, step.q))
            case "low" | "high" | "boot_p":
                return self.end(step.operation, step.inputs[0], step.confidence)
        operands = [self._values[source] for source in step.inputs]
        return apply(step.operation, operands, self._allowance)

    def _given(self, name: str) -> Number:
        """The analysis's number with this name. With gaps it could be anything."""
        numbers = self._columns.given() if self._columns and not self._fill_gaps else None
        if numbers is None:
            return Unbounded.ANYTHING
        number = numbers[name]
        return point_or_undefined(None if number is None else as_fraction(number))

    # Criterion 1, and the paired difference of criterion 3

    def _statistic(self, step: Step) -> Number:
        if step.function in DIFFERENCES:
            self._allowance.spend(work.of_function(step.function, 0))
            is_upper = step.function == "diff_high"
            return difference_end(self.pairs(step), step.confidence, upper=is_upper)
        arguments = (*step.arms, step.name) if takes_metric(step.function) else step.arms
        return self._measures.get(step.function, *arguments, group=step.group)

    @cached_property
    def _measures(self) -> Measures:
        return Measures(self._scores, self.program.errors, fill_gaps=self._fill_gaps)

    @cached_property
    def _scores(self) -> Results:
        if self._results is not None:
            return self._results
        assert self._columns is not None
        statistics = [step for step in self.program.steps if step.operation == "statistic"]
        return self._columns.results(sorted({arm for step in statistics for arm in step.arms}))

    # Criterion 2

    def _aggregate(self, at: int, aggregate: Aggregate) -> Number:
        if self._members is None:
            return Unbounded.ANYTHING
        members = self._members.of(at)
        if isinstance(members, Unbounded):
            return members
        if aggregate.function in SUM_AND_MEAN:
            return sum_or_mean(members, self._allowance, mean=aggregate.function == "mean")
        if members.open:
            return Unbounded.ANYTHING
        if not members.rows:
            return Unbounded.UNDEFINED
        from idkmesh_ledger.core.criteria.statistics.aggregates import as_recorded  # loads numpy

        return point_or_undefined(as_recorded(aggregate, members, self._allowance))


def end_of(defined: Resampled, function: str, level: Fraction, *, noise: bool = False) -> Number:
    """What `function`, which is low, high or boot_p, gives for the values of a bootstrap."""
    if isinstance(defined, Unbounded):
        return defined
    bounds = defined if isinstance(defined, Between) else Between(defined, defined)
    if function == "boot_p":
        return intervals.p_value(bounds, noise=noise)
    return intervals.percentile_end(bounds, level, upper=function == "high", noise=noise)
