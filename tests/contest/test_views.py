"""A contest's report and its board: a newcomer finds the result, and the two agree."""

import re

import pytest

from support import tsa
from support.contests import ID, KEY, PRIVATE, PUBLIC


def opening(lab, *options):
    return lab.cli("verify-chain", *options).out.partition("\nSubmissions")[0]


def written(lab, verb, name, *options):
    lab.ok(verb, "-o", name, *options)
    return (lab.folder / name).read_text("utf-8")


@pytest.mark.parametrize(
    ("right", "criterion", "headline"),
    [
        ((2, 5, 3), {}, "bob/1 ranks first"),
        ((5, 2, 5), {}, "ann/1 and cat/1 tie for first"),
        ((4, 4, 4, 4), {}, "4 tie for first"),
        ((2, 5, 3), {"later_arms": {"lower_is_better": True}}, "ann/1 ranks first"),
    ],
)
def test_the_headline_names_whom_the_board_ranks_first(cup, lab, right, criterion, headline):
    cup.freeze(criterion=criterion)
    for name, number in zip(("ann", "bob", "cat", "dan"), right, strict=False):
        cup.enter(name, PRIVATE[:number])
    assert "no winner yet" in opening(lab)
    cup.reveal()
    assert re.search(f"Verdict +{headline}\\.", opening(lab))
    first = [arm for arm, rank in cup.board("arm", "rank") if rank == 1]
    assert re.findall(r"\w+/1", headline) == first or headline.startswith(str(len(first)))


def test_a_report_has_no_later_arm_and_no_key_of_unsaid_kind(cup, lab):
    cup.freeze(criterion={"later_arms": {"pass_if": "mean(new.score) >= 0.3"}})
    cup.enter("ann", KEY)
    cup.enter("bob", PUBLIC)
    cup.reveal()
    assert "Best scores" in opening(lab) and "Latest arm" not in opening(lab)
    assert not re.search(r"\barms?\b|(?<!answer )(?<!signing )\bkey", opening(lab))
    for options in ((), ("--arm", "ann/1")):
        for form in ("md", "tex", "bib", "svg"):
            report = written(lab, "report", f"report.{form}", *options)
            assert not re.search("later arm(?!s:? PASS)|joined later", report, re.IGNORECASE)


def test_no_winner_is_named_by_accuracy_if_something_else_ranks(cup, lab):
    cup.freeze(criterion={"later_arms": {"rank_by": "1 - mean(new.score)"}})
    cup.enter("ann", KEY)
    cup.enter("bob", PUBLIC)
    cup.reveal()
    said = opening(lab)
    assert "names no winner" in said and "It goes by 1 - mean(new.score)" in said


def test_no_winner_is_named_over_a_submission_that_lacks_a_score(cup, lab):
    cup.freeze_judged()
    cup.enter("ann", PRIVATE[:3])
    cup.enter("eve", KEY, q0="crash")  # a public item
    cup.reveal("--skip-unscorable")
    assert cup.board("arm", "rank") == [("eve/1", 1), ("ann/1", 2)]
    said = opening(lab)
    assert "of those with no gap" in said and "names no winner" in said


def test_a_corrected_key_is_on_the_first_screen_until_it_is_taken_back(cup, lab):
    cup.freeze()
    cup.enter("ann", ["q1"])
    cup.enter("bob", [], q1="truth")
    cup.reveal()
    cup.write(key={**KEY, "q1": "truth"})
    lab.ok("append", "amendment", ID, "--reason", "q1 was wrong")
    assert "2 grave cautions" in opening(lab) and "answer key was corrected" in opening(lab)
    assert "ann/1 ranks first, by the uncorrected answer key" in written(lab, "report", "r.svg")
    assert "answer key gives other ranks" in written(lab, "leaderboard", "board.tex")
    cup.write()
    lab.ok("append", "amendment", ID, "--reason", "it was right")
    assert "corrected" not in opening(lab) and "Nothing on the record" in opening(lab)


@pytest.mark.parametrize("is_early", [True, False])
def test_a_pin_or_a_timestamp_counts_only_from_before_the_submissions(cup, lab, is_early):
    authority = tsa.Authority(lab.folder / "authority")

    def anchor():
        with tsa.serve(authority) as url:
            lab.ok("anchor", "--tsa", url)
            lab.ok("anchor", "--forget")

    freeze = cup.freeze()["freeze"]
    if is_early:
        anchor()
    cup.enter("ann", KEY)
    reveal = cup.reveal()["entry"]
    anchor()
    trust = "--tsa-cert", authority.root_pem
    for options in (trust, ("--pin", freeze if is_early else reveal)):
        said = opening(lab, *options)
        assert re.search(f"beforehand\\? +{'Yes' if is_early else 'On the authors'}", said)
        assert ("a record rebuilt afterwards" in said) != is_early
    assert ("attested" in written(lab, "report", "r.tex", *trust)) == is_early


def test_a_submission_with_no_row_keeps_its_grave_caution_and_is_said_not_to_count(cup, lab):
    cup.freeze()
    cup.enter("ann", KEY)
    cup.record_anyway("ann/2", b"noise")
    cup.reveal()
    assert cup.board("arm") == [("ann/1",)]
    for form in ("html", "md", "tex"):
        board = written(lab, "leaderboard", f"board.{form}")
        assert "ann/2, which is not ranked" in board and "Nothing on the record" not in board
    assert "ann/1 ranks first" in opening(lab)
    assert "For ann/2: no score; the final ranking counts another" in written(lab, "report", "r.md")
    assert "left out of the final ranking" in opening(lab, "--arm", "ann/2")


def test_the_timeline_has_each_box_s_outcomes_with_their_submission(cup, lab):
    cup.freeze()
    seqs = [cup.enter(name, KEY)["seq"] for name in ("ann", "bob")]
    with tsa.serve(tsa.Authority(lab.folder / "authority")) as url:
        lab.ok("anchor", "--tsa", url)
        lab.ok("anchor", "--forget")
    cup.reveal()
    events = re.findall(r"\| (\S+) \| (\d+ outcomes?: .*?) \|", written(lab, "report", "r.md"))
    assert events == [
        (str(seqs[0]), "12 outcomes: 12 of arm ann/1"),
        (str(seqs[1]), "12 outcomes: 12 of arm bob/1"),
    ]
