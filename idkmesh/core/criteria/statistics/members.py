"""The items that an aggregate goes over, each as a row of its arguments."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from decimal import Decimal
from fractions import Fraction
from math import lcm
from typing import Final, NamedTuple, TypeVar, cast

from idkmesh_ledger.core.criteria import work
from idkmesh_ledger.core.criteria.arithmetic.operations import Value
from idkmesh_ledger.core.criteria.arithmetic.spans import Number
from idkmesh_ledger.ledger.verify.allowance import Allowance

# An item's arguments: all numbers, in parts of 1 / scale, or all fingerprints of text. Whole
# numbers add and compare many times quicker than fractions.
Row = tuple[int | bytes, ...]
NO_ANSWER: Final = b""  # in a row, the text of an errored outcome. It sorts before any other

_Cells = TypeVar("_Cells", bound=Hashable)


class Aggregate(NamedTuple):
    """What is computed from the rows."""

    function: str
    q: Fraction | None  # of a quantile


class OpenItem(NamedTuple):
    """An item for which the gaps leave open whether it counts, or what its arguments are."""

    is_selected: Number  # 1 if it counts and 0 if not, or a span of both
    first_argument: Value


class Members(NamedTuple):
    """An aggregate's items. Those that read alike are of one kind, which is computed once.

    A kind that is neither in `rows` nor in `open` does not count.
    """

    kinds: list[int]  # of each item
    rows: dict[int, Row]  # of each kind that counts, and is the same whatever the gaps hold
    open: dict[int, OpenItem]  # of each kind that the gaps could change
    scale: int  # what the numbers in `rows` were multiplied by

    def items_by_kind(self) -> Counter[int]:
        """How many items there are of each kind."""
        return Counter(self.kinds)


def kinds_of(cells_by_item: Iterable[_Cells]) -> tuple[list[int], list[_Cells]]:
    """A number for each item, equal for items with equal cells; and the cells for each number."""
    kind_of_cells: dict[_Cells, int] = {}
    kinds = [kind_of_cells.setdefault(cells, len(kind_of_cells)) for cells in cells_by_item]
    return kinds, list(kind_of_cells)


def side_by_side(first: Members, second: Members) -> Members | None:
    """Two one-argument aggregates as one with two. None unless the same items count in both."""
    kinds, pairs = kinds_of(zip(first.kinds, second.kinds, strict=True))
    scale = lcm(first.scale, second.scale)
    left, right = (cast("dict[int, tuple[int]]", each.rows) for each in (first, second))
    left_factor, right_factor = scale // first.scale, scale // second.scale
    rows: dict[int, Row] = {}
    for kind, (one, other) in enumerate(pairs):
        if one in left and other in right:
            rows[kind] = (left[one][0] * left_factor, right[other][0] * right_factor)
        elif one in left or other in right:
            return None
    return Members(kinds, rows, open={}, scale=scale)


def first_numbers(members: Members, scale: int) -> dict[int, int]:
    """By kind, each row's first number in parts of 1 / `scale`, a multiple of the members' own."""
    factor = scale // members.scale
    rows = cast("dict[int, tuple[int, ...]]", members.rows)
    return {kind: row[0] * factor for kind, row in rows.items()}


def number_columns(rows: Sequence[Row]) -> list[list[int]]:
    """The values of each argument, for an aggregate that takes numbers."""
    numbers = cast("Sequence[tuple[int, ...]]", rows)
    return [[row[at] for row in numbers] for at in range(len(rows[0]))]


def text_columns(rows: Sequence[Row]) -> list[tuple[bytes, ...]]:
    """The values of each argument, for an aggregate that takes text."""
    return cast("list[tuple[bytes, ...]]", list(zip(*rows, strict=True)))


def whole_numbers(
    numbers: Iterable[Fraction | Decimal], allowance: Allowance
) -> tuple[list[int], int]:
    """The numbers times their common denominator, and that denominator."""
    ratios = [number.as_integer_ratio() for number in numbers]
    scale = 1
    for denominator in {below for _, below in ratios}:
        scale = lcm(scale, denominator)
        allowance.spend(work.of_length(scale.bit_length()))
    longest = max((above.bit_length() for above, _ in ratios), default=0)
    allowance.spend(len(ratios) * (work.CELL + work.of_length(longest + scale.bit_length())))
    return [above * (scale // below) for above, below in ratios], scale
