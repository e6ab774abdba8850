"""A contest that a sealed script scores, though it never says the same twice."""

import shutil

import pytest

import idkmesh_ledger
from idkmesh_ledger.user.console import StoppedError
from idkmesh_ledger.write.scorer import Scorer
from idkmesh_ledger.write.session import default_key
from support.contests import FICKLE_JUDGE, ID, KEY, PRIVATE, PUBLIC
from support.lab import files_of


def move_to_a_new_machine(cup, monkeypatch, tmp_path, name):
    """Only the ledger, the keeper's key and the secret come along. Gives the secret's options."""
    secret, key = tmp_path / "backup.secret", tmp_path / "backup.key"
    if not secret.exists():
        shutil.copy(cup.secret.path, secret)
        shutil.copy(default_key(), key)
        shutil.rmtree(cup.lab.folder / "cup")
    monkeypatch.setenv("HOME", str(tmp_path / name))
    monkeypatch.setenv("IDKMESH_KEY", str(key))
    return "--secret", secret


def test_a_keeper_with_only_the_ledger_their_key_and_the_secret_goes_on(
    cup, lab, monkeypatch, tmp_path
):
    cup.freeze_judged()
    cup.enter("ann", PUBLIC)
    before = cup.standings()

    secret = move_to_a_new_machine(cup, monkeypatch, tmp_path, "second")
    with cup.serving(secret=secret[1]) as url:
        assert cup.send(url, "bob", PRIVATE).code == 0
        cup.await_standings(2)
    published = cup.standings(*secret)
    assert published["ann/1"] == before["ann/1"] > 0.8 > published["bob/1"]
    for content in files_of(lab.place).values():
        assert b"heard gold" not in content
        assert b"heard guess" not in content

    cup.reveal(*move_to_a_new_machine(cup, monkeypatch, tmp_path, "third"))
    assert cup.board("arm", "public_score") == [(arm, published[arm]) for arm in ("bob/1", "ann/1")]
    notes = [row["note"] for row in idkmesh_ledger.outcomes(ID, lab.place, arms="ann/1")]
    assert notes == [f"heard {row['answer']}" for row in cup.rows(PUBLIC)]


def test_an_answer_that_breaks_the_script_holds_up_no_other_arm(cup, lab):
    cup.freeze_judged()
    cup.enter("eve", KEY, q0="crash")
    assert "no standing for eve/1" in lab.refused("append", "standings", ID, exit_code=2)["detail"]
    cup.enter("ann", KEY)
    receipt = lab.ok("append", "standings", ID)
    assert (receipt["waiting"], len(receipt["arms"])) == (["eve/1"], 1)
    assert cup.standings("--skip-unscorable")["eve/1"] is None
    cup.reveal()
    assert [public is None for _, public in sorted(cup.board("arm", "public_score"))] == [
        False,
        True,
    ]


def test_no_private_answer_reaches_the_script_before_the_reveal(cup, lab):
    cup.freeze_judged()
    cup.enter("eve", KEY, **dict.fromkeys(PRIVATE, "crash"))
    assert cup.standings()["eve/1"] > 0.8
    assert "--skip-unscorable" in lab.refused("append", "reveal", ID, exit_code=2)["detail"]


def test_reproduce_runs_the_script_again_on_what_the_boxes_held(cup, lab):
    cup.freeze_judged(script=FICKLE_JUDGE.replace("random.random()", "1"))
    cup.enter("ann", PUBLIC)
    cup.record_anyway("eve/1", b"noise")
    cup.standings()
    cup.reveal()
    reruns = lab.ok("reproduce", "--allow-exec")["reproduced"]
    assert {each["arm"]: each["scores"] for each in reruns} == {None: 0, "ann/1": 12, "eve/1": 0}


def test_a_judge_compares_each_box_with_a_frozen_arm(cup, lab):
    script = FICKLE_JUDGE.replace("heard {answer}", "{request['baseline']['answer']}")
    cup.freeze_judged(
        script=script, plan={"evaluator": "command@3", "against": "old"}, arms=["old"]
    )
    cup.enter("ann", KEY)
    lab.record([{**row, "arm": "old"} for row in cup.rows(())], ID)
    published = cup.standings()
    cup.reveal()
    assert cup.board("arm", "public_score") == [("ann/1", published["ann/1"]), ("old", 0.5)]
    assert idkmesh_ledger.outcomes(ID, lab.place, arms="ann/1")[0]["note"] == "guess-q0"


def test_notes_that_quote_long_answers_do_not_stop_the_reveal(cup, lab, monkeypatch):
    cup.freeze_judged()
    cup.enter("eve", KEY, **dict.fromkeys(KEY, "x" * 3000))
    for module in ("ledger.verify.holdings", "write.close.revealing"):
        monkeypatch.setattr(f"idkmesh_ledger.{module}.MAX_READ_BYTES", 20_000)
    assert any("notes are left out" in warning for warning in cup.reveal()["warnings"])
    assert cup.board("arm", "rank") == [("eve/1", 1)]


def test_a_keepers_no_to_the_script_stops_the_standings_at_once(cup, lab, monkeypatch):
    cup.freeze_judged()
    for name in ("ann", "bob"):
        cup.enter(name, PUBLIC)
    asked = []

    def say_no(*arguments):
        asked.append(arguments)
        raise StoppedError("stopped; nothing was written")

    monkeypatch.setattr(Scorer, "replies", say_no)
    with lab.open() as ledger, pytest.raises(StoppedError):
        ledger.append_standings(ID)
    assert len(asked) == 1
