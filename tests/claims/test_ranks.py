"""Where a rank is the result, whatever could change it is grave."""

import pytest

from support.contests import ID, KEY, PRIVATE, Contest
from support.lab import Lab
from support.studies import Study


def grave(cup, arm):
    return {code: each["detail"] for code, each in cup.cautions(arm).items() if each["grave"]}


@pytest.mark.parametrize("criterion", [{}, {"later_arms": {"pass_if": "mean(new.score) < 0.9"}}])
def test_a_corrected_key_is_grave_for_the_entries_that_it_moves(lab, criterion):
    cup = Contest(lab)
    cup.freeze(criterion=criterion)
    cup.enter("cat", KEY)  # passed over, so it moves nobody
    cup.enter("cat", PRIVATE[1:5])
    cup.enter("ann", ["q1"])
    cup.enter("bob", [], q1="truth")
    cup.reveal()

    def correct(**answers):
        cup.write(key={**KEY, **answers}, criterion=criterion)
        return lab.ok("append", "amendment", ID, "--reason", "a slip")["seq"]

    seq = correct(q1="truth")
    moved = f"under the late terms of entry {seq}, ann/1 would go from rank 2 to 3"
    assert grave(cup, "ann/1") == {"rank-in-doubt": moved}
    assert grave(cup, "cat/2") == {}
    assert lab.cli("verify-chain", "--arm", "bob/1", "--require", "sound").code == 1
    correct(q0="truth")  # a public item
    assert grave(cup, "ann/1") == grave(cup, "bob/1") == {}


@pytest.mark.parametrize("rules", [2, 3])
@pytest.mark.parametrize(("item", "decides"), [("q0", True), ("q9", False)])
@pytest.mark.parametrize("void", [[], ["--void"]])
def test_an_item_that_decides_a_rank_is_grave_where_no_rule_judges(
    tmp_path, rules, item, decides, void
):
    study = Study(Lab(tmp_path, rules=rules), size=10)
    study.freeze(arms=["A"], criterion={"voids": True})
    study.record("A", 5)
    study.join("C", range(1, 5))
    study.lab.ok("append", "disclosure", study.id, "--item", item, "--text", "unclear", *void)
    assert study.grave(arm="C") == ({"rank-in-doubt"} if decides else set())
    assert study.grave() == set()  # A is first either way
    assert study.meets("clean", arm="C", allow="disclosures") == (not decides or rules == 2)


def test_a_late_change_of_the_ranking_is_grave_for_frozen_arms_with_no_rule(study):
    study.freeze(criterion={})
    study.win()
    study.amend(criterion={}, title="Another title")
    assert study.grave() == set()
    study.amend(criterion={"later_arms": {"lower_is_better": True}})
    assert "A would go from rank 2 to 1, B would" in study.detail("rank-in-doubt")


def test_a_gate_has_verdicts_and_no_rank_to_doubt(study):
    study.freeze(arms=["A"], criterion={"later_arms": {"pass_if": "mean(new.score) > 0.2"}})
    study.record("A", range(1, 50))
    study.join("C", 50)
    study.lab.ok("append", "disclosure", study.id, "--item", "q0", "--text", "unclear")
    assert study.grave() == study.grave(arm="C") == set()


@pytest.mark.parametrize(
    ("terms", "reranks"),
    [({"criterion": {"later_arms": {"lower_is_better": True}}}, True), ({"title": "New"}, False)],
)
def test_a_later_arm_is_held_to_the_ranking_that_was_pinned(study, terms, reranks):
    frozen = {"arms": [], "criterion": {}}
    pin = study.freeze(**frozen)
    study.amend(**frozen | terms)
    study.join("C", 30)
    study.join("D", 60)
    expected = {"terms-not-pinned"} if reranks else set()
    assert study.grave(pins=pin) == study.grave(pins=pin, arm="C") == expected
