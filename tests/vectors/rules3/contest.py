"""Contests, and a key that is corrected after its reveal. A box differs each time it is sealed."""

from unittest.mock import patch

from bench import vector

from idkmesh_ledger.audit.submission_file import read_submission
from support.contests import FICKLE_JUDGE, ID, KEY, PRIVATE, PUBLIC, Contest
from support.lab import ANSWERS, rows

CLAIM = "rules contest"
RUNNING = {ID: ("frozen", "chain-order", None)}
# A later arm's verdict is checked by the rules, so it shows what a verifier made of its box.
RULE = {"later_arms": {"pass_if": "mean(new.score) >= 0.5"}}


def _contest(lab, **terms):
    for name in ("ann", "bob", "eve"):
        lab.key(f"{name}.key")
    cup = Contest(lab)
    cup.freeze(terms, criterion=RULE)
    return cup


def _verdict(lab, arm, expected, *options):
    assert lab.ok("verdict", ID, "--arm", arm, *options)["verdict"] == expected


@vector(also=CLAIM)
def contest_still_sealed(lab):
    """Two boxes and their standings, before the reveal."""
    cup = _contest(lab, closes="2099-01-01T00:00:00Z", per_day=5)
    cup.enter("ann", PRIVATE)
    cup.enter("bob", PUBLIC)
    cup.standings()
    return RUNNING


@vector(also=CLAIM)
def contest_revealed(lab):
    """Standings hold on the public part, and verdicts on the private. A key is corrected."""
    cup = _contest(lab, final="best")
    for name, right in (("ann", PRIVATE), ("bob", PUBLIC), ("ann", PUBLIC[:1] + PRIVATE[:4])):
        cup.enter(name, right)
    cup.standings()
    cup.reveal()
    _verdict(lab, "ann/2", "PASS")
    _verdict(lab, "bob/1", "FAIL")
    cup.write({"final": "best"}, key={**KEY, "q1": "guess-q1"}, criterion=RULE)
    lab.ok("append", "amendment", ID, "--reason", "The answer to q1 was wrong.")
    return RUNNING


@vector(also="rules cautions")
def contest_revealed_early(lab):
    """The rules take a reveal before the deadline, and the claim has a grave caution."""
    cup = _contest(lab, closes="2099-01-01T00:00:00Z")
    cup.enter("ann", PRIVATE)
    cup.reveal()
    return RUNNING


@vector(also=CLAIM)
def contest_by_a_script(lab):
    """A standing has `scores`, which no rule reads. The reveal states the script's scores."""
    lab.key("ann.key")
    cup = Contest(lab)
    cup.freeze_judged(script=FICKLE_JUDGE.replace("random.random()", "0.5"))
    cup.enter("ann", PUBLIC)
    cup.standings()
    cup.reveal()
    return RUNNING


def _has_no_score(cup):
    cup.reveal()
    _verdict(cup.lab, "eve/1", "INCOMPLETE", "--incomplete", "Its box is bad.")
    return RUNNING


@vector(also=CLAIM)
def bad_box(lab):
    """A box that does not open was recorded anyway. It has no score, and blocks nothing."""
    cup = _contest(lab)
    cup.record_anyway("eve/1", bytes(range(200)))
    cup.enter("ann", KEY)
    cup.standings()
    return _has_no_score(cup)


@vector(also=CLAIM)
def copied_box(lab):
    """An entrant signed a rival's box. It names another key, so the copy has no score."""
    cup = _contest(lab)
    cup.enter("ann", KEY)
    cup.record_anyway("eve/1", read_submission(lab.folder / "ann.submission").box)
    return _has_no_score(cup)


@vector(also=CLAIM)
def box_of_another_counter(lab):
    """An entrant signed, as number 1, a box that says 2. It has no score."""
    cup = _contest(lab)
    cup.record_anyway("eve/1", cup.forged_box("eve", 2))
    return _has_no_score(cup)


def _record_with_last_row(cup, name, **last):
    boxed = [{"item": q, "repeat": 1, "candidate": {"answer": a}} for q, a in KEY.items()]
    boxed[-1].update(last)
    cup.record_anyway(f"{name}/1", cup.forged_box(name, 1, boxed))


@vector(also=CLAIM)
def box_with_a_tiny_number(lab):
    """A metric of 1e-20 is good. One of 9e-21 makes its box bad."""
    cup = _contest(lab)
    _record_with_last_row(cup, "ann", metrics={"cost": 1e-20})
    _record_with_last_row(cup, "eve", metrics={"cost": 9e-21})
    _has_no_score(cup)
    _verdict(lab, "ann/1", "PASS")
    return RUNNING


@vector(also=CLAIM)
def box_with_a_later_character(lab):
    """An answer has a letter that only a later Unicode may compose."""
    cup = _contest(lab)
    _record_with_last_row(cup, "eve", candidate={"answer": "\U000105d2"})
    return _has_no_score(cup)


@vector("wrong-score")
def standing_for_a_copied_box(lab):
    """The keeper gave a copied box the standing of the original."""
    cup = _contest(lab)
    cup.enter("ann", KEY)
    cup.record_anyway("eve/1", read_submission(lab.folder / "ann.submission").box)
    cup.forge_standing("eve/1")
    return cup.forge_reveal().seq


@vector("wrong-score")
def false_standing_in_a_contest(lab):
    """The standing is true of the private part, and false of the public one."""
    cup = _contest(lab)
    cup.enter("ann", PRIVATE)
    cup.forge_standing("ann/1")
    return cup.forge_reveal().seq


@vector("bad-signature")
def edited_counter(lab):
    """The keeper raised a submission's counter, to make it the last."""
    cup = _contest(lab)
    submission = read_submission(cup.sign("ann", KEY))
    lab.forger.put(submission.box)
    return lab.forger.append("submission", {**submission.body, "arm": "ann/9"}).seq


@vector("bad-reveal")
def wrong_secret(lab):
    """The salt opens the commitment, but its secret does not give the frozen `box_key`."""
    with patch("idkmesh_ledger.write.define.freezing.box_secret", lambda salt: salt):
        cup = _contest(lab)
    return cup.forge_reveal().seq


@vector("name-taken")
def name_of_another_key(lab):
    """A second key uses a name, in other capitals."""
    cup = _contest(lab)
    cup.enter("ann", KEY)
    return cup.record_anyway("Ann/2", cup.forged_box("eve", 2), key="eve").seq


@vector("closed")
def box_after_the_reveal(lab):
    """A contest takes no submission once its key is public."""
    cup = _contest(lab)
    cup.reveal()
    return cup.record_anyway("eve/1", cup.forged_box("eve", 1)).seq


@vector("closed")
def outcome_for_a_refused_box(lab):
    """A branch's box came too late, and left an empty track. No outcome can fill that."""
    cup = _contest(lab)
    branch = lab.branch()
    branch.key("eve.key")
    Contest(branch).enter("eve", KEY)
    cup.reveal()
    lab.ok("rejoin", branch.place)
    about = {"cohort": ID, "freeze": lab.forger.last("freeze").id, "arm": "eve/1"}
    answer = {"item": "q1", "repeat": 1, "try": 1, "candidate": {"answer": KEY["q1"]}, "score": 1}
    return lab.forger.append("outcome", about | answer).seq


def _amended_while_a_branch_took(lab, submit):
    branch = lab.branch()
    branch.key("eve.key")
    submit(branch)
    lab.ok("append", "amendment", ID, "--reason", "A better title.")
    lab.ok("rejoin", branch.place)
    return {ID: ("frozen", "retrospective", None)}


@vector(also=CLAIM)
def box_under_another_freeze(lab):
    """A branch took a box under terms that were amended here. Its keeper could have read it."""
    _contest(lab).write(criterion=RULE, title="The Cup")
    return _amended_while_a_branch_took(lab, lambda branch: Contest(branch).enter("eve", KEY))


@vector()
def submission_under_another_freeze(lab):
    """The same with open answers. They expose the items of a later cohort."""

    def submit(branch):
        answers = [{"item": item, "answer": answer} for item, answer in ANSWERS.items()]
        file = branch.write("eve.jsonl", answers)
        branch.ok("submit", ID, file, "--arm", "eve", "--key", "eve.key", "-o", "eve.submission")
        branch.ok("append", "submission", "eve.submission")

    lab.freeze(ID)
    lab.cohort_file(ID, title="The Cup")
    states = _amended_while_a_branch_took(lab, submit)
    lab.freeze("later")
    return states | {"later": ("frozen", "chain-order", None)}


@vector("malformed")
def contest_with_no_box_key(lab):
    """A contest's freeze publishes no key for its boxes."""
    _contest(lab)
    seq = lab.forger.last("freeze").seq
    lab.forger.rewrite(lambda entry: {k: v for k, v in entry.body.items() if k != "box_key"})
    return seq


@vector(also="rules cautions")
def revealed_key_corrected(lab):
    """An amendment corrects a key that was sealed. It does not govern, and would give FAIL."""
    lab.freeze(sealed=["key.json"])
    lab.record(rows("A", ["q1", "q2"]) + rows("B"))
    lab.ok("append", "reveal", "quiz")
    lab.ok("verdict", "quiz")
    lab.write("quiz/key.json", {**ANSWERS, "q1": "maybe"})
    lab.ok("append", "amendment", "quiz", "--reason", "The answer to q1 was wrong.")
    return {"quiz": ("concluded", "chain-order", "PASS")}
