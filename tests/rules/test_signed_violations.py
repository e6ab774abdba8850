"""For each rule: `append` refuses it, and a modified client that signs it anyway is caught."""

import pytest

import idkmesh_ledger
from support.forgery import Forger
from support.lab import ANSWERS, rows

SCRIPT = {"evaluator": "command@1", "command": ["python", "-c", "pass"]}


def outcome(lab, freeze=None, **changes):
    freeze = freeze or Forger(lab.place).last("freeze").id
    slot = {"item": "q1", "arm": "A", "repeat": 1, "try": 1}
    said = {"candidate": {"answer": "yes"}, "score": 1.0}
    return {"cohort": "quiz", "freeze": freeze, **slot, **said, **changes}


def recording(lab, outcome_rows):
    return "append", "outcome", "quiz", lab.write("results.jsonl", outcome_rows)


def draft(lab, name, calibrate=True, **settings):
    digest = lab.ok("append", "cohort", lab.cohort_file(name, **settings))["definition_digest"]
    if calibrate:
        lab.ok("calibrate", name)
    return ("freeze", name), "freeze", {"cohort": name, "definition": digest}


def burn(lab, cause="other"):
    lab.ok("append", "burn", "quiz", "--cause", cause, "--reason", "a test")


# Each gives the command that would break the rule, and the entry that a modified client signs.


def already_frozen(lab):
    lab.freeze()
    body = {**Forger(lab.place).last("cohort").body, "title": "edited"}
    return ("append", "cohort", lab.cohort_file(title="edited")), "cohort", body


def already_frozen__void(lab):
    lab.freeze()
    body = {"cohort": "quiz", "text": "hard", "item": "q1", "void": True}
    return (
        ("append", "disclosure", "quiz", "--text", "hard", "--item", "q1", "--void"),
        "disclosure",
        body,
    )


def not_frozen(lab):
    entry = lab.ok("append", "cohort", lab.cohort_file())["entry"]
    return recording(lab, rows("A")), "outcome", outcome(lab, freeze=entry)


def not_frozen__another_freeze(lab):
    other = lab.freeze("other", topic="other")["freeze"]
    lab.freeze()
    return None, "outcome", outcome(lab, freeze=other)


def uncalibrated(lab):
    return draft(lab, "quiz", calibrate=False, plan=SCRIPT)


def uncalibrated__red_is_waived(lab):
    _, _, body = draft(lab, "quiz")
    lab.ok("calibrate", "quiz", lab.write("e.csv", "item,expect,answer\nq1,accept,Yes\n"))
    return ("freeze", "quiz", "--uncalibrated", "x"), "freeze", {**body, "uncalibrated": "x"}


def uncalibrated__red_is_outrun(lab):
    uncalibrated__red_is_waived(lab)
    _, _, body = draft(lab, "renamed", calibrate=False)
    return ("freeze", "renamed", "--uncalibrated", "x"), "freeze", {**body, "uncalibrated": "x"}


def uncalibrated__example_is_dropped(lab):
    _, _, body = uncalibrated__red_is_waived(lab)
    del body["uncalibrated"]
    return None, "calibration", {**body, "examples": Forger(lab.place).put([])}


def stale_semantics(lab):
    lab.freeze()
    burn(lab, "evaluator-defect")
    return draft(lab, "next", supersedes=["quiz"], answers={**ANSWERS, "q5": "no"})


def stale_semantics__declared_late(lab):
    lab.freeze()
    lab.freeze("next")
    burn(lab, "evaluator-defect")
    body = {"old": "quiz", "new": "next", "reason": "x"}
    return ("append", "supersession", "quiz", "next", "--reason", "x"), "supersession", body


def undeclared_lineage(lab):
    lab.freeze()
    burn(lab)
    return draft(lab, "next")


def seen_item(lab):
    lab.freeze()
    lab.record(rows("A", items=["q2"]))
    return draft(lab, "next")


def seen_item__under_another_id(lab):
    lab.freeze()
    lab.record(rows("A", items=["q2"]))
    lab.write("next/renamed.jsonl", [{"id": "q1", "question": "quiz q2?"}])
    return draft(lab, "next", items="renamed.jsonl")


def duplicate_outcome(lab):
    lab.freeze()
    lab.record(rows("A", wrong=["q1"]))
    return recording(lab, rows("A")), "outcome", outcome(lab)


def duplicate_outcome__retry_of_a_score(lab):
    lab.freeze(retries=1)
    lab.record(rows("A", wrong=["q1"]))
    return recording(lab, rows("A")), "outcome", outcome(lab, **{"try": 2})


def duplicate_outcome__retries_are_spent(lab):
    lab.freeze(retries=1)
    lab.record([{"item": "q1", "arm": "A", "error": text} for text in ("timeout", "crash")])
    return recording(lab, rows("A")), "outcome", outcome(lab, **{"try": 3})


def unknown_slot(lab):
    lab.freeze()
    return recording(lab, [{**rows("A")[0], "item": "q9"}]), "outcome", outcome(lab, item="q9")


def unknown_slot__arm(lab):
    lab.freeze()
    return recording(lab, rows("C")), "outcome", outcome(lab, arm="C")


def unknown_slot__repeat(lab):
    lab.freeze()
    return recording(lab, [{**rows("A")[0], "repeat": 2}]), "outcome", outcome(lab, repeat=2)


def closed(lab):
    lab.freeze()
    lab.ok("verdict", "quiz", "--incomplete", "a test")
    return recording(lab, rows("A")), "outcome", outcome(lab)


def closed__burned(lab):
    lab.freeze()
    burn(lab)
    return recording(lab, rows("A")), "outcome", outcome(lab)


def closed__revealed(lab):
    lab.freeze(sealed=["key.json"])
    lab.ok("append", "reveal", "quiz")
    return recording(lab, rows("A")), "outcome", outcome(lab)


def bad_reveal(lab):
    forger, freeze = Forger(lab.place), lab.freeze(sealed=["key.json"])["freeze"]
    opening = forger.put({"files": {"key.json": forger.put(b"{}")}})
    body = {"salt": "00" * 32, "opening": opening, "examples": forger.put([])}
    other = lab.freeze("other", topic="other", sealed=["key.json"], answers={"q1": "no"})["secret"]
    command = ("append", "reveal", "quiz", "--secret", other)
    return command, "reveal", {"cohort": "quiz", "freeze": freeze, **body}


def wrong_score(lab):
    lab.freeze()
    return None, "outcome", outcome(lab, candidate={"answer": "no"})


def wrong_score__example(lab):
    _, _, body = draft(lab, "quiz")
    example = {"item": "q1", "expect": "accept", "candidate": {"answer": "no"}, "score": 1.0}
    return None, "calibration", {**body, "examples": Forger(lab.place).put([example])}


def wrong_score__under_a_seal(lab):
    lab.freeze(sealed=["key.json"])
    return None, "outcome", outcome(lab)


def verdict_body(lab, **changes):
    freeze = Forger(lab.place).last("freeze").id
    return {
        "cohort": "quiz",
        "freeze": freeze,
        "verdict": "FAIL",
        "values": {"b": 0, "c": 0},
        **changes,
    }


def wrong_verdict(lab):
    lab.freeze()
    lab.record(rows("A") + rows("B"))
    return None, "verdict", verdict_body(lab, verdict="PASS")


def wrong_verdict__values(lab):
    lab.freeze()
    lab.record(rows("A") + rows("B"))
    return None, "verdict", verdict_body(lab, values={"b": 1, "c": 0})


def incomplete(lab):
    lab.freeze()
    lab.record(rows("A") + rows("B")[1:])
    return ("verdict", "quiz"), "verdict", verdict_body(lab)


def still_sealed(lab):
    lab.freeze(sealed=["key.json"])
    lab.record(rows("A") + rows("B"))
    return ("verdict", "quiz"), "verdict", verdict_body(lab)


def bad_redaction(lab):
    lab.freeze()
    key = Forger(lab.place).last("cohort").body["key"]
    return (
        ("append", "redaction", key, "--reason", "x"),
        "redaction",
        {"object": key, "reason": "x"},
    )


def malformed__metric_is_lacking(lab):
    lab.freeze(metrics=["tokens"])
    return None, "outcome", outcome(lab)


def malformed__circular_lineage(lab):
    lab.freeze()
    lab.freeze("next", supersedes=["quiz"])
    body = {"old": "next", "new": "quiz", "reason": "x"}
    return ("append", "supersession", "next", "quiz", "--reason", "x"), "supersession", body


VIOLATIONS = [
    already_frozen, already_frozen__void, not_frozen, not_frozen__another_freeze, uncalibrated,
    uncalibrated__red_is_waived, uncalibrated__red_is_outrun, uncalibrated__example_is_dropped,
    stale_semantics, stale_semantics__declared_late, undeclared_lineage, seen_item,
    seen_item__under_another_id, duplicate_outcome, duplicate_outcome__retry_of_a_score,
    duplicate_outcome__retries_are_spent, unknown_slot, unknown_slot__arm, unknown_slot__repeat,
    closed, closed__burned, closed__revealed, bad_reveal, wrong_score, wrong_score__example,
    wrong_score__under_a_seal, wrong_verdict, wrong_verdict__values, incomplete, still_sealed,
    bad_redaction, malformed__metric_is_lacking, malformed__circular_lineage,
]  # fmt: skip


@pytest.mark.parametrize("violation", VIOLATIONS, ids=lambda violation: violation.__name__)
def test_append_and_verify_give_the_same_code(lab, violation):
    code = violation.__name__.partition("__")[0].replace("_", "-")
    command, kind, body = violation(lab)
    assert lab.findings() == []
    if command:
        assert lab.refused(*command)["code"] == code

    entry = Forger(lab.place).append(kind, body)

    assert lab.findings() == [(code, entry.seq)]
    assert lab.refused("append", "disclosure", "quiz", "--text", "onward")["code"] == code


def test_the_forger_itself_writes_sound_entries(lab):
    lab.freeze()
    Forger(lab.place).append("outcome", outcome(lab))
    assert lab.claim()["outcomes"] == 1


def test_a_stranger_is_unauthorized_either_way(lab):
    lab.freeze()
    key = lab.folder / "stranger.key"
    idkmesh_ledger.new_key(key)
    assert lab.refused(*recording(lab, rows("A")), "--key", key)["code"] == "unauthorized"
    entry = Forger(lab.place, key).append("outcome", outcome(lab))
    assert lab.findings() == [("unauthorized", entry.seq)]


def test_a_corrected_key_after_a_defect_is_no_stale_semantics(lab):
    lab.freeze()
    burn(lab, "evaluator-defect")
    assert lab.freeze("next", supersedes=["quiz"], answers={**ANSWERS, "q1": "no"})["freeze"]


def test_an_error_earns_a_retry_and_only_the_last_try_counts(lab):
    lab.freeze(retries=1)
    lab.record([{"item": "q1", "arm": "A", "error": "timeout"}])
    assert lab.claim()["coverage"]["errored"] == 1
    lab.record(rows("A") + rows("B"))
    claim = lab.claim()
    assert (claim["outcomes"], claim["missing"], claim["coverage"]["errored"]) == (9, 0, 0)
    assert claim["result"]["arms"][0]["accuracy"] == 1


def test_exposure_names_the_items_that_were_in_play(lab):
    lab.freeze()
    lab.freeze("sibling")
    lab.record(rows("A", items=["q2"]))
    lab.freeze("later", seen=["q2"])

    sibling, later = lab.claim("sibling")["exposure"], lab.claim("later")["exposure"]
    assert (sibling["status"], sibling["shared_with"]) == ("fresh", ["quiz", "later"])
    assert (later["status"], later["items"]) == ("exposed", ["q2"])
    with lab.open() as ledger, ledger.run("quiz"):
        pass
    lab.freeze("last", seen=["q2"])
    assert lab.claim("last")["exposure"]["count"] == 4
