"""Amendments before and after the first outcome."""

from bench import vector
from invalid import forge

from support.lab import ANSWERS, GATE, rows

STRICT = {**GATE, "pass_if": "b - c >= 3"}
WON = rows("A", ("q1", "q2")) + rows("B")
SAID = {"answer": "said"}


def about_amended(lab):
    return {"freeze": lab.forger.last("amendment").id}


def amend(lab, **settings):
    lab.cohort_file(**settings)
    lab.ok("append", "amendment", "quiz", "--reason", "a slip")


@vector()
def amended_in_time(lab):
    """The criterion is eased before any outcome, and governs."""
    lab.freeze(criterion=STRICT)
    amend(lab)
    lab.record(WON)
    lab.ok("verdict", "quiz")
    return {"quiz": ("concluded", "chain-order", "PASS")}


@vector()
def amended_too_late(lab):
    """Two answers of the key are corrected after the outcomes, and the frozen verdict stands."""
    lab.freeze(answers={**ANSWERS, "q1": "maybe", "q2": "maybe"})
    lab.record(WON)
    amend(lab)
    lab.ok("verdict", "quiz")
    return {"quiz": ("concluded", "chain-order", "FAIL")}


@vector("wrong-verdict")
def verdict_of_a_late_amendment(lab):
    """The verdict is the one that a criterion amended after the outcomes would give."""
    freeze = lab.freeze(criterion=STRICT)["freeze"]
    lab.record(WON)
    amend(lab)
    values = {"b": 2.0, "c": 0.0}
    return forge(lab, "verdict", cohort="quiz", freeze=freeze, verdict="PASS", values=values)


def _amended_with_a_warning(lab):
    lab.freeze(due="2026-02-01")
    amend(lab, criterion={"pass_if": "wins('B', 'A') > 4"}, due="2026-03-01", results=SAID)
    lab.record([{"item": row["item"], "arm": row["arm"], "said": row["answer"]} for row in WON])


@vector(also="rules cautions")
def amended_with_a_warning(lab):
    """The due date and the answers' column are amended, and so is the rule, which cannot hold."""
    _amended_with_a_warning(lab)
    lab.ok("verdict", "quiz")
    return {"quiz": ("concluded", "chain-order", "FAIL")}


@vector("already-frozen")
def results_amended_too_late(lab):
    """After the outcomes, an amendment names another column for the answers."""
    _amended_with_a_warning(lab)
    body = lab.forger.last("amendment").body | about_amended(lab)
    return forge(lab, "amendment", **body | {"results": {"map": {"answer": "other"}, "read": {}}})


@vector("malformed")
def amendment_with_an_empty_warning(lab):
    """A warning has no text."""
    _amended_with_a_warning(lab)
    body = lab.forger.last("amendment").body | about_amended(lab)
    return forge(lab, "amendment", **body | {"warnings": [""]})


@vector("malformed")
def due_in_no_month(lab):
    """A cohort is due in month 13."""
    lab.ok("append", "cohort", lab.cohort_file(due="2026-12-01"))
    return forge(lab, "cohort", **lab.forger.last("cohort").body | {"due": "2026-13-01"})


def _scores_and_values_rekeyed(lab):
    settings = {"values": {"sure": "number"}}
    lab.freeze(answers={**ANSWERS, "q1": "maybe"}, **settings)
    lab.record([{**row, "sure": 0.5} for row in WON])
    amend(lab, **settings)


@vector(also="rules cautions")
def amendment_repeats_values(lab):
    """A key is corrected after the outcomes, so the amendment repeats their answers and values."""
    _scores_and_values_rekeyed(lab)
    lab.ok("verdict", "quiz")
    return {"quiz": ("concluded", "chain-order", "FAIL")}


@vector("wrong-score")
def amendment_repeats_other_values(lab):
    """It repeats the recorded answers, with another value."""
    _scores_and_values_rekeyed(lab)
    said = [{"candidate": {"answer": each}, "values": {"sure": 1.0}} for each in ("maybe", "yes")]
    body = lab.forger.last("amendment").body
    return forge(lab, "amendment", **body | {"answers": lab.forger.put(said)})
