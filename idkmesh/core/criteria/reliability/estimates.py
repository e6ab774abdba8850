"""From the step of a resampled number to the sample behind it."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from itertools import compress

from idkmesh_ledger.core.criteria.arithmetic.operations import Unanswered, Value
from idkmesh_ledger.core.criteria.arithmetic.spans import Span, Unbounded
from idkmesh_ledger.core.criteria.language.building import Builder
from idkmesh_ledger.core.criteria.language.calculator import Calculator
from idkmesh_ledger.core.criteria.language.program import CONDITION, Step
from idkmesh_ledger.core.criteria.per_item import RecentMembers
from idkmesh_ledger.core.criteria.readings import read
from idkmesh_ledger.core.criteria.reliability import widening
from idkmesh_ledger.core.criteria.reliability.sample import Sample
from idkmesh_ledger.core.criteria.reliability.widening import Safer
from idkmesh_ledger.core.criteria.results import MISSING
from idkmesh_ledger.core.criteria.shape import NUMBER
from idkmesh_ledger.core.criteria.statistics.members import Members, first_numbers
from idkmesh_ledger.ledger.verify.allowance import Allowance

SaferAt = Callable[[Fraction], Safer | None]  # by the level

_WIDEST_RANGE = 10**100  # a wider one comes from the limits of a float, and bounds nothing


class Estimates:
    """Describes a program's estimates on the outcomes as they were recorded."""

    def __init__(self, members: RecentMembers, allowance: Allowance) -> None:
        self._members = members
        self._program = members.program
        self._allowance = allowance
        settings = members.program.resample
        self.clusters = self._column(settings.get("cluster"))
        self._strata = self._column(settings.get("strata"))

    def _column(self, name: str | None) -> Sequence[str] | None:
        return self._members.columns.item(name) if name else None

    def mean_of(self, aggregate: int, *, stratified: bool) -> tuple[Sample, Span | None] | None:
        """The sample of an aggregate's one argument, and the range that any item's must lie in."""
        members = self._members.of(aggregate)
        if not isinstance(members, Members) or not members.rows:
            return None
        value_of_kind = first_numbers(members, members.scale)
        values = [value_of_kind.get(kind) for kind in members.kinds]
        sample = Sample(values, members.scale, self.clusters, self._strata if stratified else None)
        return sample, self._possible(self._program.steps[aggregate].inputs[1])

    def as_mean(self, estimate: int) -> SaferAt | None:
        """The safer intervals of a mean or a sum, or a difference of two over the same items."""
        aggregate = self._one_aggregate(estimate)
        found = None if aggregate is None else self.mean_of(aggregate, stratified=True)
        if aggregate is None or found is None:
            return None
        sample, possible = found
        compares_arms = self.arms_differ(aggregate) is not None
        times = sample.items if self._program.steps[aggregate].function == "sum" else 1

        def safer_at(level: Fraction) -> Safer | None:
            safer = widening.of_mean(sample, possible, compares_arms, level)
            return safer and Safer(safer.low * times, safer.high * times, safer.cause)

        return safer_at

    def sizes_of(self, estimate: int) -> Sample | None:
        """The units of its aggregate that has the fewest, with no values."""
        samples = []
        for aggregate in self._program.find("aggregate", [estimate]):
            members = self._members.of(self._with_zeros(aggregate))
            if isinstance(members, Members) and members.rows:
                counted = [0 if kind in members.rows else None for kind in members.kinds]
                samples.append(Sample(counted, 1, self.clusters, self._strata))
        return min(samples, key=lambda sample: sample.effective_units, default=None)

    def _one_aggregate(self, estimate: int) -> int | None:
        steps = self._program.steps
        if steps[estimate].function in ("mean", "sum"):
            return self._with_zeros(estimate)
        if steps[estimate].operation != "-":
            return None
        left, right = (steps[self._with_zeros(at)] for at in steps[estimate].inputs)
        if left.function not in ("mean", "sum") or left.function != right.function:
            return None
        if left.inputs[0] != right.inputs[0]:
            return None
        build = Builder(self._program)
        difference = build.apply("-", left.inputs[1], right.inputs[1])
        return build.aggregate(left.function, left.inputs[0], difference)

    def _with_zeros(self, at: int) -> int:
        """Rewrites a sum over items that outcomes pick as one over all, with 0 for the others.

        How many get picked is uncertain too. Any other step stays as it is.
        """
        program, build = self._program, Builder(self._program)
        if program.steps[at].function != "sum":
            return at
        selection, argument = program.steps[at].inputs
        if not any(program.steps[source].arms for source in program.needed([selection])):
            return at
        is_picked = build.apply("==", selection, build.number(1), type=CONDITION)
        term = build.apply("if", is_picked, argument, build.number(0))
        return build.aggregate("sum", build.selection(None), term)

    def arms_differ(self, estimate: int) -> int | None:
        """In how many units two arms recorded different things. None if it compares no arms."""
        arms_by_name: dict[str, set[str]] = {}
        for at in self._program.needed([estimate]):
            step = self._program.steps[at]
            arms_by_name.setdefault(step.name, set()).update(step.arms)
        compared = {name: arms for name, arms in arms_by_name.items() if len(arms) > 1}
        if not compared:
            return None
        columns = self._members.columns
        units: set[object] = set()
        for name, arms in compared.items():
            by_item = zip(*(columns.outcomes(arm, name) for arm in arms), strict=True)
            differs = (len(set(cells)) > 1 for cells in by_item)
            units.update(compress(self.clusters or range(columns.count), differs))
        return len(units)

    def _possible(self, argument: int) -> Span | None:
        program = self._program
        readings = [at for at in program.needed([argument]) if program.steps[at].is_reading]
        calculator = Calculator(program, [argument], readings, self._allowance)
        (span,) = calculator.calculate([self._any_value(program.steps[at]) for at in readings])
        if isinstance(span, Span) and span.high - span.low < _WIDEST_RANGE:
            return Span(span.low, span.high)
        return None

    def _any_value(self, reading: Step) -> Value:
        if reading.arms:
            gaps = (MISSING,) * self._program.shape.repeats
            found = read(reading, gaps, self._program.errors, fill_gaps=True)
            assert found
            return found.value
        return Unbounded.ANYTHING if reading.type == NUMBER else Unanswered.ANY_ANSWER
