"""Roundings and ties, where the specification fixes the last digit."""

from decimal import ROUND_FLOOR, ROUND_HALF_EVEN, Context, Decimal, localcontext
from fractions import Fraction
from math import comb

import numpy as np
import pytest

from idkmesh_ledger.core.criteria.arithmetic import exact, tango
from idkmesh_ledger.core.criteria.arithmetic.tango import Pairs
from idkmesh_ledger.core.criteria.statistics import draws, intervals
from idkmesh_ledger.core.criteria.statistics.weights import sums_of_products
from support.columns import Listed, numbers

LEVEL = Fraction(95, 100)
STEP = Fraction(1, 10**12)


def test_a_quotient_of_two_counts_is_exact():
    listed = Listed({"A": numbers(1, 2, 3)}, [{"group": name} for name in "ghh"])
    assert listed.value("n(group='g') / n() == 1 / 3") == 1


@pytest.mark.parametrize(("k", "n"), [(0, 10), (3, 10), (5, 10), (50, 100)])
def test_wilson_s_low_end_is_rounded_down_at_40_places(k, n):
    with localcontext(prec=100):
        z = Decimal("1.959963984540054")
        reach = z * (Decimal(k * (n - k)) / n + z * z / 4).sqrt()
        low = ((k + z * z / 2 - reach) / (n + z * z)).quantize(Decimal("1e-40"), ROUND_FLOOR)
    assert exact.wilson(Fraction(k), n, upper=False) == Fraction(low)


def test_the_sign_test_takes_more_digits_until_its_rounding_is_sure(monkeypatch):
    with_all_digits = exact.fixed_context

    def with_fewer_at_first(digits, rounding):
        return with_all_digits(digits if rounding == ROUND_HALF_EVEN else digits - 50, rounding)

    monkeypatch.setattr(exact, "fixed_context", with_fewer_at_first)
    p = Context(prec=40).divide(2 * sum(comb(100, i) for i in range(41)), 2**100)
    assert exact.sign_test.__wrapped__(60, 40) == Fraction(p)


@pytest.mark.parametrize("failures", [0, 1])
def test_the_exact_interval_stops_a_step_short_of_certainty(failures):
    """At that chance 100 failures are expected, so that one or none is rare."""
    assert exact.clopper_pearson_low(10**14 - failures, 10**14) == 1 - STEP


@pytest.mark.parametrize(
    ("pairs", "low"),
    [
        (Pairs(4, 0, 10), 0),  # (4 - 0)² = 2² * 4
        (Pairs(24, 0, 36), Fraction(1, 2)),  # q = 0 twice over, and (24 - 18)² = 2² * 36 / 4
    ],
)
def test_a_difference_whose_statistic_is_exactly_z_is_too_low(monkeypatch, pairs, low):
    monkeypatch.setattr(tango, "normal_quantile", lambda level: Fraction(2))
    assert tango.tango_end.__wrapped__(pairs, LEVEL, upper=False) == low


@pytest.mark.parametrize(
    ("pairs", "low"),
    [(Pairs(0, 0, 10**14), -STEP), (Pairs(10**30, 0, 3 * 10**30), 333_333_333_333 * STEP)],
)
def test_an_interval_narrower_than_a_step_ends_on_the_step_below(pairs, low):
    assert tango.tango_end(pairs, LEVEL, upper=False) == low


@pytest.mark.parametrize("right", [2**31 - 1, 2**31, 2**31 + 1])
def test_a_sum_of_products_is_exact_around_64_bits(right):
    lines = (np.array([[number]], np.int64) for number in (2**32, right))
    assert sums_of_products(*lines) == [2**32 * right]


@pytest.mark.parametrize("sizes", [[70_000], [40_000, 30_000]])
@pytest.mark.parametrize(("word", "first_half"), [(2**31 - 1, True), (2**31, False)])
def test_half_of_the_words_draw_from_each_half_of_a_large_stratum(
    monkeypatch, sizes, word, first_half
):
    monkeypatch.setattr(intervals, "RESAMPLES", 2)
    monkeypatch.setattr(draws, "_words_of", lambda _, count: word.to_bytes(4, "little") * count)
    halves = [size // 2 for size in sizes for _ in range(2)]
    wanted = [count for size in sizes for count in ((size, 0) if first_half else (0, size))]
    found = draws.weights_of_runs(sizes, halves, rows=200_000)
    assert np.concatenate(list(found)).tolist() == [wanted, wanted]
