"""A keeper's ledger: submissions, standings, and the reveal that checks them."""

import json

from bench import vector
from invalid import forge

from support.lab import rows


def _submitted(lab, arm="C"):
    """A submission's file, by a key that is not the ledger's."""
    lab.key("outsider")
    answers = lab.write("mine.jsonl", rows(arm, ["q1"]))
    lab.ok("submit", "quiz", answers, "--arm", arm, "--key", "outsider", "-o", f"{arm}.json")
    return lab.folder / f"{arm}.json"


def _kept(lab):
    lab.freeze(arms=["A"], criterion={}, sealed=["key.json"], submissions=1)
    lab.record(rows("A", ["q1", "q2"]))


def _forge_submission(lab, said):
    body = {name: said[name] for name in said if name not in ("format", "ledger", "rows")}
    return forge(lab, "submission", **{**body, "answers": lab.forger.put(said["rows"])})


@vector(also="rules later_arms")
def kept_and_revealed(lab):
    """An outsider submits blind, the keeper publishes standings, and the reveal bears them out."""
    _kept(lab)
    lab.ok("append", "submission", _submitted(lab))
    lab.ok("append", "standings", "quiz")
    lab.ok("append", "reveal", "quiz")
    return {"quiz": ("frozen", "chain-order", None)}, {}


@vector("bad-signature")
def submitted_answer_edited(lab):
    """The keeper corrects one of a submitter's answers."""
    _kept(lab)
    said = json.loads(_submitted(lab).read_text())
    said["rows"][0]["candidate"]["answer"] = "yes"
    return _forge_submission(lab, said)


@vector("over-quota")
def second_submission_of_a_key(lab):
    """The cohort takes one submission from each key."""
    _kept(lab)
    first, second = _submitted(lab), _submitted(lab, "D")
    lab.ok("append", "submission", first)
    return _forge_submission(lab, json.loads(second.read_text()))


@vector("wrong-score")
def false_standing_revealed(lab):
    """The keeper published a score that the key does not give, and reveals all the same."""
    _kept(lab)
    lab.ok("append", "submission", _submitted(lab))
    lab.ok("append", "standings", "quiz")
    lab.ok("append", "reveal", "quiz")
    false = {"arms": [{"arm": "C", "score": 1.0, "low": 1.0, "high": 1.0}]}
    lab.forger.rewrite(lambda e: {**e.body, **false} if e.kind == "standings" else e.body)
    return lab.forger.last("reveal").seq


def _reported(lab):
    """A submission's file, with all that a row can say but a candidate."""
    terms = {"plan": {"evaluator": "reported@1"}, "metrics": ["cost"], "values": {"sure": "number"}}
    lab.freeze(arms=["A"], criterion={}, **terms)
    said = [{"item": f"q{n}", "score": n / 4, "cost": n, "sure": 0.5} for n in (1, 2, 3)]
    lab.key("outsider")
    answers = lab.write("mine.jsonl", [*said, {"item": "q4", "error": "timed out"}])
    options = ("--arm", "C", "--model", "third", "--key", "outsider", "-o", "C.json")
    lab.ok("submit", "quiz", answers, *options)
    return lab.folder / "C.json"


@vector(also="rules later_arms")
def submitted_scores(lab):
    """A submission names its model, and has reported scores, metrics, values and an error."""
    lab.ok("append", "submission", _reported(lab))
    return {"quiz": ("frozen", "chain-order", None)}


@vector("bad-signature")
def submitted_model_edited(lab):
    """The keeper credits a submission to another model."""
    return _forge_submission(lab, json.loads(_reported(lab).read_text()) | {"model": "fourth"})
