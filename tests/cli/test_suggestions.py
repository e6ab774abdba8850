"""A suggested command goes to the ledger that was named, and shows none of its secrets."""

import shlex

import pytest

from support.lab import Lab, rows
from support.web import serve_folder

PLACE = ["--ledger", "elsewhere"]
KEY = ["--key", "mine"]


@pytest.fixture
def named(lab):
    """A ledger that only its options find, beside the one that a bare command would."""
    lab.ok("key", "new", "mine")
    lab.ok("init", *PLACE, *KEY)
    lab.ok("freeze", lab.cohort_file(), *PLACE, *KEY)
    lab.write("all.jsonl", rows("A") + rows("B"))
    lab.write("half.jsonl", rows("A"))
    return lab


def suggested(lab, *command):
    done = lab.cli(*command)
    assert done.code == 0, done.err
    return shlex.split(done.out.rpartition("next: idkmesh-ledger ")[2])


def test_each_step_can_be_pasted(named):
    step = suggested(named, "append", "outcome", "quiz", "all.jsonl", *PLACE, *KEY)
    assert step == ["verdict", "quiz", *PLACE, *KEY]
    step = suggested(named, *step)
    assert step == ["verify-chain", *PLACE]
    assert named.ok(*step)["cohorts"][0]["verdict"] == "FAIL"
    assert suggested(named, "freeze", "quiz", *PLACE, *KEY) == step


@pytest.mark.parametrize(
    ("command", "then"),
    [
        (["append", "outcome", "quiz", "half.jsonl"], ["status", "quiz"]),
        (["append", "disclosure", "quiz", "--text", "late"], ["verify-chain"]),
        (["key", "roles", "mine.pub", "--role", "admin"], ["key", "list"]),
    ],
)
def test_a_command_that_only_reads_gets_no_key(named, command, then):
    assert suggested(named, *command, *PLACE, *KEY) == [*then, *PLACE]
    named.ok(*then, *PLACE)


def test_a_new_ledger_is_named_and_the_next_command_forgets_it(tmp_path):
    lab = Lab(tmp_path, init=False)
    assert suggested(lab, "init", *PLACE) == ["new", "ITEMS", *PLACE]
    assert suggested(lab, "status", *PLACE) == ["new", "ITEMS", *PLACE]
    assert suggested(lab, "init") == ["new", "ITEMS"]


def test_the_signature_of_a_link_is_not_printed(lab):
    lab.conclude()
    lab.ok("export", "claim.zip")
    with serve_folder(lab.folder) as url:
        link = f"{url}/claim.zip?signature=hush"
        for command in (["report", link], ["status", "--ledger", link]):
            assert suggested(lab, *command)[-2:] == ["--ledger", f"{url}/claim.zip"]
    assert "hush" not in (lab.folder / "report.html").read_text("utf-8")
    for command in (["status", link, link], ["report", link, "--ledger", "other"]):
        detail = lab.refused(*command, exit_code=2)["detail"]
        assert ("claim.zip" in detail, "hush" in detail) == (True, False)
