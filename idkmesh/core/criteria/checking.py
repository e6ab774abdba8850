"""Checks the types, names and size of a parsed expression, so that evaluating it cannot fail."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from idkmesh_ledger.core.criteria.results import Shape
from idkmesh_ledger.core.criteria.syntax import (
    COMPARISONS,
    KEYWORDS,
    STATISTICS,
    Chain,
    Constant,
    ExpressionError,
    Name,
    Node,
    Operation,
    Statistic,
    Token,
)
from idkmesh_ledger.store.text import shown

MAX_LISTED = 12
# Bounds the size of every number before anything is evaluated. A limit met during evaluation
# would depend on the scores, and no bound over the gaps could rule it out.
MAX_NUMBER_TERMS = 256
# A statistic can have a thousand digits, and each factor adds as many to an exact product.
MAX_FACTORS = 16
_SHORT_BITS = 64
_COUNTS = ("n", "wins")


class Checked(NamedTuple):
    is_condition: bool
    terms: int  # numbers and statistics, with every let written out in full
    # The long factors above and below the line, were the number written as one fraction.
    above: int = 0
    below: int = 0


def lets_used(node: Node, known: Collection[str]) -> Iterator[str]:
    if isinstance(node, Name):
        if node.name not in known:
            remedy = (
                f"Call it with brackets: {_usage(node.name)}."
                if node.name in STATISTICS
                else _choose(known, "Define it under let")
            )
            raise ExpressionError(node.column, f"no let is named {shown(node.name)}. {remedy}")
        yield node.name
    elif isinstance(node, Operation | Chain):
        for operand in node.operands:
            yield from lets_used(operand, known)


def check(node: Node, lets: Mapping[str, Checked], shape: Shape) -> Checked:
    """`lets` has every name that the expression uses."""
    if isinstance(node, Constant):
        bits = max(node.value.numerator, node.value.denominator).bit_length()
        return Checked(False, 1, int(bits > _SHORT_BITS))
    if isinstance(node, Name):
        return lets[node.name]
    if isinstance(node, Statistic):
        _check_statistic(node, shape)
        return Checked(False, 1, int(node.function not in _COUNTS))
    operator = node.operator if isinstance(node, Operation) else node.operators[0]
    if operator == "abs" and len(node.operands) != 1:
        raise ExpressionError(node.column, "abs takes one number. Write abs(x).")
    if operator in ("min", "max") and len(node.operands) < 2:
        cause = f"{operator} takes two numbers or more. Write {operator}(x, y)."
        raise ExpressionError(node.column, cause)
    operands = []
    for operand in node.operands:
        operands.append(check(operand, lets, shape))
        require(operand, operands[-1], condition=operator in KEYWORDS)
    terms = sum(operand.terms for operand in operands)
    if operator in KEYWORDS or operator in COMPARISONS:
        return Checked(True, terms)
    symbols = node.operators if isinstance(node, Chain) else (operator,) * (len(operands) - 1)
    above, below = _factors(symbols, operands)
    if terms > MAX_NUMBER_TERMS:
        excess = f"has over {MAX_NUMBER_TERMS} terms"
    elif above + below > MAX_FACTORS:
        excess = f"multiplies or divides over {MAX_FACTORS} statistics and long numbers"
    else:
        return Checked(False, terms, above, below)
    cause = f"with its lets written out in full, this number {excess}. Simplify it."
    raise ExpressionError(node.column, cause)


def _factors(symbols: Sequence[str], operands: Sequence[Checked]) -> tuple[int, int]:
    above, below = operands[0].above, operands[0].below
    for symbol, other in zip(symbols, operands[1:], strict=True):
        if symbol == "*":
            above, below = above + other.above, below + other.below
        elif symbol == "/":
            above, below = above + other.below, below + other.above
        elif symbol in ("+", "-"):
            above, below = max(above + other.below, other.above + below), below + other.below
        else:
            above, below = max(above, other.above), max(below, other.below)
    return above, below


def require(node: Node, checked: Checked, *, condition: bool) -> None:
    if condition and not checked.is_condition:
        cause = "this is a number, where a condition is needed. Compare it, as in x >= 2."
        raise ExpressionError(node.column, cause)
    if checked.is_condition and not condition:
        cause = "this is a condition, where a number is needed. Join conditions with and, or, not."
        raise ExpressionError(node.column, cause)


def _check_statistic(node: Statistic, shape: Shape) -> None:
    kinds = STATISTICS[node.function]
    if len(node.arguments) != len(kinds):
        cause = f"{node.function} has the wrong number of arguments. Write {_usage(node.function)}."
        raise ExpressionError(node.column, cause)
    for kind, argument in zip(kinds, node.arguments, strict=True):
        _check_name(argument, kind, shape.arms if kind == "arm" else shape.metrics)
    if node.group is not None:
        _check_name(node.group, "group", shape.groups)
    if kinds == ("arm", "arm") and node.arguments[0].text == node.arguments[1].text:
        cause = f"{node.function} compares an arm with itself. Name two different arms."
        raise ExpressionError(node.arguments[1].column, cause)


def _check_name(token: Token, kind: str, known: Collection[str]) -> None:
    if token.text not in known:
        remedy = _choose(known, "Declare it in the cohort")
        raise ExpressionError(token.column, f"there is no {kind} {shown(token.text)}. {remedy}")


def _choose(known: Collection[str], otherwise: str) -> str:
    if not known:
        return f"{otherwise}."
    listed = ", ".join(map(shown, list(known)[:MAX_LISTED]))
    return f"{otherwise}, or use one of: {listed}{', ...' if len(known) > MAX_LISTED else '.'}"


def _usage(function: str) -> str:
    arguments = ", ".join(f'"{kind}"' for kind in STATISTICS[function])
    return f"{function}({arguments})"
