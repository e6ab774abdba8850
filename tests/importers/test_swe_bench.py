import json

import pytest

from idkmesh_ledger.readers.results import read_results
from idkmesh_ledger.readers.rows import MismatchError, Options
from idkmesh_ledger.store.errors import InputError
from support.corpus import corpus
from support.harness_files import frozen


def read(report, cohort, name="org__m-4.1.run.json"):
    return read_results(json.dumps(report).encode(), name, cohort, Options())


@pytest.mark.parametrize(("folder", "resolved", "total"), [("vexp", 73, 100), ("ra-aid", 10, 17)])
def test_every_submitted_instance_has_a_row_and_no_other(folder, resolved, total):
    [path] = corpus(f"harnesses/swe-bench/{folder}").glob("*.json")
    report = json.loads(path.read_bytes())
    results = read(report, frozen(report["submitted_ids"] + report["incomplete_ids"]), path.name)
    assert (sum(row.score for row in results.rows), len(results.rows)) == (resolved, total)
    assert (results.format, results.started, results.warnings) == ("swe-bench", None, ())


@pytest.mark.parametrize(
    ("item", "score"), [("sympy__sympy-23413", 1), ("sphinx-doc__sphinx-9711", 0)]
)
def test_an_instances_own_report_gives_one_row(item, score):
    report = json.loads(corpus(f"harnesses/swe-bench/vexp/{item}/report.json").read_bytes())
    [row] = read(report, frozen([item]), "report.json").rows
    assert (row.item, row.score) == (item, score)


def test_an_evaluation_error_is_an_error():
    rows = read({"resolved_ids": ["a"], "error_ids": ["b"]}, frozen("ab")).rows
    assert [(row.score, bool(row.error)) for row in rows] == [(1, False), (None, True)]


def test_the_model_is_read_from_the_files_name():
    report = {"resolved_ids": ["a"]}
    assert read(report, frozen("a", arms={"A": "org/m-4", "B": "org/m-4.1"})).rows[0].arm == "B"
    with pytest.raises(MismatchError, match="froze 'org/m-4'"):
        read(report, frozen("a", arms={"A": "org/m-4"}))


@pytest.mark.parametrize(
    ("report", "message"),
    [
        ({"resolved_ids": ["a"], "unresolved_ids": ["a"]}, "listed twice"),
        ({"resolved_ids": ["a"], "resolved_instances": 2}, "not the length"),
        ({"resolved_ids": ["z"]}, "instance z: this is not a frozen item"),
        ({"resolved_ids": []}, "no instance"),
        ({"a": {"patch_exists": True, "resolved": "false"}}, "not a boolean"),
    ],
)
def test_an_unsound_report_is_refused(report, message):
    with pytest.raises(InputError, match=message):
        read(report, frozen("a"))


def test_a_plan_that_scores_candidates_cannot_take_a_report():
    with pytest.raises(MismatchError, match="reported@1"):
        read({"resolved_ids": ["a"]}, frozen("a", evaluator="answer-key@1"))
