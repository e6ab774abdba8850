"""The work that a criterion is expected to need, added up by hand from the prices in `work`."""

import pytest

from idkmesh_ledger.core.criteria.cost import estimate_of, require_affordable, warning_of_counts
from idkmesh_ledger.core.criteria.language.calculator import Calculator
from idkmesh_ledger.core.criteria.language.criterion import compile_criterion
from idkmesh_ledger.core.criteria.language.frozen_form import normalize
from idkmesh_ledger.core.criteria.ranges import largest_counts
from idkmesh_ledger.core.criteria.shape import Shape
from idkmesh_ledger.core.criteria.work import CELL, NEW_VALUE, OPERATION, RESAMPLE
from idkmesh_ledger.ledger.verify.allowance import Allowance
from idkmesh_ledger.store.errors import InputError

SHAPE = Shape(("A", "B"), ("cost",), (), 1, {"x": "number"})
LEAD = "mean(B.score - A.score)"


def program_of(*numbers, **table):
    lets = {f"v{at}": number for at, number in enumerate(numbers)}
    return compile_criterion(normalize({"let": lets, **table}), SHAPE).program


def estimate(number, items=1000, is_binary=True, **table):
    return estimate_of(program_of(number, **table), items, scores_are_binary=is_binary)


@pytest.mark.parametrize(
    ("statistic", "operations", "arms"),
    [("n()", 1, 0), ("accuracy('A')", 1, 1), ("wins('A', 'B')", 1, 2), ("wilson_low('A')", 11, 1)],
)
def test_a_statistic_costs_its_formula_and_a_reading_of_each_arm(statistic, operations, arms):
    assert estimate(statistic) == operations * OPERATION + arms * 1000 * (1 + CELL)


@pytest.mark.parametrize(
    ("number", "settings", "kinds"),
    [
        (LEAD, {}, 16),  # each score is 0, 1, an error or a gap
        (LEAD, {"items": 10}, 10),
        (LEAD, {"is_binary": False}, 1000),
        (LEAD, {"resample": {"cluster": "topic"}}, 1000),
        ("mean(B.score - A.x)", {}, 1000),
    ],
)
def test_an_aggregate_is_computed_once_for_each_kind_of_item(number, settings, kinds):
    once = 2 * OPERATION  # the mean, and the 1 that selects every item
    for_a_kind = 4 * OPERATION  # that 1, two readings and their difference
    cells = 2 * settings.get("items", 1000)
    assert estimate(number, **settings) == once + kinds * for_a_kind + cells * CELL


@pytest.mark.parametrize(
    ("number", "items", "operations", "for_a_value"),
    [
        (LEAD, 17, 0, 2 * CELL + 16 // 4 + NEW_VALUE // 5),  # its values soon repeat
        (LEAD, 16, 0, 2 * CELL + 16 // 4 + NEW_VALUE),
        ("sd(B.score - A.score)", 17, 0, 2 * CELL + 16 // 4 + NEW_VALUE),
        ("median(B.score - A.score)", 17, 0, NEW_VALUE + 2 * 16),
        (f"2 * {LEAD}", 16, 2, 2 * CELL + 16 // 4 + NEW_VALUE),
    ],
)
def test_an_interval_reads_the_items_again_and_then_pays_for_each_resample(
    number, items, operations, for_a_value
):
    reading = 16 * 4 * OPERATION + 2 * items * CELL
    for_a_resample = RESAMPLE + items + 16 // 2 + for_a_value + operations * OPERATION
    added = estimate(f"low({number})", items) - estimate(number, items)
    assert added == 2 * OPERATION + reading + 10_000 * for_a_resample


def test_a_calculation_is_charged_each_time_that_it_is_run():
    program, allowance = program_of("1 + 2 * 3"), Allowance()
    calculator = Calculator(program, [len(program.steps) - 1], [], allowance)
    for runs in (1, 2):
        calculator.calculate([])
        assert allowance.spent == runs * 2 * OPERATION


@pytest.mark.parametrize(
    ("call", "at_worst"),
    [
        ("sign_p(3, 10)", 13),
        ("exact_low(3, 10)", 10),
        ("sign_p(count(A.x > 0), 0)", 100),
        ("sign_p(50 * accuracy('A'), 0)", 50),
        ("sign_p(50 * pearson(A.x, B.x), 0)", 50),
        ("sign_p(total('A', 'cost'), 0)", 10**9),
        ("sign_p(sd(A.x), 0)", 10**9),
    ],
)
def test_counts_are_taken_at_the_most_that_they_could_be(call, at_worst):
    assert list(largest_counts(program_of(call), 100, at_worst=True).values()) == [at_worst]


def refusal(*numbers, for_each_arm=False):
    with pytest.raises(InputError) as caught:
        require_affordable(program_of(*numbers), 100, for_each_arm=for_each_arm)
    return str(caught.value)


@pytest.mark.parametrize(
    ("for_each_arm", "limit", "place"),
    [
        (False, 2_500_000_000 + 15_000 * 200, "criterion: "),
        (True, 250_000_000 + 210_000 * 100, "criterion.later_arms: "),
    ],
)
def test_a_criterion_may_cost_exactly_its_limit(for_each_arm, limit, place):
    count = (limit - 3 * OPERATION) // 50  # two numbers and the call, which costs 50 for each
    at_limit = program_of(f"sign_p({count}, 0)")
    require_affordable(at_limit, 100, for_each_arm=for_each_arm)
    assert warning_of_counts(at_limit, 100, for_each_arm=for_each_arm) is None
    message = refusal(f"sign_p({count + 1}, 0)", for_each_arm=for_each_arm)
    assert message.startswith(f"{place}over 100 items it costs {limit + 50:,} units")
    assert f"the limit is {limit:,}." in message


@pytest.mark.parametrize(
    ("count", "size"), [(10**9 - 1, "that come to 999,999,999"), (10**9, "of any size")]
)
def test_a_refusal_names_the_costliest_call(count, size):
    message = refusal("exact_low(1, 2)", f"sign_p({count}, 0)")
    assert f"sign_p can get counts {size}." in message
    assert message.endswith("declare the value's min and max under [values].")


def test_no_call_is_blamed_unless_it_costs_more_than_an_interval():
    most = (50_000_000 - OPERATION) // 50
    calls = [f"sign_p({most - less}, 0)" for less in range(6)]
    assert "Resample fewer" in refusal(*calls, for_each_arm=True)
    assert "sign_p can get" in refusal(*calls, f"sign_p({most}, 1)", for_each_arm=True)


def test_intervals_that_cost_too_much_get_no_warning_of_counts():
    intervals = [f"low(mean({n} * A.x))" for n in range(20)]
    assert "Resample fewer" in refusal(*intervals, for_each_arm=True)
    assert warning_of_counts(program_of(*intervals), 100, for_each_arm=True) is None


def test_counts_that_nothing_bounds_get_a_warning_until_they_are_capped():
    def warning(count):
        return warning_of_counts(program_of(f"sign_p({count}, 0)"), 100, for_each_arm=False)

    assert "nothing bounds the counts that sign_p gets" in warning("sum(A.x)")
    assert warning("min(sum(A.x), 10000)") is None
