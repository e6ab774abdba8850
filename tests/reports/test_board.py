"""What a leaderboard tells its readers, beyond the ranking."""

import re
import shlex

import pytest

import idkmesh_ledger
from support.web import serve_folder

KEPT = {"arms": ["A"], "criterion": {}, "sealed": ["key.json"], "submissions": 2}


def written(study, suffix, *options):
    study.lab.ok("leaderboard", "-o", f"board.{suffix}", *options)
    return (study.lab.folder / f"board.{suffix}").read_text("utf-8")


def commands(markdown):
    return [shlex.split(line)[1:] for line in re.findall("```sh\n(.*)\n", markdown)]


def test_a_keeper_s_board_has_commands_that_work(study):
    study.id = "it's $v1"
    study.freeze(**KEPT)
    board, lab = written(study, "md"), study.lab
    assert "stays hidden until the reveal" in board and "key may make 2 submissions" in board
    assert "Get a copy from whoever published" in board and str(lab.folder) not in board
    check, submit = commands(board)
    lab.ok("export", "ledger.zip")
    lab.write("answers.csv", "id,answer\n" + "".join(f"{i},{a}\n" for i, a in study.key.items()))
    assert lab.ok(*check)["cohort"] == study.id
    lab.ok("append", "submission", lab.ok(*submit)["file"])
    seq = lab.ok("append", "reveal", study.id)["seq"]
    for suffix in ("md", "html", "tex"):
        assert f"was revealed at entry {seq}" in written(study, suffix)


def test_a_pin_from_before_the_results_counts_on_a_board(study):
    pin = study.freeze(arms=["A"], criterion={})
    late = study.record("A", 50).head
    assert "had their pin before the results" in written(study, "md", "--pin", pin)
    for options in ((), ("--pin", late)):
        assert "On the authors' word" in written(study, "md", *options)
    study.join("B", 80)
    board = written(study, "md", "--pin", pin)
    assert "In part on the authors' word" in board
    assert re.search("B .* authors say.*\n.* A .* by a pin", board)


def test_it_says_where_the_ledger_is(study):
    study.freeze(**KEPT)
    address = "https://example.org/sums"
    assert all(address in words for words in commands(written(study, "md", "--address", address)))
    assert "secret" not in written(study, "md", "--address", "https://me:secret@example.org/sums")
    with serve_folder(study.lab.place) as url:
        assert idkmesh_ledger.leaderboard(url).address == url
    assert idkmesh_ledger.leaderboard(study.lab.place).address is None


@pytest.mark.parametrize("is_burned", [False, True])
def test_only_a_board_that_takes_submissions_says_how(study, is_burned):
    study.freeze(**(KEPT if is_burned else {}))
    if is_burned:
        study.lab.ok("append", "burn", study.id, "--cause", "other", "--reason", "it leaked")
    assert "submit" not in written(study, "html")


def test_a_tie_is_marked_between_neighbours_only(study):
    study.freeze(arms=["A"], criterion={})
    study.record("A", 20)
    for arm, right in (("C", range(1, 23)), ("D", 90)):
        study.join(arm, right)
    assert study.board("arm", "apart_from_next") == [("D", True), ("C", False), ("A", None)]
    page = written(study, "html")
    assert re.findall(r'<td class="rank">(\d)<span[^>]*"tie"', page) == ["2"]
    assert "the ends of a run of such pairs may be far apart" in page


def test_voided_items_are_not_counted(study):
    study.freeze(arms=["A"], criterion={"voids": True}, sealed=["key.json"])
    study.record("A", 50)
    study.lab.ok("append", "standings", study.id)
    study.lab.ok("append", "disclosure", study.id, "--item", "q0", "--void", "--text", "no answer")
    assert study.board("score", "items") == [(0.5, 100)]  # as it was when it was published
    assert "on 100 items</span>" in written(study, "html")
    study.lab.ok("append", "reveal", study.id)
    assert study.board("score", "items") == [(49 / 99, 99)]
    assert "1 arm on 99 items (and 1 void)" in study.lab.cli("leaderboard").out
