"""The table on published data, on IDKMesh's cohorts, and on every ledger that the tests keep."""

import json
from collections import Counter, defaultdict
from statistics import fmean

import pandas
import pytest
from released import histories

import idkmesh_ledger
from idkmesh_ledger.audit.table.collecting import Collector
from idkmesh_ledger.audit.table.table import OutcomeTable
from idkmesh_ledger.audit.table.where import ItemFilter
from idkmesh_ledger.audit.verification import Request, audit_of, opened
from idkmesh_ledger.core.model.cohort import all_cohorts, get_cohort
from support.corpus import REPOSITORY, corpus
from support.lab import rows
from support.mesh import EXAMPLE, derive_cohort, make_patch, read_json, write_manifest

KEPT_LEDGERS = sorted(
    path
    for folder in ("vectors", "released")
    for path in (REPOSITORY / "tests" / folder).rglob("*.zip")
)


def test_gsm8k_as_parquet_loads_in_pandas_with_the_published_scores(lab):
    arms = ["6b_finetuning", "6b_verification", "175b_finetuning", "175b_verification"]
    solutions = corpus("gsm8k/example_model_solutions.jsonl")
    lab.write("test.jsonl", corpus("gsm8k/test.jsonl").read_bytes())
    lab.ok("new", "test.jsonl", "--arm", ",".join(arms))
    lab.ok("freeze", "cohort.toml", "--retrospective")
    for arm in arms:
        column = f'--map=answer="{arm}".solution'
        lab.ok("append", "outcome", "test/v1", solutions, "--arm", arm, column)
    assert lab.cli("outcomes", "test/v1", "-o", "x.parquet").code == 0

    frame = pandas.read_parquet(lab.folder / "x.parquet")
    published = list(map(json.loads, solutions.read_text(encoding="utf-8").splitlines()))
    expected = [
        [line["question"], arm, line[arm]["solution"], float(line[arm]["is_correct"])]
        for line in published
        for arm in arms
    ]
    assert len(expected) == 5276
    assert frame[["item.question", "arm", "answer", "score"]].values.tolist() == expected
    assert frame.groupby("arm", sort=False).score.sum().tolist() == [286, 515, 458, 742]

    condition = 'arm("6b_finetuning").score > arm("175b_verification").score'
    upsets = idkmesh_ledger.outcomes("test/v1", lab.place, arms=arms[0], where=condition)
    assert [row["item.question"] for row in upsets] == [
        line["question"]
        for line in published
        if line[arms[0]]["is_correct"] > line[arms[3]]["is_correct"]
    ]


def test_gsm8k_under_a_seal_gives_a_submissions_scores_and_a_long_transcript(lab):
    text = corpus("gsm8k/example_model_solutions.jsonl").read_text(encoding="utf-8")
    published = {str(at): json.loads(line) for at, line in enumerate(text.splitlines())}
    key = {item: line["ground_truth"] for item, line in published.items()}
    last_number = {"match": "number", "extract": "last-number", "key_extract": "last-number"}
    plan = {"evaluator": "answer-key@2", "key": "key.json", **last_number}
    lab.freeze(answers=key, plan=plan, sealed=["key.json"], arms=["A"], criterion={})
    model = {item: line["175b_verification"] for item, line in published.items()}
    results = lab.write("r.jsonl", [{"item": i, "answer": model[i]["solution"]} for i in model])
    idkmesh_ledger.new_key(lab.folder / "guest.key")
    lab.ok("submit", "quiz", results, "--arm", "guest", "--key", "guest.key", "-o", "s.submission")
    lab.ok("append", "submission", "s.submission")
    sealed = idkmesh_ledger.outcomes("quiz", lab.place, arms="guest")
    assert {(row["status"], row["score"], row["key"]) for row in sealed} == {("sealed", None, None)}

    lab.ok("append", "reveal", "quiz")
    transcript = [reply["solution"] for reply in model.values()]
    lab.ok("append", "arm", "quiz", "agent")
    lab.record([{"item": "0", "arm": "agent", "answer": "18", "transcript": transcript}])
    assert "detached" in lab.ok("log", "--last", 1)["entries"][0]["body"]
    frame = pandas.DataFrame(idkmesh_ledger.outcomes("quiz", lab.place)).set_index(["arm", "item"])
    assert frame.score["guest"].to_dict() == {i: model[i]["is_correct"] for i in model}
    assert frame["field.transcript"]["agent", "0"] == transcript


def test_idkmeshs_own_cohort_has_a_row_for_each_declared_attempt(lab):
    file = corpus("idkmesh/benchmarks/phase-b2-successor-five/cohort.json")
    cohort = lab.ok("append", "cohort", file)["cohort"]
    tasks = json.loads(file.read_bytes())["tasks"]
    found = lab.ok("outcomes", cohort)["rows"]
    assert [(row["item"], row["arm"], row["item.family"]) for row in found] == [
        (task["id"], arm, task["family"])
        for task in tasks
        for arm in task["declared_structural_signatures"]
    ]
    assert [row["status"] for row in found] == ["scored", "missing", "missing"] * 5
    condition = f'item.family == "{tasks[2]["family"]}" and arm("{found[0]["arm"]}").score == 1'
    assert lab.ok("outcomes", cohort, "--where", condition)["rows"] == found[6:9]


def test_an_idkmesh_task_has_a_row_for_each_attempt_with_its_patch_or_one_that_is_missing(lab):
    root = lab.folder / "repo"
    file = derive_cohort(EXAMPLE, EXAMPLE / "v3/cohort.json", root, id="tally", plan_version="0.3")
    lab.ok("freeze", file, "--uncalibrated", "a test")
    first, *others = read_json(file)["tasks"]
    (arm,) = first["declared_structural_signatures"]
    unit = read_json(root / first["work_unit"]["path"])
    fix, astray = (EXAMPLE / "patches/1-fix.patch").read_bytes(), make_patch("other.py", ["x"])
    for attempt, patch in ((3, fix), (2, astray)):
        manifest = write_manifest(lab.folder / "attempt", unit, patch, arm, attempt=attempt)
        lab.ok("append", "outcome", "tally", manifest)

    found = idkmesh_ledger.outcomes("tally", lab.place)
    names = "item", "repeat", "status", "score", "answer"
    assert [tuple(row[name] for name in names) for row in found] == [
        (first["id"], 2, "scored", 0, astray.decode()),
        (first["id"], 3, "scored", 1, fix.decode()),
        *((task["id"], 1, "missing", None, None) for task in others),
    ]
    assert found[:] == list(found)
    assert json.loads(lab.cli("cat", found[1]["field.manifest"]).out)["attempt"] == 3


def tables_of(place):
    """Every frozen cohort's table from one audit."""
    collector = Collector()
    with opened(str(place)) as store:
        audit = audit_of(store, Request(), collector.observe)
        assert not audit.findings
        frozen = [cohort for cohort in all_cohorts(audit.chain) if cohort.is_frozen]
        return {cohort.id: OutcomeTable(cohort, collector) for cohort in frozen}


def sum_of_item_means(found, errors):
    by_item = defaultdict(list)
    for row in found:
        if row.status == "scored" or (row.status == "error" and errors == "incorrect"):
            by_item[row.item].append(row.score or 0)
    return sum(map(fmean, by_item.values()))


def check_rows_add_up_to_the_claims(place):
    verification = idkmesh_ledger.verify_chain(place)
    if not verification.ok:
        with pytest.raises(idkmesh_ledger.RefusedError) as refusal:
            idkmesh_ledger.outcomes("any", place)
        assert refusal.value.code == verification.findings[0].code
        return
    tables = tables_of(place)
    for claim in (claim for claim in verification.cohorts if claim.state != "draft"):
        table = tables[claim.id]
        if table.cohort.has_sample and table.cohort.awaits_draw:
            assert not table.positions
            continue
        frozen_arms = list(table.cohort.definition.arms)
        tracks = [(claim, frozen_arms), *((later, [later.arm]) for later in claim.later_arms)]
        for track, arms in tracks:
            found = list(table.rows(table.positions, arms))
            statuses = Counter(row.status for row in found)
            assert len(found) == sum(table.count_rows(at, arms) for at in table.positions)
            if "contest" in table.cohort.definition.body and claim.sealed:  # all is in a box
                assert set(statuses) <= {"sealed"}
                continue
            assert sum(row.tries for row in found) == track.outcomes
            if not statuses["void"]:
                assert statuses["missing"] == track.coverage.missing
                assert statuses["error"] == track.coverage.errored
        for summary in claim.result.arms if claim.result else ():
            found = table.rows(table.positions, [summary["arm"]])
            total = sum_of_item_means(found, claim.result.criterion["errors"])
            assert total == pytest.approx(summary["correct"] or 0)


@pytest.mark.parametrize("place", KEPT_LEDGERS, ids=lambda z: f"{z.parts[-3]}-{z.stem}")
def test_a_kept_ledgers_rows_add_up_to_its_claims(place):
    check_rows_add_up_to_the_claims(place)


@pytest.mark.parametrize("seed", range(300))
def test_a_random_historys_rows_add_up_to_its_claims(seed, tmp_path):
    history = histories.recorded()[seed]
    accepted = (question for question in history.questions if not question.refused)
    whole = max(accepted, key=lambda question: question.size)
    histories.write_folder(tmp_path, histories.files_of(history, whole))
    check_rows_add_up_to_the_claims(tmp_path)


def test_one_audit_serves_many_questions_after_its_ledger_is_closed(lab):
    lab.conclude()
    lab.ok("export", "claim.zip")
    table = tables_of(lab.folder / "claim.zip")["quiz"]
    items = ItemFilter(table)
    assert items.matches("B.score > A.score") == ([0, 1], 0)
    assert items.matches('item.question == "quiz q4?"') == ([3], 0)
    opened_item = table.rows([table.cohort.position("q2")], table.arms)
    assert [(row.arm, row.answer, row.key) for row in opened_item] == [
        ("A", "maybe", "no"),
        ("B", "no", "no"),
    ]


def test_a_collector_that_missed_the_audit_gives_no_table(lab):
    lab.freeze()
    lab.record(rows("A"))
    with opened(str(lab.place)) as store:
        cohort = get_cohort(audit_of(store, Request()).chain, "quiz")
        with pytest.raises(ValueError, match="did not see"):
            OutcomeTable(cohort, Collector())
