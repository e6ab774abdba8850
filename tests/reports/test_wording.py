"""A rule in words, which may say less than its formula and never more."""

import pytest

from idkmesh_ledger.reports.wording.formulas import MAX_PARTS, formula, written_out
from idkmesh_ledger.reports.wording.rules import Wording

LETS = {
    "d": "mean(B.score - A.score)",
    "b": 'wins("B", "A")',
    "c": 'wins("A", "B")',
    "bar": "0.050",
}
LOW_END = ", even at the low end of a 95% bootstrap interval"


def wording(rule, label="PASS", otherwise="FAIL", **lets):
    rules = [{"verdict": label, "when": rule}]
    return Wording({"let": {**LETS, **lets}, "rules": rules, "otherwise": otherwise})


def words(rule, **lets):
    found = wording(rule, **lets)
    return found.ruling(found.criterion).removeprefix("PASS if ").removesuffix("; otherwise FAIL")


@pytest.mark.parametrize(
    ("rule", "said"),
    [
        ("d > 0", "B scores higher than A"),
        ("0 < d", "B scores higher than A"),
        ("0 > d", "B scores lower than A"),
        ("d >= 0", "B scores at least as high as A"),
        ('accuracy("A") <= accuracy("B")', "A scores no higher than B"),
        ("d > bar", "B scores more than 0.050 higher than A"),
        ("d >= -2e-2", "B loses at most 2e-2 in score against A"),
        ("d < 0.1", "B's mean score minus A's is below 0.1"),
        ("d == 0", "B's mean score minus A's is exactly 0"),
        ("low(d) > 0", f"B scores higher than A{LOW_END}"),
        (
            "high(d, 0.9) < 0",
            "B scores lower than A, even at the high end of a 90% bootstrap interval",
        ),
        (
            'diff_low("B", "A") > 0',
            "B scores higher than A, even at the low end of a 95% confidence interval",
        ),
        ("b > c", "B beats A on more items than it loses"),
        ("b - c >= 2", "B beats A on at least 2 more items than it loses"),
        ("b - c > 2", "B's lead over A in items won is above 2"),
        (
            '0.2 <= accuracy("A") < 0.8',
            "A's accuracy is at least 0.2, and A's accuracy is below 0.8",
        ),
        ("not d > 0", "it is not so that (B scores higher than A)"),
        (
            "d > 0 and (b > 3 or n() < 5)",
            "B scores higher than A, and (the number of items on which B beats A is above 3, or "
            "the number of items is below 5)",
        ),
        ("mean(B.cost) < mean(A.cost)", "B's mean cost is below A's"),
        ("macro_f1(key, B.answer) > macro_f1(A.answer, key)", "B's macro F1 is above A's"),
        (
            'mean(B.score - A.score, where=item.kind == "hard") > 0',
            "B scores higher than A on the items whose kind is “hard”",
        ),
        (
            'accuracy("B") > accuracy("A", group="hard")',
            "B's accuracy on all items is above A's accuracy in the group “hard”",
        ),
        (
            'mean(B.cost) / mean(A.cost, group="hard") < 2',
            "the ratio of B's mean cost on all items to A's mean cost in the group “hard” "
            "is below 2",
        ),
        ('accuracy("B wins, and C") > 0', "“B wins, and C”'s accuracy is above 0"),
    ],
)
def test_a_rule_in_words(rule, said):
    assert words(rule) == said


@pytest.mark.parametrize(
    "rule",
    [
        "high(d) > 0",
        "low(d) < 0",
        'diff_high("B", "A") > 0',
        "low(d) == 0",
        "d > -0.1",
        "d * 0 + 1 > 0",
        "mean(B.score + A.score) > 0",
        "mean(B.score - A.cost) > 0",
        "mean(A.score - B.score) > 0",
        'accuracy("B", group="easy") > accuracy("A", group="hard")',
        'wins("B", "A", group="easy") > wins("A", "B")',
        'wins("B", "A") > wins("A", "C")',
        "macro_f1(item.guess, B.answer) > macro_f1(key, A.answer)",
        "macro_f1(A.answer, B.answer) > macro_f1(key, A.answer)",
    ],
)
def test_a_rule_that_only_looks_like_a_win_is_not_said_to_be_one(rule):
    for said in (words(rule), wording(rule).question() or ""):
        assert not any(win in said for win in ("B scores higher", "B score higher", "more items"))
        assert "is above A's" not in said or "group" in said or "against" in said


@pytest.mark.parametrize(
    ("rule", "scope"),
    [
        ("mean(B.score - A.score, where=A.score == 0) > 0", "on the items where A.score == 0"),
        ('diff_low("B", "A", group="easy") > 0', "in the group “easy”"),
        ('wins("B", "A", group="easy") > wins("A", "B", group="easy")', "in the group “easy”"),
    ],
)
def test_a_rule_about_some_items_says_which(rule, scope):
    assert scope in words(rule) and scope in wording(rule).question()


def test_what_has_no_words_is_its_formula_with_the_lets_written_out():
    assert words("(b - c) / 3 > 1/2") == '(wins("B", "A") - wins("A", "B")) / 3 > 1 / 2'


@pytest.mark.parametrize(
    "text",
    [
        "1 - (2 - 3) * -(4 + 5) / (6 / 7)",
        "not (1 < 2 or 2 < 3) and (3 < 4 or not 4 < 5)",
        """sum(arm("a b").score + arm("A", "x y") + item("or") + key)""",
        """count(where=item.kind != 'a"', group="g")""",
    ],
)
def test_a_formula_keeps_its_brackets_and_quotes(text):
    assert formula(written_out(text, {})) == text


def test_a_rule_too_long_to_write_out_stays_as_it_is_written():
    lets = {f"x{n}": f"x{n + 1}" for n in range(5 * MAX_PARTS)} | {f"x{5 * MAX_PARTS}": "d"}
    assert (words("x0 > 0", **lets), wording("x0 > 0", **lets).question()) == ("x0 > 0", None)


def test_only_a_rule_whose_pass_means_yes_gives_the_question():
    assert wording("low(d) > 0").question() == "Does B score higher than A?"
    tested = 'b > c and mcnemar_p("A", "B") < 0.05'
    assert wording(tested).question() == "Does B beat A on more items than it loses?"
    assert wording("d > 0", "FAIL", "PASS").question() is None
    assert wording("d > 0 or n() > 0").question() is None
