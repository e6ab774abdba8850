"""A sum or a mean over items: the only aggregates that keep bounds when outcomes are missing.

docs/spec/criteria.md, "Bounds on aggregates".
"""

from fractions import Fraction
from typing import NamedTuple

from idkmesh_ledger.core.criteria import work
from idkmesh_ledger.core.criteria.arithmetic.spans import Number, Span, Unbounded, point
from idkmesh_ledger.core.criteria.statistics.members import Members, first_numbers, whole_numbers
from idkmesh_ledger.ledger.verify.allowance import Allowance

SUM_AND_MEAN = ("sum", "mean")  # count, pass_at and pass_all are compiled to these


class KindRange(NamedTuple):
    """What the argument could be for one kind of item, in parts of 1 / scale."""

    low: int
    high: int
    items: int
    is_sure: bool  # these items are sure to count, whatever the gaps hold


class Ranges(NamedTuple):
    """The range of every kind of item that may or must count."""

    kinds: list[KindRange]
    scale: int
    may_be_undefined: bool  # some kind's argument or selection may be undefined


def ranges_of(members: Members, allowance: Allowance) -> Ranges | None:
    """The range of each kind's one argument. None if an argument or a selection is unbounded."""
    is_sure: dict[int, bool] = {}
    ends = []  # for each open kind, its low end and then its high end
    may_be_undefined = False
    for kind, (is_selected, span) in members.open.items():
        if not isinstance(is_selected, Span) or not isinstance(span, Span):
            return None
        may_be_undefined |= is_selected.may_be_undefined or span.may_be_undefined
        is_sure[kind] = is_selected.low == 1
        ends += [span.low, span.high]

    # 1 / members.scale is included so that the new scale suits the settled rows too.
    (_, *scaled), scale = whole_numbers([Fraction(1, members.scale), *ends], allowance)
    allowance.spend(len(members.rows) * (work.CELL + work.of_length(scale.bit_length())))
    items = members.items_by_kind()
    kinds = [
        KindRange(number, number, items[kind], is_sure=True)
        for kind, number in first_numbers(members, scale).items()
    ]
    for kind, low, high in zip(members.open, scaled[::2], scaled[1::2], strict=True):
        kinds.append(KindRange(low, high, items[kind], is_sure[kind]))
    return Ranges(kinds, scale, may_be_undefined)


def sum_or_mean(members: Members, allowance: Allowance, *, mean: bool) -> Number:
    """The least and the most that the sum or the mean of the members' one argument can be."""
    if not members.open:
        return _with_no_gap(members, mean)
    ranges = ranges_of(members, allowance)
    if ranges is None:
        return Unbounded.ANYTHING
    kinds, scale, may_be_undefined = ranges
    low = _least([kind.low for kind in kinds], kinds, mean)
    high = -_least([-kind.high for kind in kinds], kinds, mean)
    may_be_empty = mean and not any(kind.is_sure for kind in kinds)
    return Span(low / scale, high / scale, may_be_undefined or may_be_empty)


def _with_no_gap(members: Members, mean: bool) -> Number:
    number_of_kind = first_numbers(members, members.scale)
    numbers = [number_of_kind[kind] for kind in members.kinds if kind in number_of_kind]
    if mean and not numbers:
        return Unbounded.UNDEFINED
    return point(Fraction(sum(numbers), members.scale * (len(numbers) if mean else 1)))


def _least(numbers: list[int], kinds: list[KindRange], mean: bool) -> Fraction:
    """The least sum or mean. Items that may or may not count are let in if they lower it."""
    total = counted = 0
    optional = []
    for number, kind in zip(numbers, kinds, strict=True):
        if kind.is_sure:
            total += number * kind.items
            counted += kind.items
        else:
            optional.append((number, kind.items))
    for number, items in sorted(optional):
        is_below_mean = counted == 0 or number * counted < total
        lowers_result = is_below_mean if mean else number < 0
        if lowers_result:
            total += number * items
            counted += items
    return Fraction(total, counted if mean else 1)
