"""A mathematical answer as one or more quantities, and when two answers agree."""

import re
from collections import Counter
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

from idkmesh_ledger.core.evaluators.final.expressions import (
    CLOSINGS,
    OPENINGS,
    TOKEN,
    Term,
    shape_of,
)
from idkmesh_ledger.core.evaluators.final.units import PERCENT, split_unit

_SET = re.compile(r"\\\{((?:(?!\\[{}]).)*)\\\}|\{([^{}]*)\}")
_NAME = re.compile(r"[A-Za-z\\ ']+(?:_ ?(?:\{[^{}]*\}|[^{]) ?)?(?:\([^()]*\))?|\([A-Za-z\\, ]+\)")
_VARIABLE = re.compile(r"(?<![\\A-Za-z])[A-Za-z]")
_EQUALS = re.compile(r"=|\\in(?![A-Za-z])")
_WORDS = re.compile("[A-Za-z ]{2,}")


class Quantity(NamedTuple):
    """In "x = 5 cm" the name is x, and the unit cm. Either may be empty."""

    name: str
    value: Term
    unit: str


Quantities = tuple[Quantity, ...]


def quantities_in(text: str) -> Quantities:
    """The members of a respelled list or set. Most answers have one."""
    if enclosed := _SET.fullmatch(text):
        text = enclosed[1] or enclosed[2] or "\\emptyset"
    members = (member.strip(" ") for member in _members(text))
    return tuple(_quantity(each) for member in members if member for each in _both_signs(member))


def _members(text: str) -> Iterator[str]:
    """The parts between those commas that no bracket encloses."""
    depth = start = 0
    for token in TOKEN.finditer(text):
        depth += (token[0] in OPENINGS) - (token[0] in CLOSINGS)
        if token[0] == "," and not depth:
            yield text[start : token.start()]
            start = token.end()
    yield text[start:]


def _both_signs(text: str) -> list[str]:
    if TOKEN.findall(text).count("\\pm") != 1:
        return [text]
    return [re.sub(r"\\pm(?![A-Za-z])", sign, text) for sign in "+-"]


def _quantity(text: str) -> Quantity:
    exact, _, rounded = (side.strip(" ") for side in text.partition("\\approx"))
    if rounded:
        is_only_a_name = not exact or (_NAME.fullmatch(exact) and _VARIABLE.search(exact))
        text = f"{exact}={rounded}" if is_only_a_name else exact
    name = ""
    first, *others = (side.strip(" ") for side in _EQUALS.split(text))
    if others and _NAME.fullmatch(first):
        name, text = re.sub("[ {}]", "", first), others[-1]
    elif others and not _VARIABLE.search(first) and not re.search("[<>]", text):  # 2 + 3 = 5
        text = others[-1]
    text, unit = split_unit(text)
    return Quantity(name, shape_of(text.lower() if _WORDS.fullmatch(text) else text), unit)


def are_same(one: Quantities, other: Quantities, tolerance: Fraction) -> bool:
    """Whether they have the same members. Names and units count only if both sides give some."""
    if len(one) != len(other):
        return False
    if not (any(each.name for each in one) and any(each.name for each in other)):
        one, other = (tuple(each._replace(name="") for each in side) for side in (one, other))
    if any(each.unit for each in one) and any(each.unit for each in other):
        return _are_equal(one, other, tolerance)
    if _are_equal(_without_units(one), _without_units(other), tolerance):
        return True
    # A percentage also stands for a share of one, as 25% does for 0.25. But 500% is not 5.
    percentages = [each.value.coefficient for each in one + other if each.unit == PERCENT]
    if not percentages or max(map(abs, percentages)) > 100:
        return False
    return _are_equal(_without_units(one, 100), _without_units(other, 100), tolerance)


def _without_units(quantities: Quantities, per: int = 1) -> Quantities:
    return tuple(
        Quantity(name, Term(number / per if unit == PERCENT else number, factors), "")
        for name, (number, factors), unit in quantities
    )


def _are_equal(one: Quantities, other: Quantities, tolerance: Fraction) -> bool:
    if not tolerance:
        return one == other if len(one) == 1 else Counter(one) == Counter(other)
    (first,), (second,) = one, other  # only `number` has a tolerance
    is_close = abs(first.value.coefficient - second.value.coefficient) <= tolerance
    return is_close and (first.name, first.unit) == (second.name, second.unit)
