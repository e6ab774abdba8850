"""Standings on the public part, the final ranking on the private part, and a corrected key."""

from unittest.mock import patch

import pytest

import idkmesh_ledger
from idkmesh_ledger.core.verdicts.ranking import Ranker
from support.contests import ID, KEY, PRIVATE, PUBLIC, SPLIT
from support.forgery import Forger
from support.lab import ANSWERS, Lab, files_of, rows
from support.studies import Study


def test_one_who_fits_only_the_public_part_leads_the_standings_and_loses(cup, lab):
    cup.freeze(criterion={"later_arms": {"pass_if": "mean(new.score) >= 0.3"}})
    cup.enter("fitted", [*PUBLIC, "q5", "q11"])
    cup.enter("honest", PUBLIC[:2] + PRIVATE[:3])
    assert cup.standings() == {"fitted/1": 1.0, "honest/1": 0.5}
    assert cup.board("arm", "basis", "items") == [
        ("fitted/1", "keeper", None),
        ("honest/1", "keeper", None),
    ]
    cup.reveal()
    final = cup.board("arm", "rank", "score", "public_score", "items", "blind")
    assert final == [("honest/1", 1, 0.5, 0.5, 6, True), ("fitted/1", 2, 0.0, 1.0, 6, True)]
    verdicts = [lab.ok("verdict", ID, "--arm", arm) for arm in ("fitted/1", "honest/1")]
    assert [(each["verdict"], each["result"]["n"]) for each in verdicts] == [
        ("FAIL", 6),
        ("PASS", 6),
    ]
    assert lab.ok("reproduce")["complete"]


@pytest.mark.parametrize(("final", "counted"), [("last", "ann/9"), ("best", "ann/3")])
def test_one_entry_counts_for_each_key_whatever_order_the_keeper_takes_them_in(cup, final, counted):
    cup.freeze({"final": final})
    for arm, right in (
        ("ann/9", PUBLIC[:1]),
        ("ann/3", PUBLIC),
        ("ann/2", KEY),
        ("ann/4", PRIVATE),
    ):
        cup.enter(arm, right)
    cup.record_anyway("ann/10", b"noise")
    assert len(cup.board("arm")) == 5
    cup.reveal()
    assert cup.board("arm") == [(counted,)]
    contest = idkmesh_ledger.leaderboard(cup.place).contest
    assert (contest["keys"], contest["submissions"]) == (1, 5)


def test_without_a_split_every_item_counts_twice_over(cup):
    cup.freeze({"split": None})
    cup.enter("ann", PRIVATE)
    assert cup.standings() == {"ann/1": 0.5}
    cup.reveal()
    assert cup.board("score", "items", "public_score") == [(0.5, 12, None)]


def test_a_frozen_arm_stands_beside_the_entrants_and_may_be_compared_with_them(cup, lab):
    cup.freeze(arms=["old"], criterion={"later_arms": {"rank_by": "mean(new.score - old.score)"}})
    cup.enter("ann", KEY)
    assert cup.standings() == {}
    lab.record([{**row, "arm": "old"} for row in cup.rows(PUBLIC[:1] + PRIVATE[:3])], ID)
    assert cup.standings() == {"old": 0.0, "ann/1": 0.75}
    cup.reveal()
    assert cup.board("arm", "score") == [("ann/1", 0.5), ("old", 0.0)]


def test_values_that_the_criterion_compares_with_the_key_travel_in_the_box_too(cup, lab):
    cup.freeze(
        plan={"evaluator": "measured@1", "key": "key.csv"},
        values={"answer": "text"},
        criterion={"later_arms": {"rank_by": "mean(new.answer == key)"}},
    )
    cup.enter("ann", PUBLIC[:3] + PRIVATE[:3])
    assert cup.standings() == {"ann/1": 0.75}
    assert not any(b"gold-" in content for content in files_of(lab.place).values())
    cup.reveal()
    assert cup.board("score") == [(0.5,)]


def test_a_standing_on_all_the_items_is_false(cup, lab):
    cup.freeze()
    cup.enter("ann", [*PRIVATE, "q5", "q11"])
    cup.forge_standing("ann/1", 8 / 12)
    assert lab.refused("append", "reveal", ID)["code"] == "wrong-score"


def test_the_table_shows_nothing_of_a_box_until_the_reveal_and_then_all(cup, lab):
    cup.freeze()
    entry = cup.enter("ann", PUBLIC)["entry"]
    shut = idkmesh_ledger.outcomes(ID, lab.place)
    assert {(r["status"], r["answer"], r["key"], r["score"]) for r in shut} == {
        ("sealed", None, None, None)
    }
    assert "item.usage" not in shut[0]
    cup.reveal()
    opened = idkmesh_ledger.outcomes(ID, lab.place, where='item.usage == "public"')
    found = [(row["item"], row["answer"], row["score"], row["entry"]) for row in opened]
    assert found == [(item, KEY[item], 1.0, entry) for item in PUBLIC]


def standings_computed(lab, cohort):
    with patch.object(Ranker, "standing", autospec=True, side_effect=Ranker.standing) as standing:
        lab.ok("append", "standings", cohort)
    return [call.args[1] for call in standing.call_args_list]


def test_a_new_standing_computes_no_earlier_one(cup, lab):
    cup.freeze()
    study = Study(lab, size=10)
    study.freeze(sealed=["key.json"])
    for name in ("ann", "bob", "cat"):
        cup.enter(name, KEY)
        study.submit(name, 5)
        assert standings_computed(lab, ID) == [f"{name}/1"]
        assert standings_computed(lab, study.id) == [name]


def test_a_key_is_corrected_after_the_reveal_and_the_frozen_one_still_ranks(cup, lab):
    cup.freeze()
    cup.enter("ann", ["q1"])
    cup.enter("bob", [], q1="truth")
    corrected = {**KEY, "q1": "truth"}
    cup.write(key=corrected)
    too_early = lab.refused("append", "amendment", ID, "--reason", "x")["detail"]
    assert "key.csv is still sealed. It can be corrected after" in too_early
    cup.reveal()
    cup.write(key=corrected, split={**SPLIT, "q1": "public"})
    assert "the split" in lab.refused("append", "amendment", ID, "--reason", "x")["detail"]

    cup.write(key=corrected)
    receipt = lab.ok("append", "amendment", ID, "--reason", "q1 was wrong")
    assert (receipt["changed"], receipt["before_outcomes"]) == (["key"], False)
    assert cup.board("arm", "rank", "corrected") == [
        ("ann/1", 1, {"score": 0.0, "rank": 2}),
        ("bob/1", 2, {"score": 1 / 6, "rank": 1}),
    ]
    assert "judged by the frozen key, and not" in cup.cautions("ann/1")["amended"]["detail"]
    assert "judged by" not in lab.cli("leaderboard").out  # which says it once, for all arms
    assert lab.ok("reproduce")["complete"]
    assert lab.ok("check", ID)["ok"]

    cup.write()
    assert lab.ok("append", "amendment", ID, "--reason", "it was right")["changed"] == ["key"]
    assert cup.board("corrected") == [(None,), (None,)]


def test_reproduce_finds_a_corrected_file_whose_split_is_another(cup, lab):
    cup.freeze()
    cup.reveal()
    file = cup.write(key={**KEY, "q1": "truth"}).with_name("key.csv")
    lab.ok("append", "amendment", ID, "--reason", "q1 was wrong")
    forger = Forger(lab.place)
    moved = forger.put(file.read_bytes().replace(b"truth,private", b"truth,public"))
    forger.append("amendment", {**forger.last("amendment").body, "key_file": moved})
    assert "split" in lab.cli("reproduce", "--json").json["findings"][0]["detail"]


@pytest.mark.parametrize("rules", [2, 3])
def test_any_sealed_key_of_rules_3_can_be_corrected_once_it_is_revealed(tmp_path, rules):
    lab = Lab(tmp_path, rules=rules)
    lab.freeze(sealed=["key.json"])
    lab.record(rows("A", wrong=["q1", "q2"]) + rows("B"))
    lab.ok("append", "reveal", "quiz")
    assert lab.ok("verdict", "quiz")["verdict"] == "PASS"
    lab.write("quiz/key.json", {**ANSWERS, "q1": "maybe"})
    words = "append", "amendment", "quiz", "--reason", "q1 was wrong"
    if rules == 2:
        assert lab.refused(*words)["code"] == "already-frozen"
        return
    assert lab.ok(*words)["verdict"] == "FAIL"
    claim = lab.claim()
    assert claim["verdict"] == "PASS"
    assert "amended" in [each["code"] for each in claim["cautions"] if each["grave"]]
    assert lab.ok("reproduce")["ok"]


def test_no_amendment_brings_a_key_while_that_is_sealed(cup, lab):
    cup.freeze()
    cup.write(title="The cup")
    lab.ok("append", "amendment", ID, "--reason", "a title")
    forger = Forger(lab.place)
    last = forger.last("amendment")
    key = forger.put(b"\xa1x" * len(KEY))
    entry = forger.append("amendment", {**last.body, "freeze": last.id, "key": key})
    assert lab.findings() == [("already-frozen", entry.seq)]


def test_a_report_tells_the_two_parts_apart_and_leads_with_the_entries_that_count(cup, lab):
    cup.freeze()
    cup.enter("ann", KEY)
    cup.enter("ann", PUBLIC + PRIVATE[:3])
    cup.enter("bob", PUBLIC)
    cup.standings()
    sealed = lab.cli("verify-chain").out
    assert "ann/1's score on the public part is 1" in sealed
    assert "3 submissions, no winner yet" in sealed and "ranks first." not in sealed
    cup.reveal()
    opening, _, rest = lab.cli("verify-chain").out.partition("\nSubmissions")
    assert "ann/2 ranks first. That is by the final scores." in opening
    assert "ann/2's accuracy is 0.5" in opening
    assert "ann/1" not in opening
    assert "Contest cup, 6 private items of 12, 3 submissions from 2 signing keys" in opening
    assert rest.count("another submission by the same signer") == 1
    assert "3 submissions from 2 signing keys" in rest
    lab.ok("report", "-o", "report.md")
    report = (lab.folder / "report.md").read_text()
    assert "6 private items, in this order" in report
    assert "scored on the private part: 6 of 12 items" in report


def test_an_opening_that_later_arms_head_names_those_that_failed(cup, lab):
    cup.freeze(criterion={"later_arms": {"pass_if": "mean(new.score) >= 0.3"}})
    for name, right in (("ann", PUBLIC), ("bob", ()), ("cat", KEY)):
        cup.enter(name, right)
    cup.reveal()
    for name in ("ann", "bob", "cat"):
        lab.ok("verdict", ID, "--arm", f"{name}/1")
    assert "judged alone. FAIL: bob/1, ann/1.\n" in lab.cli("verify-chain").out


def test_a_contest_with_repeats_errors_metrics_and_sealed_items_shows_in_every_view(cup, lab):
    plan = {"evaluator": "answer-key@3", "key": "key.csv", "match": "text"}
    cup.freeze(plan=plan, repeats=2, metrics=["tokens"], sealed=["key.csv", "items.csv"])
    words = cup.words("ann", KEY)
    given = [{**row, "repeat": n, "tokens": 7} for row in cup.rows(KEY) for n in (1, 2)]
    lab.write("ann.jsonl", [{"item": "q0", "repeat": 1, "error": "timeout"}, *given[1:]])
    lab.ok("append", "submission", lab.ok(*words)["file"])
    assert cup.standings() == {"ann/1": 7 / 8}
    views = [["leaderboard", "-o", f"board.{form}"] for form in ("html", "md", "csv", "tex")]
    views += [["report", "-o", f"report.{form}"] for form in ("html", "md", "tex", "svg")]
    views += [["verify-chain"], ["verify-chain", "--arm", "ann/1"], ["reproduce"], ["log"]]
    assert [view for view in views if lab.cli(*view).code] == []
    cup.reveal()
    assert [view for view in views if lab.cli(*view).code] == []
    assert cup.board("score", "public_score", "errors") == [(1.0, 7 / 8, 1)]
