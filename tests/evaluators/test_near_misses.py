"""Answers that lie just either side of what an answer key takes for the same."""

import pytest

from idkmesh_ledger.core.evaluators.registry import evaluator_named

FIVE = {"labels": list("ABCDE")}


def judged(key, reply, version=3, **settings):
    """True if right, False if wrong, and None if it has no answer."""
    evaluator = evaluator_named(f"answer-key@{version}")
    plan = {**evaluator.defaults, **settings}
    if evaluator.accepts(plan, evaluator.key_answers(plan, key), reply):
        return True
    return None if evaluator.extracted(plan, reply) is None else False


@pytest.mark.parametrize(
    ("key", "same", "other"),
    [
        (r"\frac52", r"2\frac12", r"2\frac{1.5}{3}"),  # only whole numbers make a mixed number
        (r"\frac12", r"0\frac12", r"{-1}\frac32"),
        (r"\frac72", r"3\frac12", r"2\frac32"),
        ("3", r"\frac62", r"2\frac22"),
        ("2", r"\frac63", r"2\frac03"),
        (r"\frac{1}{\sqrt{x}}", r"1/\sqrt{x}", r"\frac{1}{\sqrt{y}}"),
        (r"\frac{1}{2x}", "1/(2x)", "1/2x"),
        (r"\frac{1}{xyz}", "1/(xyz)", "1/xyz"),
        (r"\frac{1}{x^2}", "1/x^2", r"\frac{1}{x^3}"),
        (r"\frac{1}{\sqrt{2}x}", r"1/(\sqrt{2}x)", r"1/\sqrt{2}x"),
        (r"\frac{1}{x}", "1/x", "1"),
        ("2^{x}", "2^x", r"2{^x}"),
        ("2000", r"2\times10^3", r"2\times10^3!"),
        ("2000", r"2\times10^3", r"2\times11^3"),
        ("20", r"2\times10^1", r"2\times10^{0.5}"),
        ("2000", r"2\times10^3", r"2\times10^{1.5}"),
        ("200x", r"2\times10^2 x", r"2\times10^2 y"),
        ("2x", r"2\cdot x", "x2"),
        ("x+1", "1+x", "[x+1]"),
        ("(x+1)y", "(1+x)y", "y(x+1)"),
        ("2020-01-02", "2020-1-2", "2020-02-01"),
        ("1+x", "(x+1)", "1+x(2"),
        ("(1,2)", "(1.0,2)", "(2,1)"),
        ("1,2", "{2,1}", "1,2,2"),
        ("x=5", r"x\approx5", r"y\approx5"),
        ("5", r"\approx5", r"2x\approx5"),
        ("5", "2+3=5", "2<3=5"),
        ("x=1,2", "2,x=1", "y=1,2"),
        ("1 m,2", "2,1 m", "1 cm,2"),
        ("1", r"100\%", r"101\%"),
        ("0.5,1", r"50\%,100\%", r"50\%,1000\%"),
        ("0.5,5", r"50\%,5", r"50\%,500\%"),
        ("0.5,500", r"50\%,500 m", r"5\%,500 m"),
        (r"8\text{ cm}^3", r"8\text{ cubic centimeters}", r"8\text{ square centimeters}"),
    ],
)
def test_two_spellings_of_a_value_and_one_of_another(key, same, other):
    found = [judged(key, f"\\boxed{{{each}}}", match="math") for each in (same, other)]
    assert found == [True, False]


@pytest.mark.parametrize(
    ("reply", "is_right"),
    [("1.1", True), ("0.9", True), ("1.11", False), (r"\frac{11}{10}", True), ("1, 2", None)],
)
def test_a_tolerance_includes_its_ends(reply, is_right):
    assert judged("1", f"\\boxed{{{reply}}}", match="number", tolerance=0.1) is is_right


@pytest.mark.parametrize(
    ("reply", "is_right"),
    [
        ("Answer: 2 + 3 = 5, and twice that is 10", False),
        ("Answer:\n\\[\n5\n\\]", True),
        ("The answer is\n\\[\n5\n\\]\nas 7 shows.", True),
        ("\u25c1think\u25b7The answer is 4.\u25c1/think\u25b7It is 5.", True),
        ("5<think>4</think>5", True),
        ("5<think>The answer is 4", True),
        ("\\boxed{5}\nThe answer is 4 for the other case.", True),
        ("\\boxed{4}\nThe final answer is 5.", True),
        ("It is 5.\nAnswer: unknown to me, sorry to say", None),
        ("It is \\boxed{5} or \\boxed{", None),
        ("Here is how to find the answer\n4 comes first.\nThen we get 5.", True),
        ("## Answer\n5\n\nThat took 4 steps.", True),
    ],
)
def test_which_part_of_a_reply_counts(reply, is_right):
    assert judged("5", reply, match="number") is is_right


@pytest.mark.parametrize("version", [2, 3])
@pytest.mark.parametrize(
    ("key", "reply", "is_right"),
    [("A", "1", True), ("Z", "26", True), ("Z", "0", None), ("Z", "27", None)],
)
def test_a_number_stands_for_a_letter_only_within_the_alphabet(key, reply, is_right, version):
    assert judged(key, reply, version, match="choice", first_choice=1) is is_right


@pytest.mark.parametrize(
    ("match", "key", "reply", "is_right"),
    [
        ("choice", "B", "Answer: B, A is too small", True),
        ("choice", "B", "Answer: B, C seems too small", True),
        ("choice", "B", "Answer: (B), (A) is too small", True),
        ("choice", "B", "Answer: (B) A", True),
        ("choice", "B", "Answer: (B) and (C)", None),
        ("choice", "B", "Answer: B (owl) or C", None),
        ("choice", "B", "Answer: (A) is tempting, but option B fits", None),
        ("choice", "B", "A. owl\nB. hen", None),
        ("choice", "B", "A. owl\nB. hen\nB. hen", True),
        ("choice", "A", "A. owl\nA. owl\nB. hen", True),
        ("choice", "B", "B is too small.", None),
        ("choice", "B", "Answer: B is tempting. Option C is no better.", True),
        ("choices", "A, C", "A and C\nB seems too small", True),
        ("choices", "A, C", "Answer: AC", True),
        ("choices", "A, C", "Answer: AC power", None),
        ("choices", "A, C", "A or C", None),
        ("choices", "A, C", "A. owl\n\nC. hen", True),
        ("choices", "A, B, C", "A. owl\nB. hen\nC. emu", True),
        ("choices", "A, C", "A, C\nB. is a trap that many fall into\nThat is all.", True),
    ],
)
def test_which_labels_a_reply_gives(match, key, reply, is_right):
    assert judged(key, reply, match=match, **FIVE) is is_right


def test_a_label_may_have_two_digits():
    assert judged("12", "Answer: 12", match="choice", labels=["1", "2", "12"])


@pytest.mark.parametrize(
    ("version", "settings", "value", "accepted"),
    [
        (3, {"match": "choices", **FIVE}, ["A", "C"], ["A, C"]),
        (3, {"match": "choices", **FIVE}, ["A", "F"], []),
        (3, {"match": "choices", **FIVE}, [], []),
        (3, {"match": "text"}, ["a", None], ["a"]),
        (3, {"match": "text"}, "", []),
        (3, {"match": "text", "if_empty": "none"}, [None, ""], ["none"]),
        (3, {"match": "text", "if_empty": "none"}, ["a", ""], ["a"]),
        (2, {"match": "text"}, ["a", None], ["a"]),
        (2, {"match": "text"}, "", []),
    ],
)
def test_what_a_key_s_empty_or_unfit_members_give(version, settings, value, accepted):
    evaluator = evaluator_named(f"answer-key@{version}")
    assert evaluator.key_answers({**evaluator.defaults, **settings}, value) == accepted


@pytest.mark.parametrize("version", [2, 3])
def test_an_absent_reply_is_the_plan_s_empty_answer(version):
    assert judged("none", None, version, match="text", if_empty="none") is True
    assert judged("none", None, version, match="text") is None


@pytest.mark.parametrize(
    ("key", "reply", "is_right"),
    [
        ("0.5", ".5", True),
        ("0", "-", None),
        ("1", "0" * 99 + "1", True),
        ("1", "0" * 100 + "1", None),
    ],
)
def test_what_the_older_evaluator_takes_for_a_number(key, reply, is_right):
    assert judged(key, reply, 2, match="number") is is_right
