"""Where an answer starts and ends under answer-key@3. The cases are model-labelled."""

import pytest

from idkmesh_ledger.core.evaluators.registry import evaluator_named

EVALUATOR = evaluator_named("answer-key@3")
PLAN = {**EVALUATOR.defaults, "match": "math"}


def assert_reads(reply, right, wrong):
    assert EVALUATOR.accepts(PLAN, [right], reply)
    assert not EVALUATOR.accepts(PLAN, [wrong], reply)


@pytest.mark.parametrize(
    ("answer", "right", "wrong"),
    [
        ("2 m (x + 1)", "2m(x+1)", "2 m"),
        ("a + mg (x + 1)", "a + mg(x+1)", "a + mg"),
        (r"2 \sin (x)", r"2\sin(x)", r"2\sin"),
        ("(x + 1) (2)", "(x+1)(2)", "x+1"),
    ],
)
def test_a_bracket_after_a_variable_a_function_or_a_bracket_goes_on(answer, right, wrong):
    assert_reads(f"The answer is {answer}.", right, wrong)


@pytest.mark.parametrize("answer", ["5 m (500 cm)", "5 kg (5000 g)", "5 meters (500 cm)"])
def test_a_bracket_after_a_unit_is_an_aside(answer):
    assert_reads(f"The answer is {answer}.", "5", "500")


def test_a_factor_in_the_next_sentence_is_no_part_of_the_answer():
    assert_reads("The answer is 5. (x + 1) was the other factor.", "5", "5(x+1)")


def test_a_word_that_opens_a_bracket_joins_nothing():
    assert_reads("The answer is 2x (times are in hours).", "2x", "2")


def test_lines_that_start_alike_are_no_list():
    assert_reads("Answer:\n120\n125 was too many.", "120", "120, 5")


def test_only_a_json_field_ends_with_its_string():
    assert_reads('{"answer": "2", "3": "unused"}', "2", "3")
    assert not EVALUATOR.accepts(PLAN, ["2"], 'Answer: "2", "3"')


@pytest.mark.parametrize(("reach", "right", "wrong"), [(200, "18", "20"), (201, "20", "18")])
def test_a_condition_counts_within_200_characters_of_its_marker(reach, right, wrong):
    condition = "If you meant pears,".ljust(reach - len("the ")) + "the "
    assert_reads(f"The answer is 18.\n{condition}answer is 20.", right, wrong)


def test_a_condition_counts_however_long_its_line_goes_on():
    rest = " That is all." * 20
    assert_reads(f"The answer is 18.\nIf you meant pears, the answer is 20.{rest}", "18", "20")
