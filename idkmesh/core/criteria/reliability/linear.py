"""Takes a number apart into weighted means and sums, so that its spellings get one review.

`100 * (1 - correct("B") / n())` and `mean(100 - 100 * B.score)` come to the same parts.

A number is kept as a sum of parts, each with a constant weight. Both of those are 100 times the
part "1", plus -100 times the part "mean of B.score". A step that cannot be taken apart, such as a
product of two outcomes, is a part of its own. Parts that are all sums, or all means over the same
items, are then put together as one aggregate, whose items the review can look at.
"""

from collections.abc import Callable, Iterable
from fractions import Fraction
from functools import reduce
from typing import NamedTuple

from idkmesh_ledger.core.criteria import work
from idkmesh_ledger.core.criteria.arithmetic.operations import ZERO
from idkmesh_ledger.core.criteria.arithmetic.spans import Number, Span
from idkmesh_ledger.core.criteria.language.building import Builder
from idkmesh_ledger.core.criteria.language.program import CONDITION, CONSTANT, ITEM, Program
from idkmesh_ledger.core.criteria.shape import NUMBER
from idkmesh_ledger.ledger.verify.allowance import Allowance

Conditions = frozenset[int]  # an item must meet them all


class _Part(NamedTuple):
    """A mean or a sum of `value` over items, or that value itself.

    For a quantile, sd or se, it is the value without its argument's factor and offset.
    """

    function: str = ""  # "mean", "sum", or "" for the value itself
    value: int | None = None  # a step that cannot be taken apart; None stands for 1
    picked: Conditions = frozenset()  # any other item has 0 in place of the value
    over: Conditions = frozenset()  # the items of a mean


_ONE = _Part()
_Weights = dict[_Part, Fraction]  # a part of weight 0 stays, since items that lack it drop out


class Scaled(NamedTuple):
    """A number as `factor` times a plainer one, plus `offset`."""

    factor: Fraction  # above 0
    offset: Fraction
    plain: int | None  # its step, if it is one mean or one sum


class Linear:
    """Rewrites numbers, by adding steps to `program`. `value_of` gives a step's recorded value."""

    def __init__(
        self, program: Program, value_of: Callable[[int], Number], allowance: Allowance
    ) -> None:
        self._allowance = allowance
        self._program = program
        self._build = Builder(program)
        self._value_of = value_of
        self._weights: dict[int, _Weights] = {}
        self._reads_outcome: dict[int, bool] = {}  # by condition

    def of_item(self, number: int) -> tuple[Fraction, int]:
        """An item's number as a factor and a plainer step. 100 * x + 5 gives 100 and x."""
        factor, _, parts = _scaled(self._parts(number))
        return factor, self._term(parts)

    def of_cohort(self, estimate: int) -> Scaled:
        """An estimate's factor and offset, and the one mean or sum that it may come to.

        A count that no outcome changes, as in `correct("B") - n()`, is in neither `plain` nor
        `offset`. And an item that drops out of one part drops out of all of `plain`.
        """
        factor, offset, parts = _scaled(self._parts(estimate))
        parts = {part: weight for part, weight in parts.items() if not self._is_known_count(part)}
        kinds = {(part.function, part.over) for part in parts}
        if len(kinds) != 1:
            return Scaled(factor, offset, None)
        ((function, items),) = kinds
        if not function:
            return Scaled(factor, offset, None)
        if function == "sum":
            items = self._any_of(self._known(part.picked) for part in parts)
        further, _, parts = _scaled(parts)
        term = self._term(parts, given=items)
        plain = self._build.aggregate(function, self._selection(items), term)
        return Scaled(factor * further, offset, plain)

    def with_its_items(self, at: int) -> int | None:
        """An aggregate over the items that count as this step's sample.

        None unless the step is an aggregate, or a sum divided by a count of its items.
        """
        step = self._program.steps[at]
        if step.function == "sum":  # how many items the outcomes pick is uncertain too
            picked = self._conditions(step.inputs[0])
            known = self._known(picked)
            term = self._or_zero(step.inputs[1], picked - known)
            return self._build.aggregate("sum", self._selection(known), term)
        is_ratio = step.operation == "/" and self._program.steps[step.inputs[1]].level != CONSTANT
        if step.operation != "aggregate" and not is_ratio:
            return None
        plain = self.of_cohort(at).plain
        if plain is not None and self._program.steps[plain].function == "mean":
            return plain
        return at if step.operation == "aggregate" else None

    # Taking apart.

    def _parts(self, number: int) -> _Weights:
        """The parts of the number at this step, each with its weight."""
        if number in self._weights:
            return self._weights[number]
        for at in self._program.needed([number]):  # in order, so that nothing recurses deeply
            step = self._program.steps[at]
            # A constant is evaluated whole, when a step asks for it.
            is_wanted = at == number or (step.type == NUMBER and step.level != CONSTANT)
            if is_wanted and at not in self._weights:
                self._weights[at] = self._taken_apart(at) or {_Part(value=at): Fraction(1)}
                self._allowance.spend(work.OPERATION * len(self._weights[at]))
        return self._weights[number]

    def _taken_apart(self, at: int) -> _Weights | None:
        """A step's parts, from those of its inputs. None if it cannot be taken apart."""
        step = self._program.steps[at]
        if step.level == CONSTANT:
            value = self._value_of(at)
            return {_ONE: value.low} if isinstance(value, Span) else None
        match step.operation:
            case "+" | "-":
                left, right = map(self._parts, step.inputs)
                sign = Fraction(1 if step.operation == "+" else -1)
                return _added([*left.items(), *_times(right, sign).items()])
            case "*":
                left, right = map(self._parts, step.inputs)
                return _product(left, right) or _product(right, left)
            case "/":
                return self._quotient(*step.inputs)
            case "indicator" if step.level == ITEM:
                return {_Part(picked=self._conditions(at)): Fraction(1)}
            case "if" if step.level == ITEM and self._program.steps[step.inputs[2]].value == ZERO:
                return _picked(self._parts(step.inputs[1]), self._conditions(step.inputs[0]))
            case "aggregate":
                return self._aggregate(at)
        return None

    def _aggregate(self, at: int) -> _Weights | None:
        step, build = self._program.steps[at], self._build
        selection, first, *others = step.inputs
        items = self._conditions(selection)
        match step.function:
            case "sum":
                parts = _picked(self._parts(first), items)
                return {part._replace(function="sum"): weight for part, weight in parts.items()}
            case "mean":
                return _mean(self._parts(first), items)
            case "recall":
                return _mean(self._parts(others[0]), items | self._conditions(first))
            case "precision":
                return _mean(self._parts(first), items | self._conditions(others[0]))
            case "mae":
                distance = build.apply("abs", build.apply("-", first, *others))
                return _mean(self._parts(distance), items)
            case "quantile" | "sd" | "se":  # each grows with its argument's factor
                factor, offset, _ = _scaled(self._parts(first))
                moved = offset if step.function == "quantile" else Fraction(0)
                return {_Part(value=at): factor, _ONE: moved}
        return None

    def _quotient(self, above: int, below: int) -> _Weights | None:
        """The parts of a number over a constant, or of sums over a count of their items: a mean."""
        sums, counts = _nonzero(self._parts(above)), _nonzero(self._parts(below))
        if len(set(counts.values())) != 1:
            return None
        (weight,) = set(counts.values())
        if counts.keys() == {_ONE}:
            return _times(self._parts(above), 1 / weight)
        if not all(map(_is_count, counts)):
            return None
        for part in sums:
            if part.function != "sum" or not any(each.picked <= part.picked for each in counts):
                return None
        items = self._any_of(count.picked for count in counts)
        if len(counts) > 1:  # as wins and losses. No item may be counted twice
            once = self._build.aggregate("sum", self._selection(items), self._build.number(weight))
            if self._value_of(once) != self._value_of(below):
                return None
        return _mean(_times(sums, 1 / weight), items)

    def _conditions(self, root: int) -> Conditions:
        """All that `and` joins in a condition, a selection or an indicator."""
        found, waiting = set(), [root]
        while waiting:
            at = waiting.pop()
            step = self._program.steps[at]
            if step.operation in ("indicator", "and"):
                waiting += step.inputs
            elif step.type == CONDITION:
                found.add(at)
        return frozenset(found)

    def _known(self, conditions: Conditions) -> Conditions:
        """The conditions that read no outcome, and so were settled before any arm ran."""
        for condition in conditions.difference(self._reads_outcome):
            steps = (self._program.steps[at] for at in self._program.needed([condition]))
            self._reads_outcome[condition] = any(step.arms for step in steps)
        return frozenset(at for at in conditions if not self._reads_outcome[at])

    def _is_known_count(self, part: _Part) -> bool:
        return _is_count(part) and self._known(part.picked) == part.picked

    # Putting together.

    def _term(self, parts: _Weights, given: Conditions = frozenset()) -> int:
        """The step of what the parts come to for an item that meets the `given` conditions."""
        build = self._build
        values_by_picked: dict[Conditions, list[int]] = {}
        for part, weight in parts.items():
            value = build.number(1) if part.value is None else part.value
            weighted = value if weight == 1 else build.apply("*", build.number(weight), value)
            values_by_picked.setdefault(part.picked - given, []).append(weighted)
        terms = []
        for picked, values in values_by_picked.items():
            terms.append(self._or_zero(self._joined("+", values), picked))
        return self._joined("+", terms or [build.number(0)])

    def _or_zero(self, value: int, picked: Conditions) -> int:
        if not picked:
            return value
        return self._build.apply("if", self._joined("and", picked), value, self._build.number(0))

    def _selection(self, items: Conditions) -> int:
        return self._build.selection(None, self._joined("and", items) if items else None)

    def _any_of(self, choices: Iterable[Conditions]) -> Conditions:
        """The conditions for an item that meets any one of these sets."""
        sets = set(choices)
        shared = frozenset.intersection(*sets)
        if shared in sets:
            return shared
        rests = [self._joined("and", each - shared) for each in sorted(sets, key=sorted)]
        return shared | {self._joined("or", rests)}

    def _joined(self, operator: str, operands: Iterable[int]) -> int:
        """The step that joins these with "+", "and" or "or"."""
        type = NUMBER if operator == "+" else CONDITION
        in_order = sorted(operands)
        self._allowance.spend(work.OPERATION * len(in_order))
        return reduce(lambda a, b: self._build.apply(operator, a, b, type=type), in_order)


def _added(parts: Iterable[tuple[_Part, Fraction]]) -> _Weights:
    total: _Weights = {}
    for part, weight in parts:
        total[part] = total.get(part, 0) + weight
    return total


def _times(parts: _Weights, factor: Fraction) -> _Weights:
    return {part: weight * factor for part, weight in parts.items()}


def _nonzero(parts: _Weights) -> _Weights:
    return {part: weight for part, weight in parts.items() if weight}


def _is_count(part: _Part) -> bool:
    return part.function == "sum" and part.value is None


def _picked(parts: _Weights, picked: Conditions) -> _Weights:
    """The same parts, but 0 for an item that fails one of these conditions."""
    return _added(
        (part._replace(picked=part.picked | picked), weight) for part, weight in parts.items()
    )


def _mean(parts: _Weights, items: Conditions) -> _Weights:
    """The mean of each part over these items. That of a constant is the constant."""
    means = []
    for part, weight in parts.items():
        mean = _Part("mean", part.value, part.picked - items, items)
        is_constant = mean.value is None and not mean.picked
        means.append((_ONE if is_constant else mean, weight))
    return _added(means)


def _product(parts: _Weights, by: _Weights) -> _Weights | None:
    """The parts of a number times a constant, or of means times their count of items: a sum."""
    if len(by) != 1:
        return None
    ((other, factor),) = by.items()
    if other == _ONE:
        return _times(parts, factor)
    kinds = {(part.function, part.over) for part in parts if part != _ONE}
    if not _is_count(other) or kinds != {("mean", other.picked)}:
        return None
    return _added(
        (_Part("sum", part.value, part.picked | other.picked), weight * factor)
        for part, weight in parts.items()
    )


def _scaled(parts: _Weights) -> tuple[Fraction, Fraction, _Weights]:
    """The largest weight, the constant, and the other parts over that weight."""
    varying = {part: weight for part, weight in parts.items() if part != _ONE}
    factor = max((abs(weight) for weight in varying.values() if weight), default=Fraction(1))
    return factor, parts.get(_ONE, Fraction(0)), _times(varying, 1 / factor)
