"""Numbers that every machine computes alike: no binary floating point, no ambient context."""

import decimal
from collections.abc import Iterable
from decimal import Context, Decimal
from fractions import Fraction
from functools import lru_cache
from math import isqrt

PRECISION = 40  # decimal places of a root or a Wilson bound; significant digits of a p-value
LAST_PLACE = Fraction(1, 10**PRECISION)
Z = Fraction("1.959963984540054")  # two-sided 95%

_SMALLEST_P = Decimal("1e-300")
_SUM_DIGITS = 700  # float64 spans under 650 decimal places, so sums are exact


def decimal_ratio(value: float) -> tuple[int, int]:
    """The shortest decimal that reads back as `value`, as numerator and denominator."""
    return Decimal(repr(float(value))).as_integer_ratio()


def decimal_sum(values: Iterable[float]) -> Fraction:
    with decimal.localcontext(_context(_SUM_DIGITS, decimal.ROUND_HALF_EVEN)):
        return Fraction(sum(map(Decimal, map(repr, values))))


def root(square: Fraction) -> Fraction:
    """Exact where it is rational, so that a true tie stays a tie; otherwise rounded down."""
    guess = Fraction(isqrt(square.numerator), isqrt(square.denominator))
    return guess if guess * guess == square else root_rounded_down(square)


def root_rounded_down(square: Fraction) -> Fraction:
    return isqrt(square // LAST_PLACE**2) * LAST_PLACE


def wilson(correct: Fraction, n: int, *, upper: bool) -> Fraction:
    """An end of the Wilson interval. Rounded down once, at the end, which keeps it monotone."""
    scale = 1 / (LAST_PLACE * (n + Z * Z))
    centre = (correct + Z * Z / 2) * scale
    square = (correct * (n - correct) / n + Z * Z / 4) * (Z * scale * centre.denominator) ** 2
    radius = isqrt(square // 1)
    if not upper:
        radius = -radius if radius * radius == square else -radius - 1
    return (centre.numerator + radius) // centre.denominator * LAST_PLACE


@lru_cache(maxsize=256)
def sign_test(wins: int, losses: int) -> Fraction:
    """The exact two-sided p-value, correctly rounded to PRECISION significant digits."""
    if abs(wins - losses) <= 1:
        return Fraction(1)
    # Whole binomial coefficients would take minutes at a million pairs. The sum is bracketed
    # instead, with more digits until both ends round alike; with enough digits they are equal.
    final = _context(PRECISION, decimal.ROUND_HALF_EVEN)
    digits = PRECISION + 16
    while True:
        low, high = (
            final.plus(_two_tails(wins + losses, min(wins, losses), _context(digits, rounding)))
            for rounding in (decimal.ROUND_FLOOR, decimal.ROUND_CEILING)
        )
        if low == high:
            return Fraction(max(low, _SMALLEST_P))
        digits *= 2


def _two_tails(n: int, fewer: int, context: Context) -> Decimal:
    with decimal.localcontext(context):
        # By squaring, because ** does not promise to round in the context's direction.
        term = Decimal(1)
        for bit in f"{n - 1:b}":
            term = term * term / (2 if bit == "1" else 1)
        total = term
        for k in range(fewer):
            term = term * (n - k) / (k + 1)
            total += term
        return total


def _context(digits: int, rounding: str) -> Context:
    # Every field is given: one left out would come from a default that any program can change.
    return Context(digits, rounding, decimal.MIN_EMIN, decimal.MAX_EMAX, 1, 0, [], [])
