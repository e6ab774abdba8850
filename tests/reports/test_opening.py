"""What the report says was proven, frozen and found."""

import re
import shlex
import sys

import pytest

from idkmesh_ledger.reports.frozen import MAX_SCRIPT_BYTES
from support import tsa
from support.experiments import backdate
from support.graders import pairwise, saying
from support.lab import ANSWERS, GATE, rows

WON = rows("A", wrong=("q1", "q2")) + rows("B")
STRICT = {**GATE, "pass_if": "b - c >= 3"}


def plots(page):
    return [a["aria-label"] for _, a in page.tags if a.get("class") == "effect"]


def amend(lab, **settings):
    lab.cohort_file(**settings)
    return lab.ok("append", "amendment", "quiz", "--reason", "a slip")["entry"]


def test_a_reader_meets_the_claim_before_its_evidence(lab, render):
    criterion = {**GATE, "hypotheses": {"H2": {"pass_if": "c > 0"}}}
    arms = {"A": {"model": "small-1"}, "B": {}}
    lab.conclude(title="Is B better?", confounds=["B had hints"], arms=arms, criterion=criterion)
    steps = [
        "Is B better?",
        "The rule was met",
        "PASS if B beats A on at least 2 more items than it loses; otherwise FAIL",
        "Hypothesis H2",
        "B beats A on 2 items, and loses on 0",
        "On the authors' word",
        "Every score was computed again",
        "cannot rule out an earlier private trial, a record rebuilt afterwards or made-up answers",
        "b - c = 2; b = 2; c = 0",
        "4 items from items.jsonl",
        "A: small-1",
        "B: no model is named",
        'key = "key.json"',
        "PASS if b - c >= 2; otherwise FAIL",
        "B had hints",
    ]
    for text in (render().text, render("r.md").replace("\\", "")):
        assert sorted(steps, key=text.index) == steps


def test_each_comparison_is_plotted_with_the_interval_that_was_frozen(lab, render):
    conditions = [
        "low(d, 0.9) > -0.5",
        "0.6 <= accuracy('A')",
        "exact_low(b, 4) > 0.5",
        "(b - c) / 3 > 0.66666",
        "wins('B', 'A') > wins('A', 'B')",
        "b / c > 1",
        "count(A.score > 0.5) == 2",
    ]
    lets = {"b": "correct('B') - 2", "c": "n() - 4", "d": "mean(B.score - A.score)"}
    lets["e"] = "high(mean(B.score))"
    lab.conclude(criterion={"let": lets, "pass_if": " or ".join(conditions)})
    page = render()
    assert sorted(plots(page)) == [
        "(b - c) / 3 > 0.66666: met. (b - c) / 3 = 0.66667; b = 2; c = 0",
        "accuracy('A') >= 0.6: not met. accuracy('A') = 0.5, 95% Wilson interval 0.15 to 0.85",
        "count(A.score > 0.5) == 2: met. count(A.score > 0.5) = 2",
        "exact_low(b, 4) > 0.5: not met. b / 4 = 0.5, 95% Clopper-Pearson interval 0.06759 to "
        "0.9324; exact_low(b, 4) = 0.06759; b = 2",
        "low(d, 0.9) > -0.5: met. d = 0.5, 90% bootstrap interval 0 to 1; low(d, 0.9) = 0",
        "mean(B.score): no threshold. mean(B.score) = 1, 95% bootstrap interval 1 to 1",
        "wins('B', 'A') > wins('A', 'B'): met. wins('B', 'A') = 2; wins('A', 'B') = 0",
    ]
    assert "b / c > 1 undefined" in page.text


@pytest.mark.parametrize(
    ("rule", "is_met"),
    [("b > 1", True), ("3 > b", True), ("b < -1e300", False), ("wilson_low('B') > 0.9", False)],
)
def test_the_dot_lies_in_the_shade_only_if_the_comparison_is_met(lab, render, rule, is_met):
    lab.conclude(criterion={**GATE, "pass_if": rule})
    tags = render().tags
    shade = next(a for name, a in tags if name == "rect")
    dot = [a for name, a in tags if name == "circle" and "class" not in a][-1]
    start, width, at = (float(x[:-1]) for x in (shade["x"], shade["width"], dot["cx"]))
    assert (start < at < start + width) == is_met


def test_a_comparison_inside_a_bootstrap_is_no_effect_of_its_own(lab, render):
    lab.conclude(criterion={"pass_if": "high(if(wins('B', 'A') > 0, 1, 0)) > 0"})
    assert [each.partition(":")[0] for each in plots(render())] == [
        "high(if(wins('B', 'A') > 0, 1, 0)) > 0"
    ]


def test_a_comparison_with_gaps_is_not_said_to_be_settled(lab, render):
    lab.freeze(criterion={**GATE, "hypotheses": {"H2": {"pass_if": "b > 0"}}})
    assert not plots(render())
    lab.record(WON[:-1])
    page = render()
    assert plots(page)[0].startswith("b - c >= 2: met on what was recorded")
    assert "H2 no verdict, so far PASS" in page.text and "Effect, with gaps" in page.text


def test_scripts_are_shown_as_text_or_said_not_to_be(lab, render):
    files = {
        "score.py": b"# </ol><script>\rimport os\n\tx = '\xff'\n",
        "long.py": b"#" * (MAX_SCRIPT_BYTES + 1),
        "a.bin": b"\0",
        "large.py": b"x = 1  # a line\n" * 4000 + b"the_end()",
    }
    for name, data in files.items():
        lab.write(f"quiz/{name}", data)
    plan = {"evaluator": "command@1", "command": [sys.executable, "score.py"]}
    lab.ok("append", "cohort", lab.cohort_file(plan=plan, files=list(files)))
    page = render()
    assert "score.py (3 lines) # </ol><script> import os x = '\\xff'" in page.between(
        "scripts", "a.bin"
    )
    for said in ("long.py (too long to show here)", "a.bin (not text)", "the_end()"):
        assert said in page.text
    assert "<script" not in page.source
    assert "Terms None of this is frozen" in page.text


def test_a_sealed_key_is_named_as_unreadable(lab, render):
    lab.freeze(sealed=["key.json"])
    assert "Sealed key.json, which nobody can read until the reveal" in render().text


def test_an_early_amendment_is_what_the_pin_and_the_anchor_must_cover(lab, render):
    freeze = lab.freeze(criterion=STRICT)["freeze"]
    authority = tsa.Authority(lab.folder / "authority")
    with tsa.serve(authority) as url:
        lab.ok("anchor", "--tsa", url)
        lab.ok("anchor", "--forget")
        amendment = amend(lab)
        stale = render(tsa_certs=authority.root_pem, pins=freeze).text
        assert "The amendment comes first" in stale and "rebuilt afterwards" in stale
        assert "outside timestamp" not in stale and "Anchored" not in stale
        assert "rebuilt afterwards" not in render(pins=amendment).text
        lab.ok("anchor", "--tsa", url)
        lab.ok("anchor", "--forget")
    lab.record(WON)
    lab.ok("verdict", "quiz")
    text = render(tsa_certs=authority.root_pem).text
    for said in (
        f"{tsa.NAME} attested the amendment",
        "Before any result. It governs. The reason given: “a slip”",
        "Amended, in place of the freeze",
    ):
        assert said in text
    assert "attested that amendment" in render("r.md", tsa_certs=authority.root_pem)


def test_a_late_amendment_changes_neither_the_design_nor_the_plot(lab, render):
    lab.conclude(criterion=STRICT)
    amend(lab)
    page = render()
    assert page.between("Verdict", "Rule").startswith("FAIL")
    assert "The frozen terms still decide; this amendment would give PASS" in page.text
    assert page.between("Old rule:", "New rule:").endswith("if b - c >= 3; otherwise FAIL")
    assert "New rule: PASS if B beats A on at least 2 more items" in page.text
    assert plots(page)[0].startswith("b - c >= 3: not met") and "as amended" not in page.text
    assert "leaves aside 1 amendment made post hoc" in render("r.md")


def test_an_amended_key_is_shown_answer_by_answer(lab, render):
    lab.conclude()
    amend(lab, answers={**ANSWERS, "q2": "maybe"})
    assert "the key of q2 was “no”, and is “maybe”" in render().text
    assert "the answer key was changed" in lab.cli("verify-chain").out


def test_a_later_arm_is_not_shown_as_frozen(lab, render):
    lab.conclude()
    lab.ok("append", "arm", "quiz", "late")
    lab.record(rows("late"))
    page = render()
    assert page.between("Arms A", "Evaluator") == ", B; no model is named"
    assert "late Its accuracy is 1 (95% Wilson" in page.text
    assert "1 arm joined later" in render("r.tex") and ">1 later arm<" in render("r.svg")


@pytest.mark.parametrize(
    ("settings", "question"),
    [
        ({"title": "Is B better?"}, "Is B better?"),
        ({"title": "quiz"}, "Does B beat A on at least 2 more items than it loses?"),
        ({"criterion": {}}, "How do A and B compare on 4 items?"),
        ({"criterion": {}, "arms": ["A"]}, "How does A do on 4 items?"),
        (
            {"criterion": {"later_arms": {"pass_if": "mean(new.score - A.score) > 0"}}},
            "Does a later arm score higher than A?",
        ),
    ],
)
def test_the_heading_is_a_question_and_never_the_id(lab, render, settings, question):
    lab.freeze(**settings)
    assert f"<h1>{question}</h1>" in render().source
    assert lab.cli("verify-chain").out.startswith(f"{question}\n")


def test_a_later_arm_that_came_after_its_results_is_in_the_opening(study, render):
    study.freeze(arms=["A"], criterion={"later_arms": {"pass_if": "mean(new.score - A.score) > 0"}})
    study.record("A", 50)
    study.lab.ok("append", "arm", study.id, "C")
    file = backdate(study.lab.write("c.jsonl", study.rows("C", 80)), 3600)
    study.lab.ok("append", "outcome", study.id, file)
    study.verdict("--arm", "C")
    opening = render().between("Verdict", "Later arms")
    assert "1 PASS, after the fact" in opening and "Not for every arm" in opening
    assert "1 grave caution" in opening and "see the later arm C" in opening
    assert study.badge() == ("red", "later arms: 1 PASS, after the fact, 1 caution")


def test_evidence_is_said_to_precede_only_the_results_that_it_does(study, render):
    authority = tsa.Authority(study.lab.folder / "authority")
    trust = {"tsa_certs": authority.root_pem}
    study.freeze(arms=["A"], criterion={})
    with tsa.serve(authority) as url:
        study.lab.ok("anchor", "--tsa", url)
        study.lab.ok("anchor", "--forget")
    study.record("A", 50)
    assert "was entered for it." in render("r.tex", **trust)
    pin = study.lab.ok("append", "arm", study.id, "B")["entry"]
    study.record("B", 80)
    assert "was entered for its frozen arms." in render("r.tex", **trust)
    assert "the terms came first, but not for B" in render(**trust).text
    pinned = render(pins=pin, **trust).between("Fixed beforehand?", "Who scored")
    assert "if you had this pin" in pinned and "timestamp" not in pinned
    assert "none of the results of this arm" in render(pins=pin, arm="B").text


def test_a_withdrawal_is_in_the_timeline_in_words(study, render):
    study.freeze(arms=["A"], criterion={})
    study.lab.ok("append", "arm", study.id, "B")
    study.lab.ok("append", "withdrawal", study.id, "B", "--reason", "no time")
    assert "| Arm withdrawn: B |" in render("r.md")


def test_a_keeper_s_standings_have_their_numbers(study, render):
    study.freeze(arms=["A"], criterion={}, sealed=["key.json"])
    study.record("A", 50)
    study.submit("C", 80)
    seq = study.lab.ok("append", "standings", study.id)["seq"]
    (standing,) = study.claim(arm="C").standings
    assert (standing["seq"], standing["arm"], standing["score"]) == (seq, "C", 0.8)
    said = f"score is 0.8 (95% bootstrap interval {standing['low']} to {standing['high']})"
    page = render()
    assert said in page.between("Best scores", "A's score is 0.5")
    assert (
        said in page.between("Later arms", "Results") and said in study.lab.cli("verify-chain").out
    )


def test_each_command_that_was_run_is_shown_once(lab, render):
    lab.freeze()
    command = [sys.executable, "-c", "raise SystemExit(1)  # שלום"]
    for _ in range(2):
        lab.cli("run", "quiz", "--", *command)
    assert [(run["command"], run["status"]) for run in lab.claim()["runs"]] == [
        (command, "failed")
    ] * 2
    for text in (render("r.md"), lab.cli("verify-chain").out):
        assert text.count(shlex.join(command)) == 1 and "(2 failed)" in text


def test_a_pairwise_judge_s_scores_are_said_to_be_win_rates(lab, render):
    lab.ok("freeze", pairwise(lab))
    said = "Each score is a win rate against A, whose own answers score one half."
    assert said in render().between("Verdict", "Fixed beforehand")


def test_no_view_calls_a_win_rate_an_accuracy(lab, render):
    lab.ok("freeze", pairwise(lab))
    lab.record(saying("A", "long") + saying("B", "longer"))
    views = [lab.cli("verdict", "quiz").out, lab.cli("verify-chain").out, render("r.tex")]
    for text in (*views, render().between("Verdict", "Each comparison")):
        assert "B's win rate is 1" in text and not re.search(r"accuracy(?!\()|correct\b", text)


def test_an_arm_cannot_lead_on_the_few_items_that_it_answered(study, render):
    study.freeze(arms=["A"], criterion={"errors": "exclude"})
    study.record("A", 80)
    study.join("B", 90)
    assert "Best scores B's accuracy is 0.9" in render().text
    study.join("C", 10, errored=range(10, 100))
    assert "Best scores" not in render().text
    assert "Its accuracy is 1 (95% Wilson interval 0.7225 to 1), on 10 of the 100" in render().text


@pytest.mark.parametrize("errors", ["exclude", "incorrect"])
def test_a_difference_that_leaves_pairs_out_says_so(study, render, errors):
    lets = {"d": "mean(B.score - A.score)"}
    study.freeze(criterion={"pass_if": 'diff_low("B", "A") > 0', "errors": errors, "let": lets})
    study.record("A", 50)
    study.record("B", 80, errored=range(10))
    text = render().text
    assert ("on the items that both have" in text) == (errors == "exclude")
    assert "mean score minus" not in text  # which would only repeat the effect


def test_a_later_arm_s_missing_outcomes_could_change_what_it_heads(study, render):
    study.freeze(arms=["A"], criterion={"later_arms": {"pass_if": "mean(new.score) > 0.5"}})
    study.record("A", 80)
    study.lab.ok("append", "arm", study.id, "B")
    assert "The 100 missing outcomes" in render().text
    study.record("B", 90)
    study.verdict("--arm", "B")
    assert "Nothing on the record" in render().text


def test_a_figure_with_an_exponent_is_kept_on_one_line(study, render):
    study.freeze()
    study.win()
    assert '<span class="unbroken">1.863e-09</span>' in render().source


def test_burns_are_spoken_of_only_where_there_is_one(lab):
    lab.conclude()
    assert "burn" not in lab.cli("verify-chain").out.replace(str(lab.folder), "")
    lab.ok("append", "burn", "quiz", "--cause", "other", "--reason", "it leaked")
    said = lab.cli("verify-chain").out
    assert "that a burn's declared cause is true" in said and said.count("it leaked") == 1
