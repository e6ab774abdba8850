"""What a rule takes on trust, and on which items it compares arms. Cautions rest on these."""

import pytest

from idkmesh_ledger.core.criteria.language import later, reads
from idkmesh_ledger.core.criteria.language.criterion import compile_criterion
from idkmesh_ledger.core.criteria.language.filters import picking_arms
from idkmesh_ledger.core.criteria.language.frozen_form import normalize
from idkmesh_ledger.core.criteria.shape import Shape
from idkmesh_ledger.store.errors import InputError

VALUES = {"x": "number", "y": "number", "said": "text"}
SHAPE = Shape(("A", "B", "C"), ("cost",), ("g",), 1, VALUES, True, "text", {"n": "number"})


def compiled(rule, shape=SHAPE):
    return compile_criterion(normalize({"pass_if": rule}), shape)


@pytest.mark.parametrize(
    ("number", "trusted"),
    [
        ("mean(A.x)", {"x"}),
        ("mean(A.x - B.x)", {"x"}),
        ("mean(A.x > 0.5)", {"x"}),
        ("mean(A.x + item.n)", {"x"}),
        ("mean(A.x - item.n * 0)", {"x"}),
        ("mean(A.said == B.said)", {"said"}),
        ("mean(A.x, where=item.n > 1)", {"x"}),
        ("mean(item.n, where=A.x > 0)", {"x"}),
        ("auc(A.y > item.n, A.x)", {"x"}),
        ("auc(1 > 0, A.x)", {"x"}),
        ("rmse(item.n, A.x, where=A.y > 0)", {"y"}),
        ("mean(A.cost - item.n) + mean(A.score > item.n)", {"cost", "score"}),
        ("mean(A.x - item.n * item.n)", {"x"}),
        ("mean(A.x - item.n)", set()),
        ("mean(A.x > item.n)", set()),
        ("mean(A.said == key)", set()),
        ("rmse(item.n, A.x)", set()),
        ("auc(key == 'spam', A.x)", set()),
        ("auc(not key == 'spam' and item.n > 1, A.x)", set()),
    ],
)
def test_a_value_is_trusted_unless_it_is_only_set_against_a_known_truth(number, trusted):
    assert reads.names_trusted(compiled(f"{number} > 0")) == trusted


@pytest.mark.parametrize(("has_scores", "score"), [(True, {"score"}), (False, set())])
def test_an_analysis_counts_as_reading_every_column(has_scores, score):
    shape = SHAPE._replace(given=("p",), has_scores=has_scores)
    assert reads.names_trusted(compiled("p < 0.05", shape)) == {*VALUES, "cost", *score}


@pytest.mark.parametrize(
    ("number", "is_only_a_comparison"),
    [
        ("mean(B.score - A.score)", True),
        ("wins('B', 'A') + diff_low('B', 'A') + n()", True),
        ("mean(B.score + A.score)", False),
        ("mean(B.score - 1)", False),
        ("mean(B.score)", False),
        ("mean(B.x - A.x)", False),
        ("accuracy('B')", False),
    ],
)
def test_a_rule_that_reads_only_differences_of_scores(number, is_only_a_comparison):
    assert reads.only_compares_scores(compiled(f"{number} > 0")) == is_only_a_comparison


@pytest.mark.parametrize(
    ("rule", "subsets"),
    [
        ("mean(B.x - A.x) > 0", None),
        ("mean(B.x) > mean(B.y)", None),
        ("mean(B.x) > mean(A.x)", 1),
        ("mean(B.x, group='g') > accuracy('A', group='g')", 1),
        ("mean(B.x, group='g') > mean(A.x)", 2),
        ("mean(B.x, where=item.n > 1) > mean(A.x, where=item.n > 1)", 1),
        ("mean(B.x, where=item.n > 1) > mean(A.x, where=item.n > 2)", 2),
        ("sum(B.x, where=item.n > 1) > mean(A.x, where=item.n > 1)", 1),
        ("mean(B.x, where=B.y > 0) > mean(A.x, where=A.y > 0)", 2),
        ("sum(B.x, where=B.y > 0) > sum(A.x, where=A.y > 0)", 1),
        ("sum(B.x, where=B.y > 0) / n() > sum(A.x, where=A.y > 0) / n()", 1),
        ("sum(B.x, where=B.y > 0) / sum(A.x, where=A.y > 0) > 1", 1),
        ("sum(B.x) / sum(B.y) > sum(A.x) / sum(A.y)", 1),
        ("sum(B.x, where=B.y > 0) / sum(A.x, where=A.y > 0) > sum(C.x, where=C.y > 0)", 1),
        (
            "sum(B.x, where=B.y > 0) / count(where=B.y > 0)"
            " > sum(A.x, where=A.y > 0) / count(where=A.y > 0)",
            2,
        ),
    ],
)
def test_over_how_many_sets_of_items_arms_are_taken_each_by_itself(rule, subsets):
    found = [len({subset for _, subset in each}) for each in reads.unpaired(compiled(rule))]
    assert found == ([subsets] if subsets else [])


@pytest.mark.parametrize(
    ("where", "picking"),
    [
        ("A.x > 0", ["A"]),
        ("A.x > B.x", ["A", "B"]),
        ("A.x - B.x > 0", ["A", "B"]),
        ("A.x + 2 * B.x > 0", ["A", "B"]),
        ("A.x * 2 + B.x * 3 > 0", ["A", "B"]),
        ("abs(A.x + 2 * B.x) > 0", ["A", "B"]),
        ("A.x - B.x == 1", ["A", "B"]),
        ("1 == A.x - B.x", ["A", "B"]),
        ("sqrt(A.x - B.x) > 0", ["A", "B"]),
        ("item.n > 0", []),
        ("C.x > 0", []),
        ("A.x + 1 + B.x > 0", []),
        ("abs(A.x - B.x) > 1", []),
        ("abs(A.x + 1 + B.x) > 1", []),
        ("A.x - B.x != 0", []),
        ("0 != A.x - B.x", []),
        ("A.x > 0 and 0 < B.x", []),
    ],
)
def test_a_filter_is_fair_if_swapping_the_arms_leaves_it_the_same(where, picking):
    assert picking_arms(compiled(f"mean(B.score - A.score, where={where}) > 0")) == picking


@pytest.mark.parametrize(
    ("number", "picking"),
    [
        ("mean(if(A.x > 0, B.score - A.score, 0))", ["A"]),
        ("mean(if(A.x > 0, B.score, A.score))", []),
        ("if(mean(A.x) > 0, mean(B.score - A.score), 0)", []),
        ("mean(A.x * (B.score - A.score))", ["A"]),
        ("mean((B.score - A.score) * A.x)", ["A"]),
        ("mean((B.x - A.x) * (B.score - A.score))", []),
        ("mean(A.x) * mean(B.score - A.score)", []),
        ("mean(B.score, where=A.x > 0)", []),
        ("mean(B.score, where=A.x > 0) > 0 and mean(A.score)", []),
        ("mean(C.score, where=A.x * (B.x - A.x) > 0)", []),
        ("mean(B.score - A.score) * count(where=A.x > B.x)", []),
        ("mean(B.score, where=B.x > 0) - mean(A.score)", []),
        ("mean(B.score, where=A.x > 0) - mean(A.score)", ["A"]),
        ("mean(B.score, where=A.x > 0) - mean(A.score, where=B.x > 0)", []),
        ("mean(B.score, where=A.x > 0) - mean(A.score, where=B.x > 1)", ["A", "B"]),
        ("mean(B.x, where=A.x > 0) - mean(A.x, where=B.x > 0) + mean(A.x, where=A.y > 0)", []),
        ("mean(B.x, where=A.x > 0) - mean(B.x, where=B.x > 0) + mean(A.x)", ["A"]),
        ("mean(B.x - A.x, where=A.x > 0) + mean(B.x - A.x, where=B.x > 0)", ["A", "B"]),
    ],
)
def test_other_ways_in_which_one_arm_s_results_pick_the_items(number, picking):
    assert picking_arms(compiled(f"{number} > 0")) == picking


@pytest.mark.parametrize(
    ("number", "kinds"),
    [("wilson_low(sum(A.x), 10)", ["wilson_low"]), ("mean(wilson_low(A.x, 10))", [])],
)
def test_a_function_of_each_item_is_no_inference(number, kinds):
    criterion = compiled(f"{number} > 0")
    found = reads.inferences(criterion.program, criterion.conditions)
    assert [reads.kind_of(criterion.program.steps[at]) for at in found] == kinds


def test_a_later_arm_is_judged_with_the_cohort_s_resampling_and_the_lets_that_it_needs():
    lets = {"bar": "half / 2", "half": "0.5", "kept": "item.n > 0", "unused": "1"}
    rule = {"pass_if": "mean(new.x, where=kept) > bar"}
    frozen = normalize({"let": lets, "resample": {"cluster": "n"}, "later_arms": rule})
    terms = later.for_later_arms(frozen)
    assert (list(terms["let"]), terms["resample"]) == (["bar", "half", "kept"], {"cluster": "n"})


def test_a_lead_sets_the_new_arm_against_another_and_leaves_the_frozen_arms():
    frozen = normalize({"later_arms": {"rank_by": "mean(new.x - A.x)"}})
    program, *_, resample = later.ranking_of(frozen, SHAPE)
    (lead,) = program.steps[later.lead_over_other(program, resample)].inputs
    sides = [later.arms_read(program, [side]) for side in program.steps[lead].inputs]
    assert sides == [["A", "new"], [later.OTHER, "A"]]


@pytest.mark.parametrize(
    "number", ["mean(A.score)", "accuracy('A')", "diff_low('B', 'A')", "pass_at('A', 1)"]
)
def test_no_score_can_be_read_where_there_are_none(number):
    compiled(f"{number} > 0")
    with pytest.raises(InputError, match="score"):
        compiled(f"{number} > 0", SHAPE._replace(has_scores=False))


@pytest.mark.parametrize(
    ("sound", "damaged"),
    [
        ("pass_at('A', 2)", "pass_at('Z', 2)"),
        ("pass_at('A', 2)", "pass_at(1, 2)"),
        ("pass_at('A', 2)", "pass_at('A', 1.5)"),
        ("mean(A.x == 1)", "mean(A.said == key)"),  # repeats have no one text
        ("mean(key == 'a')", "mean(key < 'a')"),
        ("mean(key == 'a')", "mean(key == 'a' < 'b')"),
        ("mean(A.x, where=A.x > 0)", "mean(A.x, where=A.x > 0, where=A.x > 1)"),
        ("mean(A.x, group='g')", "mean(A.x, group='g', group='g')"),
        ("mean(A.x, where=A.x > 0)", "mean(where=A.x > 0, A.x)"),
        ("sqrt(n())", "sqrt(n(), where=A.x > 0)"),
        ("sqrt(n())", "sqrt(n(), group='g')"),
        ("holm(0.1, 0.2)", "holm(0.1)"),
    ],
)
def test_a_call_that_has_no_meaning_is_refused(sound, damaged):
    shape = SHAPE._replace(repeats=2)
    compiled(f"{sound} > 0", shape)
    with pytest.raises(InputError, match="criterion, rule 1"):
        compiled(f"{damaged} > 0", shape)
