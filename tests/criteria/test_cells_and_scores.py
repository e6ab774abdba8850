"""Which cells are numbers, and which outcomes are scores."""

import pytest

from idkmesh_ledger.core.criteria.columns import cell_number, column_types, key_type
from idkmesh_ledger.core.criteria.results import ERROR, MISSING, Results
from idkmesh_ledger.core.criteria.shape import COMMA_NUMBER, NUMBER, TEXT, Shape
from idkmesh_ledger.store.errors import InputError
from support.columns import Listed, numbers

ONE_ARM = Shape(("A",), (), (), 1)


@pytest.mark.parametrize(
    ("text", "decimal_comma", "number"),
    [("1,5", True, 1.5), ("1,5", False, None), ("1e308", False, 1e308), ("1e309", False, None)],
)
def test_a_cell_is_a_finite_number_and_has_a_comma_only_where_allowed(text, decimal_comma, number):
    assert cell_number(text, decimal_comma) == number


@pytest.mark.parametrize(
    ("cells", "wanted"),
    [
        (["1.5", "2"], NUMBER),
        (["1,5", "2"], COMMA_NUMBER),
        (["1,5", "2,500"], COMMA_NUMBER),
        (["2,500", "2"], TEXT),  # the comma may mark thousands
        (["1,5", "2.5"], TEXT),
        (["1,5", "two"], TEXT),
    ],
)
def test_a_column_with_decimal_commas_has_no_point_and_no_word(cells, wanted):
    assert column_types({"x": cell} for cell in cells) == {"x": wanted}
    assert key_type(cells) == wanted


@pytest.mark.parametrize("function", ["pass_at", "pass_all"])
def test_partial_credit_is_no_pass_even_with_one_repeat(function):
    assert Listed({"A": numbers(1, 0.5, name="score")}).value(f"{function}('A', 1)") == 0.5


@pytest.mark.parametrize(
    ("cells", "count", "words"),
    [(((1.0,), (1.0,)), 1, "needs 1 arms"), (((1.0,),), -1, "cannot add -1 items")],
)
def test_results_refuse_an_arm_too_many_and_a_negative_count(cells, count, words):
    with pytest.raises(InputError, match=words):
        Results(ONE_ARM).add("", cells, count)


@pytest.mark.parametrize("count", [0, 1])
def test_adding_no_items_adds_no_score(count):
    results = Results(ONE_ARM)
    results.add("", ((1.0,),), count)
    assert results.has_score() == bool(count)


@pytest.mark.parametrize(("cell", "has_score"), [(0.0, True), (ERROR, False), (MISSING, False)])
def test_a_score_counts_though_no_rule_reads_its_arm(cell, has_score):
    results = Results(ONE_ARM)
    results.add("", ((ERROR,),))
    results.add_other_arm([cell])
    results.add_other_arm([ERROR])
    assert results.has_score() == has_score
