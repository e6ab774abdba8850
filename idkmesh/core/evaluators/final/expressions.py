"""The shape of an expression, which is the same for the spellings of one value.

A number is exact, a fraction is a quotient, and neither the terms of a sum nor the sums of a
product have an order. That is all: nothing is added up, multiplied out or simplified.
"""

import re
from collections import Counter
from collections.abc import Hashable
from fractions import Fraction
from typing import NamedTuple

MAX_DEPTH = 20  # of brackets. An expression this deep is compared token by token

OPENINGS = ("(", "[", "{", "\\{", "\\matrix", "\\langle", "\\lfloor", "\\lceil")
CLOSINGS = (")", "]", "}", "\\}", "\\endmatrix", "\\rangle", "\\rfloor", "\\rceil")

_NUMBER = re.compile(r"(?:[0-9]+(?:\.[0-9]+)?|\.[0-9]+)(?:[eE][-+]?[0-9]{1,3}(?![0-9]))?")
TOKEN = re.compile(rf"{_NUMBER.pattern}|\\[A-Za-z]+|\\.|[^ ]")
_SEPARATORS = (
    *(",", "&", "\\\\", ":", "=", "<", ">", "|"),
    *("\\le", "\\ge", "\\ne", "\\in", "\\cup", "\\cap", "\\mid", "\\to", "\\equiv", "\\approx"),
)
_INFIXES = ("*", "/", "^", "_")
_OPERATORS = (*_SEPARATORS, *_INFIXES, "+", "-", "!", "\\frac")
_ONE = Fraction(1)


class Term(NamedTuple):
    """A number times some factors, which keep their order. With none, it is just that number."""

    coefficient: Fraction
    factors: tuple[Hashable, ...] = ()


_Part = Term | str  # an operand, or an operator
_TEN, _ROOT = Term(Fraction(10)), Term(_ONE, ("\\sqrt",))


def shape_of(text: str) -> Term:
    """The shape of a respelled expression."""
    tokens = TOKEN.findall(text)
    open_groups: list[tuple[str, list[_Part]]] = [("", [])]
    for token in tokens:
        if len(open_groups) > MAX_DEPTH:
            break
        if token in OPENINGS:
            open_groups.append((token, []))
        elif token in CLOSINGS and len(open_groups) > 1:
            opening, parts = open_groups.pop()
            open_groups[-1][1].append(_group(opening, parts, token))
        else:
            open_groups[-1][1].append(_part(token))
    return _sequence(open_groups[0][1]) if len(open_groups) == 1 else Term(_ONE, tuple(tokens))


def _part(token: str) -> _Part:
    if token in _OPERATORS:
        return token
    return Term(Fraction(token)) if _NUMBER.fullmatch(token) else Term(_ONE, (token,))


def _group(opening: str, parts: list[_Part], closing: str) -> Term:
    """Brackets that only group leave no trace. Those of a tuple, an interval or a matrix stay."""
    if opening + closing in ("()", "{}") and "," not in parts:
        return _sequence(parts)
    return Term(_ONE, (opening, _sequence(parts), closing))


def _sequence(parts: list[_Part]) -> Term:
    """Sums, with the separators between them, in their order."""
    members: list[_Part] = []
    start = 0
    for position, part in enumerate(parts):
        if part in _SEPARATORS:
            members += [_sum(parts[start:position]), part]
            start = position + 1
    last = _sum(parts[start:])
    return Term(_ONE, (*members, last)) if members else last


def _sum(parts: list[_Part]) -> Term:
    terms: list[Term] = []
    sign = 1
    product: list[_Part] = []
    for part in parts:
        if part not in ("+", "-") or (product and product[-1] in _INFIXES):
            product.append(part)
            continue
        if product:
            terms.append(_times(sign, _product(product)))
            sign, product = 1, []
        sign *= -1 if part == "-" else 1
    terms.append(_times(sign, _product(product)))
    if len(terms) == 1:
        return terms[0]
    if sum(not term.factors for term in terms) > 1:  # 2020-01-02 is not 2020-02-01
        return Term(_ONE, ("+", *terms))
    return Term(_ONE, (frozenset(Counter(terms).items()),))


def _times(number: Fraction | int, term: Term) -> Term:
    return Term(number * term.coefficient, term.factors)


def _product(parts: list[_Part]) -> Term:
    match parts:
        case [Term(whole, ()), "\\frac", Term(top, ()), Term(bottom, ())]:
            is_integral = whole.denominator == top.denominator == bottom.denominator == 1
            if is_integral and whole >= 0 and 0 < top < bottom:  # a mixed number
                return Term(whole + top / bottom)
    parts = _with_quotients(parts)
    if parts.count("/") == 1:
        top_parts, bottom_parts = parts[: parts.index("/")], parts[parts.index("/") + 1 :]
        if _is_one_factor(bottom_parts):  # 1/2x could be either of two things
            return _quotient(_scaled(top_parts), _scaled(bottom_parts))
    return _scaled(parts)


def _with_quotients(parts: list[_Part]) -> list[_Part]:
    """Each \\frac, with its two operands, becomes one operand."""
    done: list[_Part] = []
    for part in parts:
        done.append(part)
        match done[-3:]:
            case ["\\frac", Term() as top, Term() as bottom]:
                done[-3:] = [_quotient(top, bottom)]
    return done


def _is_one_factor(parts: list[_Part]) -> bool:
    is_root = len(parts) == 2 and parts[0] == _ROOT
    is_power = len(parts) == 3 and parts[1] == "^"
    return len(parts) == 1 or is_root or is_power


def _quotient(top: Term, bottom: Term) -> Term:
    if not bottom.coefficient:
        return Term(_ONE, (top, "/", bottom))
    factors = (*top.factors, "/", bottom.factors) if bottom.factors else top.factors
    return Term(top.coefficient / bottom.coefficient, factors)


def _scaled(parts: list[_Part]) -> Term:
    """A product's leading number, with any powers of ten after it, is its coefficient."""
    coefficient, rest = _ONE, ["*", *parts]
    match parts:
        case [Term() as only]:
            return only
        case [Term(number, ()), following, *_] if following not in ("^", "_", "!"):
            coefficient, rest = number, parts[1:]
    exponent = 0
    while power := _power_of_ten(rest):
        exponent, rest = exponent + power[0], power[1]
    if exponent:
        coefficient *= _TEN.coefficient**exponent
    match rest[1:] if rest[:1] == ["*"] and rest[1:] else rest:
        case [Term(1, factors)] if factors:
            return Term(coefficient, factors)
        case others if all(map(_is_sum, others)) and others:
            return Term(coefficient, ("*", frozenset(Counter(others).items())))
        case others:
            return Term(coefficient, tuple(others))


def _is_sum(part: _Part) -> bool:
    return isinstance(part, Term) and [type(factor) for factor in part.factors] == [frozenset]


def _power_of_ten(parts: list[_Part]) -> tuple[int, list[_Part]] | None:
    """The n of a leading "*10^n", and the parts after it."""
    if parts[:3] != ["*", _TEN, "^"]:
        return None
    sign, operands = (-1, parts[4:]) if parts[3:4] == ["-"] else (1, parts[3:])
    match operands:
        case [Term(exponent, ()), *rest] if exponent.denominator == 1 and abs(exponent) < 1000:
            if not rest or rest[0] not in ("^", "_", "!"):
                return sign * exponent.numerator, rest
    return None
