"""Values from a harness's scorers and metrics give the harness's own figures."""

import json
from pathlib import Path

from idkmesh_ledger.readers.archive import Archive
from support.corpus import corpus

CASE = Path(__file__).with_name("epoch-reducer")


def frozen(lab, items, values, let, plan=None, **settings):
    cohort = {
        "id": "run",
        "items": lab.write(items.name, items.read_bytes()).name,
        "values": values,
    }
    cohort |= {"plan": plan or {"evaluator": "measured@1"}, **settings}
    lab.ok(
        "freeze", lab.write("c.json", {**cohort, "criterion": {"let": let, "errors": "exclude"}})
    )


def figures(lab, results, *options):
    lab.ok("append", "outcome", "run", lab.write(results.name, results.read_bytes()), *options)
    values = lab.ok("verdict", "run")["values"]
    assert lab.ok("reproduce")["ok"]
    return values


def test_pass_at_k_is_the_figure_of_inspects_reducer(lab):
    log = Archive((CASE / "run.eval").read_bytes(), "run.eval")
    header = next(each for each in log.members if each.filename == "header.json")
    (score,) = json.loads(log.read(header))["results"]["scores"]
    assert score["reducer"] == "pass_at_2"
    let = {"at_2": "pass_at('main', 2)", "mean": "accuracy('main')"}
    frozen(lab, CASE / "items.jsonl", {}, let, {"evaluator": "reported@1"}, repeats=2)
    wanted = {"at_2": score["metrics"]["accuracy"]["value"], "mean": 0.5}
    assert figures(lab, CASE / "run.eval") == wanted == {"at_2": 1, "mean": 0.5}


def test_an_inspect_scorer_is_a_value(lab):
    folder = corpus("harnesses/inspect")
    frozen(
        lab, folder / "capitals.jsonl", {"match": "number"}, {"m": "mean(main.match)"}, repeats=2
    )
    assert figures(lab, folder / "capitals_a.eval") == {"m": 3.5 / 6}


def test_one_cohort_holds_all_of_lm_evals_metrics(lab):
    folder = corpus("harnesses/lm-eval")
    let = {"acc": "mean(main.acc)", "norm": "mean(main.norm)"}
    frozen(lab, folder / "mc.jsonl", {"acc": "number", "norm": "number"}, let)
    (samples,) = folder.glob("samples_tiny_mc_*")
    refusal = lab.refused("append", "outcome", "run", samples, exit_code=2)["detail"]
    assert "'acc_norm'" in refusal and "--map norm=NAME" in refusal
    assert figures(lab, samples, "--map", "norm=acc_norm") == {"acc": 0.375, "norm": 0.25}


def test_promptfoos_success_stands_beside_its_score(lab):
    items = lab.write("tests.csv", "id,answer\nfr,Paris\njp,東京\nau,Sydney\nca,Ottawa\n")
    plan, arms = {"evaluator": "reported@1", "metric": "score"}, ["prompt-1", "prompt-2"]
    let = {name: f"sum(arm('prompt-1').{name}) * 2" for name in ("score", "success")}
    frozen(lab, items, {"success": "number"}, let, plan, arms=arms, repeats=2)
    assert figures(lab, corpus("harnesses/promptfoo/results.json")) == {"score": 3.5, "success": 4}
