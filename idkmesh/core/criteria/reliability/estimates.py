"""From the step of a resampled number to the sample behind it."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from itertools import compress

from idkmesh_ledger.core.criteria.arithmetic.operations import Unanswered, Value
from idkmesh_ledger.core.criteria.arithmetic.quantiles import normal_quantile
from idkmesh_ledger.core.criteria.arithmetic.spans import Number, Span, Unbounded
from idkmesh_ledger.core.criteria.language.building import Builder
from idkmesh_ledger.core.criteria.language.calculator import Calculator
from idkmesh_ledger.core.criteria.language.program import CONDITION, Step
from idkmesh_ledger.core.criteria.language.vocabulary import USUAL_LEVEL
from idkmesh_ledger.core.criteria.per_item import RecentMembers
from idkmesh_ledger.core.criteria.readings import read
from idkmesh_ledger.core.criteria.reliability import widening
from idkmesh_ledger.core.criteria.reliability.linear import Linear
from idkmesh_ledger.core.criteria.reliability.sample import Sample
from idkmesh_ledger.core.criteria.reliability.widening import Safer, Spread
from idkmesh_ledger.core.criteria.results import MISSING
from idkmesh_ledger.core.criteria.shape import NUMBER
from idkmesh_ledger.core.criteria.statistics.members import Members, first_numbers
from idkmesh_ledger.ledger.verify.allowance import Allowance

SaferAt = Callable[[Fraction], Safer | None]  # by the level

_WIDEST_RANGE = 10**100  # a wider one comes from the limits of a float, and bounds nothing


class Estimates:
    """Describes a program's estimates on the outcomes as they were recorded."""

    def __init__(
        self, members: RecentMembers, value_of: Callable[[int], Number], allowance: Allowance
    ) -> None:
        self._value_of = value_of
        self._linear = Linear(members.program, value_of, allowance)
        self._members = members
        self._program = members.program
        self._allowance = allowance
        settings = members.program.resample
        self.clusters = self._column(settings.get("cluster"))
        self._strata = self._column(settings.get("strata"))

    def _column(self, name: str | None) -> Sequence[str] | None:
        return self._members.columns.item(name) if name else None

    def _mean_of(self, aggregate: int, *, stratified: bool) -> tuple[Sample, Span | None] | None:
        """The sample of an aggregate's one argument, and the range that any item's must lie in."""
        members = self._members.of(aggregate)
        if not isinstance(members, Members) or not members.rows:
            return None
        value_of_kind = first_numbers(members, members.scale)
        values = [value_of_kind.get(kind) for kind in members.kinds]
        sample = Sample(values, members.scale, self.clusters, self._strata if stratified else None)
        return sample, self._possible(self._program.steps[aggregate].inputs[1])

    def as_mean(self, estimate: int) -> SaferAt | None:
        """The safer intervals of a number that comes to one mean or sum, however it is written."""
        factor, _, aggregate = self._linear.of_cohort(estimate)
        found = None if aggregate is None else self._mean_of(aggregate, stratified=True)
        value = self._value_of(estimate)
        if aggregate is None or found is None or not isinstance(value, Span):
            return None
        sample, possible = found
        compares_arms = self.arms_differ(aggregate) is not None
        if self._program.steps[aggregate].function == "sum":
            factor *= sample.items
        # Taken from the recorded value, since items can drop out of one part and not of another.
        offset = value.low - factor * sample.mean
        return lambda level: _scaled(
            widening.of_mean(sample, possible, compares_arms, level), factor, offset
        )

    def as_other(self, estimate: int, spread: Spread | None, sample: Sample) -> SaferAt:
        """The safer intervals of any other number. `sample` is what `sizes_of` gives."""
        factor, offset, _ = self._linear.of_cohort(estimate)
        if spread:
            value, below, above = spread
            spread = Spread((value - offset) / factor, below / factor, above / factor)
        differing = self.arms_differ(estimate)
        return lambda level: _scaled(
            widening.of_other(spread, sample, differing, level), factor, offset
        )

    def standard_error(self, aggregate: int) -> tuple[Fraction, str] | None:
        """One that reaches the safer 95% interval's end where values have room, and the cause."""
        selection, argument = self._program.steps[aggregate].inputs
        factor, plain = self._linear.of_item(argument)
        mean = Builder(self._program).aggregate("mean", selection, plain)
        found = self._mean_of(mean, stratified=False)
        compares_arms = self.arms_differ(aggregate) is not None
        safer = found and widening.of_mean(*found, compares_arms, USUAL_LEVEL)
        if not found or not safer:
            return None
        sample, possible = found
        middle = (possible.low + possible.high) / 2 if possible else 0
        reach = sample.mean - safer.low if sample.mean >= middle else safer.high - sample.mean
        return factor * reach / normal_quantile(USUAL_LEVEL), safer.cause

    def sizes_of(self, estimate: int) -> Sample | None:
        """The units of its aggregate that has the fewest, with no values."""
        samples = []
        for at in self._program.needed([estimate], stop_at="aggregate"):
            aggregate = self._linear.with_its_items(at)
            members = None if aggregate is None else self._members.of(aggregate)
            if members is Unbounded.UNDEFINED and self._program.steps[at].operation == "aggregate":
                members = self._members.of(at)  # its own filter may keep the undefined items out
            if isinstance(members, Members) and members.rows:
                counted = [0 if kind in members.rows else None for kind in members.kinds]
                samples.append(Sample(counted, 1, self.clusters, self._strata))
        return min(samples, key=lambda sample: sample.effective_units, default=None)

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
        if reading.type == CONDITION:  # whether the item is in a group
            return frozenset({True, False})
        return Unbounded.ANYTHING if reading.type == NUMBER else Unanswered.ANY_ANSWER


def _scaled(safer: Safer | None, factor: Fraction, offset: Fraction) -> Safer | None:
    return safer and Safer(factor * safer.low + offset, factor * safer.high + offset, safer.cause)
