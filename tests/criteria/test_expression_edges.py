"""Rarer forms of an expression: what each gives, or what its author is told."""

import pytest

from idkmesh_ledger.core.criteria.language.building import Builder
from idkmesh_ledger.core.criteria.language.criterion import compile_criterion
from idkmesh_ledger.core.criteria.language.frozen_form import normalize
from idkmesh_ledger.core.criteria.language.names import remedy_for_unknown
from idkmesh_ledger.core.criteria.summary import by_cluster, summarize, summarize_values
from idkmesh_ledger.store.errors import InputError
from support.columns import VALUES, Listed, numbers

ITEMS = [{"group": group, "n": n} for group, n in zip("gggh", (10, 20, 30, 40), strict=True)]
FOUR = Listed({"A": numbers(2, 3, 5, 7), "group": numbers(1, 1, 1, 0, name="score")}, ITEMS)


def program_of(text, **shape):
    return compile_criterion(normalize({"let": {"v": text}}), FOUR.shape._replace(**shape)).program


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("count(A.x)", 4),
        ("sum(A.x, where=A.x > 2, group='g')", 3 + 5),
        ("count(group='g', where=A.x > 2)", 2),
        ("sum(if(A.x > 3, item.n, 1))", 1 + 1 + 30 + 40),
        ("1 < 2 < 3", 1),
        ("2 < 1 < 3", 0),
        ("accuracy('group')", 0.75),  # an arm may be named as a setting is
        ("mean(group.score)", 0.75),
    ],
)
def test_the_value_of_an_expression(text, value):
    assert FOUR.value(text) == value


def test_only_numbers_and_conditions_are_reported_as_lets():
    lets = {"text": "'yes'", "number": "n()", "condition": "n() > 0", "each": "A.x"}
    assert FOUR.decided(let=lets).values == {"number": 4, "condition": 1}


def test_a_call_that_gives_a_condition_is_not_among_the_numbers():
    assert FOUR.decided(pass_if="if(n() > 1, n() > 2, n() > 3)").numbers == {"n()": 4}


def test_a_number_of_the_analysis_is_known_by_its_name():
    assert list(program_of("p", given=("p",)).written.values()) == ["p"]


@pytest.mark.parametrize(
    ("text", "shape", "ending"),
    [
        ("sum(A.x, where=n() > 0)", {}, "Move it outside the brackets."),
        ("sum(group='g', A.x)", {}, "Write where= and group= last, each once."),
        ("count(A.said)", {}, "Text can only be compared with == and !=."),
        ("count(A.said == 'a' < 'b')", {}, "Text can only be compared with == and !=."),
        ("if(n() > 0, 1, 'a')", {}, "Text can only be compared with == and !=."),
        ("sqrt(1, 2)", {}, "Write sqrt(x)."),
        ("quantile(A.x, 1 / 0)", {}, "q must be a fixed number from 0 to 1. Write one."),
        ("quantile(A.x, sqrt(0.25))", {}, "q must be a fixed number from 0 to 1. Write one."),
        ("1 > 0 AND 2 > 0", {}, "Write and in lower case."),
        ("1 > 0 'AND'", {}, "Write an operator or the end."),
        ("sd", {}, "Call it with brackets: sd(x)."),
        ("x", {}, 'Say of which arm, as in arm("A").x.'),
        ("x", {"arms": ()}, "Define it under let, or use one of: 'v'."),
        ("topic", {"columns": {"topic": "text"}}, "write item.topic."),
        ("topic", {}, "Define it under let, or use one of: 'v'."),
        ("A.score", {"has_scores": False}, "an evaluator that scores, or use one of: 'x', 'said'."),
        ("A.y", {"has_scores": False}, "use one of: 'x', 'said'."),
        ("A.y", {}, "use one of: 'score', 'x', 'said'."),
    ],
)
def test_a_refusal_ends_in_the_remedy_that_fits(text, shape, ending):
    with pytest.raises(InputError) as caught:
        program_of(text, **shape)
    assert str(caught.value).endswith(ending)


@pytest.mark.parametrize(
    ("known", "ending"),
    [("", "Add it."), ("abcdefghijkl", "'k', 'l'."), ("abcdefghijklm", "'k', 'l', ...")],
)
def test_a_remedy_lists_up_to_twelve_names(known, ending):
    assert remedy_for_unknown("z", list(known), "Add it").endswith(ending)


def test_steps_added_to_a_copy_leave_the_program_as_it_was():
    program = program_of("1")
    Builder(program.copy()).number(2)
    assert len(program.steps) == 1
    assert program.steps[Builder(program).number(2)].value.low == 2


class CountedSteps(list):
    looks = 0

    def __getitem__(self, at):
        self.looks += 1
        return super().__getitem__(at)


def test_a_step_that_many_others_share_is_followed_once():
    program, root = program_of("1"), 0
    for _ in range(12):  # 4,096 ways lead to the first step
        root = Builder(program).apply("+", root, root)
    program.steps = CountedSteps(program.steps)
    assert (program.needed([root]), program.find("constant", [root])) == (list(range(13)), [0])
    assert program.steps.looks < 100


def test_an_arm_has_no_interval_while_its_clusters_are_sealed():
    columns = Listed({"A": numbers(*[0, 1] * 5, name="score")})
    columns.item = lambda column: None
    (plain,) = summarize([columns.results(["A"])], "incorrect")["arms"]
    withheld = {"stderr": None, "low": None, "high": None, "clusters": 0}
    assert by_cluster(plain, columns, "topic", "incorrect") == plain | withheld


def test_a_summary_of_values_reads_only_the_numbers():
    columns = Listed({"A": numbers(2, 4)})
    (summary,) = summarize_values(columns, ["A"], VALUES)
    assert (summary["mean"], columns.asked) == (3, {("A", "x")})
