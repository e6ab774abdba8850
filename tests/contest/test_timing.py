"""When a contest's pin, anchor and reveal came, and what its own claim makes of that."""

from datetime import UTC, datetime, timedelta

import pytest

from support import tsa
from support.contests import ID, KEY, PUBLIC
from support.studies import Study


def anchor(lab):
    """Gives the options that trust it."""
    authority = tsa.Authority(lab.folder / "authority")
    with tsa.serve(authority) as url:
        lab.ok("anchor", "--tsa", url)
        lab.ok("anchor", "--forget")
    return "--tsa-cert", authority.root_pem


def grave(lab, *options):
    return [each["code"] for each in lab.claim(ID, *options)["cautions"] if each["grave"]]


def in_days(days):
    return f"{datetime.now(UTC) + timedelta(days):%Y-%m-%dT%H:%M:%SZ}"


@pytest.mark.parametrize("arms", [[], ["A"]])
def test_evidence_from_after_a_submission_preregisters_no_contest(cup, lab, arms):
    early = cup.freeze(arms=arms)["freeze"]
    late = cup.enter("ann", KEY)["entry"]
    trust = anchor(lab)
    if arms:
        lab.record([{**row, "arm": "A"} for row in cup.rows(PUBLIC)], ID)
    assert lab.claim(ID, "--pin", early)["assurance"] == "preregistered"
    for options in (trust, ("--pin", late)):
        claim = lab.claim(ID, *options)
        assert (claim["assurance"], claim["order"]) == ("ordered", "chain-order")


def test_nor_does_evidence_from_after_the_reveal(cup, lab):
    cup.freeze()
    trust = anchor(lab)
    late = cup.reveal()["entry"]
    assert lab.claim(ID, *trust)["order"] == "anchored"
    assert lab.claim(ID, "--pin", late)["assurance"] == "ordered"


def test_frozen_arms_answer_for_themselves_once_they_have_results(lab):
    study = Study(lab, size=10)
    study.freeze()
    study.join("C", 5)
    pin = lab.ok("verify-chain")["head"]
    assert study.claim(pins=pin).assurance == "ordered"
    study.record("A", 5)
    assert study.claim(pins=pin).assurance == "preregistered"


@pytest.mark.parametrize(("days", "is_early"), [(0, True), (20, False)])
def test_a_reveal_before_the_deadline_is_grave_for_every_entry(cup, lab, clock, days, is_early):
    cup.freeze({"closes": in_days(10)})
    cup.enter("ann", KEY)
    clock.advance(days)
    cup.reveal()
    assert grave(lab) == ["revealed-early"] * is_early
    assert lab.cli("verify-chain", "--arm", "ann/1", "--require", "sound").code == is_early


def test_an_anchor_belies_a_reveal_that_was_dated_ahead(cup, lab, clock):
    cup.freeze({"closes": in_days(10)})
    cup.enter("ann", KEY)
    clock.advance(20)
    cup.reveal()
    clock.advance(-20)
    trust = anchor(lab)
    assert (grave(lab), grave(lab, *trust)) == ([], ["revealed-early"])
