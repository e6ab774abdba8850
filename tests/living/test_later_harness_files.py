"""A harness's file beside later arms: which arm takes it, and what it is compared with."""

import shutil

import pytest

from idkmesh_ledger import InputError
from support.corpus import REPOSITORY
from support.lab import Lab

TIME = "2026-01-05T10-00-00.000001"
SAMPLES = f"samples_toy_{TIME}.jsonl"
LM_EVAL = "changed-prompt", "docs.jsonl", SAMPLES, "toy-model"
INSPECT = "inspect-choices", "items.jsonl", "run.eval", "mockllm/model"
PROMPTFOO = "promptfoo-rewrites", "tests.csv", "results.json", "echo"
IMPORT = "append", "outcome", "c"
QUESTION = "Which city is it?"


def freeze(lab, items, **settings):
    cohort = {"id": "c", "items": items, "plan": {"evaluator": "reported@1"}, **settings}
    lab.ok("freeze", lab.write("cohort.json", cohort), "--retrospective")


def case(lab, harness, **settings):
    """Gives the result file and its model."""
    name, items, *rest = harness
    shutil.copytree(REPOSITORY / "tests/cases" / name, lab.folder, dirs_exist_ok=True)
    freeze(lab, items, **settings)
    return rest


def filled(lab):
    """Whether the cohort has outcomes, then each later arm."""
    (claim,) = lab.ok("reproduce")["cohorts"]
    return [part["outcomes"] > 0 for part in (claim, *claim["later_arms"])]


def grid(lab, providers, prompt="Q: {{input}}"):
    """promptfoo's output for one test, with a column for each provider."""
    lab.write("items.jsonl", [{"input": QUESTION}])
    test = {"testIdx": 0, "testCase": {"vars": {"input": QUESTION}}, "success": True}
    results = [
        {**test, "promptIdx": n, "provider": {"id": each}, "prompt": {"label": f"p{n}"}}
        for n, each in enumerate(providers)
    ]
    summary = {"results": results, "stats": {}, "prompts": [{"raw": prompt}] * len(providers)}
    return lab.write("r.json", {"results": summary, "config": {"providers": providers}})


@pytest.mark.parametrize("harness", [LM_EVAL, INSPECT, PROMPTFOO])
@pytest.mark.parametrize("frozen", ["no model", "the same", "another"])
def test_a_file_of_a_later_arms_model_needs_its_arm(lab, harness, frozen):
    arm = {"no model": {}, "the same": {"model": harness[-1]}, "another": {"model": "first"}}
    file, model = case(lab, harness, arms={"A": arm[frozen]})
    lab.ok("append", "arm", "c", "C", "--model", model)
    detail = lab.refused(*IMPORT, file, exit_code=2)["detail"]
    assert "Pass --arm C." in detail
    assert ("arm 'A'" in detail) == (frozen != "another")
    lab.ok(*IMPORT, file, "--arm", "C")
    assert filled(lab) == [False, True]

    lab.ok("verdict", "c", "--arm", "C")
    lab.refused(*IMPORT, file, exit_code=2)


@pytest.mark.parametrize(
    ("later", "options"),
    [(["--model", "other"], []), ([], []), (["--model", "toy-model"], ["--arm", "main"])],
)
def test_a_frozen_arm_still_takes_its_own_file(lab, later, options):
    file, _ = case(lab, LM_EVAL)
    lab.ok("append", "arm", "c", "C", *later)
    lab.ok(*IMPORT, file, *options)
    assert filled(lab) == [True, False]


@pytest.mark.parametrize("harness", [LM_EVAL, INSPECT, PROMPTFOO])
def test_an_arm_that_joins_afterwards_changes_no_reproduction(lab, harness):
    file, model = case(lab, harness)
    lab.ok(*IMPORT, file)
    before = lab.ok("reproduce")["reproduced"][0]
    lab.ok("append", "arm", "c", "C", "--model", model)
    assert lab.ok("reproduce")["reproduced"][0] == before


def test_an_open_ledger_knows_an_arm_that_another_writer_added(lab):
    file, model = case(lab, LM_EVAL)
    with lab.open() as ledger:
        ledger.status("c")
        lab.ok("append", "arm", "c", "C", "--model", model)
        with pytest.raises(InputError, match="Pass --arm C"):
            ledger.append_outcome("c", lab.folder / file)
        assert ledger.append_outcome("c", lab.folder / file, arm="C").recorded == 4


def test_the_refusal_of_another_model_names_the_way_on(lab):
    file, model = case(lab, LM_EVAL, arms={"A": {"model": "first"}})
    for options in ([], ["--arm", "A"]):
        detail = lab.refused(*IMPORT, file, *options)["detail"]
        assert "`append arm COHORT NAME --model MODEL` and pass --arm NAME" in detail
    lab.ok("append", "arm", "c", "C", "--model", model)
    lab.ok("append", "arm", "c", "D", "--model", "fourth")
    for arm in "AD":
        assert lab.refused(*IMPORT, file, "--arm", arm)["detail"].endswith("Pass --arm C.")
    lab.ok("append", "arm", "c", "E", "--model", model)
    assert "'C', 'E'. Choose with --arm" in lab.refused(*IMPORT, file, exit_code=2)["detail"]


def test_a_cohort_of_rules_1_is_offered_no_later_arm(tmp_path):
    lab = Lab(tmp_path / "old", rules=1)
    file, _ = case(lab, LM_EVAL, arms={"A": {"model": "first"}})
    assert lab.refused(*IMPORT, file)["detail"].endswith("freeze a new cohort for this one.")


@pytest.mark.parametrize("arms", [["p0"], ["p0", "p1"]])
def test_a_prompts_label_draws_no_later_model_into_a_frozen_arm(lab, arms):
    file = grid(lab, ["new"] * len(arms))
    freeze(lab, "items.jsonl", arms=arms)
    lab.ok("append", "arm", "c", "C", "--model", "new")
    assert "Pass --arm C." in lab.refused(*IMPORT, file, exit_code=2)["detail"]
    assert lab.ok(*IMPORT, grid(lab, ["old"] * len(arms)))["recorded"] == len(arms)


@pytest.mark.parametrize(
    ("arms", "options"),
    [
        (["A", "B"], ["--map", "A=prompt-1", "--map", "B=prompt-2"]),
        (["x", "y"], []),
        ({"A": {"model": "x"}, "B": {"model": "y"}}, []),
    ],
)
def test_a_grid_that_is_plainly_the_cohorts_is_recorded_whole(lab, arms, options):
    file = grid(lab, ["x", "y"])
    freeze(lab, "items.jsonl", arms=arms)
    lab.ok("append", "arm", "c", "C", "--model", "x")
    assert lab.ok(*IMPORT, file, *options)["recorded"] == 2
    assert filled(lab) == [True, False]
