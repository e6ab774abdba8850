"""Computes an expression again in each resample, or finds why that cannot be done.

docs/spec/criteria.md, "The bootstrap".
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import islice
from typing import TYPE_CHECKING

from idkmesh_ledger.core.criteria import work
from idkmesh_ledger.core.criteria.arithmetic.spans import Span, Unbounded, point_or_undefined
from idkmesh_ledger.core.criteria.language.calculator import Calculator
from idkmesh_ledger.core.criteria.language.program import Program
from idkmesh_ledger.core.criteria.per_item import RecentMembers
from idkmesh_ledger.core.criteria.statistics.intervals import Between, in_order
from idkmesh_ledger.core.criteria.statistics.members import Aggregate, Members, side_by_side
from idkmesh_ledger.core.criteria.statistics.sums import SUM_AND_MEAN, ranges_of
from idkmesh_ledger.ledger.verify.allowance import Allowance

if TYPE_CHECKING:  # it loads numpy, so it is imported where it is used
    from idkmesh_ledger.core.criteria.statistics.bootstrap import Design, Line

# An expression's values in the resamples where it is defined, in rising order.
Resampled = list[Fraction] | Between | Unbounded

# These bound the memory. An expression can have hundreds of aggregates, and a board thousands of
# expressions.
_VALUES_AT_ONCE = 2**16
_MOST_DRAWN_TOGETHER = 24
_MOST_ROWS_TOGETHER = 300_000


class Undrawn:
    """The bootstrap of the step `estimate`, which awaits its draws.

    `aggregates` are the steps whose values the design gives for each resample.
    """

    def __init__(
        self,
        program: Program,
        estimate: int,
        aggregates: list[int],
        design: "Design",
        allowance: Allowance,
    ) -> None:
        self.design = design
        self._program, self._estimate, self._allowance = program, estimate, allowance
        self._aggregates = aggregates
        self._waiting: list[Line] = []
        self._defined: list[Fraction] = []

    def take(self, lines: "Iterator[Line]") -> None:
        """Note the aggregates' values in some more resamples."""
        room = max(1, _VALUES_AT_ONCE // len(self._aggregates))
        self._waiting += islice(lines, room - len(self._waiting))
        while len(self._waiting) == room:
            self._defined += self._calculated(self._waiting)
            self._waiting = list(islice(lines, room))

    def values(self) -> Resampled:
        """The expression's values in all the resamples, in rising order."""
        defined = self._defined + self._calculated(self._waiting)
        return in_order(defined) if defined else Unbounded.UNDEFINED

    def _calculated(self, lines: "list[Line]") -> list[Fraction]:
        """The expression's value for each of these lines that has one, in any order."""
        if self._aggregates == [self._estimate]:  # the usual case, with nothing more to calculate
            return [value for (value,) in lines if value is not None]
        if _is_difference(self._program, self._estimate, self._aggregates):  # the next most usual
            self._allowance.spend(work.OPERATION * len(lines))
            return [one - other for one, other in lines if one is not None and other is not None]
        calculator = Calculator(self._program, [self._estimate], self._aggregates, self._allowance)
        defined = []
        for line, times in _counted(lines):
            (number,) = calculator.calculate([point_or_undefined(value) for value in line])
            if isinstance(number, Span):
                defined += [number.low] * times
        return defined


def drawn(bootstraps: Iterable[Undrawn | Resampled]) -> Iterator[Resampled]:
    """The values of each bootstrap, in turn. Drawing for several at once costs little more."""
    together: list[Undrawn | Resampled] = []
    rows = 0
    for bootstrap in bootstraps:
        together.append(bootstrap)
        if isinstance(bootstrap, Undrawn):
            rows += bootstrap.design.runs.rows * len(bootstrap.design.estimators)
        if len(together) == _MOST_DRAWN_TOGETHER or rows > _MOST_ROWS_TOGETHER:
            yield from _drawn_together(together)
            together, rows = [], 0
    yield from _drawn_together(together)


def _drawn_together(bootstraps: list[Undrawn | Resampled]) -> Iterator[Resampled]:
    if undrawn := [each for each in bootstraps if isinstance(each, Undrawn)]:
        from idkmesh_ledger.core.criteria.statistics.bootstrap import resampled  # loads numpy

        for place, lines in resampled([each.design for each in undrawn]):
            undrawn[place].take(lines)
    return (each.values() if isinstance(each, Undrawn) else each for each in bootstraps)


def bootstrap_of(estimate: int, source: RecentMembers, allowance: Allowance) -> Undrawn | Resampled:
    """The bootstrap of the step `estimate`, or its values if those are known already."""
    program = source.program
    aggregate_steps = program.find("aggregate", [estimate])
    steps = [program.steps[at] for at in aggregate_steps]
    aggregates = [Aggregate(step.function, step.q) for step in steps]
    found = [source.of(at) for at in aggregate_steps]
    columns = {
        setting: source.columns.item(str(column)) for setting, column in program.resample.items()
    }

    # 1. Nothing is known while something is sealed.
    if None in columns.values() or Unbounded.ANYTHING in found:
        return Unbounded.ANYTHING

    # 2. A gap moves every unit that sorts after it, so that in general nothing bounds its effect.
    with_gaps = [members for members in found if isinstance(members, Members) and members.open]
    if with_gaps and not is_bounded(program, estimate):
        return Unbounded.ANYTHING
    if with_gaps:
        return _between_extremes(aggregates[0], with_gaps[0], allowance)

    # 3. An undefined item in any aggregate leaves the whole undefined.
    settled = [members for members in found if isinstance(members, Members)]
    if len(settled) < len(found):
        return Unbounded.UNDEFINED

    # 4. A difference of two means over the same items is one aggregate, whose rows sort alike.
    is_of_means = all(aggregate.function == "mean" for aggregate in aggregates)
    is_lead = is_of_means and _is_difference(program, estimate, aggregate_steps)
    if is_lead and (pairs := side_by_side(*settled)):
        aggregate_steps = [estimate]
        aggregates = [Aggregate("difference of means", None)]
        settled = [pairs]

    # 5. Each resample gives the aggregates, and those give the expression.
    from idkmesh_ledger.core.criteria.statistics.bootstrap import design_of  # loads numpy

    clusters, strata = columns.get("cluster"), columns.get("strata")
    design = design_of(list(zip(aggregates, settled, strict=True)), clusters, strata, allowance)
    if design is None:
        return Unbounded.UNDEFINED
    return Undrawn(program, estimate, aggregate_steps, design, allowance)


def _is_difference(program: Program, estimate: int, aggregates: list[int]) -> bool:
    """Whether the step is just the first of these two aggregates less the second."""
    step = program.steps[estimate]
    return step.operation == "-" and list(step.inputs) == aggregates


def _counted(lines: "list[Line]") -> "Iterator[tuple[Line, int]]":
    """Each different line, with the number of times that it occurs."""
    alike = defaultdict(list)
    for line in lines:
        # Fractions are slow to hash.
        ratios = [None if value is None else value.as_integer_ratio() for value in line]
        alike[tuple(ratios)].append(line)
    return ((equal[0], len(equal)) for equal in alike.values())


def is_same_in_every_resample(estimate: int, source: RecentMembers) -> bool:
    """Whether the step reads several items that are all alike, so that no draws are needed."""
    if source.program.resample or source.columns.count < 2:
        return False
    found = map(source.of, source.program.find("aggregate", [estimate]))
    return all(
        isinstance(members, Members) and not members.open and len(set(members.kinds)) == 1
        for members in found
    )


def is_bounded(program: Program, estimate: int) -> bool:
    """Whether gaps can leave the bootstrap of this step bounded: a mean or sum of single items."""
    is_monotone = program.steps[estimate].function in SUM_AND_MEAN
    return program.bounds_resamples and is_monotone and not program.resample


def _between_extremes(aggregate: Aggregate, members: Members, allowance: Allowance) -> Resampled:
    """Bounds on each resample's value. docs/spec/criteria.md, "Bounds on a bootstrap"."""
    from idkmesh_ledger.core.criteria.statistics.bootstrap import resampled_in_place  # loads numpy

    # 1. Find the range of each item that is sure to count, and of each that may.
    settled = sum(kind in members.rows for kind in members.kinds)
    if settled < sum(kind in members.open for kind in members.kinds):
        return Unbounded.ANYTHING  # bounds so wide would not repay the work
    ranges = ranges_of(members, allowance)
    if ranges is None or ranges.may_be_undefined:
        return Unbounded.ANYTHING
    sure = [kind for kind in ranges.kinds if kind.is_sure for _ in range(kind.items)]
    optional = sum(kind.items for kind in ranges.kinds if not kind.is_sure)

    # 2. Give each place of the sorted items the least and the most that it could hold.
    ends = [end for kind in ranges.kinds for end in (kind.low, kind.high)]
    if aggregate.function == "sum":
        ends.append(0)  # what an item adds if it drops out
    floors = [min(ends)] * optional
    ceilings = [max(ends)] * optional
    empty = [None] * (len(members.kinds) - len(sure) - optional)
    lows = sorted(kind.low for kind in sure)
    highs = [*sorted(kind.high for kind in sure), *ceilings][optional:]
    lists = [[*empty, *floors, *lows], [*empty, *ceilings, *highs]]

    # 3. A mean is undefined in a resample that draws only items that drop out.
    if optional and aggregate.function == "mean":
        lists.append([*empty, *[None] * optional, *[0] * len(sure)])
    least, most, *if_all_drop = resampled_in_place(aggregate, lists, ranges.scale, allowance)
    if any(len(defined) < len(least) for defined in if_all_drop):
        return Unbounded.ANYTHING
    return Between(in_order(least), in_order(most))
