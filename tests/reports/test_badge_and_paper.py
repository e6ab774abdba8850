"""A badge, BibTeX and LaTeX. test_report.py checks that none says more than the claim."""

import re
import subprocess
from xml.etree import ElementTree

import pytest

from idkmesh_ledger.reports.latex import escaped
from support.studies import SUPERIOR

ABORTED = {"verdict": "ABORTED", "when": 'accuracy("B") - accuracy("A") > 0.2'}
PASSED = {"verdict": "PASS", "when": SUPERIOR["pass_if"]}
UNMET = {"pass_if": 'accuracy("A") > 0.9'}
UNDEFINED = {"pass_if": 'wins("B", "A") / wins("A", "B") > 1'}
NASTY = r'\input{x} }{{ 5% $a_b^^5c$ #1 & ~ "q" <|> !` --map @misc{x,'
PAPER = (
    r"\documentclass{article}\begin{document}\input{claim}\nocite{*}"
    r"\bibliographystyle{plain}\bibliography{claim}\end{document}"
)


def nasty(lab):
    rules = [{"verdict": r"\PASS}<b>", "when": "n() > 0"}]
    criterion = {"rules": rules, "otherwise": "FAIL"}
    lab.conclude("a_b}%", title=NASTY + "\n\n", confounds=[NASTY, "Gödel"], criterion=criterion)


def test_a_badge_keeps_text_as_text_and_its_cautions_in_sight(lab, render):
    criterion = {
        "rules": [{"verdict": "<b>\uffff", "when": "n() > 2"}],
        "otherwise": "FAIL",
    }
    lab.conclude("R&D" + "w" * 60, confounds=["B had hints"], criterion=criterion)
    svg = ElementTree.fromstring(render("r.svg"))
    assert {each.tag.partition("}")[2] for each in svg} == {"desc", "title", "rect", "text"}
    texts = [each.text for each in svg if each.tag.endswith("text")]
    assert texts == [
        "R&D" + "w" * 13 + "…" + "w" * 15,
        "<b>\ufffd, 1 caution",
        "fixed first, authors say",
    ]


def test_a_badge_never_cuts_a_name_to_that_of_another_cohort(lab, render):
    first, second = (f"{'a' * 30}/{middle}/{'z' * 30}" for middle in ("one", "two"))
    lab.conclude(first)
    lab.conclude(second, topic="other")
    assert f">{first}<" in render("r.svg", cohort=first)


@pytest.mark.parametrize(
    ("criterion", "badge"),
    [
        ({**SUPERIOR, "hypotheses": {"H1": SUPERIOR}}, ("blue", "PASS (H1 PASS)")),
        ({**SUPERIOR, "hypotheses": {"H1": UNMET}}, ("grey", "PASS (H1 FAIL)")),
        ({"hypotheses": {"H1": UNMET, "H2": UNMET}}, ("grey", "H1 FAIL, H2 FAIL")),
        ({"hypotheses": dict.fromkeys("abcd", UNMET)}, ("grey", "hypotheses: 4 FAIL")),
        (UNMET, ("grey", "FAIL")),
        ({"rules": [ABORTED, PASSED], "otherwise": "FAIL"}, ("grey", "ABORTED")),
        ({"rules": [{**PASSED, "verdict": "BETTER"}], "otherwise": "SAME"}, ("blue", "BETTER")),
        (UNDEFINED, ("red", "UNDEFINED")),
        ({"hypotheses": {"H1": SUPERIOR, "H2": UNDEFINED}}, ("red", "H1 PASS, H2 UNDEFINED")),
        ({}, ("blue", "DESCRIPTIVE")),
    ],
)
def test_a_badge_is_blue_only_if_nothing_failed(study, criterion, badge):
    study.freeze(criterion=criterion)
    study.win()
    assert study.badge() == badge


def test_the_paragraph_has_the_effect_the_items_and_the_pin(study, render):
    pin = study.freeze(criterion={"pass_if": "low(mean(B.score - A.score)) > 0"})
    study.win()
    said = render("r.tex").replace("\\allowbreak{}", "").replace("\\%", "%")
    for words in (
        "PASS if B scores higher than A, even at the low end of a 95% bootstrap interval",
        "On 100 items, that gives the verdict PASS",
        "B's mean score minus A's is 0.3 (95% bootstrap interval 0.21 to 0.39)",
        f"The pin of its terms is {pin}",
    ):
        assert words in said


def test_a_badge_needs_one_cohort_and_a_citation_admits_to_the_others(lab, render):
    for name in ("r.svg", "r.bib", "r.tex"):
        assert "no cohort" in lab.refused("report", "-o", name, exit_code=2)["detail"]
    lab.conclude()
    lab.freeze("failed", topic="other")
    assert "--cohort" in lab.refused("report", "-o", "r.svg", exit_code=2)["detail"]
    assert not list(lab.folder.glob("r.*"))
    assert "PASS" in render("r.svg", cohort="quiz")
    assert len(set(re.findall("@misc{(.*),", render("r.bib")))) == 2
    for name in ("r.bib", "r.tex"):
        assert "leaves out 1 other cohort" in render(name, cohort="quiz")


@pytest.mark.parametrize("name", ["r.bib", "r.tex", "r.svg"])
def test_only_its_own_unedited_file_is_replaced(lab, render, name):
    lab.conclude()
    own = render(name)
    lab.write(name, own.replace("\n", "\r\n"))
    assert render(name) == own
    theirs = "<svg></svg>" if name == "r.svg" else own + "@book{mine}"
    lab.write(name, theirs)
    assert "exists" in lab.refused("report", "-o", name, exit_code=2)["detail"]
    assert (lab.folder / name).read_text() == theirs


def test_no_special_character_of_tex_is_left():
    rest = re.sub(r"\\texttt\{\\char34\}|\\text[a-z]+\{\}|\\[#$%&_]|\{\}", "", escaped(NASTY))
    assert not set(rest) & set('\\{}#$%&_^~"<>|`')
    assert "-{}-map" in escaped(NASTY)


@pytest.mark.interop
def test_the_paragraph_and_the_citation_compile(lab, render):
    nasty(lab)
    render("claim.tex"), render("claim.bib")
    lab.write("paper.tex", PAPER)
    latex = ["pdflatex", "-halt-on-error", "-no-shell-escape", "-draftmode", "paper"]
    for command in (latex, ["bibtex", "paper"], latex):
        done = subprocess.run(
            command, cwd=lab.folder, capture_output=True, stdin=subprocess.DEVNULL, timeout=60
        )
        assert done.returncode == 0 and b"Warning--" not in done.stdout, done.stdout
    cited = " ".join((lab.folder / "paper.bbl").read_text(encoding="utf-8").split())
    assert r"\textbackslash{}input" in cited and "the rule asks too little" in cited
