"""The leaderboard: its order, its ties, and names that stay text in every form."""

import csv
import re

import pytest

import idkmesh_ledger
from support.lab import Lab, rows

ITEMS = {f"q{n}": "yes" for n in range(40)}
NAMES = ["=1+1", "a;@b", "<script>x</script>", r"\input{x} & 5%", "[x](y) | *z*"]


def answered(arm, right, first=0):
    is_right = range(first, first + right)
    return [
        {"item": item, "arm": arm, "answer": "yes" if n in is_right else "no"}
        for n, item in enumerate(ITEMS)
    ]


def join(lab, arm, outcomes):
    lab.ok("append", "arm", "quiz", arm)
    lab.record(outcomes)


def test_arms_are_ranked_and_neighbours_are_compared_in_pairs(lab):
    lab.freeze(answers=ITEMS)
    lab.record(answered("A", 20) + answered("B", 28))
    join(lab, "shuffled", answered("shuffled", 20, first=20))
    join(lab, "withheld", answered("withheld", 40)[:39])
    lab.ok("append", "arm", "quiz", "abandoned")

    found = idkmesh_ledger.leaderboard(lab.place).arms
    assert [(r.arm, r.rank, r.score, r.missing, r.apart_from_next) for r in found] == [
        ("B", 1, 0.7, 0, True),
        ("A", 2, 0.5, 0, False),
        ("shuffled", 2, 0.5, 0, None),
        ("withheld", None, None, 1, None),
        ("abandoned", None, None, 40, None),
    ]
    # The binomial's 2.5% and 97.5% points. The intervals overlap, so only pairing parts B from A.
    assert (found[1].low, found[1].high) == pytest.approx((0.35, 0.65), abs=0.026)
    assert found[0].low < found[1].high
    assert re.search(r"2 ~ +A +0\.5 ", lab.cli("leaderboard").out)


def test_it_says_how_far_the_intervals_have_come(lab):
    heard = []

    class Listener(idkmesh_ledger.Console):
        def progress(self, *step):
            heard.append(step)

    lab.freeze(answers=ITEMS)
    lab.record(answered("A", 20) + answered("B", 28))
    idkmesh_ledger.leaderboard(lab.place, console=Listener())
    activities = ("ranking arms", "computing intervals")
    assert heard[-4:] == [(activity, done, 2) for activity in activities for done in (1, 2)]


def test_the_frozen_rank_by_decides(lab):
    later = {"rank_by": "mean(new.cost)", "lower_is_better": True}
    lab.freeze(metrics=["cost"], criterion={"later_arms": later})
    lab.record([{**row, "cost": n} for arm, n in (("A", 9), ("B", 2)) for row in rows(arm)])
    join(lab, "C", [{**row, "cost": 5} for row in rows("C")])
    found = [(row["arm"], row["score"], row["basis"]) for row in lab.ok("leaderboard")["arms"]]
    assert found == [("B", 2, "asserted"), ("C", 5, "asserted"), ("A", 9, "asserted")]
    lab.ok("leaderboard", "-o", "board.html")


def test_it_verifies_first_and_overwrites_only_its_own_files(lab):
    lab.conclude()
    for suffix in ("html", "md", "csv", "tex"):
        lab.ok("leaderboard", "-o", f"board.{suffix}")
        lab.ok("leaderboard", "-o", f"board.{suffix}")
        lab.refused("leaderboard", "-o", lab.write(f"paper.{suffix}", "mine"), exit_code=2)
    lab.refused("leaderboard", "-o", "board.pdf", exit_code=2)
    lab.freeze("other", topic="other")
    lab.refused("leaderboard", exit_code=2)
    (lab.place / "checkpoint").write_bytes(b"damaged")
    lab.refused("leaderboard", "--cohort", "quiz", "-o", "new.html")
    assert not (lab.folder / "new.html").exists()


def test_a_rules_1_cohort_has_a_leaderboard(tmp_path):
    lab = Lab(tmp_path / "old", rules=1)
    lab.conclude()
    assert [(row["arm"], row["score"]) for row in lab.ok("leaderboard")["arms"]] == [
        ("B", 1),
        ("A", 0.5),
    ]


def test_names_stay_text(lab):
    lab.freeze(arms=NAMES, criterion={}, title=NAMES[2])

    def written(suffix):
        lab.ok("leaderboard", "-o", f"board.{suffix}")
        return (lab.folder / f"board.{suffix}").read_text()

    cells = [row["arm"] for row in csv.DictReader(written("csv").splitlines())]
    assert cells == ["'=1+1", "a;'@b", *NAMES[2:]]
    assert "<script>" not in written("html") and "&lt;script&gt;x" in written("html")
    assert r"\textbackslash{}input\textbraceleft{}x\textbraceright{} \& 5\%" in written("tex")
    assert r"\input" not in written("tex")
    assert r"\[x\](y) \| \*z\*" in written("md") and r"\<script>" in written("md")
