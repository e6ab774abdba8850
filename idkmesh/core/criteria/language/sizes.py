"""How large an expression is, with every let written out. docs/spec/criteria.md, "Limits".

These limits bound every number before anything is evaluated. A limit met during evaluation would
depend on the scores, and no bound over the gaps could rule it out.
"""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from idkmesh_ledger.core.criteria.language.tokens import ExpressionError
from idkmesh_ledger.store.errors import InputError

MAX_NUMBER_TERMS = 256
MAX_TERMS = 2000
# A statistic can have a thousand digits, and each factor adds as many to an exact product.
MAX_FACTORS = 16
MAX_WRITTEN_OUT = 100_000  # characters of version 2, which keeps compiling quick


class Size(NamedTuple):
    """An expression's terms, and its factors with many digits, were it written as one fraction."""

    terms: int
    above: int = 0  # the long factors in the numerator
    below: int = 0


SHORT_TERM = Size(terms=1)
LONG_TERM = Size(terms=1, above=1)


def of_number(value: Fraction) -> Size:
    """The size of a written number."""
    return LONG_TERM if max(value.numerator, value.denominator) >= 2**64 else SHORT_TERM


def of_arithmetic(symbol: str, left: Size, right: Size) -> Size:
    """The size of a sum, difference, product or quotient."""
    terms = left.terms + right.terms
    if symbol == "*":
        return Size(terms, left.above + right.above, left.below + right.below)
    if symbol == "/":
        return Size(terms, left.above + right.below, left.below + right.above)
    above = max(left.above + right.below, right.above + left.below)
    return Size(terms, above, left.below + right.below)


def of_choice(operands: Sequence[Size]) -> Size:
    """The size of a result that is one of its operands, but for its sign: as of min, abs or if."""
    return Size(
        terms=sum(size.terms for size in operands),
        above=max(size.above for size in operands),
        below=max(size.below for size in operands),
    )


def of_function(arguments: Sequence[Size]) -> Size:
    """The size of any other function's result, which is at least one term and one long factor."""
    if not arguments:
        return LONG_TERM
    terms, above, below = of_choice(arguments)
    return Size(terms, above=max(1, above + below))


def require_within_limits(size: Size, column: int) -> None:
    """Refuse a number, starting at this column, that is too large."""
    if size.terms > MAX_NUMBER_TERMS:
        excess = f"has over {MAX_NUMBER_TERMS} terms: {size.terms:,}"
        remedy = "Use an aggregate, such as mean(x, where=c), in place of a long sum"
    elif size.above + size.below > MAX_FACTORS:
        excess = (
            f"multiplies or divides over {MAX_FACTORS} statistics and long numbers: "
            f"{size.above + size.below:,}"
        )
        remedy = "Add up fewer quotients, or write long numbers with fewer digits"
    else:
        return
    cause = f"with its lets written out in full, this number {excess}. {remedy}."
    raise ExpressionError(column, cause)


class Totals:
    """Adds up all the expressions of one criterion, and refuses it once it is too large."""

    def __init__(self, version: int) -> None:
        self._limits_characters = version > 1
        self._characters = 0
        self._terms = 0

    def add_characters(self, characters: int) -> None:
        """Count one more expression's characters."""
        self._characters += characters
        if self._limits_characters and self._characters > MAX_WRITTEN_OUT:
            raise InputError(
                f"criterion: with every let written out in full, it has over {MAX_WRITTEN_OUT:,} "
                f"characters: {self._characters:,} so far. Use long lets in fewer places."
            )

    def add_terms(self, terms: int) -> None:
        """Count one more expression's terms."""
        self._terms += terms
        if self._terms > MAX_TERMS:
            raise InputError(
                f"criterion: with every let written out in full, it has over {MAX_TERMS} numbers "
                f"and statistics: {self._terms:,} so far. Use long lets in fewer places."
            )
