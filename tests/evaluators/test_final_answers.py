"""answer-key@3: what it finds in a reply, and what it takes for the same answer."""

import random
import re
import subprocess
import sys
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules
from unicodedata import normalize

import pytest

from idkmesh_ledger import unicode_14
from idkmesh_ledger.core.evaluators import final
from idkmesh_ledger.core.evaluators.registry import evaluator_named
from support import graded_replies
from support.forgery import Forger
from support.lab import Lab
from support.replies import CASES

EVALUATOR = evaluator_named("answer-key@3")
PLAN = {"evaluator": "answer-key@3", "key": "key.json"}
ONE_ARM = {"arms": ["A"], "criterion": {}}


def plan_with(settings):
    return {**EVALUATOR.defaults, **settings}


@pytest.mark.parametrize(
    ("settings", "case"),
    [
        pytest.param(settings, case, id=f"{name} {number}")
        for name, (settings, cases) in CASES.items()
        for number, case in enumerate(cases)
    ],
)
def test_each_reply_is_right_wrong_or_without_an_answer(settings, case):
    plan = plan_with(settings)
    accepted = EVALUATOR.key_answers(plan, case.key)
    misjudged = []
    for expected in ("right", "wrong", "unextracted"):
        for reply in getattr(case, expected):
            found = EVALUATOR.extracted(plan, reply)
            is_right = EVALUATOR.accepts(plan, accepted, reply)
            judged = "right" if is_right else "unextracted" if found is None else "wrong"
            if judged != expected:
                misjudged.append((reply, found, judged))
    assert misjudged == []


@pytest.mark.parametrize("match", graded_replies.GRADED)
def test_it_scores_as_a_careful_grader_but_for_the_listed_replies(match):
    plan = plan_with(graded_replies.settings_of(match))
    differing = [
        (key, reply)
        for score, key, reply in graded_replies.scored(match)
        if EVALUATOR.accepts(plan, EVALUATOR.key_answers(plan, key), reply) != score
    ]
    assert differing == []


@pytest.mark.parametrize(
    "denial",
    [
        "NOT",
        "isn't",
        "nor",
        "Neither",
        "rather than",
        "instead of",
        "rule out",
        "eliminates",
        "不是",
    ],
)
def test_each_denial_leaves_a_box_without_an_answer(denial):
    plan = plan_with({"match": "number"})
    assert EVALUATOR.extracted(plan, f"So {denial} \\boxed{{18}}") is None
    assert EVALUATOR.extracted(plan, f"So {denial} 7, but \\boxed{{18}}") == "18"


def test_a_text_that_marks_nothing_keeps_its_doubts():
    text = "Wait, no. Tea, or maybe coffee"
    assert EVALUATOR.extracted(plan_with({"match": "exact"}), text) == text


@pytest.mark.parametrize("match", ["exact", "squad", "math"])
def test_a_long_answer_agrees_with_itself_and_not_with_its_digest(match):
    plan, key = plan_with({"match": match}), "xy" * 300
    digest = EVALUATOR.answer_in(plan, {"answer": key}).decode().removeprefix("=")
    assert EVALUATOR.accepts(plan, [key], f"\\boxed{{{key}}}")
    for reply in (f"{key}x", digest, f"({digest})"):
        assert not EVALUATOR.accepts(plan, [key], f"\\boxed{{{reply}}}")


PIECES = [
    *("{", "}", "(", "\\boxed{", "\\boxed{1} ", "\\frac", "\\frac{1}{", "\\text{", "\\", "9", "1,"),
    *(
        "1e999/",
        "10^",
        "*10^999",
        "9^",
        "\\pm",
        "-",
        " ",
        "\n",
        "*",
        "$",
        "A",
        "A, ",
        "(A)\n",
        "x=",
    ),
    *(
        "answer is ",
        "Answer:",
        "answer to ",
        "<think>",
        "</think>",
        "<answer>",
        "2 a^",
        "答案",
        "万",
    ),
    *("\u0301\u0323", "\ud7ff", "²", "1 ", "ab-", "\\{", "/0", ".", "'", "0", "\\approx", "#"),
]


@pytest.mark.parametrize("name", ["math", "number", "choice", "choices", "squad"])
def test_a_reply_of_any_shape_gets_a_score(name):
    plan, chance = plan_with(CASES[name][0]), random.Random(3)
    runs = [piece * times for piece in PIECES for times in (70, 13_000 // len(piece))]
    mixed = ["".join(chance.choices(PIECES, k=chance.randint(1, 12))) for _ in range(300)]
    for text in runs + mixed:
        for reply in (text, f"\\boxed{{{text}}}", f"Answer: {text}!"):
            assert not EVALUATOR.accepts(plan, ["D" if "labels" in plan else "7777"], reply)


def test_a_long_run_of_marks_is_normalised_as_python_does_it():
    chance = random.Random(14)
    characters = "e\u00e9\u0301\u0323\u0327\u0f73\u0344\u1100\u1161\u11a8\uff9e\u30ab\ufb01"
    for _ in range(100):
        weights = [chance.random() ** 8 for _ in characters]
        text = "".join(chance.choices(characters, weights, k=700))
        assert unicode_14.nfc(text) == normalize("NFC", text)
        assert unicode_14.nfkc(text) == normalize("NFKC", text)


def test_no_limit_of_this_python_changes_a_score():
    code = (
        "from idkmesh_ledger.core.evaluators.registry import evaluator_named as named\n"
        "plan = {'match': 'number', 'extract': 'final'}\n"
        "print([named('answer-key@3').accepts(plan, ['1e999'], reply)"
        " for reply in ('10^{999}', '1e998', '1' + '0' * 999)])"
    )
    command = [sys.executable, "-X", "int_max_str_digits=640", "-c", code]
    assert subprocess.check_output(command, text=True).strip() == "[True, False, False]"


def test_no_pattern_asks_python_what_a_letter_or_a_digit_is():
    modules = [
        import_module(f"{final.__name__}.{each.name}") for each in iter_modules(final.__path__)
    ]
    members = (member for module in modules for member in vars(module).values())
    patterns = [member for member in members if isinstance(member, re.Pattern)]
    assert len(patterns) > 30
    unsafe = re.compile(r"(?<!\\)\\[bBdDsSwW]|\(\?i")
    assert [
        each for each in patterns if unsafe.search(each.pattern) and not each.flags & re.A
    ] == []


def test_no_pattern_has_a_possessive_group():
    """Python 3.11.2 matches "1,000 " in "1,000 m" with one."""
    for file in Path(final.__path__[0]).glob("*.py"):
        assert not re.search(r"\)[*+?]\+", file.read_text("utf-8")), file.name


def record(lab, answers):
    return lab.record([{"item": item, "answer": answer} for item, answer in answers.items()])


def table(lab, *columns):
    return [tuple(row[name] for name in columns) for row in lab.ok("outcomes", "quiz")["rows"]]


@pytest.mark.parametrize("sealed", [[], ["key.json"]])
def test_a_long_trace_is_no_answer_under_an_open_or_a_sealed_key(lab, sealed):
    key = {"q1": "\\frac12", "q2": "5 m", "q3": "3", "q4": "4"}
    lab.freeze(answers=key, plan=PLAN, sealed=sealed, **ONE_ARM)
    thinking = "<think>" + "Maybe the answer is 3.\n" * 2000
    replies = [thinking + "</think>It is 0.5.", "5 cm", thinking, "so " * 9000 + "\\boxed{4}"]
    record(lab, dict(zip(key, replies, strict=True)))
    if sealed:
        lab.ok("append", "reveal", "quiz")
    (claim,) = lab.ok("reproduce")["cohorts"]
    assert (claim["scores"], claim["unextracted"]) == ("recomputed", {"A": 1})
    assert table(lab, "score", "extracted") == [(1, "0.5"), (0, "5 cm"), (0, None), (1, "4")]
    if not sealed:  # a seal keeps only what is scored
        assert table(lab, "answer") == [(reply,) for reply in replies]


def test_a_corrected_key_scores_the_kept_answers_under_the_frozen_labels(lab):
    key = {"q1": "A", "q2": "B"}
    lab.freeze(answers=key, plan=PLAN, **ONE_ARM)
    record(lab, {"q1": "The answer is (A).", "q2": "\\boxed{E}"})
    lab.write("quiz/key.json", {**key, "q2": "F"})
    refusal = lab.refused("append", "amendment", "quiz", "--reason", "A slip.", exit_code=2)
    assert "labels" in refusal["detail"]
    lab.write("quiz/key.json", {**key, "q2": "E"})
    lab.ok("append", "amendment", "quiz", "--reason", "A slip.")
    (arm,) = lab.ok("leaderboard")["arms"]
    assert (arm["score"], arm["corrected"]["score"]) == (0.5, 1)
    assert lab.ok("reproduce")["ok"]


@pytest.mark.parametrize("settings", [{"match": "math"}, {"match": "number", "tolerance": 0.1}])
def test_a_constant_answer_that_would_pass_is_warned_of(lab, settings):
    key = {"q1": "\\frac12", "q2": "0.5", "q3": "1/2", "q4": "7"}
    criterion = {"pass_if": "accuracy('A') >= 0.7"}
    file = lab.cohort_file(answers=key, plan=PLAN | settings, arms=["A"], criterion=criterion)
    assert "constant answer" in str(lab.ok("freeze", file)["warnings"])


@pytest.mark.parametrize("sealed", [[], ["key.json"]])
def test_no_score_turns_on_the_version_of_unicode(lab, sealed):
    key = {"q1": "\u0264", "q2": "\ua7cb"}  # Unicode 16 made one the capital of the other
    assert not lab.freeze(answers=key, plan=PLAN, sealed=sealed, **ONE_ARM)["warnings"]
    record(lab, {"q1": "\ua7cb", "q2": "\ua7cb"})
    if sealed:
        lab.ok("append", "reveal", "quiz")
    assert table(lab, "score") == [(0,), (1,)]


@pytest.mark.parametrize("newer", [{"match": "math"}, {"extract": ["boxed", "final"]}])
def test_the_older_evaluator_takes_none_of_the_new_settings(lab, newer):
    older = {**evaluator_named("answer-key@2").defaults, "evaluator": "answer-key@2", **newer}
    file = lab.cohort_file(plan={**older, "key": "key.json"})
    assert "use answer-key@3" in lab.refused("freeze", file, exit_code=2)["detail"]
    Forger(lab.place).append("plan", older)
    assert [code for code, _ in lab.findings()] == ["malformed"]


def test_a_ledger_of_rules_2_is_told_to_upgrade_and_gets_the_older_evaluator(tmp_path):
    lab = Lab(tmp_path, rules=2)
    assert "upgrade" in lab.refused("freeze", lab.cohort_file(plan=PLAN))["detail"]
    lab.ok("new", lab.write("items.jsonl", [{"question": "?", "answer": 4}]))
    assert 'evaluator = "answer-key@2"' in (lab.folder / "cohort.toml").read_text()


def test_a_cohort_in_memory_needs_only_its_key(lab):
    items = [{"id": "q1", "question": "Half of a half?", "answer": "\\frac14"}]
    with lab.open() as ledger:
        frozen = ledger.freeze({"id": "quiz", "items": items, "plan": {"key": items}})
        ledger.record("quiz", {"id": "q1", "answer": "So \\boxed{0.25}."})
    assert 'scored by answer-key@3, with match = "math"' in frozen.understood
    assert table(lab, "score") == [(1,)]
    assert lab.ok("reproduce")["ok"]


@pytest.mark.parametrize(
    ("answers", "beside", "guess"),
    [
        ([4, "1,250", "073"], {}, 'match = "number"'),
        (["4", "\\frac12"], {}, 'match = "math"'),
        (["4", "5", "(1,2)"], {}, 'match = "math"'),
        (["So \\boxed{4}.", "\\boxed{x}"], {}, 'key_extract = "final", match = "math"'),
        (["2 + 2\n#### 4", "#### 5"], {}, '{ after = "####" }, match = "number"'),
        (["A", "(B)"], {}, 'match = "choice", labels = ["A", "B", "C", "D", "E"],'),
        (["A", "B"], dict.fromkeys("ABC", "?"), 'labels = ["A", "B", "C"],'),
        (["A", "L"], {"options": str(list("abcdefghijklm"))}, '"L", "M"],'),
        (["(B) Jupiter", "(A) Mars"], {}, 'match = "choice"'),
        ([0, 1], {"choices": list("xyz")}, 'labels = ["A", "B", "C"], first_choice = 0'),
        (["A", "BD", "A, C"], {}, 'match = "choices"'),
        (["BAD", "CAB"], {}, 'match = "text"'),
        (["Y", "N"], {}, 'match = "text"'),
        ([["Sol", "Sun"], ["Moon"]], {}, 'match = "squad"'),
        (["the heart", "Rome"], {}, 'match = "squad"'),
        (["yes", "no"], {}, 'match = "text"'),
        (["] )", "}"], {}, 'match = "text"'),
        (["ab", "Ab"], {}, 'match = "exact"'),
    ],
)
def test_new_tells_the_match_from_the_key(lab, answers, beside, guess):
    items = [{"question": f"{n}?", **beside, "answer": key} for n, key in enumerate(answers)]
    made = lab.ok("new", lab.write("items.jsonl", items), "--dry-run")
    (line,) = (line for line in made["understood"] if "scored by answer-key@3" in line)
    assert guess in line
