# ruff: noqa: RUF001
"""answer-key@3 at its edges: replies that turn on one small rule, and each of its limits.

The scores are model-labelled. Those at a limit follow "answer-key@3" in docs/spec/rules.md.
"""

import re

import pytest

from idkmesh_ledger.core.evaluators.registry import evaluator_named

EVALUATOR = evaluator_named("answer-key@3")
MATH, NUMBER = {"match": "math"}, {"match": "number"}
NEAR = {"match": "number", "tolerance": 0.1}
CHOICE = {"match": "choice", "labels": list("ABCD")}
CHOICES = {"match": "choices", "labels": list("ABCD")}
COUNTED = CHOICE | {"first_choice": 0}
NUMBERED = {"match": "choices", "labels": list("1234")}


def plan_with(settings):
    return {**EVALUATOR.defaults, **settings}


def score(settings, key, reply):
    plan = plan_with(settings)
    accepted = EVALUATOR.key_answers(plan, key)
    assert accepted
    return int(EVALUATOR.accepts(plan, accepted, reply))


def box(answer):
    return f"\\boxed{{{answer}}}"


@pytest.mark.parametrize(
    ("settings", "key", "reply", "expected"),
    [
        (CHOICE, "A", "Answer: Option A seems best. Option B is too small.", 1),
        (CHOICE, "B", "Answer: (B) are mammals. Option A is too small.", 1),
        (CHOICE, "B", "The answer is probably (B).\nOption A is too small.", 1),
        (CHOICE, "B", "The answer is Jupiter. That is option B.\nOption A is too small.", 1),
        (CHOICE, "B", "A. Mars\nB. Jupiter\nOf these, (B) is larger.", 1),
        (CHOICE, "B", "At first the answer is B. But it is not \\boxed{B}.", 0),
        (CHOICE, "B", "The answer is hard to find.\n(B) looks odd.\nAnswer: unsure", 0),
        (CHOICE, "A", "Answer: (A) or (C) works", 0),
        (CHOICE, "Ｂ", "B", 1),
        (COUNTED, "B", "The answer is 3, or option B.", 1),
        (CHOICES, "AC", "A,\tC", 1),
        (CHOICES, "AC", "Answer: (A) and (C) apply", 1),
        (CHOICES, "A", "Answer: (A) and (C) apply", 0),
        (CHOICES, "AC", "A, C\n\nB) Bats do not lay eggs.\nThat is all.", 1),
        (CHOICES, "ABC", "A) owl\n\nB) hen\n\nC) duck", 1),
        (CHOICES, "AC", "A) owl\n\nB) hen\n\nC) duck", 0),
        (NUMBERED, "2", "2", 1),
        (NUMBERED, "1, 3", "1, 3", 1),
        (NUMBERED, "1, 3", "3 and 1.", 1),
        (NUMBERED, "1, 3", "Answer: 1, 3", 1),
        (NUMBERED, "1", "1, 3", 0),
        (NUMBERED, "1", "1, 30", 0),
        (NUMBERED, "1", "1 owl", 0),
        (NUMBERED, "1", "1. First we look at each bird", 0),
    ],
)
def test_labels(settings, key, reply, expected):
    assert score(settings, key, reply) == expected


@pytest.mark.parametrize(
    ("key", "reply", "expected"),
    [
        ("18", "Some are left (18 of them).", 1),
        ("18", "The answer is 18 (9 + 9).", 1),
        ("18", "The answer is **18** (9 + 9).", 1),
        ("2", "The answer is 2 * (3 + 4).", 0),
        ("2", "The answer is 2 ** (n + 1).", 0),
        ("2(x+1)", "The answer is 2 * (x + 1).", 1),
        ("x-(y-1)", "The answer is x - (y - 1).", 1),
        ("2x", "The answer is 2x overall.", 1),
        ("5", "The answer is x = 5 as shown.\nStep 3 took longest.", 1),
        ("4", "\\mathbf{x} = \\boxed{4}", 1),
        ("18", "## Answer\nShe has 18 left.\nExplanation: she ate on day 2.", 1),
        ("18", "<final_answer>18</final_answer> That took 3 steps.", 1),
        ("18", "Answer:\n18\n20 was the old price.", 1),
        ("18", "Answer: She has 18. Shall I try 3 more?\n\nNote: none are lost.", 1),
        ("3", "Answer: She has 18. Shall I try 3 more?\n\nNote: none are lost.", 0),
        ("18", "So \\boxed{18}. Without the tax the answer is 15.", 1),
        ("x+y", "y + x", 1),
        ("Evelyn", "Either Carla or\nEvelyn", 0),
        ("Evelyn", "Carla," * 200 + " Evelyn", 0),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_formula_is_found_whole(key, reply, expected):
    assert score(MATH, key, reply) == expected


@pytest.mark.parametrize(
    ("settings", "key", "answer", "expected"),
    [
        (MATH, r"(1,2)\cup(3,4)", r"{1,2}\cup{3,4}", 0),
        (MATH, "10^{3}!", r"10\times10^{2}!", 0),
        (MATH, "0.5", "0 1/2", 1),
        (MATH, "-1.5", r"(-2)\frac12", 0),
        (MATH, "5", r"5\times", 0),
        (MATH, "-1", "-", 0),
        (MATH, "x/3", r"\frac{x}{3} \approx 0.33x", 1),
        (MATH, "1, 2, 3", "1, 2, and 3", 1),
        (MATH, "5 MWh", "5 mWh", 0),
        (MATH, "5 m", "5 ms", 0),
        (NEAR, "f(1,2) = 5", "f(1,2) = 5.05", 1),
        (NEAR, "f(1,2) = 5", "f(2,1) = 5", 0),
        ({"match": "squad"}, "Paris", "Paris !", 1),
    ],
)
def test_two_answers_agree(settings, key, answer, expected):
    assert score(settings, key, box(answer)) == expected


def test_two_numbers_in_a_text_are_no_hedge():
    assert score({"match": "text"}, "2 days or 3 days", "Answer: 2 days or 3 days") == 1


def filled(start, length):
    """A text that goes on with prose, to just this length."""
    return (start + " and so on" * length)[: length - 3] + "xyz"


@pytest.mark.parametrize(("over", "expected"), [(0, 1), (1, 0)])
def test_an_unmarked_text_is_read_up_to_1000_characters(over, expected):
    length = 1000 + over
    assert score(CHOICE, "B", filled("Surely (B) fits.\nIt is large", length)) == expected
    assert score(MATH, "18", filled("18 is it", length)) == expected
    formula = "x+" * 499 + "y" * (2 + over)
    assert score(MATH, formula, formula) == expected


def test_a_reply_of_only_digits_is_read_past_that_length():
    assert score(MATH, "7" * 1001, "7" * 1001) == 1


@pytest.mark.parametrize(("over", "expected"), [(0, 1), (1, 0)])
def test_an_answer_is_mathematics_up_to_500_characters(over, expected):
    product = "x" * (498 + over)
    assert score(MATH, f"{product}+1", box(f"1+{product}")) == expected
    assert score(MATH, "x+1", box("x" + "~" * (497 + over) + "+1")) == expected
    assert score(NUMBER, "7", "0" * (499 + over) + "7") == expected
    assert score(NUMBER, "7", "+" + "0" * (498 + over) + "7") == expected


def test_no_other_spelling_of_its_digest_agrees_with_a_long_answer():
    key = "xy" * 300
    digest = EVALUATOR.answer_in(plan_with(MATH), {"answer": key}).decode().removeprefix("=")
    without_leading_zeros = re.sub("(?<=[a-df])0+(?=[0-9])", "", digest)
    assert len(without_leading_zeros) <= 500
    assert score(MATH, key, box(without_leading_zeros)) == 0


@pytest.mark.parametrize(("over", "expected"), [(0, 1), (1, 0)])
def test_brackets_and_powers_of_ten_are_worked_out_up_to_a_limit(over, expected):
    depth, exponent = 19 + over, 999 + over
    assert score(MATH, "5", box("(" * depth + "5" + ")" * depth)) == expected
    assert score(MATH, f"10^{{{exponent}}}", box(f"10*10^{{{exponent - 1}}}")) == expected


def test_the_last_16_boxes_are_one_list():
    members = [str(number) for number in range(17)]
    reply = ", ".join(map(box, members))
    assert EVALUATOR.extracted(plan_with(MATH), reply) == ", ".join(members[1:])


@pytest.mark.parametrize(("signs", "found"), [(36, None), (37, "18")])
def test_a_denial_reaches_40_characters(signs, found):
    assert EVALUATOR.extracted(plan_with(MATH), "It is not " + "$" * signs + box(18)) == found
