"""Numbers that every machine computes alike: no binary floating point, no ambient context.

docs/reference/criteria.md has each formula.
docs/spec/criteria.md, "Precision", says how it is rounded.
"""

import decimal
from collections import Counter
from collections.abc import Iterable
from decimal import Context, Decimal
from fractions import Fraction
from functools import lru_cache
from math import comb, isqrt
from operator import mul

PRECISION = 40  # decimal places of a root or a Wilson bound; significant digits of a p-value
LAST_PLACE = Fraction(1, 10**PRECISION)
Z = Fraction("1.959963984540054")  # two-sided 95%

_SMALLEST_P = Decimal("1e-300")
_EXACT_STEPS = 10**12  # a Clopper-Pearson bound is a whole number of these parts
_FIRST_TERM = 2**256
_SUM_DIGITS = 700  # float64 spans under 650 decimal places, so sums are exact


def as_decimal(value: float) -> Decimal:
    """The shortest decimal that reads back as `value`."""
    return Decimal(repr(float(value)))


def decimal_ratio(value: float) -> tuple[int, int]:
    """`as_decimal(value)`, as numerator and denominator."""
    return as_decimal(value).as_integer_ratio()


def as_fraction(value: float) -> Fraction:
    """`as_decimal(value)`, as a fraction: 0.1 is exactly one tenth."""
    return Fraction(*decimal_ratio(value))


def decimal_sum(values: Iterable[float]) -> Fraction:
    """The exact sum of the values, each read as its shortest decimal."""
    counts = Counter(values)  # spelling a float is slow, and measurements repeat
    with decimal.localcontext(fixed_context(_SUM_DIGITS, decimal.ROUND_HALF_EVEN)):
        return Fraction(sum(map(mul, map(Decimal, map(repr, counts)), counts.values())))


def root(square: Fraction) -> Fraction:
    """The square root: exact if it is rational, so that a true tie stays one, else rounded down."""
    guess = Fraction(isqrt(square.numerator), isqrt(square.denominator))
    return guess if guess * guess == square else root_rounded_down(square)


def root_rounded_down(square: Fraction) -> Fraction:
    """The square root, rounded down to PRECISION decimal places."""
    return isqrt(square // LAST_PLACE**2) * LAST_PLACE


def wilson(correct: Fraction, n: int, *, upper: bool) -> Fraction:
    """An end of the 95% Wilson interval. It is rounded down once, last, which keeps it monotone."""
    scale = 1 / (LAST_PLACE * (n + Z * Z))
    centre = (correct + Z * Z / 2) * scale
    square = (correct * (n - correct) / n + Z * Z / 4) * (Z * scale * centre.denominator) ** 2
    radius = isqrt(square // 1)
    if not upper:  # rounding the end down means rounding the radius up
        radius = -radius if radius * radius == square else -radius - 1
    return (centre.numerator + radius) // centre.denominator * LAST_PLACE


@lru_cache(maxsize=256)
def sign_test(wins: int, losses: int) -> Fraction:
    """The sign test's exact two-sided p-value, correctly rounded to PRECISION digits."""
    if abs(wins - losses) <= 1:
        return Fraction(1)
    # Whole binomial coefficients would take minutes at a million pairs. The sum is bracketed
    # instead, with more digits until both ends round alike; with enough digits they are equal.
    final = fixed_context(PRECISION, decimal.ROUND_HALF_EVEN)
    digits = PRECISION + 16
    while True:
        low, high = (
            final.plus(
                _two_tails(wins + losses, min(wins, losses), fixed_context(digits, rounding))
            )
            for rounding in (decimal.ROUND_FLOOR, decimal.ROUND_CEILING)
        )
        if low == high:
            return Fraction(max(low, _SMALLEST_P))
        digits *= 2


def _two_tails(n: int, fewer: int, context: Context) -> Decimal:
    """Twice the chance of at most `fewer` heads in n tosses, with each step rounded one way."""
    with decimal.localcontext(context):
        # The first term is 2 / 2**n. By squaring, because ** need not round in that direction.
        term = Decimal(1)
        for bit in f"{n - 1:b}":
            term = term * term / (2 if bit == "1" else 1)
        total = term
        for k in range(fewer):
            term = term * (n - k) / (k + 1)
            total += term
        return total


def fisher(a: int, b: int, c: int, d: int) -> Fraction:
    """Fisher's two-sided p-value of the table [[a, b], [c, d]], rounded like `sign_test`."""
    top, bottom, left = a + b, c + d, a + c
    observed = comb(top, a) * comb(bottom, c)
    # Each x is a table with these margins that has x in place of a, and arises in so many ways.
    first = max(0, left - bottom)
    ways = comb(top, first) * comb(bottom, left - first)
    as_rare = 0
    for x in range(first, min(top, left) + 1):
        as_rare += ways if ways <= observed else 0
        ways = ways * ((top - x) * (left - x)) // ((x + 1) * (bottom - left + x + 1))
    p = fixed_context(PRECISION, decimal.ROUND_HALF_EVEN).divide(as_rare, comb(top + bottom, left))
    return Fraction(max(p, _SMALLEST_P))


def clopper_pearson_low(k: int, n: int) -> Fraction:
    """The lower end of the exact 95% interval for k of n, rounded down to 12 places."""
    low, high = 0, k * _EXACT_STEPS // n + 1
    while high - low > 1:
        middle = (low + high) // 2
        if _is_rare(k, n, middle):
            low = middle
        else:
            high = middle
    return Fraction(low, _EXACT_STEPS)


def _is_rare(k: int, n: int, p: int) -> bool:
    """Whether k or more successes have a chance of at most 1 in 40. p is at most k / n."""
    q = _EXACT_STEPS - p
    upper = lower = 0  # the sums of the terms from k up, and of those below k
    term, i = _FIRST_TERM, k
    while term and q:
        upper += term
        term = term * (n - i) * p // ((i + 1) * q)
        i += 1
    term, i = _FIRST_TERM, k
    while term and lower < 39 * upper:
        term = term * i * q // ((n - i + 1) * p)
        i -= 1
        lower += term
    return 0 < 39 * upper <= lower


def holm(own: Fraction, *others: Fraction) -> Fraction:
    """The p-value `own`, adjusted by Holm's method for being tested beside the others."""
    ordered = sorted([own, *others])
    steps = (p * (len(ordered) - rank) for rank, p in enumerate(ordered) if p <= own)
    return min(max(steps), Fraction(1))


def fixed_context(digits: int, rounding: str) -> Context:
    """Decimal arithmetic to so many digits, with no trap."""
    # Every field is given: one left out would come from a default that any program can change.
    return Context(digits, rounding, decimal.MIN_EMIN, decimal.MAX_EMAX, 1, 0, [], [])
