"""The library as a notebook uses it: every cell runs again, and errors speak Python."""

import logging
import random

import pytest

import idkmesh_ledger
from idkmesh_ledger import InputError, RefusedError
from idkmesh_ledger.user.flags import with_arguments
from support.lab import ANSWERS, files_of, rows


def notebook(noise=""):
    idkmesh_ledger.init(exist_ok=True)
    cohort = idkmesh_ledger.new_cohort_file("items.jsonl", arms=["A", "B"], exist_ok=True)
    ledger = idkmesh_ledger.Ledger()
    ledger.freeze("cohort.toml")
    ledger.record(cohort, rows("A", ["q1"]))
    with ledger.run(cohort, arm="B", replay=True) as run:
        note = random.Random(run.seed).random()
        run.record([{**row, "note": f"{note}{noise}"} for row in rows("B")])
    verdict = ledger.verdict(cohort).verdict
    ledger.close()
    return verdict, run.id, run.status


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lines = [
        f'{{"id": "{item}", "q": "{item}?", "answer": "{a}"}}\n' for item, a in ANSWERS.items()
    ]
    (tmp_path / "items.jsonl").write_text("".join(lines))
    return tmp_path


def test_a_second_time_gives_the_same_and_writes_nothing(folder):
    first, before = notebook(), files_of(folder)
    assert (first[2], notebook()) == ("succeeded", (*first[:2], "replayed"))
    with pytest.raises(RefusedError, match="closed"):
        notebook(noise="other")
    assert files_of(folder) == before


def test_only_a_run_that_succeeded_is_replayed_and_never_by_the_command(lab):
    lab.freeze(sealed=["key.json"])
    with lab.open() as ledger:
        for _ in range(2):
            with ledger.run("quiz", arm="B", collect=lab.folder / "b.jsonl", replay=True) as run:
                lab.write("b.jsonl", rows("B"))
            ledger.append_reveal("quiz")
        assert (run.outcomes[0].repeated, run.end.written) == (4, 0)
        again = ledger.run("quiz", arm="B", collect=lab.folder / "absent.jsonl", replay=True)
        with pytest.raises(InputError, match="wrote no file"), again:
            pass
        with pytest.raises(RefusedError, match="closed"), ledger.run("quiz", arm="A", replay=True):
            pytest.fail("the work began")
        with pytest.raises(RefusedError, match=r"closed.*replay=True"), ledger.run("quiz", arm="B"):
            pytest.fail("the work began")
        refusal = lab.refused("run", "quiz", "--arm", "B", "--", "true")
        assert (refusal["code"], "replay" in refusal["detail"]) == ("closed", False)
        ledger.append_burn("quiz", cause="other", reason="Flawed.")
        with pytest.raises(RefusedError, match="burned"), ledger.run("quiz", arm="B", replay=True):
            pytest.fail("the work began")


def test_init_refuses_a_ledger_that_is_not_the_one_asked_for(lab, tmp_path):
    assert idkmesh_ledger.init(lab.place, exist_ok=True).written == 0
    idkmesh_ledger.new_key(tmp_path / "other")
    for options in ({"origin": "example.org/x"}, {"key": tmp_path / "other"}):
        with pytest.raises(InputError, match="already holds a ledger"):
            idkmesh_ledger.init(lab.place, exist_ok=True, **options)
    with pytest.raises(InputError, match=r"already holds a ledger.*exist_ok=True"):
        idkmesh_ledger.init(lab.place)
    assert "already holds" in lab.refused("init", exit_code=2)["detail"]


def test_an_edited_cohort_file_is_kept_and_another_cohort_s_is_refused(folder, caplog):
    idkmesh_ledger.new_cohort_file("items.jsonl")
    edited = (folder / "cohort.toml").read_text().replace('title = ""', 'title = "Mine"')
    (folder / "cohort.toml").write_text(edited)
    with pytest.raises(InputError, match="exist_ok=True"):
        idkmesh_ledger.new_cohort_file("items.jsonl", arms=["A", "B"])
    with caplog.at_level(logging.WARNING):
        assert idkmesh_ledger.new_cohort_file("items.jsonl", exist_ok=True) == "items/v1"
    assert "kept as it is" in caplog.text
    with pytest.raises(InputError, match="`output=`"):
        idkmesh_ledger.new_cohort_file("items.jsonl", id="other", exist_ok=True)
    assert (folder / "cohort.toml").read_text() == edited


def test_a_program_hears_of_arguments_and_the_command_line_of_flags(lab):
    lab.freeze()
    file = lab.write("r.jsonl", [{"item": "q1", "arm": "A", "said": "yes"}])
    with lab.open() as ledger:
        with pytest.raises(InputError, match=r'`columns=\{"answer": "COLUMN"}`'):
            ledger.append_outcome("quiz", file)
        with pytest.raises(RefusedError) as refused:
            ledger.verdict("quiz")
        assert '`incomplete="REASON"`' in refused.value.findings[0].detail
        lab.write("quiz/key.json", {})
        with pytest.raises(RefusedError, match="`root=`"), ledger.run("quiz"):
            pass
    refusal = lab.refused("append", "outcome", "quiz", file, exit_code=2)
    assert "--map answer=COLUMN" in refusal["detail"]


@pytest.mark.parametrize(
    ("message", "arguments"),
    [
        ("record them with --as-is.", "`as_is=True`"),
        ("Leave --only-missing out.", "`only_missing=True`"),
        ("the row's arm is 'A', but --arm says 'B'.", "`arm=`"),
        ("Pass --arm C.", '`arm="C"`'),
        ("with --supersedes a/v1, or leave.", '`supersedes="a/v1"`'),
        ("or wait with --timeout 960.", "`timeout=960`"),
        ("Pass --repeat 2, or use --item 2.", '`repeat=2`, `item="2"`'),
        ("with --seen ID or --seen all.", '`seen="ID"`, `seen="all"`'),
        ("use --map answer=a.b.", '`columns={"answer": "a.b"}`'),
        ('set --read separator=" "; or not.', '`read={"separator": " "}`'),
        ("one of --tsa/--policy, --forget.", "`tsa=`, `policy=`, `forget=True`"),
        ("name one with --ledger.", "`place=`"),
        ("Run with --log_samples, and without --no-cache", None),
        ("the row has 'x --arm y' in a--arm.csv; see `anchor --tsa sigstore`", None),
        ("Its stderr ends:\n  usage: check.py --model NAME", None),
        ("do: idkmesh-ledger append outcome quiz r.csv --arm B --as-is", None),
    ],
)
def test_a_message_gains_the_arguments_for_our_own_flags(message, arguments):
    assert idkmesh_ledger.Ledger and idkmesh_ledger.new_cohort_file  # these bring the arguments
    expected = f"{message} In Python: {arguments}." if arguments else message
    assert with_arguments(message) == with_arguments(expected) == expected


def test_a_user_s_text_that_looks_like_a_flag_stays_as_it_is(lab):
    lab.freeze()
    file = lab.folder / "run with --arm B, or --as-is.csv"
    with lab.open() as ledger, pytest.raises(idkmesh_ledger.LedgerError) as refused:
        ledger.append_outcome("quiz", file)
    assert str(file) in str(refused.value)
