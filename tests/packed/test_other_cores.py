"""An import that shares its work among the cores records and warns as one that does not."""

import pytest

from idkmesh_ledger import InputError
from idkmesh_ledger.advice import commit_leaks, wrong_answers
from idkmesh_ledger.ledger.verify import workers
from idkmesh_ledger.write.record import packing, sifting, sources
from support.experiments import scripted
from support.lab import rows

SECRET = "a1B2c3D4e5F6" * 3


@pytest.fixture(autouse=True, params=[1, 2], ids=["one core", "two cores"])
def cores(request, monkeypatch):
    monkeypatch.setattr(workers, "cores", lambda: request.param)
    monkeypatch.setattr(workers, "WORTH_WORKERS", 0)
    monkeypatch.setattr(sources, "_HELD_BYTES", 0)
    monkeypatch.setattr(packing, "_CHUNK_BYTES", 200)
    monkeypatch.setattr(packing, "_HELD_CHUNKS", 1)
    monkeypatch.setattr(sifting, "_SCORED_AT_ONCE", 3)
    monkeypatch.setattr(wrong_answers, "_ROWS_AT_ONCE", 3)
    monkeypatch.setattr(commit_leaks, "_TASK_BYTES", 1)


def append(lab, file):
    with lab.open() as ledger:
        return ledger.append_outcome("quiz", file)


@pytest.mark.parametrize("packed", [True, False])
def test_each_row_gets_its_own_score_and_a_token_one_warning(lab, packed):
    lab.freeze(packed=packed)
    table = [*rows("A", wrong=["q1", "q4"]), *rows("B", wrong=["q2"])]
    table[5]["answer"] = f"ghp_{SECRET}"
    table[6]["error"] = "timeout"
    receipt = append(lab, lab.write("r.jsonl", [*table, table[0]]))
    assert (receipt.recorded, receipt.errors, receipt.repeated) == (8, 1, 1)
    (warning,) = receipt.warnings
    assert "r.jsonl, line 6: this looks like an access token" in warning
    assert lab.findings() == []  # the rules hold each score against the key


@pytest.mark.parametrize("packed", [True, False])
@pytest.mark.parametrize(("column", "count"), [("api_key", 1), ("remark", 0)])
def test_a_secret_that_only_its_columns_name_gives_away_is_found(lab, packed, column, count):
    lab.freeze(packed=packed)
    lines = [f"{row['item']},A,{row['answer']},{SECRET}" for row in rows("A")]
    receipt = append(lab, lab.write("r.csv", "\n".join([f"item,arm,answer,{column}", *lines])))
    assert ["a secret setting" in warning for warning in receipt.warnings] == [True] * count


def test_the_advice_names_the_rows_that_it_is_about(lab):
    lab.freeze(plan={"evaluator": "answer-key@2", "key": "key.json"})
    table = [*rows("A"), *rows("B")]
    table[4]["answer"] = table[4]["answer"].upper()
    table[7]["answer"] = ""
    misspelt, unextracted = append(lab, lab.write("r.jsonl", table)).warnings
    assert "in spelling only, and count as wrong: line 5 (" in misspelt
    assert unextracted.endswith("from 1 of 8 rows, which count as wrong: line 8")


def test_a_file_with_the_value_of_a_plans_variable_is_refused(lab, monkeypatch):
    monkeypatch.setenv("JUDGE_KEY", "of no known shape")
    lab.ok("freeze", scripted(lab, plan={"evaluator": "command@2", "env": ["JUDGE_KEY"]}))
    table = [{**row, "remark": "of no known shape"} for row in rows("A")]
    with pytest.raises(InputError, match="holds the value of JUDGE_KEY"):
        append(lab, lab.write("r.jsonl", table))
