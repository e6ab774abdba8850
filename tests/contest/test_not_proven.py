"""What a reader of a contest is told still rests on its keeper."""

import pytest

import idkmesh_ledger
from support.contests import ID, KEY

OF_EVERY_CONTEST = [
    "that each key is another person's, or that none is the keeper's",
    "that the keeper leaked no answer, and ignored no submission",
    "that the keeper, who can open every box, showed none to a rival",
    "that the deadline and the daily quota were kept: they go by the keeper's clock",
]
OF_AN_OPEN_END = "that the end of cup favours nobody: with no deadline, its keeper chooses when"
ALL = [*OF_EVERY_CONTEST, OF_AN_OPEN_END]


def printed(lab, *options):
    return " ".join(lab.cli("verify-chain", *options).out.split())


def among(said):
    return [sentence for sentence in ALL if sentence in said]


@pytest.mark.parametrize(
    ("closes", "expected"), [("2099-01-01T00:00:00Z", OF_EVERY_CONTEST), (None, ALL)]
)
def test_every_view_of_a_contest_says_what_is_not_proven(cup, lab, closes, expected):
    cup.freeze({"closes": closes})
    cup.enter("ann", KEY)
    assert among(printed(lab)) == expected
    cup.reveal()
    for options in ((), ("--arm", "ann/1")):
        assert among(printed(lab, *options).partition("Not proven")[2]) == expected
        assert among(lab.ok("verify-chain", *options)["not_proven"]) == expected
    assert among(idkmesh_ledger.leaderboard(lab.place, cohort=ID).not_proven) == expected
    lab.ok("report", "-o", "report.md")
    report = (lab.folder / "report.md").read_text("utf-8")
    assert ("the keeper chooses when it ends" in report) == (closes is None)


def test_a_contest_with_no_deadline_is_sound_whenever_it_ends(cup, lab):
    cup.freeze()
    cup.enter("ann", KEY)
    cup.reveal()
    assert lab.cli("verify-chain", "--require", "sound").code == 0


def test_none_of_it_is_said_of_another_cohort(cup, lab):
    cup.freeze()
    lab.freeze("quiz")
    assert among(printed(lab, "--cohort", "quiz")) == []
