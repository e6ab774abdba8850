"""Tango's score interval for a paired difference of shares, in whole numbers.

docs/spec/criteria.md, "A paired difference". Tango, Statistics in Medicine 17 (1998), 891-908.
"""

from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from idkmesh_ledger.core.criteria.arithmetic.quantiles import normal_quantile

_STEPS = 10**12  # an end is a whole number of these parts


class Pairs(NamedTuple):
    """Items that two arms scored 0 or 1 on, as the first arm sees them."""

    wins: int
    losses: int
    items: int  # with the ties

    def swapped(self) -> "Pairs":
        """The same items, as the second arm sees them."""
        return Pairs(self.losses, self.wins, self.items)


@lru_cache(maxsize=64)  # a rule, its figures and its cautions each ask
def tango_end(pairs: Pairs, level: Fraction, *, upper: bool) -> Fraction:
    """An end of the interval for the first arm's lead, rounded outward to 12 places."""
    if upper:
        return -tango_end(pairs.swapped(), level, upper=False)
    z_squared = normal_quantile(level) ** 2
    rejected = -_STEPS
    kept = (pairs.wins - pairs.losses) * _STEPS // pairs.items + 1
    while kept - rejected > 1:
        middle = (rejected + kept) // 2
        if _is_too_low(pairs, middle, z_squared):
            rejected = middle
        else:
            kept = middle
    return Fraction(rejected, _STEPS)


def _is_too_low(pairs: Pairs, d: int, z_squared: Fraction) -> bool:
    """Whether the score statistic for a true lead of d / _STEPS is z or more.

    That is so if the likeliest chance of a loss, given that lead, is at most some x. That chance
    is the larger root of a quadratic, so no root is taken: the quadratic is tried at x.
    """
    wins, losses, n = pairs
    excess = (wins - losses) * _STEPS - n * d
    spread = d * (_STEPS - d)
    # x is above / (below * _STEPS).
    above = excess * excess * z_squared.denominator - n * z_squared.numerator * spread
    below = 2 * n * z_squared.numerator * _STEPS
    linear = (2 * n - wins + losses) * d - (wins + losses) * _STEPS
    is_rising = 4 * n * above + linear * below >= 0
    quadratic = 2 * n * above * above + linear * above * below - losses * spread * below * below
    return excess > 0 and is_rising and quadratic >= 0
