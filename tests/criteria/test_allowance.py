"""What `freeze` refuses of one criterion, whatever the ledger could afford."""

import pytest

from idkmesh_ledger.core.criteria.cost import require_affordable
from idkmesh_ledger.core.criteria.language.frozen_form import NEWEST_VERSION, normalize
from idkmesh_ledger.core.criteria.shape import Shape
from idkmesh_ledger.core.verdicts.compiling import compile_all
from support.lab import Lab, rows

ITEMS = {f"q{n}": "yes" for n in range(30)}


def intervals(count, arm="new", other="base"):
    ends = (
        f"low(mean({n} * {arm}.score - {n} * {other}.score)) > -{n}" for n in range(1, count + 1)
    )
    return {"pass_if": " and ".join(ends)}


def test_a_rule_that_each_later_arm_could_not_afford_is_refused(lab):
    file = lab.cohort_file(answers=ITEMS, criterion={"later_arms": intervals(25)})
    detail = lab.refused("freeze", file, exit_code=2)["detail"]
    assert ("criterion.later_arms" in detail, "for each arm" in detail) == (True, True)


HUGE = [
    "fisher_p(1e9, 1e9, 1e9, 1e9)",
    "sign_p(1e9, 5e8)",
    "fisher_p(n() * 1e8, correct('A'), 1e8, 1e8)",
    "fisher_p(sum(A.tokens), 1e9, 1e9, 1e9)",
    "mean(fisher_p(A.score * 1e6, 1e6, 1e6, 1e6))",
    "low(fisher_p(sum(A.score) * 1e4, 1e4, 1e4, 1e4))",
    "if(n() > 0, 1, fisher_p(1e9, 1e9, 1e9, 1e9))",
]


@pytest.mark.parametrize("call", HUGE)
def test_counts_that_could_be_huge_are_refused_wherever_they_stand(lab, call):
    for criterion in (
        {"pass_if": f"{call} < 0.05"},
        {"let": {"p": call}},
        {"hypotheses": {"H": {"pass_if": f"{call} < 0.05"}}},
        {"later_arms": {"pass_if": f"{call} < mean(new.score)"}},
        {"later_arms": {"rank_by": f"{call} + mean(new.score)"}},
    ):
        file = lab.cohort_file(metrics=["tokens"], criterion=criterion)
        assert "can get counts" in lab.refused("freeze", file, exit_code=2)["detail"]


UNBOUNDED = [
    "fisher_p(1 / (accuracy('A') - 0.5), 1, 1, 1)",
    "sign_p(sum(A.tokens), sum(B.tokens))",
    "sign_p(total('A', 'tokens'), 1)",
]


def warns_of_counts(receipt):
    return any("nothing bounds the counts" in warning for warning in receipt["warnings"])


@pytest.mark.parametrize("rules", [2, 3])
@pytest.mark.parametrize("call", UNBOUNDED)
def test_counts_that_are_only_unbounded_are_taken_with_a_warning(tmp_path, call, rules):
    lab = Lab(tmp_path / "lab", rules=rules)
    assert warns_of_counts(lab.freeze(metrics=["tokens"], criterion={"let": {"p": call}}))
    lab.record([{**row, "tokens": 2} for row in rows("A") + rows("B")])
    assert 0 < lab.ok("verdict", "quiz")["values"]["p"] <= 1
    assert lab.cli("verify-chain").code == 0


def test_counts_that_turn_out_huge_stop_the_verdict_before_it_computes(lab):
    lab.freeze(metrics=["tokens"], criterion={"let": {"p": UNBOUNDED[1]}})
    lab.record([{**row, "tokens": 2e8} for row in rows("A")])
    lab.record([{**row, "tokens": 1e8} for row in rows("B")])
    assert "IDKMESH_PATIENCE" in lab.refused("verdict", "quiz", exit_code=3)["detail"]


def test_counts_that_are_bounded_are_taken_and_an_amendment_is_held_to_the_same(lab):
    let = {
        "table": "fisher_p(correct('A'), n() - correct('A'), correct('B'), n() - correct('B'))",
        "capped": "sign_p(min(sum(A.tokens), 10000), min(sum(B.tokens), 10000))",
        "undefined": "fisher_p(-1e9, 1, 1, 1)",
    }
    lab.freeze(metrics=["tokens"], criterion={"let": let})
    edited = lab.cohort_file(metrics=["tokens"], criterion={"let": {"p": HUGE[0]}})
    lab.refused("append", "amendment", "quiz", edited, "--reason", "more", exit_code=2)
    lab.record([{**row, "tokens": 1e8} for row in rows("A") + rows("B")])
    assert lab.ok("verdict", "quiz")["values"] == {"table": 1, "capped": 1, "undefined": None}
    where = ("outcomes", "quiz", "--where", f"{HUGE[0]} < A.score")
    assert "too much computing" in lab.refused(*where, exit_code=2)["detail"]


def three_intervals(*figures):
    ends = (f"low({each.format('new')} - {each.format('A')}) > -0.1" for each in figures)
    return " and ".join(ends)


ORDINARY = [
    three_intervals("mean({}.score)", "mean({}.tokens)", "mean({}.p)"),
    three_intervals("median({}.tokens)", "quantile({}.tokens, 0.95)", "auc(key == 1, {}.p)"),
    three_intervals("macro_f1(key, {}.said)", "kappa(key, {}.said)", "spearman(key, {}.p)"),
    "sign_p(wins('new', 'A'), wins('A', 'new')) < 0.05",
    "sign_p(count(new.score > A.score), sum(new.score < A.score)) < 0.05",
    "fisher_p(correct('new'), n() - correct('new'), correct('A'), n() - correct('A')) < 0.05",
    "fisher_p(sum(new.score), sum(1 - new.score), sum(A.score), sum(1 - A.score)) < 0.05",
]


@pytest.mark.parametrize("items", [200, 1319, 5000, 14_042])
@pytest.mark.parametrize("rule", ORDINARY)
def test_ordinary_rules_for_later_arms_are_taken(rule, items):
    terms = normalize({"later_arms": {"pass_if": rule}}, NEWEST_VERSION)
    shape = Shape(("A",), ("tokens",), (), 1, {"p": "number", "said": "text"}, key="number")
    _, judging, ranking = compile_all(terms, shape)
    for program in (judging, ranking):
        assert require_affordable(program, items, for_each_arm=True) is None


@pytest.mark.parametrize(
    ("declared", "expected"),
    [
        ({"min": 0, "max": 5}, (0, False, False)),
        ({"min": 0, "max": 1e9}, (2, True, False)),
        ("number", (0, False, True)),
    ],
)
def test_the_range_of_a_value_bounds_its_counts(lab, declared, expected):
    let = {"p": "fisher_p(sum(A.hits), sum(5 - A.hits), sum(B.hits), sum(5 - B.hits))"}
    file = lab.cohort_file(values={"hits": declared}, criterion={"let": let})
    done = lab.cli("freeze", file)
    assert (done.code, "can get counts" in done.err, "nothing bounds" in done.err) == expected


def test_a_number_of_an_analysis_has_no_bound_but_a_cap(lab):
    lab.write("quiz/analyse.py", """print('{"b": 1}')""")
    analysis = {"command": ["python", "analyse.py"], "gives": ["b"]}
    file = lab.cohort_file(analysis=analysis, criterion={"pass_if": "sign_p(b, 3) < 0.05"})
    assert warns_of_counts(lab.ok("freeze", file, "--dry-run"))
    file = lab.cohort_file(analysis=analysis, criterion={"pass_if": "sign_p(min(b, 99), 3) < 0.05"})
    assert not warns_of_counts(lab.ok("freeze", file))
