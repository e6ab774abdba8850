"""What must stay as release 2 has it on Python 3.11, though no verdict in a vector shows it."""

import random

import pytest

from idkmesh_ledger.core.criteria.language.criterion import compile_criterion
from idkmesh_ledger.core.criteria.language.frozen_form import normalize
from idkmesh_ledger.core.criteria.language.labels import lookalikes
from idkmesh_ledger.core.criteria.results import ERROR, MISSING
from idkmesh_ledger.core.criteria.verdict import decide
from idkmesh_ledger.store.errors import InputError
from support.columns import Listed, numbers


class Meter:
    units = 0

    def spend(self, units):
        self.units += units


def outcomes():
    draws = random.Random(1)
    items = [{"key": "abc"[at % 3], "passage": f"p{at // 2}"} for at in range(12)]
    arms = {
        arm: [
            {
                "score": float(draws.random() < 0.6),
                "x": draws.random() / 10**at,
                "said": "abc"[int(3 * draws.random())],
            }
            for at in range(12)
        ]
        for arm in "AB"
    }
    arms["B"][:2] = ERROR, MISSING
    return Listed(arms, items)


@pytest.mark.parametrize(
    ("number", "units"),
    [
        ("mcnemar_p('A', 'B')", 0),
        ("mean(B.score - A.score, where=key != 'a')", 50_700),
        ("exact_low(sum(A.score), count()) * fisher_p(1, 2, 3, count())", 186_218),
        ("low(wilson_low('A'))", 190_192_600),
        ("high(quantile(A.x, 0.3) + pearson(A.x, A.score / A.x))", 118_526_066),
        ("boot_p(kappa(key, A.said) - auc(key == 'a', A.x))", 106_158_424),
    ],
)
def test_a_verdict_costs_no_more_units_of_work(number, units):
    """Else a ledger that release 2 could verify might run out of allowance."""
    listed, meter = outcomes(), Meter()
    criterion = listed.compiled(pass_if=f"{number} > 0", resample={"cluster": "passage"})
    decide(criterion, listed.results(["A", "B"]), listed, meter)
    assert min(1, units) <= meter.units <= units


def test_lets_are_compiled_in_one_order_which_is_that_of_the_intervals():
    let = {"a": "low(z)", "b": "low(mean(A.x + 1))", "c": "low(y)", "y": "sum(A.x)", "z": "y + 1"}
    found = Listed({"A": numbers(1, 2)}).decided(let=let).intervals
    assert [interval["of"] for interval in found] == ["mean(A.x + 1)", "y", "z"]


@pytest.mark.parametrize("newer", ["\u0350", "\U00010d69", "\U0001ccd6", "\U00031350"])
def test_a_character_newer_than_unicode_3_2_may_pass_for_any_letter_or_none(newer):
    assert len(list(lookalikes([f"P{newer}SS", f"FA{newer}IL"]))) == 2
    assert list(lookalikes([f"P{newer}S"])) == []


def test_the_deepest_expression_is_judged_within_the_stack():
    text = "abs(abs(abs(abs(1))))"
    for _ in range(28):  # as many as the limit on terms allows, with every precedence in each
        text = f"if(1 < 0 or 1 > 0 and 1 < 1 + 1 * {text}, 1, 0)"
    assert Listed({"A": numbers(1)}).value(text) == 1
    with pytest.raises(InputError, match="nests more than 32"):
        Listed({"A": numbers(1)}).value(f"({text})")


RULING = {"rules": [{"verdict": "PASS", "when": "n() > 0"}], "otherwise": "FAIL"}


@pytest.mark.parametrize(
    ("field", "sound", "damaged"),
    [
        ("hypotheses", {"H": RULING}, {}),
        ("hypotheses", {"H": RULING}, {"H": 1}),
        ("hypotheses", {"H": RULING}, {"H": {"pass_if": "n() > 0"}}),
        ("hypotheses", {"H": RULING}, {"H": {**RULING, "otherwise": None}}),
        ("hypotheses", {"H": RULING}, {"H": {**RULING, "rules": [{"verdict": "X", "when": 1}]}}),
        ("resample", {"cluster": "key"}, {"cluster": ["key"]}),
        ("resample", {"cluster": "key"}, {"seed": "key"}),
        ("later_arms", RULING, {"rules": RULING["rules"]}),
        ("later_arms", {"let": {"k": "1"}}, {"let": {"k": 1}}),
        ("later_arms", {"rank_by": "mean(new.x)"}, {"rank_by": None}),
        ("later_arms", {"lower_is_better": True}, {"lower_is_better": 1}),
        ("later_arms", {"lower_is_better": True}, {"lower_is_better": False}),
    ],
)
def test_compiling_refuses_what_the_schema_checks_only_as_an_object(field, sound, damaged):
    frozen, shape = normalize({"version": 2}), outcomes().shape
    compile_criterion({**frozen, field: sound}, shape)
    with pytest.raises(InputError, match="criterion"):
        compile_criterion({**frozen, field: damaged}, shape)
