"""answer-key@3 tells a reply's answer from what stands around it. The cases are model-labelled."""

import pytest

from idkmesh_ledger.core.evaluators.registry import evaluator_named

EVALUATOR = evaluator_named("answer-key@3")


def assert_reads(match, reply, right, wrong):
    """The reply is right for one key, or for none, and wrong for another."""
    plan = {**EVALUATOR.defaults, "match": match}
    assert right is None or EVALUATOR.accepts(plan, [right], reply)
    assert not EVALUATOR.accepts(plan, [wrong], reply)


@pytest.mark.parametrize(
    "factor", ["(x + 1)", "(2x - 1)", "(a+b)", "(x² + 1)", "(1 + √3)", r"(\sqrt{2} - \pi)"]
)
def test_a_factor_after_a_space_is_part_of_the_answer(factor):
    for reply in (f"The answer is 2 {factor}.", f"So we get 2 {factor}"):
        assert_reads("math", reply, f"2{factor}", "2")
        assert_reads("number", reply, None, "2")


@pytest.mark.parametrize(
    "answer",
    [
        *("18 (16 + 2)", "18 (4 x 4 + 2)", "18 (4x4 + 2)", "18 (15 m + 3 m)", "18 (m/s)"),
        *("18 (n + 2 = 20)", "18 (cats + dogs)", "**18** (m + n)", "$18$ (m + n)"),
    ],
)
def test_other_brackets_after_a_number_are_an_aside(answer):
    assert_reads("number", f"The answer is {answer}.", "18", "2")


@pytest.mark.parametrize(
    ("reply", "right", "wrong"),
    [
        ("Answer:\n1. Evelyn", None, "1"),
        ("Answer:\n1) Evelyn", None, "1"),
        ("**Final answer:**\n1. $x = 4$", "4", "1"),
        ("**1.** Add 3 and 4 to get 7.\n**2.** That is the total.", "7", "2"),
        ("Answer:\n1.", "1", "2"),
        ("Answer:\n1.5 hours", "1.5", "5"),
        ("Answer: 1. No other number fits.", "1", "2"),
        ("42. That is the total.", "42", "1"),
    ],
)
def test_the_number_of_a_list_s_line_is_no_answer(reply, right, wrong):
    assert_reads("number", reply, right, wrong)


@pytest.mark.parametrize("bullet", "-*")
def test_a_list_after_a_heading_is_one_answer(bullet):
    assert_reads("math", f"**Answer:**\n{bullet} x = 3\n{bullet} x = -2", "-2, 3", "3")
    assert_reads("number", f"Answer:\n{bullet} **18**\n{bullet} Each costs 2.", "18", "2")


@pytest.mark.parametrize(
    "remark",
    [
        "**Check:** 14 + 13 = 27",
        "Quick check:\n14 + 13 = 27",
        "Double-check: 14 + 13 = 27",
        "### Verification:\n- 14 + 13 = 27",
        "Verify: 14 + 13 = 27",
        "*(Note: with the foals there are 27.)*",
        "If you want, I can do it for 27.",
        "If you'd like, I can do it for 27.",
        "If you meant all of them, the answer is 27.",
        "Let me know if you need it for 27.",
        "Would you like it for 27? Just ask.",
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_note_a_check_or_an_offer_is_passed_over(remark, newline):
    reply = f"There are 14 unicorns.\n\n{remark}\n\n".replace("\n", newline)
    assert_reads("number", reply + "Hope this helps!", "14", "27")
    assert_reads("number", reply + "That leaves 9.", "9", "14")


@pytest.mark.parametrize(
    ("match", "reply", "right", "wrong"),
    [
        ("number", "Note: there are 14.", "14", "27"),
        ("number", "Each is $4.\n\nIf you want three, you pay $12.", "12", "4"),
        ("number", "Roger has 11 balls now (5 old and 6 new).", "11", "6"),
        ("number", "He has some left (exactly 6 balls).", "6", "11"),
        ("math", "For n = 2 it holds on (0, infinity).", r"(0, \infty)", "2"),
        ("math", r"For n = 2 the point is (3, \frac12).", "(3, 0.5)", "2"),
        ("math", "The derivative is\n$$f'(x) = 3x^2$$", "3x^2", "3x"),
    ],
)
def test_an_unmarked_answer_is_what_the_reply_states(match, reply, right, wrong):
    assert_reads(match, reply, right, wrong)


@pytest.mark.parametrize(
    ("reply", "right", "wrong"),
    [
        ("Answer: E\n\nIf she were pregnant, the answer would be B.", "E", "B"),
        ("The answer is E, as she is well. Otherwise the best choice would be B.", "E", "B"),
        ("Answer: E\n\nIf you meant the left side, the answer is B.", "E", "B"),
        ("If we round, the answer would be B.", "B", "E"),
        ("The answer is E if it is dry. It is wet, so the answer would be B.", "B", "E"),
        ("At first the answer is E. If we add the tax, the answer is B.", "B", "E"),
    ],
)
def test_the_answer_to_another_question_replaces_none(reply, right, wrong):
    assert_reads("choice", reply, right, wrong)


@pytest.mark.parametrize(
    "admission",
    [
        *("I forgot a case", "I missed a case", "I overlooked a case", "I double-counted"),
        *("I overcounted", "I undercounted", "on reflection that fails", "on second thought, no"),
    ],
)
def test_an_admitted_slip_takes_a_box_back(admission):
    assert_reads("math", f"\\boxed{{17}}\n\nWait, {admission}. It should be 15.", "15", "17")


@pytest.mark.parametrize(
    ("match", "reply", "right", "wrong"),
    [
        ("math", r'{"final_answer": "\\frac{3}{8}"}', "3/8", "8"),
        ("number", '{"answer": "18"}', "18", "8"),
        ("number", '{"answer": "She has 18 left", "steps": 3}', "18", "3"),
        ("number", '{"answer": "unknown", "steps": 3}', None, "3"),
        ("number", '{"answer": null, "reason": "no data for 366 days"}', None, "366"),
        ("number", '{"answer": 18, "steps": 3}', "18", "3"),
        ("choice", '{"answer": "none", "why": "option B is close"}', None, "B"),
        ("text", '{\n  "answer": "Paris. France"\n}', "Paris. France", "Paris"),
    ],
)
def test_a_field_of_json_is_read_alone(match, reply, right, wrong):
    assert_reads(match, reply, right, wrong)


@pytest.mark.parametrize("dash", ["\u2014", " \u2014 ", " \u2013 ", " - "])
def test_a_verdict_ends_at_a_dash(dash):
    assert_reads("text", f"**Answer: Yes**{dash}the events overlap.", "yes", "no")
    assert_reads("text", f"Answer: Yes{dash}or no, if it rains.", None, "yes")
    assert_reads("text", "Answer: no-one", "no-one", "no")


@pytest.mark.parametrize(
    ("match", "reply", "right", "wrong"),
    [
        ("choice", "Well.\nIf we assume so, the answer would be B.\nOption A fails.", "B", "A"),
        ("choice", "Hard. If I had to guess, the answer would be B, not far from (C).", "B", "C"),
        ("choice", "Answer: E\n\nIf we ignored friction, the answer would be B.", "E", "B"),
        ("number", "The answer is 18. But if we add the tip, the answer would be 20.", "20", "18"),
        ("number", "If there were 5 boxes, the answer would be 20, as each holds 4.", "20", "4"),
        ("text", "If you meant France, the answer is Paris.", "Paris", "France"),
    ],
)
def test_a_condition_that_the_reply_accepts_keeps_its_answer(match, reply, right, wrong):
    assert_reads(match, reply, right, wrong)


@pytest.mark.parametrize(
    "afterthought",
    [
        "Wait, I forgot to check 35. It fails.",
        "Wait, I forgot to verify. It gives 35, as required.",
        "Sorry, I forgot to mention that 35 fails.",
        "Sorry, I forgot the units: 35 is in feet.",
        "Hmm, I missed that 35 is odd, but nothing changes.",
        "Actually, on reflection, that still holds for 35.",
    ],
)
def test_an_afterthought_takes_nothing_back(afterthought):
    assert_reads("math", f"\\boxed{{17}}\n\n{afterthought}", "17", "35")


@pytest.mark.parametrize(
    "remark",
    [
        "Check: 14 + 13 = 27, not 28. So it must be 15.",
        "**Check:** 14 + 15 = 29\nTherefore, Bob is **15** years old.",
        "Note: some are left over, so we need **15 buses**.",
        "Let me know if I misread, but the total is 15.",
    ],
)
def test_a_remark_that_draws_the_conclusion_is_read(remark):
    assert_reads("number", f"That gives 14.\n\n{remark}", "15", "14")


@pytest.mark.parametrize(
    "doubt",
    [" - if it rains", ", unless it rains", " - well, no", " - wait, it is not", ", maybe"],
)
def test_a_verdict_with_a_doubt_is_none(doubt):
    assert_reads("text", f"Answer: Yes{doubt}.", None, "yes")


@pytest.mark.parametrize(
    "ending",
    [
        r"$. $\blacksquare$",
        "$.\n\n\\(\\square\\)",
        r". \quad \blacksquare$",
        r"$ \qed",
        r" \checkmark$",
    ],
)
def test_the_sign_that_ends_a_proof_is_no_value(ending):
    assert_reads("math", f"With 7 of each, the maximum is $49{ending}", "49", "7")


@pytest.mark.parametrize(
    ("match", "reply", "right", "wrong"),
    [
        ("number", "| Pens | 3 | $204 |\n| **Total** | 11 | **$694** |", "694", "11"),
        ("number", "| Pens | 204 |\n| Total | 694 |", "694", "204"),
        ("number", "| Pens | 12 |\n| Ink | 30 |", None, "30"),
        ("number", "**Answer: 150 minutes (2 hours 30 minutes)**", "150", "2"),
        ("text", "The answer is *Hamlet*.", "Hamlet", "Macbeth"),
        ("text", "The answer is *Hamlet* or *Macbeth*.", None, "Hamlet"),
        ("choice", r"\boxed{(C) 4}", "C", "4"),
        ("choice", r"\boxed{\textbf{(C)}\ 4}", "C", "4"),
    ],
)
def test_an_answer_is_read_without_its_layout(match, reply, right, wrong):
    assert_reads(match, reply, right, wrong)


@pytest.mark.parametrize("match", ["math", "number"])
@pytest.mark.parametrize("label", [r"\textbf{(C) } ", r"\textbf{(C)}\ ", r"\mathrm{(E)\ }"])
def test_an_options_label_is_no_part_of_the_value_in_its_box(match, label):
    assert_reads(match, rf"The answer is $\boxed{{{label}4}}$.", "4", "5")


def test_a_label_alone_in_its_box_is_the_answer():
    assert_reads("math", r"$\boxed{\text{(C)}}$", r"\text{(C)}", r"\text{(D)}")


def test_a_correction_in_brackets_is_no_aside():
    assert_reads("number", "She has 18 (actually 20).", "20", "18")
    assert_reads("number", "She has 18 (Actually 20).", "20", "18")
    assert_reads("text", "Answer: Yes - actually no.", None, "yes")
    assert_reads("number", "She has 18 (not counting 20 more).", "18", "20")


@pytest.mark.parametrize("match", ["math", "number"])
def test_the_rest_of_a_sum_is_no_answer(match):
    assert_reads(match, "The answer is xy + 1", None, "1")
    assert_reads(match, "So we get ab - 4.", None, "4")
    assert_reads(match, "So we get xy + 1 = 7.", None, "1")
    assert_reads(match, "Her total - 18", "18", "1")
    assert_reads(match, "The total is - 18", "18", "1")


def test_a_sum_of_letters_may_end_in_its_value():
    assert_reads("number", "So we get xy + 1 = 7.", "7", "1")
