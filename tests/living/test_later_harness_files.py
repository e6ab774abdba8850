"""A harness's file beside later arms: which arm takes it, and what it is compared with."""

import shutil

import pytest

from idkmesh_ledger import InputError
from support.corpus import REPOSITORY
from support.forgery import Forger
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
        with pytest.raises(InputError, match='`arm="C"`'):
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


RAN = 'doc_to_text: "It is {{answer}}. Q: {{question}} A:"\n'  # in the lm-eval case
OTHER = "doc_to_text: other\n"


def join(lab, files, arm="C"):
    options = [word for name, text in files.items() for word in ("--file", lab.write(name, text))]
    lab.ok("append", "arm", "c", arm, *options)


def differences(lab, file, arm="C"):
    """Those that the import warns of, which the claim and `reproduce` must give too."""
    warnings = lab.ok(*IMPORT, file, "--arm", arm)["warnings"]
    said = [each.partition(": ")[2] for each in warnings if each.startswith("settings-differ")]
    for command in ("verify-chain", "reproduce"):
        (claim,) = lab.ok(command)["cohorts"]
        (found,) = (each["cautions"] for each in claim["later_arms"] if each["arm"] == arm)
        assert [each["detail"] for each in found if each["code"] == "settings-differ"] == said
    return " ".join(said)


@pytest.mark.parametrize(
    ("cohorts", "own", "said"),
    [
        (OTHER, {"c.yaml": "task: toy\n" + RAN}, ""),
        (RAN, {"c.yaml": "task: toy\n" + OTHER}, "the frozen c.yaml in doc_to_text"),
        (RAN, {"c/t.yaml": "task: toy\ninclude: ../t.yaml"}, ""),
        (OTHER, {"c/t.yaml": "task: toy\ninclude: ../t.yaml"}, "frozen c/t.yaml in doc_to_text"),
        (RAN, {"c.yaml": "task: toy_c\n" + RAN}, "no file of the arm that can be read defines"),
        (RAN, {"notes.yaml": "name: c"}, ""),
        (OTHER, {"notes.yaml": "name: c"}, "the frozen t.yaml in doc_to_text"),
    ],
)
def test_an_arms_own_lm_eval_task_replaces_the_cohorts(lab, cohorts, own, said):
    lab.write("t.yaml", "task: toy\n" + cohorts)
    file, _ = case(lab, LM_EVAL, files=["t.yaml"])
    join(lab, own)
    found = differences(lab, file)
    assert said in found if said else not found


@pytest.mark.parametrize(("task", "differs"), [("toy", True), ("second", False)])
def test_with_groups_only_the_task_of_that_name_is_replaced(lab, task, differs):
    lab.write("t.yaml", "task: toy\n" + RAN)
    lab.write("more.jsonl", [{"question": QUESTION}])
    groups = {"toy": "docs.jsonl", "second": "more.jsonl"}
    case(lab, ("changed-prompt", groups), files=["t.yaml"])
    join(lab, {"c.yaml": f"task: {task}\n{OTHER}"})
    assert bool(differences(lab, SAMPLES)) == differs


def test_an_arms_task_binds_no_other_arm(lab):
    file, _ = case(lab, LM_EVAL)
    join(lab, {"c.yaml": "task: toy\n" + OTHER})
    join(lab, {}, "D")
    assert lab.ok(*IMPORT, file, "--arm", "main")["warnings"] == []
    assert not differences(lab, file, "D")
    assert "c.yaml" in differences(lab, file)


def test_reproduce_notices_a_client_that_ignored_the_arms_task(lab):
    file, _ = case(lab, LM_EVAL)
    join(lab, {"c.yaml": "task: toy\n" + OTHER})
    assert differences(lab, file)
    forger = Forger(lab.place)
    manifest = lab.ok("cat", forger.last("outcome").body["source"], "--manifest")["values"][0]
    del manifest["cautions"]
    source = {"source": forger.put(manifest)}
    forger.rewrite(lambda entry: entry.body | (source if entry.kind == "outcome" else {}))
    assert lab.findings() == []
    assert lab.refused("reproduce")["code"] == "source-mismatch"


@pytest.mark.parametrize(
    ("own", "honest", "changed"),
    [
        ({"c.yaml": "prompts: ['C: {{input}}']"}, "C: {{input}}", "Q: {{input}}"),
        ({"prompts/c.txt": "C: {{input}}"}, "C: {{input}}", "D: {{input}}"),
        (
            {"c/c.yaml": "prompts: a.txt", "c/a.txt": "C: {{input}}", "c/b.txt": "D: {{input}}"},
            "C: {{input}}",
            "D: {{input}}",
        ),
    ],
)
def test_an_arms_own_promptfoo_config_or_prompt(lab, own, honest, changed):
    grid(lab, ["echo"])
    lab.write("first.yaml", "prompts: ['Q: {{input}}']")
    freeze(lab, "items.jsonl", files=["first.yaml"])
    join(lab, own)
    join(lab, own, "D")
    assert not differences(lab, grid(lab, ["echo"], honest))
    assert "the prompt of arm D" in differences(lab, grid(lab, ["echo"], changed), "D")


@pytest.mark.parametrize(("temperature", "differs"), [(1, False), (0, True)])
def test_an_arms_own_inspect_task_replaces_the_cohorts(lab, temperature, differs):
    lab.write("items.jsonl", [{"id": "a", "input": QUESTION}])
    lab.write("task.py", "GenerateConfig(temperature=0)")
    freeze(lab, "items.jsonl", files=["task.py"])
    join(lab, {"c/task.py": "GenerateConfig(temperature=1)"})
    log = {
        "status": "success",
        "eval": {"model": "m", "task_file": "c/task.py"},
        "plan": {"config": {"temperature": temperature}},
        "samples": [{"id": "a", "epoch": 1, "input": QUESTION, "scores": {"s": {"value": 1}}}],
    }
    found = differences(lab, lab.write("log.json", log))
    assert found == "log.json differs from the frozen c/task.py in temperature" * differs
