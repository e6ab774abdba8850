"""What `--require` means for a cohort that is about the ranking of its later arms."""

import pytest

from idkmesh_ledger.ledger.format.public_keys import format_public
from support.contests import ID, KEY, PRIVATE, PUBLIC
from support.forgery import Forger
from support.lab import rows


def unmet(lab, requirement, *options):
    """The cause, or "" if the requirement holds."""
    done = lab.cli("--json", "verify-chain", "--require", requirement, *options)
    assert done.codes == ["unmet-requirement"] * done.code
    return " ".join(finding["detail"] for finding in done.json["findings"])


def test_an_honest_contest_meets_what_the_guide_recommends(cup, lab):
    pin = cup.freeze()["freeze"]
    for requirement in ("sound", "preregistered"):
        assert "it has no outcomes" in unmet(lab, requirement, "--pin", pin)
    cup.enter("ann", PUBLIC)
    cup.enter("bob", PRIVATE)
    assert "still-sealed, for ann/1, bob/1" in unmet(lab, "sound")
    assert unmet(lab, "sound", "--allow", "still-sealed") == ""
    assert lab.ok("status")["cohorts"][0]["next"][0] == "serve"
    cup.reveal()
    assert (unmet(lab, "sound"), unmet(lab, "preregistered", "--pin", pin)) == ("", "")
    assert "no pin or trusted anchor" in unmet(lab, "preregistered")

    keeper = lab.write("keeper", format_public(Forger(lab.place).last("freeze").signer))
    assert unmet(lab, "signed", "--signers", keeper) == ""
    assert "no list of signers" in unmet(lab, "signed", "--signers", f"{cup.key('ann')}.pub")
    for released in ("chain-order", "complete", "clean"):
        assert "--arm" in unmet(lab, released)


@pytest.mark.parametrize("arms", [[], ["A"]])
def test_a_pin_must_precede_every_submission(cup, lab, arms):
    cup.freeze(arms=arms)
    late = cup.enter("ann", PUBLIC)["entry"]
    cup.enter("bob", PRIVATE)
    if arms:
        lab.record([{**row, "arm": "A"} for row in cup.rows(PUBLIC)], ID)
    cup.reveal()
    assert "no pin or trusted anchor" in unmet(lab, "preregistered", "--pin", late)
    assert unmet(lab, "preregistered", "--pin", late, "--arm", "bob/1") == ""


@pytest.mark.parametrize("arms", [[], ["A"]])
def test_a_grave_caution_of_any_submission_fails_sound(cup, lab, arms):
    cup.freeze({"per_day": 9, "closes": "2020-01-01T00:00:00Z"}, arms=arms)
    if arms:
        lab.record([{**row, "arm": "A"} for row in cup.rows(PUBLIC)], ID)
    lab.ok("append", "submission", cup.sign("ann", PUBLIC), "--waive")
    cup.reveal()
    assert "outside-policy, for ann/1" in unmet(lab, "sound")
    assert unmet(lab, "sound", "--allow", "outside-policy") == ""


def test_so_does_a_bad_box_and_a_late_key_that_changes_a_rank(cup, lab):
    cup.freeze()
    cup.enter("ann", PRIVATE[:1])
    cup.enter("cat", PRIVATE[1:2])
    cup.record_anyway("bob/1", cup.forged_box("bob", 2))
    cup.reveal()
    assert "bad-box, for bob/1" in unmet(lab, "sound")
    cup.write(key={**KEY, PRIVATE[0]: "other"})
    lab.ok("append", "amendment", ID, "--reason", "a slip")
    assert "rank-in-doubt, for ann/1" in unmet(lab, "sound", "--allow", "bad-box")
    assert unmet(lab, "sound", "--allow", "bad-box", "--allow", "rank-in-doubt") == ""


def test_any_cohort_with_no_frozen_arm_is_judged_by_its_later_ones(lab):
    frozen = lab.freeze(arms=[], criterion={})["freeze"]
    announced = lab.ok("append", "arm", "quiz", "new")["entry"]
    assert "it has no outcomes" in unmet(lab, "sound")
    lab.record(rows("new"))
    assert (unmet(lab, "sound"), unmet(lab, "preregistered", "--pin", announced)) == ("", "")
    assert "for new, no pin" in unmet(lab, "preregistered", "--pin", frozen)
