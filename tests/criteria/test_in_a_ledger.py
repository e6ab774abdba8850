"""Values and criterion 2, from the cohort file to the claim."""

import math
import subprocess
import sys

import pytest

from idkmesh_ledger.core.criteria.statistics import bootstrap
from idkmesh_ledger.core.rules.cohort import table_digest
from support.forgery import Forger
from support.lab import Lab, rows

KEY = {f"q{n}": "yes" if n % 3 else "no" for n in range(12)}
SAID = [
    {"item": item, "arm": arm, "answer": "yes" if n < wrong else KEY[item], "prob": n / 7 - wrong}
    for arm, wrong in (("A", 9), ("B", 1))
    for n, item in enumerate(KEY)
]
GAIN = {"let": {"d": "mean(B.prob - A.prob * 2)"}, "pass_if": "low(d) > 0", "errors": "exclude"}
F1 = {"pass_if": "macro_f1(key, B.answer) >= 0.8"}


def measured(criterion, **settings):
    plan, values = (
        {"evaluator": "measured@1", "key": "key.json"},
        {"answer": "text", "prob": "number"},
    )
    return {"answers": KEY, "plan": plan, "values": values, "criterion": criterion, **settings}


def concluded(lab, criterion, said=SAID, **settings):
    lab.freeze(**measured(criterion, **settings))
    lab.record(said)
    return lab.ok("verdict", "quiz")


def cautions(lab):
    return {each["code"]: each["detail"] for each in lab.claim()["cautions"]}


def test_the_verdict_shows_each_hypothesis_number_and_interval_and_reproduces(lab):
    hypotheses = {"H2": F1, "H3": {"pass_if": "macro_f1(key, A.answer) >= 0.8"}}
    verdict = concluded(lab, {**GAIN, "hypotheses": hypotheses})
    assert (verdict["verdict"], verdict["hypotheses"]) == ("PASS", {"H2": "PASS", "H3": "FAIL"})
    assert lab.claim()["hypotheses"] == verdict["hypotheses"]
    out = lab.cli("verdict", "quiz").out
    for said in ("Hypothesis H3  FAIL", "B's macro F1 is 0.899", "95% bootstrap", "prob"):
        assert said in out
    assert "cost" not in out and "accuracy" not in out
    assert lab.ok("reproduce")["ok"]
    assert lab.cli("report", "-o", "page.html").code == 0


def test_order_ids_and_title_change_no_value(lab, tmp_path):
    first = concluded(lab, GAIN)["result"]["intervals"]
    names = {item: f"z{99 - n}" for n, item in enumerate(KEY)}
    answers = {names[item]: KEY[item] for item in reversed(KEY)}
    said = [{**row, "item": names[row["item"]]} for row in reversed(SAID)]
    again = concluded(Lab(tmp_path / "other"), GAIN, said, answers=answers, title="Another")
    assert again["result"]["intervals"] == first


@pytest.mark.parametrize(
    ("change", "code"),
    [
        ({"values": {"answer": "yes"}}, "malformed"),
        ({"values": {"answer": "yes", "prob": "0.5"}}, "malformed"),
        ({"values": {"answer": "yes", "prob": 1, "more": 1}}, "malformed"),
        ({"error": "timeout"}, "malformed"),
        ({"score": 1.0}, "wrong-score"),
        ({}, None),
    ],
)
def test_an_outcome_has_exactly_the_declared_values(lab, change, code):
    lab.freeze(**measured(F1))
    lab.record(SAID[:1])
    forger = Forger(lab.place)
    forger.append("outcome", {**forger.last("outcome").body, "item": "q1", **change})
    assert [found for found, _ in lab.findings()] == [code] * bool(code)


def test_a_value_is_not_replaced_and_a_row_without_one_is_refused(lab):
    lab.freeze(**measured(F1))
    lab.record(SAID[:1])
    assert lab.record(SAID[:1])["repeated"] == 1

    def refusal(row, **options):
        return lab.refused("append", "outcome", "quiz", lab.write("r.jsonl", [row]), **options)

    assert refusal({**SAID[0], "prob": 5})["code"] == "duplicate-outcome"
    assert "no number in 'prob'" in refusal({**SAID[1], "prob": None}, exit_code=2)["detail"]
    assert (
        "A text value is a label"
        in refusal({**SAID[1], "answer": "a" * 5000}, exit_code=2)["detail"]
    )


@pytest.mark.parametrize("field", ["values", "hypotheses"])
def test_a_misstated_verdict_fails_an_audit_and_verdict_but_not_status(lab, field):
    concluded(lab, {**GAIN, "hypotheses": {"H2": F1}})

    def misstate(entry):
        if entry.kind != "verdict":
            return entry.body
        wrong = {"d": math.nextafter(entry.body["values"]["d"], 0)}
        return {**entry.body, field: wrong if field == "values" else {"H2": "FAIL"}}

    Forger(lab.place).rewrite(misstate)
    assert [code for code, _ in lab.findings()] == ["wrong-verdict"]
    assert lab.ok("status")["cohorts"][0]["state"] == "concluded"
    assert lab.refused("verdict", "quiz")["code"] == "wrong-verdict"


def test_a_writer_that_replays_a_verdict_loads_no_numpy(lab, home):
    concluded(lab, GAIN)
    lab.cohort_file("next", topic="next", **measured(GAIN))
    lab.write("r.jsonl", SAID)
    indexes = list(home.rglob("*.sqlite*"))
    assert indexes
    for index in indexes:
        index.unlink()
    commands = ["status", "freeze next/cohort.json", "append outcome next r.jsonl", "status"]
    program = (
        "import sys; from idkmesh_ledger.cli import main\n"
        f"codes = [main(command.split()) for command in {commands}]\n"
        "print(codes, 'numpy' in sys.modules)"
    )
    out = subprocess.check_output([sys.executable, "-c", program], cwd=lab.folder, text=True)
    assert out.splitlines()[-1] == "[0, 0, 0, 0] False"


def test_a_verdict_and_an_audit_each_resample_once(lab, monkeypatch):
    calls, real = [], bootstrap.resampled
    monkeypatch.setattr(bootstrap, "resampled", lambda *given: calls.append(1) or real(*given))
    concluded(lab, {**GAIN, "hypotheses": {"H2": {"pass_if": "high(d) > boot_p(d)"}}})
    assert len(calls) == 1
    lab.claim()
    assert len(calls) == 2


def test_a_criterion_past_its_cost_is_refused_at_the_freeze(lab):
    let = {f"v{n}": f"low(exact_low(count(A.prob > {n}), n()))" for n in range(9)}
    file = lab.cohort_file(**measured({"let": let}))
    assert "units of work" in lab.refused("freeze", file, exit_code=2)["detail"]


def test_one_that_a_modified_client_froze_is_given_up_on_before_it_is_computed(lab):
    lab.freeze(**measured({"let": {"v": "count()"}}))
    lab.record(SAID)
    old = Forger(lab.place).last("cohort").body
    costly = {"v": "fisher_p(count() * 1e7, 1e8, 1e8, 1e8)"}
    new = {**old, "criterion": {**old["criterion"], "let": costly}}
    changes = {"cohort": new, "freeze": {"definition": table_digest(new)}}
    Forger(lab.place).rewrite(lambda entry: {**entry.body, **changes.get(entry.kind, {})})
    assert lab.cli("verify-chain").code == 3


def test_a_ledger_at_rules_1_takes_the_old_forms_and_needs_an_upgrade_for_the_new(tmp_path):
    lab = Lab(tmp_path, rules=1)
    assert lab.conclude()["result"]["criterion"]["version"] == 1
    for settings in ({"criterion": {"pass_if": "mean(A.score) > 0"}}, {"values": {"x": "number"}}):
        file = lab.cohort_file("next", topic="next", **settings)
        assert lab.refused("freeze", file)["code"] == "needs-upgrade"
    lab.ok("append", "upgrade")
    lab.ok("freeze", file)


@pytest.mark.parametrize(
    "change",
    [{"version": 1}, {"let": {"v": "mean(item.question)"}}, {"let": {"v": "sum(key)"}}],
)
def test_a_verifier_checks_the_version_and_the_columns(lab, change):
    lab.ok("append", "cohort", lab.cohort_file(**measured({"let": {"v": "count()"}})))
    forger = Forger(lab.place)
    body = forger.last("cohort").body
    forger.append("cohort", {**body, "criterion": {**body["criterion"], **change}})
    assert [code for code, _ in lab.findings()] == ["malformed"]


def test_a_sealed_key_is_read_only_after_the_reveal(lab):
    lab.freeze(**measured(F1, sealed=["key.json"]))
    lab.record(SAID)
    assert lab.claim()["result"]["computed"] == "INCOMPLETE"
    assert lab.refused("verdict", "quiz")["code"] == "still-sealed"
    lab.ok("append", "reveal", "quiz")
    assert lab.ok("verdict", "quiz")["verdict"] == "PASS"
    assert lab.ok("reproduce")["ok"]


@pytest.mark.parametrize(
    ("rule", "asserted"),
    [
        ("macro_f1(key, B.answer) > 0 and mean(A.answer == key) > 0", None),
        ("auc(key == 'yes', B.prob) > 0", None),
        ("auc(key == 'yes', B.prob) > 0 and mean(B.prob) > 0", "prob"),
        ("mean(B.answer == key, where=B.prob > 0) > 0", "prob"),
        ("mean(B.answer == 'yes', where=key == 'yes') > 0", "answer"),
        ("kappa(A.answer, B.answer) > 0", "answer"),
    ],
)
def test_a_value_is_asserted_unless_it_is_compared_with_the_key(lab, rule, asserted):
    concluded(lab, {"hypotheses": {"H": {"pass_if": rule}}})
    found = cautions(lab)
    assert found.get("asserted-values") == (
        asserted and f"the verdict reads {asserted}, taken on the signer's word"
    )
    assert "asserted-scores" not in found
    assert lab.claim()["scores"] == ("asserted" if asserted else "recomputed")


@pytest.mark.parametrize(
    ("rule", "codes"),
    [
        ("mean(B.answer == key) > 0.5", set()),
        ("mean(B.answer == key) > 0.9", {"errors-decide"}),
        ("mean(B.answer == key) - mean(A.answer == key) > -0.5", {"unpaired-difference"}),
        ("mean(if(B.answer == key, 1, 0) - if(A.answer == key, 1, 0)) > -0.5", set()),
        ("mean(B.answer == key) > 0.5 and mean(A.answer == key) > 0.5", set()),
    ],
)
def test_excluded_errors_are_weighed_for_a_hypothesis_too(lab, rule, codes):
    said = [*SAID[:-1], {**SAID[-1], "error": "timeout"}]
    concluded(lab, {"hypotheses": {"H": {"pass_if": rule}}, "errors": "exclude"}, said)
    assert cautions(lab).keys() & {"errors-decide", "unpaired-difference"} == codes


def test_arms_over_different_subsets_are_unpaired(lab):
    concluded(lab, {"pass_if": "mean(B.prob, where=key == 'yes') > mean(A.prob)"})
    assert "unpaired-difference" in cautions(lab)


def test_a_cut_off_within_noise_is_a_caution(lab, tmp_path):
    low = concluded(lab, GAIN)["result"]["intervals"][0]["low"]
    assert "resampling-noise" not in cautions(lab)
    concluded(other := Lab(tmp_path / "other"), {**GAIN, "pass_if": f"low(d) > {low - 1e-9}"})
    assert "resampling-noise" in cautions(other)


def test_a_lookalike_label_in_a_hypothesis_is_refused(lab):
    ruling = {"rules": [{"verdict": "P\u0410SS", "when": "n() > 0"}], "otherwise": "FAIL"}
    file = lab.cohort_file(criterion={"hypotheses": {"H": ruling}})
    assert lab.refused("freeze", file)["code"] == "lookalike-label"


def test_scores_and_metrics_are_read_for_each_item_from_the_last_try(lab):
    let = {"d": "mean(B.score - A.score)", "t": "sum(A.tokens)", "all": "total('A', 'tokens')"}
    lab.freeze(metrics=["tokens"], retries=1, criterion={"let": let})
    lab.record([{"item": "q1", "arm": "A", "error": "timeout", "tokens": 100}])
    lab.record([{**row, "tokens": 2} for row in rows("A", wrong=["q2"]) + rows("B")])
    assert lab.ok("verdict", "quiz")["values"] == {"d": 0.25, "t": 8, "all": 108}
