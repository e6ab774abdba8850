"""Each row of "When an interval is unreliable" in docs/reference/statistics.md, beside scipy.

A rule is doubted just if its bar lies between the recorded number and the safer one.
"""

from fractions import Fraction
from math import inf
from sys import float_info

import numpy as np
import pytest
from scipy import stats

from idkmesh_ledger.core.criteria.arithmetic.tango import Pairs
from idkmesh_ledger.core.criteria.reliability import widening
from idkmesh_ledger.core.criteria.reliability.review import unreliable
from idkmesh_ledger.core.criteria.reliability.sample import Sample
from idkmesh_ledger.core.criteria.results import ERROR, MISSING
from idkmesh_ledger.core.criteria.statistics import intervals
from idkmesh_ledger.core.criteria.summary import by_cluster, summarize
from idkmesh_ledger.core.criteria.verdict import decide
from idkmesh_ledger.ledger.verify.allowance import Allowance
from support.columns import Listed

Z = stats.norm.ppf(0.975)
LEVEL = Fraction(95, 100)
ANY_NUMBER = -float_info.max, float_info.max
CLUSTERS, STRATA = {"cluster": "part"}, {"strata": "part"}


@pytest.fixture(autouse=True)
def fewer_resamples(monkeypatch):
    monkeypatch.setattr(intervals, "RESAMPLES", 1000)


def t(units):
    return stats.t.ppf(0.975, units - 1)


def wilson(k, n):
    reach = Z * (k * (n - k) / n + Z**2 / 4) ** 0.5
    return [(k + Z**2 / 2 + side * reach) / (n + Z**2) for side in (-1, 1)]


def evenly(n):
    return np.linspace(0, 1, n).round(3)


def recorded(b, a=None, part=lambda n: n):
    """Each number is the unbounded value x and, kept within 0 to 1, the score."""

    def outcome(x):
        return x if isinstance(x, str) else {"score": min(max(x, 0), 1), "x": x}

    arms = {"A": [0] * len(b) if a is None else a, "B": b}
    outcomes = {arm: list(map(outcome, own)) for arm, own in arms.items()}
    return Listed(outcomes, [{"n": n, "part": f"p{part(n)}"} for n in range(len(b))])


def doubts(columns, rule, verdict="PASS", **settings):
    criterion = columns.compiled(pass_if=rule, **settings)
    decision = decide(criterion, columns.results(["A", "B"]), columns)
    assert decision.verdict == verdict
    return dict(unreliable(criterion, decision, columns, Allowance(inf)))


def cause_if_safer_is(safer, columns, call, within=1e-4, **settings):
    """Checks that the doubt starts at this bar, and gives its cause."""
    sign, inward = (">", within) if "low" in call else ("<", -within)
    assert doubts(columns, f"{call} {sign} {safer - inward}", **settings) == {}
    return doubts(columns, f"{call} {sign} {safer + inward}", **settings)[call]


def is_never_doubted(columns, call, **settings):
    sign, outward = (">", -1e-9) if "low" in call else ("<", 1e-9)
    bar = columns.value(call, **settings) + outward
    return doubts(columns, f"{call} {sign} {bar}", **settings) == {}


# A mean or a sum.


@pytest.mark.parametrize(
    ("estimate", "times", "skew"),
    [
        ("mean(B.score)", 1, 1),
        ("sum(B.score)", 10, 1),
        ("mean(B.x)", 1, 3),
        ("mean(B.score + item.n * 0)", 1, 3),  # nothing bounds a column
        ("mean(if(item.part == 'none', 0, B.score))", 1, 1),  # any text leaves it bounded
        ("mean(B.x - A.x)", 1, 1),
        ("mean(B.x) - mean(A.x)", 1, 1),
        ("sum(B.x) - sum(A.x)", 10, 1),
    ],
)
@pytest.mark.parametrize(("end", "side"), [("low", -1), ("high", 1)])
def test_a_mean_of_ten_items_gets_student_s_interval(estimate, times, skew, end, side):
    safer = times * (0.5 + side * skew * t(10) * stats.sem(evenly(10)))
    cause = cause_if_safer_is(safer, recorded(evenly(10)), f"{end}({estimate})", within=1e-3)
    assert cause == "it rests on only 10 items"


@pytest.mark.parametrize(("call", "possible"), [("low", 0), ("high", 1)])
def test_five_items_leave_any_possible_value(call, possible):
    columns = recorded([0.4, 0.45, 0.5, 0.55, 0.6])
    assert "only 5 items" in cause_if_safer_is(possible, columns, f"{call}(mean(B.score))")
    assert doubts(columns, f"abs({call}(mean(B.x))) < 1e9")


@pytest.mark.parametrize(("factor", "is_doubted"), [("9e99", False), ("1e100", True)])
def test_a_range_as_wide_as_1e100_bounds_nothing(factor, is_doubted):
    rule = f"low(mean(abs(B.score * {factor}))) > -1"
    assert bool(doubts(recorded([0.4, 0.5, 0.6]), rule)) == is_doubted


def test_a_sum_over_a_kind_of_item_that_the_cohort_lacks_stands():
    assert is_never_doubted(recorded(evenly(10)), "low(sum(B.score, where=item.n < 0))")


def sample_of(values, part=None):
    strata = part and [str(part(n)) for n in range(len(values))]
    return Sample(values, 1, strata=strata)


@pytest.mark.parametrize(
    ("values", "part", "compares_arms", "cause"),
    [
        (range(29), None, True, "it rests on only 29 items"),
        (range(30), None, True, None),
        (range(299), None, False, "it rests on only 299 items, and such a number may be skewed"),
        (range(300), None, False, None),
        (range(40), lambda n: n < 9, True, "one of its strata has only 9 units"),
        (range(40), lambda n: n < 10, True, None),
        ([0] * 71 + [1] * 29, None, True, "only 29 of its 100 units differ from the rest"),
        ([0] * 70 + [1] * 30, None, True, None),
        ([0] * 20 + [1] * 20, None, True, "only 20 of its 40 units differ from the rest"),
        ([0] * 19 + [1] * 19 + [2] * 2, None, True, None),
        ([0] * 50 + [1] * 50, lambda n: n < 50, True, "it has no width"),
    ],
)
def test_the_sizes_from_which_a_mean_is_trusted(values, part, compares_arms, cause):
    safer = widening.of_mean(sample_of(values, part), None, compares_arms, LEVEL)
    assert (safer and safer.cause) == cause


def test_six_units_are_the_fewest_that_bound_a_mean():
    safer = widening.of_mean(sample_of(range(6)), None, True, LEVEL)
    assert float(safer.high) == pytest.approx(2.5 + t(6) * stats.sem(range(6)), rel=0.01)


def test_a_small_stratum_gets_student_s_interval_with_no_strata():
    columns, safer = recorded(evenly(40), part=lambda n: n // 4), t(40) * stats.sem(evenly(40))
    cause = cause_if_safer_is(0.5 - safer, columns, "low(mean(B.score))", resample=STRATA)
    assert cause == "one of its strata has only 4 units"


def test_clusters_are_the_units_less_those_in_which_no_item_counts():
    columns = recorded(np.repeat([*evenly(10), 1], 4), part=lambda n: n // 4)
    call = "low(mean(B.score, where=item.n < 40))"
    safer = 0.5 - t(10) * stats.sem(evenly(10))
    cause = cause_if_safer_is(safer, columns, call, within=1e-3, resample=CLUSTERS)
    assert cause == "it rests on only 10 clusters"


@pytest.mark.parametrize(("right", "end"), [(37, "low"), (40, "low"), (3, "high"), (0, "high")])
def test_scores_that_are_nearly_all_alike_get_wilson_s_interval(right, end):
    columns = recorded([1] * right + [0] * (40 - right))
    safer = wilson(right, 40)[end == "high"]
    assert cause_if_safer_is(safer, columns, f"{end}(mean(B.score))")


def test_partial_credit_that_is_all_alike_may_hide_scores_of_0():
    safer = 0.5 - 0.5 * wilson(0, 40)[1]
    cause = cause_if_safer_is(safer, recorded([0.5] * 40), "low(mean(B.score))")
    assert cause == "it has no width"


def test_with_few_items_too_it_has_the_wider_of_each_end():
    columns = recorded([1] * 18 + [0] * 2)
    assert cause_if_safer_is(wilson(18, 20)[0], columns, "low(mean(B.score))")
    student = 0.9 + t(20) * stats.sem([1] * 18 + [0] * 2)
    assert cause_if_safer_is(student, columns, "high(mean(B.score))")


def test_arms_that_seldom_differ_get_tango_s_interval():
    columns = recorded([1] * 2 + [0] * 38)
    safer = columns.value("diff_high('B', 'A')")
    cause = cause_if_safer_is(safer, columns, "high(mean(B.score - A.score))")
    assert cause == "only 2 of its 40 units differ from the rest"


@pytest.mark.parametrize(("value", "distance"), [(5, 5), (-5, 5), (0, 1)])
def test_unbounded_values_that_are_all_alike_may_hide_others_as_far_off(value, distance):
    safer = widening.of_mean(sample_of([value] * 40), None, True, LEVEL)
    reach = distance * wilson(0, 40)[1]
    assert [float(end) for end in safer[:2]] == pytest.approx([value - reach, value + reach])


def test_unbounded_values_may_hide_others_as_far_off_as_the_farthest():
    safer = widening.of_mean(sample_of([0] * 37 + [8] * 3), None, True, LEVEL)
    assert float(safer.high) == pytest.approx(8 * wilson(3, 40)[1])


@pytest.mark.parametrize(
    ("values", "clusters", "pairs"),
    [
        ([1, 1, -1, 0], None, Pairs(2, 1, 4)),
        ([1, 2, -1, 0], None, None),
        ([1, 1, -1, 0], "aabc", None),
    ],
)
def test_only_single_items_that_win_tie_or_lose_are_pairs(values, clusters, pairs):
    assert Sample(values, 1, clusters).pairs == pairs


# Any other bootstrap.


def stretched(columns, estimate, end, units, times):
    value, frozen = columns.value(estimate), columns.value(f"{end}({estimate})")
    return value + (frozen - value) * times * t(units) / Z * (units / (units - 1)) ** 0.5


@pytest.mark.parametrize(
    ("estimate", "end", "units", "times"),
    [
        ("median(B.x)", "low", 20, 2),
        ("median(B.x)", "high", 20, 2),
        ("median(B.x) - median(A.x)", "low", 20, 1),
        ("mean(B.x) + sd(A.x)", "low", 20, 1),
        ("mean(B.x) - sum(A.x)", "low", 20, 1),
        ("mean(B.x) - mean(A.x, where=item.n < 12)", "low", 12, 1),
    ],
)
def test_another_number_is_stretched_as_student_s_interval_is(estimate, end, units, times):
    columns = recorded(evenly(20), evenly(20)[::-1] ** 2)
    safer = stretched(columns, estimate, end, units, times)
    cause = cause_if_safer_is(safer, columns, f"{end}({estimate})", within=1e-3)
    assert cause == f"it rests on only {units} items"


def test_with_a_small_stratum_it_is_resampled_with_no_strata():
    columns, estimate = recorded(evenly(32), part=lambda n: n // 4), "mean(B.x) + sd(A.x)"
    safer = stretched(columns, estimate, "low", 32, 1)
    assert "strata" in cause_if_safer_is(safer, columns, f"low({estimate})", resample=STRATA)


def test_a_review_with_no_strata_leaves_the_criterion_its_own():
    columns = recorded(evenly(32), part=lambda n: n // 4)
    criterion = columns.compiled(pass_if="low(median(B.x)) > 0", resample=STRATA)
    decision = decide(criterion, columns.results(["A", "B"]), columns)
    unreliable(criterion, decision, columns, Allowance(inf))
    assert decide(criterion, columns.results(["A", "B"]), columns) == decision


def test_arms_that_differ_in_under_six_units_get_twice_that():
    def differing_in(items, **layout):
        return recorded([1] * items + [0] * (64 - items), **layout)

    estimate = "mean(B.x) + sd(A.x)"
    safer = stretched(differing_in(5), estimate, "low", 64, 2)
    cause = cause_if_safer_is(safer, differing_in(5), f"low({estimate})")
    assert cause == "the arms differ in only 5 units"
    assert is_never_doubted(differing_in(6), f"low({estimate})")
    in_twos = differing_in(6, part=lambda n: n // 2)
    assert not is_never_doubted(in_twos, f"low({estimate})", resample=CLUSTERS)


@pytest.mark.parametrize(
    ("spread", "units", "ends"),
    [
        ((3, 1, 1), 5, ANY_NUMBER),
        (None, 29, ANY_NUMBER),
        (None, 30, None),
        ((3, 0, 0), 40, 3 + 3 * Z**2 / (Z**2 + 40) * np.array([-1, 1])),
        ((3, 0, 1), 6, (3, 3 + t(6) * 1.2**0.5)),
        ((3, 1, 0), 6, (3 - t(6) * 1.2**0.5, 3)),
    ],
)
def test_another_number_with_too_few_units_no_interval_or_no_width(spread, units, ends):
    known = spread and widening.Spread(*map(Fraction, spread))
    safer = widening.of_other(known, sample_of([0] * units), 6, LEVEL)
    found = safer and [float(end) for end in safer[:2]]
    assert found == (None if ends is None else pytest.approx(list(ends), abs=0.01))


# Tango's interval, p-values and standard errors.


@pytest.mark.parametrize(
    ("wins", "losses", "level", "is_doubted"),
    [
        (5, 0, LEVEL, True),
        (0, 5, LEVEL, True),
        (6, 0, LEVEL, False),
        (5, 0, Fraction(15, 16), False),  # the sign test gives 1/16
        (7, 2, LEVEL, True),
        (8, 2, LEVEL, False),
    ],
)
def test_with_few_wins_and_losses_only_the_sign_test_leaves_out_0(wins, losses, level, is_doubted):
    safer = widening.of_pairs(Pairs(wins, losses, 50), level)
    assert bool(safer and safer.low <= 0 <= safer.high) == is_doubted


def with_t_test(p, sign):
    """Ten differences for which Student's test gives this p-value."""
    lead = stats.t.isf(p / 2, 9) * stats.sem(evenly(10))
    return recorded(sign * (evenly(10) - 0.5 + lead).round(4))


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(("p", "safer"), [(0.03, 0.0495), (0.06, 0.099), (0.11, 1)])
def test_boot_p_rises_to_the_cut_off_that_student_s_test_meets(p, safer, sign):
    assert cause_if_safer_is(safer, with_t_test(p, sign), "boot_p(mean(B.x - A.x))")


def test_boot_p_stands_where_student_s_test_is_past_every_cut_off(monkeypatch):
    monkeypatch.setattr(intervals, "RESAMPLES", 2500)  # so that it can be under 0.001
    assert is_never_doubted(with_t_test(1e-6, 1), "boot_p(mean(B.x - A.x))")


@pytest.mark.parametrize("estimate", ["mean(B.score)", "mean(B.score - 1)"])
def test_boot_p_rises_to_1_if_the_safer_interval_ends_at_0(estimate):
    assert cause_if_safer_is(1, recorded([0.4, 0.5, 0.6]), f"boot_p({estimate})")


def test_boot_p_rises_to_1_if_few_items_leave_the_interval_undefined():
    columns, call = recorded(1 + evenly(20)), "boot_p(median(B.x, where=item.n < 2))"
    assert cause_if_safer_is(1, columns, call) == "it rests on only 2 items"


def test_boot_p_on_enough_items_stands():
    assert is_never_doubted(recorded(evenly(30), [0.4] * 30), "boot_p(mean(B.x - A.x))")


@pytest.mark.parametrize(
    ("values", "call", "reach"),
    [
        (evenly(10), "stderr('B')", t(10) * stats.sem(evenly(10))),
        (evenly(10), "se(B.x)", 3 * t(10) * stats.sem(evenly(10))),
        (evenly(10), "se(B.x - A.x)", t(10) * stats.sem(evenly(10))),
        ([1] * 37 + [0] * 3, "se(B.score)", 37 / 40 - wilson(37, 40)[0]),
        ([1] * 3 + [0] * 37, "se(B.score)", wilson(3, 40)[1] - 3 / 40),
    ],
)
def test_a_standard_error_reaches_the_safer_end_on_the_side_with_room(values, call, reach):
    assert cause_if_safer_is(reach / Z, recorded(values), call)


def test_a_standard_error_of_enough_items_stands():
    assert is_never_doubted(recorded(evenly(30)), "se(B.score)")
    assert is_never_doubted(recorded(evenly(30)), "se(B.score)", resample=STRATA)


RIGHT = [1] * 31 + [0] * 9


@pytest.mark.parametrize(
    ("call", "safer"),
    [
        ("mcnemar_p('A', 'B')", stats.binomtest(8, 10).pvalue),
        ("wilson_low('B')", wilson(7.75, 10)[0]),
        ("wilson_high('B')", wilson(7.75, 10)[1]),
        ("exact_low(correct('B'), n())", stats.binomtest(8, 10).proportion_ci().low),
        ("stderr('B')", 2 * stats.sem(RIGHT)),
    ],
)
def test_a_test_that_ignores_clusters_counts_as_if_each_were_the_largest(call, safer):
    columns = recorded(RIGHT, [1 - score for score in RIGHT], part=lambda n: n % 11)
    cause = cause_if_safer_is(safer, columns, call, resample=CLUSTERS)
    assert cause == "it ignores that the items come in 11 clusters"


def test_clusters_of_one_item_leave_a_test_of_counts_alone():
    assert is_never_doubted(recorded(RIGHT), "wilson_low('B')", resample=CLUSTERS)
    assert is_never_doubted(recorded(evenly(30)), "stderr('B')", resample=CLUSTERS)


def test_a_standard_error_in_clusters_of_copies_is_that_of_the_clusters():
    def copies(clusters):
        return recorded(np.repeat(evenly(clusters), 4), part=lambda n: n // 4)

    safer = t(6) * stats.sem(evenly(6)) / Z
    assert cause_if_safer_is(safer, copies(6), "stderr('B')", within=0.002, resample=CLUSTERS)
    assert doubts(copies(5), "stderr('B') < 1e9", resample=CLUSTERS)


def test_only_what_decides_is_named():
    columns, call = recorded([0.4, 0.5, 0.6]), "low(mean(B.score))"
    aside = {"H": {"pass_if": "high(mean(B.score)) < 2"}}
    assert list(doubts(columns, f"{call} > 0.1", hypotheses=aside)) == [call]
    assert doubts(columns, f"{call} > 0.9", "FAIL") == {}
    assert doubts(columns, "low(mean(1 / A.score)) > 0", "UNDEFINED") == {}
    with_a_gap = recorded([0.4, 0.5, 0.6, 0.7, MISSING])
    assert doubts(with_a_gap, "low(median(B.score)) > 0.1", "INCOMPLETE") == {}


@pytest.mark.parametrize(
    ("right", "rule"), [(2, "low(mean(B.score)) > 0.005"), (38, "high(mean(B.score)) < 0.995")]
)
def test_an_end_never_moves_inward(right, rule):
    """The bootstrap reaches 0 or 1 here, and Wilson's interval stops 0.014 short."""
    assert doubts(recorded([1] * right + [0] * (40 - right)), rule, "FAIL") == {}


@pytest.mark.parametrize("at_its_limit", ["low(mean(A.score)) >= 0", "high(mean(A.score)) <= 1"])
def test_an_end_that_can_move_no_further_is_not_named(at_its_limit):
    columns, call = recorded([0.4, 0.6], [0, 1]), "low(mean(B.score))"
    assert list(doubts(columns, f"{at_its_limit} and {call} > 0.1")) == [call]


# Each arm's figures.


def figures(scores, part):
    columns = recorded(scores, part=part)
    (arm,) = summarize([columns.results(["B"])], "exclude")["arms"]
    found = by_cluster(arm, columns, "part", "exclude")
    return [found[name] for name in ("clusters", "stderr", "low", "high")]


def test_an_arm_s_interval_is_korn_and_graubard_s():
    rights = [4, 4, 4, 3, 3, 2, 2, 1, 1, 0]
    scores = [int(n < right) for right in rights for n in range(4)]
    stderr = stats.sem(rights) / 4
    worth = round(0.6 * 0.4 / stderr**2 * (Z / t(10)) ** 2)
    expected = [10, stderr, *wilson(0.6 * worth, worth)]
    assert figures([*scores, ERROR], lambda n: n // 4) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("scores", "size", "expected"),
    [
        ([1, 0] * 3, 1, [6, stats.sem([1, 0] * 3), *wilson(3, 6)]),
        ([1, 0] * 6, 2, [6, 0, *wilson(3, 6)]),  # equal clusters are worth an item each
        ([0.4, 0.4, 0.6, 0.6] * 3, 2, [6, stats.sem([0.4, 0.6] * 3), *wilson(6, 12)]),
        ([1, 0, 1, 0, 1], 1, [5, stats.sem([1, 0, 1, 0, 1]), None, None]),
        ([1, 0], 2, [1, None, None, None]),
        ([ERROR, ERROR], 1, [0, None, None, None]),
    ],
)
def test_clusters_are_worth_no_more_than_their_items_and_it_takes_six(scores, size, expected):
    assert figures(scores, lambda n: n // size) == pytest.approx(expected)


@pytest.mark.parametrize("hits", [0, 1, 4])
@pytest.mark.parametrize(
    "counted",
    ["count(B.score > 0)", "count(where=B.score > 0)", "sum(B.score / B.score, where=B.score > 0)"],
)
def test_a_rare_count_is_as_uncertain_however_its_items_are_picked(counted, hits):
    columns = recorded([1] * hits + [0] * (100 - hits))
    rule = f"high({counted}) < {100 * wilson(hits, 100)[1] - 0.01}"
    assert list(doubts(columns, rule)) == [f"high({counted})"]
    assert doubts(columns, f"high({counted}) < 101") == {}


def test_a_picked_count_is_safe_up_to_wilsons_end():
    columns, safer = recorded([1] + [0] * 99), 100 * wilson(1, 100)[1]
    cause = cause_if_safer_is(safer, columns, "high(count(where=B.score > 0))")
    assert cause == "only 1 of its 100 units differ from the rest"


def test_a_number_made_from_a_picked_count_of_none_has_no_width():
    found = doubts(recorded([0] * 100), "high(count(where=B.score > 0) / 100) < 0.01")
    assert list(found.values()) == ["it has no width"]


def test_a_difference_of_picked_counts_is_one_of_pairs():
    columns = recorded([1] * 4 + [0] * 96)
    picked = "count(where=B.score > A.score) - count(where=B.score < A.score)"
    assert list(doubts(columns, f"low({picked}) > 0").values()) == [
        "only 4 of its 100 units differ from the rest"
    ]
